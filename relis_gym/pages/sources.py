"""The text around a summary's sentences: each one's passage, and the documents beside them."""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from relis_gym.data.cluster import Cluster
from relis_gym.grouping.support import sources_of
from relis_gym.text.document import Document

# Characters shown on each side of a sentence: fewer for each, the more sentences there are.
_CONTEXT_IN_ALL, _LEAST_CONTEXT, _MOST_CONTEXT = 150_000, 600, 20_000
_LONGEST_NEIGHBOUR = 400  # characters
_BLANK_LINE = re.compile(r"\n\s*\n|\f")


class Piece(NamedTuple):
    text: str
    sentence: int | None = None  # its index, if the piece is a marked sentence


class ShownDocument(NamedTuple):
    source: str
    title: str | None
    paragraphs: list[list[Piece]]
    is_quoted: bool  # rather than only named as support


def neighbours(cluster: Cluster, index: int, shown: Collection[int]) -> tuple[str, str]:
    """The sentences before and after one in its paragraph, unless they are shown already."""

    def neighbour(other: int) -> str:
        if other in shown or not 0 <= other < len(cluster.sentences):
            return ""
        first, second = (cluster.sentences[at] for at in sorted((index, other)))
        between = cluster.documents[first.document].text[first.end : second.start]
        is_apart = first.document != second.document or _BLANK_LINE.search(between)
        text = cluster.sentences[other].text
        return "" if is_apart or between.strip() or len(text) > _LONGEST_NEIGHBOUR else text

    return neighbour(index - 1), neighbour(index + 1)


def shown_documents(
    cluster: Cluster, quoted: Collection[int], supporting: Iterable[int]
) -> list[ShownDocument]:
    """The documents that hold any of these sentences, the quoted ones first and in their order."""
    marked = sorted({*quoted, *supporting})
    context = min(max(_CONTEXT_IN_ALL // (len(marked) or 1), _LEAST_CONTEXT), _MOST_CONTEXT)
    order = dict.fromkeys(cluster.sentences[index].document for index in quoted)
    shown = {}
    for number, group in groupby(marked, lambda index: cluster.sentences[index].document):
        document = cluster.documents[number]
        pieces = _pieces(cluster, document, group, context if number in order else _LEAST_CONTEXT)
        (source,) = sources_of([document])
        shown[number] = ShownDocument(source, document.title, _paragraphs(pieces), number in order)
    return [shown[number] for number in order | shown]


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
