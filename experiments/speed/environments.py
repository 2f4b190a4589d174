"""Steps of the environments, in random legal episodes that are drawn beforehand."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np

from relis_gym.experiments.harness.tables import Row
from relis_gym.experiments.speed.timing import Bench, race, result
from relis_gym.mdp.rules import TERMINATE
from relis_gym.support.arrays import Bools, Ints

COPIES = 1024
CORPUS_COPIES = 256
_POLE = "CartPole-v1"


def one_cluster(bench: Bench) -> Iterator[Row]:
    name = "relis/ExtractiveSumm-v0"
    cluster = bench.clusters[0]
    vector = gym.make_vec(name, COPIES, cluster=cluster)
    single = gym.make(name, cluster=cluster)
    actions, counted = _record(vector, bench.size(300, 20))
    scripts = _scripts(actions, counted, copies=50)
    poles = gym.make_vec(_POLE, COPIES, "vector_entry_point")
    pushes = np.random.default_rng(0).integers(2, size=actions.shape)
    single_pushes = pushes.ravel()[: sum(map(len, scripts))].tolist()
    jobs = (
        partial(_play_singly, single, scripts),
        partial(_play_singly, gym.make(_POLE), [single_pushes]),
        partial(_play_at_once, vector, actions),
        partial(_play_at_once, poles, pushes),
    )
    race(*jobs, rounds=1)
    one, pole, many, many_poles = race(*jobs, rounds=bench.size(15, 1))
    steps = len(single_pushes)
    yield result("A step of the environment", one / steps, _POLE, pole / steps)
    task = f"A step of {COPIES:,} copies at once"
    peer = f"{_POLE} in as many"
    yield result(task, many / len(actions), peer, many_poles / len(actions))


def corpus(bench: Bench) -> Iterator[Row]:
    name = "relis/ExtractiveSummCorpus-v0"
    vector = gym.make_vec(name, CORPUS_COPIES, corpus=bench.clusters)
    single = gym.make(name, corpus=bench.clusters)
    actions, counted = _record(vector, bench.size(200, 20))
    scripts = _scripts(actions, counted, copies=20)
    jobs = partial(_play_at_once, vector, actions), partial(_play_singly, single, scripts)
    race(*jobs, rounds=1)  # the single form prepares a cluster when it first draws it
    many, one = race(*jobs, rounds=bench.size(5, 1))
    task = f"A step of the corpus environment in {CORPUS_COPIES} copies"
    yield result(task, many / counted.sum(), "one copy", one / sum(map(len, scripts)))


def _record(envs: Any, steps: int) -> tuple[Ints, Bools]:
    """Each copy's actions until nothing more fits, and which are steps rather than resets."""
    rng = np.random.default_rng(0)
    actions = np.zeros((steps, envs.num_envs), np.int64)
    counted = np.ones((steps + 1, envs.num_envs), bool)
    envs.reset(seed=0)
    for step in range(steps):
        masks = envs.action_masks()
        preference = masks * (1 + rng.random(masks.shape))
        preference[:, TERMINATE] = 0.5
        actions[step] = preference.argmax(axis=1)
        counted[step + 1] = ~envs.step(actions[step])[2]
    return actions, counted[:-1]


def _scripts(actions: Ints, counted: Bools, copies: int) -> list[list[int]]:
    return [actions[counted[:, copy], copy].tolist() for copy in range(copies)]


def _play_at_once(envs: Any, actions: Ints) -> None:
    envs.reset(seed=0)
    for batch in actions:
        envs.step(batch)


def _play_singly(env: Any, scripts: Sequence[Sequence[int]]) -> None:
    for seed, script in enumerate(scripts):  # the seed of the copy that it was recorded from
        env.reset(seed=seed)
        for action in script:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
