"""The text around a summary's sentences: each one's passage, and the documents beside them."""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from relis_gym.data.cluster import Cluster
from relis_gym.summarizing.support import sources_of
from relis_gym.text.document import Document

# Characters shown on each side of a sentence: fewer for each, the more sentences there are.
_CONTEXT_IN_ALL, _LEAST_CONTEXT, _MOST_CONTEXT = 150_000, 600, 20_000
_LONGEST_NEIGHBOUR = 400  # characters
_NOWHERE = -100  # the offset of words that are ours, before every passage
_BLANK_LINE = re.compile(r"\n\s*\n|\f")
_WRAPPED_LINE = re.compile(r"^(.{50,}[^\s.!?:])\n(?=[^\s*•-])", re.MULTILINE)
_WORD = re.compile(r"[^\W_]+")
_SITE_NAME = re.compile(r" [|·–—-] [^|·–—]*$")  # after the headline, in the title of a web page


class Piece(NamedTuple):
    text: str
    start: int
    sentence: int | None = None  # its index, if the piece is a marked sentence


class Paragraph(NamedTuple):
    pieces: list[Piece]
    speaker: str | None  # unless its text has the name
    is_title: bool


class ShownDocument(NamedTuple):
    source: str
    title: str | None  # unless its text has it
    paragraphs: list[Paragraph]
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
        paragraphs = list(_paragraphs(document, pieces))
        texts = ["".join(piece.text for piece in paragraph.pieces) for paragraph in paragraphs]
        lines = [*texts, *(line for text in texts for line in text.splitlines())]
        title = None if any(_is_title(line, document) for line in lines) else document.title
        shown[number] = ShownDocument(source, title, paragraphs, number in order)
    return [shown[number] for number in order | shown]


def _is_title(text: str, document: Document) -> bool:
    """Whatever its case, and such marks as an underline."""
    titles = [document.title, _SITE_NAME.sub("", document.title)] if document.title else []
    return any(_WORD.findall(text.casefold()) == _WORD.findall(t.casefold()) for t in titles)


def _pieces(
    cluster: Cluster, document: Document, marked: Iterable[int], context: int
) -> Iterator[Piece]:
    has_turns = any(passage.speaker for passage in document.passages)
    text, done = document.text if has_turns else _WRAPPED_LINE.sub(r"\1 ", document.text), 0
    for index in marked:
        sentence = cluster.sentences[index]
        yield from _abridged(text[done : sentence.start], done, context)
        yield Piece(text[sentence.start : sentence.end], sentence.start, index)
        done = sentence.end
    yield from _abridged(text[done:].rstrip(), done, context)


def _abridged(text: str, start: int, context: int) -> list[Piece]:
    if len(text) <= 3 * context:
        return [Piece(text, start)]
    before, after = text[:context].rsplit(" ", 1)[0], text[-context:].split(" ", 1)[-1]
    gap = f"\n\n[… {len(text) - len(before) - len(after):,} characters left out …]\n\n"
    return [
        Piece(before, start),
        Piece(gap, _NOWHERE),
        Piece(after, start + len(text) - len(after)),
    ]


def _paragraphs(document: Document, pieces: Iterable[Piece]) -> Iterator[Paragraph]:
    paragraphs: list[list[Piece]] = [[]]
    for piece in pieces:
        done = 0
        for blank in _BLANK_LINE.finditer(piece.text) if piece.sentence is None else ():
            paragraphs[-1].append(Piece(piece.text[done : blank.start()], piece.start + done))
            paragraphs.append([])
            done = blank.end()
        paragraphs[-1].append(Piece(piece.text[done:], piece.start + done, piece.sentence))
    for paragraph in paragraphs:
        if first := next((piece for piece in paragraph if piece.text.strip()), None):
            speaker = document.passage_at(first.start).speaker
            unnamed = None if speaker and speaker in first.text else speaker
            text = "".join(piece.text for piece in paragraph)
            yield Paragraph(paragraph, unnamed, _is_title(text, document))
