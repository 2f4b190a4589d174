"""Whether two sentences tell the same fact, a changed version of it, or different facts.

Parallel facts, such as the takings of two shops, are different facts however alike their words.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.cluster import Cluster
from relis_gym.data.layout import layout, timeline
from relis_gym.grouping.parts import is_row
from relis_gym.meaning.claims import Relation, compare
from relis_gym.meaning.word_vectors import LANGUAGE, meanings
from relis_gym.reward_models.pairs.features import (
    NAME,
    OPPOSITE,
    WORD,
    cosines,
    describe,
    differences,
    open_with_other_names,
    tokens_of,
)
from relis_gym.support.arrays import Bags, Bools, Floats, Ints, distinct, offsets, ranges
from relis_gym.support.storage import Format, PathLike
from relis_gym.text.words import find_tokens, fold

NEAR = 0.45  # the cosine below which two sentences are different facts, unread
_REPEAT = 0.5  # the chance of one fact, at which two sentences may not stand together
_ONE_FACT = 0.6  # that at which another figure is a correction
_SURE = 0.85  # the chance of a changed version, at which any other difference is one
_FEWEST_SHARED = 2  # content words, without which nothing shows what a figure is of
_CANDIDATES = 6  # for the correction of one sentence


def chances(cluster: Cluster, pairs: Ints) -> Floats:
    """(pairs, 3): the chances of the `RELATIONS` for each pair of sentences."""
    return np.vstack([_chances(cluster, chunk) for chunk in in_chunks(pairs)])


def _chances(cluster: Cluster, pairs: Ints) -> Floats:
    network = shipped_network()
    is_near = cosines(cluster, *pairs.T) >= NEAR
    found = np.zeros((len(pairs), len(RELATIONS)))
    found[~is_near, DIFFERENT] = 1
    found[is_near] = network.chances(network.hidden(describe(cluster, *pairs[is_near].T)))
    return found


def near_pairs(cluster: Cluster, sentences: Ints) -> Ints:
    """(pairs, 2): those among these sentences that are alike enough to be compared."""
    vectors = meanings(cluster).vectors(sentences)
    return sentences[np.argwhere(np.triu(vectors @ vectors.T >= NEAR, 1))]


def repeats(cluster: Cluster, sentences: Ints) -> Ints:
    """(pairs, 2): those among these sentences that tell one fact, even if a figure differs."""
    pairs = near_pairs(cluster, sentences)
    return pairs[1 - chances(cluster, pairs)[:, DIFFERENT] >= _REPEAT]


def corrections(cluster: Cluster, sentences: Ints) -> Ints:
    """(pairs, 2): one of these sentences, and a later one of the cluster that supersedes it."""
    is_timed = (layout(cluster).speaker > 0) | (timeline(cluster).moment > 0)[cluster.document_of]
    is_timed &= ~is_row(cluster)[cluster.document_of]  # one review does not correct another
    if not is_timed.any():
        return np.zeros((0, 2), np.int64)
    pairs = neighbours(cluster, sentences, is_timed, _CANDIDATES)
    pairs = pairs[_is_later(cluster, *pairs.T)]
    pairs = pairs[_keeps_its_subject(cluster, pairs)]
    _, changed, different = chances(cluster, pairs).T
    found = [
        place
        for place in np.flatnonzero(1 - different >= _ONE_FACT).tolist()
        if _contradicts(cluster, pairs[place], changed[place])
    ]
    return pairs[found]


def updates(cluster: Cluster, repeated: Ints) -> Ints:
    """Those `repeats` in which a later document gives a changed version, each as (old, new)."""
    pairs = np.vstack([repeated, repeated[:, ::-1]])
    first, second = cluster.document_of[pairs.T]
    pairs = pairs[(first != second) & _is_later(cluster, *pairs.T)]
    same, changed, _ = chances(cluster, pairs).T
    return pairs[changed > same]


def _is_later(cluster: Cluster, old: Ints, new: Ints) -> Bools:
    """By date, or by its place in a talk. What is said once more afterwards still holds."""
    size = len(cluster.sentences)
    moment = timeline(cluster).moment[cluster.document_of]
    last_place = np.zeros(size, np.int64)
    np.maximum.at(last_place, cluster.first_copy, np.arange(size))
    last_moment = np.full(size, np.nan)
    np.fmax.at(last_moment, cluster.first_copy, moment)
    text = cluster.first_copy[old]
    in_talk = (layout(cluster).speaker[new] > 0) & (new > last_place[text])
    together = cluster.document_of[old] == cluster.document_of[new]
    return np.where(together, in_talk, moment[new] > last_moment[text])


def _keeps_its_subject(cluster: Cluster, pairs: Ints) -> Bools:
    """Whether one holds all the other's words and names. If not, they may be parallel facts."""
    total, lacking, _, _ = differences(cluster, *pairs.T)
    own = lacking[:, :, [WORD, NAME]].sum(axis=2)
    shared = (total - lacking)[:, :, [WORD, OPPOSITE, NAME]].sum(axis=2)
    return (own.min(axis=1) == 0) & (shared.min(axis=1) >= _FEWEST_SHARED)


