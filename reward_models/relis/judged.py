"""Learn a reward from people's judgements, and measure it on clusters held out."""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from reprlib import repr as brief_repr
from typing import Any, Self

import numpy as np
from scipy.optimize import minimize

from relis_gym.data.cluster import Cluster
from relis_gym.data.request import Request
from relis_gym.mdp.reward import BoundReward
from relis_gym.metrics.statistics import spearman
from relis_gym.reward_models.relis.feature_sets import (
    OUR_FEATURES,
    BatchFeatures,
    FeatureFunction,
    FeatureSet,
    OurFeatures,
    Parts,
    SentenceFinder,
    UserFeatures,
    make_features,
)
from relis_gym.reward_models.relis.fitting import PAIRS, draw_pairs, loss_code, pair_loss
from relis_gym.reward_models.relis.judgements import (
    Judgement,
    Judgements,
    Score,
    judgement_rows,
    read_judgements,
)
from relis_gym.reward_models.relis.linear import positive
from relis_gym.reward_models.sentence_scorer.labels import are_labels, read_labels
from relis_gym.reward_models.sentence_scorer.learning import fit_reader
from relis_gym.reward_models.sentence_scorer.model import ReaderModel
from relis_gym.reward_models.stored import StoredReward
from relis_gym.support.arrays import PADDING, Bools, Floats, Ints, one_thread
from relis_gym.support.errors import RelisError, check_count
from relis_gym.support.progress import track
from relis_gym.support.storage import Arrays

# A reward learnt from judgements: a linear function of our features or of the user's.

# On `quality`'s scale of 0 to 1, summaries of one topic then spread by about 0.06, much as they
# do under `default`, so that neither term of their sum drowns the other.
_QUALITY_SLOPE = 0.25
_FULL_TEXT = 60  # words; a shorter text has few faults only because it says little


@dataclass(frozen=True, eq=False, repr=False)
class JudgedModel(StoredReward):
    """With z = w · (features − mean), U = softplus(20 + z), and 0 for the empty summary.

    On the `quality` features, U = logistic(z / 4) · min(words / 60, 1) instead.
    A user's features are not saved with the model.
    """

    kind = "judged"

    features: FeatureSet
    weights: Floats
    mean: Floats
    spread: Floats  # of each feature among the summaries that were compared

    @property
    def named_weights(self) -> dict[str, float]:
        """The weights of the standardised features."""
        return dict(zip(self.features.names, (self.weights * self.spread).tolist(), strict=True))

    def bind(self, cluster: Cluster, words: int) -> BoundReward:
        features = self.features.bind(cluster, words)
        size = len(cluster.sentences)
        if isinstance(self.features, OurFeatures) and self.features.label == "quality":
            return _BoundQuality(self, features, size, np.append(cluster.lengths, 0))
        return _Bound(self, features, size)

    def to_arrays(self) -> tuple[dict[str, Any], Arrays]:
        header = {
            "columns": self.features.names,
            "features": self.features.label,
            "users_features": isinstance(self.features, UserFeatures),
        }
        return header, {"weights": self.weights, "mean": self.mean, "spread": self.spread}

    @classmethod
    def from_arrays(
        cls, header: dict[str, Any], arrays: Arrays, features: FeatureFunction | str | None = None
    ) -> Self:
        """`header["features"]` is only ever shown: what a file names is never imported."""
        names = tuple(map(str, header["columns"]))
        label = header["features"]
        weights, mean, spread = (
            arrays[name].astype(float).reshape(len(names)) for name in ("weights", "mean", "spread")
        )
        given = None if features is None else make_features(features)
        if not header["users_features"]:
            if names != OUR_FEATURES[label]:
                raise ValueError("it names other features")
            if given is not None and given.names != names:
                raise RelisError(f"this model reads our {label!r} features: pass no others")
            return cls(OurFeatures(label), weights, mean, spread)
        if not isinstance(given, UserFeatures):
            raise RelisError(
                f"this model was fitted on your own features ({label}), and a file never imports "
                "code: pass them again, as make_reward(FILE, features=...) or as "
                "--reward FILE --features MODULE:NAME"
            )
        return cls(replace(given, names=names), weights, mean, spread)

    def linear(self, features: Floats) -> Floats:
        return ((features - self.mean) * self.weights).sum(axis=1)


@dataclass(eq=False, repr=False)
class _Bound(BoundReward):
    model: JudgedModel
    features: BatchFeatures
    n_sentences: int

    def score(self, summaries: Ints) -> Floats:
        utilities = np.zeros(len(summaries))
        filled = (summaries != PADDING).any(axis=1)
        if len(rows := summaries[filled]):
            utilities[filled] = positive(self.model.linear(self.features(rows)), rows)
        return utilities


