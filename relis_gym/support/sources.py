"""The user's own code behind a `module:name`, which resuming follows and workers are sent."""

import sys
from pathlib import Path
from types import ModuleType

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
