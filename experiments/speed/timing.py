"""The one timer of the benchmarks, and the table of their ratios.

A benchmark is a function from a `Bench` to rows made by `result`. `speed_experiment` makes an
experiment of a table of them.
"""

import os
import subprocess
import sys
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time
from typing import Any

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.experiments.harness.experiment import Experiment
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import Row, Table
from relis_gym.support import extras

Job = Callable[[], Any]


@dataclass(frozen=True)
class Bench:
    """What a benchmark is given."""

    clusters: list[Cluster]  # none, if the experiment needs no data
    scratch: Path  # an empty folder
    limit: int | None  # the option `--limit`

    def size(self, full: int, quick: int) -> int:
        """`quick` in a trial, whose figures are not meant to be quoted."""
        return full if self.limit is None else quick


Benchmark = Callable[[Bench], Iterable[Row]]


def race(*jobs: Job, rounds: int = 5, clock: Callable[[], float] = process_time) -> list[float]:
    """Each job's median time. They take turns, so that a change in load falls on all of them."""
    times = np.zeros((rounds, len(jobs)))
    for turn, side in np.ndindex(times.shape):
        start = clock()
        jobs[side]()
        times[turn, side] = clock() - start
    return np.median(times, axis=0).tolist()


def race_apart(
    prepare: Callable[..., Iterable[Job]], *arguments: Any, **variables: str
) -> tuple[list[float], str]:
    """The times of the jobs that `prepare` gives in a new process, and its peak of memory."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(_race_here, prepare, arguments, variables).result()


def _race_here(prepare: Any, arguments: Any, variables: dict[str, str]) -> tuple[list[float], str]:
    os.environ.update(variables)
    times = race(*prepare(*arguments), rounds=1)
    # A child inherits its parent's `ru_maxrss`, so the peak is read from /proc, which needs Linux.
    status = Path("/proc/self/status")
    kibibytes = status.read_text().partition("VmHWM:")[2].split()[0] if status.exists() else 0
    return times, f"{int(kibibytes) // 1024:,} MiB" if kibibytes else ""


def python(*arguments: Any, **variables: str) -> Job:
    """A process of its own, with these environment variables added."""
    command = [sys.executable, *map(str, arguments)]
    return partial(
        subprocess.run, command, check=True, capture_output=True, env=os.environ | variables
    )


def result(task: str, ours: float, peer: str, theirs: float, memory: str = "") -> Row:
    """A row of the table: two times in seconds, and what ours took of memory."""
    return {"task": task, "ours": ours, "peer": peer, "theirs": theirs, "memory": memory}


def texts_of(cluster: Cluster) -> list[str]:
    """Its raw documents, from which nothing has been worked out."""
    return [document.text for document in cluster.documents]


def write_texts(texts: Iterable[str], folder: Path) -> Path:
    """A folder with one file for each text."""
    folder.mkdir(exist_ok=True)
    for number, text in enumerate(texts):
        (folder / f"{number}.txt").write_text(text, "utf-8")
    return folder


def speed_experiment(benchmarks: Mapping[str, Benchmark], *, needs_data: bool) -> Experiment:
    """One whose `--row` names a benchmark."""

    def cells(setup: Setup, seeds: range) -> list[Row]:
        if needs_data:
            extras.require("benchmark", "the speed benchmark")
        split = {"split": setup.reported} if needs_data else {}
        return [{"benchmark": name, "limit": setup.limit, **split} for name in benchmarks]

    def run(setup: Setup, benchmark: str, limit: int | None, split: str = "") -> list[Row]:
        with TemporaryDirectory() as scratch:
            bench = Bench(setup.splits[split] if split else [], Path(scratch), limit)
            return list(benchmarks[benchmark](bench))

    return Experiment(
        cells,
        run,
        _report,
        alone=True,
        needs_data=needs_data,
        shipped=("default",),
        row="benchmark",
    )


def _report(rows: list[Row], out: Path) -> list[Table]:
    header = ["Task", "Ours", "Peer", "Theirs", "Times faster", "Times as long", "Memory"]
    body = [
        [
            row["task"],
            _duration(row["ours"]),
            row["peer"],
            _duration(row["theirs"]),
            f"{row['theirs'] / row['ours']:.2f}",
            f"{row['ours'] / row['theirs']:.2f}",
            row["memory"],
        ]
        for row in rows
    ]
    note = "CPU time, except for whole processes, which are timed by the clock."
    return [Table("Speed", header, body, note)]


def _duration(seconds: float) -> str:
    if seconds >= 1:
        return f"{seconds:.3g} s"
    return f"{seconds * 1e3:.3g} ms" if seconds >= 1e-3 else f"{seconds * 1e6:.3g} µs"
