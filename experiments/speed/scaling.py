"""Time and memory per sentence as synthetic input grows, each size in a process of its own."""

import json
import subprocess
import sys
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from relis_gym.data.synthetic import FUNCTION_WORDS, made_up_word
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import Row, Table
from relis_gym.experiments.speed.timing import Bench, result, write_texts
from relis_gym.support.arrays import offsets

ALONE = True
SHIPPED = ("default",)
NEEDS_DATA = False
SIZES = (1000, 10_000, 100_000, 1_000_000)

_MOST_REPEATED = 100_000  # sentences; a larger input is summarised once, and is not traced
_VOCABULARY = 200_000
_FUNCTION_SHARE = 0.4
_SENTENCES_PER_DOCUMENT = 25

# A child inherits its parent's `ru_maxrss`, so the peak is read from /proc, which needs Linux.
_MEASURE = """
import json, pathlib, re, sys, time, tracemalloc
from relis_gym import Cluster, summarize

folder, thorough = sys.argv[1], sys.argv[2] == "True"
summarize(Cluster.example())
seconds = []
for _ in range(3 if thorough else 1):
    start = time.process_time()
    summarize(Cluster.from_paths(folder, language="en"))
    seconds.append(time.process_time() - start)
status = pathlib.Path("/proc/self/status")
peak = status.exists() and 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", status.read_text())[1])
if thorough:
    tracemalloc.start()
    summarize(Cluster.from_paths(folder, language="en"))
allocated = tracemalloc.get_traced_memory()[1]
print(json.dumps({"seconds": min(seconds), "peak": peak, "bytes": allocated}))
"""


def zipf_documents(sentences: int, seed: int) -> Iterator[str]:
    """Sentences of 10 to 30 words, drawn one by one, so that most bigrams are rare as in prose."""
    rng = np.random.default_rng(seed)
    content = np.array(list(map(made_up_word, range(min(_VOCABULARY, 20 * sentences)))), object)
    function = np.array(FUNCTION_WORDS, object)
    for start in range(0, sentences, _SENTENCES_PER_DOCUMENT):
        ends = offsets(rng.integers(10, 31, min(_SENTENCES_PER_DOCUMENT, sentences - start)))
        kind, place = rng.random((2, ends[-1]))
        common = function[(place * len(function)).astype(int)]
        rare = len(content) ** place
        words = np.where(kind < _FUNCTION_SHARE, common, content[rare.astype(int) - 1]).tolist()
        lines = (" ".join(words[a:b]).capitalize() for a, b in pairwise(ends.tolist()))
        yield "\n\n".join(f"{line}." for line in lines)


def measure(sentences: int, seed: int, *, thorough: bool) -> Row:
    with TemporaryDirectory() as folder:
        write_texts(zipf_documents(sentences, seed), Path(folder))
        command = [sys.executable, "-c", _MEASURE, folder, str(thorough)]
        return json.loads(subprocess.check_output(command))


def largest_cluster(bench: Bench) -> Iterator[Row]:
    large = bench.size(SIZES[-1], 2000)
    small = bench.size(SIZES[-2], 200)
    ours, theirs = (measure(size, 0, thorough=False) for size in (large, small))
    memory = f", within {ours['peak'] / 2**30:.2f} GiB" if ours["peak"] else ""
    task = f"A sentence of {large:,}{memory}"
    peer = f"a sentence of {small:,}"
    yield result(task, ours["seconds"] / large, peer, theirs["seconds"] / small)


def cells(setup: Setup, seeds: range) -> list[Row]:
    return [{"sentences": size, "seed": 0} for size in SIZES[: setup.limit]]


def run(setup: Setup, sentences: int, seed: int) -> Iterator[Row]:
    yield measure(sentences, seed, thorough=sentences <= _MOST_REPEATED)


def report(rows: list[Row], out: Path) -> list[Table]:
    def growth(row: Row, before: Row, cost: str) -> str:
        if row is before or not row[cost]:
            return ""
        return f"{row[cost] / row['sentences'] / (before[cost] / before['sentences']):.2f}"

    body = [
        [
            f"{row['sentences']:,}",
            f"{row['seconds']:.2f}",
            growth(row, before, "seconds"),
            f"{row['bytes'] / 2**20:.0f}" if row["bytes"] else "",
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
