"""Poisson regression by small networks."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
from sklearn.neural_network import MLPRegressor

from relis_gym.reward_models.concepts.networks import Networks
from relis_gym.reward_models.concepts.pooling import Columns, as_matrix
from relis_gym.support.arrays import Floats, one_thread
from relis_gym.support.errors import RelisError
from relis_gym.support.progress import track

_BATCH = 512
_FEWEST_STEPS = 600  # a small corpus is passed over more often
_SNAPSHOTS = 24
_LEAST_SPREAD = 0.15  # a column that is seldom set must not be blown up


@dataclass
class Examples:
    """Rows gathered lesson by lesson, without the columns that are `left_out`."""

    left_out: Iterable[str]
    columns: list[str] = field(default_factory=list)
    _parts: list[tuple[Floats, Floats, Floats]] = field(default_factory=list)

    def add(self, columns: Columns, whole: Mapping[str, float], y: Floats, weights: Floats) -> None:
        named = {**columns, **{f"cluster: {name}": value for name, value in whole.items()}}
        kept = {name: v for name, v in named.items() if name.split(": ")[-1] not in self.left_out}
        self.columns = list(kept)
        x = as_matrix(kept, len(y)).astype(np.float16)
        self._parts.append((x, y.astype(np.float32), weights.astype(np.float32)))

    def fit(
        self,
        hidden: tuple[int, ...],
        members: int,
        epochs: int,
        decay: float,
        rng: np.random.Generator,
    ) -> Networks:
        x, y, weights = (
            np.ascontiguousarray(np.concatenate(p)) for p in zip(*self._parts, strict=True)
        )
        self._parts.clear()
        if not y.any():
            raise RelisError("the references share no word with their documents")
        sample = x[:: max(1, len(x) // 200_000)].astype(np.float32)
        mean, spread = sample.mean(axis=0, dtype=float), sample.std(axis=0, dtype=float)
        # A constant column must stay without effect.
        spread = np.where(spread < 1e-4, np.inf, spread.clip(_LEAST_SPREAD))
        epochs = max(epochs, -(-_FEWEST_STEPS * _BATCH // len(x)))
        with one_thread():
            fitted = [
                _fit_member(
                    x, y, weights / weights.mean(), (mean, spread), hidden, epochs, decay, rng
                )
                for _ in track(range(members), "fitting")
            ]
        stacked = [np.stack(layer) for layer in zip(*fitted, strict=True)]
        n_layers = len(stacked) // 2
        layers, biases = stacked[:n_layers], [bias[:, None] for bias in stacked[n_layers:]]
        # Fold the standardisation into the first layer.
        layers[0] = (layers[0] / spread[:, None]).astype(np.float32)
        biases[0] = (biases[0] - mean[None] @ layers[0]).astype(np.float32)
        return Networks(self.columns, layers, biases)


def _fit_member(
    x: Floats,
    y: Floats,
    weights: Floats,
    standard: tuple[Floats, Floats],
    hidden: tuple[int, ...],
    epochs: int,
    decay: float,
    rng: np.random.Generator,
) -> list[Floats]:
    """Weights and then biases, averaged over the second half of training to remove Adam's noise."""
    network = MLPRegressor(
        loss="poisson",
        hidden_layer_sizes=hidden,
        alpha=decay,
        batch_size=_BATCH,
        learning_rate_init=2e-3,
        shuffle=False,
        random_state=int(rng.integers(2**31)),
    )
    mean, spread = (values.astype(np.float32) for values in standard)
    order = np.concatenate([rng.permutation(len(x)) for _ in range(epochs)])
    snapshots = []
    for rows in np.array_split(order, _SNAPSHOTS):
        rows = rows[: len(rows) // _BATCH * _BATCH]
        inputs = x[rows].astype(np.float32)
        inputs -= mean
        inputs /= spread
        # A prediction can underflow to 0. That spoils the reported loss, and not the gradient.
        with np.errstate(invalid="ignore", divide="ignore"):
            network.partial_fit(inputs, y[rows].squeeze(), weights[rows])
        snapshots.append([array.copy() for array in (*network.coefs_, *network.intercepts_)])
    averaged = [np.mean(array, axis=0) for array in zip(*snapshots[_SNAPSHOTS // 2 :], strict=True)]
    # Dead units decay into subnormal numbers, on which processors are very slow.
    return [np.where(np.abs(array) < 1e-7, 0, array) for array in averaged]
