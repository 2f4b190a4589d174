"""Where the warnings that this package logs end up: on the screen, or with their piece of work."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_LOGGER = logging.getLogger("relis_gym")
_receiver: ContextVar[logging.Handler | None] = ContextVar("receiver", default=None)


class _Handler(logging.Handler):
    def __init__(self, receive: Callable[[str], None], *, all_threads: bool) -> None:
        super().__init__(logging.WARNING)
        self._receive, self._all_threads = receive, all_threads

    def emit(self, record: logging.LogRecord) -> None:
        receiver = _receiver.get()
        if receiver is self or (receiver is None and self._all_threads):
            self._receive(record.getMessage())


@contextmanager
def showing_warnings(show: Callable[[str], None]) -> Iterator[None]:
    """Pass each warning to `show`, unless it is being collected."""
    handler, propagated = _Handler(show, all_threads=True), _LOGGER.propagate
    _LOGGER.addHandler(handler)
    _LOGGER.propagate = False
    try:
        yield
    finally:
        _LOGGER.removeHandler(handler)
        _LOGGER.propagate = propagated


@contextmanager
def collecting_warnings() -> Iterator[list[str]]:
    """The warnings of this thread alone, since a Dask worker runs several clusters at once."""
    collected: list[str] = []
    handler = _Handler(collected.append, all_threads=False)
    token = _receiver.set(handler)
    _LOGGER.addHandler(handler)
    try:
        yield collected
    finally:
        _LOGGER.removeHandler(handler)
        _receiver.reset(token)
