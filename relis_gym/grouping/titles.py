"""Titles for topics and files. Every word of one stands so in the group's own documents."""

from collections import Counter
from pathlib import PurePath
from typing import NamedTuple

import numpy as np
import regex

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.cluster import Cluster
from relis_gym.meaning.terms import document_stems
from relis_gym.support.arrays import Bags, Bools, Floats, Ints
from relis_gym.text.words import TOKEN

_MOST_PHRASES = 3
_WEAKEST = 0.55  # a further phrase needs this much of the first one's score
_MOST_TOKENS = 4  # in a phrase
_USES_READ = 40
_USUAL = 0.55  # a phrase grows by a word that stands next to it in this share of its uses
_PARTICLES = frozenset({"up", "out", "off", "down"})  # stop words that may end a phrase
_find_tokens = regex.compile(TOKEN).finditer
_joins_words = regex.compile(r"[ '’-]?").fullmatch


def document_title(cluster: Cluster, document: int) -> str | None:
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
    terms, n_stems = document_stems(cluster).take(documents), len(cluster.ngrams.stems)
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
    first, last = min(content), max(content)
    if last + 1 in stems and ngrams.stems[stems[last + 1]] in _PARTICLES:
        last += 1
    spellings = Counter(use.written(first, last) for use in uses)
    return spellings.most_common(1)[0][0], {stems[offset] for offset in content}
