"""Fine-tune the concepts model on ranked summaries, with the paper's pairwise losses.

It learns one vector δ, and multiplies every gain of a likely gram g by exp(δ · hidden(g)).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from relis_gym.mdp.coverage import Coverage
from relis_gym.metrics.correlation import spearman
from relis_gym.reward_models.concepts.evidence import Evidence
from relis_gym.reward_models.concepts.lessons import Lesson
from relis_gym.reward_models.concepts.model import ConceptsModel
from relis_gym.reward_models.concepts.sentence_features import Features
from relis_gym.reward_models.relis.fitting import EPOCHS, PAIRS, draw_pairs
from relis_gym.reward_models.relis.losses import loss_code, pair_loss, rank_targets
from relis_gym.reward_models.relis.optimiser import Adam, adam_step
from relis_gym.support.arrays import Floats, Ints, offsets, unpad
from relis_gym.support.progress import track

_RATE = 1e-3

Play = Callable[[Lesson, Coverage], tuple[Ints, Floats]]  # gives summaries, and their U*


@dataclass(frozen=True, eq=False)
class RankedPool:
    hidden: Floats  # (likely grams, members * units), over the number of members
    earned: sparse.csr_array  # (summaries, likely grams) what each gram gives each summary
    rest: Floats  # (summaries,) and what the other grams do
    truth: Floats

    @classmethod
    def of(
        cls, model: ConceptsModel, lesson: Lesson, features: Features, play: Play
    ) -> "RankedPool":
        prediction = model.native(features, model.taste.log_factors(features))
        networks = model.native.careful
        reward = model.table(prediction, lesson.words)
        pool, truth = play(lesson, reward)
        cells = [reward.cells(unpad(row)) for row in pool]
        listed, start = np.concatenate(cells), offsets(np.array(list(map(len, cells))))
        entries = reward.gains[listed], reward.cell_gram[listed], start
        earned = sparse.csr_array(entries, (len(pool), len(reward.depth)))[:, prediction.likely]
        hidden = networks.hidden(
            networks.rows(prediction.grams.full(prediction.likely), features.whole)
        )
        rest = reward.score(pool) - earned.sum(axis=1)
        return cls(np.hstack(list(hidden)) / len(networks), earned, rest, truth)

    def factors(self, delta: Floats) -> Floats:
        return np.exp(self.hidden @ delta.astype(np.float32))

    def utilities(self, delta: Floats) -> Floats:
        return self.rest + self.earned @ self.factors(delta)


def fine_tune(
    model: ConceptsModel,
    evidence: Evidence,
    fitted: Sequence[Lesson],
    unseen: Sequence[Lesson],
    play: Play,
    loss: str,
    rng: np.random.Generator,
) -> ConceptsModel:
    """Learn from the `fitted` lessons, and keep the epoch that ranks the `unseen` ones best."""
    language = model.lexicon.language
    # The model's own lexicon has counted the references of the fitted lessons.
    train = [
        RankedPool.of(model, x, Features(x.cluster, evidence.entries(x), x.words), play)
        for x in track(fitted, "playing")
        if x.cluster.language == language
    ]
    dev = [
        RankedPool.of(model, x, model.features(x.cluster, x.words), play)
        for x in unseen
        if model.scorer(x.cluster) is model.native
    ]
    delta = np.zeros(train[0].hidden.shape[1])
    adam = Adam(np.zeros_like(delta), np.zeros_like(delta), np.zeros(1))
    epochs = [delta.copy()]
    for _ in track(range(EPOCHS), "fine-tuning"):
        for index in rng.permutation(len(train)):
            gradient = _gradient(train[index], delta, loss, PAIRS // len(train), rng)
            adam_step(adam, delta, gradient, _RATE)
        epochs.append(delta.copy())
    best = max(epochs, key=lambda d: sum(spearman(pool.utilities(d), pool.truth) for pool in dev))
    return shifted(model, best)


def _gradient(
    pool: RankedPool, delta: Floats, loss: str, n_pairs: int, rng: np.random.Generator
) -> Floats:
    utility, targets = pool.utilities(delta), rank_targets(pool.truth)
    # The losses compare utilities with ranks, so bring them to one scale.
    stretch = targets.std() / (utility.std() or 1)
    scaled = (utility - utility.mean()) * stretch
    pairs = draw_pairs(len(targets), n_pairs, rng)
    _, slopes = pair_loss(loss_code(loss), scaled[pairs], targets[pairs])
    by_summary = np.bincount(pairs.ravel(), slopes.ravel(), len(targets))
    by_gram = pool.earned.T @ (by_summary - by_summary.mean()) * stretch * pool.factors(delta)
    return by_gram @ pool.hidden


def shifted(model: ConceptsModel, delta: Floats) -> ConceptsModel:
    """The model with δ added to every output's weights."""
    careful = model.native.careful
    last = careful.weights[-1] + delta.reshape(len(careful), -1, 1).astype(np.float32)
    careful = replace(careful, weights=[*careful.weights[:-1], last])
    return replace(model, native=model.native._replace(careful=careful))
