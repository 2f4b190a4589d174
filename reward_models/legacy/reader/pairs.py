"""The heads that judge two sentences: are they one fact, and does the second replace the first?

Both are linear. A stored model depends on the columns and their order.
"""

from dataclasses import dataclass

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.data.layout import layout
from relis_gym.data.timeline import timeline
from relis_gym.meaning.claims import Relation, claim_of, compare, figures_differ
from relis_gym.meaning.word_vectors import alignment, meanings
from relis_gym.reward_models.concepts.pooling import Columns
from relis_gym.reward_models.concepts.profile import profile
from relis_gym.reward_models.legacy.reader.sentences import (
    DECISION,
    DETAIL,
    FIGURE,
    FILLER,
    FINDING,
    PROPOSAL,
    Judged,
)
from relis_gym.support.arrays import Bags, Floats, Ints

_AROUND_A_FIGURE = 3  # tokens, which say what it counts
_BEYOND_DOUBT = 2.0  # a logit
_NEAR_IN_TALK = 12  # sentences


class Pairs:
    """Describes pairs of one cluster's sentences."""

    def __init__(self, cluster: Cluster, judged: Judged) -> None:
        self.cluster = cluster
        self.judged = judged
        self.times = timeline(cluster)
        self._meanings = meanings(cluster)
        self._counted = self._around_figures()
        self.has_amount = judged.cues["amount"] | (profile(cluster).sentence["numbers"] > 0)

    def order(self, first: Ints, second: Ints) -> Floats:
        """1 where the second came later, −1 where it came earlier, and 0 where nothing tells."""
        a = self.cluster.document_of[first]
        b = self.cluster.document_of[second]
        between = np.nan_to_num(np.sign(self.times.moment[b] - self.times.moment[a]))
        return np.where(a == b, np.sign(second - first), between)

    def rows(self, first: Ints, second: Ints) -> tuple[Floats, Floats]:
        """What each head reads. Only that of replacing knows which sentence came later."""
        known = self._meanings
        role = self.judged.role
        cues = self.judged.cues
        cosine = np.einsum("ij,ij->i", known.sentences[first], known.sentences[second])
        both_ways = np.append(first, second), np.append(second, first)
        same, alike = (x.reshape(2, -1) for x in alignment(known, known.words, *both_ways))
        counted = alignment(known, self._counted, *both_ways)[1].reshape(2, -1).mean(axis=0)
        sizes = np.diff(known.words.start)
        has_figure = np.diff(self._counted.start) > 0

        document = self.cluster.document_of
        section = layout(self.cluster).section
        is_later = self.order(first, second) > 0
        together = document[first] == document[second]
        in_talk = is_later & self.times.in_conversation[first] & self.times.in_conversation[second]
        is_update = is_later & (in_talk | ~together)
        nearness = in_talk * np.exp(-np.abs(second - first) / _NEAR_IN_TALK)
        settles = is_later * role[first, PROPOSAL] * role[second, DECISION]
        figures = has_figure[first] & has_figure[second]
        tolls = figures & cues["toll"][first] & cues["toll"][second]
        injuries = figures & cues["injury"][first] & cues["injury"][second]
        headlines = figures * np.sqrt(role[first, FIGURE] * role[second, FIGURE])
        is_reversal = is_update & (cues["revising"][second] | cues["ending"][second])
        of_sense = {
            "constant": np.ones(len(first)),
            "cosine": 3 * cosine,
            "most held": 2 * same.max(axis=0),
            "least held": 2 * same.min(axis=0),
            "most alike": 3 * alike.max(axis=0),
            "least alike": 3 * alike.min(axis=0),
            "words in the shorter": np.log1p(np.minimum(sizes[first], sizes[second])) - 2,
            "in one document": together,
            "in one section": together & ~in_talk & (section[first] == section[second]),
            "filler": role[first, FILLER] + role[second, FILLER],
            "same role": np.einsum("ij,ij->i", role[first], role[second]),
            "figures": figures,
            "one figure": has_figure[first] != has_figure[second],
            "figures of one thing": 2 * counted,
            "headline figures": headlines,
            "tolls": tolls,
            "injuries": injuries,
        }
        of_time = {
            "update": is_update,
            "update, alike": 3 * is_update * cosine,
            "update of one thing": 2 * is_update * counted,
            "update of a toll": is_update & tolls,
            "update that revises": is_update & cues["revising"][second],
            "update that ends": is_update & cues["ending"][second],
            "first is provisional": cues["provisional"][first],
            "first is a proposal": is_later * role[first, PROPOSAL],
            "first is background": role[first, DETAIL] + role[first, FINDING] * ~is_reversal,
            "update of a headline": 2 * is_update * headlines,
            "reversal": 2 * is_reversal * alike.max(axis=0),
            "second is a decision": is_later * role[second, DECISION],
            "decided in talk, alike": 6 * in_talk * role[second, DECISION] * alike.max(axis=0),
            "settles": 2 * settles,
            "settles, alike": 6 * settles * cosine,
            "settles, nearby": 3 * settles * nearness,
            "nearby": nearness,
        }
        return _as_rows(of_sense), _as_rows(of_sense | of_time)

    def claims(self, first: int, second: int) -> tuple[bool, bool, bool]:
        """Whether the second denies the first, has another figure, and has a larger one.

        The day of the week dates a report, and is no figure that it revises.
        """
        texts = self.cluster.sentences[first].text, self.cluster.sentences[second].text
        language = self.cluster.language
        ours, theirs = (
            tuple(figure for figure in claim_of(text, language).figures if figure.kind != "weekday")
            for text in texts
        )
        is_other = figures_differ(ours, theirs)
        before, after = (
            max((float(x.value) for x in figures if x.kind in ("count", "money")), default=0)
            for figures in (ours, theirs)
        )
        is_denied = compare(*texts, language) in (Relation.DENIES, Relation.OPPOSITE)
        return is_denied, is_other, is_other and after > before > 0

    def _around_figures(self) -> Bags:
        """Each sentence's words that stand near a number other than a year."""
        ngrams = self.cluster.ngrams
        word = profile(self.cluster).word
        stem = ngrams.token_stem
        sentence = ngrams.token_sentence
        figure = np.flatnonzero((word["number"] & ~word["year"])[stem])[:, None]
        near = (figure + np.arange(-_AROUND_A_FIGURE, _AROUND_A_FIGURE + 1)).clip(0, len(stem) - 1)
        near = near[(sentence[near] == sentence[figure]) & (self._meanings.weights[stem[near]] > 0)]
        return Bags.of(sentence[near], stem[near], len(self.cluster.sentences))


