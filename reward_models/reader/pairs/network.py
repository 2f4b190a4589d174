"""The comparison's network: one hidden layer, and a softmax over the relations."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from relis_gym.support.arrays import Floats
from relis_gym.support.storage import Format, PathLike

RELATIONS = ("same", "changed", "different")
SAME, CHANGED, DIFFERENT = range(len(RELATIONS))
SHIPPED = Path(__file__).parents[2] / "shipped" / "comparison-v1.npz"
_FORMAT = Format("comparison", 1)


class Network(NamedTuple):
    """Weights, and the function that they define."""

    inner: Floats  # (columns, hidden)
    inner_bias: Floats
    outer: Floats  # (hidden, relations)
    outer_bias: Floats

    def hidden(self, rows: Floats) -> Floats:
        """(pairs, hidden)"""
        return np.tanh(rows @ self.inner + self.inner_bias)

    def chances(self, hidden: Floats) -> Floats:
        """(pairs, relations)"""
        logits = hidden @ self.outer + self.outer_bias
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def save(self, path: PathLike) -> None:
        """Write the weights, in the form that is shipped."""
        arrays = {name: array.astype(np.float32) for name, array in self._asdict().items()}
        _FORMAT.save_arrays(path, {}, arrays)


@cache
def shipped_network() -> Network:
    """The weights that come with the package."""
    return Network(**_FORMAT.load_arrays(SHIPPED)[1])
