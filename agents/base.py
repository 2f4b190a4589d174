"""What all agents share: `fit`, `predict`, `save` and `load`."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from copy import copy
from dataclasses import asdict, dataclass, fields, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from relis_gym.agents.record import FittedReward, Record
from relis_gym.support.arrays import PADDING, Floats, Ints, checked_indices, unpad
from relis_gym.support.errors import RelisError, check_count
from relis_gym.support.storage import Format, PathLike
from relis_gym.task import Task

if TYPE_CHECKING:
    from relis_gym.agents.legacy.policies import Earlier
    from relis_gym.envs import ExtractiveSummCorpusEnv

POLICY = Format("policy", 3)

EnvOrTask = gym.Env[Any, Any] | Task


def task_of(env: EnvOrTask) -> Task:
    """The task of an environment under any wrappers, or a task as it is."""
    task = env if isinstance(env, Task) else getattr(getattr(env, "unwrapped", None), "task", None)
    if not isinstance(task, Task):
        raise RelisError(f"an agent needs a relis environment, not {type(env).__name__}")
    return task


def corpus_of(env: EnvOrTask) -> "ExtractiveSummCorpusEnv | None":
    """The corpus environment under any wrappers, or None if it is another."""
    from relis_gym.envs import ExtractiveSummCorpusEnv  # a summary needs no environment

    inner = getattr(env, "unwrapped", None)
    return inner if isinstance(inner, ExtractiveSummCorpusEnv) else None


@dataclass(kw_only=True, eq=False)
class Agent(ABC):
    """The dataclass fields are the settings. `policy` holds all that `fit` learns, as arrays."""

    name: ClassVar[str]
    needs_fit: ClassVar[bool] = True
    metered: ClassVar[bool] = True  # or else it keeps `evaluations_used` itself
    reads_text: ClassVar[bool] = False  # it decides for itself what answers, and what is an item
    cross_input = False  # once fitted, its policy suits any cluster

    seed: int = 0
    evaluations: int | None = None  # the most summaries that it may have scored

    def __init_subclass__(cls) -> None:
        if not hasattr(cls, "name") and not cls.__module__.startswith(f"{__package__}."):
            cls.name = cls.__name__

    def __post_init__(self) -> None:
        self._check_settings()
        self._forget()

    def _check_settings(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if field.type is int or (field.type == int | None and value is not None):
                check_count(field.name, value, 0 if field.name == "seed" else 1)
            elif field.type is float:
                most = 1 if field.name == "trace_decay" else math.inf
                if not isinstance(value, int | float) or not 0 <= value <= most:
                    raise RelisError(f"{field.name} must be from 0 to {most}, not {value!r}")

    def _forget(self) -> None:
        self.policy: dict[str, NDArray[Any]] = {}
        self.cross_input = type(self).cross_input
        self.learning_curve: Floats = np.zeros(0)  # the return of each training episode
        self.best_episode: list[int] | None = None
        self.steps_taken = 0
        self.evaluations_used = 0
        # What a policy for one input belongs to: the task itself, or what a file says of it.
        self._fitted_to: Task | Record | Earlier | None = None

    @property
    def suits_any_task(self) -> bool:
        """Whether it has learnt a policy that applies to any cluster."""
        return bool(self.policy) and self.cross_input

    def fit(self, env: EnvOrTask) -> Self:
        """Learn a policy for the environment's cluster and reward, from scratch."""
        task = task_of(env)
        refuse_wrappers(env, self.name)
        self._forget()
        self._fit(self._meter(task) if self.metered else task, np.random.default_rng(self.seed))
        if self.needs_fit and not self.cross_input:
            self._fitted_to = task
        return self

    def predict(self, env: EnvOrTask) -> list[int]:
        """The greedy policy's summary, as sentence indices in the order chosen."""
        task = task_of(env)
        if not self.needs_fit:  # all of its work is done here
            refuse_wrappers(env, self.name)
            self.evaluations_used = 0
        elif not self.policy:
            raise RelisError(f"the {self.name} agent has no policy yet: call fit(env) first")
        if self._fitted_to is None or self._fitted_to is task:
            return self._greedy_summary(task)
        if isinstance(self._fitted_to, Task):
            return self._record_of(self._fitted_to).summary_for(task)
        if isinstance(self._fitted_to, Record):
            return self._fitted_to.summary_for(task)
        summary, self._fitted_to = self._fitted_to.summary_for(self, task)
        return summary

    def _greedy_summary(self, task: Task) -> list[int]:
        name = f"the {self.name} agent's summary"
        chosen = self._predict(self._meter(task) if self.metered else task)
        summary = task.rules.check_size(chosen, name)
        return task.rules.check(task.rules.completed(summary), name)

    def _record_of(self, task: Task) -> Record:
        summary = self._greedy_summary(task)
        return Record.of(task, summary, FittedReward.of(task, summary))

    def _fit(self, task: Task, rng: np.random.Generator) -> None:  # noqa: B027
        """A baseline has nothing to learn."""

    @abstractmethod
    def _predict(self, task: Task) -> Sequence[int]: ...

    def _affordable(self, wanted: int) -> int:
        """`wanted` evaluations, or as many as are left."""
        if self.evaluations is None:
            return wanted
        return min(wanted, self.evaluations - self.evaluations_used)

    def _meter(self, task: Task) -> Task:
        """The task with a twin of its reward, of the same class, that counts what it scores."""
        reward = task.reward

        def spend(evaluations: int) -> None:
            if self._affordable(evaluations) < evaluations:
                raise RelisError(
                    f"the {self.name} agent needs more than its {self.evaluations} evaluations"
                )
            self.evaluations_used += evaluations

        def score(summaries: Ints) -> Floats:
            spend(len(summaries))
            return reward.score(summaries)

        def score_one(summary: Sequence[int]) -> float:
            spend(1)
            return reward.score_one(summary)

        twin = copy(reward)
        vars(twin).update(score=score, score_one=score_one)
        return replace(task, reward=twin)

    def _record(self, drafts: Ints, returns: Floats) -> None:
        """Add episodes, as padded rows and their returns, to the learning curve."""
        if returns.max(initial=-np.inf) > self.learning_curve.max(initial=-np.inf):
            self.best_episode = list(unpad(drafts[returns.argmax()]))
        self.learning_curve = np.append(self.learning_curve, returns)
        self.steps_taken += int((drafts != PADDING).sum()) + len(drafts)

    def save(self, path: PathLike) -> None:
        """Write the settings and the policy, for `load_agent`."""
        header: dict[str, Any] = {"agent": self.name, "settings": asdict(self)}
        header |= {name: getattr(self, name) for name in _SAVED}
        header |= {"record": None, "earlier": None}
        fitted_to = self._fitted_to
        if isinstance(fitted_to, Task):
            fitted_to = self._record_of(fitted_to)
        if fitted_to:
            header["record" if isinstance(fitted_to, Record) else "earlier"] = asdict(fitted_to)
        POLICY.save_arrays(path, header, {"learning_curve": self.learning_curve, **self.policy})

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """The agent that `save` wrote, in this release or an earlier one."""
        from relis_gym.agents.legacy.policies import Earlier, upgraded

        header, arrays = POLICY.load_arrays(path)
        with POLICY.reading(path):
            if header["agent"] != cls.name:
                raise RelisError(f"{path} holds a {header['agent']} agent, not {cls.name}")
            if header["version"] < 3:
                header = upgraded(header, arrays)
            agent = cls(**header["settings"])
            agent.policy = dict(arrays)
            agent.learning_curve = agent.policy.pop("learning_curve")
            checked_indices(header["best_episode"] or (), 2**31, "the policy's best episode")
            vars(agent).update({name: header[name] for name in _SAVED})
            if header["record"]:
                agent._fitted_to = Record.from_json(header["record"])
            elif header["earlier"]:
                agent._fitted_to = Earlier.from_json(header["earlier"])
        return agent

    def _weights(self, name: str, size: int | None = None, dtype: type = float) -> NDArray[Any]:
        """A vector of the policy, checked: it may come from a file, and kernels trust it."""
        array = self.policy.get(name, np.zeros(()))
        fits = array.ndim == 1 and size in {None, len(array)}
        if not fits or not np.can_cast(array.dtype, dtype):
            raise RelisError(f"the policy is damaged or fits another kind of reward: see {name}")
        return array.astype(dtype, copy=False)


