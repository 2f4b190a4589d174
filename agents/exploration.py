"""Choosing an action, and putting a reward of unknown size on a known scale."""

from collections.abc import Callable

import numpy as np

from relis_gym.mdp.reward import Coverage, bind_reward
from relis_gym.reward_models import make_reward
from relis_gym.sampling import random_summaries
from relis_gym.support.arrays import Floats
from relis_gym.support.jit import lean_kernel
from relis_gym.task import Task

_NEGLIGIBLE = -8.0  # log of the relative chance below which an action is not worth an exp()
_NEWS_MODEL = "concepts-v2"  # by its fixed name, so that a seed keeps its result
PROBES = 64  # random summaries, which show the size of a reward


@lean_kernel
def boltzmann(values: Floats, temperature: float, uniform: float) -> int:
    """An index drawn in proportion to exp(value / temperature), or -1 if all are -inf.

    At temperature 0 it is the first best one. `values` is overwritten.
    """
    best = -1
    top = -np.inf
    for i in range(len(values)):
        if values[i] > top:
            best = i
            top = values[i]
    if best < 0 or temperature == 0:
        return best
    total = 0.0
    for i in range(len(values)):
        if values[i] - top > _NEGLIGIBLE * temperature:
            total += np.exp((values[i] - top) / temperature)
        values[i] = total
    for i in range(len(values)):
        if values[i] > uniform * total:
            return i
    return best


def probes_for(evaluations: int | None) -> int:
    """How many random summaries a budget can spare."""
    return PROBES if evaluations is None else min(PROBES, max(evaluations // 10, 1))


def utility_scale(utilities: Floats) -> float:
    """The standard deviation of random summaries' utilities, or a stand-in if it is 0."""
    size = abs(float(utilities.mean()))
    spread = float(utilities.std())
    return spread if spread > 1e-9 * size else size or 1.0


def standardiser(task: Task, probes: int, rng: np.random.Generator) -> Callable[[float], float]:
    """Maps a utility to its z-score among random summaries."""
    utilities = task.reward.utilities(random_summaries(task.rules, probes, rng))
    mean = utilities.mean()
    spread = utility_scale(utilities)
    return lambda utility: float((utility - mean) / spread)


def starting_table(task: Task) -> Coverage:
    """A first guess at a reward: its own guide, or else what the news model would pay."""
    if task.reward.coverage:
        return task.reward.coverage
    cluster = task.cluster
    bound = bind_reward(make_reward(_NEWS_MODEL), cluster, task.request.words_for(cluster))
    assert bound.coverage
    return bound.coverage


def options_within(task: Task, draft: list[int], evaluations: int) -> int:
    """How many sentences each step may have scored, if the draft is to be finished."""
    rules = task.rules
    steps_left = (rules.budget - rules.cost[draft].sum()) / rules.cost[task.legal(draft)].mean()
    return int(evaluations / (steps_left + 1))
