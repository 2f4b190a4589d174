"""The `relis` command. Results go to standard output, and everything else to standard error."""

import logging
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from io import TextIOWrapper

from relis_gym.cli.parser import build_parser
from relis_gym.support.errors import RelisError
from relis_gym.support.jit import announce_compilation
from relis_gym.text.display import printable

_INTERRUPTED = 130


def say(message: str) -> None:
    print(f"relis: {printable(message)}", file=sys.stderr, flush=True)


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, TextIOWrapper):  # whatever the locale, sentences stay verbatim
        sys.stdout.reconfigure(encoding="utf-8")
    logger, handler = logging.getLogger("relis_gym"), _Warnings()
    logger.addHandler(handler)
    logger.propagate = False
    try:
        arguments = build_parser().parse_args(argv)
        with announce_compilation(say):
            status = arguments.run(arguments)
        sys.stdout.flush()
        return status or 0
    except RelisError as error:
        say(f"error: {error}")
    except BrokenPipeError:  # the reader has had enough; keep Python from complaining at exit
        with suppress(OSError, ValueError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        say(f"error: {place}{error.strerror or error}")
    except MemoryError:
        say("error: out of memory; summarise fewer documents at once")
    except KeyboardInterrupt:
        say("interrupted")
        return _INTERRUPTED
    finally:
        logger.removeHandler(handler)
        logger.propagate = True
    return 1
