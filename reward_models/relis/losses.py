"""The paper's four losses on a pair of summaries with utilities U₁, U₂ and targets T₁, T₂.

With the lead d = sign(T₁ − T₂) (U₁ − U₂):

    ce    log(1 + exp(−d))                 cross-entropy
    mse   ((T₁ − U₁)² + (T₂ − U₂)²) / 2    regression
    mr    max(0, 1 − d)                    margin ranking
    im    max(0, |T₁ − T₂| − d)            improved margin
"""

import numpy as np
from scipy.stats import rankdata

from relis_gym.support.arrays import Floats
from relis_gym.support.errors import check_choice
from relis_gym.support.jit import kernel

LOSSES = ("ce", "mse", "mr", "im")
_CE, _MSE, _MR, _IM = range(4)


def loss_code(name: str) -> int:
    check_choice("loss", name, LOSSES)
    return LOSSES.index(name)


@kernel
def pair_loss(loss: int, utility: Floats, target: Floats) -> tuple[float, Floats]:
    """The mean loss over pairs (rows of two), and its derivative in each utility."""
    total, slopes = 0.0, np.zeros(utility.shape)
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
