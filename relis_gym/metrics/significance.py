"""Whether one system scores higher than another on the same clusters, and how sure a mean is."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

from relis_gym.support.arrays import Floats
from relis_gym.support.errors import RelisError

RESAMPLES = 1000
_ROUNDING = 1e-12  # relative to the scores: a smaller difference is the order of additions


@dataclass(frozen=True)
class PairedTest:
    """The mean difference, its 95% interval and a two-sided p. One pair gives NaN for those two."""

    difference: float
    interval: tuple[float, float]
    p: float
    n: int


def paired_test(scores: ArrayLike, baseline: ArrayLike) -> PairedTest:
    """Student's t-test of `scores - baseline`, which hold one score per cluster in one order."""
    scores, baseline = np.asarray(scores, float), np.asarray(baseline, float)
    if scores.ndim != 1 or scores.shape != baseline.shape or not len(scores):
        raise RelisError("a paired test needs two lists of scores of the same length")
    equal = np.isclose(scores, baseline, rtol=_ROUNDING, atol=0)
    differences = np.where(equal, 0.0, scores - baseline)
    n, mean = len(differences), float(differences.mean())
    if n < 2:
        return PairedTest(mean, (math.nan, math.nan), math.nan, n)
    standard_error = float(differences.std(ddof=1)) / math.sqrt(n)
    if standard_error == 0:
        return PairedTest(mean, (mean, mean), 1.0 if mean == 0 else 0.0, n)
    p = 2 * float(stdtr(n - 1, -abs(mean) / standard_error))
    margin = float(stdtrit(n - 1, 0.975)) * standard_error
    return PairedTest(mean, (mean - margin, mean + margin), p, n)


def format_p(p: float) -> str:
    if math.isnan(p):
        return "n/a"
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def bootstrap_intervals(scores: Floats, rng: np.random.Generator) -> Floats:
    """The 95% percentile interval of each column's mean, from resampling the rows: (columns, 2)."""
    means = [rng.choice(scores, len(scores)).mean(axis=0) for _ in range(RESAMPLES)]
    return np.percentile(means, [2.5, 97.5], axis=0).T
