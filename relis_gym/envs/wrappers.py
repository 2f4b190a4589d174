"""Wrappers for single and vector environments: legal actions, and dense rewards."""

from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import (
    AsyncVectorEnv,
    AutoresetMode,
    SyncVectorEnv,
    VectorActionWrapper,
    VectorEnv,
    VectorWrapper,
)
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker

from relis_gym.envs.vector import Infos, masked
from relis_gym.mdp.rules import TERMINATE
from relis_gym.support.arrays import Bools, Floats
from relis_gym.support.errors import RelisError

# What is wrapped around an environment, single or vector.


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
    for layer in layers(env):
        if hasattr(layer, "action_masks"):
            return layer.action_masks()
        if isinstance(layer, SyncVectorEnv | AsyncVectorEnv):
            return np.array(layer.call("action_masks"))
    raise RelisError(f"{type(env.unwrapped).__name__} has no action_masks()")


class ForwardingVectorWrapper(VectorWrapper):
    """Passes on the methods that Gymnasium's vector wrappers hide."""

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        inner: Any = self.unwrapped
        return inner.call(name, *args, **kwargs)

    def action_masks(self) -> Bools:
        return masks_of(self.env)


# Play without masks: an action that would be penalised is replaced by a legal one.


class LegalActions(gym.ActionWrapper[Any, Any, Any], gym.utils.RecordConstructorArgs):
    """Replace a sentence that may not be added by the next one that may.

    After the last sentence comes the first, and if none may be added the episode terminates. Legal
    actions are left as they are, so the best return is the same, and no episode earns the penalty.
    Given a vector environment, this makes a vector wrapper that does the same.
    """

    def __new__(cls, env: Any = None, *_: Any, **__: Any) -> Any:
        return _LegalVectorActions(env) if isinstance(env, VectorEnv) else super().__new__(cls)

    def __init__(self, env: Any) -> None:
        _check_numbered(env.action_space)
        gym.utils.RecordConstructorArgs.__init__(self)
        gym.ActionWrapper.__init__(self, env)

    def action(self, action: Any) -> Any:
        if not self.action_space.contains(action):
            return action  # for the environment to refuse
        return _next_legal(int(action), masks_of(self.env))


class _LegalVectorActions(ForwardingVectorWrapper, VectorActionWrapper):
    def __init__(self, env: VectorEnv[Any, Any, Any]) -> None:
        _check_numbered(env.single_action_space)
        super().__init__(env)

    def actions(self, actions: Any) -> Any:
        actions = np.asarray(actions)
        if actions.dtype.kind not in "iu" or not self.action_space.contains(actions):
            return actions  # for the environment to refuse
        return np.array(list(map(_next_legal, actions.tolist(), self.action_masks())))


def _next_legal(action: int, mask: Bools) -> int:
    if mask[action]:
        return action
    adding = np.flatnonzero(mask[1:]) + 1
    if not len(adding):
        return TERMINATE
    return int(adding[np.searchsorted(adding, action) % len(adding)])


def _check_numbered(space: gym.Space[Any]) -> None:
    if not isinstance(space, gym.spaces.Discrete):
        raise RelisError(f"LegalActions needs actions that number sentences, not {space}")


# Dense rewards by potential-based shaping (Ng, Harada and Russell, 1999).


class DenseReward(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """Pay each sentence its gain in U at once, and settle the difference at the end.

    The potential is U(draft), and 0 before the first step and after the last, so every episode's
    return is the sparse one. `info["sparse_reward"]` keeps the original reward. Given a vector
    environment, this makes a vector wrapper that does the same.
    """

    def __new__(cls, env: Any = None, *_: Any, **__: Any) -> Any:
        return _DenseVectorReward(env) if isinstance(env, VectorEnv) else super().__new__(cls)

    def __init__(self, env: Any) -> None:
        gym.utils.RecordConstructorArgs.__init__(self)
        gym.Wrapper.__init__(self, env)
        self._potential = 0.0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        self._potential = 0.0
        return super().reset(seed=seed, options=options)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        observation, sparse, terminated, truncated, info = super().step(action)
        inner: Any = self.unwrapped
        potential = 0.0 if terminated or truncated else inner.draft_utility()
        dense = float(sparse) + potential - self._potential
        self._potential = potential
        return observation, dense, terminated, truncated, {**info, "sparse_reward": sparse}


class _DenseVectorReward(ForwardingVectorWrapper):
    def __init__(self, env: VectorEnv[Any, Any, Any]) -> None:
        super().__init__(env)
        self._potentials = np.zeros(self.num_envs)
        self._restarting = np.zeros(self.num_envs, bool)  # the next step only resets these

    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, Infos]:
        mask = (options or {}).get("reset_mask")  # read first, as Gymnasium's own pop it
        result = super().reset(seed=seed, options=options)
        wanted = slice(None) if mask is None else np.asarray(mask, bool)
        self._potentials[wanted] = 0
        self._restarting[wanted] = False
        return result

    def step(self, actions: Any) -> tuple[Floats, Floats, Bools, Bools, Infos]:
        observations, sparse, terminated, truncated, infos = super().step(actions)
        ended = terminated | truncated
        stepped = ~self._restarting
        potentials = np.where(stepped & ~ended, self.call("draft_utility"), 0.0)
        dense = sparse + potentials - self._potentials
        self._potentials = potentials
        if self.metadata["autoreset_mode"] is AutoresetMode.NEXT_STEP:
            self._restarting = ended
        if "final_info" in infos:
            infos["final_info"] |= _sparse_infos(sparse, ended)
            stepped = ~ended
        return observations, dense, terminated, truncated, infos | _sparse_infos(sparse, stepped)


def _sparse_infos(rewards: Floats, present: Bools) -> Infos:
    column = np.where(present, rewards, 0.0)
    return masked({"sparse_reward": column}, present) if present.any() else {}
