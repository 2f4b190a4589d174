"""Neural TD, from the journal version of APRIL: one network for one cluster."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from relis_gym.agents.papers.linear import Replaying
from relis_gym.agents.papers.value_networks import decode, prefixes, value_network
from relis_gym.mdp.state_features import encode, state_features
from relis_gym.support.pytorch import descend, repeatable, restore, tensor, weights_of
from relis_gym.task import Task


@dataclass(kw_only=True, eq=False)
class NeuralTDAgent(Replaying):
    """`replay-td` with two ReLU layers, and one Adam step on each episode's one-step TD errors."""

    name = "neural-td"

    def _fit(self, task: Task, rng: np.random.Generator) -> None:
        features = state_features(task.cluster, task.rules)
        with repeatable(self.seed):
            network = value_network(features.size, features.size // 2)
            optimiser = torch.optim.Adam(network.parameters(), fused=True)
            for row, reward in zip(*self.replays(task, rng), strict=True):
                values = network(tensor(encode(features, prefixes(row))))
                targets = torch.cat([values[1:].detach(), tensor([reward])])
                descend(optimiser, (values - targets).square().mean())
        self.policy = weights_of(network)

    def _predict(self, task: Task) -> Sequence[int]:
        features = state_features(task.cluster, task.rules)
        network = value_network(features.size, features.size // 2)
        restore(network, self.policy)
        return decode(task, lambda drafts: network(tensor(encode(features, drafts))))
