"""The one way in which this project compiles a function."""

import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.extending import is_jitted

F = TypeVar("F", bound=Callable[..., Any])

# Numba tests every signed index for being negative, which doubles the time of a tight loop.
unsigned = cast(Callable[[Any], int], np.uint64)

_uncached: list[str] = []


def kernel(function: F) -> F:
    """Compile `function` on its first call, and keep the result on disk where that is possible."""
    return _compile(function)


def lean_kernel(function: F) -> F:
    """A `kernel` that neither makes nor returns arrays, and so need not count references to them.

    Counting is atomic, and costs more than the work itself in a short function of many arrays.
    """
    return _compile(function, _nrt=False, forceinline=True)


def _compile(function: F, **options: Any) -> F:
    # Numba notices edits to a kernel's own file only. Naming the cache entry after the
    # callees' files makes it notice those too.
    foreign = sorted(_source_files(function) - {function.__code__.co_filename})
    if foreign:
        digest = zlib.crc32(b"".join(Path(name).read_bytes() for name in foreign))
        function.__qualname__ += f"_{digest:08x}"
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        with _cache_outside_installation():
            return cast(F, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # no cache folder is writable
        _uncached.append(function.__name__)
        return cast(F, numba.njit(**options)(function))


@contextmanager
def _cache_outside_installation() -> Iterator[None]:
    """Prefer the user's cache folder to site-packages.

    Files there would outlive `pip uninstall`, and their folders then hide an editable install.
    """
    config: Any = numba.config
    chosen = config.CACHE_DIR
    if not chosen and {"site-packages", "dist-packages"} & set(Path(__file__).parts):
        with suppress(RuntimeError):  # no home folder
            caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
            config.CACHE_DIR = str(caches / "relis-gym")
    try:
        yield
    finally:
        config.CACHE_DIR = chosen


def _source_files(function: Any) -> set[str]:
    callees = (function.__globals__.get(name) for name in function.__code__.co_names)
    nested = (_source_files(callee.py_func) for callee in callees if is_jitted(callee))
    return {function.__code__.co_filename}.union(*nested)


class _FirstCompilation(event.Listener):
    def __init__(self, say: Callable[[str], None]) -> None:
        self._say = say
        self._said = False

    def on_start(self, _: event.Event) -> None:
        if not self._said:
            self._said = True
            self._say(
                "compiling kernels; set NUMBA_CACHE_DIR to a writable folder to keep them"
                if _uncached
                else "compiling kernels for the first time; later runs skip this"
            )

    def on_end(self, _: event.Event) -> None:
        """The pause has been explained already."""


@contextmanager
def announce_compilation(say: Callable[[str], None]) -> Iterator[None]:
    """Explain the pause, once, if a kernel has to be compiled."""
    with event.install_listener("numba:compile", _FirstCompilation(say)):
        yield
