"""Stable-Baselines3's algorithms behind the agent interface."""

from abc import abstractmethod
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sb3_contrib import MaskablePPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import DummyVecEnv

from relis_gym.agents.base import Agent, EnvOrTask, corpus_of
from relis_gym.agents.sb3.policy import greedy_summary, scorer_weights
from relis_gym.agents.sb3_policy import SentenceScoringPolicy
from relis_gym.envs import ExtractiveSummEnv, ExtractiveSummVectorEnv, Task
from relis_gym.envs.candidates import Candidates
from relis_gym.envs.sb3 import SB3VecEnv
from relis_gym.support.arrays import pad
from relis_gym.support.pytorch import repeatable, restore, weights_of


class _Episodes(BaseCallback):
    """Collects finished episodes, and stops training after `most` of them."""

    def __init__(self, most: int | None) -> None:
        super().__init__()
        self.most = most or np.inf
        self.summaries: list[tuple[int, ...]] = []
        self.returns: list[float] = []

    def _on_step(self) -> bool:
        for reward, info in zip(self.locals["rewards"], self.locals["infos"], strict=True):
            if "ending" in info:
                self.summaries.append(info["summary"])
                self.returns.append(float(reward))
        return len(self.returns) < self.most


@dataclass(kw_only=True, eq=False)
class SB3Agent(Agent):
    """Trains on the native vector environment with γ = 1, which does not favour short summaries."""

    algorithm: ClassVar[Any]
    observation: ClassVar[str] = "full"  # without masks, only this shows which sentences are taken

    steps: int = 40_000
    episodes: int | None = None  # a second limit, for the same interface as the other learners
    # The defaults are the best cells of `relis experiment sb3-tuning`.
    learning_rate: float = 3e-3
    exploration: float = 0.01  # the weight of entropy; for DQN, the last ε
    copies: int = 16

    @abstractmethod
    def _options(self) -> dict[str, Any]:
        """The algorithm's own keyword arguments."""

    def _model(self, env: Any, policy: Any = "MlpPolicy", **options: Any) -> Any:
        shared = {"gamma": 1.0, "learning_rate": self.learning_rate, "device": "cpu"}
        return self.algorithm(policy, env, **shared, **self._options(), **options)

    def _learn(self, env: Any, policy: Any = "MlpPolicy") -> Any:
        episodes = _Episodes(self.episodes)
        with repeatable(self.seed):
            model = self._model(env, policy, seed=self.seed).learn(self.steps, episodes)
        if episodes.returns:
            self._record(pad(episodes.summaries), np.array(episodes.returns))
        return model.policy

    def _copies(self, task: Task) -> SB3VecEnv:
        return SB3VecEnv(
            ExtractiveSummVectorEnv(self.copies, task=task, observation=self.observation)
        )

    def _fit(self, task: Task, rng: np.random.Generator) -> None:
        self.policy = weights_of(self._learn(self._copies(task)))

    def play(self, task: Task) -> dict[str, Any]:
        """The last `info` of a greedy episode. An agent without masks may end it badly."""
        env = ExtractiveSummEnv(task=task, observation=self.observation)
        with repeatable(self.seed):
            model = self._model(self._copies(task))
        restore(model.policy, self.policy)
        (observation, info), ended = env.reset(), False
        while not ended:
            masks = {"action_masks": env.action_masks()} if self.algorithm is MaskablePPO else {}
            action, _ = model.predict(observation, deterministic=True, **masks)
            observation, _, ended, _, info = env.step(action)
        return info

    def _predict(self, task: Task) -> Sequence[int]:
        return self.play(task)["summary"]


@dataclass(kw_only=True, eq=False)
class PPOAgent(SB3Agent):
    name = "ppo"
    algorithm: ClassVar[Any] = PPO

    def _options(self) -> dict[str, Any]:
        batches = {"n_steps": 32, "batch_size": 8 * self.copies, "n_epochs": 4}
        return {**batches, "ent_coef": self.exploration, "gae_lambda": 1.0}


@dataclass(kw_only=True, eq=False)
class A2CAgent(SB3Agent):
    name = "a2c"
    algorithm = A2C

    learning_rate: float = 1e-2
    exploration: float = 0.1

    def _options(self) -> dict[str, Any]:
        return {"n_steps": 8, "ent_coef": self.exploration, "normalize_advantage": True}


@dataclass(kw_only=True, eq=False)
class DQNAgent(SB3Agent):
    name = "dqn"
    algorithm = DQN

    learning_rate: float = 3e-4
    exploration: float = 0.1

    def _options(self) -> dict[str, Any]:
        return {
            "buffer_size": min(self.steps, 100_000),
            "batch_size": 64,
            "train_freq": 1,
            "target_update_interval": 1000,
            "exploration_fraction": 0.5,
            "exploration_final_eps": self.exploration,
        }


@dataclass(kw_only=True, eq=False)
class MaskablePPOAgent(PPOAgent):
    """On the corpus environment it learns one policy for all clusters, with `SentenceScorer`."""

    name = "maskable-ppo"
    algorithm = MaskablePPO
    observation = "paper"

    def fit(self, env: EnvOrTask) -> Self:
        corpus = corpus_of(env)
        if corpus is None:
            return super().fit(env)
        self._forget()
        corpus.tasks()  # prepared once, and shared by the copies
        copies = DummyVecEnv([lambda: copy(corpus)] * self.copies)
        self.policy = dict(scorer_weights(self._learn(copies, SentenceScoringPolicy)))
        self.cross_input = True
        self.best_episode = None  # it belongs to some other cluster
        return self

    def _predict(self, task: Task) -> Sequence[int]:
        if not self.cross_input:
            return super()._predict(task)
        return greedy_summary(self.policy, Candidates(task))
