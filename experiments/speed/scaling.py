"""Time and memory per sentence as synthetic input grows, each size in a process of its own."""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from relis_gym.data.synthetic import synthetic_cluster
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import Row, Table

ALONE = True
NEEDS_DATA = False
SIZES = (1000, 10_000, 100_000)

# A child inherits its parent's `ru_maxrss`, so the peak is read from /proc, which needs Linux.
_MEASURE = """
import json, pathlib, re, sys, time, tracemalloc
from relis_gym import Cluster, summarize

summarize(Cluster.example())
seconds = []
for _ in range(3):
    start = time.process_time()
    summarize(Cluster.from_paths(sys.argv[1]))
    seconds.append(time.process_time() - start)
status = pathlib.Path("/proc/self/status")
peak = status.exists() and 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", status.read_text())[1])
tracemalloc.start()
summarize(Cluster.from_paths(sys.argv[1]))
allocated = tracemalloc.get_traced_memory()[1]
print(json.dumps({"seconds": min(seconds), "peak": peak, "bytes": allocated}))
"""


def cells(setup: Setup, seeds: range) -> list[Row]:
    return [{"sentences": size, "seed": 0} for size in SIZES[: setup.limit]]


def run(setup: Setup, sentences: int, seed: int) -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        for number, document in enumerate(synthetic_cluster(sentences, seed=seed).documents):
            Path(folder, f"{number}.txt").write_text(document.text)
        yield json.loads(subprocess.check_output([sys.executable, "-c", _MEASURE, folder]))


def report(rows: list[Row], out: Path) -> list[Table]:
    def growth(row: Row, before: Row, cost: str) -> str:
        ratio = row[cost] / row["sentences"] / (before[cost] / before["sentences"])
        return "" if row is before else f"{ratio:.2f}"

    body = [
        [
            f"{row['sentences']:,}",
            f"{row['seconds']:.2f}",
            growth(row, before, "seconds"),
            f"{row['bytes'] / 2**20:.0f}",
            growth(row, before, "bytes"),
            f"{row['peak'] / 2**20:.0f}" if row["peak"] else "",
        ]
        for row, before in zip(rows, [rows[0], *rows], strict=False)
    ]
    header = ["Sentences", "CPU seconds", "Growth", "MiB allocated", "Growth", "MiB of the process"]
    return [
        Table(
            "Scaling", header, body, "Growth is the cost per sentence over that of the row above."
        )
    ]
