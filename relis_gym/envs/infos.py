"""Infos in Gymnasium's batched form: an array per key, and a mask `_key` of the copies with it."""

from itertools import pairwise
from typing import Any

import numpy as np

from relis_gym.mdp.rules import ENDINGS
from relis_gym.support.arrays import PADDING, Bools, Ints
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


def info_of(infos: Infos, copy: int) -> Infos:
    """One copy's own info."""
    info = {}
    for key, column in infos.items():
        is_mask = key.startswith("_") and key[1:] in infos
        if not is_mask and (f"_{key}" not in infos or infos[f"_{key}"][copy]):
            info[key] = info_of(column, copy) if isinstance(column, dict) else column[copy]
    return info


def last_infos(chosen: Ints, outcomes: Ints, terminated: Bools) -> Infos:
    """The `summary` and the `ending` of each copy whose episode has terminated."""
    packed, bounds = np.empty(chosen.size, np.int32), np.empty(len(chosen) + 1, np.int32)
    n = _pack(chosen, terminated, packed, bounds)
    flat, cuts = tuple(packed[: bounds[n]].tolist()), bounds[: n + 1].tolist()
    summaries = [flat[start:end] for start, end in pairwise(cuts)]
    columns = {"summary": objects(summaries, terminated), "ending": _ENDING_NAMES.take(outcomes)}
    return masked(columns, terminated)


@lean_kernel
def _pack(chosen: Ints, wanted: Bools, packed: Ints, bounds: Ints) -> int:
    """Write the wanted drafts end to end, and where each starts. Returns how many there are."""
    n = size = bounds[0] = 0
    for i in range(len(wanted)):
        if wanted[i]:
            for sentence in chosen[i]:
                if sentence == PADDING:
                    break
                packed[size] = sentence
                size += 1
            n += 1
            bounds[n] = size
    return n
