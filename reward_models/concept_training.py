"""Fit the concepts model: Poisson regression of the share of references that hold each cell."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.neural_network import MLPRegressor

from relis_gym.arrays import Floats, Ints, offsets, one_thread, unpad
from relis_gym.cluster import Cluster
from relis_gym.errors import RelisError
from relis_gym.progress import track
from relis_gym.reward_models.concept_features import describe
from relis_gym.reward_models.concepts import ConceptsModel, Inputs
from relis_gym.reward_models.lexicon import Lexicon, evidence
from relis_gym.reward_models.ranking import (
    EPOCHS,
    PAIRS,
    Adam,
    adam_step,
    draw_pairs,
    loss_code,
    pair_loss,
    rank_targets,
    spearman,
    split_dev,
)
from relis_gym.text.words import first_words

_EASY_KEPT = 0.15  # of the rare cells that no reference holds; the sample is weighted back up
_VARIANT_WEIGHT = 0.2
_BATCH = 512
_FEWEST_STEPS = 1200  # a small corpus is passed over more often
_SNAPSHOTS = 24
_FINE_TUNING_RATE = 1e-3


@dataclass(frozen=True, kw_only=True)
class ConceptSettings:
    members: int = 4
    hidden: tuple[int, ...] = (64, 32)
    epochs: int = 4
    decay: float = 3e-3  # the L2 penalty
    variants: bool = True  # also train on subsets of the documents, and without the lexicon
    without: tuple[str, ...] = ()


def fit_concepts(
    clusters: Sequence[Cluster], words: int, seed: int, settings: ConceptSettings | None = None
) -> ConceptsModel:
    settings = settings or ConceptSettings()
    rng = np.random.default_rng(seed)
    language = Counter(cluster.language for cluster in clusters).most_common(1)[0][0]
    native = [cluster for cluster in clusters if cluster.language == language]
    own = {cluster: _evidence(cluster, words) for cluster in track(native, "counting")}
    lexicon = Lexicon.build(language, [(cluster.ngrams, own[cluster]) for cluster in native])

    parts = []
    for cluster in track(clusters, "features"):
        for inputs, view, weight in _views(cluster, lexicon, own.get(cluster), settings, rng):
            shares = (_reference_counts(view, words)[:, inputs.gram] >= inputs.k).mean(axis=0)
            rare = (inputs.counts[inputs.gram] == 1) & view.ngrams.is_bigram[inputs.gram]
            easy = (rare | (inputs.k > 3)) & (shares == 0)
            cells = np.flatnonzero(~easy | (rng.random(len(easy)) < _EASY_KEPT))
            trust = weight * np.sqrt(len(view.references))
            parts.append(
                (inputs.rows(cells), shares[cells], trust / np.where(easy, _EASY_KEPT, 1)[cells])
            )
    x, y, weights = (np.concatenate(part, dtype=np.float32) for part in zip(*parts, strict=True))
    if not y.any():
        raise RelisError("the references share no word with their documents")
    mean, spread = x.mean(axis=0, dtype=float), x.std(axis=0, dtype=float)
    spread[spread < 1e-4] = np.inf  # a constant column must stay without effect
    x -= mean
    x /= spread

    with one_thread():
        members = [
            _fit_member(x, y, weights, settings, rng)
            for _ in track(range(settings.members), "fitting")
        ]
    stacked = [np.stack(layer) for layer in zip(*members, strict=True)]
    layers, biases = (
        stacked[: len(stacked) // 2],
        [b[:, None] for b in stacked[len(stacked) // 2 :]],
    )
    # Fold the standardisation into the first layer.
    layers[0] = (layers[0] / spread[:, None]).astype(np.float32)
    biases[0] = (biases[0] - mean[None] @ layers[0]).astype(np.float32)
    return ConceptsModel(inputs.names, layers, biases, lexicon, words, without=settings.without)


def _reference_counts(cluster: Cluster, words: int) -> Floats:
    return np.array([cluster.ngrams.count_in(first_words(r, words)) for r in cluster.references])


def _evidence(cluster: Cluster, words: int) -> Floats:
    kept = (_reference_counts(cluster, words) > 0).mean(axis=0)
    return evidence(cluster.ngrams, describe(cluster), kept)


def _views(
    cluster: Cluster,
    lexicon: Lexicon,
    own: Floats | None,
    settings: ConceptSettings,
    rng: np.random.Generator,
) -> Iterator[tuple[Inputs, Cluster, float]]:
    """The cluster itself, and variants that stand for users' foreign and smaller inputs."""

    def inputs(view: Cluster, own: Floats | None, *, caseless: bool = False) -> Inputs:
        lexical = lexicon.columns(view.ngrams, own=own, foreign=own is None)
        description = describe(view)
        for name in ("capitalised", "names") if caseless else ():
            description.gram[name].fill(0)
        return Inputs(
            view.ngrams, description, lexical, foreign=own is None, without=settings.without
        )

    yield inputs(cluster, own), cluster, 1.0
    if not settings.variants:
        return
    if own is None or rng.random() < 0.3:
        yield inputs(cluster, None, caseless=rng.random() < 0.5), cluster, _VARIANT_WEIGHT
        return
    some = rng.permutation(np.unique(cluster.document_of))[: rng.choice([1, 1, 2, 3, 5])]
    documents = [cluster.documents[number] for number in some]
    view = Cluster.from_documents(documents, cluster.references, language=cluster.language)
    row = {key: number for number, key in enumerate(cluster.ngrams.as_stems())}
    rows = [row[key] for key in view.ngrams.as_stems()]
    yield inputs(view, own[rows] if rng.random() < 0.7 else None), view, _VARIANT_WEIGHT


