"""Poisson regression by small networks."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from sklearn.neural_network import MLPRegressor

from relis_gym.reward_models.concepts.networks import Networks, with_whole
from relis_gym.reward_models.concepts.pooling import Columns, as_matrix
from relis_gym.support.arrays import Floats, one_thread
from relis_gym.support.errors import RelisError
from relis_gym.support.progress import track

_BATCH = 512
_RATE = 2e-3
_FEWEST_STEPS = 200  # a tiny corpus is passed over more often; longer training only memorises it
_SNAPSHOTS = 40
_LEAST_SPREAD = 0.15  # a column that is seldom set must not be blown up


class Design(NamedTuple):
    hidden: tuple[int, ...]
    members: int
    epochs: int
    decay: float  # the L2 penalty


class _Data(NamedTuple):
    x: Floats  # at half precision, to halve the memory
    mean: Floats
    spread: Floats
    y: Floats
    weights: Floats


@dataclass
class Examples:
    """Rows gathered lesson by lesson, without the columns that are `left_out`."""

    left_out: Collection[str]
    _columns: list[str] = field(default_factory=list)
    _parts: list[tuple[Floats, Floats, Floats]] = field(default_factory=list)

    def add(self, columns: Columns, whole: Mapping[str, float], y: Floats, weights: Floats) -> None:
        named = with_whole(columns, whole)
        kept = {name: v for name, v in named.items() if name.split(": ")[-1] not in self.left_out}
        self._columns = list(kept)
        x = as_matrix(kept, len(y)).astype(np.float16, order="C")
        self._parts.append((x, y.astype(np.float32), weights.astype(np.float32)))

    def fit(self, design: Design, rng: np.random.Generator) -> Networks:
        """Networks whose outputs are log y. The rows are used up."""
        x, y, weights = map(np.concatenate, zip(*self._parts, strict=True))
        self._parts.clear()
        if not y.any():
            raise RelisError("the references share no word with their documents")
        sample = x[:: max(1, len(x) // 200_000)].astype(np.float32)
        mean, spread = sample.mean(axis=0, dtype=float), sample.std(axis=0, dtype=float)
        # A constant column must stay without effect.
        spread = np.where(spread < 1e-4, np.inf, spread.clip(_LEAST_SPREAD))
        level = float(np.average(y.max(axis=1), weights=weights))  # a new network predicts about 1
        data = _Data(x, mean, spread, y / level, weights / weights.mean())
        with one_thread():
            fitted = [_fit(data, design, rng) for _ in track(range(design.members), "fitting")]
        stacked = [np.stack(layer) for layer in zip(*fitted, strict=True)]
        n_layers = len(stacked) // 2
        layers, biases = stacked[:n_layers], [bias[:, None] for bias in stacked[n_layers:]]
        # Fold the standardisation into the first layer, and the level into the last.
        layers[0] = (layers[0] / spread[:, None]).astype(np.float32)
        biases[0] = (biases[0] - mean[None] @ layers[0]).astype(np.float32)
        biases[-1] = (biases[-1] + np.log(level)).astype(np.float32)
        return Networks(self._columns, layers, biases)


def _fit(data: _Data, design: Design, rng: np.random.Generator) -> list[Floats]:
    """Weights and then biases, averaged over the second half of training to remove Adam's noise."""
    network = MLPRegressor(
        loss="poisson",
        hidden_layer_sizes=design.hidden,
        alpha=design.decay,
        batch_size=_BATCH,
        learning_rate_init=_RATE,
        shuffle=False,
        random_state=int(rng.integers(2**31)),
    )
    n = len(data.x)
    epochs = max(design.epochs, int(np.ceil(_FEWEST_STEPS * _BATCH / n)))
    order = np.concatenate([rng.permutation(n) for _ in range(epochs)])
    snapshots = []
    for rows in np.array_split(order, _SNAPSHOTS):
        rows = rows[: len(rows) // _BATCH * _BATCH]
        inputs = data.x[rows].astype(np.float32)
        inputs -= data.mean.astype(np.float32)
        inputs /= data.spread.astype(np.float32)
        # A prediction can underflow to 0. That spoils the reported loss, and not the gradient.
        with np.errstate(invalid="ignore", divide="ignore"):
            network.partial_fit(inputs, data.y[rows].squeeze(), data.weights[rows])
        for layer in network.coefs_:  # dead units decay into subnormal numbers, which are slow
            layer[np.abs(layer) < 1e-8] = 0
        snapshots.append([array.copy() for array in (*network.coefs_, *network.intercepts_)])
    return [np.mean(array, axis=0) for array in zip(*snapshots[_SNAPSHOTS // 2 :], strict=True)]
