"""From a name, a file or a callable to a reward."""

import os
from functools import cache
from pathlib import Path
from pkgutil import resolve_name

from relis_gym.reward_models.base import Reward, RewardFunction
from relis_gym.reward_models.stored import MODEL
from relis_gym.support.errors import RelisError
from relis_gym.support.storage import PathLike

RewardSpec = RewardFunction | PathLike

_SHIPPED = Path(__file__).parent / "shipped"
_ALIASES = {"default": "concepts-v1", "relis": "features-v1"}
_BUILT_IN = {
    "rouge": "rouge:RougeReward",
    "js": "heuristics:JsReward",
    "asrl": "heuristics:AsrlReward",
    "reaper": "heuristics:ReaperReward",
    "icsi": "heuristics:IcsiReward",
}
_MODEL_CLASSES = {
    "concepts": "concepts.model:ConceptsModel",
    "features": "relis.linear:FeaturesModel",
    "cnn": "relis.cnn:CnnModel",
}
REWARDS = (*_ALIASES, *_ALIASES.values(), *_BUILT_IN)


def fixed_name(name: str) -> str:
    """The name under which a reward keeps its values in later releases."""
    return _ALIASES.get(name, name)


def make_reward(reward: RewardSpec) -> RewardFunction:
    """A built-in by name, a saved model or preferences by path, or a callable as it is."""
    if not isinstance(reward, str | os.PathLike):
        return reward
    if reward in REWARDS:
        return _built_in(fixed_name(str(reward)))
    if not Path(reward).is_file():
        raise RelisError(
            f"unknown reward {str(reward)!r}: no such file, nor one of {', '.join(REWARDS)}"
        )
    return load_reward(reward)


def load_reward(path: PathLike) -> Reward:
    with MODEL.reading(path):
        with Path(path).open("rb") as file:
            is_json = file.read(1) == b"{"
        if is_json:
            return resolve_name(f"{__package__}.preferences.saved:Preferences").load(path)
        header, arrays = MODEL.load_arrays(path)
        model = resolve_name(f"{__package__}.{_MODEL_CLASSES[header['model']]}")
        return model.from_arrays(header, arrays)


@cache
def _built_in(name: str) -> Reward:
    if name in _BUILT_IN:
        return resolve_name(f"{__package__}.{_BUILT_IN[name]}")()
    return load_reward(_SHIPPED / f"{name}.npz")
