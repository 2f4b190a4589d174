"""PriorSum (Cao et al., 2015), reconstructed."""

from dataclasses import dataclass

import numpy as np
import torch

from relis_gym.agents.papers.sentence_ranking import (
    SentenceRanker,
    rewards_per_word,
    standardised,
    surface_features,
)
from relis_gym.data.cluster import Cluster
from relis_gym.reward_models.cnn import Text, TextCNN
from relis_gym.support.arrays import z_scores
from relis_gym.support.progress import track
from relis_gym.support.pytorch import descend, restore, tensor, weights_of
from relis_gym.task import Task

_SURFACE_FEATURES = 3


def _forward(network: TextCNN, cluster: Cluster, text: Text) -> torch.Tensor:
    """The CNN's prior for each sentence, plus a linear term in its surface features."""
    each_alone = np.arange(text.n_sentences)[:, None]
    features = standardised(surface_features(cluster))
    return network(network.pool_sentences(text), each_alone, features)


@dataclass(kw_only=True, eq=False)
class PriorSumAgent(SentenceRanker):
    """Regress each sentence's own reward per word, then take the best."""

    name = "priorsum"

    def _fit_all(self, tasks: list[Task], rng: np.random.Generator) -> None:
        network = TextCNN("priorsum", self.vectors, _SURFACE_FEATURES)
        optimiser = torch.optim.Adam(network.parameters(), 3e-3)
        texts = [Text.of(task.cluster, self.vectors) for task in tasks]
        targets = [tensor(z_scores(rewards_per_word(task))) for task in tasks]
        for _ in track(range(self.epochs), self.name):
            for index in rng.permutation(len(tasks)):
                error = _forward(network, tasks[index].cluster, texts[index]) - targets[index]
                descend(optimiser, error.square().mean())
        self.policy = weights_of(network)

    def _scores(self, cluster: Cluster) -> torch.Tensor:
        network = TextCNN("priorsum", self.vectors, _SURFACE_FEATURES)
        restore(network, self.policy)
        return _forward(network, cluster, Text.of(cluster, self.vectors))
