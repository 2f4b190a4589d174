"""The documents beside a summary, in paragraphs, with its sentences marked."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from relis_gym.data.cluster import Cluster
from relis_gym.grouping.support import sources_of
from relis_gym.text.display import direction
from relis_gym.text.document import Document

# Characters shown on each side of a sentence: fewer for each, the more sentences there are.
_CONTEXT_IN_ALL, _LEAST_CONTEXT, _MOST_CONTEXT = 150_000, 600, 20_000
_BLANK_LINE = re.compile(r"\n\s*\n|\f")


class Piece(NamedTuple):
    text: str
    sentence: int | None = None  # its index, if the piece is a marked sentence


class Paragraph(NamedTuple):
    pieces: list[Piece]
    direction: str


class ShownDocument(NamedTuple):
    source: str
    title: str | None
    paragraphs: list[Paragraph]


def shown_documents(cluster: Cluster, indices: Iterable[int]) -> Iterator[ShownDocument]:
    """The documents that hold any of these sentences."""
    marked = sorted(set(indices))
    context = min(max(_CONTEXT_IN_ALL // (len(marked) or 1), _LEAST_CONTEXT), _MOST_CONTEXT)
    for number, group in groupby(marked, lambda index: cluster.sentences[index].document):
        document = cluster.documents[number]
        paragraphs = [
            Paragraph(pieces, direction("".join(piece.text for piece in pieces), cluster.language))
            for pieces in _paragraphs(_pieces(cluster, document, group, context))
        ]
        (source,) = sources_of([document])
        yield ShownDocument(source, document.title, paragraphs)


def _pieces(
    cluster: Cluster, document: Document, marked: Iterable[int], context: int
) -> Iterator[Piece]:
    done = 0
    for index in marked:
        sentence = cluster.sentences[index]
        yield Piece(_abridged(document.text[done : sentence.start], context))
        yield Piece(document.text[sentence.start : sentence.end], index)
        done = sentence.end
    yield Piece(_abridged(document.text[done:].rstrip(), context))


def _abridged(text: str, context: int) -> str:
    if len(text) <= 3 * context:
        return text
    before, after = text[:context].rsplit(" ", 1)[0], text[-context:].split(" ", 1)[-1]
    left_out = len(text) - len(before) - len(after)
    return f"{before}\n\n[… {left_out:,} characters left out …]\n\n{after}"


def _paragraphs(pieces: Iterable[Piece]) -> list[list[Piece]]:
    paragraphs: list[list[Piece]] = [[]]
    for piece in pieces:
        first, *others = _BLANK_LINE.split(piece.text) if piece.sentence is None else [piece.text]
        paragraphs[-1].append(Piece(first, piece.sentence))
        paragraphs += [[Piece(text)] for text in others]
    return [pieces for pieces in paragraphs if any(piece.text.strip() for piece in pieces)]
