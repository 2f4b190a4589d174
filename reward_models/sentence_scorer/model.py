"""The reward that a scorer and a judge make, and its file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import Any, Self
from zlib import crc32

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.data.layout import layout
from relis_gym.mdp.reward import BoundReward, Coverage
from relis_gym.meaning.checkpoints import WeightChanges
from relis_gym.meaning.encoders import WORDS
from relis_gym.reward_models.registry import stored_reward
from relis_gym.reward_models.sentence_scorer import networks
from relis_gym.reward_models.sentence_scorer.labels import Labelled
from relis_gym.reward_models.sentence_scorer.networks import BUCKETS, ITEMS
from relis_gym.reward_models.sentence_scorer.scorer import GUIDE, Scorer
from relis_gym.reward_models.sentence_scorer.table import Settings, Table, make_table
from relis_gym.reward_models.stored import StoredReward
from relis_gym.support.arrays import PADDING, Bools, Floats, Ints, offsets
from relis_gym.support.networks import Weights, logistic, prefixed, unprefixed
from relis_gym.support.storage import Arrays
from relis_gym.text.languages import stem_words
from relis_gym.text.speakers import without_label
from relis_gym.text.words import find_tokens, fold_all

LANGUAGE = "en"
# Before the names of a file's arrays.
_OF_ENCODER = "encoder:"
_OF_NETWORKS = "networks:"


@dataclass(frozen=True, eq=False, repr=False)
class ReaderModel(StoredReward):
    """`table.py` has the reward's equation, and `JudgedDrafts` what is added if `judged`."""

    kind = "reader-2"
    item_cuts = 0.15, 0.3, 0.2  # which gave the best F1 on the development inputs

    scorer: Scorer
    settings: Settings = Settings()  # noqa: RUF009
    judged: bool = False

    def bind(self, cluster: Cluster, words: int) -> BoundReward:
        if not _is_for_scorer(cluster):
            return stored_reward(GUIDE).bind(cluster, words)
        table = make_table(cluster, words, self.scorer, self.settings)
        return JudgedDrafts(cluster, table, self.scorer.weights) if self.judged else table.coverage

    def with_judge(self) -> Self:
        """The same model, with the judge reading every draft."""
        return replace(self, judged=True)

    def item_chances(self, cluster: Cluster) -> Floats:
        """For every sentence, the chances that it is a decision, an action and an open question."""
        logits = self.scorer(cluster, np.arange(len(cluster.sentences))).logits[:, networks.ITEMS]
        return logistic(logits + item_logits(self.scorer.weights, cluster))

    def to_arrays(self) -> tuple[dict[str, Any], Arrays]:
        changes = self.scorer.changes.arrays
        weights = self.scorer.weights
        arrays = prefixed(_OF_ENCODER, changes)
        arrays |= {_OF_NETWORKS + name: array.astype(np.float16) for name, array in weights.items()}
        return {"settings": self.settings._asdict(), "judged": self.judged}, arrays

    @classmethod
    def from_arrays(cls, header: dict[str, Any], arrays: Arrays) -> Self:
        changes = WeightChanges(unprefixed(_OF_ENCODER, arrays))
        scorer = Scorer.of(changes, unprefixed(_OF_NETWORKS, arrays))
        networks.check_weights(scorer.weights)
        settings = Settings(**{name: float(value) for name, value in header["settings"].items()})
        return cls(scorer, settings, bool(header["judged"]))


def shipped_model() -> ReaderModel:
    """`reader-v2`."""
    model = stored_reward("reader-v2")
    assert isinstance(model, ReaderModel)
    return model


def shipped_with_judge() -> ReaderModel:
    """`reader-judged-v1`."""
    return shipped_model().with_judge()


def _is_for_scorer(cluster: Cluster) -> bool:
    """It reads English prose, and no query. A table's rows are summarised by their themes."""
    rows = sum(document.row is not None and not document.author for document in cluster.documents)
    is_prose = cluster.language == LANGUAGE and 2 * rows <= len(cluster.documents)
    return is_prose and not cluster.query and cluster.request.encoder != WORDS


# The judge's part of the reward: each sentence's chance of a fault, given the draft around it.
#
#     U(y) = table(y) - sum over s in y of stake(s) (f(s, y) - P(faulty))
#
# The table has charged each sentence for its chance of a fault in any draft. The judge puts its own
# estimate f in that place, which depends on the sentences that come before.
#
# Every judged draft kept each document's order. On other orders the judge has learnt nothing, and a
# search would exploit that, so a sentence that goes back counts as faulty.

_MOST_LINKS = 20_000  # pairs of places that are judged at once, which bounds the memory


