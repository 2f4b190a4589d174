"""What a policy was fitted to, and the summary that it gave there.

A policy for one input is a function of that input's sentence numbers, rules and reward, all of
which may change between releases. Its summary, as places in the text, does not.
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from relis_gym.agents.stored.places import Letters, Place
from relis_gym.mdp.reward import BoundReward
from relis_gym.support.arrays import pad
from relis_gym.support.errors import RelisError
from relis_gym.support.indices import checked_indices
from relis_gym.task import Task

UNRECORDED = "its name was not recorded"  # by format 1
OTHER_TASK = (
    "this policy was fitted to another cluster, budget or eligibility, "
    "or with other sentences kept or dropped"
)
_TOLERANCE = 1e-4  # a learnt reward's last digits differ between machines


def warn(message: str) -> None:
    warnings.warn(f"{message}: fit it again", stacklevel=5)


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
    def of(cls, task: Task, summary: Sequence[int]) -> Self:
        usable = task.rules.usable
        summaries = [[int(usable[place])] for place in (0, len(usable) // 2, -1)]
        summaries.append(list(map(int, summary)))
        return cls(task.reward_name, summaries, task.reward.batch(pad(summaries)).tolist())

    def is_paid_by(self, reward: BoundReward) -> bool:
        paid = reward.batch(pad(self.summaries))
        return bool((np.abs(paid - self.utilities) <= _TOLERANCE * np.abs(paid).max()).all())

    def differs_from(self, reward: BoundReward) -> bool:
        """A noisy reward differs even from itself, so nothing can be told of it."""
        rows = pad(self.summaries)
        return not self.is_paid_by(reward) and np.array_equal(
            reward.batch(rows), reward.batch(rows)
        )


@dataclass(frozen=True)
class Record:
    text: str  # a digest of the documents' letters
    samples: list[Place]
    sentences: str  # a digest of the sentences, by whose numbers `reward` knows its summaries
    budget: int
    counts_sentences: bool
    readable: bool
    keep: list[Place]
    drop: list[Place]
    reward: FittedReward | None
    encoder: str | None
    summary: list[Place]

    @classmethod
    def of(cls, task: Task, summary: Sequence[int], reward: FittedReward | None) -> Self:
        letters, request = Letters(task.cluster), task.request
        return cls(
            text=letters.digest,
            samples=letters.samples(),
            sentences=task.cluster.fingerprint,
            budget=task.rules.budget,
            counts_sentences=bool(request.sentences),
            readable=bool(request.readable),
            keep=letters.places(request.keep),
            drop=letters.places(request.drop),
            reward=reward,
            encoder=encoder_of(task),
            summary=letters.places(summary),
        )

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        parts: dict[str, Any] = {
            name: [Place(*checked_indices(place, 2**32, "the policy")) for place in fields[name]]
            for name in ("samples", "keep", "drop", "summary")
        }
        if not parts["samples"]:
            raise ValueError("it has no sample of its text")
        parts["reward"] = fields["reward"] and FittedReward(**fields["reward"])
        return cls(**fields | parts)

    def summary_for(self, task: Task) -> list[int]:
        """The recorded summary in the task's own sentences. No difference passes in silence."""
        letters = Letters(task.cluster)
        same_text = letters.digest == self.text
        if not (same_text or letters.resembles(self.samples)) or not self._asks_as(task, letters):
            raise RelisError(OTHER_TASK)
        if not same_text:
            warn("this policy was fitted to a text that read a little differently")
        self._compare_reward(task)
        summary = task.rules.completed(letters.sentences_in(self.summary))
        lost = not all(map(letters.sentences_at, self.summary))
        while task.rules.cost[summary].sum() > task.rules.budget:
            summary.remove([index for index in summary if index not in task.rules.kept][-1])
            lost = True
        if lost:
            warn("a sentence of this policy's summary is gone or no longer fits, and is left out")
        try:
            task.rules.check(summary, "this policy's summary")
        except RelisError as breach:
            warn(f"the rules have changed since it was fitted, and {breach}")
        return summary

    def _asks_as(self, task: Task, letters: Letters) -> bool:
        request = task.request
        limits = task.rules.budget, bool(request.sentences), bool(request.readable)
        return (
            limits == (self.budget, self.counts_sentences, self.readable)
            and set(letters.sentences_in(self.keep)) == set(request.keep)
            and set(letters.sentences_in(self.drop)) == set(request.drop)
        )

    def _compare_reward(self, task: Task) -> None:
        encoder = self.encoder and encoder_of(task)
        if encoder and encoder != self.encoder:
            warn(f"this policy was fitted with the encoder {self.encoder}, not {encoder}")
        if self.reward is None:
            return
        if self.sentences == task.cluster.fingerprint:
            differs = self.reward.differs_from(task.reward)
        else:
            differs = self.reward.name not in {task.reward_name, UNRECORDED}
        if differs and self.reward.name == task.reward_name:
            warn(f"the reward {task.reward_name} gave other scores when this policy was fitted")
        elif differs:
            warn(
                f"this policy was fitted to another reward ({self.reward.name}), which scores "
                f"summaries differently from this task's ({task.reward_name})"
            )


def encoder_of(task: Task) -> str | None:
    """The identity of the encoder that was asked for, or that judges the answers to a query."""
    if task.reward.verdict:
        return task.reward.verdict.encoder
    if task.request.encoder is None:
        return None
    from relis_gym.meaning.encoders import encoder_identity, encoder_or_words

    languages = [task.cluster.language]
    return encoder_identity(encoder_or_words(task.request.encoder, languages, warn=False))
