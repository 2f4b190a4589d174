"""The default reward: that of `table` for a query, and a general one otherwise."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from relis_gym.data.cluster import Cluster
from relis_gym.mdp.reward import BoundReward, Reward, bind_reward
from relis_gym.mdp.verdict import Verdict
from relis_gym.reward_models.questions.stopping import silence
from relis_gym.reward_models.reader.news import nothing_is_new
from relis_gym.reward_models.registry import RewardSpec, make_reward

if TYPE_CHECKING:
    from relis_gym.reward_models.questions.weights import Weights


@dataclass(frozen=True, eq=False)
class AnswersModel(Reward):
    plain: RewardSpec = "reader-v2"  # without a query
    account: RewardSpec = "concepts-v2"  # fills the budget for a broad query; in coverage form
    weights: "Mapping[str, Weights] | None" = None  # in place of the shipped ones

    def bind(self, cluster: Cluster, words: int) -> BoundReward:
        if nothing_is_new(cluster):
            return silence(cluster, Verdict(answered=False, is_known=True))
        if not cluster.query:
            return bind_reward(make_reward(self.plain), cluster, words)
        from relis_gym.reward_models.questions import table  # a plain summary loads no encoder

        return table.for_query(cluster, words, make_reward(self.account), self.weights)
