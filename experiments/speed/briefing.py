"""The themes of many short rows against encoding those rows, each in a process of its own.

`--limit N` sets the sizes to 100 N and 1,000 N rows. Without it they are 5,000 and 50,000.
"""

import csv
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import Row, Table, distinct, select

ALONE = True
SHIPPED = ("default",)
NEEDS_DATA = False
LIMIT = 50
SIZES = (100, 1000)  # rows for each unit of the limit
ENCODING = "encoding alone"
FIRST = "by topic"
# Each job, with its folder of vectors: the last ones find those of the first briefing.
JOBS = {ENCODING: "a", FIRST: "b", "by topic, again": "b", "by stars, again": "b"}

_SUBJECTS = "battery screen zip strap lid handle charger app manual packaging delivery price"
_VERDICTS = (
    ["awful", "a letdown", "really poor", "useless", "worse than before", "not good"],
    ["superb", "a delight", "really good", "faultless", "better than before", "not bad"],
)
_WHO = [
    "",
    "I think ",
    "Honestly ",
    "My wife says ",
    "We found ",
    "For me ",
    "All agree ",
    "So far ",
]
_WHEN = "today lately now overall here again outdoors indoors"
_SPANS = ["days", "weeks", "months", "trips"]

# The time is that of reading the file, the job, and its JSON with every theme's rows.
_MEASURE = """
import json, pathlib, re, sys, time
from relis_gym import Cluster, brief
from relis_gym.meaning.encoders import choose_encoder, embed

path, job = sys.argv[1:]
encoder = choose_encoder(None, ["en"])
brief(Cluster.example())[0].to_dict()
start = time.process_time()
cluster = Cluster.from_paths(path, column="review", language="en")
if job == "encoding alone":
    start, groups = time.process_time(), []
    embed(encoder, [document.text for document in cluster.documents])
else:
    groups = brief(cluster, by=job.removeprefix("by ").removesuffix(", again"))
    json.dumps([group.to_dict() for group in groups])
seconds = time.process_time() - start
status = pathlib.Path("/proc/self/status")
peak = status.exists() and 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", status.read_text())[1])
print(json.dumps({"seconds": seconds, "peak": peak, "groups": len(groups)}))
"""


def synthetic_reviews(n_rows: int, seed: int) -> Iterator[tuple[int, str]]:
    """Stars, and about eleven words. Nearly all rows differ, and a tenth hold two opinions."""
    rng = np.random.default_rng(seed)

    def opinion(side: int) -> str:
        subject = rng.choice(_SUBJECTS.split())
        verdict = rng.choice(_VERDICTS[side])
        span = f"{rng.integers(2, 60)} {rng.choice(_SPANS)}"
        return f"the {subject} is {verdict} {rng.choice(_WHEN.split())} after {span}"

    for side in rng.integers(2, size=n_rows).tolist():
        text = rng.choice(_WHO) + opinion(side)
        text += f", but {opinion(1 - side)}" if rng.random() < 0.1 else ""
        yield 1 + 3 * side + int(rng.integers(2)), f"{text[0].upper()}{text[1:]}."


def cells(setup: Setup, seeds: range) -> list[Row]:
    return [{"size": rows * (setup.limit or LIMIT), "seed": 0} for rows in SIZES]


def run(setup: Setup, size: int, seed: int) -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        path = Path(folder, "reviews.csv")
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("stars", "review"), *synthetic_reviews(size, seed)])
        for job, vectors in JOBS.items():
            environment = os.environ | {"RELIS_VECTORS": str(Path(folder, vectors))}
            command = [sys.executable, "-c", _MEASURE, str(path), job]
            yield {"job": job, **json.loads(subprocess.check_output(command, env=environment))}


def report(rows: list[Row], out: Path) -> list[Table]:
    body = []
    for row in rows:
        (encoding,) = select(rows, size=row["size"], job=ENCODING)
        (fewest,) = select(rows, size=min(distinct(rows, "size")), job=row["job"])
        body.append(
            [
                f"{row['size']:,}",
                row["job"],
                f"{row['groups'] or ''}",
                f"{row['seconds']:.1f}",
                f"{row['seconds'] / encoding['seconds']:.2f}",
                "" if row is fewest else f"{row['seconds'] / fewest['seconds']:.1f}",
                f"{row['peak'] / 2**20:.0f}" if row["peak"] else "",
            ]
        )
    header = ["Rows", "Job", "Groups", "CPU seconds", "To encoding", "To a tenth", "Peak MiB"]
    return [Table("Briefings", header, body, "Ratios of CPU time. Encoding leaves out reading.")]
