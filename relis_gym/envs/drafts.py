"""Episodes on one cluster, one to a row, and the kernels that change and observe them.

An observation is φ; then, unless it is "paper", a flag for each sentence that is taken; then, if
it is "ordered", each sentence's place in the draft, from 1, over the most that a draft can hold.
Sets of bigrams are held as bits, so that adding a sentence takes no branch, and the state of many
copies stays in the processor's cache.
"""

from typing import NamedTuple

import numpy as np
from gymnasium import spaces

from relis_gym.mdp.rules import ADDED, TERMINATE, TERMINATED, Rules, judge
from relis_gym.mdp.state_features import (
    BIAS,
    BIGRAMS,
    COVERAGE,
    EXTRAS,
    LENGTH,
    POSITION,
    REDUNDANCY,
    StateFeatures,
)
from relis_gym.support.arrays import PADDING, Bags, Floats, Ints
from relis_gym.support.errors import check_choice
from relis_gym.support.jit import lean_kernel, unsigned

OBSERVATIONS = ("paper", "full", "ordered")  # each has one more column per sentence

_BITS = 64  # in a word
_WORDS = -(-BIGRAMS // _BITS)
_ONCE, _TWICE = range(2)
_BITS_OF_BYTE = (np.arange(256)[:, None] >> np.arange(8) & 1).astype(np.float32)


class Drafts(NamedTuple):
    size: Ints  # (episodes,)
    chosen: Ints  # (episodes, most sentences) padded
    held: Ints  # (episodes, 2, words of bits) the frequent bigrams used at least once, and twice
    extras: Floats  # (episodes, 5) the end of φ


class Sentences(NamedTuple):
    """`StateFeatures`, with each sentence's bigrams in the form of `Drafts.held`."""

    held: Ints
    length: Floats
    earliness: Floats

    @classmethod
    def of(cls, features: StateFeatures) -> "Sentences":
        bags = Bags(features.start, features.bigram, features.uses)
        held = np.zeros((bags.n_rows, 2, _WORDS), np.uint64)
        word, bit = np.divmod(bags.item.astype(np.uint64), _BITS)
        np.bitwise_or.at(held[:, _ONCE], (bags.row, word), 1 << bit)
        np.bitwise_or.at(held[:, _TWICE], (bags.row, word), (bags.uses > 1) << bit)
        return cls(held, features.length, features.earliness)


def observation_space(rules: Rules, features: StateFeatures, observation: str) -> spaces.Box:
    check_choice("observation", observation, OBSERVATIONS)
    high = np.ones(features.size + len(rules.cost) * OBSERVATIONS.index(observation), np.float32)
    high[features.n + POSITION] = rules.most_sentences
    return spaces.Box(np.zeros_like(high), high)


def make_drafts(rules: Rules, n: int) -> Drafts:
    return Drafts(
        size=np.zeros(n, np.int64),
        chosen=np.full((n, rules.most_sentences), PADDING, np.int32),
        held=np.zeros((n, 2, _WORDS), np.uint64),
        extras=np.zeros((n, EXTRAS)),
    )


@lean_kernel
def restart(kept: Ints, sentences: Sentences, drafts: Drafts, i: int) -> None:
    size, chosen, held, extras = drafts
    for step in range(chosen.shape[1]):
        chosen[i, step] = PADDING
    for word in range(_WORDS):
        held[i, _ONCE, word] = held[i, _TWICE, word] = 0
    for extra in range(EXTRAS):
        extras[i, extra] = 0
    size[i] = 0
    for sentence in kept:
        _add(sentences, drafts, unsigned(i), unsigned(sentence))


@lean_kernel
def advance(rules: Rules, sentences: Sentences, drafts: Drafts, i: int, action: int) -> int:
    """Apply an action to episode i, and return what it led to."""
    if action == TERMINATE:
        return TERMINATED
    outcome = judge(rules, drafts.chosen[i], action - 1)
    if outcome == ADDED:
        _add(sentences, drafts, unsigned(i), unsigned(action - 1))
    return outcome


@lean_kernel
def _add(sentences: Sentences, drafts: Drafts, i: int, sentence: int) -> None:
    """`state_features.extend` on the compact state."""
    size, chosen, held, extras = drafts
    chosen[i, size[i]] = sentence
    size[i] += 1
    own, new, repeated = sentences.held[sentence], 0, 0
    for word in range(_WORDS):
        once, twice = held[i, _ONCE, word], held[i, _TWICE, word]
        own_once, own_twice = own[_ONCE, word], own[_TWICE, word]
        now_twice = own_twice | (once & own_once)
        new += _count_bits(own_once & ~once)
        repeated += _count_bits(now_twice & ~twice)
        held[i, _ONCE, word], held[i, _TWICE, word] = once | own_once, twice | now_twice
    extras[i, COVERAGE] += new / (BIGRAMS + EXTRAS)
    extras[i, REDUNDANCY] += repeated / (BIGRAMS + EXTRAS)
    extras[i, LENGTH] += sentences.length[sentence]
    extras[i, POSITION] += sentences.earliness[sentence]
    extras[i, BIAS] = 1


@lean_kernel
def _count_bits(bits: int) -> int:
    """LLVM makes one instruction of this."""
    count = 0
    while bits:
        bits &= bits - unsigned(1)
        count += 1
    return count


@lean_kernel
def observe(sentences: Sentences, drafts: Drafts, i: int, observed: Floats) -> None:
    size, chosen, held, extras = drafts
    n_sentences = len(sentences.length)
    for byte in range(BIGRAMS // 8):
        word, shift = byte // 8, unsigned(8 * (byte % 8))
        bits = held[i, _ONCE, word] >> shift & unsigned(255)
        for bit in range(8):
            observed[8 * byte + bit] = _BITS_OF_BYTE[bits, bit]
    for extra in range(EXTRAS):
        observed[BIGRAMS + extra] = extras[i, extra]
    flags = observed[BIGRAMS + EXTRAS :]
    if len(flags):
        for column in range(len(flags)):
            flags[column] = 0
        for step in range(size[i]):
            flags[chosen[i, step]] = 1
            if len(flags) > n_sentences:
                flags[n_sentences + chosen[i, step]] = (step + 1) / chosen.shape[1]
