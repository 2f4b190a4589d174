"""What a reader is given: a file's bytes, and their decoding.

chardet was right on 18 of 22 short samples, and charset-normalizer on 11. chardetng misread all 30
English samples with a lone `£` in cp1252. These are development figures.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import webencodings

from relis_gym.support.errors import RelisError
from relis_gym.support.limits import ARCHIVED_FILES, UNPACKED_SIZE
from relis_gym.text.document import normalise_lines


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

    def name_of(self, part: str) -> str:
        return f"{self.name}{'&' if self.depth else '#'}{part}"

    def warn_of_loss(self, kept: int, left_out: int, place: str) -> None:
        """Say so if over a third of the prose, counted in characters, was left out."""
        if 2 * left_out > kept > 0:
            share = left_out / (kept + left_out)
            self.warn(f"left out {share:.0%} of the prose of {self.name}: {place}")


def decode(data: bytes, label: str | None = None) -> str:
    """The text, with `\\n` as its line end. `label` is the charset that a page or a mail declares.

    Editors save a page as UTF-8 and leave its label, so UTF-8 is always a candidate.
    """
    import chardet

    declared = codec_of(label)
    encoding = chardet.detect(
        data,
        max_bytes=len(data) + 1,
        include_encodings=(declared, "utf-8", "utf-8-sig", "utf-16") if declared else None,
        # These rare ones would turn a Windows "don’t" into "donít", and "½" into "œ".
        exclude_encodings=["mac-latin2", "iso8859-15", "iso8859-16"],
        no_match_encoding=declared or "cp1252",
        prefer_superset=True,
        compat_names=False,
    )["encoding"]
    if encoding is None:
        raise RelisError("it is a binary file of an unsupported kind")
    if not encoding.startswith("utf"):
        _refuse_damaged_utf8(data)
    text = normalise_lines(data.decode(encoding, errors="replace"))
    return text.rstrip("\x1a")  # old Windows tools end a file with Ctrl-Z


def _refuse_damaged_utf8(data: bytes) -> None:
    """One stray byte would have every accent of the file misread, and nobody told."""
    text = data.decode(errors="replace")
    beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
    if beyond_ascii >= 2 * text.count("\ufffd"):
        decode_line(data)


def codec_of(label: str | None) -> str | None:
    """The codec that a browser takes a charset's label for."""
    encoding = webencodings.lookup(label or "")
    is_real = encoding and encoding.name not in {"replacement", "x-user-defined"}
    return encoding.codec_info.name if is_real else None


def decode_line(line: bytes) -> str:
    """A line that is known to be UTF-8."""
    try:
        return normalise_lines(line.decode()).rstrip("\x1a")
    except UnicodeDecodeError as error:
        raise RelisError(f"it is UTF-8 with a damaged byte at offset {error.start}") from None
