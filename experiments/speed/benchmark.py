"""Speed as ratios to a peer in the same run.

A benchmark is a function from a `Bench` to rows made by `timing.result`. To add one, list it in
`BENCHMARKS`.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import Row, Table, select
from relis_gym.experiments.speed import (
    environments,
    learners,
    processes,
    questions,
    scaling,
    summaries,
)
from relis_gym.experiments.speed.timing import Bench
from relis_gym.support import extras

ALONE = True
SHIPPED = ("default",)
ROW = "benchmark"
BENCHMARKS = {
    "encoder": summaries.against_an_encoder,
    "peers": summaries.against_peers,
    "other-peers": summaries.against_other_peers,
    "stages": summaries.stages,
    "budget": summaries.long_budget,
    "process": processes.whole_process,
    "jobs": processes.two_jobs,
    "steps": environments.one_cluster,
    "corpus-steps": environments.corpus,
    "replay": learners.replay_td,
    "question": learners.next_question,
    "long-tune": learners.long_round,
    "answer": questions.against_sentence_transformers,
    "second-answer": questions.second_question,
    "largest": scaling.largest_cluster,
}


def cells(setup: Setup, seeds: range) -> list[Row]:
    extras.require("benchmark", "the speed benchmark")
    return [
        {"benchmark": name, "split": setup.reported, "quick": setup.limit is not None}
        for name in BENCHMARKS
    ]


def run(setup: Setup, benchmark: str, split: str, quick: bool) -> list[Row]:
    with TemporaryDirectory() as scratch:
        return list(BENCHMARKS[benchmark](Bench(setup.splits[split], Path(scratch), quick)))


def report(rows: list[Row], out: Path) -> list[Table]:
    tables = []
    if races := [_race_cells(row) for row in rows if "peer" in row]:
        header = ["Task", "Ours", "Peer", "Theirs", "Times faster", "Times as long"]
        note = "CPU time, except for whole processes, which are timed by the clock."
        tables.append(Table("Speed", header, races, note))
    if stages := select(rows, benchmark="stages"):
        total = sum(stage["seconds"] for stage in stages)
        shares = [f"{stage['seconds'] / total:.0%}" for stage in stages]
        header = [stage["stage"] for stage in stages]
        tables.append(Table("Where a summary's time goes", header, [shares]))
    return tables


def _race_cells(row: Row) -> list[str]:
    ours = row["ours"]
    theirs = row["theirs"]
    ratios = f"{theirs / ours:.2f}", f"{ours / theirs:.2f}"
    return [row["task"], _duration(ours), row["peer"], _duration(theirs), *ratios]


def _duration(seconds: float) -> str:
    if seconds >= 1:
        return f"{seconds:.3g} s"
    return f"{seconds * 1e3:.3g} ms" if seconds >= 1e-3 else f"{seconds * 1e6:.3g} µs"
