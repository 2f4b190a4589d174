"""Small networks, run from plain arrays. `pytorch.fit_network` fits them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from relis_gym.support.arrays import Floats

Weights = Mapping[str, Floats]  # by PyTorch's names


def linear(weights: Weights, name: str, rows: Floats) -> Floats:
    """The named layer's output for each row."""
    return rows @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]


def relu(values: Floats) -> Floats:
    """max(x, 0)."""
    return np.maximum(values, 0)


def logistic(values: Floats) -> Floats:
    """From log-odds to chances, without overflow."""
    return 0.5 + 0.5 * np.tanh(0.5 * values)


def logits(weights: Weights, name: str, rows: Floats) -> Floats:
    """One for each row, by the named network: a linear term, and one hidden layer beside it."""
    hidden = relu(linear(weights, f"{name}.hidden", rows))
    direct = linear(weights, f"{name}.direct", rows)
    return (direct + linear(weights, f"{name}.output", hidden))[:, 0]


def as_rows(columns: Mapping[str, Any]) -> Floats:
    """A network's input, from named features. A single number stands for a whole column."""
    return np.column_stack(np.broadcast_arrays(*columns.values())).astype(np.float32, copy=False)


def prefixed(prefix: str, weights: Weights) -> dict[str, Floats]:
    """The same arrays under longer names, so that several models can share a file."""
    return {prefix + name: array for name, array in weights.items()}


def unprefixed(prefix: str, weights: Weights) -> dict[str, Floats]:
    """Those that `prefixed` named so, under their own names again."""
    return {n.removeprefix(prefix): array for n, array in weights.items() if n.startswith(prefix)}
