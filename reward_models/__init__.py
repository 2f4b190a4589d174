"""Rewards: any callable `U(summary, cluster) -> float`. docs/rewards.md lists the built-in ones."""

from typing import TYPE_CHECKING

from relis_gym.mdp.coverage import Coverage
from relis_gym.mdp.reward import BoundReward, Reward
from relis_gym.reward_models.registry import REWARDS, RewardSpec, make_reward
from relis_gym.support.lazy import lazy_names

if TYPE_CHECKING:
    from relis_gym.reward_models.free_text import TextReward
    from relis_gym.reward_models.rank_form import RankReward
    from relis_gym.reward_models.relis.learning import fit_reward
    from relis_gym.reward_models.rouge import RougeMetric, RougeReward
    from relis_gym.reward_models.weighted_sum import WeightedSum

__all__ = [
    "REWARDS",
    "BoundReward",
    "Coverage",
    "RankReward",
    "Reward",
    "RewardSpec",
    "RougeMetric",
    "RougeReward",
    "TextReward",
    "WeightedSum",
    "fit_reward",
    "make_reward",
]

# A summary does not wait for these.
_LAZY = {
    "RankReward": "rank_form",
    "RougeMetric": "rouge",
    "RougeReward": "rouge",
    "TextReward": "free_text",
    "WeightedSum": "weighted_sum",
    "fit_reward": "relis.learning",
}
__getattr__, __dir__ = lazy_names(__name__, _LAZY)
