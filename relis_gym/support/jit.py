"""The one way in which this project compiles a function.

Kernels check no indices, so their callers do. They take random numbers as arguments, and are never
`parallel`, which would make a later fork unsafe. Each set of argument types compiles afresh, so the
default path keeps to one.

This and `kernel_cache` extend classes that Numba does not make public, so setup.cfg bounds its
version. Raise the bound once tests/support/test_jit.py passes on the new release.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pkgutil import resolve_name
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.core.registry import CPUDispatcher

from relis_gym.support.kernel_cache import KernelCache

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
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return function
    options |= {"nopython": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    return cast(F, _Kernel(function, targetoptions=options))


class _Kernel(CPUDispatcher):
    def __init__(self, function: Any, locals: Any = None, targetoptions: Any = None) -> None:
        # Unpacking Python's arguments takes longer to compile than most kernels' own work does,
        # so other kernels call a twin that lacks it.
        inner = targetoptions | {"no_cpython_wrapper": True}
        locals = locals or {}  # Numba 0.61 refuses None
        self._for_kernels = CPUDispatcher(function, locals, inner)
        super().__init__(function, locals, targetoptions)
        try:
            self._cache = KernelCache(self)
        except RuntimeError:
            _uncached.append(function.__name__)

    @property
    def _numba_type_(self) -> Any:
        return self._for_kernels._numba_type_


def with_fixed_types(compiled: F) -> F:
    """A kernel for a caller whose arguments have the types of its first call in every later one.

    Working out the types of a dozen arrays takes ten times as long as passing them does.
    """
    if not isinstance(compiled, _Kernel):
        return compiled
    return cast(F, _FixedTypes(f"{compiled.py_func.__module__}:{compiled.py_func.__name__}"))


class _FixedTypes:
    def __init__(self, name: str) -> None:
        self._name = name
        self._entry_point: Any = None

    def __call__(self, *arguments: Any) -> Any:
        if self._entry_point is None:
            types = tuple(map(numba.typeof, arguments))
            self._entry_point = resolve_name(self._name).compile(types)
        return self._entry_point(*arguments)

    def __reduce__(self) -> Any:
        return _FixedTypes, (self._name,)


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
