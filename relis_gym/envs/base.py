"""What an episode is in every environment: add sentences, then terminate or break a rule."""

import operator
import os
import re
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from typing import Any

import gymnasium as gym
from gymnasium.error import ResetNeeded

from relis_gym.data.cluster import Cluster
from relis_gym.mdp.rules import ADDED, ENDINGS, TERMINATED
from relis_gym.reward_models import RewardSpec, make_reward
from relis_gym.reward_models.registry import reward_name
from relis_gym.support.arrays import Bools, Floats
from relis_gym.support.errors import RelisError
from relis_gym.support.storage import PathLike
from relis_gym.task import PenaltyWatch, Task
from relis_gym.text.display import printable
from relis_gym.text.sentences import is_prose

METADATA = {"render_modes": ["ansi", "human"], "render_fps": 1}


class DraftEnv(gym.Env[Any, Any], ABC):
    metadata = METADATA
    task: Task

    def __init__(self, n_actions: int, penalty: float, render_mode: str | None) -> None:
        self.draft: tuple[int, ...] = ()
        self.render_mode = render_mode
        self.action_space = gym.spaces.Discrete(n_actions)
        self._n_actions = n_actions
        self._penalty_watch = PenaltyWatch(penalty)
        self._playing = False

    @property
    def cluster(self) -> Cluster:
        return self.task.cluster

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        """Begin an episode, whose draft holds the kept sentences."""
        super().reset(seed=seed)
        info = self._restart(options or {})
        self.draft = tuple(self.task.rules.kept.tolist())
        self._playing = True
        if self.render_mode == "human":
            self.render()
        return self._observe(), info

    def step(self, action: Any) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        """Add sentence `action - 1`, or with 0 terminate and earn the reward."""
        action = self._checked(action)
        outcome = self._advance(action)
        if outcome == ADDED:
            self.draft += (action - 1,)
            if self.render_mode == "human":
                self.render()
            return self._observe(), 0.0, False, False, {}
        self._playing = False
        if outcome == TERMINATED:
            reward = self.draft_utility()
            self._penalty_watch.see(reward)
        else:
            reward = self.task.penalty
        info = {"summary": self.draft, "ending": ENDINGS[outcome]}
        return self._observe(), reward, True, False, info

    def draft_utility(self) -> float:
        """What terminating would earn."""
        return self.task.reward.score_one(self.draft)

    def render(self) -> Any:
        return render(self.cluster, self.draft, self.render_mode)

    @abstractmethod
    def action_masks(self) -> Bools:
        """Which actions avoid the penalty. Terminating always does."""

    @abstractmethod
    def _restart(self, options: dict[str, Any]) -> dict[str, Any]:
        """Begin an episode, and return its first info."""

    @abstractmethod
    def _advance(self, action: int) -> int:
        """Apply an action, and return what it led to."""

    @abstractmethod
    def _observe(self) -> Floats:
        """A new array."""

    def _checked(self, action: Any) -> int:
        try:
            index = operator.index(action)
        except TypeError:
            index = -1
        if not 0 <= index < self._n_actions:
            raise bad_action(action, self._n_actions)
        if not self._playing:
            raise ResetNeeded("no episode is running: call reset() first")
        return index


def bad_action(action: Any, n_actions: int) -> RelisError:
    """The error for an action outside the action space."""
    return RelisError(
        f"action {action!r} is out of range: 0 terminates, "
        f"and the whole numbers 1 to {n_actions - 1} add a sentence"
    )


def render(cluster: Cluster, draft: Sequence[int], mode: str | None) -> str | None:
    """The draft as text, which is returned in "ansi" mode and printed in "human" mode."""
    words = cluster.lengths[list(draft)].sum()
    lines = [f"[{index}] {printable(cluster.sentences[index].text)}" for index in draft]
    text = "\n".join([f"Draft: {len(draft)} sentences, {words} words", *lines, ""])
    if mode == "human":
        print(text)
    return text if mode == "ansi" else None


# From an environment's arguments to its task.

# The returns of a versioned id must stay as they are when "default" moves to a newer model.
V0_REWARD = "concepts-v1"
_FILE_NAME = re.compile(r"(?:[\w.~:-]*[/\\])*[\w.-]+\.[a-z]{2,5}")
_ITERABLE = {"known", "keep", "drop"}

Documents = Cluster | PathLike | Iterable[str] | Iterable[os.PathLike[str]]


def cluster_from(documents: Documents) -> Cluster:
    """Texts or paths. A mistyped path must be an error, and never a text."""
    if isinstance(documents, Cluster):
        return documents
    if not isinstance(documents, str | os.PathLike | Iterable) or isinstance(documents, Mapping):
        raise RelisError(f"cluster must be a Cluster, texts or a path, not {documents!r:.80}")
    given: list[Any] = [documents] if isinstance(documents, str | os.PathLike) else list(documents)
    is_no_text = isinstance(documents, str) and not is_prose(documents)
    if is_no_text or any(map(_is_path, given)):
        return Cluster.from_paths(given)
    return Cluster.from_texts(given)


def _is_path(given: object) -> bool:
    if isinstance(given, str):
        return os.path.lexists(given) or _FILE_NAME.fullmatch(given) is not None
    return isinstance(given, os.PathLike)


def own_task(cluster: Cluster, reward: RewardSpec, settings: dict[str, Any]) -> Task:
    """One of several tasks with the same reward and settings."""
    # A reward may prepare itself in place, so each cluster gets a copy of its own.
    task = Task.create(cluster, deepcopy(reward), **settings)
    check_query_is_read(reward, [task.cluster])
    # The request has read any iterator among the settings, which the next task needs too.
    settings.update({name: getattr(task.request, name) for name in settings.keys() & _ITERABLE})
    return task


def task_from(
    cluster: Documents | None, reward: RewardSpec, task: Task | None, settings: dict[str, Any]
) -> Task:
    """`task` if there is one, and else `Task.create` of the rest."""
    if task is None:
        task = Task.create(None if cluster is None else cluster_from(cluster), reward, **settings)
        check_query_is_read(reward, [task.cluster])
    elif settings:
        ignored = ", ".join(settings)
        warnings.warn(f"a ready task ignores {ignored}: pass that to Task.create", stacklevel=3)
    return task


def check_query_is_read(reward: RewardSpec, asked: Iterable[Cluster]) -> None:
    """An environment that ignored a query would pose another problem than the user's."""
    is_asked = any(cluster.query or cluster.known for cluster in asked)
    if is_asked and not getattr(make_reward(reward), "reads_query", True):
        raise RelisError(
            f"the reward {reward_name(reward)} reads neither a query nor known documents: use "
            'reward="default", or leave them out, as cluster.asked() does'
        )
