"""How things stand: which sentences repeat each other, which were replaced, and which are known."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.data.layout import layout
from relis_gym.data.timeline import Timeline, timeline
from relis_gym.mdp.eligibility import eligibility
from relis_gym.meaning.word_vectors import alignment, meanings
from relis_gym.reward_models.concepts.novelty import known_cluster, nothing_is_new
from relis_gym.reward_models.legacy.reader.labels import DECISION, FIGURE, PROPOSAL
from relis_gym.reward_models.legacy.reader.pairs import PairHeads, Pairs
from relis_gym.reward_models.legacy.reader.sentences import Judged, SentenceHeads, judge
from relis_gym.reward_models.legacy.reader.stories import are_remarks, are_reports
from relis_gym.support.arrays import Bools, Floats, Ints

LIKELY = 0.5
_SURELY, _IN_LONG_REPORTS = 0.75, 0.85  # chances from which a sentence counts as replaced
_AMONG_REMARKS = 0.3  # and as a repeat, where many say much the same
_LONG_REPORTS = 2000  # words
_RESTATED = 0.6  # of a sentence's words
_NEIGHBOURS = 3  # that each sentence is compared with
_UNRELATED, _CLOSE = 0.3, 0.6  # cosines: below the one no pair is judged, and above the other all
_MOST_CLOSE = 4  # pairs for each sentence, on average


class Present(NamedTuple):
    rivals: Ints  # (pairs, 2)
    replacements: Ints  # (pairs, 2) a sentence, and one that replaces it
    restating: Ints  # the sentences that lean on the one before, only to say it again
    retold: Floats  # (sentences,) the chance that a known document tells the same
    revises: Ints  # the sentences that replace a known one

    @property
    def outdated(self) -> Bools:
        """The sentences that a later one replaces, or that the reader has in other words."""
        is_outdated = self.retold > LIKELY
        is_outdated[self.replacements[:, 0]] = is_outdated[self.restating] = True
        return is_outdated


def present(
    cluster: Cluster, contenders: Ints, of_sentences: SentenceHeads, of_pairs: PairHeads
) -> Present:
    """Only `contenders` are looked into, so the time does not grow with the square of the text."""
    judged, known = judge(cluster, of_sentences), known_cluster(cluster)
    pairs = Pairs(cluster, judged, timeline(cluster))
    first, second = _worth_judging(pairs, contenders)
    same, replaces = of_pairs(pairs, first, second)
    is_ordered = pairs.order(first, second) > 0
    # Among the many pairs of long reports, some are sure to be misjudged.
    is_long = are_reports(cluster) and cluster.lengths.sum() > _LONG_REPORTS
    edges = np.column_stack([first, second])
    leaning, words = contenders[eligibility(cluster).leans[contenders]], meanings(cluster)
    restated = alignment(words, words.words, leaning, leaning - 1)[1]
    found = Present(
        rivals=edges[
            np.maximum(same, replaces) > (_AMONG_REMARKS if are_remarks(cluster) else LIKELY)
        ],
        replacements=edges[
            replaces > (_IN_LONG_REPORTS if is_long else np.where(is_ordered, LIKELY, _SURELY))
        ],
        restating=leaning[restated > _RESTATED],
        retold=np.zeros(len(cluster.sentences)),
        revises=contenders[:0],
    )
    if known is None or nothing_is_new(cluster):
        return found
    retold, revises = _against_known(cluster, known, contenders, of_sentences, of_pairs)
    return found._replace(retold=retold, revises=revises)


def _worth_judging(pairs: Pairs, contenders: Ints) -> tuple[Ints, Ints]:
    """Pairs on one subject, the earlier sentence first, and both ways round if neither is."""
    cluster, role = pairs.cluster, pairs.judged.role
    # What replaces a contender need not be one, nor even be readable on its own.
    news = (role[:, DECISION] + role[:, FIGURE]) * layout(cluster).prose
    likeliest = np.argsort(-news, kind="stable")[: len(contenders)]
    others = np.union1d(contenders, likeliest[news[likeliest] > LIKELY / 2])
    alike = _neighbours(meanings(cluster).sentences, contenders, others)
    # Two reports of one toll may have no other word in common.
    tolls = others[pairs.judged.cues["toll"][others] & (role[others, FIGURE] > LIKELY)]
    latest = tolls[np.argsort(pairs.times.moment[cluster.document_of[tolls]], kind="stable")[-1:]]
    with_latest = np.array([tolls, latest.repeat(len(tolls))])
    a, b = np.hstack([alike, with_latest, _next_decisions(pairs.judged, contenders)])
    n = len(cluster.sentences)
    first, second = np.divmod(np.unique(np.append(a * n + b, b * n + a)), n)
    is_forward = pairs.order(first, second) >= 0
    is_copy = cluster.first_copy[first] == cluster.first_copy[second]
    return first[is_forward & ~is_copy], second[is_forward & ~is_copy]


def _neighbours(vectors: Floats, these: Ints, those: Ints) -> Ints:
    """(2, pairs): each of these with the nearest of those, and the pairs that are very close."""
    cosines = (vectors[these] @ vectors[those].T) * (these[:, None] != those)
    falling = -np.sort(-cosines, axis=1)
    nearest = falling[:, :_NEIGHBOURS].min(axis=1, initial=1, keepdims=True).clip(_UNRELATED)
    close = np.sort(cosines[cosines > _CLOSE])[-_MOST_CLOSE * len(these) :].min(initial=1)
    row, column = np.nonzero(cosines >= np.minimum(nearest, close))
    return np.array([these[row], those[column]])


def _next_decisions(judged: Judged, contenders: Ints) -> Ints:
    """(2, pairs): each proposal with the decision that follows it, which may share no word."""
    proposals = contenders[judged.role[contenders, PROPOSAL] > LIKELY / 2]
    decisions = np.flatnonzero(judged.role[:, DECISION] > LIKELY)
    following = np.searchsorted(decisions, proposals, side="right")
    has_one = following < len(decisions)
    return np.array([proposals[has_one], decisions[following[has_one]]])


def _against_known(
    cluster: Cluster,
    known: Cluster,
    contenders: Ints,
    of_sentences: SentenceHeads,
    of_pairs: PairHeads,
) -> tuple[Floats, Ints]:
    """A changed figure or a reversal is news, however like the known sentence it is."""
    n, n_documents = len(cluster.sentences), len(cluster.documents)
    read = (replace(s, document=s.document + n_documents) for s in known.sentences)
    both = Cluster(
        (*cluster.documents, *known.documents), (*cluster.sentences, *read), cluster.language
    )
    is_new = np.arange(len(both.documents)) < n_documents
    times = Timeline(is_new.astype(float), timeline(both).in_conversation)
    pairs = Pairs(both, of_sentences(both), times)
    new, old = _neighbours(meanings(both).sentences, contenders, np.arange(n, len(both.sentences)))
    same, replaces = of_pairs(pairs, old, new)
    differs = np.zeros(len(new), bool)
    for pair in np.flatnonzero(np.maximum(same, replaces) > LIKELY / 2).tolist():
        differs[pair] = any(pairs.claims(old[pair], new[pair]))
    retold = np.zeros(n)
    np.maximum.at(retold, new, same * ~differs)
    # A figure that one known report has already is no news because an older one lacks it.
    revises = np.unique(new[differs & (replaces > LIKELY)])
    revises = revises[retold[revises] < _SURELY]
    retold[revises] = 0
    return retold, revises
