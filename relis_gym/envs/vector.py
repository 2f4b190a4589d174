"""Gymnasium's vector protocol around drafts that are the rows of one array."""

import struct
from abc import ABC, abstractmethod
from collections.abc import Sequence
from numbers import Integral
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from relis_gym.envs.base import METADATA, bad_action, render
from relis_gym.mdp.rules import ADDED, ENDINGS, TERMINATED
from relis_gym.support.arrays import Bools, Floats, Ints, unpad
from relis_gym.support.errors import RelisError, check_choice, check_count
from relis_gym.support.jit import lean_kernel, unsigned, with_fixed_types
from relis_gym.task import PenaltyWatch, Task

# Infos in Gymnasium's batched form: an array per key, and a mask `_key` of the copies with it.

Infos = dict[str, Any]


def masked(columns: Infos, present: Bools) -> Infos:
    """The columns, each with a mask of its own."""
    return columns | {f"_{key}": present.copy() for key in columns}


def objects(values: Any, present: Bools) -> Any:
    """A column with one of `values` for each copy that is present, and None for the rest."""
    column = np.empty(len(present), object)
    column[present] = np.fromiter(values, object, len(values))
    return column


def info_of(infos: Infos | list[Infos], copy: int) -> Infos:
    """One copy's own info. `DictInfoToList` has taken them apart already."""
    if isinstance(infos, list):
        return infos[copy]
    info = {}
    for key, column in infos.items():
        is_mask = key.startswith("_") and key[1:] in infos
        if not is_mask and (f"_{key}" not in infos or infos[f"_{key}"][copy]):
            info[key] = info_of(column, copy) if isinstance(column, dict) else column[copy]
    return info


# What a vector step reports of the episodes that it ended.
#
# Writing the observations empties the processor's cache, after which each call of NumPy costs more
# than its work. So one kernel sorts the outcomes out.

_ENDING_NAMES = np.array(ENDINGS, object)


class Endings:
    """Its lists are used again in the next step, so the user is given none of them."""

    def __init__(self, copies: int, penalty: float) -> None:
        self._penalty = penalty
        self._ended, self._by_size, self._finished = np.zeros((3, copies), np.int64)
        self._sort_out = with_fixed_types(_sort_out)

    def of(self, outcomes: Ints, chosen: Ints, sizes: Ints) -> tuple[Bools, Floats, Ints, Infos]:
        """Who terminated, the penalties, the copies that are owed a reward, and the last infos."""
        terminated = np.empty(len(outcomes), bool)
        rewards = np.zeros(len(outcomes))
        ends = np.zeros(chosen.shape[1] + 1, np.int64)
        packed = np.empty(chosen.size, np.intc)
        lists = self._ended, self._by_size, self._finished, ends, packed
        n_ended, n_finished = self._sort_out(
            outcomes, chosen, sizes, self._penalty, terminated, rewards, *lists
        )
        finished = self._finished[:n_finished]
        by_size = self._by_size[:n_ended]
        if not n_ended:
            return terminated, rewards, finished, {}
        summary = np.empty(len(outcomes), object)
        summary[by_size] = np.fromiter(_tuples(packed, ends.tolist()), object, n_ended)
        infos = {"summary": summary, "ending": _ENDING_NAMES.take(outcomes)}
        return terminated, rewards, finished, masked(infos, terminated)


def _tuples(packed: Ints, ends: list[int]) -> list[tuple[int, ...]]:
    """Drafts in rising size, of which `ends[size]` are no larger. Slicing takes longer."""
    summaries: list[tuple[int, ...]] = [()] * ends[0]
    sentences = packed.data
    start = 0
    for size, end in enumerate(ends):
        if end > len(summaries):
            stop = start + size * (end - len(summaries))
            summaries += struct.iter_unpack(f"{size}i", sentences[start:stop])
            start = stop
    return summaries


@lean_kernel
def _sort_out(
    outcomes: Ints,
    chosen: Ints,
    sizes: Ints,
    penalty: float,
    terminated: Bools,
    rewards: Floats,
    ended: Ints,
    by_size: Ints,
    finished: Ints,
    ends: Ints,
    packed: Ints,
) -> tuple[int, int]:
    """List the copies that ended and those that broke no rule, and pack the drafts by size."""
    n_ended = n_finished = n_packed = 0
    for copy in range(len(outcomes)):  # without a branch, which would often be mispredicted
        terminated[copy] = outcomes[copy] != ADDED
        ended[unsigned(n_ended)] = copy
        n_ended += terminated[copy]
    _sort_by_counting(ended[:n_ended], sizes, ends, by_size)
    for copy in by_size[:n_ended]:
        for step in range(sizes[copy]):
            packed[n_packed + step] = chosen[copy, step]
        n_packed += sizes[copy]
    for copy in ended[:n_ended]:
        if outcomes[copy] == TERMINATED:
            finished[n_finished] = copy
            n_finished += 1
        else:
            rewards[copy] = penalty
    return n_ended, n_finished