_SAVED = ("cross_input", "best_episode", "steps_taken", "evaluations_used")


# An agent that reads the task never steps the environment, so it cannot obey a wrapper.

# These leave legal actions, observations and every legal episode's return as they are.
_HARMLESS = {
    "gymnasium": {"OrderEnforcing", "PassiveEnvChecker", "RecordEpisodeStatistics"},
    "relis_gym": {"DenseReward", "_DenseVectorReward", "LegalActions", "_LegalVectorActions"},
    "sb3_contrib": {"ActionMasker"},
    "stable_baselines3": {"Monitor"},
}


def _package(thing: Any) -> str:
    return thing.__module__.partition(".")[0]


def changing_wrappers(env: Any) -> list[str]:
    """Whatever makes stepping `env` differ from playing its task, from the outside in."""
    from relis_gym.envs.wrappers import layers  # a summary needs no environment

    *wrappers, inner = map(type, layers(env))
    names = [w.__name__ for w in wrappers if w.__name__ not in _HARMLESS.get(_package(w), ())]
    step = getattr(inner, "step", None)
    if step and _package(step) != "relis_gym":
        names.append(step.__qualname__)
    return names


def refuse_wrappers(env: Any, agent: str) -> None:
    """Raise if `env` has a wrapper that this agent, which never steps it, would ignore."""
    if not isinstance(env, Task) and (names := changing_wrappers(env)):
        raise RelisError(
            f"the {agent} agent reads the environment's task and does not step it, so it would "
            f"ignore {' and '.join(names)}. Give the environment a changed reward as reward=, "
            "or use an agent that steps it (maskable-ppo, ppo, a2c or dqn), "
            "or fit on env.unwrapped.task to leave the change out"
        )
