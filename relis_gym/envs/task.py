"""One summarisation problem: a cluster, a reward and the rules. Environments wrap it."""

import math
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from relis_gym.arrays import Ints
from relis_gym.cluster import Cluster
from relis_gym.errors import RelisError, check_count
from relis_gym.limits import WORDS
from relis_gym.reward_models import RewardSpec, make_reward
from relis_gym.reward_models.base import DEFAULT_WORDS, BoundReward, bind_reward
from relis_gym.reward_models.coverage import Coverage
from relis_gym.rules import Rules, make_rules

_WORDS_PER_SENTENCE = 25  # what a reward is told to expect under a budget of sentences


@dataclass(frozen=True, eq=False)
class Task:
    """Immutable, so that any number of environments and agents can share one."""

    cluster: Cluster
    reward: BoundReward
    rules: Rules
    penalty: float = -1.0

    @classmethod
    def create(
        cls,
        cluster: Cluster | None = None,
        reward: RewardSpec = "default",
        *,
        words: int = DEFAULT_WORDS,
        sentences: int | None = None,
        penalty: float = -1.0,
        readable: bool = False,
    ) -> "Task":
        """A budget of `sentences`, if one is given, replaces that of `words`."""
        cluster = Cluster.example() if cluster is None else cluster
        if not isinstance(cluster, Cluster):
            kind = type(cluster).__name__
            raise RelisError(f"cluster must be a Cluster, not {kind}: see Cluster.from_texts")
        if not isinstance(penalty, Real) or not math.isfinite(penalty):
            raise RelisError(f"penalty must be a finite number, not {penalty!r}")
        check_count("words", words)
        if sentences is not None:
            check_count("sentences", sentences)
            words = sentences * _WORDS_PER_SENTENCE
        WORDS.check(words, "the budget")
        rules = make_rules(cluster, int(words), sentences=sentences, readable=readable)
        bound = bind_reward(make_reward(reward), cluster, int(words))
        return cls(cluster, bound, rules, float(penalty))

    @property
    def n_sentences(self) -> int:
        return len(self.cluster.sentences)

    @cached_property
    def fingerprint(self) -> str:
        """Names the cluster and the rules, which a saved policy depends on."""
        return f"{self.cluster.fingerprint}/{self.rules.budget}/{len(self.rules.usable)}"

    def coverage(self, user: str) -> Coverage:
        if self.reward.coverage is None:
            raise RelisError(f"{user} needs a reward in coverage form, such as default or rouge")
        return self.reward.coverage

    def legal(self, draft: Sequence[int]) -> Ints:
        """The sentences that may be added to `draft`."""
        return self.rules.legal(draft)

    def extensions(self, draft: Sequence[int]) -> Ints:
        """`draft` with each legal sentence added, one to a row."""
        legal = self.legal(draft)
        return np.column_stack([np.tile(draft, (len(legal), 1)), legal]).astype(np.int32)

    def all_summaries(self, draft: tuple[int, ...] = ()) -> Iterator[tuple[int, ...]]:
        """Every legal set of sentences, the empty one too. For small clusters."""
        yield draft
        for sentence in self.legal(draft).tolist():
            if not draft or sentence > draft[-1]:
                yield from self.all_summaries((*draft, sentence))

    def __deepcopy__(self, memo: dict[int, Any]) -> "Task":
        reward = deepcopy(self.reward, memo)
        return self if reward is self.reward else replace(self, reward=reward)
