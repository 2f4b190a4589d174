"""The documents of one file, whether it lies on disk, in an archive or in a message."""

import logging
import re
import sys
from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from relis_gym.readers.source import ArchiveLimitError, OwnOutputError, Source, decode
from relis_gym.support.errors import RelisError
from relis_gym.support.limits import FILE_SIZE, NESTING, SENTENCES, TEXT_SIZE
from relis_gym.text.dates import date_in_name, date_in_opening
from relis_gym.text.document import Document

logger = logging.getLogger(__name__)


class Reading(NamedTuple):
    """All that came of a file, in a form that another process can hand back."""

    documents: list[Document]
    warnings: list[str]
    skipped: list[tuple[str, RelisError]]  # the file itself, or parts of it


def read_file(
    path: Path, name: str, *, column: str | None, encoding: str | None, own_summaries: bool
) -> Reading:
    """A file's documents, with its warnings and whatever had to be skipped."""
    reading = Reading([], [], [])

    def skip(name: str, error: RelisError) -> None:
        reading.skipped.append((name, error.with_traceback(None)))

    try:
        refuse_unsupported(path.suffix.lower())
        shown = "stdin" if name == "-" else name
        data = read_bytes(path)
        source = Source(shown, data, column, reading.warnings.append, skip, encoding=encoding)
        reading.documents.extend(_read(source, path.suffix.lower(), own_summaries=own_summaries))
    except RelisError as error:
        skip(name, error)
    return reading


def read_content(name: str, text: str, column: str | None = None) -> list[Document]:
    """The documents that a file of this name would hold, if `text` were saved in it."""
    suffix = PurePosixPath(name).suffix.lower()
    try:
        refuse_unsupported(suffix)
        source = Source(name, text.encode(errors="replace"), column, logger.warning)
        return _read(source, suffix, own_summaries=True)
    except RelisError as error:
        raise RelisError(f"cannot read {name}: {error}") from error


def within(outer: Source, part: str, data: bytes) -> Source:
    """A file or a message that `outer` holds as `part`."""
    try:
        NESTING.check(outer.depth + 1)
    except RelisError as error:
        raise ArchiveLimitError(error) from None
    return replace(outer, name=outer.name_of(part), data=data, depth=outer.depth + 1)


def read_within(outer: Source, part: str, data: bytes) -> list[Document]:
    """The documents of a file in another, cited through it. `part` ends in the file's name."""
    suffix = PurePosixPath(part).suffix.lower()
    refuse_unsupported(suffix)
    return [
        replace(
            document,
            source=outer.name,
            part="&".join(filter(None, [part, document.part])),
            date=document.date or date_in_opening(document.text) or date_in_name(part),
        )
        for document in _read(within(outer, part, data), suffix, own_summaries=False)
    ]


def _read(source: Source, suffix: str, *, own_summaries: bool) -> list[Document]:
    if is_own_output(source.data):
        if not own_summaries:
            raise OwnOutputError("it is a file that relis wrote")
        source = replace(source, encoding=None)
    try:
        reader = read_own_page if is_own_page(source.data) else reader_of(suffix, source)
        documents = reader(source)
    except RelisError:
        raise
    except MemoryError:
        raise RelisError("there is too little memory to read it") from None
    except Exception as error:  # one file must not take its folder with it
        raise RelisError(f"its reader failed with {type(error).__name__}: {error}") from error
    TEXT_SIZE.check(sum(len(document.text) for document in documents))
    SENTENCES.check(len(documents))
    if not any(document.text.strip() for document in documents):
        raise RelisError("it holds no text to summarise")
    return documents


def is_visible(name: str) -> bool:
    """Whether a name is no hidden file, backup, lock file or system's litter."""
    litter = name.lower() in {"__macosx", "__pycache__", "desktop.ini", "thumbs.db"}
    return not (litter or name.startswith((".", "~$")) or name.endswith("~"))


def read_bytes(path: Path) -> bytes:
    """A file's bytes, or for `-` those of standard input, within the size limit."""
    try:
        if str(path) == "-":
            if sys.stdin is None:
                raise RelisError("standard input is closed")
            data = sys.stdin.buffer.read(FILE_SIZE.most + 1)
        else:
            FILE_SIZE.check(path.stat().st_size)
            with path.open("rb") as file:  # a pipe has no size to ask for
                data = file.read() if path.is_file() else file.read(FILE_SIZE.most + 1)
    except OSError as error:
        raise RelisError(error.strerror or str(error)) from error
    FILE_SIZE.check(len(data))
    return data


