"""From documents to their sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from heapq import merge

from relis_gym.support.limits import SENTENCES
from relis_gym.text.bibliography import without_bibliography
from relis_gym.text.document import Document, Sentence
from relis_gym.text.sentences import Found, split_sentences
from relis_gym.text.speakers import between_labels
from relis_gym.text.structure import row_spans, without_rows


def sentences_of(documents: Sequence[Document], language: str) -> tuple[Sentence, ...]:
    """Every sentence that holds a word or a figure."""
    sentences: list[Sentence] = []
    for number, document in enumerate(documents):
        for text, start, end in _split(document, language):
            if text[0].isalnum() or any(map(str.isalnum, text)):
                sentences.append(Sentence(text, document.source_at(start), start, end, number))
                SENTENCES.check(len(sentences), "the input")
    return tuple(sentences)


def _split(document: Document, language: str) -> Iterator[Found]:
    """A table's row is one sentence, whatever its cells hold."""
    spans = row_spans(document.text, document.passages)
    if not spans:
        return _split_prose(document, language)
    rows = ((document.text[start:end], start, end) for start, end in spans)
    prose = replace(document, text=without_rows(document.text, document.passages))
    return merge(_split_prose(prose, language), rows, key=lambda found: found[1])


def _split_prose(document: Document, language: str) -> Iterator[Found]:
    """No sentence runs on into the next speaker's turn, or the next field of notes."""
    text = without_bibliography(document.text)
    return (
        (sentence, offset + start, offset + end)
        for offset, limit in between_labels(document.text)
        for sentence, start, end in split_sentences(text[offset:limit], language)
    )
