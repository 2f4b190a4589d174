"""The lines of a file that may be compressed, without holding it in memory."""

import gzip
import lzma
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path
from typing import Any

from relis_gym.readers.source import decode
from relis_gym.support.errors import RelisError
from relis_gym.support.limits import FILE_SIZE

_DECOMPRESSORS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"\xfd7zXZ\0": lzma.open}
_OPENING = 4096
_OTHER_KINDS = {
    b"PAR1": "a Parquet file",
    b"\xff\xff\xff\xff": "an Arrow file",
    b"PK\3\4": "a zip archive or a workbook",
    b"BZh9": "compressed with bzip2",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard",
}


def plain_suffix(path: Path) -> str:
    """`.csv` for both `a.csv` and `a.CSV.gz`."""
    return Path(path.name.lower().removesuffix(".gz").removesuffix(".xz")).suffix


@contextmanager
def _unpacked(path: Path) -> Iterator[BufferedReader]:
    """Goes by content, since browsers unpack a download and leave its name."""
    try:
        with path.open("rb") as file:
            opening = file.peek(_OPENING)
            for magic, decompress in _DECOMPRESSORS.items():
                if opening.startswith(magic):
                    with BufferedReader(decompress(file)) as stream:
                        yield stream
                    return
            yield file
    except (EOFError, gzip.BadGzipFile, lzma.LZMAError, zlib.error) as error:
        raise RelisError(f"{path} is damaged or cut short ({error})") from error
    except OSError as error:
        raise RelisError(f"cannot read {path}: {error.strerror or error}") from error


def read_lines(path: Path) -> Iterator[bytes]:
    """Every line with its end. One line is held to the size limit of a file, once unpacked."""
    with _unpacked(path) as file:
        opening = file.peek(_OPENING)
        for magic, kind in _OTHER_KINDS.items():
            if opening.startswith(magic):
                raise RelisError(f"{path} is {kind}: save it as JSON Lines, plain, .gz or .xz")
        wide = b"\0" in opening  # UTF-16, in which the byte of a line feed need not be one
        if wide or (b"\r" in opening and b"\n" not in opening):
            data = file.read(FILE_SIZE.most + 1)
            try:
                FILE_SIZE.check(len(data))
                text = decode(data)
            except RelisError as error:
                raise RelisError(f"cannot read {path}: {error}") from error
            yield from text.encode(errors="replace").splitlines(keepends=True)
            return
        size = 0  # blank lines count towards the next, or a small archive could hold us for hours
        for number, line in enumerate(iter(lambda: file.readline(FILE_SIZE.most + 1), b""), 1):
            size += len(line)
            if size > FILE_SIZE.most:
                FILE_SIZE.check(size, f"line {number} of {path}")
            if not line.isspace():
                size = 0
            yield line


def numbered_lines(path: Path) -> Iterator[tuple[int, bytes]]:
    """The lines that are not blank."""
    for number, line in enumerate(read_lines(path), 1):
        if line.removeprefix(b"\xef\xbb\xbf").strip(b" \t\r\n\x1a"):
            yield number, line
