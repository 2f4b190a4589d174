"""What a reader is given: a file's bytes, and their decoding.

chardet was right on 18 of 22 short samples, and charset-normalizer on 11. chardetng misread all 30
English samples with a lone `£` in cp1252. These are development figures.
"""

import codecs
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache

import webencodings

from relis_gym.support.errors import RelisError
from relis_gym.support.limits import ARCHIVED_FILES, UNPACKED_SIZE
from relis_gym.text.document import normalise_lines

_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
# The confidence by which another encoding must beat cp1252, which is by far the commonest. In a
# table, Macintosh text with a few curly quotes leads by little.
_LEAD_IN_TEXT = 0.04
_LEAD_IN_TABLE = 0.015


class OwnOutputError(RelisError):
    """The file is one of our reports. It is no input, and no mistake to leave it in a folder."""


class ArchiveLimitError(RelisError):
    """A limit that holds for an archive together with all that it holds."""


@dataclass
class Unpacked:
    """How much has come out of one archive, and out of the archives within it."""

    files: int = 0
    size: int = 0

    def add(self, files: int, size: int) -> None:
        self.files += files
        self.size += size
        try:
            UNPACKED_SIZE.check(self.size)
            ARCHIVED_FILES.check(self.files)
        except RelisError as error:
            raise ArchiveLimitError(error) from None


@dataclass(frozen=True)
class Source:
    name: str
    data: bytes
    column: str | None  # the text column, if this is a table
    warn: Callable[[str], None]  # for a part that had to be left out
    # For a message, an attachment or an archived file that cannot be read: its name, and why.
    skip: Callable[[str, RelisError], None] = lambda name, error: None
    depth: int = 0  # the number of archives and messages around it
    unpacked: Unpacked = field(default_factory=Unpacked)
    encoding: str | None = None  # the user's, for text that declares none
    charset: str | None = None  # that a message declares for this attachment

    def text(self, *, is_table: bool = False) -> str:
        """The decoded bytes, with `\\n` as the line end."""
        text = decode(self.data, self.charset, encoding=self.encoding, is_table=is_table)
        looks_like_utf8 = self.encoding and not self.data.isascii() and is_utf8(self.data)
        if looks_like_utf8 and text != decode(self.data):
            self.warn(f"read {self.name} as {self.encoding}, though it looks like UTF-8")
        return text

    def name_of(self, part: str) -> str:
        return f"{self.name}{'&' if self.depth else '#'}{part}"

    def warn_of_loss(self, kept: int, left_out: int, place: str) -> None:
        """Say so if over a third of the prose, counted in characters, was left out."""
        if 2 * left_out > kept > 0:
            share = left_out / (kept + left_out)
            self.warn(f"left out {share:.0%} of the prose of {self.name}: {place}")


def decode(
    data: bytes, *labels: str | None, encoding: str | None = None, is_table: bool = False
) -> str:
    """The text, with `\\n` as its line end. `labels` are charsets that a page or a mail declares.

    Editors save a page as UTF-8 and leave its label, so UTF-8 is always a candidate.
    """
    from chardet import EncodingEra, detect_all
    from chardet.registry import lookup_encoding

    declared = list(filter(lookup_encoding, filter(None, map(codec_of, labels))))
    if encoding and not declared and not data.startswith(_BYTE_ORDER_MARKS):
        return decode_line(data, encoding)
    spreadsheets = (EncodingEra.LEGACY_MAC | EncodingEra.DOS) * is_table
    guesses = detect_all(
        data,
        ignore_threshold=True,
        max_bytes=len(data) + 1,
        encoding_era=EncodingEra.ALL if declared else EncodingEra.MODERN_WEB | spreadsheets,
        include_encodings=(*declared, "utf-8", "utf-8-sig", "utf-16") if declared else None,
        # These rare ones would turn a Windows "don’t" into "donít", and "€" into a Hebrew letter.
        exclude_encodings=None if declared else ["mac-latin2", "cp856", "cp862"],
        no_match_encoding=declared[0] if declared else "cp1252",
        prefer_superset=True,
        compat_names=False,
    )
    lead = _LEAD_IN_TABLE * (b"\n" in data) if is_table else _LEAD_IN_TEXT  # a Macintosh writes CR
    best = max(guesses, key=lambda one: one["confidence"] + lead * (one["encoding"] == "cp1252"))
    if best["encoding"] is None:
        raise RelisError("it is a binary file of an unsupported kind")
    if not best["encoding"].startswith("utf"):
        _refuse_damaged_utf8(data)
    text = normalise_lines(data.decode(best["encoding"], errors="replace"))
    return text.rstrip("\x1a")  # old Windows tools end a file with Ctrl-Z


def _refuse_damaged_utf8(data: bytes) -> None:
    """One stray byte would have every accent of the file misread, and nobody told."""
    text = data.decode(errors="replace")
    beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
    if beyond_ascii >= 2 * text.count("\ufffd"):
        decode_line(data)


def is_utf8(data: bytes) -> bool:
    """Whether the bytes are valid UTF-8."""
    return data.decode(errors="ignore").encode() == data


@cache
def codec_of(label: str | None) -> str | None:
    """The codec that a browser takes a charset's label for, or else Python."""
    with suppress(LookupError, ValueError):
        encoding = webencodings.lookup(label or "")
        is_real = encoding and encoding.name not in {"replacement", "x-user-defined"}
        codec = encoding.codec_info if is_real else codecs.lookup(label or "")
        "a".encode(codec.name)  # refuses those that are not for text, such as base64
        return codec.name
    return None


def check_encoding(encoding: str | None) -> None:
    """Raise `RelisError` if no encoding of text has this name."""
    if encoding is not None and not (isinstance(encoding, str) and codec_of(encoding)):
        raise RelisError(f"unknown encoding {encoding!r}; give one such as utf-8, cp1250 or gbk")


def decode_line(line: bytes, encoding: str = "UTF-8") -> str:
    """Text whose encoding is known."""
    try:
        return normalise_lines(line.decode(codec_of(encoding) or encoding)).rstrip("\x1a")
    except UnicodeDecodeError as error:
        raise RelisError(f"as {encoding}, it has a damaged byte at offset {error.start}") from None
