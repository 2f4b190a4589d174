"""A briefing of many rows against one summary of them, each in a process of its own."""

import csv
import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import Row, Table, distinct, select

ALONE = True
NEEDS_DATA = False
SIZES = (5000, 50_000)
SUMMARY = "one summary"
JOBS = (SUMMARY, "topic", "stars", "id", "document")  # `id` has a value of its own in every row

_THEMES, _THEME_WORDS, _VOCABULARY = 30, 8, 20_000
_GLUE = ["the", "a", "of", "and", "with", "is", "was", "in"]

# The time is that of reading the file, the job, and its JSON with every sentence's support.
_MEASURE = """
import json, logging, pathlib, re, sys, time
from relis_gym import Cluster, brief, summarize

path, job = sys.argv[1:]
logging.disable()
brief(Cluster.example())[0].to_dict()
start = time.process_time()
cluster = Cluster.from_paths(path, column="review", language="en")
read = time.process_time()
results = [summarize(cluster)] if job == "one summary" else brief(cluster, by=job)
json.dumps([result.to_dict() for result in results])
end = time.process_time()
status = pathlib.Path("/proc/self/status")
peak = status.exists() and 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", status.read_text())[1])
times = {"seconds": end - start, "reading": read - start}
print(json.dumps({**times, "peak": peak, "groups": len(results)}))
"""


def synthetic_reviews(n_rows: int, seed: int) -> Iterator[str]:
    """One to four sentences of made-up words, Zipf-distributed, with a theme's own mixed in."""
    rng = np.random.default_rng(seed)
    syllables = [consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aiou"]
    words = np.array(["".join(word) for word in rng.choice(syllables, (_VOCABULARY, 3))])

    def zipf(n: int, draws: int) -> np.ndarray:
        return (np.exp(rng.random(draws) * np.log(n + 1)) - 1).astype(int)

    for theme in zipf(_THEMES, n_rows):
        sentences = []
        for length in rng.integers(3, 10, rng.integers(1, 5)):
            own = _VOCABULARY - 1 - theme * _THEME_WORDS - zipf(_THEME_WORDS, 2)
            content = rng.permutation(words[[*own, *zipf(_VOCABULARY, length - 2)]])
            pairs = zip(rng.choice(_GLUE, length), content, strict=True)
            sentences.append(f"The {' '.join(f'{word} {glue}' for glue, word in pairs)} kit.")
        yield " ".join(sentences)


def cells(setup: Setup, seeds: range) -> list[Row]:
    sizes = SIZES if setup.limit is None else [100 * setup.limit]
    return [{"size": size, "seed": 0} for size in sizes]


def run(setup: Setup, size: int, seed: int) -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        path = Path(folder, "reviews.csv")
        with path.open("w", encoding="utf-8", newline="") as file:
            reviews = enumerate(synthetic_reviews(size, seed))
            rows = [(number, 1 + number % 5, review) for number, review in reviews]
            csv.writer(file).writerows([("id", "stars", "review"), *rows])
        for job in JOBS:
            measured = subprocess.check_output([sys.executable, "-c", _MEASURE, str(path), job])
            yield {"job": job, **json.loads(measured)}


def report(rows: list[Row], out: Path) -> list[Table]:
    body = []
    for size in distinct(rows, "size"):
        (summary,) = select(rows, size=size, job=SUMMARY)
        for row in select(rows, size=size):
            loaded = (row["seconds"] - row["reading"]) / (summary["seconds"] - summary["reading"])
            body.append(
                [
                    f"{size:,}",
                    SUMMARY if row is summary else f"by {row['job']}",
                    f"{row['groups']}",
                    f"{row['seconds']:.2f}",
                    f"{row['seconds'] / summary['seconds']:.2f}",
                    f"{loaded:.2f}",
                    f"{row['peak'] / 2**20:.0f}" if row["peak"] else "",
                ]
            )
    header = ["Rows", "Job", "Groups", "CPU seconds", "Ratio", "Ratio once read", "Peak MiB"]
    return [Table("Briefings", header, body, "Ratios are to one summary of the same rows.")]
