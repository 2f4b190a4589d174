"""Numba's cache on disk, made safe against stale entries, damaged files and a full disk."""

import hashlib
import logging
import pickle
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.core.serialize import dumps
from numba.extending import is_jitted

from relis_gym.support.storage import cache_folder
from relis_gym.version import __version__


class KernelCache(FunctionCache):
    """Raises `RuntimeError` where no folder for it is writable."""

    def __init__(self, kernel: Any) -> None:
        with _outside_installation():
            super().__init__(kernel.py_func)
        self._kernel = kernel
        self._cache_file: Any = _CheckedFiles(self._cache_file)

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        # Numba's own key misses all that a kernel takes from other files.
        facts = repr([__version__, *_field_names(sig), *_compiled_in(self._kernel)])
        return *super()._index_key(sig, codegen), hashlib.sha256(facts.encode()).hexdigest()

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Numba would import its whole compiler first, which takes longer than a summary does.
        # Compiled code needs only the runtime.
        rtsys.initialize(target_context)
        return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)
        except OSError as error:
            _warn_once(
                f"cannot keep compiled kernels, so the next run compiles too: {error.strerror}"
            )


class _CheckedFiles:
    """Each entry holds its key and a checksum, and one that fails either counts as missing.

    Numba writes its index before the entry, so a failed write can leave it naming an older one.
    """

    def __init__(self, files: Any) -> None:
        self._files = files
        self.flush = files.flush

    def load(self, key: Any) -> Any:
        with suppress(Exception):  # unpickling a damaged file can raise anything
            checksum, content = self._files.load(key)
            if zlib.crc32(content) == checksum:
                saved_key, data = pickle.loads(content)
                return data if saved_key == key else None
        return None

    def save(self, key: Any, data: Any) -> None:
        content = dumps((key, data))
        entry = zlib.crc32(content), content
        try:
            self._files.save(key, entry)
        except Exception:  # start a damaged index afresh; a full disk fails again
            self.flush()
            self._files.save(key, entry)


def _compiled_in(value: Any, names: tuple[str, ...] = (), seen: Any = ()) -> Iterator[Any]:
    """The code and the constants that `value` puts into a kernel which uses these `names`."""
    if any(value is outer for outer in seen):
        return
    seen = (*seen, value)
    if is_jitted(value):
        function = value.py_func
        codes = list(_nested(function.__code__))
        names = tuple(name for code in codes for name in code.co_names)
        yield value.targetoptions, function.__defaults__, names
        for code in codes:
            yield code.co_code, [c for c in code.co_consts if not isinstance(c, CodeType)]
        for name in names:
            yield from _compiled_in(function.__globals__.get(name), names, seen)
    elif isinstance(value, ModuleType) and value is not np:
        for name in names:
            yield from _compiled_in(vars(value).get(name), names, seen)
    elif isinstance(value, tuple):
        for item in value:
            yield from _compiled_in(item, names, seen)
    elif isinstance(value, np.ndarray):
        yield value.dtype, value.shape, value.tobytes()
    elif isinstance(value, int | float | complex | str | bytes | np.generic):
        yield value
    elif isinstance(value, type):
        yield value.__name__, getattr(value, "_fields", None)


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _field_names(types: Any) -> Iterator[Any]:
    """Numba compares named tuples by class, and so misses two fields changing places."""
    for kind in types:
        if isinstance(kind, numba.types.BaseTuple):
            yield getattr(kind, "fields", None)
            yield from _field_names(kind)


@cache
def _warn_once(message: str) -> None:
    logging.getLogger(__name__).warning(message)


@contextmanager
def _outside_installation() -> Iterator[None]:
    """Prefer the user's cache folder to site-packages.

    Files there would outlive `pip uninstall`, and their folders then hide an editable install.
    """
    config: Any = numba.config
    chosen = config.CACHE_DIR
    if not chosen and {"site-packages", "dist-packages"} & set(Path(__file__).parts):
        with suppress(RuntimeError):  # no home folder
            config.CACHE_DIR = str(cache_folder())
    try:
        yield
    finally:
        config.CACHE_DIR = chosen
