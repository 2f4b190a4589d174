"""Speed as ratios to a peer. The two sides of each ratio take turns in one run."""

import json
import os
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, process_time
from typing import Any

import gymnasium as gym
import numpy as np

from relis_gym.agents import make_agent
from relis_gym.agents.papers.linear import ReplayTDAgent
from relis_gym.agents.papers.linear_kernels import td_updates
from relis_gym.data.cluster import Cluster
from relis_gym.experiments.harness import peers
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import Row, Table, select
from relis_gym.experiments.speed import plain_replay
from relis_gym.mdp.rules import make_rules
from relis_gym.mdp.sampling import random_summaries
from relis_gym.mdp.state_features import state_features
from relis_gym.mdp.task import Task
from relis_gym.readers import read_paths
from relis_gym.reward_models import make_reward
from relis_gym.reward_models.concepts.model import ConceptsModel
from relis_gym.summary import solve, summarize
from relis_gym.support import extras
from relis_gym.support.arrays import unpad
from relis_gym.tuning import Tuner

ALONE = True
COPIES = 1024
BATCH_CLUSTERS = 2000
_BARE_PROCESS = """import gymnasium, numba
@numba.njit(cache=True)
def increment(x):
    return x + 1
increment(1)
"""

Job = Callable[[], Any]


def _race(*jobs: Job, rounds: int = 5, clock: Callable[[], float] = process_time) -> list[float]:
    """Each job's median time."""
    times = np.zeros((rounds, len(jobs)))
    for turn, side in np.ndindex(times.shape):
        start = clock()
        jobs[side]()
        times[turn, side] = clock() - start
    return np.median(times, axis=0).tolist()


def _row(task: str, ours: float, peer: str, theirs: float) -> Row:
    return {"task": task, "ours": ours, "peer": peer, "theirs": theirs}


def _texts(cluster: Cluster) -> list[str]:
    return [document.text for document in cluster.documents]


def _write(cluster: Cluster, folder: Path) -> Path:
    folder.mkdir()
    for number, text in enumerate(_texts(cluster)):
        (folder / f"{number}.txt").write_text(text, "utf-8")
    return folder


def _python(*arguments: Any, **variables: str) -> Job:
    command = [sys.executable, *map(str, arguments)]
    return partial(
        subprocess.run, command, check=True, capture_output=True, env=os.environ | variables
    )


def against_sumy(clusters: list[Cluster], scratch: Path) -> Iterator[Row]:
    def race(cluster: Cluster) -> list[float]:
        texts = _texts(cluster)
        theirs = [
            partial(peers.sumy_summary, m, texts, cluster.language, 100) for m in peers.METHODS
        ]
        return _race(partial(summarize, texts), *theirs, rounds=1)

    race(Cluster.example())
    ours, *others = np.mean([race(cluster) for cluster in clusters], axis=0)
    for method, theirs in zip(peers.METHODS, others, strict=True):
        yield _row("Raw text to summary", ours, f"sumy's {method}", theirs)


def stages(clusters: list[Cluster], scratch: Path) -> Iterator[Row]:
    model, spent = make_reward("default"), defaultdict[str, float](float)
    assert isinstance(model, ConceptsModel)

    def timed(stage: str, function: Callable[..., Any], *arguments: Any) -> Any:
        start = process_time()
        result = function(*arguments)
        spent[stage] += process_time() - start
        return result

    summarize(clusters[0])
    for number, original in enumerate(clusters):
        documents = timed("reading", read_paths, [_write(original, scratch / str(number))])
        cluster = timed("splitting", Cluster.from_documents, documents)
        timed("n-grams", getattr, cluster, "ngrams")
        rules = timed("eligibility", partial(make_rules, readable=True), cluster, 100)
        reward = timed("reward", model.bind, cluster, 100)
        timed("TD", solve, Task(cluster, reward, rules), make_agent("td"))
    return ({"stage": stage, "seconds": total / len(clusters)} for stage, total in spent.items())


def whole_process(clusters: list[Cluster], scratch: Path) -> Iterator[Row]:
    (scratch / "bare.py").write_text(_BARE_PROCESS)
    cache = {"NUMBA_CACHE_DIR": str(scratch / "cache")}
    ours = _python("-m", "relis_gym", "summarize", _write(clusters[0], scratch / "in"), **cache)
    bare = _python(scratch / "bare.py", **cache)
    for task, rounds in (("First relis summarize, compiling", 1), ("Later relis summarize", 11)):
        mine, theirs = _race(ours, bare, rounds=rounds, clock=perf_counter)
        yield _row(task, mine, "a script with Gymnasium and one kernel", theirs)


