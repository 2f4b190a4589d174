"""Versioned files that survive a crash: atomic writes, plain arrays and append-only rows."""

import glob
import json
import os
import stat
import sys
import time
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from relis_gym.support.errors import RelisError
from relis_gym.support.limits import UNPACKED_SIZE

PathLike = str | os.PathLike[str]
Arrays = Mapping[str, NDArray[Any]]

PRIVATE = 0o600  # the mode of a file that quotes the user's documents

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


def real_path(path: PathLike) -> Path:
    """With links followed. Unlike `Path.resolve`, it leaves a loop of links for `open` to name."""
    return Path(os.path.realpath(path))


def cache_folder() -> Path:
    """Where this user's models, vectors and compiled kernels are kept."""
    caches = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(caches) / "relis-gym"


def check_writable(path: PathLike, *, inputs: Iterable[PathLike | None] = ()) -> None:
    """Fail before long work, not after it, and never write over one of the files `inputs`."""
    if Path(path).exists() and not Path(path).is_file():
        raise RelisError(f"cannot write {path}: it is a folder or a device, not a file")
    folder = real_path(path).parent
    if not folder.is_dir():
        raise RelisError(f"cannot write {path}: the folder {folder} does not exist")
    for source in inputs if Path(path).exists() else ():
        if source is not None and _same_file(path, source):
            alias = "" if Path(source) == Path(path) else f" ({source})"
            raise RelisError(f"cannot write {path}: it is an input{alias}; choose another name")
    if not os.access(folder, os.W_OK):
        raise RelisError(f"cannot write {path}: its folder is read-only")


def _same_file(first: PathLike, second: PathLike) -> bool:
    """Under any name: through a symbolic link, a hard link, or another case of letters."""
    try:
        return Path(first).samefile(second)
    except (OSError, ValueError):  # such as the name of a reward, which is no file
        return False


@contextmanager
def writing(path: PathLike) -> Iterator[None]:
    """Name the file in a failure such as a full disk, which the system reports without it."""
    try:
        yield
    except OSError as error:
        error.filename = os.fspath(path)
        raise


@contextmanager
def replacing(
    path: PathLike, *, like: PathLike | None = None, private: bool = False
) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is whole, with its permissions or `like`'s.

    If it is new and `private`, only its owner may read it.
    """
    check_writable(path)
    target = real_path(path)
    model = Path(like or path)
    # Nobody may open a private file's successor before its permissions are set.
    mode = PRIVATE if private or model.exists() else 0o666
    with writing(path), scratch_file(target, mode) as scratch:
        with scratch.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if model.exists():
            _copy_permissions(model, scratch)
        scratch.replace(target)


def _copy_permissions(source: Path, target: Path) -> None:
    status = source.stat()
    if hasattr(os, "chown"):
        for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
            with suppress(OSError):  # only root can give a file away
                os.chown(target, owner, group)
    with suppress(PermissionError):  # a file system without modes
        target.chmod(stat.S_IMODE(status.st_mode))


def write_atomically(path: PathLike, data: bytes, *, private: bool = False) -> None:
    """The file holds either all of `data` or what it held before."""
    with replacing(path, private=private) as file:
        file.write(data)


@contextmanager
def exclusive(path: PathLike) -> Iterator[None]:
    """Refuse to share a file with another run. The system frees the lock of a killed one.

    The lock file stays: were it removed, two runs could each lock a different file of that name.
    """
    from filelock import FileLock, Timeout

    check_writable(path)
    target = real_path(path)
    lock = FileLock(target.with_name(f".{target.name}.lock"), timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise RelisError(f"{path} is in use by another run") from None
    try:
        remove_abandoned(target)
        yield
    finally:
        lock.release()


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

    def read_lines(self, path: Path) -> Iterator[tuple[bytes, dict[str, Any]]]:
        """Each line of a JSON Lines file with its row, less a last one that a crash cut short."""
        if not path.exists():
            return
        opening = json.dumps(self.stamp).encode()[:-1]
        with self.reading(path), path.open("rb") as file:
            blank = b""
            for line in file:
                if line.isspace():
                    blank += line
                    continue
                try:
                    row = json.loads(line)
                except ValueError:
                    if not line.endswith(b"\n") and opening.startswith(line[: len(opening)]):
                        return
                    raise
                self.check(row, path)
                yield blank + line, row
                blank = b""


# The hidden file in which a write is prepared, and which a killed run leaves behind.

_STEM = 40  # characters of the target's name, so that the whole stays within a file system's limit
_JUST_MADE = 10  # seconds in which an empty one may still be waiting for its lock


@contextmanager
def scratch_file(target: Path, mode: int) -> Iterator[Path]:
    """A new, empty file beside `target`, which is removed unless it has been moved."""
    remove_abandoned(target)
    scratch = target.with_name(f".{target.name[:_STEM]}.{os.urandom(4).hex()}.tmp")
    scratch.touch(mode, exist_ok=False)
    try:
        with ExitStack() as held:
            with suppress(OSError):  # without locks, nobody takes it for abandoned either
                held.enter_context(_locked(scratch, wait=True))
            yield scratch
    finally:
        scratch.unlink(missing_ok=True)


def remove_abandoned(target: Path) -> None:
    """The system frees a killed writer's lock, which tells its file from that of a live one."""
    for scratch in target.parent.glob(f".{glob.escape(target.name[:_STEM])}.{'[0-9a-f]' * 8}.tmp"):
        with suppress(OSError), _locked(scratch, wait=False):
            status = scratch.stat()
            if status.st_size or time.time() - status.st_mtime > _JUST_MADE:
                scratch.unlink()


@contextmanager
def _locked(path: Path, *, wait: bool) -> Iterator[None]:
    if sys.platform == "win32":  # where a file that is open cannot be removed anyway
        yield
        return
    import fcntl

    with path.open("rb") as file:
        fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield
