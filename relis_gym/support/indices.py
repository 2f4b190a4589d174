"""Kernels check no index, so every sentence index from outside passes through here."""

import operator
from collections.abc import Iterable

import numpy as np

from relis_gym.support.arrays import Ints
from relis_gym.support.errors import RelisError


def checked_indices(values: Iterable[int], n_sentences: int, name: str = "the draft") -> list[int]:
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
