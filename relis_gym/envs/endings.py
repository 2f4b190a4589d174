"""What a vector step reports of the episodes that it ended.

Writing the observations empties the processor's cache, after which each call of NumPy costs more
than its work. So one kernel sorts the outcomes out.
"""

import struct

import numpy as np

from relis_gym.envs.infos import Infos, masked
from relis_gym.mdp.rules import ADDED, ENDINGS, TERMINATED
from relis_gym.support.arrays import Bools, Floats, Ints
from relis_gym.support.jit import lean_kernel, unsigned, with_fixed_types

_ENDING_NAMES = np.array(ENDINGS, object)


class Endings:
    """Its lists are used again in the next step, so the user is given none of them."""

    def __init__(self, copies: int, penalty: float) -> None:
        self._penalty = penalty
        self._ended, self._by_size, self._finished = np.zeros((3, copies), np.int64)
        self._sort_out = with_fixed_types(_sort_out)

    def of(self, outcomes: Ints, chosen: Ints, sizes: Ints) -> tuple[Bools, Floats, Ints, Infos]:
        """Who terminated, the penalties, the copies that are owed a reward, and the last infos."""
        terminated, rewards = np.empty(len(outcomes), bool), np.zeros(len(outcomes))
        ends, packed = np.zeros(chosen.shape[1] + 1, np.int64), np.empty(chosen.size, np.intc)
        lists = self._ended, self._by_size, self._finished, ends, packed
        n_ended, n_finished = self._sort_out(
            outcomes, chosen, sizes, self._penalty, terminated, rewards, *lists
        )
        finished, by_size = self._finished[:n_finished], self._by_size[:n_ended]
        if not n_ended:
            return terminated, rewards, finished, {}
        summary, ending = np.empty(len(outcomes), object), np.empty(len(outcomes), object)
        summary[by_size] = np.fromiter(_tuples(packed, ends.tolist()), object, n_ended)
        ending[by_size] = _ENDING_NAMES.take(outcomes.take(by_size))
        infos = {"summary": summary, "ending": ending}
        return terminated, rewards, finished, masked(infos, terminated)


def _tuples(packed: Ints, ends: list[int]) -> list[tuple[int, ...]]:
    """Drafts in rising size, of which `ends[size]` are no larger. Slicing takes longer."""
    summaries: list[tuple[int, ...]] = [()] * ends[0]
    sentences, start = packed.data, 0
    for size, end in enumerate(ends):
        if end > len(summaries):
            stop = start + size * (end - len(summaries))
            summaries += struct.iter_unpack(f"{size}i", sentences[start:stop])
            start = stop
    return summaries


@lean_kernel
def _sort_out(
    outcomes: Ints,
    chosen: Ints,
    sizes: Ints,
    penalty: float,
    terminated: Bools,
    rewards: Floats,
    ended: Ints,
    by_size: Ints,
    finished: Ints,
    ends: Ints,
    packed: Ints,
) -> tuple[int, int]:
    """List the copies that ended and those that broke no rule, and pack the drafts by size."""
    n_ended = n_finished = n_packed = 0
    for copy in range(len(outcomes)):  # without a branch, which would often be mispredicted
        terminated[copy] = outcomes[copy] != ADDED
        ended[unsigned(n_ended)] = copy
        n_ended += terminated[copy]
    _sort_by_counting(ended[:n_ended], sizes, ends, by_size)
    for copy in by_size[:n_ended]:
        for step in range(sizes[copy]):
            packed[n_packed + step] = chosen[copy, step]
        n_packed += sizes[copy]
    for copy in ended[:n_ended]:
        if outcomes[copy] == TERMINATED:
            finished[n_finished] = copy
            n_finished += 1
        else:
            rewards[copy] = penalty
    return n_ended, n_finished


@lean_kernel
def _sort_by_counting(copies: Ints, sizes: Ints, ends: Ints, by_size: Ints) -> None:
    """`ends` starts as zeros, and becomes where the copies of each size end."""
    for copy in copies:
        ends[sizes[copy]] += 1
    start = 0
    for size in range(len(ends)):
        ends[size], start = start, start + ends[size]
    for copy in copies:
        by_size[ends[sizes[copy]]] = copy
        ends[sizes[copy]] += 1
