"""The `relis` command. Results go to standard output, and everything else to standard error."""

import atexit
import errno
import gc
import io
import os
import sys
import warnings
from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager, redirect_stdout, suppress
from importlib import import_module
from typing import Any, NoReturn, TextIO, cast

from relis_gym.cli.overwriting import refuse_overwriting
from relis_gym.support.errors import RelisError, TrainedOnWarning
from relis_gym.support.jit import announce_compilation
from relis_gym.support.progress import showing_warnings
from relis_gym.support.storage import writing
from relis_gym.text.display import printable
from relis_gym.version import __version__

_INTERRUPTED = 130


def say(message: str) -> None:
    """Tell the user something, on standard error."""
    with suppress(OSError):  # the work matters more than a remark that nobody can read
        print(f"relis: {printable(message)}", file=sys.stderr, flush=True)


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status. A mistake is one line, never a traceback."""
    if argv is None:
        # The process is ours. Searching the libraries' objects for garbage, now and then and once
        # more at exit, takes longer than a summary does.
        gc.freeze()
        atexit.register(gc.freeze)  # for those that the command imports
    said_once = warnings.catch_warnings(action="ignore", category=TrainedOnWarning)  # by commands
    with standard_streams(), showing_warnings(say), said_once:
        try:
            return _run(argv)
        except RelisError as error:
            say(f"error: {error}")
        except BrokenPipeError:
            pass  # the reader has had enough
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            say(f"error: {place}{error.strerror or error}")
        except MemoryError:
            say("error: out of memory; summarise fewer documents at once")
        except BrokenExecutor:
            say("error: a worker was killed, perhaps for lack of memory; the same command resumes")
        except KeyboardInterrupt:
            say("interrupted")
            return _INTERRUPTED
    return 1


def _run(argv: Sequence[str] | None) -> int:
    try:
        arguments = build_parser().parse_args(argv)
        refuse_overwriting(arguments)
        with announce_compilation(say):
            return arguments.run(arguments) or 0
    finally:
        sys.stdout.flush()  # here, where a full disk can still be reported


# The commands. Each is a module here with `add_arguments(parser)` and `run(arguments)`.

COMMANDS = {
    "summarize": "summarise documents",
    "serve": "ask, edit and compare summaries on a local page",
    "models": "show or fetch the models that match by meaning",
    "batch": "summarise every cluster of a corpus",
    "train": "learn a reward from references or from judgements",
    "evaluate": "score summaries against references",
    "tune": "fit a summary to your preferences",
    "experiment": "reproduce a table or run a benchmark",
}


class _Parser(ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # An abbreviation that works today would break when an option is added.
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"relis: error: {printable(message)} (see {self.prog} --help)\n")


class _CommandParser(_Parser):
    """Imports its command only once it is chosen, so that none waits for the others."""

    def __init__(self, *, command: str, **options: Any) -> None:
        super().__init__(**options)
        self._command = command

    def parse_known_args(self, *arguments: Any, **options: Any) -> Any:
        if self.get_default("run") is None:
            module = import_module(f"{__package__}.{self._command}")
            module.add_arguments(self)
            self.set_defaults(run=module.run, command=self._command)
        return super().parse_known_args(*arguments, **options)


def build_parser() -> ArgumentParser:
    """The parser of all commands."""
    parser = _Parser(prog="relis", description="Extractive summaries by reinforcement learning.")
    parser.add_argument("--version", action="version", version=f"relis-gym {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND", parser_class=_CommandParser)
    for name, purpose in COMMANDS.items():
        description = f"{purpose[0].upper()}{purpose[1:]}."
        commands.add_parser(name, command=name, help=purpose, description=description)
    return parser


# Standard streams that are closed or full end a command with their name, not a traceback.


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
    """Make a closed or full stream raise an error that names it."""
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
