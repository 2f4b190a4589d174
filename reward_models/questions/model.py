"""The default reward: that of `table` for a query, and a general one otherwise."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from relis_gym.data.cluster import Cluster
from relis_gym.mdp.reward import BoundReward, Reward, bind_reward
from relis_gym.mdp.verdict import Verdict
from relis_gym.reward_models.questions.stopping import silence
from relis_gym.reward_models.reader.news import nothing_is_new
from relis_gym.reward_models.registry import RewardSpec, make_reward

if TYPE_CHECKING:
    from relis_gym.reward_models.questions.networks import AnswerWeights


@dataclass(frozen=True, eq=False)
class AnswersModel(Reward):
    plain: RewardSpec = "reader-v2"  # without a query
    general: RewardSpec = "concepts-v2"  # for a query that asks for a summary; in coverage form
    weights: "AnswerWeights | None" = None  # in place of the shipped ones

    def bind(self, cluster: Cluster, words: int) -> BoundReward:
        if cluster.query:
            # Here, since a plain summary needs neither.
            from relis_gym.reward_models.questions.networks import shipped_weights
            from relis_gym.reward_models.questions.table import for_query

            weights = self.weights or shipped_weights()
            return for_query(cluster, words, make_reward(self.general), weights)
        if nothing_is_new(cluster):
            return silence(cluster, Verdict(answered=False, is_known=True))
        return bind_reward(make_reward(self.plain), cluster, words)
