"""Infos in Gymnasium's batched form: an array per key, and a mask `_key` of the copies with it."""

from typing import Any

import numpy as np

from relis_gym.support.arrays import Bools

Infos = dict[str, Any]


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