@dataclass(eq=False, repr=False)
class _BoundQuality(_Bound):
    lengths: Ints  # of each sentence, and then 0 for the padding

    def score(self, summaries: Ints) -> Floats:
        z = self.model.linear(self.features(summaries))
        fullness = np.minimum(self.lengths[summaries].sum(axis=1) / _FULL_TEXT, 1)
        return fullness / (1 + np.exp(-_QUALITY_SLOPE * z))


# Judgements as a table of features, and the pairs of its rows that they compare.


@dataclass(frozen=True, eq=False)
class Comparisons:
    features: Floats  # (summaries, features)
    cluster: Ints  # (summaries,) numbered from 0
    scores: Floats  # (summaries,) NaN for one side of a choice
    pairs: Ints  # (pairs, 2) rows of `features`
    leads: Floats  # (pairs,) of the first over the second: ±1 for a choice, and as much on average

    def among(self, summaries: Bools) -> "Comparisons":
        """Only the pairs of these summaries. Rows keep their numbers."""
        kept = summaries[self.pairs].all(axis=1)
        return replace(self, pairs=self.pairs[kept], leads=self.leads[kept])


def check_ids(judgements: Iterable[Judgement], ids: Collection[str]) -> None:
    """Refuse a judgement whose id names no cluster, or several."""
    uses = Counter(ids)
    for place, cluster_id, *_ in judgements:
        if not uses[cluster_id]:
            raise RelisError(
                f"{place} names the unknown cluster {cluster_id!r}; "
                f"the clusters' ids are {brief_repr(list(uses))}"
            )
        if uses[cluster_id] > 1:
            raise RelisError(f"{uses[cluster_id]} clusters have the id {cluster_id!r}")


def compare(
    clusters: Sequence[Cluster],
    judgements: Sequence[Judgement],
    features: FeatureSet,
    rng: np.random.Generator,
    words: int | None = None,
) -> Comparisons:
    """The features of the judged summaries, and the pairs among them."""
    check_ids(judgements, [str(cluster.id) for cluster in clusters])
    by_id = defaultdict(list)
    for judgement in judgements:
        by_id[judgement.cluster_id].append(judgement)
    judged = [cluster for cluster in clusters if str(cluster.id) in by_id]
    summaries = [_summaries(cluster, by_id[str(cluster.id)]) for cluster in judged]
    cluster_of = np.repeat(np.arange(len(judged)), [len(listed) for listed in summaries])

    scores: list[float] = []
    chosen = []
    choice_leads = []
    for judgement in (one for cluster in judged for one in by_id[str(cluster.id)]):
        if isinstance(judgement, Score):
            scores.append(judgement.score)
        else:
            chosen.append((len(scores), len(scores) + 1))
            choice_leads.append(judgement.lead_of_a)
            scores += [np.nan, np.nan]
    scored, score_leads = _score_pairs(np.array(scores), cluster_of, rng)
    pairs = np.concatenate([scored, np.array(chosen, int).reshape(-1, 2)])
    leads = np.concatenate([score_leads, choice_leads])
    if not len(pairs):
        raise RelisError("one score ranks nothing: judge at least two summaries")
    if not leads.any():
        raise RelisError(
            "the judgements are all tied: no summary is rated above another of its cluster"
        )

    request = Request(words=words)
    rows = [
        features.of_judged(cluster, request.words_for(cluster), listed)
        for cluster, listed in zip(track(judged, "features"), summaries, strict=True)
    ]
    return Comparisons(np.concatenate(rows), cluster_of, np.array(scores), pairs, leads)


def _summaries(cluster: Cluster, judgements: Sequence[Judgement]) -> list[Parts]:
    finder = SentenceFinder(cluster)
    summaries: list[Parts] = []
    for one in judgements:
        try:
            summaries += map(
                finder.parts, [one.summary] if isinstance(one, Score) else [one.a, one.b]
            )
        except RelisError as error:
            raise RelisError(f"{one.place}: {error}") from None
    return summaries


