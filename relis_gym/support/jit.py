"""The one way in which this project compiles a function.

Kernels check no indices, so their callers do. They take random numbers as arguments, and are never
`parallel`, which would make a later fork unsafe. Each set of argument types compiles afresh, so the
default path keeps to one.
"""

import hashlib
import inspect
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, cached_property, wraps
from pathlib import Path
from pickle import UnpicklingError
from types import ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.extending import overload

from relis_gym.support.storage import cache_folder

F = TypeVar("F", bound=Callable[..., Any])

# Numba tests every signed index for being negative, which doubles the time of a tight loop.
unsigned = cast(Callable[[Any], int], np.uint64)

logger = logging.getLogger(__name__)

_CACHE_ERRORS = (OSError, EOFError, UnpicklingError)  # no kernel raises one of its own
_uncached: list[str] = []


def kernel(function: F) -> F:
    """Compile `function` on its first call, and keep the result on disk where that is possible."""
    return _kernel(function)


def lean_kernel(function: F) -> F:
    """A `kernel` that neither makes nor returns arrays, and so need not count references to them.

    Counting is atomic, and costs more than the work itself in a short function of many arrays.
    """
    return _kernel(function, _nrt=False, forceinline=True)


def _kernel(function: F, **options: Any) -> F:
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return function
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    compiled = _Compiled(function, options)

    @wraps(function)
    def call(*arguments: Any, **named: Any) -> Any:
        try:
            return compiled.dispatcher(*arguments, **named)
        except _CACHE_ERRORS as error:
            return compiled.without_cache(error)(*arguments, **named)

    # Unpacking Python's arguments takes longer to compile than most kernels' own work does, so
    # other kernels call a twin that lacks it.
    twin: Any = options | {"no_cpython_wrapper": True}
    overload(call, jit_options=twin, strict=False)(lambda *types, **named: function)
    vars(call)["compiled"] = compiled
    return cast(F, call)


class _Compiled:
    """Numba's cache misses a change in another file, so each state of those gets its own folder."""

    def __init__(self, function: Any, options: dict[str, Any]) -> None:
        self._function = function
        self._options = options

    @cached_property
    def dispatcher(self) -> Any:
        config: Any = numba.config
        chosen = config.CACHE_DIR
        facts = [self._function.__qualname__, *_compiled_in(self._function)]
        state = hashlib.sha256(repr(facts).encode()).hexdigest()[:16]
        try:
            config.CACHE_DIR = str(Path(chosen or cache_folder() / "kernels", state))
            return numba.njit(cache=True, **self._options)(self._function)
        except RuntimeError:  # no folder is writable
            _uncached.append(self._function.__name__)
            return numba.njit(**self._options)(self._function)
        finally:
            config.CACHE_DIR = chosen

    def without_cache(self, error: Exception) -> Any:
        """A damaged file or a full disk costs only time. The next run starts the cache afresh."""
        logger.warning("cannot use the compiled %s on disk: %s", self._function.__name__, error)
        for path in Path(self.dispatcher.stats.cache_path).glob("*.nb[ic]"):
            with suppress(OSError):
                path.unlink()
        self.dispatcher = numba.njit(**self._options)(self._function)
        return self.dispatcher

    def entry_point(self, types: tuple[Any, ...]) -> Any:
        try:
            return self.dispatcher.compile(types)
        except _CACHE_ERRORS as error:
            return self.without_cache(error).compile(types)


def _compiled_in(function: Any) -> Iterator[Any]:
    """The source of a kernel and of those that it calls, and the constants that they read."""
    yield _source_of(inspect.getfile(function))
    names = function.__code__.co_names
    modules = (function.__globals__.get(name) for name in names)
    for space in [function.__globals__, *(vars(m) for m in modules if isinstance(m, ModuleType))]:
        for value in map(space.get, names):
            if hasattr(value, "compiled"):
                yield from _compiled_in(inspect.unwrap(cast(Any, value)))
            elif isinstance(value, int | float | str | tuple | np.generic | np.ndarray):
                yield value.tobytes() if isinstance(value, np.ndarray) else value
    for kind in function.__annotations__.values():
        yield from _fields_of(kind)


def _fields_of(kind: Any) -> Iterator[Any]:
    """Numba compares named tuples by class, and so misses two fields changing places."""
    for name in getattr(kind, "_fields", ()):
        yield name
        yield from _fields_of(getattr(kind, "__annotations__", {}).get(name))


@cache
def _source_of(path: str) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


def with_fixed_types(compiled: F) -> F:
    """A kernel for a caller whose arguments have the types of its first call in every later one.

    Working out the types of a dozen arrays takes ten times as long as passing them does.
    """
    return cast(F, _FixedTypes(compiled)) if hasattr(compiled, "compiled") else compiled


class _FixedTypes:
    def __init__(self, kernel: Any) -> None:
        self._kernel = kernel
        self._entry_point: Any = None

    def __call__(self, *arguments: Any) -> Any:
        if self._entry_point is None:
            types = tuple(map(numba.typeof, arguments))
            self._entry_point = self._kernel.compiled.entry_point(types)
        return self._entry_point(*arguments)

    def __reduce__(self) -> Any:
        return _FixedTypes, (self._kernel,)


class _FirstCompilation(event.Listener):
    def __init__(self, notify: Callable[[str], None]) -> None:
        self._notify = notify
        self._notified = False

    def on_start(self, _: event.Event) -> None:
        if not self._notified:
            self._notified = True
            self._notify(
                "compiling kernels; set NUMBA_CACHE_DIR to a writable folder to keep them"
                if _uncached
                else "compiling kernels for the first time; later runs skip this"
            )

    def on_end(self, _: event.Event) -> None:
        """The pause has been explained already."""


@contextmanager
def announce_compilation(notify: Callable[[str], None]) -> Iterator[None]:
    """Explain the pause, once, if a kernel has to be compiled."""
    with event.install_listener("numba:compile", _FirstCompilation(notify)):
        yield