@dataclass(frozen=True, eq=False)
class PairHeads:
    SHAPES = (17,), (37,)

    same: Floats  # a weight for each column of `Pairs.rows`
    replaces: Floats  # and here for each of `Pairs.claims` too

    def __call__(self, pairs: Pairs, first: Ints, second: Ints) -> tuple[Floats, Floats]:
        """Both probabilities. That of replacing is 0 where it would be below one half."""
        of_sense, rows = pairs.rows(first, second)
        of_columns, of_claims = np.split(self.replaces, [rows.shape[1]])
        logits = np.where(pairs.order(first, second) < 0, -np.inf, rows @ of_columns)
        # Only where the claims could tip the balance are they read.
        denied, *of_figures = of_claims.clip(0)
        at_most = (
            logits + denied + sum(of_figures) * pairs.has_amount[first] * pairs.has_amount[second]
        )
        for pair in np.flatnonzero((at_most > 0) & (logits < _BEYOND_DOUBT)).tolist():
            logits[pair] += of_claims @ pairs.claims(first[pair], second[pair])
        return _logistic(of_sense @ self.same), np.where(logits > 0, _logistic(logits), 0)


def _as_rows(columns: Columns) -> Floats:
    return np.array(list(columns.values()), float).T


def _logistic(logits: Floats) -> Floats:
    return 1 / (1 + np.exp(-logits.clip(-30, 30)))