@lean_kernel
def _sort_by_counting(copies: Ints, sizes: Ints, ends: Ints, by_size: Ints) -> None:
    """`ends` starts as zeros, and becomes where the copies of each size end."""
    for copy in copies:
        ends[sizes[copy]] += 1
    start = 0
    for size in range(len(ends)):
        ends[size], start = start, start + ends[size]
    for copy in copies:
        by_size[ends[sizes[copy]]] = copy
        ends[sizes[copy]] += 1


# The environment.

Seeds = list[int | None]

BATCHED_METHODS = ("action_masks", "draft_utility", "render")
_READ_ONLY = ("draft", "task", "cluster", "observation_space", "action_space", *BATCHED_METHODS)


class DraftVectorEnv(VectorEnv[Floats, Any, Any], ABC):
    """Behaves as `SyncVectorEnv` does around the single environment, under a `TimeLimit`."""

    metadata = {**METADATA, "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012
    _sizes: Ints  # (copies,) sentences in each draft
    _chosen: Ints  # (copies, most sentences) padded

    def __init__(
        self,
        num_envs: int,
        space: gym.spaces.Box,
        n_actions: int,
        penalty: float,
        autoreset_mode: AutoresetMode | str,
        max_episode_steps: int | None,
        render_mode: str | None,
    ) -> None:
        check_count("num_envs", num_envs)
        if not isinstance(autoreset_mode, AutoresetMode):
            check_choice("autoreset_mode", autoreset_mode, [mode.value for mode in AutoresetMode])
        self.max_episode_steps = None if max_episode_steps == -1 else max_episode_steps
        if self.max_episode_steps is not None:
            check_count("max_episode_steps", max_episode_steps)
        self.num_envs = num_envs
        self.render_mode = render_mode
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = {**self.metadata, "autoreset_mode": self.autoreset_mode}
        self.single_observation_space = space
        self.single_action_space = gym.spaces.Discrete(n_actions)
        self.observation_space = batch_space(space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._n_actions = n_actions
        self._endings = Endings(num_envs, penalty)
        self._penalty_watch = PenaltyWatch(penalty)
        self._everyone = np.arange(num_envs)
        self._steps = np.zeros(num_envs, np.int64)  # counted only under a limit
        self._ended = np.zeros(num_envs, bool)
        self._started = False
        self._attributes: dict[str, dict[int, Any]] = {}  # the user's own, by name and copy

    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, Infos]:
        """`options={"reset_mask": mask}` resets some copies only."""
        options = dict(options or {})
        wanted = self._checked_mask(options.pop("reset_mask", np.ones(self.num_envs, bool)))
        self._seed(wanted, self._checked_seeds(seed))
        infos = self._begin(wanted, options)
        self._ended[wanted] = False
        self._started = True
        self._show(wanted)
        return self._observe(self._everyone), infos

    def step(self, actions: Any) -> tuple[Floats, Floats, Bools, Bools, Infos]:
        """Apply one action in each copy."""
        actions = self._checked(actions)
        restarted = self._ended
        infos = self._begin(restarted, {}) if np.count_nonzero(restarted) else {}
        outcomes = np.zeros(self.num_envs, np.int64)  # ADDED, which a restart leaves as it is
        self._advance(actions, restarted, outcomes)
        terminated, rewards, finished, last = self._endings.of(outcomes, self._chosen, self._sizes)
        if self.max_episode_steps:
            self._steps += ~restarted
            truncated = self._steps >= self.max_episode_steps
            self._ended = terminated | truncated
        else:
            truncated = np.zeros(self.num_envs, bool)
            self._ended = terminated.copy()
        if len(finished):
            rewards[finished] = utilities = self._score(finished)
            self._penalty_watch.see(utilities[utilities.argmin()])  # a third of the time of `min`
        observations = self._observe(self._everyone)
        if self.render_mode == "human":
            self._show(~terminated)
        if self.autoreset_mode is AutoresetMode.SAME_STEP and np.count_nonzero(self._ended):
            ended = self._ended
            final = {"final_obs": objects(observations[ended], ended), "final_info": last}
            infos = self._begin(ended, {})
            last = masked(final, ended)
            observations[ended] = self._observe(np.flatnonzero(ended))
            self._show(ended)
            self._ended = np.zeros(self.num_envs, bool)
        return observations, rewards, terminated, truncated, infos | last

    def draft_utility(self) -> Floats:
        """What terminating would earn each copy."""
        return self._score(self._everyone)

    def render(self) -> Any:
        return tuple(map(self._render, range(self.num_envs)))

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Each copy's attribute, or the result of its method, named as in the single form."""
        if name in BATCHED_METHODS:
            return tuple(getattr(self, name)(*args, **kwargs))
        if name in self._attributes:
            values = map(self._attributes[name].get, range(self.num_envs))
            return tuple(value(*args, **kwargs) if callable(value) else value for value in values)
        if name == "draft":
            return tuple(map(unpad, self._chosen))
        if name in {"task", "cluster"}:
            tasks = map(self._task_of, range(self.num_envs))
            return tuple(task if name == "task" else task.cluster for task in tasks)
        shared = getattr(self, f"single_{name}" if name.endswith("_space") else name)
        if callable(shared):
            raise RelisError(
                f"{name} acts on all copies at once: call it on the vector environment"
            )
        return (shared,) * self.num_envs

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return self.call(name)

    def set_attr(self, name: str, values: Any, copies: Sequence[int] | None = None) -> None:
        """Give each copy its item of a list or tuple, or all of them any other value.

        A new attribute may differ between copies, and is None in those left out of `copies`.
        One that the environment has, such as `render_mode`, is shared.
        """
        copies = range(self.num_envs) if copies is None else copies
        if not isinstance(values, list | tuple):
            values = [values] * len(copies)
        if len(values) != len(copies):
            raise RelisError(f"set_attr got {len(values)} values for {len(copies)} copies")
        if name in _READ_ONLY:
            raise RelisError(f"{name} cannot be set: make another environment")
        if not hasattr(self, name):
            self._attributes.setdefault(name, {}).update(zip(copies, values, strict=True))
            return
        are_alike = all(value is values[0] or value == values[0] for value in values)
        if len(set(copies)) < self.num_envs or not are_alike:
            raise RelisError(f"the copies share {name}, so give them all the same value")
        setattr(self, name, values[0])

    @abstractmethod
    def action_masks(self) -> Bools:
        """For each copy, which actions avoid the penalty."""

    @abstractmethod
    def _task_of(self, copy: int) -> Task: ...

    @abstractmethod
    def _restart(self, wanted: Bools, options: dict[str, Any]) -> Infos:
        """Begin an episode in the wanted copies, and return their first infos."""

    @abstractmethod
    def _advance(self, actions: Ints, skipped: Bools, outcomes: Ints) -> None:
        """Apply the actions of the copies that are not skipped, and write what each led to."""

    @abstractmethod
    def _observe(self, copies: Ints) -> Floats:
        """A new array."""

    @abstractmethod
    def _score(self, copies: Ints) -> Floats:
        """The utility of these copies' drafts."""

    def _seed(self, wanted: Bools, seeds: Seeds) -> None:
        super().reset(seed=seeds[0])

    def _begin(self, wanted: Bools, options: dict[str, Any]) -> Infos:
        infos = self._restart(wanted, options)
        if self.max_episode_steps:
            self._steps[wanted] = 0
        return infos

    def _show(self, changed: Bools) -> None:
        if self.render_mode == "human":
            for copy in np.flatnonzero(changed).tolist():
                self._render(copy)

    def _render(self, copy: int) -> str | None:
        return render(self._task_of(copy).cluster, unpad(self._chosen[copy]), self.render_mode)

    def _checked(self, actions: Any) -> Ints:
        actions = np.asarray(actions)
        if actions.shape != (self.num_envs,) or actions.dtype.kind not in "iu":
            raise RelisError(
                f"actions must be {self.num_envs} whole numbers, "
                f"not {actions.dtype} of shape {actions.shape}"
            )
        actions = np.ascontiguousarray(actions, np.int64)
        worst = actions.view(np.uint64).argmax()  # seen so, a negative action is the largest
        if not 0 <= actions[worst] < self._n_actions:
            raise bad_action(int(actions[worst]), self._n_actions)
        waiting = self.autoreset_mode is AutoresetMode.DISABLED and self._ended.any()
        if waiting or not self._started:
            raise ResetNeeded("a copy has no running episode: call reset() first")
        return actions

    def _checked_mask(self, given: Any) -> Bools:
        mask = np.asarray(given)
        if mask.shape != (self.num_envs,) or not np.array_equal(mask, mask.astype(bool)):
            raise RelisError(
                f"reset_mask must hold a truth value for each of {self.num_envs} copies, "
                f"not {given!r}"
            )
        return mask.astype(bool)

    def _checked_seeds(self, seed: Any) -> Seeds:
        if seed is None:
            return [None] * self.num_envs
        if isinstance(seed, Integral):
            return [int(seed) + copy for copy in range(self.num_envs)]
        if np.shape(seed) != (self.num_envs,):
            raise RelisError(f"seed must be a whole number, or a list of {self.num_envs}")
        return [None if one is None else int(one) for one in seed]
