"""The state of episodes on one cluster, and the kernels that change it.

An observation is φ; then, unless it is "paper", a flag for each sentence that is taken; then, if
it is "ordered", each sentence's place in the draft, from 1, over the most that a draft can hold.
"""

from typing import NamedTuple

import numpy as np
from gymnasium import spaces

from relis_gym.mdp.rules import ADDED, TERMINATE, TERMINATED, Rules, judge
from relis_gym.mdp.state_features import EXTRAS, LENGTH, POSITION, StateFeatures, extend
from relis_gym.support.arrays import PADDING, Floats, Ints
from relis_gym.support.errors import check_choice
from relis_gym.support.jit import lean_kernel

OBSERVATIONS = ("paper", "full", "ordered")  # each has one more column per sentence


class Drafts(NamedTuple):
    """One episode, or a batch with one to a row."""

    chosen: Ints  # (most sentences,) padded
    held: Ints  # (frequent bigrams,)
    observed: Floats  # (observation size,)


def observation_space(rules: Rules, features: StateFeatures, observation: str) -> spaces.Box:
    check_choice("observation", observation, OBSERVATIONS)
    high = np.ones(features.size + len(rules.cost) * OBSERVATIONS.index(observation), np.float32)
    high[features.n + POSITION] = rules.most_sentences
    return spaces.Box(np.zeros_like(high), high)


def first_draft(rules: Rules, features: StateFeatures, space: spaces.Box) -> Drafts:
    """The state that every episode starts from, which holds the kept sentences."""
    chosen = np.full(rules.most_sentences, PADDING, np.int32)
    held, observed = np.zeros(features.n, np.int8), np.zeros(space.shape, np.float32)
    for sentence in rules.kept.tolist():
        _add(features, chosen, held, observed, sentence)
    return Drafts(chosen, held, observed)


@lean_kernel
def advance(
    rules: Rules, features: StateFeatures, chosen: Ints, held: Ints, observed: Floats, action: int
) -> int:
    """Apply an action to one episode, and return what it led to."""
    if action == TERMINATE:
        return TERMINATED
    outcome = judge(rules, chosen, action - 1)
    if outcome == ADDED:
        _add(features, chosen, held, observed, action - 1)
    return outcome


@lean_kernel
def append(chosen: Ints, sentence: int) -> int:
    """Put `sentence` in a padded row's first free place, and return the row's new size."""
    size = 0
    while chosen[size] != PADDING:
        size += 1
    chosen[size] = sentence
    return size + 1


@lean_kernel
def _add(
    features: StateFeatures, chosen: Ints, held: Ints, observed: Floats, sentence: int
) -> None:
    size = append(chosen, sentence)
    extend(features, observed, held, sentence)
    # Rounding must not carry a full draft's length outside the observation space.
    observed[features.n + LENGTH] = min(observed[features.n + LENGTH], 1)
    flag = features.n + EXTRAS + sentence
    place = flag + len(features.length)
    if flag < len(observed):
        observed[flag] = 1
    if place < len(observed):
        observed[place] = size / len(chosen)
