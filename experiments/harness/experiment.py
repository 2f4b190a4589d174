"""What an experiment is: three functions, and a few facts about itself.

    cells(setup, seeds)   the units of work, each a dictionary of settings
    run(setup, **cell)    the rows that one cell measures
    report(rows, out)     the tables, with any plots written to the folder `out`

`report` is given whichever cells have been measured, which after `--row` may be only some.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Self

from relis_gym.experiments import EXPERIMENTS
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import Row, Table, distinct
from relis_gym.support.errors import RelisError, check_choice

ADDED = "added"  # a cell may list here the `--agent` and `--reward` that it uses; `run` is not told


@dataclass(frozen=True)
class Experiment:
    cells: Callable[[Setup, range], list[Row]]
    run: Callable[..., Iterable[Row]]
    report: Callable[[list[Row], Path], list[Table]]
    seeds: int = 3
    alone: bool = False  # it takes times, so no two cells run at once
    needs_data: bool = True
    adds: Sequence[str] = ()  # which of --agent, --reward, --environment and --evaluations it takes
    shipped: Sequence[str] = ()  # the shipped rewards that it scores
    row: str = "method"  # the setting of a cell that `--row` names
    name: str = ""  # which `named` gives it

    @classmethod
    def named(cls, name: str) -> Self:
        check_choice("experiment", name, EXPERIMENTS)
        module = import_module(f"relis_gym.experiments.{EXPERIMENTS[name]}")
        return replace(getattr(module, name.upper().replace("-", "_")), name=name)

    def check_added(self, setup: Setup) -> None:
        options: dict[str, tuple[object, ...]] = {"agent": setup.agents, "reward": setup.rewards}
        options |= {"environment": setup.environments, "evaluations": setup.evaluations}
        for kind, given in options.items():
            if given and kind not in self.adds:
                others = ", ".join(other.name for other in _available() if kind in other.adds)
                raise RelisError(f"{self.name} has no place for --{kind}; these do: {others}")

    def chosen(self, cells: list[Row], labels: Sequence[str]) -> list[Row]:
        """The cells of the rows that `--row` names, or all if it names none."""
        if not labels:
            return cells
        rows = {_typed(label): label for label in distinct(cells, self.row)}
        if not rows:
            raise RelisError(f"{self.name} measures its rows together, so it takes no --row")
        for label in labels:
            if _typed(label) not in rows:
                known = ", ".join(map(repr, rows.values()))
                raise RelisError(f"{self.name} has no row {label!r}; its rows are {known}")
        wanted = set(map(_typed, labels))
        return [cell for cell in cells if _typed(cell.get(self.row)) in wanted]


def _available() -> Iterator[Experiment]:
    for name in EXPERIMENTS:
        with suppress(RelisError):  # it needs an extra that is not installed
            yield Experiment.named(name)


def _typed(label: object) -> str:
    """A label as it can be typed."""
    return str(label).casefold().replace("⁻", "-minus").replace("×", "x")
