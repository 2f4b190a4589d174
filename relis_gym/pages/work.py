"""One piece of work at a time, which the page can watch and stop while it runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock

from relis_gym.support.progress import Progress, watching


class Stopped(BaseException):
    """Like KeyboardInterrupt, it must pass through code that recovers from errors."""


class Work:
    def __init__(self) -> None:
        self._lock = RLock()
        self._stops = 0
        self.progress: Progress | None = None

    @contextmanager
    def turn(self) -> Iterator[None]:
        stops_before = self._stops

        def watch(progress: Progress | None) -> None:
            self.progress = progress
            if progress and self._stops != stops_before:
                raise Stopped("you stopped it")

        with self._lock, watching(watch):
            try:
                yield
            finally:
                self.progress = None

    def stop(self) -> None:
        """Ends the running work, and any that waits, at its next report of progress."""
        self._stops += 1
