"""What a reader sees around a sentence: its file, date, title, heading, speaker, row and list."""

from datetime import date
from pathlib import PurePath
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.cluster import Cluster
from relis_gym.data.layout import layout
from relis_gym.meaning.bm25 import holders_in
from relis_gym.support.arrays import Bags, Bools, Ints
from relis_gym.text.document import Document
from relis_gym.text.languages import UNDETERMINED, detect_language
from relis_gym.text.ngrams import NGrams, index_ngrams, numbered
from relis_gym.text.words import first_words

QUESTION_MARKS = ("?", "？", "؟")
_LONGEST_NAME = 10  # words that are read of a file's name, a title or a heading
_LONGEST_CELL = 25  # words
_LONG_ENOUGH = 200  # characters, to tell a document's language by
_MONTHS = "January February March April May June July August September October November December"
_NAMELESS = regex.compile(r"(?:document )?\d{1,3}")
_find_words = regex.compile(r"[\p{L}\p{M}\p{N}]+").findall


class Passages(NamedTuple):
    """Each array has one entry per sentence."""

    label: Ints  # an index into `labels`
    labels: tuple[str, ...]  # all that stands above or beside a sentence, but for its speaker
    follows: Bools  # the sentence before it is of the same section
    asks: Bools  # it ends in a question mark
    is_heading: Bools
    in_list: Ints  # the first sentence of the list that it belongs to, or -1
    is_original: Bools  # no earlier sentence has the same words under the same label


@once_per_cluster
def passages(cluster: Cluster) -> Passages:
    """The surroundings of every sentence."""
    places = layout(cluster)
    follows = (cluster.positions > 1) & (places.section == np.roll(places.section, 1))
    of_sections = []
    for first in np.flatnonzero(~follows).tolist():
        document = cluster.documents[cluster.document_of[first]]
        of_sections.append(_label(document, places.headings[places.section[first]]))
    labels, numbers = numbered(of_sections)
    label_of = numbers.astype(np.int64)[np.cumsum(~follows) - 1]  # wide, for the product below

    texts = [sentence.text for sentence in cluster.sentences]
    headings = {*places.headings, *(document.title for document in cluster.documents)}
    is_original = np.zeros(len(texts), bool)
    is_original[np.unique(label_of * len(texts) + cluster.first_copy, return_index=True)[1]] = True
    return Passages(
        label=label_of,
        labels=tuple(labels),
        follows=follows,
        asks=np.array([text.endswith(QUESTION_MARKS) for text in texts]),
        is_heading=~places.prose & [text.strip("#=- ") in headings for text in texts],
        in_list=_lists(places.list_item, follows),
        is_original=is_original,
    )


def _label(document: Document, heading: str) -> str:
    """Such as "prices 2024, 3 May 2024, Our prices, Ferries", without saying anything twice."""
    name = " ".join(_find_words(PurePath(document.file.rpartition("=")[2]).stem))
    sheet = (document.part or "").partition("sheet=")[2]
    names = [
        "" if _NAMELESS.fullmatch(name) else name,
        sheet,
        _in_words(document.date),
        document.title or "",
        heading,
    ]
    parts = [first_words(part, _LONGEST_NAME) for part in names]
    if document.cells:
        parts += [*shown_cells(document), document.text_column[1]]
    return ", ".join({part.casefold(): part for part in parts if part}.values())


def shown_cells(document: Document) -> list[str]:
    """A row's other cells, each after the name of its column."""
    return [
        f"{column}: {first_words(' '.join(cell.split()), _LONGEST_CELL)}"
        for column, cell in document.cells
        if cell.strip()
    ]


def _in_words(iso_date: str | None) -> str:
    """Questions name a month, and not its number."""
    try:
        day = date.fromisoformat((iso_date or "")[:10])
    except ValueError:
        return iso_date or ""
    return f"{day.day} {_MONTHS.split()[day.month - 1]} {day.year}"


def _lists(is_item: Bools, follows: Bools) -> Ints:
    opens = is_item & ~(follows & np.roll(is_item, 1))
    first = np.maximum.accumulate(np.where(opens, np.arange(len(opens)), 0))
    return np.where(is_item, first, -1)


def speaker_of(cluster: Cluster, index: int) -> str:
    """Who said or wrote a sentence, if the document shows it."""
    places = layout(cluster)
    document = cluster.documents[cluster.document_of[index]]
    author = None if document.cells else document.author  # a row's is among its cells
    return places.speakers[places.speaker[index]] or author or ""


def label_holders(cluster: Cluster, stems: list[str]) -> Bools:
    """(sentences, stems): whether each sentence's label or speaker has each of these."""
    ngrams, postings, label_of = _label_index(cluster)
    return holders_in(ngrams, postings, stems)[label_of]


@once_per_cluster
def _label_index(cluster: Cluster) -> tuple[NGrams, Bags, Ints]:
    places = passages(cluster)
    turns = ~places.follows | (np.diff(layout(cluster).speaker, prepend=0) != 0)
    texts, number = numbered(
        [
            f"{places.labels[places.label[first]]} {speaker_of(cluster, first)}"
            for first in np.flatnonzero(turns).tolist()
        ]
    )
    ngrams = index_ngrams(texts, cluster.language)
    return ngrams, ngrams.bags.transposed(len(ngrams)), number[np.cumsum(turns) - 1]


@once_per_cluster
def document_languages(cluster: Cluster) -> NDArray[np.str_]:
    """One for each document, since a folder may hold several."""
    detected = [
        detect_language([document.text]) if len(document.text) >= _LONG_ENOUGH else UNDETERMINED
        for document in cluster.documents
    ]
    if len(set(detected) - {UNDETERMINED}) < 2:
        return np.full(len(detected), cluster.language)
    return np.array([cluster.language if code == UNDETERMINED else code for code in detected])
