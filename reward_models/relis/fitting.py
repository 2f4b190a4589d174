"""Fit linear weights to ranked pools of summaries, by the paper's schedule."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from scipy.stats import rankdata

from relis_gym.metrics.correlation import pearson
from relis_gym.reward_models.relis.losses import loss_code, pair_loss, rank_targets
from relis_gym.reward_models.relis.optimiser import Adam, adam_step
from relis_gym.support.arrays import Floats, Ints
from relis_gym.support.jit import kernel

T = TypeVar("T")

PAIRS = 100_000
EPOCHS = 10
_DEV_SHARE = 0.3
_RATE = 1e-2  # at first; it halves with every epoch
_BATCH = 2


@kernel
def _epoch(
    loss: int, x: Floats, target: Floats, pairs: Ints, weights: Floats, adam: Adam, rate: float
) -> None:
    utility, wanted = np.zeros((_BATCH, 2)), np.zeros((_BATCH, 2))
    gradient = np.zeros_like(weights)
    for batch in pairs[: len(pairs) // _BATCH * _BATCH].reshape(-1, _BATCH, 2):
        for (i, j), row in np.ndenumerate(batch):
            utility[i, j], wanted[i, j] = (x[row] * weights).sum(), target[row]
        slopes = pair_loss(loss, utility, wanted)[1]
        gradient.fill(0)
        for (i, j), row in np.ndenumerate(batch):
            gradient += slopes[i, j] * x[row]
        adam_step(adam, weights, gradient, rate)


def draw_pairs(size: int, n: int, rng: np.random.Generator) -> Ints:
    """`n` uniform pairs of different indices below `size`."""
    first = rng.integers(size, size=n)
    return np.column_stack([first, (first + rng.integers(1, max(size, 2), size=n)) % size])


def split_dev(items: Sequence[T], rng: np.random.Generator) -> tuple[list[T], list[T]]:
    """A training part and a dev part of 30%. A single item has to serve as both."""
    shuffled = [items[index] for index in rng.permutation(len(items))]
    n_dev = max(1, round(_DEV_SHARE * len(items)))
    return shuffled[n_dev:] or shuffled, shuffled[:n_dev]


def fit_linear(
    pools: Sequence[tuple[Floats, Floats]], loss: str, rng: np.random.Generator
) -> Floats:
    """Weights that rank each pool of (standardised features, U*), from the best epoch on dev."""
    code = loss_code(loss)
    train, dev = split_dev(pools, rng)
    x = np.concatenate([features for features, _ in train])
    target = np.concatenate([rank_targets(truth) for _, truth in train])
    sizes = [len(truth) for _, truth in train]
    counts = rng.multinomial(PAIRS, np.full(len(train), 1 / len(train)))
    places = zip(np.cumsum(sizes) - sizes, sizes, counts, strict=True)
    pairs = np.concatenate([start + draw_pairs(size, n, rng) for start, size, n in places])
    weights = np.zeros(x.shape[1])
    adam = Adam(np.zeros_like(weights), np.zeros_like(weights), np.zeros(1))
    epochs = []
    for epoch in range(EPOCHS):
        _epoch(code, x, target, pairs[rng.permutation(PAIRS)], weights, adam, _RATE / 2**epoch)
        epochs.append(weights.copy())
    dev_ranks = [(features, rankdata(truth)) for features, truth in dev]
    return max(epochs, key=lambda w: sum(pearson(rankdata(f @ w), r) for f, r in dev_ranks))
