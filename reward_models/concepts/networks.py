"""Small ReLU networks of one shape, stacked so that they run together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from relis_gym.reward_models.concepts.grams import Columns, as_matrix
from relis_gym.support.arrays import Floats
from relis_gym.support.errors import RelisError
from relis_gym.support.storage import Arrays

_WHOLE = "cluster: "  # starts the name of a column that is the same in every row


def with_whole(columns: Columns, whole: Mapping[str, float]) -> dict[str, Floats | float]:
    """The columns, and the numbers that describe the cluster under their stored names."""
    return {**columns, **{_WHOLE + name: value for name, value in whole.items()}}


@dataclass(frozen=True, eq=False)
class Networks:
    columns: Sequence[str]  # what they read
    weights: Sequence[Floats]  # per layer (members, inputs, outputs)
    biases: Sequence[Floats]  # per layer (members, 1, outputs)

    def __len__(self) -> int:
        return len(self.weights[0])

    def first(self) -> Self:
        """The first member alone."""
        return type(self)(self.columns, [w[:1] for w in self.weights], [b[:1] for b in self.biases])

    def hidden(self, rows: Floats) -> Floats:
        """The last hidden layer: (members, rows, units)."""
        for weights, biases in zip(self.weights[:-1], self.biases[:-1], strict=True):
            rows = rows @ weights
            rows += biases
            np.maximum(rows, np.zeros_like(biases), out=rows)
        return rows

    def __call__(self, rows: Floats) -> Floats:
        """The members' mean output."""
        return (self.hidden(rows) @ self.weights[-1] + self.biases[-1]).mean(axis=0)[:, 0]

    @property
    def n_outputs(self) -> int:
        return self.weights[-1].shape[-1]

    def rows(self, columns: Columns, whole: Mapping[str, float]) -> Floats:
        """The inputs, from columns of all rows and from numbers that describe the cluster."""
        return as_matrix(self._read(columns, whole), len(next(iter(columns.values()))))

    def outputs(self, columns: Columns, whole: Mapping[str, float]) -> Floats:
        """The members' mean: (rows, outputs).

        It is `hidden` and the last layer, but quicker: each unit's values lie together, and the
        columns that describe the cluster are added to the first bias once.
        """
        named = self._read(columns, whole)
        size = len(next(iter(columns.values())))
        varying = {name: named.pop(name) for name in self.columns if not name.startswith(_WHOLE)}
        of_varying, of_whole = self._first_layer
        shape = len(self), self.biases[0].shape[-1]
        units: Floats = (of_varying @ as_matrix(varying, size).T).reshape(*shape, size)
        units += (of_whole @ as_matrix(named, 1).T).reshape(*shape, 1) + self.biases[0].mT
        for weights, biases in zip(self.weights[1:], self.biases[1:], strict=True):
            units = weights.mT @ np.maximum(units, np.zeros(size, units.dtype), out=units)
            units += biases.mT
        return units.mean(axis=0).T

    def _read(self, columns: Columns, whole: Mapping[str, float]) -> dict[str, Floats | float]:
        named = with_whole(columns, whole)
        if not named.keys() >= set(self.columns):
            raise RelisError("this reward model reads other features than this release computes")
        return {name: named[name] for name in self.columns}

    @cached_property
    def _first_layer(self) -> tuple[Floats, Floats]:
        """(members * units, columns) weights: of the columns that vary, and of the others."""
        weights = self.weights[0].mT.reshape(-1, len(self.columns))
        is_whole = np.array([name.startswith(_WHOLE) for name in self.columns])
        return weights[:, ~is_whole].copy(), weights[:, is_whole].copy()

    def to_arrays(self, prefix: str) -> Arrays:
        arrays = {f"{prefix}_weights_{i}": layer for i, layer in enumerate(self.weights)}
        return arrays | {f"{prefix}_biases_{i}": layer for i, layer in enumerate(self.biases)}

    @classmethod
    def from_arrays(cls, columns: Sequence[str], arrays: Arrays, prefix: str) -> Self:
        layers = range(sum(name.startswith(f"{prefix}_weights_") for name in arrays))
        weights, biases = (
            [arrays[f"{prefix}_{part}_{i}"] for i in layers] for part in ("weights", "biases")
        )
        networks = cls(columns, weights, biases)
        if not weights or networks(np.zeros((1, len(columns)))).shape != (1,):
            raise ValueError("its arrays do not fit together")
        return networks
