"""Rewards: any callable `U(summary, cluster) -> float`. docs/rewards.md lists the built-in ones."""

from relis_gym.metrics.rouge import RougeMetric
from relis_gym.reward_models.rank_form import RankReward
from relis_gym.reward_models.registry import REWARDS, RewardSpec, make_reward
from relis_gym.reward_models.rouge import RougeReward

__all__ = ["REWARDS", "RankReward", "RewardSpec", "RougeMetric", "RougeReward", "make_reward"]
