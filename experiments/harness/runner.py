"""Run an experiment cell by cell, save its rows, and build its tables and plots from them.

`harness/experiment.py` says what an experiment provides.
"""

import json
import logging
import platform
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from joblib import Parallel, cpu_count, delayed

from relis_gym.agents import make_agent
from relis_gym.experiments.harness.experiment import ADDED, Experiment
from relis_gym.experiments.harness.setup import Setup, code_digest, data_digest
from relis_gym.experiments.harness.tables import SAME_AS, Row, Table, count_clusters, distinct
from relis_gym.reward_models import make_reward
from relis_gym.reward_models.provenance import reward_files, warn_if_trained_on
from relis_gym.support import extras
from relis_gym.support.arrays import one_thread
from relis_gym.support.errors import RelisError
from relis_gym.support.journal import Journal, digest, open_journal
from relis_gym.support.plugins import source_files
from relis_gym.support.progress import track
from relis_gym.support.storage import Format, write_atomically
from relis_gym.task import Task
from relis_gym.version import __version__

# An experiment's saved cells, and which of them the present code and data would give again.

RESULTS = Format("results", 1)
_MADE_BY = ("release", "code")  # a cell that differs in these settings alone is stale


def _key(line: Row) -> str:
    return json.dumps([line["settings"], line["cell"]], sort_keys=True)


def _key_for_any_code(line: Row) -> str:
    settings = {name: value for name, value in line["settings"].items() if name not in _MADE_BY}
    return _key({"settings": settings, "cell": line["cell"]})


class SavedCells:
    """Lines are only added, so a stale one is never lost."""

    def __init__(self, journal: Journal, experiment: Experiment, setup: Setup) -> None:
        self._journal = journal
        self._latest = {_key_for_any_code(line): key for key, line in journal.items()}
        self._settings: Row = {"release": __version__}
        if experiment.needs_data:
            data = data_digest(setup.splits)
            self._settings |= {"data": data, "wordnet": setup.wordnet, "vectors": setup.vectors}
        inputs = filter(None, [setup.vectors, setup.categories_file, setup.judgements])
        self._code = digest(code_digest(), map(Path, inputs))
        files = {name: source_files(name) for name in setup.agents}
        files |= {name: reward_files(name) for name in setup.rewards}
        self._added = {name: digest(name, paths) for name, paths in files.items() if paths}

    def _line(self, cell: Row) -> Row:
        values = [*cell.values(), *cell.get(ADDED, ())]
        own = sorted(version for name, version in self._added.items() if name in values)
        code = digest((self._code, own)) if own else self._code
        return {"settings": {**self._settings, "code": code}, "cell": cell}

    def is_current(self, cell: Row) -> bool:
        return _key(self._line(cell)) in self._journal

    def is_stale(self, cell: Row) -> bool:
        """Whether it was measured, but only by other code or another model."""
        return not self.is_current(cell) and _key_for_any_code(self._line(cell)) in self._latest

    def rows(self, cell: Row) -> list[Row]:
        line = self._line(cell)
        key = _key(line) if self.is_current(cell) else self._latest[_key_for_any_code(line)]
        return [cell | row for row in self._journal[key]["rows"]]

    def add(self, cell: Row, rows: list[Row]) -> None:
        machine = f"{platform.machine()}, {cpu_count()} cores, Python {platform.python_version()}"
        self._journal.append({**self._line(cell), "machine": machine, "rows": rows})


@contextmanager
def open_saved(path: Path, experiment: Experiment, setup: Setup) -> Iterator[SavedCells]:
    """The cells that earlier runs saved in this file, to which more can be added."""
    with open_journal(path, RESULTS, key=_key) as journal:
        with RESULTS.reading(path):
            saved = SavedCells(journal, experiment, setup)
        yield saved


# The run.


_log = logging.getLogger(__name__)


