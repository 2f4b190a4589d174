"""What the documents tell a reader who has read the known ones."""

from collections import Counter, defaultdict
from itertools import compress
from typing import NamedTuple

import numpy as np
import regex

from relis_gym.data.analyses import analyses_of
from relis_gym.data.cluster import Cluster
from relis_gym.data.layout import layout
from relis_gym.grouping.parts import is_row
from relis_gym.reward_models.concepts.features import known_cluster
from relis_gym.reward_models.pairs.comparison import CHANGED, SAME, chances, in_chunks, neighbours
from relis_gym.reward_models.pairs.features import (
    NAME,
    NEGATION,
    OPPOSITE,
    differences,
    held_shares,
)
from relis_gym.support.arrays import Bools, Floats, Ints, frozen
from relis_gym.text.document import Sentence
from relis_gym.text.languages import stop_words
from relis_gym.text.words import find_tokens, fold_all

_CANDIDATES = 3  # known sentences that each new one is compared with
_MOST_HOLDERS = 8  # known documents that are tried for a sentence which stands in many
_LIKELY = 0.5  # a chance
_EDITED = 0.5  # the share of two sentences, or of two documents, that an edit leaves as it was
# What tokens leave out: a figure's sign and separators, and symbols.
_find_marks = regex.compile(r"(?:(?<!\w)[-−])?\d+(?:[.,:/]\d+)*|[\p{S}%?]").findall


class News(NamedTuple):
    """Each array has one entry per sentence."""

    known: Floats  # 1 if it stands in a known document, else the chance that one tells the same
    replaces: dict[int, Sentence]  # the known sentence of which it is a changed version
    edits: Bools  # it was changed or added in a new version of a known document
    is_known: Bools  # beyond doubt, so that it may be withheld

    @property
    def is_retold(self) -> Bools:
        """Which sentences the reader more likely has than not."""
        return self.known > _LIKELY


class _Match(NamedTuple):
    """A sentence beside a known one. Each array has one entry per pair."""

    same: Floats  # the chance that the known one tells all that it tells
    changed: Floats  # the chance that it is a changed version
    aligned: Floats  # the share of their tokens that stand in both, in one order
    is_copy: Bools  # they differ in case and punctuation at most
    is_excerpt: Bools  # it tells the same with no word of its own


class _Written(NamedTuple):
    """A sentence's folded tokens, with what stems hide: a plural, a tense, a sign."""

    words: list[str]
    names: set[str]  # any word with a capital, since one may open the sentence
    marks: list[str]


def news(cluster: Cluster) -> News:
    """Compare the sentences with the known ones. The result is kept until `known` changes."""
    kept = analyses_of(cluster.unasked)
    known, found = kept.get(News, (None, None))
    if known is not cluster.known and known != cluster.known:  # the first test is instant
        found = _news(cluster.unasked, known_cluster(cluster))
    kept[News] = cluster.known, found
    return found


def nothing_is_new(cluster: Cluster) -> bool:
    """Whether every sentence is known."""
    return bool(cluster.known) and bool(news(cluster).is_known.all())


def with_known(cluster: Cluster) -> Cluster:
    """Under the same request, the cluster's sentences and then the known ones, if there are any."""
    kept = analyses_of(cluster.unasked)
    known, both = kept.get(with_known, (None, None))
    if known is not cluster.known and known != cluster.known:
        theirs = known_cluster(cluster)
        both = theirs and _joined(cluster.unasked, theirs)
    kept[with_known] = cluster.known, both
    return both.under(cluster.request) if both else cluster


def _news(cluster: Cluster, known: Cluster | None) -> News:
    size = len(cluster.sentences)
    is_read, is_moved = _copies(cluster, known) if known else np.zeros((2, size), bool)
    if known is None or is_read.all():
        no_edits = frozen(np.zeros(size, bool))
        return News(frozen(is_read.astype(float)), {}, no_edits, frozen(is_read))

    both = _joined(cluster, known)
    is_old = np.arange(len(both.sentences)) >= size
    pairs = neighbours(both, np.flatnonzero(~is_read), is_old, _CANDIDATES)
    is_same_text = np.equal(*both.first_copy[pairs.T])
    pairs = pairs[~(is_moved[pairs[:, 0]] & is_same_text)]
    chunks = [_match(both, chunk) for chunk in in_chunks(pairs)]
    match = _Match(*map(np.concatenate, zip(*chunks, strict=True)))
    new, old = pairs.T
    is_read[new[match.is_copy]] = True

    in_row = is_row(cluster)[cluster.document_of]  # one review does not replace another
    may_replace = ~(is_read | in_row)[new] & ~_still_stands(both, pairs)
    is_edit = may_replace & (match.aligned >= _EDITED)
    is_kept = match.is_copy | is_edit & (match.changed >= _LIKELY)
    earlier = _earlier_versions(both, size, pairs[is_kept])[cluster.document_of]
    edits = (earlier >= 0) & ~is_read & ~in_row
    is_edit &= earlier[new] == both.document_of[old]

    same = np.zeros(size)
    np.maximum.at(same, new, match.same * ~edits[new])
    is_known = is_read.copy()
    is_known[new[match.is_excerpt & ~edits[new]]] = True
    is_changed = may_replace & (match.changed >= _LIKELY) & (same[new] < _LIKELY)
    likeliest = np.argsort(-(is_edit + match.aligned + match.changed), kind="stable")
    replaces: dict[int, Sentence] = {}
    for own, theirs in pairs[likeliest[(is_edit | is_changed)[likeliest]]].tolist():
        replaces.setdefault(own, known.sentences[theirs - size])
    return News(frozen(np.where(is_read, 1.0, same)), replaces, frozen(edits), frozen(is_known))


