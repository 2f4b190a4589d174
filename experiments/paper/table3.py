"""Table 3 of the paper: ROUGE, each split after training on the others."""

from collections.abc import Iterator
from pathlib import Path

from relis_gym.experiments.harness import published
from relis_gym.experiments.harness.experiment import Experiment
from relis_gym.experiments.harness.methods import (
    CONCEPTS_NOTE,
    METHODS,
    ROUGE_METRICS,
    Method,
    method_cells,
    methods_named,
    rouge_rows,
)
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import Row, Table, comparison
from relis_gym.experiments.paper import outputs

_NOTE = f"REAPER, PriorSum, TCSum⁻ and SRSum are reconstructions. {CONCEPTS_NOTE}"


def _methods(setup: Setup) -> dict[str, Method]:
    methods = methods_named(setup, METHODS)
    methods[published.AUTHORS_REAPER] = Method("asrl", METHODS["RELIS"].agent)
    return methods


def cells(setup: Setup, seeds: range) -> list[Row]:
    return method_cells(_methods(setup), setup.tested, seeds) + outputs.cells(setup)


def run(setup: Setup, method: str, split: str, seed: int, files: str = "") -> Iterator[Row]:
    if files:
        return outputs.run(setup, method, split)
    system = _methods(setup)[method]
    training = setup.training(split)
    reward = system.reward_for(setup, training, seed, setup.models)
    agent = system.agent_for(setup, training, seed)
    return rouge_rows(setup, setup.splits[split], reward, agent, system.readable)


def report(rows: list[Row], out: Path) -> list[Table]:
    ours = [row for row in rows if "files" not in row]
    theirs = [row for row in rows if "files" in row]
    title = "Table 3: ROUGE"
    tables = comparison(
        title, ours, ROUGE_METRICS, against="RELIS", published=published.ROUGE, note=_NOTE
    )
    return tables + outputs.report(theirs, ours)


TABLE3 = Experiment(cells, run, report, adds=("agent", "reward"))