def run_experiment(
    name: str,
    setup: Setup,
    out: Path,
    seeds: int | None = None,
    jobs: int = 1,
    *,
    rows: Sequence[str] = (),
    reuse_stale: bool = False,
) -> str:
    """Run the cells that `out` lacks, and return the tables as Markdown.

    With `rows`, only theirs are run, and the tables hold these and whatever is saved. With
    `reuse_stale`, cells that other code measured count as saved, unless `rows` names them.
    """
    experiment = Experiment.named(name)
    _check(experiment, setup)
    setup = replace(setup, models=out / "models", neural=setup.neural or bool(rows))
    cells = experiment.cells(setup, range(seeds or experiment.seeds))
    wanted = experiment.chosen(cells, rows)
    _warn_of_training_data(experiment, setup, wanted)
    out.mkdir(parents=True, exist_ok=True)
    with open_saved(out / f"{name}.jsonl", experiment, setup) as saved:
        missing = [cell for cell in wanted if not saved.is_current(cell)]
        if reuse_stale and not rows:
            missing = [cell for cell in missing if not saved.is_stale(cell)]
        elif not rows and any(map(saved.is_stale, missing)):
            _log.warning(
                "some saved rows come from other code or another model, so they are measured "
                "again; --reuse-stale takes them as they are"
            )
        _measure(experiment, setup, missing, jobs, saved)
        stale = [cell for cell in cells if reuse_stale and saved.is_stale(cell)]
        shown = [cell for cell in cells if cell in stale or saved.is_current(cell)]
        measured = [row for cell in shown for row in saved.rows(cell)]
    grouped = experiment.needs_data and _mark_shared_documents(measured, setup)
    try:
        tables = experiment.report(measured, out)
    except KeyError as error:
        if not stale:
            raise
        raise RelisError(f"the stale rows lack {error}: run without --reuse-stale") from error
    note = _stale_note(distinct(stale, experiment.row)) if stale else ""
    if grouped:
        note = f"Clusters with the same documents count as one source in ± and p. {note}"
    n = count_clusters(measured)
    return _write(name, [table.stating(n, setup.limit, note) for table in tables], out)


def _mark_shared_documents(rows: list[Row], setup: Setup) -> bool:
    """Whether any of the rows' clusters has the documents of another."""
    same_as = {}
    for split, clusters in setup.splits.items():
        first: dict[frozenset[str], str] = {}
        for cluster in clusters:
            texts = frozenset(document.text for document in cluster.documents)
            if first.setdefault(texts, cluster.id) != cluster.id:
                same_as[split, cluster.id] = first[texts]
    for row in rows:
        if source := same_as.get((row.get("split", ""), row.get("cluster", ""))):
            row[SAME_AS] = source
    return any(SAME_AS in row for row in rows)


def _check(experiment: Experiment, setup: Setup) -> None:
    """Fail before hours of work, not at the last row."""
    experiment.check_added(setup)
    for extra in ("wordnet", "neural"):
        if getattr(setup, extra):
            extras.require(extra, f"--{extra}")
    for agent in setup.agents:
        make_agent(agent)
    for reward in setup.rewards:
        make_reward(reward)
    if "default" in (*experiment.shipped, *setup.rewards):
        Task.create(reward="default")  # fails without its model, where `summarize` would go on
    if setup.categories and not Path(setup.categories).is_file():
        raise RelisError(f"no such file of categories: {setup.categories}")


def _warn_of_training_data(experiment: Experiment, setup: Setup, cells: list[Row]) -> None:
    if experiment.needs_data:
        splits = distinct(cells, "split") or setup.tested
        tested = [cluster for name in splits for cluster in setup.splits.get(name, ())]
        for reward in dict.fromkeys([*experiment.shipped, *setup.rewards]):
            warn_if_trained_on(reward, tested)


def _run_cell(name: str, setup: Setup, cell: Row) -> tuple[Row, list[Row]]:
    settings = {key: value for key, value in cell.items() if key != ADDED}
    with one_thread():
        rows = list(Experiment.named(name).run(setup, **settings))
    return cell, json.loads(json.dumps(rows, default=lambda number: number.item()))


def _measure(
    experiment: Experiment, setup: Setup, cells: list[Row], jobs: int, saved: SavedCells
) -> None:
    processes = 1 if experiment.alone or len(cells) < 2 else jobs
    parallel = Parallel(processes, return_as="generator_unordered", batch_size=1)
    results = parallel(delayed(_run_cell)(experiment.name, setup, cell) for cell in cells)
    for cell, rows in track(results, experiment.name, len(cells)):
        saved.add(cell, rows)


def _stale_note(labels: list[str]) -> str:
    return f"Measured by other code or another model: {'; '.join(map(str, labels)) or 'some rows'}."


def _write(name: str, tables: list[Table], out: Path) -> str:
    for number, table in enumerate(tables, 1):
        suffix = f"-{number}" if number > 1 else ""
        write_atomically(out / f"{name}{suffix}.csv", table.csv().encode())
    markdown = "\n\n".join(table.markdown() for table in tables)
    write_atomically(out / f"{name}.md", f"{markdown}\n".encode())
    return markdown