def _score_pairs(scores: Floats, cluster: Ints, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Scores are compared within a cluster, whose topic and judge they share, if any has two."""
    rows = np.flatnonzero(~np.isnan(scores))
    groups = np.split(rows, np.flatnonzero(np.diff(cluster[rows])) + 1)
    groups = [group for group in groups if len(group) > 1] or [rows]
    most = max(PAIRS // len(groups), 10)
    pairs = np.concatenate([group[_pairs_below(len(group), most, rng)] for group in groups])
    leads = scores[pairs[:, 0]] - scores[pairs[:, 1]]
    return pairs, leads / np.abs(leads[leads != 0]).mean() if leads.any() else leads


def _pairs_below(size: int, most: int, rng: np.random.Generator) -> Ints:
    if size * (size - 1) // 2 > most:
        return draw_pairs(size, most, rng)
    return np.column_stack(np.triu_indices(size, 1))


# Fit linear weights to compared pairs, with as much of a ridge penalty as held-out pairs favour.
#
#     minimise  mean over pairs of loss(w · x₁ − w · x₂, lead)  +  λ |w|² / 2
#
# Every choice is a pair with a lead of ±1. So are any two scored summaries of a cluster, up to a
# sample of 100,000, whose lead is their difference over the mean size of such differences. The
# weights are standardised, and five folds over clusters choose λ. The reward is softplus(20 + z),
# for z scaled to a spread of 1, which is positive and ranks as z does.
#
# Judgements are few and noisy beside ROUGE's pools, so this converges where `fitting` stops early.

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
        train = judged.among(~tested)
        test = judged.among(tested)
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
    code = loss_code(loss)
    first, second = judged.pairs.T
    spreads = spread(judged, judged.features)
    varies = spreads > 1e-12 * np.abs(judged.features).max(axis=0)  # by more than rounding
    units = np.where(varies, spreads, np.inf)
    x = judged.features / units
    target = np.outer(judged.leads, _SIDES)

    def objective(weights: Floats) -> tuple[float, Floats]:
        utility = x @ weights
        value, slopes = pair_loss(code, np.outer(utility[first] - utility[second], _SIDES), target)
        by_pair = slopes @ _SIDES
        by_summary = np.bincount(first, by_pair, len(x)) - np.bincount(second, by_pair, len(x))
        return value + penalty * float(weights @ weights) / 2, by_summary @ x + penalty * weights

    start = np.zeros(x.shape[1])
    return minimize(objective, start, jac=True, method="L-BFGS-B", tol=1e-6).x / units


# From judgements to a model, and its measure on clusters held out.


def fit_reward(
    clusters: Iterable[Cluster] | Cluster,
    judgements: Judgements,
    *,
    features: FeatureFunction | str | None = None,
    loss: str = "ce",
    aspects: Sequence[str] | None = None,
    words: int | None = None,
    seed: int = 0,
    from_scratch: bool = False,
) -> JudgedModel | ReaderModel:
    """A reward that ranks summaries as the judges did. docs/judgements.md has the details.

    `judgements` are dicts or a JSON Lines file of `{"id", "summary", "score"}` or
    `{"id", "a", "b", "choice"}`, where `id` is that of a cluster and a summary is a text or
    sentence indices. `features(summary, cluster)` gives a list or a dict of numbers; without it,
    ours are used. `loss` is "ce", "mse", "mr" or "im".

    Labels on sentences, inputs and drafts (docs/training.md) instead adapt `reader-v2`, or train
    a model like it if `from_scratch`.
    """
    loss_code(loss)
    check_count("seed", seed, 0)
    single = isinstance(clusters, Cluster) or not isinstance(clusters, Iterable)
    listed: list[Any] = [clusters] if single else list(clusters)  # type: ignore[arg-type]
    if not listed or not all(isinstance(cluster, Cluster) for cluster in listed):
        raise RelisError("clusters must be a list of Cluster, such as read_corpus gives")
    rows = list(judgement_rows(judgements))
    if are_labels(rows, for_summaries=features is not None or aspects is not None):
        return fit_reader(read_labels(listed, rows), from_scratch=from_scratch, seed=seed)
    if not isinstance(judgements, str | os.PathLike):
        judgements = [row for _, row in rows]  # an iterator is spent
    chosen = make_features(features)
    rng = np.random.default_rng(seed)
    judged = compare(listed, read_judgements(judgements, aspects), chosen, rng, words)
    return fit_model(judged, chosen, loss)


def fit_model(judged: Comparisons, features: FeatureSet, loss: str) -> JudgedModel:
    """The model that best ranks these pairs."""
    spreads = spread(judged, judged.features)
    if not spreads.any():
        raise RelisError("the features cannot rank: they are equal for all summaries compared")
    weights = fit_weights(judged, loss)
    if not weights.any():
        raise RelisError("the judgements cancel out: on these features, all summaries are tied")
    return JudgedModel(features, weights, judged.features.mean(axis=0), spreads)


def held_out_predictions(judged: Comparisons, loss: str) -> Floats:
    """Each summary's score from a model of other clusters, or NaN where there can be none."""
    predictions = np.full(len(judged.features), np.nan)
    for train, _, tested in folds(judged):
        predictions[tested] = judged.features[tested] @ fit_weights(train, loss)
    return predictions


def correlations(judged: Comparisons, predictions: Floats) -> list[float]:
    """Spearman's ρ with the scores, for each cluster whose scores differ."""
    usable = ~np.isnan(judged.scores + predictions)
    groups = (usable & (judged.cluster == cluster) for cluster in np.unique(judged.cluster[usable]))
    return [spearman(predictions[g], judged.scores[g]) for g in groups if np.ptp(judged.scores[g])]
