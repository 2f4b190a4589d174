"""The topics of articles, reports and papers: documents that use the same words. And their titles.

Average linkage joins groups down to a fixed cosine, so one topic and all-different are both
possible answers. The cosine of long documents is discounted, so papers mostly get a topic each.
Documents that have themes are left out, so a table changes nothing for the prose beside it.
"""

from collections import Counter, defaultdict
from pathlib import PurePath
from typing import NamedTuple

import numpy as np
import regex

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.cluster import Cluster
from relis_gym.grouping.parts import (
    UNPLACED,
    Part,
    averaging,
    kinds_of,
    largest_first,
    members,
    sample_of,
)
from relis_gym.grouping.themes import find_themes, subject_of
from relis_gym.meaning.terms import COUNTED_LANGUAGE, document_stems, story_vectors
from relis_gym.support.arrays import Bags, Bools, Floats, Ints, one_thread
from relis_gym.text.words import TOKEN


class Bars(NamedTuple):
    """Mean cosines, chosen on mixtures of TAC 2009 and of DUC 2001, 2002 and 2006."""

    same: float  # for two groups to be one topic
    near: float  # for a stray document to join an established topic
    pair: float  # for a topic of two, since among many documents some two are alike by chance
    surely: float  # for two groups to be one topic however close-knit each is


_COUNTED = Bars(same=0.125, near=0.06, pair=0.19, surely=0.3)
# In a language whose common words are unknown, all documents seem more alike.
_UNCOUNTED = Bars(same=0.22, near=0.12, pair=0.27, surely=0.4)
_DISTINCT = 0.55  # the cosine between two topics is under this share of that within them
_STRAYS = 3  # documents, at most
_ESTABLISHED = 3  # documents, at least
SAMPLE = 600  # documents that are compared pair by pair; the rest are compared with groups
_ROUNDS = 4  # of sampling, in a folder too large to compare pair by pair


@once_per_cluster
def find_stories(cluster: Cluster, *, join_strays: bool = True) -> Ints:
    """Each document's topic, largest first. Only in a very large folder are some `UNPLACED`."""
    bars = _COUNTED if cluster.language == COUNTED_LANGUAGE else _UNCOUNTED
    bars = bars if join_strays else bars._replace(near=bars.same)
    vectors = story_vectors(cluster)
    labels = np.full(len(cluster.documents), UNPLACED)
    waiting = np.unique(cluster.document_of)
    for _ in range(_ROUNDS):
        sample = sample_of(waiting, SAMPLE)
        terms = vectors.shared_terms(sample)
        matrix = vectors.dense(sample, terms)
        found = _group(matrix @ matrix.T, bars)
        first_label = labels.max() + 1
        if len(sample) == len(waiting):
            labels[sample] = first_label + found
            break
        # A document that is alone in the sample may yet have company, so it waits.
        topics = np.flatnonzero(np.bincount(found) > 1)
        if not len(topics):
            break
        centroids = (averaging(found) @ matrix)[topics]
        for rows, dense in vectors.dense_chunks(waiting, terms):
            similarity = dense @ centroids.T
            close = similarity.max(axis=1) >= (bars.same + bars.near) / 2
            labels[rows[close]] = first_label + topics[similarity.argmax(axis=1)[close]]
        grouped = np.isin(found, topics)
        labels[sample[grouped]] = first_label + found[grouped]
        waiting = waiting[labels[waiting] == UNPLACED]
        if not len(waiting):
            break
    return largest_first(labels)


def _group(similarity: Floats, bars: Bars) -> Ints:
    labels = _join_strays(_link(similarity, bars), similarity, bars)
    for group in np.flatnonzero(np.bincount(labels) == 2):
        first, second = np.flatnonzero(labels == group)
        if similarity[first, second] < bars.pair:
            labels[second] = labels.max() + 1
    return largest_first(labels)


def _link(similarity: Floats, bars: Bars) -> Ints:
    """Average linkage, except that two close-knit groups stay two, as two earthquakes should."""
    labels = np.arange(len(similarity))
    if len(labels) < 2:
        return labels
    from scipy.cluster.hierarchy import linkage  # one document does not wait for SciPy

    distances = 1 - similarity[np.triu_indices(len(labels), 1)].astype(float)
    groups = [[document] for document in range(len(labels))]
    for first, second, distance, _ in linkage(distances.clip(0), "average"):
        if 1 - distance < bars.same:
            break
        pair = sorted((groups[int(first)], groups[int(second)]), key=min)
        smaller, larger = sorted(pair, key=len)
        if len(smaller) > _STRAYS and _are_distinct(similarity, smaller, larger, bars):
            groups.append(larger)
        else:
            groups.append(larger + smaller)
            labels[smaller] = labels[larger[0]]
    return largest_first(labels)


