"""A native vector environment as a Stable-Baselines3 `VecEnv`."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv, VectorObservationWrapper
from gymnasium.wrappers.vector import NormalizeObservation

from relis_gym.envs.vector import BATCHED_METHODS, DraftVectorEnv, Infos, info_of
from relis_gym.envs.wrappers import layers, masks_of
from relis_gym.support import extras
from relis_gym.support.errors import RelisError

extras.require("sb3", "SB3VecEnv")

from stable_baselines3.common.vec_env import VecEnv  # noqa: E402

_FIRST_INFO = ("cluster", "question")  # what `reset` reports, which SB3 keeps apart from a step's


class SB3VecEnv(VecEnv):
    """Wraps what `gym.make_vec` makes of our ids, in any autoreset mode.

    SB3 wants a copy reset in the step that ends it. Unless the mode is SameStep, that is done with
    a `reset_mask`, which every vector wrapper must pass on.
    """

    def __init__(self, venv: VectorEnv[Any, Any, Any]) -> None:
        if not isinstance(venv.unwrapped, DraftVectorEnv):
            raise RelisError("SB3VecEnv wraps the native vector environment of gym.make_vec")
        self.venv = venv
        self._native = venv.unwrapped
        self._actions = np.zeros(venv.num_envs, np.int64)
        super().__init__(venv.num_envs, venv.single_observation_space, venv.single_action_space)

    def reset(self) -> Any:
        observations, infos = self.venv.reset(seed=self._seeds)  # type: ignore[arg-type]
        self.reset_infos = [info_of(infos, copy) for copy in range(self.num_envs)]
        for copy, options in enumerate(self._options):
            if options:
                observations = self._reset([copy], self._seeds[copy], options)
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: Any) -> None:
        self._actions = actions

    def step_wait(self) -> Any:
        observations, rewards, terminated, truncated, batched = self.venv.step(self._actions)
        infos = [info_of(batched, copy) for copy in range(self.num_envs)]
        for info, cut_short in zip(infos, (truncated & ~terminated).tolist(), strict=True):
            info["TimeLimit.truncated"] = cut_short
        ended = np.flatnonzero(terminated | truncated).tolist()
        for copy in ended:
            info = infos[copy]
            self.reset_infos[copy] = {key: info.pop(key) for key in _FIRST_INFO if key in info}
            info |= info.pop("final_info", {})
            info["terminal_observation"] = info.pop("final_obs", observations[copy])
        if ended and self._native.autoreset_mode is not AutoresetMode.SAME_STEP:
            observations = self._reset(ended)
        return observations, rewards.astype(np.float32), terminated | truncated, infos

    def close(self) -> None:
        self.venv.close()

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        if attr_name in BATCHED_METHODS:
            return [getattr(self._native, attr_name) for _ in self._get_indices(indices)]
        return self.env_method(attr_name, indices=indices)

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        copies = list(self._get_indices(indices))
        self._native.set_attr(attr_name, [value] * len(copies), copies)

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> Any:
        """One result for each of these copies, as if each were a single environment."""
        copies = list(self._get_indices(indices))
        if method_name == "reset":
            observations = self._reset(copies, *args, **kwargs)
            return [(observations[copy], self.reset_infos[copy]) for copy in copies]
        if method_name == "action_masks":
            results = masks_of(self.venv)
        else:
            results = self._native.call(method_name, *args, **kwargs)
        return [results[copy] for copy in copies]

    def env_is_wrapped(self, wrapper_class: type[gym.Wrapper], indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def _reset(
        self, copies: list[int], seed: int | None = None, options: Infos | None = None
    ) -> Any:
        """Reset some copies, and return the observations of all."""
        mask = np.zeros(self.num_envs, bool)
        mask[copies] = True
        seeds: Any = None if seed is None else [seed] * self.num_envs
        options = {**(options or {}), "reset_mask": mask}
        with _allowing_partial_resets(self.venv):
            observations, infos = self.venv.reset(seed=seeds, options=options)
        for copy in copies:
            self.reset_infos[copy] = info_of(infos, copy)
        return observations


@contextmanager
def _allowing_partial_resets(venv: VectorEnv[Any, Any, Any]) -> Iterator[None]:
    """`NormalizeObservation` refuses SameStep mode and partial resets, which leaves SB3 nothing.

    The second refusal is lifted here. The running copies then count twice in its statistics.
    """
    refusing = [layer for layer in layers(venv) if isinstance(layer, NormalizeObservation)]
    for wrapper in refusing:
        vars(wrapper)["reset"] = partial(VectorObservationWrapper.reset, wrapper)
    try:
        yield
    finally:
        for wrapper in refusing:
            del vars(wrapper)["reset"]
