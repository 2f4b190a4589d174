"""What a policy was fitted to, so that its use on anything else does not pass in silence."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np

from relis_gym.mdp.reward import BoundReward
from relis_gym.support.arrays import pad
from relis_gym.support.indices import checked_indices
from relis_gym.task import Task

UNRECORDED = "its name was not recorded"  # by format 1
_TOLERANCE = 1e-4  # a learnt reward's last digits differ between machines


@dataclass(frozen=True)
class FittedReward:
    """A reward is known by what it pays for a few summaries, since a name may move or be absent."""

    name: str
    summaries: list[list[int]]
    utilities: list[float]

    def __post_init__(self) -> None:
        for summary in self.summaries:
            checked_indices(summary, 2**31, "the policy's record of its reward")
        if np.array(self.utilities, float).shape != (len(self.summaries),) or not self.summaries:
            raise ValueError("the record of its reward is malformed")

    @classmethod
    def of(cls, task: Task, best_episode: list[int] | None) -> Self:
        usable = task.rules.usable
        summaries = [[int(usable[place])] for place in (0, len(usable) // 2, -1)]
        summaries += [list(map(int, best_episode))] if best_episode else []
        return cls(task.reward_name, summaries, task.reward.batch(pad(summaries)).tolist())

    def is_paid_by(self, reward: BoundReward) -> bool:
        paid = reward.batch(pad(self.summaries))
        return bool((np.abs(paid - self.utilities) <= _TOLERANCE * np.abs(paid).max()).all())

    def warn_if_other(self, task: Task) -> None:
        if self.is_paid_by(task.reward):
            return
        # Format 1 recorded the returns of the guide, where the reward had one.
        guide = task.reward.coverage if self.name == UNRECORDED else None
        if guide and self.is_paid_by(guide):
            return
        rows = pad(self.summaries)
        if np.array_equal(task.reward.batch(rows), task.reward.batch(rows)):  # or else it is noisy
            warnings.warn(
                f"this policy was fitted to another reward ({self.name}), which scores summaries "
                f"differently from this task's ({task.reward_name}): fit it again",
                stacklevel=4,
            )


def fits_earlier_rules(fingerprint: str, task: Task) -> bool:
    """Whether a policy of format 1 suits a task. Its fingerprint counts the usable sentences.

    Which of them are readable has changed since, so under `readable` the count says nothing.
    """
    cluster_and_budget, _, usable = fingerprint.rpartition("/")
    same_rules = task.request.readable or usable == str(len(task.rules.usable))
    return same_rules and cluster_and_budget == task.fingerprint.rpartition("/")[0]
