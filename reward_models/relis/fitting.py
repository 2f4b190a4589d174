"""Fit linear weights to ranked pools of summaries, by the paper's schedule."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from scipy.stats import rankdata

from relis_gym.metrics.statistics import pearson
from relis_gym.support.arrays import Floats, Ints
from relis_gym.support.errors import check_choice
from relis_gym.support.jit import kernel

# Adam (Kingma and Ba), with its usual constants, in a form that kernels can call.


class Adam(NamedTuple):
    mean: Floats
    square: Floats
    steps: Floats  # (1,)


@kernel
def adam_step(adam: Adam, weights: Floats, gradient: Floats, rate: float) -> None:
    """Move the weights against the gradient, and update the running moments."""
    mean, square, steps = adam
    steps[0] += 1
    mean_bias = 1 - 0.9 ** steps[0]
    square_bias = 1 - 0.999 ** steps[0]
    for j in range(len(weights)):
        mean[j] += 0.1 * (gradient[j] - mean[j])
        square[j] += 0.001 * (gradient[j] ** 2 - square[j])
        weights[j] -= rate * (mean[j] / mean_bias) / (np.sqrt(square[j] / square_bias) + 1e-8)


# The paper's four losses on a pair of summaries with utilities U₁, U₂ and targets T₁, T₂.
#
# With the lead d = sign(T₁ − T₂) (U₁ − U₂):
#
#     ce    log(1 + exp(−d))                 cross-entropy
#     mse   ((T₁ − U₁)² + (T₂ − U₂)²) / 2    regression
#     mr    max(0, 1 − d)                    margin ranking
#     im    max(0, |T₁ − T₂| − d)            improved margin

LOSSES = ("ce", "mse", "mr", "im")
_CE, _MSE, _MR, _IM = range(4)


def loss_code(name: str) -> int:
    """The number by which kernels know a loss."""
    check_choice("loss", name, LOSSES)
    return LOSSES.index(name)


@kernel
def pair_loss(loss: int, utility: Floats, target: Floats) -> tuple[float, Floats]:
    """The mean loss over pairs (rows of two), and its derivative in each utility."""
    total = 0.0
    slopes = np.zeros(utility.shape)
    for i in range(len(utility)):
        if loss == _MSE:
            for j in range(2):
                total += (target[i, j] - utility[i, j]) ** 2 / 2
                slopes[i, j] = (utility[i, j] - target[i, j]) / len(utility)
            continue
        z = np.sign(target[i, 0] - target[i, 1])
        lead = z * (utility[i, 0] - utility[i, 1])
        if loss == _CE:
            total += np.logaddexp(0, -lead)
            pull = 1 / (1 + np.exp(lead))
        else:
            margin = 1.0 if loss == _MR else abs(target[i, 0] - target[i, 1])
            total += max(0.0, margin - lead)
            pull = 1.0 if lead < margin else 0.0
        slopes[i, 0] = -z * pull / len(utility)
        slopes[i, 1] = z * pull / len(utility)
    return total / len(utility), slopes


def rank_targets(truth: Floats) -> Floats:
    """The paper's rank σ*, mapped onto -5..5 so that one step size serves every pool."""
    return 10 * (rankdata(truth) - (len(truth) + 1) / 2) / len(truth)


# The schedule: pairs are drawn from the pools, and fitted in batches.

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
    utility = np.zeros((_BATCH, 2))
    wanted = np.zeros((_BATCH, 2))
    gradient = np.zeros_like(weights)
    for batch in pairs[: len(pairs) // _BATCH * _BATCH].reshape(-1, _BATCH, 2):
        for (i, j), row in np.ndenumerate(batch):
            utility[i, j] = (x[row] * weights).sum()
            wanted[i, j] = target[row]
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
