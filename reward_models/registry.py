"""From a name, a file or a callable to a reward."""

import os
import warnings
from functools import cache, partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from relis_gym.data.cluster import Cluster
from relis_gym.mdp.reward import Reward, RewardFunction
from relis_gym.reward_models.stored import MODEL
from relis_gym.support.errors import RelisError, TrainedOnWarning
from relis_gym.support.plugins import import_object, names_an_object
from relis_gym.support.storage import PathLike

RewardSpec = RewardFunction | PathLike

_SHIPPED = Path(__file__).parent / "shipped"
_ALIASES = {"default": "answers-v2", "relis": "features-v1", "quality": "quality-v1"}
_BUILT_IN = {
    "answers-v2": "questions.model:AnswersModel",
    "reader-judged-v1": "sentence_scorer.model:shipped_with_judge",
    "rouge": "rouge:RougeReward",
    "js": "heuristics:JsReward",
    "asrl": "heuristics:AsrlReward",
    "reaper": "heuristics:ReaperReward",
    "icsi": "heuristics:IcsiReward",
}
_MODEL_CLASSES = {
    "concepts": "concepts.v1:FirstConceptsModel",
    "concepts-2": "concepts.model:ConceptsModel",
    "reader": "legacy.reader:ReaderModel",
    "reader-2": "sentence_scorer.model:ReaderModel",
    "features": "relis.linear:FeaturesModel",
    "judged": "relis.judged:JudgedModel",
    "cnn": "cnn:CnnModel",
}
RETIRED = {"reader-v1": "reader-v2", "answers-v1": "answers-v2"}  # each with its successor
_GENERAL = ("reader-v2", "concepts-v2", "concepts-v1")
REWARDS = tuple(dict.fromkeys([*_ALIASES, *_ALIASES.values(), *_GENERAL, *_BUILT_IN]))


def fixed_name(name: str) -> str:
    """The name under which a reward keeps its values in later releases."""
    return _ALIASES.get(name, name)


def shipped_path(name: str) -> Path:
    """The file of a reward that comes with the package."""
    return _SHIPPED / f"{fixed_name(name)}.npz"


def reward_name(reward: RewardSpec) -> str:
    """What to call a reward in a message or a stored policy."""
    if isinstance(reward, str | os.PathLike):
        return fixed_name(Path(reward).name)
    described = type(reward).__str__ is not object.__str__ and isinstance(reward, Reward)
    return str(reward) if described else getattr(reward, "__name__", type(reward).__name__)


def make_reward(reward: RewardSpec, *, features: Any = None) -> RewardFunction:
    """A built-in by name, a saved file by path, `module:name`, or a callable as it is.

    `features` are the user's own, for a file that `fit_reward` fitted on them.
    """
    if features is not None:
        return _with_features(reward, features)
    if not isinstance(reward, str | os.PathLike):
        return reward
    if names_an_object(reward) and not Path(reward).is_file():
        return _imported(str(reward))
    return stored_reward(reward)


def stored_reward(name: PathLike) -> Reward:
    """A built-in or a saved file. It imports no user's code, so the name may come from a file."""
    if name in REWARDS:
        return _built_in(fixed_name(str(name)))
    if not Path(name).is_file():
        if name in RETIRED:
            raise RelisError(
                f"the reward {name} is retired: use {RETIRED[str(name)]}, as the default does, "
                "or concepts-v2, which keeps its values and needs no download"
            )
        raise RelisError(
            f"unknown reward {str(name)!r}: no such file, nor one of {', '.join(REWARDS)}"
        )
    return load_reward(name)


def _with_features(path: RewardSpec, features: Any) -> Reward:
    if not isinstance(path, str | os.PathLike) or path in REWARDS:
        raise RelisError("features go with the file of a reward that was fitted on them")
    header, arrays = MODEL.load_arrays(path)
    if header.get("model") != "judged":
        raise RelisError(f"{path} was not fitted on judgements, and takes no features")
    model = resolve_name(f"{__package__}.{_MODEL_CLASSES['judged']}")
    with MODEL.reading(path):
        return model.from_arrays(header, arrays, features)


def _imported(spec: str) -> RewardFunction:
    reward = import_object(spec, "reward")
    if isinstance(reward, type):
        try:
            reward = reward()
        except TypeError as error:
            raise RelisError(f"cannot make the reward {spec} without arguments: {error}") from error
    if not callable(reward) and not hasattr(reward, "bind"):
        raise RelisError(f"{spec} must be a reward, U(summary, cluster), not {reward!r:.80}")
    return reward


def load_reward(path: PathLike) -> Reward:
    """A saved model, or a reader's saved preferences."""
    with MODEL.reading(path):
        with Path(path).open("rb") as file:
            opening = file.read(64)
        if b"{" in opening and not opening.startswith(b"PK"):  # JSON, after any byte order mark
            return resolve_name(f"{__package__}.preferences.saved:Preferences").load(path)
        header, arrays = MODEL.load_arrays(path)
        model = resolve_name(f"{__package__}.{_MODEL_CLASSES[header['model']]}")
        return model.from_arrays(header, arrays)


@cache
def _built_in(name: str) -> Reward:
    if name in _BUILT_IN:
        reward = resolve_name(f"{__package__}.{_BUILT_IN[name]}")()
    else:
        reward = load_reward(shipped_path(name))
    vars(reward)["warn_if_seen"] = partial(_warn_if_seen, name)
    return reward


def _warn_if_seen(name: str, cluster: Cluster) -> None:
    """Without references a cluster is only summarised, and not scored."""
    if not cluster.references:
        return
    from relis_gym.reward_models.provenance import training_corpora, training_warning

    if message := training_warning(name, training_corpora(cluster)):
        warnings.warn(message, TrainedOnWarning, stacklevel=3)
