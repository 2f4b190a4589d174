"""The paper's agent, and the learner of a reader's preferences."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from relis_gym.agents.papers.linear import ReplayTDAgent, td_updates
from relis_gym.data.synthetic import synthetic_cluster
from relis_gym.experiments.harness.tables import Row
from relis_gym.experiments.speed import plain_replay
from relis_gym.experiments.speed.timing import Bench, race, result, texts_of
from relis_gym.mdp.state_features import state_features
from relis_gym.summarizing.summarize import summarize
from relis_gym.support.arrays import unpad
from relis_gym.task import Task
from relis_gym.tuning import Tuner


def replay_td(bench: Bench) -> Iterator[Row]:
    task = Task.create(bench.clusters[0], "relis", words=100)
    agent = ReplayTDAgent(episodes=bench.size(3000, 100))
    drafts, rewards = agent.replays(task, np.random.default_rng(0))
    features = state_features(task.cluster, task.rules)
    plain = plain_replay.PlainFeatures(task.cluster, 100)

    def compiled() -> None:
        td_updates(features, np.zeros(features.size), drafts, rewards, 0.001, 1.0)

    compiled()
    in_python = partial(plain_replay.replay, plain, list(map(unpad, drafts)), rewards.tolist())
    ours, theirs = race(compiled, in_python, rounds=3)
    yield result(f"{len(drafts):,} episodes of replay-td", ours, "the same in plain Python", theirs)


def next_question(bench: Bench) -> Iterator[Row]:
    rounds = bench.size(10, 3)
    times = [
        race(partial(_round, Tuner(cluster)), partial(summarize, texts_of(cluster)), rounds=rounds)
        for cluster in bench.clusters[:10]
    ]
    ours, theirs = np.mean(times, axis=0)
    yield result("An answer and the next question", ours, "one summary of that cluster", theirs)


def long_round(bench: Bench) -> Iterator[Row]:
    sentences = bench.size(20_000, 300)
    words = bench.size(2000, 200)
    cluster = synthetic_cluster(sentences)
    tuner = Tuner(cluster, words=words)
    tuner.question()
    one_summary = partial(summarize, cluster, words=words)
    ours, theirs = race(partial(_round, tuner), one_summary, rounds=3)
    task = f"A tune round at {words:,} words on {sentences:,} sentences"
    yield result(task, ours, "one summary of the loaded cluster", theirs)


def _round(tuner: Tuner) -> None:
    if tuner.question():
        tuner.answer("a")
        tuner.question()
