"""Whether two documents are about one thing, as two reports are, or each about its own.

"Takings rose to 40,000" may be said of either of two shops, and only its document tells which.
"""

from typing import NamedTuple

import numpy as np

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.cluster import Cluster
from relis_gym.data.layout import layout
from relis_gym.reward_models.reader.pairs.tokens import NAME, NUMBER, STOP_WORD, tokens_of
from relis_gym.support.arrays import Floats, Ints
from relis_gym.text.languages import stem_words
from relis_gym.text.words import find_tokens, fold

N_COLUMNS = 6
_MOST_TOKENS = 2000  # that are read of a document


class _Subject(NamedTuple):
    """A document's stems."""

    title: set[str]  # with its first heading
    opening: set[str]  # the names of its first sentence
    names: set[str]
    numbers: set[str]
    words: set[str]  # all of these, and every other


def of_documents(cluster: Cluster, first: Ints, second: Ints) -> Floats:
    """(pairs, N_COLUMNS) for pairs of documents. A document beside itself has only zeros."""
    size = len(cluster.documents)
    keys, place = np.unique(first.astype(np.int64) * size + second, return_inverse=True)
    rows = np.zeros((len(keys), N_COLUMNS), np.float32)
    for row, key in zip(rows, keys.tolist(), strict=True):
        one, other = divmod(key, size)
        if one != other:
            row[:] = _compared(_subject(cluster, one), _subject(cluster, other))
    return rows[place]


def open_with_other_names(cluster: Cluster, one: int, other: int) -> bool:
    """Whether each document's first sentence has a name that the other document lacks."""
    a = _subject(cluster, one)
    b = _subject(cluster, other)
    return bool(a.opening - b.words and b.opening - a.words)


def _compared(a: _Subject, b: _Subject) -> list[float]:
    def lacking(ours: set[str], theirs: set[str]) -> float:
        """The share that the other document lacks, of the side that it lacks less of."""
        return min(
            len(ours - b.words) / max(len(ours), 1), len(theirs - a.words) / max(len(theirs), 1)
        )

    return [
        lacking(a.title, b.title),
        lacking(a.opening, b.opening),
        lacking(a.title | a.opening, b.title | b.opening) > 0,
        lacking(a.names, b.names),
        lacking(a.numbers, b.numbers),
        lacking(a.words, b.words),
    ]


@once_per_cluster
def _subject(cluster: Cluster, document: int) -> _Subject:
    tokens = tokens_of(cluster)
    first, last = np.searchsorted(cluster.document_of, [document, document + 1])
    start = tokens.start[first]
    span = slice(start, min(tokens.start[last], start + _MOST_TOKENS))
    stem = tokens.stem[span]
    kind = tokens.kind[span]

    def spelt(stems: Ints) -> set[str]:
        return set(map(cluster.ngrams.stems.__getitem__, stems.tolist()))

    places = layout(cluster)
    heading = places.headings[places.section[first]]
    words = find_tokens(fold(f"{cluster.documents[document].title or ''} {heading}"))
    title = set(stem_words([word for word in words if word.isalpha()], cluster.language))
    opening = slice(tokens.start[first + 1] - start)
    return _Subject(
        title=title,
        opening=spelt(stem[opening][kind[opening] == NAME]),
        names=spelt(stem[kind == NAME]),
        numbers=spelt(stem[kind == NUMBER]),
        words=title | spelt(stem[kind != STOP_WORD]),
    )
