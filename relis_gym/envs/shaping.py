"""Dense rewards by potential-based shaping (Ng, Harada and Russell, 1999)."""

from typing import Any

import gymnasium as gym


class DenseReward(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """Pay each sentence its gain in U at once, and settle the difference at the end.

    The potential is U(draft), and 0 before the first sentence and after the last step, so every
    episode's return is the sparse one. `info["sparse_reward"]` keeps the original reward.
    """

    def __init__(self, env: gym.Env[Any, Any]) -> None:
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
        potential = 0.0 if terminated or truncated else inner.task.reward.score_one(inner.draft)
        dense = float(sparse) + potential - self._potential
        self._potential = potential
        return observation, dense, terminated, truncated, {**info, "sparse_reward": sparse}
