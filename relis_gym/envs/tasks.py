"""From an environment's arguments to its task."""

import warnings
from collections.abc import Iterable
from typing import Any

from relis_gym.data.cluster import Cluster
from relis_gym.reward_models import RewardSpec
from relis_gym.task import Task


class _Omitted(str):
    """A reward's name that the caller did not choose."""


# The returns of a versioned id must stay as they are when "default" moves to a newer model.
V0_REWARD = _Omitted("concepts-v1")


def task_from(
    cluster: Cluster | None, reward: RewardSpec, task: Task | None, settings: dict[str, Any]
) -> Task:
    """`task` if there is one, and else `Task.create` of the rest."""
    if task is None:
        task = Task.create(cluster, reward, **settings)
        warn_if_unread(reward, [task.cluster])
    elif settings:
        ignored = ", ".join(settings)
        warnings.warn(f"a ready task ignores {ignored}: pass that to Task.create", stacklevel=3)
    return task


def warn_if_unread(reward: RewardSpec, asked: Iterable[Cluster]) -> None:
    if isinstance(reward, _Omitted) and any(cluster.query or cluster.known for cluster in asked):
        warnings.warn(
            f"this environment's reward is {reward} unless another is named, and that reads "
            'neither a query nor known documents: pass reward="default"',
            stacklevel=4,
        )