def _contradicts(cluster: Cluster, pair: Ints, changed: float) -> bool:
    """Whether two sentences on one fact cannot both hold. A question claims nothing."""
    old, new = (cluster.sentences[index].text for index in pair)
    if "?" in old + new:
        return False
    # In real talk, a like sentence with a "not" in it is seldom a denial.
    return changed >= _SURE or compare(old, new, cluster.language) is Relation.OTHER_FIGURE


# The comparison's network: one hidden layer, and a softmax over the relations.

RELATIONS = ("same", "changed", "different")
SAME, CHANGED, DIFFERENT = range(len(RELATIONS))
SHIPPED = Path(__file__).parents[1] / "shipped" / "comparison-v1.npz"
_FORMAT = Format("comparison", 1)


class Network(NamedTuple):
    """Weights, and the function that they define."""

    inner: Floats  # (columns, hidden)
    inner_bias: Floats
    outer: Floats  # (hidden, relations)
    outer_bias: Floats

    def hidden(self, rows: Floats) -> Floats:
        """(pairs, hidden)"""
        return np.tanh(rows @ self.inner + self.inner_bias)

    def chances(self, hidden: Floats) -> Floats:
        """(pairs, relations)"""
        logits = hidden @ self.outer + self.outer_bias
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def save(self, path: PathLike) -> None:
        """Write the weights, in the form that is shipped."""
        arrays = {name: array.astype(np.float32) for name, array in self._asdict().items()}
        _FORMAT.save_arrays(path, {}, arrays)


@cache
def shipped_network() -> Network:
    """The weights that come with the package."""
    return Network(**_FORMAT.load_arrays(SHIPPED)[1])


# The sentences that share most rare words with each of some others, in near-linear time.

_MOST_VISITS = 1_000_000  # entries of the inverted index, for all the sentences together
_FEWEST_VISITS = 48  # for each of them, however many they are
_CHUNK = 10_000  # sentences or pairs that are worked on at once, which bounds the memory


def in_chunks(rows: Ints) -> list[Ints]:
    """Pieces that are small enough to work on. There is at least one."""
    return np.split(rows, range(_CHUNK, len(rows), _CHUNK))


