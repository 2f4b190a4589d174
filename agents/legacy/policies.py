"""The migration of policies of formats 1 and 2, which hold weights and a digest of their sentences.

Such a policy is played once on the task that it was fitted to, which is rebuilt from the text:
the sentences of its release, the sentences that were readable then, and its reward. From then on
it has a `Record` like any other.
"""

import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from relis_gym.agents.legacy.readable import readable_in_format_1
from relis_gym.agents.legacy.readings import earlier_cluster, may_be_read_otherwise
from relis_gym.agents.legacy.td import rules_shown_by, summary_of
from relis_gym.agents.record import OTHER_TASK, UNRECORDED, FittedReward, Record, warn
from relis_gym.data.cluster import Cluster
from relis_gym.data.places import Letters
from relis_gym.mdp.rules import Rules
from relis_gym.meaning.repeats import Conflicts, content_stems
from relis_gym.reward_models import REWARDS
from relis_gym.support.errors import RelisError
from relis_gym.support.storage import Arrays
from relis_gym.task import Task

if TYPE_CHECKING:
    from relis_gym.agents.base import Agent

_TABLES_OF_FORMAT_1 = ("concepts-v1", "rouge", "icsi", "reaper")


@dataclass(frozen=True)
class Earlier:
    version: int
    fingerprint: str  # sentences/budget/rules: a count of usable sentences in 1, a checksum in 2
    reward: FittedReward | None

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        if fields["fingerprint"].count("/") != 2:
            raise ValueError("its fingerprint is malformed")
        reward = fields["reward"] and FittedReward(**fields["reward"])
        return cls(fields["version"], fields["fingerprint"], reward)

    def summary_for(self, agent: "Agent", task: Task) -> tuple[list[int], "Record | Self"]:
        """Its summary in the task's own sentences, and what the policy belongs to from now on."""
        digest, budget, _ = self.fingerprint.split("/")
        if budget != str(task.rules.budget):
            raise RelisError(OTHER_TASK)
        cluster = earlier_cluster(self.version, digest, task.cluster)
        if cluster is None:
            if not may_be_read_otherwise(self.version, task.cluster):
                raise RelisError(OTHER_TASK)
            warn(self._none_found(agent))
            return task.rules.completed([]), self
        summary, reward = self._played(agent, _on(cluster, task), task)
        record = replace(
            Record.of(task, [], reward),
            sentences=cluster.fingerprint,
            encoder=None,
            summary=Letters(cluster).places(summary),
        )
        return record.summary_for(task, [cluster.sentences[i].text for i in summary]), record

    def _none_found(self, agent: "Agent") -> str:
        known = agent.policy.get("summary", agent.best_episode)
        numbers = "" if known is None else f" (at its best, {', '.join(map(str, known))})"
        return (
            f"none of this policy's sentences can be found, so it chooses none. It has only their "
            f"numbers{numbers} in the text that release 0.{self.version} read, and these files are "
            "either others or read otherwise now"
        )

    def _played(
        self, agent: "Agent", then: Task, task: Task
    ) -> tuple[list[int], FittedReward | None]:
        then = replace(then, rules=self._its_rules(agent, then))
        rewarded = self._with_its_reward(then, task)
        if agent.name == "td":
            summary = summary_of(agent, rewarded or then, rewarded is not None)
        else:
            summary = then.rules.completed(agent._predict(rewarded or then))
        summary = then.rules.check_size(summary, "the policy's summary")
        if set(then.request.drop) & set(summary):
            raise RelisError(OTHER_TASK)
        return summary, FittedReward.of(rewarded, summary) if rewarded else self.reward

    def _its_rules(self, agent: "Agent", task: Task) -> Rules:
        rules = task.rules
        stamp = self.fingerprint.rpartition("/")[2]
        if task.request.readable:  # only sentences that retold each other were in conflict
            rules = rules._replace(conflicts=Conflicts.of(content_stems(task.cluster.ngrams)))
        if self.version == 1:
            if task.request.readable:
                cluster = task.cluster
                texts = [sentence.text for sentence in cluster.sentences]
                words = None if task.request.sentences else rules.budget
                eligible = readable_in_format_1(texts, cluster.lengths, cluster.language, words)
                rules = rules._replace(eligible=eligible, needs=np.zeros_like(rules.needs))
            if len(rules.kept) or stamp != str(len(rules.usable)):
                raise RelisError(OTHER_TASK)
            return rules
        if stamp == _checksum(rules):
            return rules
        unrestricted = Task.create(task.cluster, "js", request=task.request, readable=False).rules
        starts_from_kept = set(task.request.keep) <= set(agent.best_episode or task.request.keep)
        is_same_text = not may_be_read_otherwise(self.version, task.cluster)
        was_unrestricted = is_same_text and stamp == _checksum(unrestricted)
        if not task.request.readable or was_unrestricted or not starts_from_kept:
            raise RelisError(OTHER_TASK)
        # Other sentences were readable then, and a checksum does not say which.
        if agent.name == "td":
            return rules_shown_by(agent, rules)
        if "summary" in agent.policy or "keys" in agent.policy:  # these name their sentences
            return unrestricted._replace(kept=rules.kept)
        warn("this policy chooses among the sentences that are readable now, which have changed")
        return rules

    def _with_its_reward(self, then: Task, today: Task) -> Task | None:
        """The task with a reward that pays what the policy recorded, if one can be had."""
        if self.reward is None:
            return None
        for task in self._rewarded(then, today, self.reward.name):
            # Format 1 recorded the returns of the guide, where the reward had one.
            guide = task.reward.coverage if self.version == 1 else None
            if self.reward.is_paid_by(guide or task.reward):
                return task
        return None

    def _rewarded(self, then: Task, today: Task, name: str) -> Iterator[Task]:
        if then.cluster.fingerprint == today.cluster.fingerprint:
            yield replace(today, rules=then.rules)
        guesses = _TABLES_OF_FORMAT_1 if self.version == 1 else ()
        for guess in dict.fromkeys([name, today.reward_name, *guesses]):
            if guess in REWARDS:
                with suppress(RelisError):  # such as ROUGE without references
                    task = Task.create(then.cluster, guess, request=then.request)
                    yield replace(task, rules=then.rules)


