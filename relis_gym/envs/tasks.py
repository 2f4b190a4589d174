"""From an environment's arguments to its task."""

import warnings
from collections.abc import Iterable
from typing import Any

from relis_gym.data.cluster import Cluster
from relis_gym.reward_models import RewardSpec, make_reward
from relis_gym.reward_models.registry import reward_name
from relis_gym.support.errors import RelisError
from relis_gym.task import Task

# The returns of a versioned id must stay as they are when "default" moves to a newer model.
V0_REWARD = "concepts-v1"


def task_from(
    cluster: Cluster | None, reward: RewardSpec, task: Task | None, settings: dict[str, Any]
) -> Task:
    """`task` if there is one, and else `Task.create` of the rest."""
    if task is None:
        task = Task.create(cluster, reward, **settings)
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
