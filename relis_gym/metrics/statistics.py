"""Means with intervals, paired tests, and the agreement of two rankings."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit
from scipy.stats import rankdata

from relis_gym.support.arrays import Floats, Ints, scale
from relis_gym.support.errors import RelisError

# How well one ranking agrees with another.


def pearson(a: Floats, b: Floats) -> float:
    """The linear correlation, which is 0 if either side is constant."""
    return float(np.corrcoef(a, b)[0, 1]) if np.ptp(a) and np.ptp(b) else 0.0


def spearman(predicted: Floats, truth: Floats) -> float:
    """Spearman's ρ, or 0 if either side ranks everything alike."""
    return pearson(rankdata(predicted), rankdata(truth))


def ndcg(predicted: Floats, truth: Floats, share: float = 0.01) -> float:
    """NDCG of the top `share`, with the scaled truth as gain and no discount at ranks 1 and 2."""
    gains = scale(truth)
    k = max(1, int(share * len(truth)))
    discount = 1 / np.log2(np.arange(1, k + 1).clip(2))
    ideal = np.sort(gains)[::-1][:k] @ discount
    return (
        float(gains[np.argsort(-predicted, kind="stable")[:k]] @ discount / ideal) if ideal else 1.0
    )


# Whether one system scores higher than another on the same clusters, and how sure a mean is.

RESAMPLES = 1000
_ROUNDING = 1e-12  # relative to the scores: a smaller difference is the order of additions


@dataclass(frozen=True)
class PairedTest:
    """The mean difference, its 95% interval and a two-sided p. One pair gives NaN for those two."""

    difference: float
    interval: tuple[float, float]
    p: float
    n: int


def paired_test(
    scores: ArrayLike, baseline: ArrayLike, sources: Sequence[Hashable] | None = None
) -> PairedTest:
    """Student's t-test of `scores - baseline`, which hold one score per cluster in one order.

    Clusters of one source, such as questions on one story, are no independent samples. The error
    is then cluster-robust (CR1), and n counts the sources. With one row each, that is Student's.
    """
    scores = np.asarray(scores, float)
    baseline = np.asarray(baseline, float)
    if scores.ndim != 1 or scores.shape != baseline.shape or not len(scores):
        raise RelisError("a paired test needs two lists of scores of the same length")
    equal = np.isclose(scores, baseline, rtol=_ROUNDING, atol=0)
    differences = np.where(equal, 0.0, scores - baseline)
    mean = float(differences.mean())
    residuals = np.bincount(_numbered(sources, len(scores)), differences - mean)
    n = len(residuals)
    if n < 2:
        return PairedTest(mean, (math.nan, math.nan), math.nan, n)
    standard_error = math.sqrt(n / (n - 1) * (residuals @ residuals)) / len(scores)
    if standard_error == 0:
        return PairedTest(mean, (mean, mean), 1.0 if mean == 0 else 0.0, n)
    p = 2 * float(stdtr(n - 1, -abs(mean) / standard_error))
    margin = float(stdtrit(n - 1, 0.975)) * standard_error
    return PairedTest(mean, (mean - margin, mean + margin), p, n)


def format_p(p: float) -> str:
    """A p-value as a table shows it."""
    if math.isnan(p):
        return "n/a"
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def bootstrap_intervals(
    scores: Floats, rng: np.random.Generator, sources: Sequence[Hashable] | None = None
) -> Floats:
    """The 95% percentile interval of each column's mean, from resampling sources: (columns, 2)."""
    source = _numbered(sources, len(scores))
    sizes = np.bincount(source)
    totals = np.column_stack([np.bincount(source, column) for column in scores.T])
    draws = (rng.choice(len(sizes), len(sizes)) for _ in range(RESAMPLES))
    means = [totals[drawn].sum(axis=0) / sizes[drawn].sum() for drawn in draws]
    return np.percentile(means, [2.5, 97.5], axis=0).T


def _numbered(sources: Sequence[Hashable] | None, rows: int) -> Ints:
    if sources is None:
        return np.arange(rows)
    if len(sources) != rows:
        raise RelisError("a test needs one source for each score")
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(source, len(numbers)) for source in sources])
