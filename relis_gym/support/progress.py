"""How far long work has come: a bar in a terminal, or reports to whoever is watching."""

import logging
import sys
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple, TypeVar

T = TypeVar("T")


class Progress(NamedTuple):
    label: str
    done: float
    total: float | None


Watcher = Callable[[Progress | None], None]  # None when a piece of work has ended

_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    """Report the work that this thread starts to `watcher`, instead of the terminal."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


@contextmanager
def progress(
    label: str, total: float | None = None, unit: str = "it"
) -> Iterator[Callable[[float], object]]:
    """Gives a function to call with each amount that is done. The unit of bytes is "B"."""
    if watcher := _watcher.get():
        yield from _reported(watcher, Progress(label, 0, total))
    elif sys.stderr.isatty():
        from tqdm import tqdm

        units = {"unit": unit, "unit_scale": unit == "B"}
        with tqdm(desc=label, total=total, leave=False, delay=0.5, **units) as bar:
            yield bar.update
    else:
        yield lambda amount: None


def _reported(watcher: Watcher, state: Progress) -> Iterator[Callable[[float], object]]:
    def advance(amount: float) -> None:
        nonlocal state
        state = state._replace(done=state.done + amount)
        watcher(state)

    try:
        watcher(state)
        yield advance
    finally:
        watcher(None)


def track(items: Iterable[T], label: str, total: int | None = None) -> Iterator[T]:
    """The items, with progress shown as each is finished."""
    if total is None and isinstance(items, Sized):
        total = len(items)
    with progress(label, total) as advance:
        for item in items:
            yield item
            advance(1)


# Where the warnings that this package logs end up: on the screen, or with their piece of work.

_LOGGER = logging.getLogger("relis_gym")
_receiver: ContextVar[logging.Handler | None] = ContextVar("receiver", default=None)


class _Handler(logging.Handler):
    def __init__(self, receive: Callable[[str], None], *, all_threads: bool) -> None:
        super().__init__(logging.WARNING)
        self._receive = receive
        self._all_threads = all_threads

    def emit(self, record: logging.LogRecord) -> None:
        receiver = _receiver.get()
        if receiver is self or (receiver is None and self._all_threads):
            self._receive(record.getMessage())


@contextmanager
def showing_warnings(show: Callable[[str], None]) -> Iterator[None]:
    """Pass each warning to `show`, unless it is being collected."""
    handler = _Handler(show, all_threads=True)
    propagated = _LOGGER.propagate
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
