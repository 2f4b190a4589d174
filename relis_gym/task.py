"""One summarisation problem: a cluster, a reward and the rules. Environments wrap it."""

import logging
import math
import warnings
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.data.request import Request
from relis_gym.mdp.reward import BoundReward, Coverage, Reward, bind_reward
from relis_gym.mdp.rules import Rules, make_rules
from relis_gym.reward_models import RewardSpec, make_reward
from relis_gym.reward_models.concepts.query import matches_nothing
from relis_gym.reward_models.pairs.news import nothing_is_new
from relis_gym.reward_models.registry import reward_name
from relis_gym.support.arrays import Ints, checked_indices
from relis_gym.support.errors import RelisError

logger = logging.getLogger(__name__)

MATCHES_NOTHING = "the query matches nothing in the documents, so the summary is a general one"


@dataclass(frozen=True, eq=False)
class Task:
    """Immutable, so that any number of environments and agents can share one."""

    cluster: Cluster
    reward: BoundReward
    rules: Rules
    penalty: float = -1.0
    request: Request = field(default_factory=Request)
    reward_name: str = "unnamed"

    def __post_init__(self) -> None:
        object.__setattr__(self, "rules", self.rules._replace(ordered=bool(self.reward.ordered)))

    @classmethod
    def create(
        cls,
        cluster: Cluster | None = None,
        reward: RewardSpec = "default",
        *,
        penalty: float = -1.0,
        request: Request | None = None,
        **asked: Any,
    ) -> "Task":
        """`asked` are fields of `Request`, which replace those of `request` if that is given."""
        cluster = Cluster.example() if cluster is None else cluster
        if not isinstance(cluster, Cluster):
            kind = type(cluster).__name__
            raise RelisError(f"cluster must be a Cluster, not {kind}: see Cluster.from_texts")
        check_penalty(penalty)
        if not isinstance(request, Request | None):
            raise RelisError(f"request must be a Request, not {type(request).__name__}")
        request = (request or Request()).but(**asked)
        words = request.words_for(cluster)
        cluster = cluster.under(request)
        drop = checked_indices(request.drop, len(cluster.sentences), "drop")
        made = make_reward(reward)
        if isinstance(made, Reward):
            made.warn_if_seen(cluster)
        bound = bind_reward(made, cluster.dropping(drop), words)
        rules = make_rules(cluster, words, request, reward=bound)
        if bound.explanation is None:
            warn_if_in_vain(cluster)
        return cls(cluster, bound, rules, float(penalty), request, reward_name(reward))

    @property
    def n_sentences(self) -> int:
        """The size of the cluster, which is one less than the number of actions."""
        return len(self.cluster.sentences)

    def coverage(self, user: str) -> Coverage:
        """The reward's table, or an error that names the `user` who needs one."""
        if self.reward.coverage is None:
            raise RelisError(f"{user} needs a reward in coverage form, such as default or rouge")
        return self.reward.coverage

    def legal(self, draft: Sequence[int]) -> Ints:
        """The sentences that may be added to `draft`, in which the kept ones count as held."""
        return self.rules.legal(draft)

    def extensions(self, draft: Sequence[int]) -> Ints:
        """`draft` with each legal sentence added, one to a row."""
        draft = self.rules.completed(draft)
        legal = self.legal(draft)
        return np.column_stack([np.tile(draft, (len(legal), 1)), legal]).astype(np.int32)

    def all_summaries(self, draft: tuple[int, ...] = ()) -> Iterator[tuple[int, ...]]:
        """Every legal set that extends `draft` by later sentences, or none. For small clusters."""
        any_order = self.rules._replace(ordered=False)

        def grow(added: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
            yield tuple(any_order.arranged(any_order.completed(added)))
            for sentence in any_order.legal(added).tolist():
                if not added or sentence > added[-1]:
                    yield from grow((*added, sentence))

        return grow(tuple(draft))

    def __deepcopy__(self, memo: dict[int, Any]) -> "Task":
        reward = deepcopy(self.reward, memo)
        return self if reward is self.reward else replace(self, reward=reward)


def check_penalty(penalty: float) -> None:
    """Refuse a penalty that is no finite number."""
    if not isinstance(penalty, Real) or not math.isfinite(penalty):
        raise RelisError(f"penalty must be a finite number, not {penalty!r}")


class PenaltyWatch:
    """Warns, once, when an environment pays a legal summary less than its penalty.

    The penalty teaches the rules only if every legal summary earns more.
    """

    def __init__(self, penalty: float) -> None:
        self._penalty = penalty
        self._warned = False

    def see(self, utility: float) -> None:
        """Note what a legal summary was paid."""
        if utility < self._penalty and not self._warned:
            self._warned = True
            # The text is the same for every copy of an environment, so Python shows it once.
            warnings.warn(
                f"a legal summary scored below penalty={self._penalty:g}, so an agent gains by "
                "breaking the rules: pass a penalty below the lowest reward, or add a constant "
                "to the reward",
                stacklevel=2,
            )


def warn_if_in_vain(cluster: Cluster) -> None:
    """Tell a reader whose query or known documents can make no difference."""
    if matches_nothing(cluster):
        logger.warning(MATCHES_NOTHING)
    if nothing_is_new(cluster):
        logger.warning("nothing is new: the known documents already hold all that these say")


def warn_if_unread(reward: object, name: str) -> None:
    """Tell a reader that this reward ignores their query and known documents."""
    if not getattr(reward, "reads_query", True):
        logger.warning(
            "the reward %s reads neither a query nor known documents; default does", name
        )
