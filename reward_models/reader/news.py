"""What the documents tell a reader who has read the known ones."""

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np
import regex

from relis_gym.data.analyses import analyses_of
from relis_gym.data.cluster import Cluster
from relis_gym.grouping.counting import is_row
from relis_gym.reward_models.concepts.novelty import known_cluster
from relis_gym.reward_models.reader.comparison import chances
from relis_gym.reward_models.reader.pairs.features import held_shares
from relis_gym.reward_models.reader.pairs.neighbours import in_chunks, neighbours
from relis_gym.reward_models.reader.pairs.network import CHANGED, SAME
from relis_gym.reward_models.reader.pairs.tokens import NEGATION, OPPOSITE, WORD, differences
from relis_gym.support.arrays import Bools, Floats, Ints, frozen
from relis_gym.text.document import Sentence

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


class _Match(NamedTuple):
    """A sentence beside a known one. Each array has one entry per pair."""

    same: Floats  # the chance that the known one tells all that it tells
    changed: Floats  # the chance that it is a changed version
    aligned: Floats  # the share of their tokens that stand in both, in one order
    is_copy: Bools  # they differ in case and punctuation at most
    is_excerpt: Bools  # it adds, moves and swaps nothing, and leaves out nothing that matters


def news(cluster: Cluster) -> News:
    """Compare the sentences with the known ones. The result is kept until `known` changes."""
    kept = analyses_of(cluster.unasked)
    if News not in kept or kept[News][0] != cluster.known:
        kept[News] = cluster.known, _news(cluster.unasked, known_cluster(cluster))
    return kept[News][1]


def nothing_is_new(cluster: Cluster) -> bool:
    """Whether every sentence is known."""
    return bool(cluster.known) and bool(news(cluster).is_known.all())


def _news(cluster: Cluster, known: Cluster | None) -> News:
    size = len(cluster.sentences)
    texts = {sentence.text.casefold() for sentence in known.sentences} if known else set()
    is_read = np.array([sentence.text.casefold() in texts for sentence in cluster.sentences], bool)
    edits = np.zeros(size, bool)
    if known is None or is_read.all():
        return News(frozen(is_read.astype(float)), {}, frozen(edits), frozen(is_read))

    both = _joined(cluster, known)
    is_old = np.arange(len(both.sentences)) >= size
    pairs = neighbours(both, np.flatnonzero(~is_read), is_old, _CANDIDATES)
    chunks = [_match(both, chunk) for chunk in in_chunks(pairs)]
    match = _Match(*map(np.concatenate, zip(*chunks, strict=True)))
    new, old = pairs.T
    is_read[new[match.is_copy]] = True

    in_row = is_row(cluster)[cluster.document_of]  # one review does not replace another
    may_replace = ~(is_read | in_row)[new] & ~_still_stands(both, pairs)
    is_edit = may_replace & (match.aligned >= _EDITED)
    is_kept = match.is_copy | is_edit & (match.same + match.changed >= _LIKELY)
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
    for pair in np.flatnonzero(is_unchanged).tolist():
        ours, theirs = (_find_marks(both.sentences[index].text) for index in pairs[pair])
        is_unchanged[pair] = set(ours) <= set(theirs)
    is_copy = is_unchanged & ~unaligned.any(axis=(1, 2))
    is_within = ~unaligned[:, 0, WORD:].any(axis=1) & ~swapped.any(axis=(1, 2))
    return _Match(
        same=relation[:, SAME] * is_unchanged * held_shares(both, new, old)[1].clip(0, 1),
        changed=relation[:, CHANGED],
        aligned=1 - unaligned.sum(axis=(1, 2)) / total.sum(axis=(1, 2)).clip(1),
        is_copy=is_copy,
        is_excerpt=is_unchanged & is_within & (relation[:, SAME] >= _LIKELY),
    )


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
