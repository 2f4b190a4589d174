"""Rewards: any callable `U(summary, cluster) -> float`. docs/rewards.md lists the built-in ones."""

from relis_gym.metrics.rouge import RougeMetric
from relis_gym.reward_models.base import BoundReward, Reward
from relis_gym.reward_models.coverage import Coverage
from relis_gym.reward_models.rank_form import RankReward
from relis_gym.reward_models.registry import REWARDS, RewardSpec, make_reward
from relis_gym.reward_models.rouge import RougeReward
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
    "WeightedSum",
    "make_reward",
]
