"""DeepTD, the cross-input baseline of the RELIS paper."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch.nn.functional import normalize

from relis_gym.agents.exploration import boltzmann
from relis_gym.agents.papers.cross_input import CrossInputAgent
from relis_gym.agents.papers.value_networks import decode, prefixes, value_network
from relis_gym.data.cluster import Cluster
from relis_gym.reward_models.relis.vectors import MINILM, sentence_model
from relis_gym.sampling import POOL_SIZE, random_pool
from relis_gym.support.arrays import PADDING, Floats, Ints, pad, z_scores
from relis_gym.support.progress import track
from relis_gym.support.pytorch import descend, restore, tensor, weights_of
from relis_gym.task import Task

_ENCODINGS: WeakKeyDictionary[Cluster, dict[str, Floats]] = WeakKeyDictionary()


@dataclass(kw_only=True, eq=False)
class DeepTDAgent(CrossInputAgent):
    """The paper's cross-input baseline, with a sentence-transformers model for InferSent."""

    name = "deep-td"

    episodes: int = 3000
    encoder: str = MINILM
    hidden: int = 500
    target_period: int = 50
    pool: int = POOL_SIZE
    candidates: int = 16  # of the pool, valued afresh to draw each episode ∝ exp(V)

    def _inputs(self, cluster: Cluster, drafts: Ints) -> torch.Tensor:
        """The directions of the draft and of the cluster, and their product."""
        known = _ENCODINGS.setdefault(cluster, {})
        if self.encoder not in known:
            texts = [sentence.text for sentence in cluster.sentences]
            known[self.encoder] = sentence_model(self.encoder).encode(
                texts, show_progress_bar=False
            )
        encodings = known[self.encoder]
        draft = (encodings[drafts] * (drafts != PADDING)[..., None]).sum(axis=1)
        u = normalize(tensor(draft))
        v = normalize(tensor(encodings.mean(axis=0)), dim=0).expand_as(u)
        return torch.hstack([u, v, u * v * u.shape[1] ** 0.5])

    def _network(self, cluster: Cluster) -> torch.nn.Module:
        return value_network(self._inputs(cluster, pad([[0]])).shape[1], self.hidden)

    def _fit_all(self, tasks: list[Task], rng: np.random.Generator) -> None:
        size = max(self._affordable(self.pool * len(tasks)) // len(tasks), 1)
        pools = [random_pool(task.rules, size, rng) for task in tasks]
        rewards = [task.reward.score(pool) for task, pool in zip(tasks, pools, strict=True)]
        # Clusters differ in reward more than their summaries do, which would drown the signal.
        standard = [z_scores(values) for values in rewards]
        network = self._network(tasks[0].cluster)
        optimiser = torch.optim.Adam(network.parameters(), fused=True)
        returns = np.zeros(self.episodes)
        for episode in track(range(self.episodes), self.name):
            if episode % self.target_period == 0:
                frozen = deepcopy(network)
            index = rng.integers(len(tasks))
            cluster, pool = tasks[index].cluster, pools[index]
            rows = rng.integers(len(pool), size=self.candidates)
            with torch.no_grad():
                values = network(self._inputs(cluster, pool[rows])).double().numpy()
                row = rows[boltzmann(values, 1.0, rng.random())]
                returns[episode] = rewards[index][row]
                inputs = self._inputs(cluster, prefixes(pool[row]))
                targets = torch.cat([frozen(inputs[1:]), tensor([standard[index][row]])])
            descend(optimiser, (network(inputs) - targets).square().sum())
        self.policy, self.learning_curve = weights_of(network), returns

    def _predict(self, task: Task) -> Sequence[int]:
        network = self._network(task.cluster)
        restore(network, self.policy)
        return decode(task, lambda drafts: network(self._inputs(task.cluster, drafts)))
