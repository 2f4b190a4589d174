"""Adam (Kingma and Ba), with its usual constants, in a form that kernels can call."""

from typing import NamedTuple

import numpy as np

from relis_gym.support.arrays import Floats
from relis_gym.support.jit import kernel


class Adam(NamedTuple):
    mean: Floats
    square: Floats
    steps: Floats  # (1,)


@kernel
def adam_step(adam: Adam, weights: Floats, gradient: Floats, rate: float) -> None:
    mean, square, steps = adam
    steps[0] += 1
    mean_bias, square_bias = 1 - 0.9 ** steps[0], 1 - 0.999 ** steps[0]
    for j in range(len(weights)):
        mean[j] += 0.1 * (gradient[j] - mean[j])
        square[j] += 0.001 * (gradient[j] ** 2 - square[j])
        weights[j] -= rate * (mean[j] / mean_bias) / (np.sqrt(square[j] / square_bias) + 1e-8)
