"""Where each sentence of a cluster stands in its document's structure."""

import re
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.cluster import Cluster
from relis_gym.support.arrays import Bools, Floats, Ints
from relis_gym.text.document import Document, Passage
from relis_gym.text.readability import is_heading, without_citations
from relis_gym.text.structure import QUOTED, signature_start

_MOST_PREAMBLE = 3  # lines, such as a date, a byline or a greeting
_LONGEST_PREAMBLE = 25  # words in each
_DATE_LINE = re.compile(r"(?:\S+ ){2,4}(?:19|20)\d\d")  # in any language


class Layout(NamedTuple):
    """Each array has one entry per sentence."""

    prose: Bools  # it is no title, heading, preamble, signature, quoted message or table's row
    list_item: Bools
    table_row: Bools  # with its headers, so it stands alone
    opens_paragraph: Bools
    opens_section: Bools  # the first prose of a document, or after a heading
    section: Ints  # an index into `headings`
    speaker: Ints  # an index into `speakers`
    headings: tuple[str, ...]  # the first is empty, for text under no heading
    speakers: tuple[str, ...]  # likewise


@once_per_cluster
def layout(cluster: Cluster) -> Layout:
    """Each sentence's section, speaker and kind."""
    n = len(cluster.sentences)
    sentences = cluster.sentences
    documents = cluster.documents
    heading, list_item, table_row = np.zeros((3, n), bool)
    section, speaker = np.zeros((2, n), np.int32)
    headings = {"": 0}
    speakers = {"": 0}
    structured = np.array([bool(document.passages) for document in documents])
    for index in np.flatnonzero(structured[cluster.document_of]).tolist():
        sentence = sentences[index]
        passage = documents[sentence.document].passage_at(sentence.start)
        heading[index] = _is_own_heading(passage, sentence.text, sentence.start)
        list_item[index] = passage.list_item
        table_row[index] = passage.table_row
        section[index] = headings.setdefault(passage.heading or "", len(headings))
        speaker[index] = speakers.setdefault(passage.speaker or "", len(speakers))

    opens_document = cluster.positions == 1
    gaps = pairwise(sentences)
    breaks = [documents[b.document].text.count("\n", a.end, b.start) > 1 for a, b in gaps]
    opens_paragraph = opens_document | np.append(True, breaks).astype(bool)
    heading |= _preamble(cluster, list_item | table_row | (speaker > 0))
    text = np.flatnonzero(~table_row)  # a table neither opens a section nor ends one
    before = np.roll(text, 1)
    follows_on = (before < text) & (cluster.document_of[before] == cluster.document_of[text])
    opens_section = np.zeros(n, bool)
    opens_section[text] = ~follows_on | heading[before] | (section[before] != section[text])
    return Layout(
        prose=~heading & ~table_row & ~_of_mail(cluster),
        list_item=list_item,
        table_row=table_row,
        opens_paragraph=opens_paragraph,
        opens_section=opens_section & ~heading,
        section=section,
        speaker=speaker,
        headings=tuple(headings),
        speakers=tuple(speakers),
    )


def _is_own_heading(passage: Passage, text: str, start: int) -> bool:
    """Plain text keeps its headings among its sentences."""
    heading = passage.heading or ""
    return start <= passage.start + len(heading) and text.strip("#=- ") in heading


def _of_mail(cluster: Cluster) -> Bools:
    """The signatures and quoted history of mail that was saved as plain text."""
    signed = [signature_start(document.text) for document in cluster.documents]
    return np.array(
        [s.start >= signed[s.document] or s.text.startswith(QUOTED) for s in cluster.sentences]
    )


def _preamble(cluster: Cluster, is_content: Bools) -> Bools:
    """The lines before a document's first sentence: they end none, or stand above a date."""
    positions = cluster.positions
    document = cluster.document_of
    has_more = positions < np.bincount(document)[document]
    early = (positions <= _MOST_PREAMBLE) & (cluster.lengths <= _LONGEST_PREAMBLE)
    preamble = np.zeros(len(positions), bool)
    for index in np.flatnonzero(early & has_more & ~is_content).tolist():
        line = without_citations(cluster.sentences[index].text)
        following = cluster.sentences[index + 1].text
        if positions[index] == 1:
            preamble[index] = is_heading(line) or _DATE_LINE.fullmatch(following) is not None
        else:
            preamble[index] = preamble[index - 1] and is_heading(line)
    return preamble


# What the documents show about which sentence came after which.

_MAIL = (".eml", ".mbox")  # whose messages may name no sender


class Timeline(NamedTuple):
    moment: Floats  # (documents,) rises with time; NaN if nothing tells
    in_conversation: Bools  # (sentences,) it is speech, chat or mail

    @property
    def is_conversation(self) -> bool:
        return bool(self.in_conversation.mean() > 0.5)


@once_per_cluster
def timeline(cluster: Cluster) -> Timeline:
    """The order of the documents in time, and which sentences are conversation."""
    messages = np.array([_is_message(document) for document in cluster.documents])
    spoken = layout(cluster).speaker > 0
    return Timeline(_moments(cluster.documents), spoken | messages[cluster.document_of])


def _is_message(document: Document) -> bool:
    return document.label is not None or document.source.lower().endswith(_MAIL)


def _moments(documents: tuple[Document, ...]) -> Floats:
    """By date, and a day's messages in the order given."""
    keys = [
        (document.date, place * _is_message(document)) if document.date else None
        for place, document in enumerate(documents)
    ]
    rank = {key: place for place, key in enumerate(sorted(set(filter(None, keys))))}
    return np.array([rank[key] if key else np.nan for key in keys], float)
