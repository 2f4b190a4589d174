"""Judgements as a table of features, and the pairs of its rows that they compare."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from reprlib import repr as brief_repr

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.data.request import Request
from relis_gym.reward_models.relis.feature_sets import FeatureSet
from relis_gym.reward_models.relis.fitting import PAIRS, draw_pairs
from relis_gym.reward_models.relis.judged_text import Parts, SentenceFinder
from relis_gym.reward_models.relis.judgements import Judgement, Score
from relis_gym.support.arrays import Bools, Floats, Ints
from relis_gym.support.errors import RelisError
from relis_gym.support.progress import track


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
    check_ids(judgements, [str(cluster.id) for cluster in clusters])
    by_id = defaultdict(list)
    for judgement in judgements:
        by_id[judgement.cluster_id].append(judgement)
    judged = [cluster for cluster in clusters if str(cluster.id) in by_id]
    summaries = [_summaries(cluster, by_id[str(cluster.id)]) for cluster in judged]
    cluster_of = np.repeat(np.arange(len(judged)), [len(listed) for listed in summaries])

    scores: list[float] = []
    chosen, choice_leads = [], []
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
