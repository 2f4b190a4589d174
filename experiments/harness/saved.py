"""An experiment's saved cells, and which of them the present code and data would give again."""

import json
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from joblib import cpu_count

from relis_gym.experiments.harness.experiment import ADDED, Experiment
from relis_gym.experiments.harness.keys import code_digest, data_digest
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import Row
from relis_gym.reward_models.provenance import reward_files
from relis_gym.support.journal import Journal, digest, open_journal
from relis_gym.support.plugins import source_files
from relis_gym.support.storage import Format
from relis_gym.version import __version__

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
    with open_journal(path, RESULTS, key=_key) as journal:
        with RESULTS.reading(path):
            saved = SavedCells(journal, experiment, setup)
        yield saved
