"""Rewards: any callable `U(summary, cluster) -> float`. docs/rewards.md lists the built-in ones."""

from typing import TYPE_CHECKING, Any

from relis_gym.metrics.rouge import RougeMetric
from relis_gym.reward_models.base import BoundReward, Reward
from relis_gym.reward_models.coverage import Coverage
from relis_gym.reward_models.rank_form import RankReward
from relis_gym.reward_models.registry import REWARDS, RewardSpec, make_reward
from relis_gym.reward_models.rouge import RougeReward
from relis_gym.reward_models.weighted_sum import WeightedSum

if TYPE_CHECKING:
    from relis_gym.reward_models.relis.learning import fit_reward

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
    "fit_reward",
    "make_reward",
]


def __getattr__(name: str) -> Any:
    if name != "fit_reward":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    # It needs SciPy's optimiser, which a summary should not wait for.
    from relis_gym.reward_models.relis.learning import fit_reward

    return fit_reward
