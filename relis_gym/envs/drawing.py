"""Environments that draw another task for every episode, and observe a row for each sentence."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from numbers import Integral
from typing import Any, ClassVar, Protocol

import numpy as np
from gymnasium import spaces
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode
from numpy.typing import ArrayLike

from relis_gym.data.cluster import Cluster
from relis_gym.envs.base import DraftEnv
from relis_gym.envs.vector import DraftVectorEnv, Infos, Seeds
from relis_gym.mdp.rules import INVALID, TERMINATE, TERMINATED, judge
from relis_gym.support.arrays import Bools, Floats, Ints, unpad
from relis_gym.support.errors import RelisError
from relis_gym.task import Task

Features = Callable[[tuple[int, ...], Cluster], ArrayLike]

_LARGEST = np.finfo(np.float32).max  # Gymnasium's checker warns of infinite bounds


class Described(Protocol):
    """A task, and what a cross-input policy sees of it."""

    @property
    def task(self) -> Task: ...

    def observe(self, draft: tuple[int, ...]) -> Floats:
        """A row for each sentence."""


class Pool(ABC):
    """The tasks to draw from, and the user's own columns, which follow the built-in ones."""

    key: ClassVar[str]  # of the option that chooses a task, and of the info that names it
    lowest: ClassVar[int]  # value of a built-in column
    corpus: Sequence[Any]
    max_sentences: int

    def __init__(self, built_in: int, features: Features | None) -> None:
        if features is not None and not callable(features):
            raise RelisError(f"features must be a function of a draft and a cluster: {features!r}")
        self.built_in = built_in
        self.features = features
        self.width = built_in
        if features is not None:
            self.width += _as_columns(features, (), self.described(0).task.cluster).shape[1]

    @abstractmethod
    def described(self, wanted: Any) -> Described:
        """What an index, or the option `key`, stands for."""

    @abstractmethod
    def label(self, wanted: Any) -> Any:
        """What the first info calls that."""

    def tasks(self) -> list[Task]:
        return [self.described(index).task for index in range(len(self.corpus))]

    def checked_index(self, wanted: Any) -> int:
        if not isinstance(wanted, Integral) or not 0 <= int(wanted) < len(self.corpus):
            raise RelisError(
                f"the {self.key} option must be an index below {len(self.corpus)}, not {wanted!r}"
            )
        return int(wanted)

    def observation_space(self) -> spaces.Box:
        is_own = np.tile(np.arange(self.width) >= self.built_in, self.max_sentences)
        low = np.where(is_own, -_LARGEST, self.lowest)
        high = np.where(is_own, _LARGEST, 1)
        return spaces.Box(low.astype(np.float32), high.astype(np.float32))

    def fill_own_columns(self, rows: Floats, draft: tuple[int, ...], cluster: Cluster) -> None:
        if self.features is None:
            return
        columns = _as_columns(self.features, draft, cluster)
        expected = self.width - self.built_in
        if columns.shape[1] != expected:
            raise RelisError(f"features gave {expected} columns at first, then {columns.shape[1]}")
        rows[: len(columns), self.built_in :] = columns


def _as_columns(features: Features, draft: tuple[int, ...], cluster: Cluster) -> Floats:
    answer = features(draft, cluster)
    n = len(cluster.sentences)
    try:
        columns = np.array(answer, np.float32)
    except (TypeError, ValueError):
        columns = np.zeros(0, np.float32)
    if columns.ndim not in (1, 2) or len(columns) != n or not np.isfinite(columns).all():
        raise RelisError(
            f"features must return a finite number, or a row of them, for each of the {n} "
            f"sentences of {cluster.id}, not {answer!r:.80}"
        )
    return columns.reshape(n, -1)


