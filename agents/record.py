"""What a policy was fitted to, and the summary that it gave there.

A policy for one input is a function of that input's sentence numbers, rules and reward, all of
which may change between releases. Its summary, as places in the text, does not.
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, Self

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.data.places import Letters, Place
from relis_gym.mdp.reward import BoundReward
from relis_gym.mdp.rules import Rules
from relis_gym.support.arrays import checked_indices, pad
from relis_gym.support.errors import RelisError
from relis_gym.task import Task

UNRECORDED = "its name was not recorded"  # by format 1
OTHER_TASK = (
    "this policy was fitted to another cluster, budget or eligibility, "
    "or with other sentences kept or dropped"
)
_TOLERANCE = 1e-4  # a learnt reward's last digits differ between machines


def warn(message: str) -> None:
    """Tell the user that a stored policy is no longer quite what it was."""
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
        letters = Letters(task.cluster)
        request = task.request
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

    def summary_for(self, task: Task, texts: Sequence[str] = ()) -> list[int]:
        """The recorded summary in the task's own sentences. No difference passes in silence.

        A sentence that differs is named by its place in the summary, and by `texts` if known.
        """
        letters = Letters(task.cluster)
        same_text = letters.digest == self.text
        is_its_text = same_text or self._is_sampled_from(task.cluster, letters)
        if not is_its_text or not self._asks_as(task, letters):
            raise RelisError(OTHER_TASK)
        if not same_text:
            warn("this policy was fitted to a text that read a little differently")
        self._compare_reward(task)
        summary = self._found_again(task.rules, letters, texts)
        try:
            task.rules.check(summary, "this policy's summary")
        except RelisError as breach:
            warn(f"the rules have changed since it was fitted, and {breach}")
        return summary

    def _is_sampled_from(self, cluster: Cluster, letters: Letters) -> bool:
        if letters.resembles(self.samples, self.summary):
            return True
        from relis_gym.agents.legacy.readings import with_markup

        return Letters(with_markup(cluster)).resembles(self.samples, self.summary)

    def _found_again(self, rules: Rules, letters: Letters, texts: Sequence[str]) -> list[int]:
        found = [letters.sentences_at(place) for place in self.summary]
        growth = [
            letters.size_of(now) - then.size for now, then in zip(found, self.summary, strict=True)
        ]
        summary = rules.completed(dict.fromkeys(chain.from_iterable(found)))
        # What has grown most is the first to go, and then the last that was chosen.
        for number in reversed(np.argsort(growth, kind="stable")):
            if rules.cost[summary].sum() > rules.budget:
                summary = [s for s in summary if s in rules.kept or s not in found[number]]
        for number, sentences in enumerate(found):
            name = f"sentence {number + 1} of the {len(found)} in this policy's summary"
            name += f" ({texts[number]!r})" if texts else ""
            if not sentences:
                warn(f"{name} cannot be found in today's text, and is left out")
            elif not set(sentences) <= set(summary):
                warn(f"{name} no longer fits, and is left out")
            elif growth[number]:
                warn(f"{name} now begins or ends elsewhere")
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
    if task.reward.explanation:
        return task.reward.explanation.encoder
    if task.request.encoder is None:
        return None
    from relis_gym.meaning.encoders import encoder_identity, encoder_or_words

    languages = [task.cluster.language]
    return encoder_identity(encoder_or_words(task.request.encoder, languages, warn=False))