def _fit_member(
    x: Floats, y: Floats, weights: Floats, settings: ConceptSettings, rng: np.random.Generator
) -> list[Floats]:
    """Weights and then biases, averaged over the second half of training to remove Adam's noise."""
    network = MLPRegressor(
        loss="poisson",
        hidden_layer_sizes=settings.hidden,
        alpha=settings.decay,
        batch_size=_BATCH,
        learning_rate_init=3e-3,
        shuffle=False,
        random_state=int(rng.integers(2**31)),
    )
    epochs = max(settings.epochs, -(-_FEWEST_STEPS * _BATCH // len(x)))
    order = np.concatenate([rng.permutation(len(x)) for _ in range(epochs)])
    snapshots = []
    for rows in np.array_split(order, _SNAPSHOTS):
        rows = rows[: len(rows) // _BATCH * _BATCH]
        # A prediction can underflow to 0. That spoils the reported loss, and not the gradient.
        with np.errstate(invalid="ignore", divide="ignore"):
            network.partial_fit(x[rows], y[rows], weights[rows] / weights.mean())
        snapshots.append([array.copy() for array in (*network.coefs_, *network.intercepts_)])
    return [np.mean(array, axis=0) for array in zip(*snapshots[_SNAPSHOTS // 2 :], strict=True)]


@dataclass(frozen=True, eq=False)
class _RankedPool:
    """A cluster's summaries, as sums over cells that depend on the output layer alone."""

    hidden: Floats  # (cells, members * units)
    earned: sparse.csr_array  # (summaries, cells) each cell's unit, where it is earned
    truth: Floats

    def shares(self, output: Floats, bias: float) -> Floats:
        return np.exp((self.hidden @ output.astype(np.float32) + bias).clip(-30, 0))


def fine_tune(
    model: ConceptsModel,
    examples: Sequence[tuple[Cluster, Ints, Floats]],
    loss: str,
    rng: np.random.Generator,
) -> ConceptsModel:
    """Move the output layer to rank (cluster, summaries, U*) better, if the dev set agrees."""
    pools = [_ranked_pool(model, *example) for example in track(examples, "ranking")]
    train, dev = split_dev(pools, rng)
    members, bias = len(model.weights[-1]), float(model.biases[-1].mean())
    output = model.weights[-1].ravel().astype(float)

    def quality() -> float:
        return float(np.mean([spearman(p.earned @ p.shares(output, bias), p.truth) for p in dev]))

    best, best_output = quality(), output.copy()
    adam = Adam(np.zeros_like(output), np.zeros_like(output), np.zeros(1))
    for _ in track(range(EPOCHS), "fine-tuning"):
        for pool in (train[index] for index in rng.permutation(len(train))):
            shares, targets = pool.shares(output, bias), rank_targets(pool.truth)
            utility = pool.earned @ shares
            # The losses compare utilities with ranks, so bring them to one scale.
            stretch = targets.std() / (utility.std() or 1)
            pairs = draw_pairs(len(targets), PAIRS // len(train), rng)
            scaled = (utility - utility.mean()) * stretch
            _, slopes = pair_loss(loss_code(loss), scaled[pairs], targets[pairs])
            by_summary = np.bincount(pairs.ravel(), slopes.ravel(), len(targets))
            by_cell = pool.earned.T @ (by_summary - by_summary.mean()) * stretch * shares
            adam_step(adam, output, by_cell @ pool.hidden, _FINE_TUNING_RATE)
        if (reached := quality()) > best:
            best, best_output = reached, output.copy()
    return model.with_output_layer(best_output.reshape(members, -1, 1))


def _ranked_pool(model: ConceptsModel, cluster: Cluster, pool: Ints, truth: Floats) -> _RankedPool:
    inputs = model.inputs(cluster)
    reward = model.bind_inputs(cluster, inputs, model.words)
    earned = [reward.cells(unpad(row)) for row in pool]
    cells, column = np.unique(np.concatenate(earned), return_inverse=True)
    start = offsets(np.array([len(row) for row in earned]))
    hidden = np.hstack(list(model.hidden(inputs.rows(cells)))) / len(model.weights[-1])
    return _RankedPool(hidden, sparse.csr_array((reward.unit[cells][column], column, start)), truth)
