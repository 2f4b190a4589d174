"""Fit the concepts model: Poisson regression of the share of references that hold each cell."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from sklearn.neural_network import MLPRegressor

from relis_gym.data.cluster import Cluster
from relis_gym.reward_models.concepts.features import LANGUAGE_BOUND, describe
from relis_gym.reward_models.concepts.lexicon import COLUMNS, Lexicon, evidence
from relis_gym.reward_models.concepts.model import ConceptsModel, Inputs
from relis_gym.reward_models.concepts.networks import Networks
from relis_gym.support.arrays import Floats, one_thread
from relis_gym.support.errors import RelisError
from relis_gym.support.progress import track
from relis_gym.text.words import first_words

_EASY_KEPT = 0.15  # of the rare cells that no reference holds; the sample is weighted back up
_SUBSET_WEIGHT = 0.2
_BATCH = 512
_FEWEST_STEPS = 1200  # a small corpus is passed over more often
_SNAPSHOTS = 24


@dataclass(frozen=True, kw_only=True)
class ConceptSettings:
    members: int = 4
    portable_members: int = 2
    hidden: tuple[int, ...] = (64, 32)
    epochs: int = 4
    decay: float = 3e-3  # the L2 penalty
    subsets: bool = True  # also train on a few documents of each cluster
    without: tuple[str, ...] = ()  # features left out, for ablations


class _Examples(NamedTuple):
    x: Floats
    shares: Floats
    weights: Floats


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
        for view, known, weight in _views(cluster, own.get(cluster), settings, rng):
            inputs = Inputs(view.ngrams, describe(view), lexicon.columns(view.ngrams, own=known))
            parts.append((view.language, _examples(view, inputs, words, weight, rng)))

    def fit(members: int, without: Sequence[str], examples: list[_Examples]) -> Networks:
        kept = [i for i, name in enumerate(inputs.names) if name.split(": ")[-1] not in without]
        narrowed = [part._replace(x=part.x[:, kept]) for part in examples]
        joined = (np.concatenate(part, dtype=np.float32) for part in zip(*narrowed, strict=True))
        columns = [inputs.names[i] for i in kept]
        return _fit_networks(columns, _Examples(*joined), members, settings, rng)

    unportable = (*settings.without, *LANGUAGE_BOUND, *COLUMNS)
    return ConceptsModel(
        fit(settings.members, settings.without, [p for code, p in parts if code == language]),
        fit(settings.portable_members, unportable, [part for _, part in parts]),
        lexicon,
        words,
    )


def _reference_counts(cluster: Cluster, words: int) -> Floats:
    return np.array([cluster.ngrams.count_in(first_words(r, words)) for r in cluster.references])


def _evidence(cluster: Cluster, words: int) -> Floats:
    return evidence(cluster.ngrams, describe(cluster), _reference_counts(cluster, words), words)


def _views(
    cluster: Cluster, own: Floats | None, settings: ConceptSettings, rng: np.random.Generator
) -> Iterator[tuple[Cluster, Floats | None, float]]:
    """The cluster, then a few of its documents, each with its own evidence and its weight."""
    yield cluster, own, 1.0
    if settings.subsets:
        some = rng.permutation(np.unique(cluster.document_of))[: rng.choice([1, 1, 2, 3, 5])]
        documents = [cluster.documents[number] for number in some]
        view = Cluster.from_documents(documents, cluster.references, language=cluster.language)
        row = {key: number for number, key in enumerate(cluster.ngrams.as_stems())}
        rows = [row[key] for key in view.ngrams.as_stems()]
        yield view, None if own is None else own[rows], _SUBSET_WEIGHT


def _examples(
    cluster: Cluster, inputs: Inputs, words: int, weight: float, rng: np.random.Generator
) -> _Examples:
    shares = (_reference_counts(cluster, words)[:, inputs.gram] >= inputs.k).mean(axis=0)
    lone_bigram = ((inputs.counts == 1) & cluster.ngrams.is_bigram)[inputs.gram]
    easy = (lone_bigram | (inputs.k > 3)) & (shares == 0)
    cells = np.flatnonzero(~easy | (rng.random(len(easy)) < _EASY_KEPT))
    weights = weight * np.sqrt(len(cluster.references)) / np.where(easy, _EASY_KEPT, 1)
    return _Examples(inputs.rows(cells), shares[cells], weights[cells])


def _fit_networks(
    columns: list[str],
    examples: _Examples,
    members: int,
    settings: ConceptSettings,
    rng: np.random.Generator,
) -> Networks:
    x = examples.x
    if not examples.shares.any():
        raise RelisError("the references share no word with their documents")
    mean, spread = x.mean(axis=0, dtype=float), x.std(axis=0, dtype=float)
    spread[spread < 1e-4] = np.inf  # a constant column must stay without effect
    x -= mean
    x /= spread
    with one_thread():
        fitted = [_fit_member(*examples, settings, rng) for _ in track(range(members), "fitting")]
    stacked = [np.stack(layer) for layer in zip(*fitted, strict=True)]
    n_layers = len(stacked) // 2
    weights, biases = stacked[:n_layers], [bias[:, None] for bias in stacked[n_layers:]]
    # Fold the standardisation into the first layer.
    weights[0] = (weights[0] / spread[:, None]).astype(np.float32)
    biases[0] = (biases[0] - mean[None] @ weights[0]).astype(np.float32)
    return Networks(columns, weights, biases)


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
