"""The native vector environment as a Stable-Baselines3 `VecEnv`."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv

from relis_gym.support import extras
from relis_gym.support.errors import RelisError

extras.require("sb3", "SB3VecEnv")

from stable_baselines3.common.vec_env import VecEnv  # noqa: E402


class SB3VecEnv(VecEnv):
    """Wraps `gym.make_vec("relis/ExtractiveSumm-v0", n)`, in either autoreset mode."""

    def __init__(self, venv: VectorEnv[Any, Any, Any]) -> None:
        if not hasattr(venv.unwrapped, "action_masks"):
            raise RelisError("SB3VecEnv wraps the native vector environment of gym.make_vec")
        self.venv = venv
        self._actions = np.zeros(venv.num_envs, np.int64)
        super().__init__(venv.num_envs, venv.single_observation_space, venv.single_action_space)

    def reset(self) -> Any:
        observations, _ = self.venv.reset(seed=self._seeds[0])
        self._reset_seeds()
        return observations

    def step_async(self, actions: Any) -> None:
        self._actions = actions

    def step_wait(self) -> Any:
        observations, rewards, ended, _, batched = self.venv.step(self._actions)
        infos: list[dict[str, Any]] = [{"TimeLimit.truncated": False} for _ in ended]
        last, final = batched.get("final_obs", observations), batched.get("final_info", batched)
        for i in np.flatnonzero(ended):
            infos[i]["terminal_observation"] = last[i]
            infos[i] |= {key: final[key][i] for key in ("summary", "ending")}
        if ended.any() and self.venv.metadata["autoreset_mode"] is not AutoresetMode.SAME_STEP:
            observations, _ = self.venv.reset(options={"reset_mask": ended})
        return observations, rewards.astype(np.float32), ended, infos

    def close(self) -> None:
        self.venv.close()

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self.venv.unwrapped, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        if len(list(self._get_indices(indices))) != self.num_envs:
            raise RelisError("the copies share their attributes, so set them for all at once")
        setattr(self.venv.unwrapped, attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> Any:
        """Call a batched method such as `action_masks`, and return one row per copy."""
        rows = getattr(self.venv.unwrapped, method_name)(*args, **kwargs)
        return [rows[i] for i in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: type[gym.Wrapper], indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]
