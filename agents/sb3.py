"""Stable-Baselines3's algorithms behind the agent interface.

They alone step the environment that `fit` is given, if it has wrappers, and so they obey them.
"""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import gymnasium as gym
import numpy as np
import torch
from gymnasium.vector import VectorActionWrapper, VectorEnv, VectorObservationWrapper
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv

from relis_gym.agents.base import POLICY, Agent, EnvOrTask, task_of
from relis_gym.agents.sb3_policy import SentenceScorer, SentenceScoringPolicy
from relis_gym.envs import ExtractiveSummVectorEnv, LegalActions
from relis_gym.envs.corpus_kernels import Candidates
from relis_gym.envs.drawing import DrawingEnv, DrawingVectorEnv
from relis_gym.envs.sb3 import SB3VecEnv
from relis_gym.envs.wrappers import added_wrappers
from relis_gym.mdp.rules import ENDINGS, TERMINATE, TERMINATED
from relis_gym.support.arrays import Floats, pad
from relis_gym.support.errors import RelisError
from relis_gym.support.pytorch import repeatable, restore, tensor, weights_of
from relis_gym.support.storage import Arrays, PathLike
from relis_gym.task import Task

_TRANSLATING = (
    gym.ObservationWrapper,
    gym.ActionWrapper,
    VectorObservationWrapper,
    VectorActionWrapper,
)


class _Episodes(BaseCallback):
    """Collects finished episodes, and stops training after `most` of them."""

    def __init__(self, most: float, copies: int) -> None:
        super().__init__()
        self.most = most
        self.summaries: list[tuple[int, ...]] = []
        self.returns: list[float] = []
        self._earned = np.zeros(copies)

    def _on_step(self) -> bool:
        self._earned += self.locals["rewards"]
        for ended in np.flatnonzero(self.locals["dones"]):
            self.summaries.append(self.locals["infos"][ended].get("summary", ()))  # () if truncated
            self.returns.append(self._earned[ended])
            self._earned[ended] = 0
        return len(self.returns) < self.most


def _as_vec_env(env: Any) -> VecEnv:
    """The user's own object and no copy of it, since a wrapper may keep state."""
    return SB3VecEnv(env) if isinstance(env, VectorEnv) else DummyVecEnv([lambda: env])


def _has_parts(envs: VecEnv) -> bool:
    return isinstance(envs.observation_space, gym.spaces.Dict)


def _translates_actions(env: Any) -> bool:
    """Whether a wrapper gives actions another meaning than that of the masks."""
    wrappers = added_wrappers(env)
    is_translated = any(isinstance(w, gym.ActionWrapper | VectorActionWrapper) for w in wrappers)
    return is_translated or env.action_space != env.unwrapped.action_space


def _draws_tasks(env: EnvOrTask) -> bool:
    return isinstance(getattr(env, "unwrapped", None), DrawingEnv | DrawingVectorEnv)


