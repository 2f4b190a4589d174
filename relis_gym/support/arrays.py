"""Array types and the few operations on them that every layer shares."""

import operator
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from relis_gym.support.errors import RelisError

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]

PADDING = -1  # fills a row of sentence indices after the summary's end


class Bags(NamedTuple):
    """Sparse rows of counts: row r holds `item[j]`, `uses[j]` times, for j from `start[r]`."""

    start: Ints
    item: Ints
    uses: Ints

    @classmethod
    def empty(cls, n_rows: int) -> "Bags":
        """So many rows, which hold nothing."""
        return cls(np.zeros(n_rows + 1, np.int64), np.zeros(0, np.int32), np.zeros(0, np.int32))

    @classmethod
    def of(cls, rows: Ints, items: Ints, n_rows: int) -> "Bags":
        """Count (row, item) pairs."""
        item_bits = int(items.max(initial=0)).bit_length()
        # Narrow keys sort twice as fast.
        keys: Ints = rows.astype(np.int32 if n_rows << item_bits < 2**31 else np.int64)
        keys <<= item_bits
        keys |= items
        keys.sort()
        firsts = run_starts(keys)
        uses = np.empty(len(firsts), np.int32)
        np.subtract(firsts[1:], firsts[:-1], out=uses[:-1], casting="unsafe")
        uses[-1:] = len(keys) - firsts[-1:]
        keys = keys.take(firsts)
        start = np.searchsorted(keys, np.arange(n_rows + 1, dtype=keys.dtype) << item_bits)
        keys &= (1 << item_bits) - 1
        return cls(start, keys.astype(np.int32, copy=False), uses)

    @property
    def n_rows(self) -> int:
        return len(self.start) - 1

    @property
    def row(self) -> Ints:
        """The row of each entry."""
        return np.repeat(np.arange(self.n_rows, dtype=np.int32), np.diff(self.start))

    def take(self, rows: Ints) -> "Bags":
        """These rows, in this order."""
        sizes = self.start[rows + 1] - self.start[rows]
        entries = ranges(self.start[rows], sizes)
        return Bags(offsets(sizes), self.item[entries], self.uses[entries])

    def keep(self, entries: Bools) -> "Bags":
        """The same rows, with only these entries."""
        if entries.all():  # spare a copy of every entry
            return self._replace(start=self.start.astype(np.int64, copy=False))
        (kept,) = entries.nonzero()
        return Bags(np.searchsorted(kept, self.start), self.item.take(kept), self.uses.take(kept))

    def transposed(self, n_items: int) -> "Bags":
        """A row for each item, which lists the rows that hold it."""
        start = offsets(np.bincount(self.item, minlength=n_items))
        order = stable_order(self.item)
        uses = self.uses.take(order).astype(np.int32, copy=False)
        return Bags(start, self.row.take(order), uses)

    def totals(self, n_items: int) -> Ints:
        """How often each item occurs in all rows together."""
        return np.bincount(self.item, self.uses, n_items).astype(np.int64)


def offsets(sizes: Ints | Bools) -> Ints:
    """Where each of consecutive runs starts, and where the last one ends."""
    starts = np.zeros(len(sizes) + 1, np.int64)
    starts[1:] = sizes
    return starts.cumsum(out=starts)


def run_starts(values: Ints) -> Ints:
    """Where each run of equal values starts."""
    return np.flatnonzero(_starts_a_run(values))


def _starts_a_run(values: Ints) -> Bools:
    differs = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=differs[1:])
    return differs


def stable_order(keys: Ints) -> Ints:
    """`np.argsort(keys, kind="stable")` for keys from 0, in a fraction of its time."""
    place_bits = len(keys).bit_length()
    if int(keys.max(initial=0)).bit_length() + place_bits > 63:
        return np.argsort(keys, kind="stable")
    # Each key carries its place in its low bits, since NumPy sorts values with vector instructions.
    packed = keys.astype(np.int64)
    packed <<= place_bits
    packed |= np.arange(len(keys), dtype=np.min_scalar_type(len(keys)))
    packed.sort()
    packed &= (1 << place_bits) - 1
    return packed


def distinct(keys: Ints) -> tuple[Ints, Ints]:
    """`np.unique(keys, return_inverse=True)` for keys from 0, in half its time."""
    order = stable_order(keys)
    rising = keys.take(order)
    is_new = _starts_a_run(rising)
    inverse = np.empty(len(keys), np.int32)
    inverse[order] = np.cumsum(is_new, dtype=np.int32) - 1
    return rising.compress(is_new), inverse


def first_places(keys: NDArray[Any]) -> Ints:
    """Where each value first stands, in rising order."""
    return np.sort(np.unique(keys, return_index=True)[1])


def ranges(starts: Ints | int, sizes: Ints) -> Ints:
    """`arange(start, start + size)` for every pair, joined."""
    ends = offsets(sizes)
    return np.repeat(starts - ends[:-1], sizes) + np.arange(ends[-1])


def pad(summaries: Sequence[Sequence[int]]) -> Ints:
    """Summaries as the rows of one array."""
    rows = np.full((len(summaries), max(map(len, summaries), default=0)), PADDING, np.int32)
    for row, summary in zip(rows, summaries, strict=True):
        row[: len(summary)] = summary
    return rows


def unpad(row: Ints) -> tuple[int, ...]:
    """The sentences of a padded row."""
    return tuple(row[row != PADDING].tolist())


def frozen(array: NDArray[Any]) -> NDArray[Any]:
    """The same array, made read-only."""
    array.flags.writeable = False
    return array


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def one_thread() -> AbstractContextManager[Any]:
    """Keep BLAS to one thread: small products gain nothing from more, and sums keep their order."""
    return _thread_pools().limit(limits=1, user_api="blas")


def unit_rows(vectors: Floats) -> Floats:
    """Each row at length 1, unless it is 0."""
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12)


def z_scores(values: Floats) -> Floats:
    """Equal values map to 0."""
    return (values - values.mean()) / (values.std() or 1)


def scale(values: Floats) -> Floats:
    """The papers' mapping of values onto 0..10. Equal values map to 0."""
    return 10 * (values - values.min()) / (np.ptp(values) or 1.0)


# Kernels check no index, so every sentence index from outside passes through here.


def checked_indices(values: Iterable[int], n_sentences: int, name: str = "the draft") -> list[int]:
    """The values as a list, if all are indices of sentences. An error calls them `name`."""
    try:
        plain = values.tolist() if isinstance(values, np.ndarray) else values
        listed = list(map(operator.index, plain))
    except TypeError:
        raise RelisError(f"{name} must be a list of sentence indices, not {values!r:.80}") from None
    if listed and not 0 <= min(listed) <= max(listed) < n_sentences:
        stray = min(listed) if min(listed) < 0 else max(listed)
        raise RelisError(f"sentence index {stray} in {name} is out of range 0..{n_sentences - 1}")
    return listed


def checked_index_array(values: Ints | Iterable[int], n_sentences: int) -> Ints:
    """The same for an array that may be long."""
    if isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype.kind in "iu":
        checked_indices([values.min(initial=0), values.max(initial=0)], n_sentences, "the order")
        return values
    return np.array(checked_indices(values, n_sentences, "the order"), np.int64)
