"""Fit linear weights to compared pairs, with as much of a ridge penalty as held-out pairs favour.

    minimise  mean over pairs of loss(w · x₁ − w · x₂, lead)  +  λ |w|² / 2

Every choice is a pair with a lead of ±1. So are any two scored summaries of a cluster, up to a
sample of 100,000, whose lead is their difference over the mean size of such differences. The
weights are standardised, and five folds over clusters choose λ. The reward is softplus(20 + z), for
z scaled to a spread of 1, which is positive and ranks as z does.

Judgements are few and noisy beside ROUGE's pools, so this converges where `fitting` stops early.
"""

from collections.abc import Iterator

import numpy as np
from scipy.optimize import minimize

from relis_gym.reward_models.relis.comparisons import Comparisons
from relis_gym.reward_models.relis.losses import loss_code, pair_loss
from relis_gym.support.arrays import Bools, Floats, one_thread

FOLDS = 5
_PENALTIES = (1.0, 0.3, 0.1, 0.01, 0.0001)  # λ, for standardised features
_UNTESTED_PENALTY = 0.01  # where too little was judged to hold any out
_SIDES = np.array([0.5, -0.5])  # a pair is centred on 0, so that "mse" too sees differences alone


def fit_weights(judged: Comparisons, loss: str) -> Floats:
    """Weights of the raw features, scaled so that compared summaries have a spread of 1."""
    with one_thread():
        weights = _minimise(judged, loss, _best_penalty(judged, loss))
        return weights / (spread(judged, judged.features @ weights) or 1)


def spread(judged: Comparisons, values: Floats) -> Floats:
    """The standard deviation among summaries that are compared, which is all a ranking sees."""
    first, second = judged.pairs.T
    return np.sqrt(np.mean((values[first] - values[second]) ** 2, axis=0) / 2)


def agreement(judged: Comparisons, utility: Floats) -> float:
    """The share of untied pairs that `utility` orders as the judges did. Its ties count half."""
    first, second = judged.pairs[judged.leads != 0].T
    signs = np.sign(utility[first] - utility[second]) * np.sign(judged.leads[judged.leads != 0])
    return float(signs.mean() + 1) / 2


def folds(judged: Comparisons) -> Iterator[tuple[Comparisons, Comparisons, Bools]]:
    """Pairs to fit on, pairs to test on and the tested summaries, with no cluster on both sides."""
    present = np.unique(judged.cluster[judged.pairs])
    for fold in range(min(FOLDS, len(present))):
        tested = np.isin(judged.cluster, present[fold::FOLDS])
        train, test = judged.among(~tested), judged.among(tested)
        if train.leads.any() and test.leads.any():
            yield train, test, tested


def _best_penalty(judged: Comparisons, loss: str) -> float:
    splits = list(folds(judged))

    def pairs_agreed(penalty: float) -> float:
        return sum(
            np.count_nonzero(test.leads)
            * agreement(test, judged.features @ _minimise(train, loss, penalty))
            for train, test, _ in splits
        )

    # Among equals, the weakest penalty stays closest to the judgements.
    return max(reversed(_PENALTIES), key=pairs_agreed) if splits else _UNTESTED_PENALTY


def _minimise(judged: Comparisons, loss: str, penalty: float) -> Floats:
    code, (first, second) = loss_code(loss), judged.pairs.T
    spreads = spread(judged, judged.features)
    varies = spreads > 1e-12 * np.abs(judged.features).max(axis=0)  # by more than rounding
    units = np.where(varies, spreads, np.inf)
    x, target = judged.features / units, np.outer(judged.leads, _SIDES)

    def objective(weights: Floats) -> tuple[float, Floats]:
        utility = x @ weights
        value, slopes = pair_loss(code, np.outer(utility[first] - utility[second], _SIDES), target)
        by_pair = slopes @ _SIDES
        by_summary = np.bincount(first, by_pair, len(x)) - np.bincount(second, by_pair, len(x))
        return value + penalty * float(weights @ weights) / 2, by_summary @ x + penalty * weights

    start = np.zeros(x.shape[1])
    return minimize(objective, start, jac=True, method="L-BFGS-B", tol=1e-6).x / units
