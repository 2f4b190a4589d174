"""Run an experiment cell by cell, save its rows, and build its tables and plots from them.

An experiment is a module with three functions:

    cells(setup, seeds)   the units of work, each a dictionary of settings
    run(setup, **cell)    the rows that one cell measures
    report(rows, out)     the tables, with any plots written to the folder `out`

`SEEDS` changes the default number of seeds, `ALONE` keeps timings clear of other cells, and
`NEEDS_DATA = False` lets it run without a corpus.
"""

import json
import platform
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from joblib import Parallel, cpu_count, delayed

from relis_gym.experiments import EXPERIMENTS
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import Row
from relis_gym.support import extras
from relis_gym.support.arrays import one_thread
from relis_gym.support.errors import check_choice
from relis_gym.support.progress import track
from relis_gym.support.storage import Format, exclusive, write_atomically
from relis_gym.version import __version__

RESULTS = Format("results", 1)


def _module(name: str) -> ModuleType:
    check_choice("experiment", name, EXPERIMENTS)
    return import_module(f"relis_gym.experiments.{EXPERIMENTS[name]}")


def _run_cell(name: str, setup: Setup, cell: Row) -> tuple[Row, list[Row]]:
    with one_thread():
        rows = list(_module(name).run(setup, **cell))
    return cell, json.loads(json.dumps(rows, default=lambda number: number.item()))


def run_experiment(
    name: str, setup: Setup, out: Path, seeds: int | None = None, jobs: int = 1
) -> str:
    """Run the cells that `out` lacks, and return the tables as Markdown."""
    module = _module(name)
    for extra in ("wordnet", "neural"):
        if getattr(setup, extra):
            extras.require(extra, f"--{extra}")
    setup = replace(setup, models=out / "models")
    settings = {"release": __version__} | (
        setup.settings if getattr(module, "NEEDS_DATA", True) else {}
    )
    cells = module.cells(setup, range(seeds or getattr(module, "SEEDS", 3)))
    out.mkdir(parents=True, exist_ok=True)
    path = out / f"{name}.jsonl"

    def key(cell: Row) -> str:
        return json.dumps(cell, sort_keys=True)

    with exclusive(path):
        saved = list(RESULTS.read_rows(path))
        RESULTS.write_rows(path, saved)  # without a line that a crash cut short
        with RESULTS.reading(path):
            done = {
                key(line["cell"]): line["rows"] for line in saved if line["settings"] == settings
            }
        missing = [cell for cell in cells if key(cell) not in done]
        alone = getattr(module, "ALONE", False) or len(missing) < 2
        parallel = Parallel(1 if alone else jobs, return_as="generator_unordered", batch_size=1)
        results = parallel(delayed(_run_cell)(name, setup, cell) for cell in missing)
        machine = f"{platform.machine()}, {cpu_count()} cores, Python {platform.python_version()}"
        for cell, rows in track(results, name, len(missing)):
            line: dict[str, Any] = {"settings": settings, "machine": machine, "cell": cell}
            RESULTS.append_row(path, {**line, "rows": rows})
            done[key(cell)] = rows

    tables = module.report([cell | row for cell in cells for row in done[key(cell)]], out)
    for number, table in enumerate(tables, 1):
        suffix = f"-{number}" if number > 1 else ""
        write_atomically(out / f"{name}{suffix}.csv", table.csv().encode())
    markdown = "\n\n".join(table.markdown() for table in tables)
    write_atomically(out / f"{name}.md", f"{markdown}\n".encode())
    return markdown
