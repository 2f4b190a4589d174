"""What a reader is given: a file's bytes, and their decoding."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import webencodings

from relis_gym.support.errors import RelisError
from relis_gym.text.document import normalise_lines

# What people's programs save. Each rarer encoding would only be one more way to misread these.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{page}" for page in (874, 932, 949, *range(1250, 1258))),
    *("big5hkscs", "euc_jis_2004", "gb18030", "iso2022_jp_2", "iso8859-2", "koi8-r"),
)
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19\x1b]")
_OPENING = 1024  # bytes


class OwnOutputError(RelisError):
    """The file is one of our reports. It is no input, and no mistake to leave it in a folder."""


@dataclass(frozen=True)
class Source:
    name: str
    data: bytes
    column: str | None  # the text column, if this is a table
    warn: Callable[[str], None]  # for a part that had to be left out

    def warn_of_loss(self, kept: int, left_out: int, place: str) -> None:
        """Say so if over a third of the prose, counted in characters, was left out."""
        if 2 * left_out > kept > 0:
            share = left_out / (kept + left_out)
            self.warn(f"left out {share:.0%} of the prose of {self.name}: {place}")


def decode(data: bytes, label: str | None = None) -> str:
    """The text, with `\\n` as its line end. `label` is a page's or a mail's charset."""
    # chardet would say UTF-8 too, but only after a tenth of a second spent loading its models.
    if not _CONTROL.search(data, 0, _OPENING):
        with suppress(UnicodeDecodeError):
            return _tidy(data.decode())
    encoding = webencodings.lookup(label or "")
    if encoding and (encoding.name != "utf-8" or _is_mostly_utf8(data)):
        return _tidy(webencodings.decode(data, encoding)[0])
    return _tidy(decode_with_chardet(data))


def decode_with_chardet(data: bytes) -> str:
    import chardet

    found = chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS, compat_names=False
    )
    if found["encoding"] is None:
        raise RelisError("it is a binary file of an unsupported kind")
    # One stray byte would have every accent of a UTF-8 file misread, and nobody told.
    is_utf8 = not found["encoding"].startswith("utf") and _is_mostly_utf8(data)
    try:
        return data.decode("utf-8" if is_utf8 else found["encoding"])
    except UnicodeDecodeError as error:
        raise RelisError(
            f"it is {error.encoding.upper()} with a damaged or foreign byte at offset {error.start}"
        ) from None


def _is_mostly_utf8(data: bytes) -> bool:
    text = data.decode(errors="replace")
    beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
    return beyond_ascii >= 2 * text.count("\ufffd") > 0


def _tidy(text: str) -> str:
    return normalise_lines(text).rstrip("\x1a")  # old Windows tools end a file with Ctrl-Z
