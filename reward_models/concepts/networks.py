"""Small ReLU networks of one shape, stacked so that they run together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from relis_gym.reward_models.concepts.pooling import Columns, as_matrix
from relis_gym.support.arrays import Floats
from relis_gym.support.errors import RelisError
from relis_gym.support.storage import Arrays


def with_whole(columns: Columns, whole: Mapping[str, float]) -> dict[str, Floats | float]:
    return {**columns, **{f"cluster: {name}": value for name, value in whole.items()}}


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
        named = with_whole(columns, whole)
        if not named.keys() >= set(self.columns):
            raise RelisError("this reward model reads other features than this release computes")
        size = len(next(iter(columns.values())))
        return as_matrix({name: named[name] for name in self.columns}, size)

    def outputs(self, columns: Columns, whole: Mapping[str, float]) -> Floats:
        """The members' mean: (rows, outputs)."""
        hidden = self.hidden(self.rows(columns, whole))
        return (hidden @ self.weights[-1] + self.biases[-1]).mean(axis=0)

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