def replay_td(clusters: list[Cluster], scratch: Path) -> Iterator[Row]:
    task = Task.create(clusters[0], "relis")
    drafts, rewards = ReplayTDAgent().replays(task, np.random.default_rng(0))
    features, plain = (
        state_features(task.cluster, task.rules),
        plain_replay.PlainFeatures(task.cluster, 100),
    )
    ours, theirs = _race(
        lambda: td_updates(features, np.zeros(features.size), drafts, rewards, 0.001, 1.0),
        partial(plain_replay.replay, plain, [unpad(row) for row in drafts], rewards.tolist()),
    )
    yield _row("3,000 episodes of replay-td", ours, "the same in plain Python", theirs)


def _play(env: Any, actions: list[int]) -> None:
    env.reset(seed=0)
    for action in actions:
        _, _, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            env.reset()


def environments(clusters: list[Cluster], scratch: Path) -> Iterator[Row]:
    """Random legal episodes, drawn beforehand. The vector's steps that only reset do not count."""
    name, rng, steps, batches = "relis/ExtractiveSumm-v0", np.random.default_rng(0), 30_000, 300
    single, vector = (
        gym.make(name, cluster=clusters[0]),
        gym.make_vec(name, COPIES, cluster=clusters[0]),
    )
    rules = make_rules(clusters[0], 100)

    def script(length: int, ending: list[int]) -> list[int]:
        episodes = map(unpad, random_summaries(rules, length // 2, rng))
        return [a for episode in episodes for a in [*(s + 1 for s in episode), *ending]][:length]

    scripts = np.array([script(batches, [0, -1]) for _ in range(COPIES)]).T
    actions = np.ascontiguousarray(scripts.clip(0))

    def play_vector() -> None:
        vector.reset(seed=0)
        for batch in actions:
            vector.step(batch)

    pole = partial(_play, gym.make("CartPole-v1"), rng.integers(2, size=steps).tolist())
    one, many, theirs = _race(
        partial(_play, single, script(steps, [0])), play_vector, pole, rounds=7
    )
    yield _row("A step of the environment", one / steps, "CartPole-v1", theirs / steps)
    yield _row(
        f"A step in {COPIES:,} copies", many / (scripts >= 0).sum(), "CartPole-v1", theirs / steps
    )


def next_question(clusters: list[Cluster], scratch: Path) -> Iterator[Row]:
    def reply(tuner: Tuner) -> None:
        if tuner.question():
            tuner.answer("a")

    times = [
        _race(partial(reply, Tuner(c)), partial(summarize, _texts(c)), rounds=10)
        for c in clusters[:10]
    ]
    ours, theirs = np.mean(times, axis=0)
    yield _row("An answer and the next question", ours, "one summary of that cluster", theirs)


def two_jobs(clusters: list[Cluster], scratch: Path) -> Iterator[Row]:
    size = min(BATCH_CLUSTERS, 40 * len(clusters))
    rows = ({"id": i, "documents": _texts(c)} for i, c in enumerate(islice(cycle(clusters), size)))
    corpus = scratch / "corpus.jsonl"
    corpus.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    jobs = [
        _python("-m", "relis_gym", "batch", corpus, "--out", scratch / str(n), "--jobs", n)
        for n in (2, 1)
    ]
    ours, theirs = _race(*jobs, rounds=1, clock=perf_counter)
    yield _row(f"batch --jobs 2 on {size:,} clusters", ours, "--jobs 1", theirs)


BENCHMARKS = {
    benchmark.__name__: benchmark
    for benchmark in (
        against_sumy,
        stages,
        whole_process,
        replay_td,
        environments,
        next_question,
        two_jobs,
    )
}


def cells(setup: Setup, seeds: range) -> list[Row]:
    extras.require("benchmark", "the speed benchmark")
    return [{"benchmark": name, "split": setup.reported} for name in BENCHMARKS]


def run(setup: Setup, benchmark: str, split: str) -> list[Row]:
    with TemporaryDirectory() as scratch:
        return list(BENCHMARKS[benchmark](setup.splits[split], Path(scratch)))


def _duration(seconds: float) -> str:
    unit, factor = next(
        (u, f) for u, f in (("s", 1), ("ms", 1e3), ("µs", 1e6)) if seconds * f >= 1 or f == 1e6
    )
    return f"{seconds * factor:.3g} {unit}"


def report(rows: list[Row], out: Path) -> list[Table]:
    races = [
        [
            r["task"],
            _duration(r["ours"]),
            r["peer"],
            _duration(r["theirs"]),
            f"{r['theirs'] / r['ours']:.2f}",
        ]
        for r in rows
        if "peer" in r
    ]
    parts = select(rows, benchmark="stages")
    shares = [f"{part['seconds'] / sum(p['seconds'] for p in parts):.0%}" for part in parts]
    note = "CPU time, except for whole processes, which are timed by the clock."
    return [
        Table("Speed", ["Task", "Ours", "Peer", "Theirs", "Times faster"], races, note),
        Table("Where a summary's time goes", [part["stage"] for part in parts], [shares]),
    ]
