"""Standard streams that are closed or full end a command with their name, not a traceback."""

import errno
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from typing import Any, NoReturn, TextIO, cast

from relis_gym.support.storage import writing


class _Closed(io.RawIOBase):
    """Stands for a stream that the shell closed, for which Python has only None."""

    def __init__(self, name: str) -> None:
        self._name = name

    def readable(self) -> bool:
        return True

    writable = readable

    def readinto(self, _: Any) -> NoReturn:
        raise OSError(errno.EBADF, f"{self._name} is closed")

    write = readinto


class _NamedOutput:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._failure: OSError | None = None

    def write(self, text: str) -> int:
        try:
            with writing("standard output"):
                return self._stream.write(text)
        except OSError as error:
            self._failure = error
            raise

    def flush(self) -> None:
        if self._failure:  # argparse ignores a failure to print its help
            raise self._failure
        with writing("standard output"):
            self._stream.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextmanager
def standard_streams() -> Iterator[None]:
    _fill_closed_descriptors()
    if sys.stdin is None:
        sys.stdin = io.TextIOWrapper(io.BufferedReader(_Closed("standard input")))
    if sys.stdout is None:
        sys.stdout = io.TextIOWrapper(cast(Any, _Closed("it")), write_through=True)
    if sys.stderr is None:
        sys.stderr = open(2, "w", errors="replace", closefd=False)  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):  # whatever the locale, sentences stay verbatim
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        with redirect_stdout(cast(TextIO, _NamedOutput(sys.stdout))):
            yield
    finally:
        _discard_if_stuck(sys.stdout)
        _discard_if_stuck(sys.stderr)


def _fill_closed_descriptors() -> None:
    """Or the next file to be opened would take their place, and a library's remarks with it."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)


def _discard_if_stuck(stream: TextIO) -> None:
    """Python would try to write it once more at exit, and complain."""
    try:
        stream.flush()
    except OSError:
        with suppress(OSError, ValueError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
