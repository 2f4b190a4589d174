"""Versioned files that survive a crash: atomic writes, plain arrays and append-only rows."""

import json
import os
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from relis_gym.support.errors import RelisError
from relis_gym.support.limits import UNPACKED_SIZE

PathLike = str | os.PathLike[str]
Arrays = Mapping[str, NDArray[Any]]

_UNREADABLE = (
    AttributeError,
    EOFError,
    LookupError,
    RuntimeError,
    TypeError,
    ValueError,
    zipfile.BadZipFile,
    zlib.error,
)


def check_writable(path: PathLike) -> None:
    """Fail before long work, not after it."""
    path = Path(path)
    if path.exists() and not path.is_file():
        raise RelisError(f"cannot write {path}: it is a folder or a device, not a file")
    if not path.parent.is_dir():
        raise RelisError(f"cannot write {path}: the folder {path.parent} does not exist")
    if not os.access(path.parent, os.W_OK):
        raise RelisError(f"cannot write {path}: its folder is read-only")


def write_atomically(path: PathLike, data: bytes) -> None:
    check_writable(path)
    path = Path(path).resolve()
    scratch = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with scratch.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def exclusive(path: PathLike) -> Iterator[None]:
    """Refuse to share a file with another run. The system frees the lock of a killed one."""
    from filelock import FileLock, Timeout

    check_writable(path)
    marker = Path(path).with_name(f".{Path(path).name}.lock")
    lock = FileLock(marker, timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise RelisError(f"{path} is in use by another run") from None
    try:
        yield
    finally:
        lock.release()
        marker.unlink(missing_ok=True)


@dataclass(frozen=True)
class Format:
    """A kind of stored thing, and the newest version of it that this release understands."""

    name: str
    version: int

    @property
    def stamp(self) -> dict[str, Any]:
        return {"format": f"relis-{self.name}", "version": self.version}

    def check(self, header: Any, path: PathLike) -> None:
        if not isinstance(header, dict) or header.get("format") != self.stamp["format"]:
            raise RelisError(f"{path} is not a relis {self.name} file")
        if header["version"] > self.version:
            raise RelisError(
                f"{path} has format version {header['version']}, newer than this release reads "
                f"({self.version}): upgrade relis-gym"
            )

    @contextmanager
    def reading(self, path: PathLike) -> Iterator[None]:
        """Report whatever goes wrong while a file's content is interpreted as damage to it."""
        try:
            yield
        except RelisError:
            raise
        except OSError as error:
            raise RelisError(f"cannot read {path}: {error.strerror or error}") from error
        except _UNREADABLE as error:
            raise RelisError(f"{path} is damaged or not a {self.name} file ({error})") from error

    def save_arrays(self, path: PathLike, header: Mapping[str, Any], arrays: Arrays) -> None:
        buffer = BytesIO()
        text = json.dumps({**self.stamp, **header}, default=lambda number: number.item())
        np.savez_compressed(buffer, allow_pickle=False, header=np.array(text), **arrays)
        write_atomically(path, buffer.getvalue())

    def load_arrays(self, path: PathLike) -> tuple[dict[str, Any], Arrays]:
        with self.reading(path), zipfile.ZipFile(path) as archive:
            UNPACKED_SIZE.check(sum(entry.file_size for entry in archive.infolist()), str(path))
            arrays = {
                Path(name).stem: np.load(BytesIO(archive.read(name)), allow_pickle=False)
                for name in archive.namelist()
            }
            header = json.loads(arrays.pop("header").item())
            self.check(header, path)
            for name, array in arrays.items():
                if array.dtype.kind == "f" and not np.isfinite(array).all():
                    raise ValueError(f"{name} holds numbers that are not finite")
        return header, arrays

    def read_rows(self, path: Path) -> Iterator[dict[str, Any]]:
        """The rows of a JSON Lines file, less a last one that a crash cut short."""
        if not path.exists():
            return
        opening = json.dumps(self.stamp).encode()[:-1]
        with self.reading(path), path.open("rb") as file:
            for line in file:
                if not line.endswith(b"\n") and opening.startswith(line[: len(opening)]):
                    return
                row = json.loads(line)
                self.check(row, path)
                yield row

    def _line(self, row: Mapping[str, Any]) -> bytes:
        return json.dumps({**self.stamp, **row}).encode() + b"\n"

    def write_rows(self, path: Path, rows: list[dict[str, Any]]) -> None:
        write_atomically(path, b"".join(map(self._line, rows)))

    def append_row(self, path: Path, row: Mapping[str, Any]) -> None:
        with path.open("ab") as file:
            file.write(self._line(row))