@dataclass(frozen=True)
class _Unknown:
    """Stands in for a reward that cannot be bound to the earlier sentences."""

    ordered: bool

    def __call__(self, summary: object, cluster: object) -> float:
        return 0.0


def _on(cluster: Cluster, task: Task) -> Task:
    """The task's request, on the sentences of an earlier reading."""
    today = Letters(task.cluster)
    then = Letters(cluster)
    request = task.request.but(
        keep=then.sentences_in(today.places(task.request.keep)),
        drop=then.sentences_in(today.places(task.request.drop)),
    )
    stand_in = Task.create(cluster, _Unknown(task.reward.ordered), request=request)
    return replace(stand_in, reward_name=UNRECORDED)


def _checksum(rules: Rules) -> str:
    admitted = np.concatenate([rules.usable, rules.needs, rules.kept], dtype="<i8")
    return f"{zlib.crc32(admitted.tobytes()):08x}"


def upgraded(header: dict[str, Any], arrays: Arrays) -> dict[str, Any]:
    """A header of format 1 or 2 as one of format 3."""
    tied = header["fingerprint"] is not None
    if header["agent"] in {"tcsum", "tcsum-minus"}:
        header = header | {"settings": header["settings"] | {"plain_encoder": True}}
    if header["version"] == 1:
        has_policy = len(arrays) > 1
        header = header | {"cross_input": has_policy and not tied, "reward": None}
        if tied and header["best_episode"]:
            best_return = float(arrays["learning_curve"].max())
            best = {"summaries": [header["best_episode"]], "utilities": [best_return]}
            header["reward"] = {"name": UNRECORDED, **best}
    version = 1 if header.get("earlier_rules") else header["version"]
    earlier = {"version": version, "fingerprint": header["fingerprint"], "reward": header["reward"]}
    return header | {"record": None, "earlier": earlier if tied else None, "evaluations_used": 0}
