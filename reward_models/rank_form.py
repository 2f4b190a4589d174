"""The paper's rank form of a reward."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.mdp.reward import BoundReward, Reward, bind_reward
from relis_gym.mdp.rules import make_rules
from relis_gym.reward_models.registry import RewardSpec, make_reward
from relis_gym.sampling import POOL_SIZE, random_pool
from relis_gym.support.arrays import Floats, Ints, pad
from relis_gym.support.errors import check_count


@dataclass(frozen=True, eq=False)
class RankReward(Reward):
    """σ(y): how many summaries of a pool are no better than y under `reward`.

    `pool` is the summaries themselves, or how many random ones to draw.
    """

    reward: RewardSpec
    pool: int | Sequence[Sequence[int]] = field(default=POOL_SIZE, kw_only=True)
    seed: int = field(default=0, kw_only=True)

    def bind(self, cluster: Cluster, words: int) -> BoundReward:
        inner = bind_reward(make_reward(self.reward), cluster, words)
        if isinstance(self.pool, int):
            check_count("pool", self.pool)
            rng = np.random.default_rng(self.seed)
            return _Ranked(inner, random_pool(make_rules(cluster, words), self.pool, rng))
        return _Ranked(inner, pad(self.pool))


class _Ranked(BoundReward):
    def __init__(self, inner: BoundReward, pool: Ints) -> None:
        self.n_sentences, self.ordered = inner.n_sentences, inner.ordered
        self._inner, self._sorted = inner, np.sort(inner.batch(pool))

    def score(self, summaries: Ints) -> Floats:
        utilities = self._inner.score(summaries)
        # The same sentences in another order may sum to the last bit less.
        tolerant = utilities + 1e-12 * np.abs(utilities)
        return np.searchsorted(self._sorted, tolerant, side="right").astype(float)
