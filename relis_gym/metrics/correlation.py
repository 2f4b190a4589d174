"""How well one ranking agrees with another."""

import numpy as np
from scipy.stats import rankdata

from relis_gym.support.arrays import Floats, scale


def pearson(a: Floats, b: Floats) -> float:
    return float(np.corrcoef(a, b)[0, 1]) if np.ptp(a) and np.ptp(b) else 0.0


def spearman(predicted: Floats, truth: Floats) -> float:
    """Spearman's ρ, or 0 if either side ranks everything alike."""
    return pearson(rankdata(predicted), rankdata(truth))


def ndcg(predicted: Floats, truth: Floats, share: float = 0.01) -> float:
    """NDCG of the top `share`, with the scaled truth as gain and no discount at ranks 1 and 2."""
    gains, k = scale(truth), max(1, int(share * len(truth)))
    discount = 1 / np.log2(np.arange(1, k + 1).clip(2))
    ideal = np.sort(gains)[::-1][:k] @ discount
    return (
        float(gains[np.argsort(-predicted, kind="stable")[:k]] @ discount / ideal) if ideal else 1.0
    )
