"""Rewards: any callable `U(summary, cluster) -> float`. docs/rewards.md lists the built-in ones."""

from typing import TYPE_CHECKING

from relis_gym.mdp.reward import BoundReward, Coverage, Reward
from relis_gym.reward_models.registry import REWARDS, RewardSpec, make_reward
from relis_gym.support.plugins import lazy_names

if TYPE_CHECKING:
    from relis_gym.reward_models.combinations import RankReward, WeightedSum
    from relis_gym.reward_models.free_text import TextReward
    from relis_gym.reward_models.relis.judged import fit_reward
    from relis_gym.reward_models.rouge import RougeMetric, RougeReward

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
    "RankReward": "combinations",
    "RougeMetric": "rouge",
    "RougeReward": "rouge",
    "TextReward": "free_text",
    "WeightedSum": "combinations",
    "fit_reward": "relis.judged",
}
__getattr__, __dir__ = lazy_names(__name__, _LAZY)