@dataclass(kw_only=True, eq=False)
class SB3Agent(Agent):
    """Trains with γ = 1, which does not favour short summaries."""

    algorithm: ClassVar[Any]
    observation: ClassVar[str] = "full"  # without masks, only this shows which sentences are taken
    _wrapped = None  # the user's environment, while `fit` runs
    metered = False

    steps: int = 40_000
    episodes: int | None = None  # a second limit, for the same interface as the other learners
    legal_actions: bool = True  # play under `LegalActions`, and so never meet the penalty
    # The defaults were chosen on DUC 2001 and 2002.
    learning_rate: float = 3e-3
    exploration: float = 0.01  # the weight of entropy; for DQN, the last ε
    copies: int = 16

    @abstractmethod
    def _options(self, envs: VecEnv) -> dict[str, Any]:
        """The algorithm's own arguments."""

    def _turns(self, envs: VecEnv) -> int:
        """How many steps of `envs` stand for one of all the copies."""
        return max(self.copies // envs.num_envs, 1)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        agent = super().load(path)
        header, _ = POLICY.load_arrays(path)
        # A file without the setting holds a policy that learnt without the wrapper.
        agent.legal_actions = header["settings"].get("legal_actions", False)
        return agent

    def fit(self, env: EnvOrTask) -> Self:
        wrappers = added_wrappers(env)
        if wrappers and _draws_tasks(env):
            raise RelisError(
                f"the {self.name} agent learns one task, so it cannot obey "
                f"{type(wrappers[0]).__name__} around a corpus: use maskable-ppo"
            )
        self._wrapped = env if wrappers else None
        try:
            return super().fit(task_of(env))
        finally:
            del self._wrapped

    def _fit(self, task: Task, rng: np.random.Generator) -> None:
        if self._wrapped is None:
            self.policy = weights_of(self._learn(self._copies(task, self._n_copies)).policy)
            return
        env = self._wrapped
        if self.legal_actions and not _translates_actions(env):
            env = LegalActions(env)
        envs = _as_vec_env(env)
        policy = "MultiInputPolicy" if _has_parts(envs) else "MlpPolicy"
        model = self._learn(envs, policy, spare=envs.num_envs)  # for the greedy episode
        # The network may read what only the wrappers can give it, so its summary is kept with it.
        summary = np.array(self._greedy_episode(model, envs)["summary"], np.int64)
        self.policy = weights_of(model.policy) | {"summary": summary}

    def _predict(self, task: Task) -> Sequence[int]:
        if "summary" in self.policy:
            return self._weights("summary", dtype=np.int64).tolist()
        return self.play(task)["summary"]

    def play(self, task: Task) -> dict[str, Any]:
        """The last `info` of a greedy episode. It may end badly without masks or the wrapper."""
        envs = self._copies(task, 1)
        with repeatable(self.seed):
            model = self._model(envs)
        restore(model.policy, self.policy)
        return self._greedy_episode(model, envs)

    @property
    def _n_copies(self) -> int:
        return self._affordable(self.copies)

    def _copies(self, task: Task, n: int) -> SB3VecEnv:
        envs: Any = ExtractiveSummVectorEnv(n, task=task, observation=self.observation)
        if self.legal_actions:
            envs = LegalActions(envs)
        return SB3VecEnv(envs)

    def _model(self, envs: VecEnv, policy: Any = "MlpPolicy", **options: Any) -> Any:
        shared = {"gamma": 1.0, "learning_rate": self.learning_rate, "device": "cpu"}
        return self.algorithm(policy, envs, **shared, **self._options(envs), **options)

    def _learn(self, envs: VecEnv, policy: Any = "MlpPolicy", *, spare: int = 0) -> Any:
        """Each episode is an evaluation, and one step may end an episode in every copy."""
        affordable = (self.evaluations or np.inf) - spare - envs.num_envs + 1
        if affordable < 1:
            raise RelisError(
                f"the {self.name} agent needs {spare + envs.num_envs} evaluations or more here"
            )
        episodes = _Episodes(min(self.episodes or np.inf, affordable), envs.num_envs)
        with repeatable(self.seed):
            model = self._model(envs, policy, seed=self.seed).learn(self.steps, episodes)
        self.evaluations_used = len(episodes.returns) + spare
        if episodes.returns:
            self._record(pad(episodes.summaries), np.array(episodes.returns))
        return model

    def _greedy_episode(self, model: Any, envs: VecEnv) -> dict[str, Any]:
        """The first copy's last `info`. If it is truncated, the summary is the draft till then."""
        observations = envs.reset()
        while True:
            draft = envs.get_attr("draft", 0)[0]
            masks = (
                {"action_masks": get_action_masks(envs)} if isinstance(model, MaskablePPO) else {}
            )
            actions, _ = model.predict(observations, deterministic=True, **masks)
            if self._wrapped is None and self._terminates(actions[0], envs):  # saves an evaluation
                return {"summary": draft, "ending": ENDINGS[TERMINATED]}
            observations, _, ended, infos = envs.step(actions)
            if ended[0]:
                return {"summary": draft} | infos[0]

    def _terminates(self, action: int, envs: VecEnv) -> bool:
        is_full = not get_action_masks(envs)[0, 1:].any()
        return action == TERMINATE or (self.legal_actions and is_full)


@dataclass(kw_only=True, eq=False)
class PPOAgent(SB3Agent):
    name = "ppo"
    algorithm: ClassVar[Any] = PPO

    def _options(self, envs: VecEnv) -> dict[str, Any]:
        batches = {"n_steps": 32 * self._turns(envs), "batch_size": 8 * self.copies, "n_epochs": 4}
        return {**batches, "ent_coef": self.exploration, "gae_lambda": 1.0}


@dataclass(kw_only=True, eq=False)
class A2CAgent(SB3Agent):
    name = "a2c"
    algorithm = A2C

    def _options(self, envs: VecEnv) -> dict[str, Any]:
        n_steps = 8 * self._turns(envs)
        return {"n_steps": n_steps, "ent_coef": self.exploration, "normalize_advantage": True}


@dataclass(kw_only=True, eq=False)
class DQNAgent(SB3Agent):
    name = "dqn"
    algorithm = DQN

    learning_rate: float = 3e-4
    exploration: float = 0.1

    def _options(self, envs: VecEnv) -> dict[str, Any]:
        return {
            # Most targets then hold the last reward itself. SB3 has them for plain arrays only.
            "n_steps": 1 if _has_parts(envs) else 8,
            "buffer_size": min(self.steps, 100_000),
            "batch_size": 64,
            "train_freq": self._turns(envs),
            "target_update_interval": 1000,
            "exploration_fraction": 0.5,
            "exploration_final_eps": self.exploration,
        }


@dataclass(kw_only=True, eq=False)
class MaskablePPOAgent(PPOAgent):
    """Where episodes draw their tasks, it learns one policy for all, with `SentenceScorer`."""

    name = "maskable-ppo"
    algorithm = MaskablePPO
    observation = "paper"

    legal_actions: bool = False  # its masks leave the wrapper nothing to do

    def fit(self, env: EnvOrTask) -> Self:
        if not _draws_tasks(env):
            return super().fit(env)
        self._forget()
        model = self._learn(self._drawing_copies(env), SentenceScoringPolicy)
        self.policy = dict(scorer_weights(model.policy))
        self.cross_input = True
        self.best_episode = None  # it belongs to some other cluster
        return self

    def _drawing_copies(self, env: Any) -> VecEnv:
        wrappers = added_wrappers(env)
        inner = env.unwrapped
        for wrapper in wrappers:
            if isinstance(wrapper, _TRANSLATING) or (
                wrapper.observation_space != wrapper.env.observation_space
            ):
                raise RelisError(
                    f"a cross-input policy is used without its wrappers, so it cannot obey "
                    f"{type(wrapper).__name__}: add columns with features=, or train "
                    "sb3_contrib.MaskablePPO on the wrapped environment yourself"
                )
        if wrappers or isinstance(inner, VectorEnv):
            return _as_vec_env(env)
        inner.tasks()  # prepared once, and shared by the copies
        return DummyVecEnv([lambda: copy(inner)] * self._n_copies)

    def predict(self, env: EnvOrTask) -> list[int]:
        inner = getattr(env, "unwrapped", None)
        if self.cross_input and isinstance(inner, DrawingEnv):
            return list(greedy_summary(self.policy, inner.task, inner.rows))
        return super().predict(env)

    def _predict(self, task: Task) -> Sequence[int]:
        if self.cross_input:
            return greedy_summary(self.policy, task, Candidates(task).observe)
        return super()._predict(task)


# The cross-input policy as an agent keeps it: the weights of its scorer, and no SB3 model.


def scorer_weights(policy: SentenceScoringPolicy) -> Arrays:
    """The weights of the network that scores each sentence."""
    return weights_of(policy.mlp_extractor)


def greedy_summary(
    weights: Arrays, task: Task, rows: Callable[[tuple[int, ...]], Floats]
) -> tuple[int, ...]:
    """Take the likeliest action until that is to terminate. `rows` observes a draft."""
    draft = tuple(task.rules.kept.tolist())
    columns = rows(draft).shape[1]
    first_layer = weights.get("embed.0.weight")
    if first_layer is not None and first_layer.shape[-1:] != (columns,):
        raise RelisError(
            f"this policy reads {first_layer.shape[-1]} columns of each sentence, not {columns}: "
            "pass predict an environment of the kind that it was fitted on, with the same features"
        )
    scorer = SentenceScorer(columns=columns)
    restore(scorer, weights)
    with torch.no_grad():
        while action := int(scorer.forward_actor(tensor(rows(draft)[None])).argmax()):
            draft += (action - 1,)
    return draft