def _copies(cluster: Cluster, known: Cluster) -> tuple[Bools, Bools]:
    """The sentences that the reader has word for word, and those that only seem so.

    Under another heading the same words are another fact, unless that heading was only renamed.
    """
    headings_of = defaultdict(set)
    for sentence, heading in zip(known.sentences, _headings(known), strict=True):
        headings_of[sentence.text.casefold()].add(heading)
    ours = _headings(cluster)
    theirs = [headings_of.get(sentence.text.casefold(), set()) for sentence in cluster.sentences]
    is_copy = np.array(list(map(bool, theirs)))
    not_renamed = set().union(*headings_of.values(), compress(ours, ~is_copy)) - {""}
    is_elsewhere = [
        own in not_renamed and others.isdisjoint(("", own))
        for own, others in zip(ours, theirs, strict=True)
    ]
    is_moved = is_copy & is_elsewhere
    return is_copy & ~is_moved, is_moved


def _headings(cluster: Cluster) -> list[str]:
    """Each sentence's. A document's only heading is its title, and tells nothing apart."""
    places = layout(cluster)
    document = cluster.document_of
    turns = (np.diff(places.section) != 0) & (np.diff(document) == 0)
    has_several = np.bincount(document[1:], turns, len(cluster.documents))[document] > 0
    return [places.headings[section].casefold() for section in places.section * has_several]


def _joined(cluster: Cluster, known: Cluster) -> Cluster:
    """The cluster's sentences under their own numbers, and then the known ones."""
    shift = len(cluster.documents)
    moved = (
        Sentence(s.text, s.source, s.start, s.end, s.document + shift) for s in known.sentences
    )
    documents = cluster.documents + known.documents
    return Cluster(documents, (*cluster.sentences, *moved), cluster.language)


def _match(both: Cluster, pairs: Ints) -> _Match:
    new, old = pairs.T
    relation = chances(both, pairs)
    total, lacking, unaligned, swapped = differences(both, new, old)
    # Whatever the network says, a figure, date, name or negation of its own is news.
    is_unchanged = ~lacking[:, 0, OPPOSITE:].any(axis=1)
    is_unchanged &= total[:, 0, NEGATION] == total[:, 1, NEGATION]
    is_copy, is_within = np.zeros((2, len(pairs)), bool)
    for pair in np.flatnonzero(is_unchanged).tolist():
        ours, theirs = (_as_written(both, index) for index in pairs[pair])
        is_unchanged[pair] = ours.names <= set(theirs.words) and set(ours.marks) <= set(
            theirs.marks
        )
        is_copy[pair] = ours.words == theirs.words and ours.marks == theirs.marks
        is_within[pair] = set(ours.words) <= set(theirs.words)
    # With no word of its own, it may still have let two change places.
    is_within &= ~swapped.any(axis=(1, 2)) & ~unaligned[:, 0, NAME:].any(axis=1)
    return _Match(
        same=relation[:, SAME] * is_unchanged * held_shares(both, new, old)[1].clip(0, 1),
        changed=relation[:, CHANGED],
        aligned=1 - unaligned.sum(axis=(1, 2)) / total.sum(axis=(1, 2)).clip(1),
        is_copy=is_copy,
        is_excerpt=is_unchanged & is_within & (relation.argmax(axis=1) == SAME),
    )


def _as_written(cluster: Cluster, index: int) -> _Written:
    text = cluster.sentences[index].text
    tokens = find_tokens(text)
    words = fold_all(tokens)
    names = {word for word, token in zip(words, tokens, strict=True) if token[0].isupper()}
    return _Written(words, names - stop_words(cluster.language), _find_marks(text))


def _still_stands(both: Cluster, pairs: Ints) -> Bools:
    """Whether the new sentence's document has the known sentence too, and so did not replace it."""
    size = len(both.sentences)
    held = both.document_of * size + both.first_copy
    return np.isin(both.document_of[pairs[:, 0]] * size + both.first_copy[pairs[:, 1]], held)


def _earlier_versions(both: Cluster, size: int, kept: Ints) -> Ints:
    """For each document, the known one that it is a new version of, or -1.

    The first `size` sentences are the new ones, and `kept` pairs those that an edit has touched.
    """
    document = both.document_of.tolist()
    text = both.first_copy.tolist()
    holders = defaultdict(list)
    for own, number in dict.fromkeys(zip(text[size:], document[size:], strict=True)):
        holders[own].append(number)
    links = {(new, known) for new in range(size) for known in holders[text[new]][-_MOST_HOLDERS:]}
    links |= {(new, document[old]) for new, old in kept.tolist()}
    shared = Counter((document[new], known) for new, known in links)

    sizes = np.bincount(both.document_of).tolist()
    shares = [(2 * count / (sizes[a] + sizes[b]), a, b) for (a, b), count in shared.items()]
    earlier = np.full(len(both.documents), -1)
    for share, own, known in sorted(shares):  # so the likest stays, and of equals the last
        if share >= _EDITED:
            earlier[own] = known
    return earlier