class DrawingEnv(DraftEnv):
    """Rows past a task's last sentence are zero, and choosing one is invalid."""

    def __init__(self, pool: Pool, render_mode: str | None) -> None:
        self._pool = pool
        self._described = pool.described(0)
        self.corpus = pool.corpus
        self.max_sentences = pool.max_sentences
        self.observation_space = pool.observation_space()
        super().__init__(self.max_sentences + 1, self.task.penalty, render_mode)

    @property
    def task(self) -> Task:  # type: ignore[override]
        """The present episode's task."""
        return self._described.task

    def tasks(self) -> list[Task]:
        return self._pool.tasks()

    def rows(self, draft: tuple[int, ...]) -> Floats:
        """The observation of any draft of the present task, before it is flattened."""
        rows = np.zeros((self.max_sentences, self._pool.width), np.float32)
        rows[: self.task.n_sentences, : self._pool.built_in] = self._described.observe(draft)
        self._pool.fill_own_columns(rows, draft, self.cluster)
        return rows

    def action_masks(self) -> Bools:
        mask = np.zeros(self._n_actions, bool)
        mask[TERMINATE] = mask[self.task.legal(self.draft) + 1] = True
        return mask

    def _restart(self, options: dict[str, Any]) -> dict[str, Any]:
        wanted = options.get(self._pool.key)
        drawn = self.np_random.integers(len(self.corpus)) if wanted is None else wanted
        self._described = self._pool.described(drawn)
        return {self._pool.key: self._pool.label(drawn)}

    def _advance(self, action: int) -> int:
        if action == TERMINATE:
            return TERMINATED
        if action > self.task.n_sentences:
            return INVALID
        return judge(self.task.rules, np.array(self.draft, np.int32), action - 1)

    def _observe(self) -> Floats:
        return self.rows(self.draft).ravel()


class DrawingVectorEnv(DraftVectorEnv):
    """Copy i draws the tasks that a single environment seeded `seed + i` does."""

    def __init__(
        self,
        num_envs: int,
        pool: Pool,
        autoreset_mode: AutoresetMode | str,
        max_episode_steps: int | None,
        render_mode: str | None,
    ) -> None:
        self._pool = pool
        self.corpus = pool.corpus
        self.max_sentences = pool.max_sentences
        space = pool.observation_space()
        penalty = pool.described(0).task.penalty
        modes = autoreset_mode, max_episode_steps, render_mode
        super().__init__(num_envs, space, self.max_sentences + 1, penalty, *modes)
        self._generators = np.random.default_rng().spawn(num_envs)
        self._drawn = np.zeros(num_envs, np.int64)  # the number of each copy's task

    def tasks(self) -> list[Task]:
        return self._pool.tasks()

    @abstractmethod
    def _start(self, wanted: Bools) -> Infos:
        """Begin an episode in the wanted copies, on the tasks that they have drawn."""

    @abstractmethod
    def _built_in_rows(self, copies: Ints) -> Floats:
        """A new array of (copies, max_sentences, built-in columns)."""

    def _number_of(self, wanted: Any) -> int:
        return self._pool.checked_index(wanted)

    def _seed(self, wanted: Bools, seeds: Seeds) -> None:
        super()._seed(wanted, seeds)
        for copy in np.flatnonzero(wanted).tolist():
            if seeds[copy] is not None:
                self._generators[copy], _ = seeding.np_random(seeds[copy])

    def _restart(self, wanted: Bools, options: dict[str, Any]) -> Infos:
        if (chosen := options.get(self._pool.key)) is not None:
            self._drawn[wanted] = self._number_of(chosen)
        else:
            generators = map(self._generators.__getitem__, np.flatnonzero(wanted).tolist())
            self._drawn[wanted] = [rng.integers(len(self.corpus)) for rng in generators]
        return self._start(wanted)

    def _observe(self, copies: Ints) -> Floats:
        pool = self._pool
        observed = self._built_in_rows(copies)
        if pool.features is not None:
            observed = np.pad(observed, [(0, 0), (0, 0), (0, pool.width - pool.built_in)])
            for rows, copy in zip(observed, copies.tolist(), strict=True):
                pool.fill_own_columns(rows, unpad(self._chosen[copy]), self._task_of(copy).cluster)
        return observed.reshape(len(copies), self.max_sentences * pool.width)
