"""Racing two jobs. They take turns, so that a change in the machine's load falls on both."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from time import process_time
from typing import Any

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.experiments.harness.tables import Row

Job = Callable[[], Any]


@dataclass(frozen=True)
class Bench:
    """What a benchmark is given."""

    clusters: list[Cluster]
    scratch: Path  # an empty folder
    quick: bool  # a trial, whose figures are not meant to be quoted

    def size(self, full: int, quick: int) -> int:
        return quick if self.quick else full


def race(*jobs: Job, rounds: int = 5, clock: Callable[[], float] = process_time) -> list[float]:
    """Each job's median time."""
    times = np.zeros((rounds, len(jobs)))
    for turn, side in np.ndindex(times.shape):
        start = clock()
        jobs[side]()
        times[turn, side] = clock() - start
    return np.median(times, axis=0).tolist()


def result(task: str, ours: float, peer: str, theirs: float) -> Row:
    return {"task": task, "ours": ours, "peer": peer, "theirs": theirs}


def texts_of(cluster: Cluster) -> list[str]:
    return [document.text for document in cluster.documents]


def write_texts(texts: Iterable[str], folder: Path) -> Path:
    folder.mkdir(exist_ok=True)
    for number, text in enumerate(texts):
        (folder / f"{number}.txt").write_text(text, "utf-8")
    return folder


def python(*arguments: Any, **variables: str) -> Job:
    """A process of its own, with these environment variables added."""
    command = [sys.executable, *map(str, arguments)]
    return partial(
        subprocess.run, command, check=True, capture_output=True, env=os.environ | variables
    )
