"""Learn a reward from people's judgements, and measure it on clusters held out."""

import os
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.metrics.correlation import spearman
from relis_gym.reward_models.reader.labels import are_labels, read_labels
from relis_gym.reward_models.reader.learning import fit_reader
from relis_gym.reward_models.reader.model import ReaderModel
from relis_gym.reward_models.relis.comparisons import Comparisons, compare
from relis_gym.reward_models.relis.feature_sets import FeatureFunction, FeatureSet, make_features
from relis_gym.reward_models.relis.judged import JudgedModel
from relis_gym.reward_models.relis.judgements import Judgements, judgement_rows, read_judgements
from relis_gym.reward_models.relis.losses import loss_code
from relis_gym.reward_models.relis.ridge import fit_weights, folds, spread
from relis_gym.support.arrays import Floats
from relis_gym.support.errors import RelisError, check_count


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
    chosen, rng = make_features(features), np.random.default_rng(seed)
    judged = compare(listed, read_judgements(judgements, aspects), chosen, rng, words)
    return fit_model(judged, chosen, loss)


def fit_model(judged: Comparisons, features: FeatureSet, loss: str) -> JudgedModel:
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
