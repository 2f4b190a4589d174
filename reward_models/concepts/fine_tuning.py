"""Fine-tune the concepts model on ranked summaries, with the paper's pairwise losses."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from relis_gym.data.cluster import Cluster
from relis_gym.metrics.correlation import spearman
from relis_gym.reward_models.concepts.model import LOG_LIKELY, ConceptsModel
from relis_gym.reward_models.relis.fitting import EPOCHS, PAIRS, draw_pairs, split_dev
from relis_gym.reward_models.relis.losses import loss_code, pair_loss, rank_targets
from relis_gym.reward_models.relis.optimiser import Adam, adam_step
from relis_gym.support.arrays import Floats, Ints, offsets, unpad
from relis_gym.support.progress import track

_RATE = 1e-3


@dataclass(frozen=True, eq=False)
class _RankedPool:
    """A cluster's summaries, as sums over cells that depend on the output layer alone."""

    hidden: Floats  # (cells, members * units), times each member's say in the cell
    bias: Floats  # (cells,)
    earned: sparse.csr_array  # (summaries, cells) each cell's unit, where it is earned
    truth: Floats

    def shares(self, output: Floats) -> Floats:
        return np.exp((self.hidden @ output.astype(np.float32) + self.bias).clip(-30, 0))

    def quality(self, output: Floats) -> float:
        return spearman(self.earned @ self.shares(output), self.truth)


def fine_tune(
    model: ConceptsModel,
    examples: Sequence[tuple[Cluster, Ints, Floats]],
    loss: str,
    rng: np.random.Generator,
) -> ConceptsModel:
    """Move the native output layer to rank (cluster, summaries, U*) better, if dev data agree."""
    native = model.native
    usable = [example for example in examples if model.networks(example[0]) is native]
    train, dev = split_dev([_ranked_pool(model, *e) for e in track(usable, "ranking")], rng)
    output = native.weights[-1].ravel().astype(float)

    def quality() -> float:
        return float(np.mean([pool.quality(output) for pool in dev]))

    best, best_output = quality(), output.copy()
    adam = Adam(np.zeros_like(output), np.zeros_like(output), np.zeros(1))
    for _ in track(range(EPOCHS), "fine-tuning"):
        for pool in (train[index] for index in rng.permutation(len(train))):
            shares, targets = pool.shares(output), rank_targets(pool.truth)
            utility = pool.earned @ shares
            # The losses compare utilities with ranks, so bring them to one scale.
            stretch = targets.std() / (utility.std() or 1)
            pairs = draw_pairs(len(targets), PAIRS // len(train), rng)
            scaled = (utility - utility.mean()) * stretch
            _, slopes = pair_loss(loss_code(loss), scaled[pairs], targets[pairs])
            by_summary = np.bincount(pairs.ravel(), slopes.ravel(), len(targets))
            by_cell = pool.earned.T @ (by_summary - by_summary.mean()) * stretch * shares
            adam_step(adam, output, by_cell @ pool.hidden, _RATE)
        if (reached := quality()) > best:
            best, best_output = reached, output.copy()
    layer = best_output.reshape(native.weights[-1].shape).astype(np.float32)
    return replace(model, native=replace(native, weights=[*native.weights[:-1], layer]))


def _ranked_pool(model: ConceptsModel, cluster: Cluster, pool: Ints, truth: Floats) -> _RankedPool:
    inputs, networks = model.inputs(cluster), model.native
    reward = model.bind_inputs(cluster, inputs, model.words)
    earned = [reward.cells(unpad(row)) for row in pool]
    cells, column = np.unique(np.concatenate(earned), return_inverse=True)
    start = offsets(np.array([len(row) for row in earned]))
    rows, first = inputs.rows(cells), np.arange(len(networks))[:, None] == 0
    say = np.where(networks.first()(rows) > LOG_LIKELY, 1 / len(networks), first).astype(np.float32)
    return _RankedPool(
        np.hstack(list(networks.hidden(rows) * say[..., None])),
        networks.biases[-1].ravel() @ say,
        sparse.csr_array((reward.unit[cells][column], column, start)),
        truth,
    )
