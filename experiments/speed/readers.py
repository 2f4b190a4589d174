"""Each reader's time and memory per sentence when its input grows tenfold."""

import tracemalloc
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from relis_gym.data.cluster import Cluster
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import Row, Table
from relis_gym.experiments.speed.sample_files import WRITERS
from relis_gym.experiments.speed.scaling import zipf_documents
from relis_gym.experiments.speed.timing import race

ALONE = True
NEEDS_DATA = False
SENTENCES = 2000  # in the smaller file, or `--limit`
_SENTENCES_PER_PARAGRAPH = 5
_SCALE = 10


def cells(setup: Setup, seeds: range) -> list[Row]:
    size = setup.limit or SENTENCES
    return [{"method": kind, "sentences": size, "seed": 0} for kind in WRITERS]


def run(setup: Setup, method: str, sentences: int, seed: int) -> Iterator[Row]:
    suffix, write = WRITERS[method]
    with TemporaryDirectory() as folder:
        small = Path(folder, f"small{suffix}")
        large = Path(folder, f"large{suffix}")
        small.write_bytes(write(_paragraphs(sentences, seed)))
        large.write_bytes(write(_paragraphs(_SCALE * sentences, seed)))
        _read(small)  # imports the reader's library
        # Equal work on both sides: a short job would slip between garbage collections.
        many, one = race(lambda: list(map(_read, [small] * _SCALE)), partial(_read, large))
        for file, seconds in ((small, many / _SCALE), (large, one)):
            tracemalloc.start()
            read = _read(file)
            allocated = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            yield {"read": read, "seconds": seconds, "bytes": allocated}


def _paragraphs(sentences: int, seed: int) -> list[str]:
    texts = [f"{s.strip()}." for d in zipf_documents(sentences, seed) for s in d.split(".")[:-1]]
    starts = range(0, sentences, _SENTENCES_PER_PARAGRAPH)
    return [" ".join(texts[start : start + _SENTENCES_PER_PARAGRAPH]) for start in starts]


def _read(file: Path) -> int:
    return len(Cluster.from_paths(file, language="en").sentences)


def report(rows: list[Row], out: Path) -> list[Table]:
    body = []
    for kind in dict.fromkeys(row["method"] for row in rows):
        small, large = sorted((r for r in rows if r["method"] == kind), key=lambda r: r["read"])
        line = [kind, f"{large['read']:,}"]
        for cost, unit in (("seconds", 1e6), ("bytes", 1)):
            before, after = (unit * row[cost] / row["read"] for row in (small, large))
            line += [f"{after:,.0f}", f"{after / before:.2f}" if before else ""]
        body.append(line)
    header = ["File", "Sentences read", "µs each", "Growth", "Bytes each", "Growth"]
    note = (
        "From a file to its sentences. Growth is the cost per sentence over that of a file a tenth "
        "the size. Bytes are the peak of Python's allocations, without those of C libraries."
    )
    return [Table("Readers", header, body, note)]
