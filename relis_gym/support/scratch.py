"""The hidden file in which a write is prepared, and which a killed run leaves behind."""

import glob
import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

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