# Our own summaries, which would count as one more source for what they quote.
#
# They are known by their form, which those of every release have, so they need no mark. A web page
# holds its sources too, and only the sentences that it chose count as its text.

_OWN_OPENING = 20_000  # bytes
_LARGEST = 5_000_000
_JSON = re.compile(
    rb'\{\s*"(?:summary|groups)":(?=.*"utility":)(?=.*"sentences":)'
    rb'|\{.{0,2000}?(?<!\\)"format":\s*"relis-[a-z-]+"',
    re.S,
)
# The header of the chosen sentences, or the columns that are added to a table's own.
_CSV = re.compile(
    rb"(?:group[,;])?sentence[,;]scope[,;]source[,;]support[,;]among\b"
    rb"|.*[,;](?:relis )*themes[,;](?:relis )*stance[,;](?:relis )*source\r?\n"
)
_CITATION = re.compile(rb"^\[\^?\d+\]:? .*, characters \d+-\d+", re.M)
_OUR_LINE = re.compile(
    rb"\[\^?\d+\]:? |#|=+$|relis: |(?:Also in|In) this group: |Query: |(?:- )?Replaces: "
    rb"|.*\[\^?\d+\](?: \*?\(.*)?$"  # a sentence with its mark
    rb"|.*\(\d[^()]*\)$"  # a group's title and size
)
_PAGE = re.compile(
    rb'(?=<).*?(?:<meta name="?generator"? content="?relis-gym'
    rb'|<p class="?note"?>[^<]*Every sentence is verbatim and links to its place\.)',
    re.S,
)
# Before release 0.3, a chosen sentence was the whole of its paragraph.
_CHOSEN = "//ol[@class='sentences']/li/p[not(span[@class='quote'])] | //span[@class='quote']"
_SKIPPED_FILES = re.compile(rb"^## Skipped files\s+(?:- .*\n)+", re.M)


def is_own_page(data: bytes) -> bool:
    """Whether it is a summary that we wrote as a web page."""
    return _PAGE.match(_as_ascii(data[: 2 * _OWN_OPENING])) is not None


def read_own_page(source: Source) -> list[Document]:
    """The chosen sentences, each as a paragraph."""
    from relis_gym.readers.markup import parse  # which loads lxml

    chosen = parse(decode(source.data)).xpath(_CHOSEN)
    texts = dict.fromkeys(sentence.text_content() for sentence in chosen)
    return [Document("\n\n".join(texts), source.name)]


def is_own_output(data: bytes) -> bool:
    """Whether it is a summary that we wrote, in any format."""
    opening = _as_ascii(data[:_OWN_OPENING])
    if opening.startswith(b"{"):
        return _JSON.match(_as_ascii(data[:_LARGEST])) is not None
    if _CSV.match(opening) or is_own_page(data):
        return True
    if b"1]" not in opening or len(data) > _LARGEST:
        return False
    text = _SKIPPED_FILES.sub(b"", _as_ascii(data))
    if not _CITATION.search(text):
        return False
    # Someone's report that quotes a summary is still a source.
    others = [line for line in map(bytes.strip, text.split(b"\n")) if not _OUR_LINE.match(line)]
    return 3 * sum(map(len, others)) < len(text)


def _as_ascii(data: bytes) -> bytes:
    """PowerShell redirects into UTF-16. Its ASCII characters are all that matter here."""
    return data.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \r\n")


# Which reader a file goes to. A reader's libraries are imported when its kind is first met.

Reader = Callable[[Source], list[Document]]


def _module(name: str) -> Reader:
    return lambda source: import_module(f"{__package__}.{name}").read(source)


