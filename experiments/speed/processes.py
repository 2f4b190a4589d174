"""Whole processes, timed by the clock."""

import json
from collections.abc import Iterator
from itertools import count, cycle, islice
from time import perf_counter

from relis_gym.experiments.harness.tables import Row
from relis_gym.experiments.speed.timing import Bench, python, race, result, texts_of, write_texts

_BARE = "a script with Gymnasium and one kernel"
_BARE_SCRIPT = """import gymnasium, numba
@numba.njit(cache=True)
def increment(x):
    return x + 1
increment(1)
"""


def whole_process(bench: Bench) -> Iterator[Row]:
    script = bench.scratch / "bare.py"
    script.write_text(_BARE_SCRIPT, "utf-8")
    folder = write_texts(texts_of(bench.clusters[0]), bench.scratch / "in")
    commands = ("-m", "relis_gym", "summarize", folder), (script,)

    def run(side: int, cache: int) -> None:
        python(*commands[side], NUMBA_CACHE_DIR=str(bench.scratch / f"cache-{cache}"))()

    our_caches = count()
    their_caches = count()
    first = (lambda: run(0, next(our_caches))), (lambda: run(1, next(their_caches)))
    ours, theirs = race(*first, rounds=bench.size(3, 1), clock=perf_counter)
    yield result("The first relis summarize, compiling", ours, _BARE, theirs)
    later = (lambda: run(0, 0)), (lambda: run(1, 0))
    ours, theirs = race(*later, rounds=bench.size(9, 1), clock=perf_counter)
    yield result("A later relis summarize", ours, _BARE, theirs)


def two_jobs(bench: Bench) -> Iterator[Row]:
    size = bench.size(1000, 10)
    clusters = enumerate(islice(cycle(bench.clusters), size))
    rows = ({"id": number, "documents": texts_of(cluster)} for number, cluster in clusters)
    corpus = bench.scratch / "corpus.jsonl"
    corpus.write_text("".join(f"{json.dumps(row)}\n" for row in rows), "utf-8")
    jobs = [
        python("-m", "relis_gym", "batch", corpus, "--out", bench.scratch / str(n), "--jobs", n)
        for n in (2, 1)
    ]
    ours, theirs = race(*jobs, rounds=1, clock=perf_counter)
    yield result(f"batch --jobs 2 on {size:,} clusters", ours, "--jobs 1", theirs)
