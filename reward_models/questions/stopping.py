"""What a word costs the reader, and the reward under which saying nothing is best."""

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.mdp.coverage import Coverage
from relis_gym.mdp.verdict import Verdict
from relis_gym.support.arrays import Bags

WORD_COST = 0.003  # where the likeliest answer is worth 1


def silence(cluster: Cluster, verdict: Verdict) -> Coverage:
    no_grams = Bags.empty(len(cluster.sentences)), np.zeros(0, np.int32), np.zeros(0)
    reward = Coverage(*no_grams, WORD_COST * cluster.lengths)
    reward.verdict, reward.for_readers = verdict, True
    return reward
