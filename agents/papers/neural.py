"""TD with a neural value function: for one cluster (Neural TD), or for all (DeepTD)."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Self
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch.nn.functional import normalize

from relis_gym.agents.base import Agent, EnvOrTask, corpus_of, refuse_wrappers, task_of
from relis_gym.agents.exploration import boltzmann
from relis_gym.agents.papers.linear import Replaying
from relis_gym.data.cluster import Cluster
from relis_gym.mdp.state_features import encode, state_features
from relis_gym.reward_models.relis.vectors import MINILM, sentence_model
from relis_gym.sampling import POOL_SIZE, random_pool
from relis_gym.support.arrays import PADDING, Floats, Ints, pad, unpad, z_scores
from relis_gym.support.progress import track
from relis_gym.support.pytorch import descend, repeatable, restore, tensor, weights_of
from relis_gym.task import Task

# What the neural TD agents share: a network that values a draft, and greedy play with it.


def value_network(inputs: int, hidden: int) -> torch.nn.Module:
    """Two ReLU layers, and one value for each row."""
    return torch.nn.Sequential(
        torch.nn.Linear(inputs, hidden),
        torch.nn.ReLU(),
        torch.nn.Linear(hidden, hidden),
        torch.nn.ReLU(),
        torch.nn.Linear(hidden, 1),
        torch.nn.Flatten(0),
    )


def prefixes(row: Ints) -> Ints:
    """Every beginning of a padded summary but the empty one, as padded rows."""
    summary = unpad(row)
    return pad([summary[:size] for size in range(1, len(summary) + 1)])


@torch.no_grad()
def decode(task: Task, value: Callable[[Ints], torch.Tensor]) -> list[int]:
    """Add the sentence of highest value until none fits."""
    draft: list[int] = []
    while len(options := task.extensions(draft)):
        draft = options[int(value(options).argmax())].tolist()
    return draft


# Neural TD, from the journal version of APRIL: one network for one cluster.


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


# Neural agents that learn once, from a corpus, and then summarise clusters they have not seen.


@dataclass(kw_only=True, eq=False)
class CrossInputAgent(Agent):
    """Fits on the corpus environment, or on one cluster, and predicts on any."""

    cross_input = True

    def fit(self, env: EnvOrTask) -> Self:
        refuse_wrappers(env, self.name)
        self._forget()
        corpus = corpus_of(env)
        tasks = corpus.tasks() if corpus else [task_of(env)]
        with repeatable(self.seed):
            self._fit_all(list(map(self._meter, tasks)), np.random.default_rng(self.seed))
        return self

    @abstractmethod
    def _fit_all(self, tasks: list[Task], rng: np.random.Generator) -> None: ...


# DeepTD, the cross-input baseline of the RELIS paper.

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
            cluster = tasks[index].cluster
            pool = pools[index]
            rows = rng.integers(len(pool), size=self.candidates)
            with torch.no_grad():
                values = network(self._inputs(cluster, pool[rows])).double().numpy()
                row = rows[boltzmann(values, 1.0, rng.random())]
                returns[episode] = rewards[index][row]
                inputs = self._inputs(cluster, prefixes(pool[row]))
                targets = torch.cat([frozen(inputs[1:]), tensor([standard[index][row]])])
            descend(optimiser, (network(inputs) - targets).square().sum())
        self.policy = weights_of(network)
        self.learning_curve = returns

    def _predict(self, task: Task) -> Sequence[int]:
        network = self._network(task.cluster)
        restore(network, self.policy)
        return decode(task, lambda drafts: network(self._inputs(task.cluster, drafts)))
