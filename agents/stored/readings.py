"""Finds the sentences that a policy of format 1 or 2 numbered, of which it holds only a digest.

Files are read otherwise now, so several readings are tried. The digest confirms the right one,
and a wrong guess here can therefore lose a summary but never give another.
"""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, chain, combinations, groupby, islice, pairwise

from relis_gym.agents.stored.files import plain_text, suffix_of
from relis_gym.agents.stored.markdown import markdown_of_format
from relis_gym.agents.stored.record import warn
from relis_gym.agents.stored.splitters import sentences_of_format
from relis_gym.agents.stored.turns import turns_in_format_2
from relis_gym.data.cluster import Cluster
from relis_gym.text.document import Document, Passage, Sentence
from relis_gym.text.structure import with_structure

# What each release made of a file, by its suffix. It read any other as plain text.
_PICTURES = ".bmp .gif .jpeg .jpg .png .tif .tiff .webp"
_UNREAD = f"{_PICTURES} .epub .json .msg .odp .odt .otp .ott .rtf .zip"
_FORMATTED = ".csv .docm .docx .dotm .dotx .htm .html .jsonl .ndjson .pdf .tsv .xhtml"
_OFFICE = ".ods .potx .ppsx .pptm .pptx .xls .xlsb .xlsm .xlsx"
_UNREAD_IN = {1: f"{_UNREAD} {_OFFICE}".split(), 2: _UNREAD.split()}
_FORMATTED_IN = {
    1: _FORMATTED.split(),
    2: f"{_FORMATTED} {_OFFICE} .eml .mbox .mbx .srt .tab .vtt".split(),
}
_MARKDOWN = (".markdown", ".md")
_ATTACHED = re.compile(r"(?:^|&)attachment=")
_MOST_TRIES = 100_000
_MOST_HASHED = 500_000_000  # bytes, which take about a second


def earlier_cluster(version: int, digest: str, today: Cluster) -> Cluster | None:
    """The cluster with this digest, if the release with this format made it of the same files."""
    readings = _readings(version, today)
    likeliest = next(readings)
    for cluster in chain([likeliest, today], readings):
        if _digest(cluster.sentences) == digest:
            return cluster
    if may_be_read_otherwise(version, today) and (fewer := _with_gaps(likeliest, digest)):
        warn("the text has paragraphs that it lacked when this policy was fitted")
        return replace(likeliest, sentences=fewer)
    return None


def may_be_read_otherwise(version: int, cluster: Cluster) -> bool:
    """Whether it has a file whose earlier text can only be guessed at."""
    guessed = {*_FORMATTED_IN[version], *_MARKDOWN}
    return any(suffix_of(document.source) in guessed for document in cluster.documents)


def _readings(version: int, today: Cluster) -> Iterator[Cluster]:
    """Today's text less what was not read then, and the files themselves where that is simple."""
    trimmed = [
        _without_rows(version, document)
        for document in today.documents
        if suffix_of(document.source) not in _UNREAD_IN[version]
        and not _ATTACHED.search(document.part or "")
    ]
    reread = [
        document
        for source, parts in groupby(trimmed, key=lambda document: document.source)
        for document in _reread(version, source, list(parts))
    ]
    for language in dict.fromkeys([today.language, "en", "und"]):  # it was detected otherwise
        for documents in (trimmed, reread) if reread != trimmed else (trimmed,):
            sentences = sentences_of_format(version, documents, language)
            spoken = tuple(_with_its_speakers(with_structure(d, language)) for d in documents)
            yield replace(today, documents=spoken, sentences=sentences, language=language)


def _without_rows(version: int, document: Document) -> Document:
    """Format 2 read a table's wordy cells, which now follow their row. Format 1 read none."""
    rows = {passage.start for passage in document.passages if passage.table_row}
    if not rows:
        return document
    text = row = ""
    passages = []
    for paragraph in re.finditer(r"(?s)\S.*?(?=\n\n|\Z)", document.text):
        if paragraph.start() in rows:
            row = paragraph[0]
        elif version > 1 or paragraph[0] not in row:
            passages.append(document.passage_at(paragraph.start())._replace(start=len(text)))
            text += f"{paragraph[0]}\n\n"
    return replace(document, text=text.rstrip(), passages=tuple(passages))


def _reread(version: int, source: str, today: list[Document]) -> list[Document]:
    """A file that was read as Markdown or as plain text, as mail and captions once were."""
    text = None if suffix_of(source) in _FORMATTED_IN[version] else plain_text(source)
    if text is None:
        return today
    if suffix_of(source) in _MARKDOWN:
        return [replace(markdown_of_format(version, text, source), date=today[0].date)]
    if version > 1:
        text = re.sub("\xad\n?", "", text)
    return today if text == today[0].text else [Document(text, source)]


def _with_its_speakers(document: Document) -> Document:
    """Rewards and rules treat speech apart, and other lines are taken for turns now."""
    if document.page_starts or any(passage.time for passage in document.passages):
        return document
    turns = {turn.label: turn.speaker for turn in turns_in_format_2(document.text)}
    passages: list[Passage] = []
    speaker = None
    for start in sorted({*turns, *(passage.start for passage in document.passages)}):
        speaker = turns.get(start, speaker)
        passages.append(document.passage_at(start)._replace(start=start, speaker=speaker))
    return replace(document, passages=tuple(passages))


def _lines(sentences: Sequence[Sentence]) -> list[bytes]:
    return [f"{s.document} {s.text}\n".encode(errors="surrogatepass") for s in sentences]


def _digest(sentences: Sequence[Sentence]) -> str:
    return hashlib.sha256(b"".join(_lines(sentences))).hexdigest()[:32]


def _with_gaps(cluster: Cluster, digest: str) -> tuple[Sentence, ...]:
    """Its sentences less some paragraphs: readers once missed text boxes, answers and the like."""
    sentences = cluster.sentences
    lines = _lines(sentences)
    whole = b"".join(lines)
    offsets = [0, *accumulate(map(len, lines))]
    openings = [
        index
        for index, (a, b) in enumerate(pairwise(sentences), 1)
        if a.document != b.document or "\n" in cluster.documents[a.document].text[a.end : b.start]
    ]
    tries = min(_MOST_TRIES, _MOST_HASHED // (len(whole) + 1))
    for gaps in islice(_gaps([0, *openings, len(sentences)]), tries):
        kept = list(zip([0, *gaps[1::2]], [*gaps[::2], len(sentences)], strict=True))
        rest = b"".join(whole[offsets[first] : offsets[last]] for first, last in kept)
        if hashlib.sha256(rest).hexdigest()[:32] == digest:
            return tuple(chain.from_iterable(sentences[first:last] for first, last in kept))
    return ()


def _gaps(cuts: list[int]) -> Iterator[tuple[int, ...]]:
    """The start and end of one gap, shortest first, and then those of two and of three."""
    for paragraphs in range(1, len(cuts)):
        yield from zip(cuts, cuts[paragraphs:], strict=False)
    yield from combinations(cuts, 4)
    yield from combinations(cuts, 6)
