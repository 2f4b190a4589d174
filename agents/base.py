"""What all agents share: `fit`, `predict`, `save` and `load`."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any, ClassVar, Self

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from relis_gym.envs import ExtractiveSummCorpusEnv, Task
from relis_gym.support.arrays import PADDING, Floats, Ints, unpad
from relis_gym.support.errors import RelisError, check_count
from relis_gym.support.storage import Format, PathLike

POLICY = Format("policy", 1)

Problem = gym.Env[Any, Any] | Task


def task_of(env: Problem) -> Task:
    task = env if isinstance(env, Task) else getattr(getattr(env, "unwrapped", None), "task", None)
    if not isinstance(task, Task):
        raise RelisError(f"an agent needs a relis environment, not {type(env).__name__}")
    return task


def corpus_of(env: Problem) -> ExtractiveSummCorpusEnv | None:
    inner = getattr(env, "unwrapped", None)
    return inner if isinstance(inner, ExtractiveSummCorpusEnv) else None


@dataclass(kw_only=True, eq=False)
class Agent(ABC):
    """The dataclass fields are the settings. `policy` holds all that `fit` learns, as arrays."""

    name: ClassVar[str]
    needs_fit: ClassVar[bool] = True

    seed: int = 0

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
        self.fingerprint: str | None = None  # of the task; None for a policy that suits any
        self.learning_curve: Floats = np.zeros(0)  # the return of each training episode
        self.best_episode: list[int] | None = None
        self.steps_taken = 0

    def fit(self, env: Problem) -> Self:
        """Learn a policy for the environment's cluster and reward, from scratch."""
        self._forget()
        task = task_of(env)
        self._fit(task, np.random.default_rng(self.seed))
        self.fingerprint = task.fingerprint if self.needs_fit else None
        return self

    def predict(self, env: Problem) -> list[int]:
        """The greedy policy's summary, as sentence indices in the order chosen."""
        task = task_of(env)
        if self.needs_fit and not self.policy:
            raise RelisError(f"the {self.name} agent has no policy yet: call fit(env) first")
        if self.fingerprint not in {None, task.fingerprint}:
            raise RelisError("this policy was fitted to another cluster, budget or eligibility")
        return [int(sentence) for sentence in self._predict(task)]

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
        header = {"agent": self.name, "settings": asdict(self)}
        header |= {name: getattr(self, name) for name in _SAVED}
        POLICY.save_arrays(path, header, {"learning_curve": self.learning_curve, **self.policy})

    @classmethod
    def load(cls, path: PathLike) -> Self:
        header, arrays = POLICY.load_arrays(path)
        with POLICY.reading(path):
            if header["agent"] != cls.name:
                raise RelisError(f"{path} holds a {header['agent']} agent, not {cls.name}")
            agent = cls(**header["settings"])
            vars(agent).update({name: header[name] for name in _SAVED})
            agent.policy = dict(arrays)
            agent.learning_curve = agent.policy.pop("learning_curve")
        return agent

    def _weights(self, name: str, size: int | None = None) -> NDArray[Any]:
        """A vector of the policy, checked: it may come from a file, and kernels trust it."""
        array = self.policy.get(name)
        if array is None or array.ndim != 1 or size not in {None, len(array)}:
            raise RelisError(f"the policy is damaged or fits another kind of reward: see {name}")
        return array


_SAVED = ("fingerprint", "best_episode", "steps_taken")