_SUFFIXES_OF_MODULE = {
    "archives": ".zip",
    "tables.delimited": ".csv .tab .tsv",
    "html": ".htm .html .xhtml",
    "mail": ".eml .mbox .mbx",
    "mail.outlook": ".msg",
    "markdown": ".markdown .md",
    "epub": ".epub",
    "office.open_document": ".odp .odt .otp .ott",
    "office.rtf": ".rtf",
    "pdf": ".pdf",
    "pictures": ".bmp .gif .jpeg .jpg .png .tif .tiff .webp",
    "office.slides": ".potx .ppsx .pptm .pptx",
    "rst": ".rst",
    "subtitles": ".sbv .srt .vtt",
    "tables.records": ".json .jsonl .ndjson",
    "office.word": ".docm .docx .dotm .dotx",
    "tables.workbooks": ".ods .xls .xlsb .xlsm .xlsx",
}
READERS: dict[str, Reader] = {
    suffix: _module(name)
    for name, listed in _SUFFIXES_OF_MODULE.items()
    for suffix in listed.split()
}
_BUILT_IN = dict(READERS)

# For a file without a known extension, and for standard input.
_MODULE_OF_OPENING = {
    rb"%PDF-": "pdf",
    rb"\{\\rtf": "office.rtf",
    rb"\x89PNG|\xff\xd8\xff|II\*\x00|MM\x00\*": "pictures",
    rb"PK\x03\x04": "office",
    rb"(?i:(?:<\?xml[^>]*>\s*)?(?:<!--[^>]*>\s*)*<(?:!doctype html|html))": "html",
    rb"WEBVTT\b|1\s+\d\d:\d\d:\d\d,\d+ --> ": "subtitles",
    rb"From (?:.*\d:\d\d.*|\S*\s*)\n[\w-]+: |(?:Delivered-To|Return-Path): ": "mail",
}
_OPENING = 512  # bytes
_TELEGRAM_PAGE = b'<div class="message default clearfix'

_UNSUPPORTED = {
    ".doc": "old Word files are not supported; save it as .docx",
    ".pps .ppt": "old PowerPoint files are not supported; save it as .pptx",
    ".pages .wpd": "{} files are not supported; save it as .docx",
    ".key": "{} files are not supported; save it as .pptx",
    ".numbers .parquet": "{} files are not supported; save it as .xlsx or .csv",
    ".ost .pst": "Outlook's {} files are not supported; save the mail as .eml or .mbox",
    ".mht .mhtml .webarchive": "{} files are not supported; save the page as .html",
    ".ass .ssa .ttml": "{} subtitles are not supported; save them as .srt or .vtt",
    ".djvu .mobi .one .ps .xps": "{} files are not supported; save it as PDF or text",
    ".7z .bz2 .gz .rar .tar .tgz .xz": "{} archives are not supported; unpack it first",
    ".avif .heic .heif": "{} pictures are not supported; save it as .jpg or .png",
    ".m4a .mkv .mov .mp3 .mp4 .ogg .wav .webm": (
        "recordings are not supported; give its transcript as .vtt, .srt or text"
    ),
    ".css .ipynb .js .py .svg .toml .xml .yaml .yml": (
        "{} files are not supported; save the prose as text, Word or PDF"
    ),
}
_REFUSAL_OF_SUFFIX = {
    suffix: refusal.format(suffix)
    for listed, refusal in _UNSUPPORTED.items()
    for suffix in listed.split()
}
_SUFFIX_OF_OPENING = {b"\x1f\x8b": ".gz", b"\xfd7zXZ": ".xz"}


def has_own_readers() -> bool:
    """Whether a program has changed `READERS`, which no other process would know."""
    return READERS != _BUILT_IN


def refuse_unsupported(suffix: str) -> None:
    """Raise for a known kind of file that has no reader, and say how to convert it."""
    if suffix in _REFUSAL_OF_SUFFIX and suffix not in READERS:
        raise RelisError(_REFUSAL_OF_SUFFIX[suffix])


def reader_of(suffix: str, source: Source) -> Reader:
    """The reader for this suffix, or else for what the file's first bytes show."""
    if suffix == ".html" and _TELEGRAM_PAGE in source.data:
        return import_module(f"{__package__}.chats").read_telegram_page
    if suffix in READERS:
        return READERS[suffix]
    opening = source.data[:_OPENING].removeprefix(b"\xef\xbb\xbf").lstrip()
    for magic, true_suffix in _SUFFIX_OF_OPENING.items():
        if opening.startswith(magic):
            refuse_unsupported(true_suffix)
    for pattern, name in _MODULE_OF_OPENING.items():
        if re.match(pattern, opening):
            return _module(name)
    if source.column and source.name == "stdin":
        return _module("tables.delimited")
    return _module("plain")
