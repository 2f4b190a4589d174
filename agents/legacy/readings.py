"""Finds the sentences that a policy of format 1 or 2 numbered, of which it holds only a digest.

Files are read otherwise now, so several readings are tried. The digest confirms the right one,
and a wrong guess here can therefore lose a summary but never give another.
"""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, chain, combinations, groupby, islice, pairwise, takewhile
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from relis_gym.agents.legacy.splitters import (
    count_entries,
    is_bibliography_heading,
    sentences_of_format,
    turns_in_format_2,
)
from relis_gym.agents.record import warn
from relis_gym.data.cluster import Cluster
from relis_gym.text.document import Document, Passage, Sentence
from relis_gym.text.structure import with_structure

_FRONT_MATTER = re.compile(r"\A\s*(---|\+\+\+)[ \t]*\n[\w\"-]+ *[:=].*?\n\1[ \t]*\n", re.S)
_NOTES = {
    1: re.compile(r"^\[\^[^\]\n]+\]:.*$|\[\^[^\]\n]+\]", re.M),
    2: re.compile(
        r"^\[\^[^\[\]\s]+\]:.*(?:\n+(?: {4}|\t).*|\n[^\s#\[].*)*|\[\^[^\[\]\s]+\]"
        r"|^(?:> *\[![A-Za-z]+\].*|:::.*)$",
        re.M,
    ),
}
_STRUCK_OUT = re.compile(r"~~[^~\n]+~~")
_SENTENCE_END = re.compile(r"[.!?。！？؟।…][\"”’»')\]]*$|[a-z]{3}[.!?] [A-Z]|。")


class _Block(NamedTuple):
    text: str
    heading: int  # its level, or 0
    list_item: bool


def markdown_of_format(version: int, markup: str, source: str) -> Document:
    """Its paragraphs as that release read them, apart from any HTML, with blank lines between."""
    markup = _NOTES[version].sub("", _FRONT_MATTER.sub("", markup.replace("\xa0", " ")))
    blocks = list(_blocks(version, markup if version == 1 else _STRUCK_OUT.sub("", markup)))
    title = blocks[0].text if blocks and blocks[0].heading else None
    text = ""
    heading = None
    passages = []
    for block in _outside_bibliographies(version, blocks):
        if block.heading:
            heading = block.text
        else:
            passages.append(Passage(len(text), heading, block.list_item))
            text += f"{block.text}\n\n"
    return Document(text.rstrip(), source, title=title, passages=tuple(passages))


def _blocks(version: int, markup: str) -> Iterator[_Block]:
    depth = 0  # in lists
    for opening, token in pairwise(MarkdownIt().enable(["table", "strikethrough"]).parse(markup)):
        depth += token.nesting * (token.tag == "li")
        text, linked = _text_and_links(token)
        heading = int(opening.tag[1]) if opening.type == "heading_open" else 0
        is_prose = version > 1 and bool(_SENTENCE_END.search(text)) and len(text.split()) >= 5
        if opening.type in {"td_open", "th_open"}:
            is_wordy = version > 1 and sum(map(str.isalpha, text[:200].split())) >= 8
            if not (is_prose or is_wordy):
                continue
        is_menu = 5 * linked >= 4 * len(text) and not (heading or is_prose)
        if text and not is_menu:
            yield _Block(text, heading, depth > 0)


def _text_and_links(inline: Token) -> tuple[str, int]:
    """The text, and how many of its characters are in links."""
    text = ""
    linked = 0
    for token in inline.children or ():
        if token.type in {"text", "code_inline"}:
            text += token.content
        elif token.tag == "br":
            text += " "
        elif token.tag == "a":
            linked -= token.nesting * len(text)
    return " ".join(text.split()), linked


def _outside_bibliographies(version: int, blocks: list[_Block]) -> Iterator[_Block]:
    place = 0
    while place < len(blocks):
        block = blocks[place]
        place += 1
        if not is_bibliography_heading(block.text) or (version > 1 and block.list_item):
            yield block
        elif version == 1:
            while place < len(blocks) and not 0 < blocks[place].heading <= (block.heading or 6):
                place += 1
        else:
            section = takewhile(lambda later: not later.heading, blocks[place:])
            place += count_entries(later.text for later in section)
            yield block._replace(heading=2)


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
_ONCE_READ_WITH_MARKUP = (".json", ".rst", ".txt")  # chats, and reStructuredText
_MOST_TRIES = 100_000
_MOST_HASHED = 500_000_000  # bytes, which take about a second


def suffix_of(source: str) -> str:
    """In lower case, with its dot."""
    return Path(source).suffix.lower()


def plain_text(source: str) -> str | None:
    """None if the source names no file that can be read."""
    try:
        if not Path(source).is_file():
            return None
        data = Path(source).read_bytes()
    except (OSError, ValueError):
        return None
    # Decoded as release 0.1 did, whatever a detector would make of it now.
    try:
        text = data.decode("utf-16" if data[:2] in {b"\xff\xfe", b"\xfe\xff"} else "utf-8-sig")
    except UnicodeDecodeError:
        text = data.decode("cp1252", "replace")
    return re.sub(r"\r\n?", "\n", text).rstrip("\x1a")


def with_markup(cluster: Cluster) -> Cluster:
    """Those of its files that release 0.3 read as plain text, markup and all, without sentences."""
    sources = dict.fromkeys(document.source for document in cluster.documents)
    files = tuple(
        Document(plain_text(source) or "", source)
        for source in sources
        if suffix_of(source) in _ONCE_READ_WITH_MARKUP
    )
    return replace(cluster, documents=files, sentences=())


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