class JudgedDrafts(BoundReward):
    """The scorer's table is its guide."""

    costly = True

    def __init__(self, cluster: Cluster, table: Table, weights: Weights) -> None:
        self.n_sentences = len(cluster.sentences)
        self.inherit(table.coverage)
        self._cluster = cluster
        self.table = table
        self._weights = weights

    @property
    def coverage(self) -> Coverage:
        return self.table.coverage

    def excess(self, most_sentences: int) -> float:
        refunds = self.table.stakes * self.table.expected_faults
        return float(np.sort(refunds)[::-1][:most_sentences].sum())

    def score(self, summaries: Ints) -> Floats:
        table = self.table
        steps = max(summaries.size * summaries.shape[1] // _MOST_LINKS, 1)
        faults = np.concatenate([self.faults(some) for some in np.array_split(summaries, steps)])
        surprises = (faults - table.expected_faults[summaries]) * (summaries != PADDING)
        return table.coverage.score(summaries) - (table.stakes[summaries] * surprises).sum(axis=1)

    def faults(self, summaries: Ints) -> Floats:
        """f(s, y) at each place of padded rows of sentences."""
        scores = self.table.scores
        sentences = np.unique(summaries[summaries != PADDING])
        if not len(sentences):
            return np.zeros(summaries.shape)
        drafts = np.where(summaries == PADDING, PADDING, np.searchsorted(sentences, summaries))
        row = np.searchsorted(scores.sentences, sentences).clip(max=len(scores.sentences) - 1)
        states = scores.states[row] * (scores.sentences[row] == sentences)[:, None]  # 0 if unread
        pairs = networks.of_pairs(self._cluster, sentences)
        judged = networks.draft_states(self._weights, states, pairs, drafts)
        faults = networks.fault_chances(self._weights, judged).sum(axis=-1)
        return np.where(self._goes_back(summaries), 1, faults)

    def _goes_back(self, summaries: Ints) -> Bools:
        """The places that follow a later sentence of their own document."""
        document = self._cluster.document_of[summaries]
        follows = np.tri(summaries.shape[1], k=-1, dtype=bool)
        is_later = summaries[:, None, :] > summaries[:, :, None]
        return (follows & is_later & (document[:, None, :] == document[:, :, None])).any(axis=2)


# The scorer's second model for the items of minutes: a logistic regression on hashed words.
#
# The encoder sees few examples of each way to record a decision or a task. Counting words learns
# those sooner, and errs in other places, so an item's logit is a weighted mean of the two models'.
# Each one's share is in the stored weights, and so the logits are simply added.

# The length of their vectors, where a sentence's own is 1.
_OF_HEADING = 0.5
_OF_NEIGHBOUR = 0.4
_FEWEST_USES = 3  # of a term that gets a weight
_PRIOR_VARIANCE = 8.0
_SHARE = 1 / 3  # of an item's logit


def item_logits(weights: Weights, cluster: Cluster) -> Floats:
    """(sentences, items), to be added to the encoder's."""
    by_bucket = weights["words.weight"]
    return np.array([by_bucket[:, bucket] @ value for bucket, value in _terms(cluster)])


def with_words(weights: Weights, labelled: Sequence[Labelled]) -> Weights:
    """The networks' weights, with this model fitted and given its share."""
    from scipy import sparse
    from sklearn.linear_model import LogisticRegression  # slow to import

    buckets, values = zip(*(row for own in labelled for row in _terms(own.cluster)), strict=True)
    starts = offsets(np.array(list(map(len, buckets))))
    entries = np.concatenate(values), np.concatenate(buckets), starts
    terms = sparse.csr_matrix(entries, shape=(len(buckets), BUCKETS))
    is_common = np.bincount(terms.indices, minlength=BUCKETS) >= _FEWEST_USES
    targets = np.concatenate([own.targets for own in labelled])

    by_bucket = np.zeros((len(ITEMS), BUCKETS))
    layer = weights["outputs.weight"].copy()
    bias = weights["outputs.bias"].copy()
    for row, output in enumerate(ITEMS):
        has_label = ~np.isnan(targets[:, output])
        if len(set(targets[has_label, output])) < 2 or not is_common.any():
            continue
        model = LogisticRegression(C=_PRIOR_VARIANCE, solver="liblinear", random_state=0)
        model.fit(terms[has_label][:, is_common], targets[has_label, output])
        by_bucket[row, is_common] = _SHARE * model.coef_[0]
        layer[output] *= 1 - _SHARE
        bias[output] = (1 - _SHARE) * bias[output] + _SHARE * model.intercept_[0]
    return {**weights, "words.weight": by_bucket, "outputs.weight": layer, "outputs.bias": bias}


def _terms(cluster: Cluster) -> Iterator[tuple[list[int], list[float]]]:
    """For each sentence, the buckets of its terms and their values."""
    places = layout(cluster)
    texts = ["", *(without_label(sentence.text) for sentence in cluster.sentences), ""]

    @lru_cache(maxsize=8)  # each text is wanted three times, and a heading more often
    def stems(text: str) -> list[str]:
        return stem_words(fold_all(find_tokens(text)), "en")

    for before, text, after, section in zip(
        texts, texts[1:], texts[2:], places.section, strict=False
    ):
        words = ["^", *stems(text), "$" if text[-1:].isalnum() else text[-1:]]
        blocks = (
            ("", 1.0, [*words[1:], *map(" ".join, pairwise(words))]),
            ("#", _OF_HEADING, stems(places.headings[section])),
            ("<", _OF_NEIGHBOUR, stems(before)),
            (">", _OF_NEIGHBOUR, stems(after)),
        )
        buckets: list[int] = []
        values: list[float] = []
        for mark, length, terms in blocks:
            own = {crc32((mark + term).encode(errors="replace")) % BUCKETS for term in terms}
            buckets += own
            values += [length / (len(own) + 3) ** 0.5] * len(own)
        yield buckets, values
