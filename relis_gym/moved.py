"""Modules that an earlier release documented under another path, where they still import."""

import sys
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

# The old path and the present one, both within `relis_gym`.
MOVED = {
    "agents.sppi": "agents.papers.sppi",
    "cluster": "data.cluster",
    "corpus": "data.corpus",
    "errors": "support.errors",
    "experiments.runner": "experiments.harness.runner",
    "jit": "support.jit",
    "reward_models.answers": "reward_models.preferences.answers",
    "reward_models.april": "reward_models.preferences.april",
    "reward_models.cnn": "reward_models.relis.cnn",
    "reward_models.posterior": "reward_models.preferences.posterior",
    "rules": "mdp.rules",
    "sampling": "mdp.sampling",
    "state_features": "mdp.state_features",
    "synthetic": "data.synthetic",
}


class _MovedModules(MetaPathFinder, Loader):
    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        package, _dot, old = name.partition(".")
        if package != __package__ or old not in MOVED:
            return None
        return ModuleSpec(name, self, origin=f"{package}.{MOVED[old]}")

    def exec_module(self, module: ModuleType) -> None:
        # An import yields whatever `sys.modules` holds afterwards, so both paths give one module.
        assert module.__spec__ is not None
        sys.modules[module.__name__] = import_module(str(module.__spec__.origin))


def keep_old_paths() -> None:
    sys.meta_path.append(_MovedModules())