def neighbours(cluster: Cluster, sentences: Ints, among: Bools, count: int) -> Ints:
    """(pairs, 2): each of `sentences` with up to `count` others from `among`, the nearest first."""
    ngrams = cluster.ngrams
    others = np.flatnonzero(among)
    holders = ngrams.bags.take(others).transposed(len(ngrams))
    holders = holders._replace(item=others[holders.item])
    visits = max(_MOST_VISITS // max(len(sentences), 1), _FEWEST_VISITS)
    chunks = in_chunks(sentences)
    return np.vstack([_nearest(cluster, chunk, holders, visits, count) for chunk in chunks])


def _nearest(cluster: Cluster, sentences: Ints, holders: Bags, visits: int, count: int) -> Ints:
    """Each sentence visits the holders of its grams, the rarest first, until its visits run out."""
    size = len(cluster.sentences)
    grams = cluster.ngrams.bags.take(sentences)
    n_holders = holders.start[grams.item + 1] - holders.start[grams.item]
    order = np.lexsort((n_holders, grams.row))
    n_holders = n_holders[order]
    spent = offsets(n_holders)
    left = visits - (spent[:-1] - spent[grams.start[grams.row]])
    taken = left.clip(0, n_holders)
    other = holders.item[ranges(holders.start[grams.item[order]], taken)]
    own = sentences[grams.row].repeat(taken).astype(np.int64)
    rarity = np.log1p(size / n_holders.clip(1)) * cluster.ngrams.has_content[grams.item[order]]

    keys, place = distinct(own * size + other)
    own, other = np.divmod(keys, size)
    # Or else a long sentence would be near to everything.
    votes = np.bincount(place, rarity.repeat(taken), len(keys))
    votes = votes / np.sqrt(cluster.lengths[own] + cluster.lengths[other]) * (own != other)
    order = np.lexsort((-votes, own))
    rank = np.arange(len(own)) - np.searchsorted(own, own)
    return np.column_stack([own, other])[order[(rank < count) & (votes[order] > 0)]]


# The sentences of other documents that state a sentence's claim. In doubt, one is left out.
#
# Only copies count. Even close rewordings were right less than nine times in ten, since lists of
# those present and stock phrases recur from one meeting or quarter to the next.

_FEWEST_WORDS = 6  # of content: "Passed 7-0" is said of many motions


def restatements(cluster: Cluster, sentence: int) -> Ints:
    """Those that restate this sentence, in rising order. Rows and prose are kept apart."""
    copies = _copies(cluster, sentence)
    # A row is one voice, however little it says.
    if not len(copies) or is_row(cluster)[cluster.document_of[sentence]]:
        return copies
    kinds = _token_kinds(cluster, sentence)
    if np.isin(kinds, (WORD, OPPOSITE, NAME)).sum() < _FEWEST_WORDS:
        return copies[:0]
    if cluster.language == LANGUAGE and NAME in kinds:  # elsewhere a capital need not mark a name
        return copies
    return copies[_share_its_setting(cluster, sentence, copies)]


def _copies(cluster: Cluster, sentence: int) -> Ints:
    others = np.flatnonzero(cluster.first_copy == cluster.first_copy[sentence])
    document = cluster.document_of[sentence]
    documents = cluster.document_of[others]
    in_rows = is_row(cluster)[documents]
    # A heading claims nothing, and a reply does not say what it only quotes.
    places = layout(cluster)
    is_said = places.prose[others] | places.table_row[others] | in_rows
    return others[(documents != document) & (in_rows == is_row(cluster)[document]) & is_said]


def _token_kinds(cluster: Cluster, sentence: int) -> Ints:
    start, _, kind = tokens_of(cluster)
    return kind[start[sentence] : start[sentence + 1]]


def _share_its_setting(cluster: Cluster, sentence: int, others: Ints) -> Bools:
    """A sentence that names nobody is about whatever its title, heading and opening name."""
    document = int(cluster.document_of[sentence])
    sections = layout(cluster).section
    ours = _label_words(cluster, document, int(sections[sentence]))

    def shares(other: int, section: int) -> bool:
        theirs = _label_words(cluster, other, section)
        labels_agree = ours <= theirs or theirs <= ours
        return labels_agree and not open_with_other_names(cluster, document, other)

    places = cluster.document_of[others].tolist(), sections[others].tolist()
    return np.fromiter(map(shares, *places), bool, len(others))


@once_per_cluster
def _label_words(cluster: Cluster, document: int, section: int) -> frozenset[str]:
    title = cluster.documents[document].title or ""
    return frozenset(find_tokens(fold(f"{title} {layout(cluster).headings[section]}")))
