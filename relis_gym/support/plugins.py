"""Users' own objects, named as `module:name`. A name that a stored file gives never comes here."""

import re
import sys
from collections.abc import Callable, Mapping
from importlib import import_module, invalidate_caches
from importlib.util import find_spec
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any

from relis_gym.support.errors import RelisError

_DOTTED = r"[^\W\d]\w*(?:\.[^\W\d]\w*)*"
_MODULE_AND_NAME = re.compile(f"{_DOTTED}:{_DOTTED}")


def names_an_object(spec: object) -> bool:
    """Whether it has the form `module:name`."""
    return isinstance(spec, str) and _MODULE_AND_NAME.fullmatch(spec) is not None


def import_object(spec: str, kind: str) -> Any:
    """The object that `module:name` names. The module may lie in the current folder."""
    if not names_an_object(spec):
        raise RelisError(f"{kind} {spec!r} must have the form module:name")
    module_name, name = spec.split(":")
    try:
        module = _import_from_here(module_name.removesuffix(".py"))
    except Exception as error:
        missing = error.name if isinstance(error, ModuleNotFoundError) else None
        cause = f"{type(error).__name__}: {error}"
        if missing and f"{module_name}.".startswith(f"{missing}."):
            cause = f"there is no module {missing} in the current folder or among those installed"
        raise RelisError(f"cannot import the {kind} {spec}: {cause}") from error
    try:
        return attrgetter(name)(module)
    except AttributeError:
        place = getattr(module, "__file__", None) or module_name
        raise RelisError(f"cannot import the {kind} {spec}: {place} has no {name}") from None


def _import_from_here(module_name: str) -> Any:
    """Search the current folder first for this import, and last from then on.

    Worker processes inherit the path, and no later import of a library can be shadowed.
    """
    here = str(Path.cwd())
    sys.path.insert(0, here)
    invalidate_caches()
    try:
        return import_module(module_name)
    finally:
        sys.path.remove(here)
        if here not in sys.path:
            sys.path.append(here)


# Names that a package offers at once, and imports only when they are used.


def lazy_names(
    package: str, module_of: Mapping[str, str]
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """A package's `__getattr__` and `__dir__`, for these names and for its own modules."""

    def attribute(name: str) -> Any:
        if name in module_of:
            value = getattr(import_module(f"{package}.{module_of[name]}"), name)
        elif name.isidentifier() and not name.startswith("_") and find_spec(f"{package}.{name}"):
            value = import_module(f"{package}.{name}")
        else:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        setattr(sys.modules[package], name, value)
        return value

    return attribute, lambda: sorted({*vars(sys.modules[package]), *module_of})


# The user's own code behind a `module:name`, which resuming follows and workers are sent.

_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}


def own_modules(spec: str) -> list[ModuleType]:
    """The imported module that `spec` names, and what it draws on, less installed libraries."""
    module, colon, _ = spec.partition(":")
    name = module.removesuffix(".py")
    if not colon or name not in sys.modules:
        return []
    found = {name: sys.modules[name]}
    pending = [sys.modules[name]]
    while pending:
        for value in list(vars(pending.pop()).values()):
            home = value.__name__ if isinstance(value, ModuleType) else _home_of(value)
            if home not in found and home in sys.modules and _is_own(home, package=name):
                found[home] = sys.modules[home]
                pending.append(found[home])
    return [found[name] for name in sorted(found)]


def source_files(spec: str) -> list[Path]:
    """The files of that code, or the saved policy that `spec` names in its place."""
    if Path(spec).is_file():
        return [Path(spec)]
    files = (getattr(module, "__file__", None) for module in own_modules(spec))
    return [Path(file) for file in files if file]


def _home_of(value: object) -> str:
    home = getattr(value, "__module__", None)
    return home if isinstance(home, str) else ""


def _is_own(name: str, package: str) -> bool:
    top = name.partition(".")[0]
    if top == "relis_gym":
        return False
    if top == package.partition(".")[0]:
        return True
    folders = Path(getattr(sys.modules[name], "__file__", None) or "").parts
    return top not in sys.stdlib_module_names and not _LIBRARY_FOLDERS & set(folders)
