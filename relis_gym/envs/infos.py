"""Infos in Gymnasium's batched form: an array per key, and a mask `_key` of the copies with it."""

from itertools import chain, islice, repeat
from typing import Any

import numpy as np

from relis_gym.mdp.rules import ENDINGS
from relis_gym.support.arrays import Bools, Ints
from relis_gym.support.jit import lean_kernel

Infos = dict[str, Any]

_ENDING_NAMES = np.array(ENDINGS, object)


def masked(columns: Infos, present: Bools) -> Infos:
    return columns | {f"_{key}": present.copy() for key in columns}


def objects(values: Any, present: Bools) -> Any:
    """A column with one of `values` for each copy that is present, and None for the rest."""
    column = np.empty(len(present), object)
    column[present] = np.fromiter(values, object, len(values))
    return column


def info_of(infos: Infos | list[Infos], copy: int) -> Infos:
    """One copy's own info. `DictInfoToList` has taken them apart already."""
    if isinstance(infos, list):
        return infos[copy]
    info = {}
    for key, column in infos.items():
        is_mask = key.startswith("_") and key[1:] in infos
        if not is_mask and (f"_{key}" not in infos or infos[f"_{key}"][copy]):
            info[key] = info_of(column, copy) if isinstance(column, dict) else column[copy]
    return info


def last_infos(chosen: Ints, sizes: Ints, outcomes: Ints, terminated: Bools) -> Infos:
    """The `summary` and the `ending` of each copy whose episode has terminated."""
    (copies,) = terminated.nonzero()
    counts = np.bincount(sizes.take(copies))
    by_size, packed = np.empty_like(copies), np.empty(len(copies) * len(counts), np.int32)
    total = _pack(chosen, sizes, copies, counts.cumsum(), by_size, packed)
    # `zip` cuts tuples of one size from an iterator in half the time that slicing takes.
    sentences = iter(packed[:total].tolist())
    summaries = chain.from_iterable(
        islice(zip(*[sentences] * size, strict=False), count) if size else repeat((), count)
        for size, count in enumerate(counts.tolist())
        if count
    )
    summary, ending = np.empty(len(sizes), object), np.empty(len(sizes), object)
    ending[copies] = _ENDING_NAMES.take(outcomes.take(copies))
    summary[by_size] = np.fromiter(summaries, object, len(copies))
    return masked({"summary": summary, "ending": ending}, terminated)


@lean_kernel
def _pack(chosen: Ints, sizes: Ints, copies: Ints, ends: Ints, by_size: Ints, packed: Ints) -> int:
    """Sort the copies by counting, write their drafts end to end, and return the total length."""
    for copy in copies:
        ends[sizes[copy]] -= 1
        by_size[ends[sizes[copy]]] = copy
    total = 0
    for copy in by_size:
        for step in range(sizes[copy]):
            packed[total + step] = chosen[copy, step]
        total += sizes[copy]
    return total
