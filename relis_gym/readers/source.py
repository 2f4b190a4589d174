"""A file's bytes, and their decoding as people really save text."""

import codecs
import re
from collections.abc import Callable
from dataclasses import dataclass

from relis_gym.support.errors import RelisError
from relis_gym.text.document import normalise_lines

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_CONTROL = re.compile(r"[\x00-\x06\x0e-\x19]")
_SAMPLE = 8192


@dataclass(frozen=True)
class Source:
    name: str
    data: bytes
    column: str | None  # the text column, if this is a table
    warn: Callable[[str], None]  # for a part that had to be left out


def sniff_encoding(data: bytes) -> str | None:
    """The encoding that a byte order mark, or the zero bytes of UTF-16, give away."""
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    even, odd = data[:_SAMPLE:2], data[1:_SAMPLE:2]
    if 10 * odd.count(0) > len(odd) > 50 * even.count(0):
        return "utf-16-le"
    if 10 * even.count(0) > len(even) > 50 * odd.count(0):
        return "utf-16-be"
    return None


def decode(data: bytes, declared: str | None = None) -> str:
    """Try the marked encoding, UTF-8, then `declared` or cp1252. Detectors misjudge short texts."""
    marked = sniff_encoding(data)
    try:
        text = data.decode(marked or "utf-8")
    except UnicodeDecodeError as error:
        if marked:
            raise RelisError(f"it is not valid {marked} text at byte {error.start}") from None
        text = _decode_legacy(data, declared, error.start)
    _refuse_binary(text)
    return normalise_lines(text).rstrip("\x1a")  # old Windows tools end a file with Ctrl-Z


def _refuse_binary(text: str) -> None:
    sample = text[:_SAMPLE]
    if len(_CONTROL.findall(sample)) > max(2, len(sample) // 50):
        raise RelisError("it is a binary file of an unsupported kind")


def _decode_legacy(data: bytes, declared: str | None, first_bad_byte: int) -> str:
    _refuse_binary(data[:_SAMPLE].decode("latin-1"))
    as_utf8 = data.decode("utf-8", "replace")
    bad = as_utf8.count("\ufffd")
    if len(as_utf8) - len(as_utf8.encode("ascii", "ignore")) > 2 * bad:
        raise RelisError(f"it is UTF-8 with a damaged or foreign byte at offset {first_bad_byte}")
    try:
        # Western text has an accent here and there; other code pages are mostly high bytes.
        if declared or 3 * bad < len(data):
            return data.decode(declared or "cp1252")
    except (UnicodeError, LookupError):
        pass
    raise RelisError("its encoding is not UTF-8, UTF-16 or cp1252; save it as UTF-8")
