"""Episodes on one cluster, one to a row, and the kernels that change and observe them.

An observation is φ; then, unless it is "paper", a flag for each sentence that is taken; then, if
it is "ordered", each sentence's place in the draft, from 1, over the most that a draft can hold.
The state is a quarter of φ's size, so that many copies stay in the processor's cache.
"""

from typing import NamedTuple

import numpy as np
from gymnasium import spaces

from relis_gym.mdp.rules import ADDED, TERMINATE, TERMINATED, Rules, judge
from relis_gym.mdp.state_features import (
    BIAS,
    COVERAGE,
    EXTRAS,
    LENGTH,
    POSITION,
    REDUNDANCY,
    StateFeatures,
)
from relis_gym.support.arrays import PADDING, Floats, Ints
from relis_gym.support.errors import check_choice
from relis_gym.support.jit import lean_kernel, unsigned

OBSERVATIONS = ("paper", "full", "ordered")  # each has one more column per sentence


class Drafts(NamedTuple):
    size: Ints  # (episodes,)
    chosen: Ints  # (episodes, most sentences) padded
    held: Ints  # (episodes, frequent bigrams) their uses, up to 2
    extras: Floats  # (episodes, 5) the end of φ


def observation_space(rules: Rules, features: StateFeatures, observation: str) -> spaces.Box:
    check_choice("observation", observation, OBSERVATIONS)
    high = np.ones(features.size + len(rules.cost) * OBSERVATIONS.index(observation), np.float32)
    high[features.n + POSITION] = rules.most_sentences
    return spaces.Box(np.zeros_like(high), high)


def make_drafts(rules: Rules, features: StateFeatures, n: int) -> Drafts:
    return Drafts(
        size=np.zeros(n, np.int64),
        chosen=np.full((n, rules.most_sentences), PADDING, np.int32),
        held=np.zeros((n, features.n), np.uint8),
        extras=np.zeros((n, EXTRAS)),
    )


@lean_kernel
def restart(kept: Ints, features: StateFeatures, drafts: Drafts, i: int) -> None:
    size, chosen, held, extras = drafts
    for step in range(size[i]):
        chosen[i, step] = PADDING
    for bigram in range(held.shape[1]):
        held[i, bigram] = 0
    for extra in range(EXTRAS):
        extras[i, extra] = 0
    size[i] = 0
    for sentence in kept:
        _add(features, drafts, unsigned(i), unsigned(sentence))


@lean_kernel
def advance(rules: Rules, features: StateFeatures, drafts: Drafts, i: int, action: int) -> int:
    """Apply an action to episode i, and return what it led to."""
    if action == TERMINATE:
        return TERMINATED
    outcome = judge(rules, drafts.chosen[i], action - 1)
    if outcome == ADDED:
        _add(features, drafts, unsigned(i), unsigned(action - 1))
    return outcome


@lean_kernel
def _add(features: StateFeatures, drafts: Drafts, i: int, sentence: int) -> None:
    """`state_features.extend` on the compact state."""
    size, chosen, held, extras = drafts
    chosen[i, size[i]] = sentence
    size[i] += 1
    new = repeated = 0
    for j in range(features.start[sentence], features.start[sentence + unsigned(1)]):
        bigram = unsigned(features.bigram[unsigned(j)])
        before, after = held[i, bigram], held[i, bigram] + features.uses[unsigned(j)]
        held[i, bigram] = min(after, 2)
        new += before == 0
        repeated += (before < 2) & (after >= 2)
    extras[i, COVERAGE] += new / (features.n + EXTRAS)
    extras[i, REDUNDANCY] += repeated / (features.n + EXTRAS)
    extras[i, LENGTH] += features.length[sentence]
    extras[i, POSITION] += features.earliness[sentence]
    extras[i, BIAS] = 1


@lean_kernel
def observe(features: StateFeatures, drafts: Drafts, i: int, observed: Floats) -> None:
    size, chosen, held, extras = drafts
    uses, n_sentences = held[i], len(features.length)
    for bigram in range(len(uses)):
        observed[bigram] = uses[bigram] > 0
    for extra in range(EXTRAS):
        observed[len(uses) + extra] = extras[i, extra]
    flags = observed[len(uses) + EXTRAS :]
    if len(flags):
        for column in range(len(flags)):
            flags[column] = 0
        for step in range(size[i]):
            flags[chosen[i, step]] = 1
            if len(flags) > n_sentences:
                flags[n_sentences + chosen[i, step]] = (step + 1) / chosen.shape[1]
