"""What all agents share: `fit`, `predict`, `save` and `load`."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from relis_gym.agents.provenance import UNRECORDED, FittedReward, fits_earlier_rules
from relis_gym.support.arrays import PADDING, Floats, Ints, unpad
from relis_gym.support.errors import RelisError, check_count
from relis_gym.support.indices import checked_indices
from relis_gym.support.storage import Format, PathLike
from relis_gym.task import Task

if TYPE_CHECKING:
    from relis_gym.envs import ExtractiveSummCorpusEnv

POLICY = Format("policy", 2)

EnvOrTask = gym.Env[Any, Any] | Task


def task_of(env: EnvOrTask) -> Task:
    task = env if isinstance(env, Task) else getattr(getattr(env, "unwrapped", None), "task", None)
    if not isinstance(task, Task):
        raise RelisError(f"an agent needs a relis environment, not {type(env).__name__}")
    return task


def corpus_of(env: EnvOrTask) -> "ExtractiveSummCorpusEnv | None":
    from relis_gym.envs import ExtractiveSummCorpusEnv  # a summary needs no environment

    inner = getattr(env, "unwrapped", None)
    return inner if isinstance(inner, ExtractiveSummCorpusEnv) else None


@dataclass(kw_only=True, eq=False)
class Agent(ABC):
    """The dataclass fields are the settings. `policy` holds all that `fit` learns, as arrays."""

    name: ClassVar[str]
    needs_fit: ClassVar[bool] = True
    cross_input = False  # once fitted, its policy suits any cluster

    seed: int = 0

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
        self.fingerprint: str | None = None  # of the task that `fit` was given
        self.fitted_reward: FittedReward | None = None
        self.cross_input = type(self).cross_input
        self._earlier_rules = False  # the policy comes from a file of format 1
        self.learning_curve: Floats = np.zeros(0)  # the return of each training episode
        self.best_episode: list[int] | None = None
        self.steps_taken = 0

    @property
    def suits_any_task(self) -> bool:
        """Whether it has a cross-input policy. A subclass's own `fit` may just leave it untied."""
        untied = self.needs_fit and self.fingerprint is None
        return bool(self.policy) and (self.cross_input or untied)

    def fit(self, env: EnvOrTask) -> Self:
        """Learn a policy for the environment's cluster and reward, from scratch."""
        self._forget()
        task = task_of(env)
        self._fit(task, np.random.default_rng(self.seed))
        if self.needs_fit:
            self.fingerprint = task.fingerprint
            self.fitted_reward = FittedReward.of(task, self.best_episode)
        return self

    def predict(self, env: EnvOrTask) -> list[int]:
        """The greedy policy's summary, as sentence indices in the order chosen."""
        task = task_of(env)
        if self.needs_fit and not self.policy:
            raise RelisError(f"the {self.name} agent has no policy yet: call fit(env) first")
        if not self.cross_input:
            self._check_fitted_to(task)
        name = f"the {self.name} agent's summary"
        if self._earlier_rules:  # no sentence leant then, and some that were readable no longer are
            earlier = task.rules._replace(eligible=task.rules.eligible & (task.rules.needs == 0))
            chosen = task.rules.check_size(self._predict(replace(task, rules=earlier)), name)
            return task.rules.in_order(np.array(chosen))
        summary = task.rules.check_size(self._predict(task), name)
        return task.rules.check(task.rules.completed(summary), name)

    def _check_fitted_to(self, task: Task) -> None:
        if self.fingerprint is None:
            return
        if self._earlier_rules:
            fits = fits_earlier_rules(self.fingerprint, task)
        else:
            fits = self.fingerprint == task.fingerprint
        if not fits and self._earlier_rules:
            raise RelisError(
                "this policy was fitted to another cluster, budget or eligibility, or release "
                "0.1.0 cut the text into other sentences: fit it again"
            )
        if not fits:
            raise RelisError(
                "this policy was fitted to another cluster, budget or eligibility, "
                "or with other sentences kept or dropped"
            )
        if self.fitted_reward:
            self.fitted_reward.warn_if_other(task)

    def _fit(self, task: Task, rng: np.random.Generator) -> None:  # noqa: B027
        """A baseline has nothing to learn."""

    @abstractmethod
    def _predict(self, task: Task) -> Sequence[int]: ...

    def _record(self, drafts: Ints, returns: Floats) -> None:
        """Add episodes, as padded rows and their returns, to the learning curve."""
        if returns.max() > self.learning_curve.max(initial=-np.inf):
            self.best_episode = list(unpad(drafts[returns.argmax()]))
        self.learning_curve = np.append(self.learning_curve, returns)
        self.steps_taken += int((drafts != PADDING).sum()) + len(drafts)

    def save(self, path: PathLike) -> None:
        header: dict[str, Any] = {"agent": self.name, "settings": asdict(self)}
        header |= {name: getattr(self, name) for name in _SAVED}
        header["cross_input"] = self.cross_input or self.suits_any_task
        header["reward"] = self.fitted_reward and asdict(self.fitted_reward)
        header["earlier_rules"] = self._earlier_rules
        POLICY.save_arrays(path, header, {"learning_curve": self.learning_curve, **self.policy})

    @classmethod
    def load(cls, path: PathLike) -> Self:
        header, arrays = POLICY.load_arrays(path)
        with POLICY.reading(path):
            if header["agent"] != cls.name:
                raise RelisError(f"{path} holds a {header['agent']} agent, not {cls.name}")
            agent = cls(**header["settings"])
            agent.policy = dict(arrays)
            agent.learning_curve = agent.policy.pop("learning_curve")
            if header["version"] == 1:
                header |= _fields_of_version_2(header, agent)
            _check_header(header, needs_task=cls.needs_fit and bool(agent.policy))
            vars(agent).update({name: header[name] for name in _SAVED})
            agent.fitted_reward = header["reward"] and FittedReward(**header["reward"])
            agent._earlier_rules = header["earlier_rules"]
        return agent

    def _weights(self, name: str, size: int | None = None, dtype: type = float) -> NDArray[Any]:
        """A vector of the policy, checked: it may come from a file, and kernels trust it."""
        array = self.policy.get(name, np.zeros(()))
        fits = array.ndim == 1 and size in {None, len(array)}
        if not fits or not np.can_cast(array.dtype, dtype):
            raise RelisError(f"the policy is damaged or fits another kind of reward: see {name}")
        return array.astype(dtype, copy=False)


_SAVED = ("fingerprint", "cross_input", "best_episode", "steps_taken")


def _fields_of_version_2(header: dict[str, Any], agent: Agent) -> dict[str, Any]:
    """Version 1 left out the fingerprint of a cross-input policy, and named no reward."""
    tied = header["fingerprint"] is not None
    reward = None
    if tied and header["best_episode"] and len(agent.learning_curve):
        best = [header["best_episode"]], [float(agent.learning_curve.max())]
        reward = asdict(FittedReward(UNRECORDED, *best))
    return {"cross_input": bool(agent.policy) and not tied, "earlier_rules": tied, "reward": reward}


def _check_header(header: dict[str, Any], *, needs_task: bool) -> None:
    if not isinstance(header["fingerprint"], str | None):
        raise ValueError("its fingerprint is not a text")
    if needs_task and not header["cross_input"] and header["fingerprint"] is None:
        raise ValueError("it is neither cross-input nor tied to a cluster")
    checked_indices(header["best_episode"] or (), 2**31, "the policy's best episode")
