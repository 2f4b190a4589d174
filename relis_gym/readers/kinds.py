"""Which reader a file goes to. A reader's libraries are imported when its kind is first met."""

import re
from collections.abc import Callable
from importlib import import_module

from relis_gym.readers.source import Source
from relis_gym.support.errors import RelisError
from relis_gym.text.document import Document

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
    if suffix in _REFUSAL_OF_SUFFIX and suffix not in READERS:
        raise RelisError(_REFUSAL_OF_SUFFIX[suffix])


def reader_of(suffix: str, source: Source) -> Reader:
    if suffix == ".html" and _TELEGRAM_PAGE in source.data:
        return _module("chat_exports")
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
