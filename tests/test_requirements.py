"""setup.cfg declares every library that is imported, and none that is not."""

import ast
import re
import sys
from configparser import ConfigParser
from importlib.metadata import packages_distributions

from tests.helpers import ROOT

SOURCE = ("relis_gym", "agents", "experiments", "reward_models")
PART_OF = {"distributed": "dask", "werkzeug": "flask", "markupsafe": "jinja2"}


def normalised(name):
    return re.match(r"[\w.-]+", name)[0].lower().replace("_", "-")


def declared(section, *keys):
    config = ConfigParser()
    config.read(ROOT / "setup.cfg")
    lines = (line for key in keys or config[section] for line in config[section][key].split("\n"))
    return {normalised(line) for line in lines if line}


def imported(*folders):
    """The distributions behind the imports of these folders, of those that are installed."""
    modules = set()
    for path in (path for folder in folders for path in (ROOT / folder).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                modules |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                modules.add(node.module or "")
    tops = {module.partition(".")[0] for module in modules}
    tops -= {*sys.stdlib_module_names, "relis_gym", "tests"}
    providers = packages_distributions()
    names = {normalised(providers[top][0]) for top in tops & providers.keys()}
    return {PART_OF.get(name, name) for name in names}


def test_every_import_is_declared():
    libraries = declared("options", "install_requires") | declared("options.extras_require")
    assert not imported(*SOURCE, "tests") - libraries


def test_every_requirement_is_imported():
    assert not declared("options", "install_requires") - imported(*SOURCE)