def _are_distinct(similarity: Floats, these: list[int], those: list[int], bars: Bars) -> bool:
    def within(group: list[int]) -> float:
        return similarity[np.ix_(group, group)][np.triu_indices(len(group), 1)].mean()

    between = similarity[np.ix_(these, those)].mean()
    return between < min(_DISTINCT * np.sqrt(within(these) * within(those)), bars.surely)


def _join_strays(labels: Ints, similarity: Floats, bars: Bars) -> Ints:
    """A few documents join the nearest established topic of at least twice their number."""
    mean = averaging(labels)
    sizes = np.bincount(labels)
    may_join = (sizes <= _STRAYS)[:, None] & (sizes >= np.maximum(2 * sizes, _ESTABLISHED)[:, None])
    between = may_join * (mean @ similarity @ mean.T)
    host = np.where(between.max(axis=1) >= bars.near, between.argmax(axis=1), np.arange(len(sizes)))
    return host[host[labels]]  # a host of three may itself have joined another


class Topic(NamedTuple):
    documents: Ints
    kind: Part  # the rows, or the prose, among which it was found

    @property
    def title(self) -> str:
        return topic_title(self.kind.cluster, np.searchsorted(self.kind.documents, self.documents))


def find_topics(cluster: Cluster) -> list[Topic]:
    """The largest first. Only in a very large folder are some documents with text in none."""
    found = find_themes(cluster)
    topics = []
    for number, documents in enumerate(kinds_of(cluster)):
        if not found.themed[documents[0]] and np.isin(documents, cluster.document_of).any():
            for own, kind in _topics_of_kind(cluster, number):
                if len(own := np.setdiff1d(own, found.non_answers)):
                    topics.append(Topic(own, kind))
    return sorted(topics, key=lambda topic: -len(topic.documents))


@once_per_cluster
def _topics_of_kind(cluster: Cluster, number: int) -> list[Topic]:
    kind = Part.of(cluster, kinds_of(cluster)[number])
    return [Topic(kind.documents[own], kind) for own in members(topic_numbers(kind.cluster))]


def topic_numbers(cluster: Cluster, *, join_strays: bool = True) -> Ints:
    """Each document's topic. With `join_strays`, a few documents may join a larger topic."""
    with one_thread():
        return _with_threads_whole(cluster, find_stories(cluster, join_strays=join_strays))


def _with_threads_whole(cluster: Cluster, labels: Ints) -> Ints:
    """The messages under one subject go to the topic that most of them have."""
    threads = defaultdict(list)
    for number, document in enumerate(cluster.documents):
        if document.label and (subject := subject_of(document)):
            threads[subject].append(number)
    joined = labels.copy()
    for messages in threads.values():
        joined[messages] = Counter(labels[messages].tolist()).most_common(1)[0][0]
    return largest_first(joined)


# Titles for topics and files. Every word of one stands so in the group's own documents.

_MOST_PHRASES = 3
_WEAKEST = 0.55  # a further phrase needs this much of the first one's score
_MOST_TOKENS = 4  # in a phrase
_USES_READ = 40
_USUAL = 0.55  # a phrase grows by a word that stands next to it in this share of its uses
_PARTICLES = frozenset({"up", "out", "off", "down"})  # stop words that may end a phrase
_find_tokens = regex.compile(TOKEN).finditer
_joins_words = regex.compile(r"[ '’-]?").fullmatch


def document_title(cluster: Cluster, document: int) -> str | None:
    """Its title on one line, if it has one."""
    title = cluster.documents[document].title
    return " ".join(title.split()) if title else None


def file_title(cluster: Cluster, document: int) -> str:
    """The document's own title, or else the name of its file."""
    is_row = cluster.documents[document].row is not None
    title = None if is_row else document_title(cluster, document)
    return title or PurePath(cluster.documents[document].file).name


def topic_title(cluster: Cluster, documents: Ints) -> str:
    """The title that the documents share, or else the phrases that set them apart."""
    first = int(documents[0])
    title = document_title(cluster, first)
    if title and all(document_title(cluster, other) == title for other in documents.tolist()):
        return title
    phrases = ", ".join(key_phrases(cluster, documents))
    return phrases[:1].upper() + phrases[1:] or file_title(cluster, first)


