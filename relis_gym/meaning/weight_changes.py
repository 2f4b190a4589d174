"""What fine-tuning changed in a model's weights, which is all of the model that we ship.

Each matrix's change is rounded to a few levels, with a scale for each row. That keeps its effect,
and packs into a tenth of the space.
"""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from relis_gym.support.arrays import Floats
from relis_gym.support.storage import Arrays

_STEP = 0.6  # between two levels, in root mean squares of the row
_SCALE = ".scale"


@dataclass(frozen=True, eq=False)
class WeightChanges:
    arrays: Arrays  # by the weight's name; a matrix has whole numbers, and its scales beside it

    @classmethod
    def between(cls, before: Mapping[str, Floats], after: Mapping[str, Floats]) -> Self:
        """The changes that lead from one set of weights to another."""
        arrays = {}
        for name, weight in after.items():
            change = weight - before[name]
            if not change.any():
                continue
            if change.ndim == 1:
                arrays[name] = change.astype(np.float16)
                continue
            scales = _STEP * np.sqrt(np.square(change).mean(axis=1, keepdims=True)).clip(1e-12)
            arrays[name] = np.rint(change / scales).clip(-127, 127).astype(np.int8)
            arrays[name + _SCALE] = scales.astype(np.float32)
        return cls(arrays)

    def applied_to(self, weights: Mapping[str, Floats]) -> dict[str, Floats]:
        """The fine-tuned weights."""
        changed = dict(weights)
        for name in weights.keys() & self.arrays.keys():
            change = self.arrays[name].astype(np.float32) * self.arrays.get(name + _SCALE, 1)
            changed[name] = weights[name] + change
        return changed

    @cached_property
    def checksum(self) -> str:
        """Tells one set of changes from another."""
        running = 0
        for name in sorted(self.arrays):
            running = zlib.crc32(np.ascontiguousarray(self.arrays[name]).data, running)
        return f"{running:08x}"
