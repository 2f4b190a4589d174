"""What is wrapped around an environment, single or vector."""

from collections.abc import Iterator
from typing import Any

import gymnasium as gym
from gymnasium.vector import VectorWrapper
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker


def layers(env: Any) -> Iterator[Any]:
    """The wrappers from the outside in, and then the environment itself."""
    while isinstance(env, gym.Wrapper | VectorWrapper):
        yield env
        env = env.env
    yield env


def added_wrappers(env: Any) -> list[Any]:
    """The wrappers, less the two checks that `gym.make` always adds."""
    *wrappers, _ = layers(env)
    return [each for each in wrappers if type(each) not in (OrderEnforcing, PassiveEnvChecker)]


def masks_of(env: Any) -> Any:
    """The outermost `action_masks()`, since a wrapper may narrow those within it."""
    return next(layer for layer in layers(env) if hasattr(layer, "action_masks")).action_masks()