def key_phrases(cluster: Cluster, documents: Ints) -> list[str]:
    """The phrases that most set these documents apart from the others."""
    scores = _distinction(cluster, documents)
    inside = np.zeros(len(cluster.documents), bool)
    inside[documents] = True
    phrases: list[str] = []
    named: set[int] = set()
    for stem in np.argsort(-scores, kind="stable")[: 4 * _MOST_PHRASES].tolist():
        if len(phrases) == _MOST_PHRASES or scores[stem] <= _WEAKEST * scores.max():
            break
        if stem not in named:
            phrase, stems = _phrase_around(cluster, stem, _uses(cluster, stem, inside))
            if not stems & named:
                phrases.append(phrase)
            named |= stems
    return phrases


@once_per_cluster
def _holders(cluster: Cluster) -> Ints:
    return np.bincount(document_stems(cluster).item, minlength=len(cluster.ngrams.stems))


def _distinction(cluster: Cluster, documents: Ints) -> Floats:
    """High for a stem that these documents use often and others seldom hold."""
    terms = document_stems(cluster).take(documents)
    n_stems = len(cluster.ngrams.stems)
    usage = np.bincount(terms.item, np.log1p(terms.uses), n_stems) / len(documents)
    others = _holders(cluster) - np.bincount(terms.item, minlength=n_stems)
    return usage * (1 - others / (len(cluster.documents) - len(documents) + 1)) ** 2


@once_per_cluster
def _tokens_by_stem(cluster: Cluster) -> Bags:
    stems = cluster.ngrams.token_stem
    return Bags.of(stems, np.arange(len(stems)), len(cluster.ngrams.stems))


class _Use(NamedTuple):
    """One use of a word, as token number `at` of a sentence."""

    text: str
    spans: list[tuple[int, int]]
    stems: list[int]
    at: int

    def neighbour(self, offset: int) -> int | None:
        """The stem that far from the word, unless punctuation cuts it off."""
        place = self.at + offset
        if not 0 <= place < len(self.spans):
            return None
        left = place if offset < 0 else place - 1
        gap = self.text[self.spans[left][1] : self.spans[left + 1][0]]
        return self.stems[place] if _joins_words(gap) else None

    def written(self, first: int, last: int) -> str:
        return self.text[self.spans[self.at + first][0] : self.spans[self.at + last][1]]


def _uses(cluster: Cluster, stem: int, inside: Bools) -> list[_Use]:
    ngrams = cluster.ngrams
    tokens = _tokens_by_stem(cluster).take(np.array([stem])).item
    tokens = tokens[inside[cluster.document_of[ngrams.token_sentence[tokens]]]]
    uses = []
    for token in tokens[:: len(tokens) // _USES_READ + 1].tolist():
        sentence = ngrams.token_sentence[token]
        text = cluster.sentences[sentence].text
        spans = [found.span() for found in _find_tokens(text)]
        start = int(np.searchsorted(ngrams.token_sentence, sentence))
        stems = ngrams.token_stem[start : start + len(spans)].tolist()
        uses.append(_Use(text, spans, stems, token - start))
    return uses


def _phrase_around(cluster: Cluster, stem: int, uses: list[_Use]) -> tuple[str, set[int]]:
    """The words that usually surround a stem, as most often written, and their content stems."""
    needed = max(2, _USUAL * len(uses))
    stems = {0: stem}  # by offset
    while len(stems) < _MOST_TOKENS:
        neighbours = Counter(
            (offset, neighbour)
            for use in uses
            for offset in (max(stems) + 1, min(stems) - 1)
            if (neighbour := use.neighbour(offset)) is not None
        )
        if not neighbours or max(neighbours.values()) < needed:
            break
        offset, stems[offset] = neighbours.most_common(1)[0][0]
        uses = [use for use in uses if use.neighbour(offset) == stems[offset]]
    ngrams = cluster.ngrams
    content = [offset for offset in stems if not ngrams.stop[stems[offset]]]
    first = min(content)
    last = max(content)
    if last + 1 in stems and ngrams.stems[stems[last + 1]] in _PARTICLES:
        last += 1
    spellings = Counter(use.written(first, last) for use in uses)
    return spellings.most_common(1)[0][0], {stems[offset] for offset in content}
