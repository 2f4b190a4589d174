"""Sentences as the encoder reads them: windows of running text, with their structure inline."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.data.layout import layout
from relis_gym.support.arrays import Ints

WINDOW = 160  # tokens
_OF_SENTENCE, _OF_HEADING, _OF_MARKS = 96, 20, 36  # tokens that are read, at most
_FIRST, _LAST, _UNKNOWN = 101, 102, 100  # BERT's [CLS], [SEP] and [UNK]


class Window(NamedTuple):
    tokens: list[int]
    spans: list[tuple[int, int]]  # where each of its sentences starts and ends


def windows_of(
    cluster: Cluster, sentences: Ints, tokenize: Callable[[str], list[int]]
) -> list[Window]:
    """No sentence is divided, and each window opens with the heading that it stands under."""
    windows: list[Window] = []
    last_heading, heading_tokens = None, []
    for index, (heading, marks) in zip(sentences, _structure(cluster, sentences), strict=True):
        is_new_section = heading != last_heading
        if is_new_section:
            heading_tokens = tokenize(heading and f"# {heading}")[:_OF_HEADING]
            last_heading = heading
        before = tokenize(marks)[:_OF_MARKS]
        own = tokenize(cluster.sentences[index].text)[:_OF_SENTENCE] or [_UNKNOWN]
        needed = is_new_section * len(heading_tokens) + len(before) + len(own)
        if not windows or len(windows[-1].tokens) + needed >= WINDOW:
            windows.append(Window([_FIRST], []))
        tokens, spans = windows[-1]
        if is_new_section or not spans:
            tokens += heading_tokens
        tokens += before + own
        spans.append((len(tokens) - len(own), len(tokens)))
    return [Window([*tokens, _LAST], spans) for tokens, spans in windows]


def _structure(cluster: Cluster, sentences: Ints) -> Iterator[tuple[str, str]]:
    """For each sentence, its heading or title, and what a reader sees directly before it."""
    places = layout(cluster)
    is_after_gap = np.diff(sentences, prepend=-1) > 1
    opens_document = np.diff(cluster.document_of[sentences], prepend=-1) > 0
    is_new_speaker = np.diff(places.speaker[sentences], prepend=0) != 0
    for at, index in enumerate(sentences.tolist()):
        sentence = cluster.sentences[index]
        document = cluster.documents[sentence.document]
        speaker = places.speakers[places.speaker[index]]
        marks = []
        if opens_document[at]:
            marks.append(f"§ {document.author} :" if document.author else "§")
        if is_after_gap[at]:
            marks.append("…")
        if places.opens_paragraph[index]:
            marks.append("•" if places.list_item[index] else "¶")
        if speaker and is_new_speaker[at] and not sentence.text.startswith(speaker):
            marks.append(f"{speaker} :")
        yield places.headings[places.section[index]] or document.title or "", " ".join(marks)
