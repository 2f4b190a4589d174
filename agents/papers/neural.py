"""Neural agents: neural TD for one cluster, and DeepTD and PriorSum for any."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Self
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch.nn.functional import normalize

from relis_gym.agents.base import Agent, EnvOrTask, corpus_of, task_of
from relis_gym.agents.exploration import boltzmann
from relis_gym.agents.papers.linear import Replaying
from relis_gym.data.cluster import Cluster
from relis_gym.mdp.sampling import POOL_SIZE, random_pool
from relis_gym.mdp.state_features import encode, state_features
from relis_gym.mdp.task import Task
from relis_gym.reward_models.heuristics import document_frequencies
from relis_gym.reward_models.relis.cnn import Text, TextCNN
from relis_gym.reward_models.relis.vectors import MINILM, sentence_model
from relis_gym.support.arrays import PADDING, Floats, Ints, pad, unpad, z_scores
from relis_gym.support.progress import track
from relis_gym.support.pytorch import repeatable, restore, tensor, weights_of
from relis_gym.text.repeats import content_stems

_ENCODINGS: WeakKeyDictionary[Cluster, dict[str, Floats]] = WeakKeyDictionary()


def _value_network(inputs: int, hidden: int) -> torch.nn.Module:
    linear, relu = torch.nn.Linear, torch.nn.ReLU
    layers = linear(inputs, hidden), relu(), linear(hidden, hidden), relu(), linear(hidden, 1)
    return torch.nn.Sequential(*layers, torch.nn.Flatten(0))


def _prefixes(row: Ints) -> Ints:
    summary = unpad(row)
    return pad([summary[:size] for size in range(1, len(summary) + 1)])


def _descend(optimiser: torch.optim.Optimizer, loss: torch.Tensor) -> None:
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()


@torch.no_grad()
def _decode(task: Task, value: Callable[[Ints], torch.Tensor]) -> list[int]:
    """Add the sentence of highest value until none fits."""
    draft: list[int] = []
    while len(options := task.extensions(draft)):
        draft = options[int(value(options).argmax())].tolist()
    return draft


@dataclass(kw_only=True, eq=False)
class NeuralTDAgent(Replaying):
    """`replay-td` with two ReLU layers, and one Adam step on each episode's one-step TD errors."""

    name = "neural-td"

    def _fit(self, task: Task, rng: np.random.Generator) -> None:
        features = state_features(task.cluster, task.rules)
        with repeatable(self.seed):
            network = _value_network(features.size, features.size // 2)
            optimiser = torch.optim.Adam(network.parameters(), fused=True)
            for row, reward in zip(*self.replays(task, rng), strict=True):
                values = network(tensor(encode(features, _prefixes(row))))
                targets = torch.cat([values[1:].detach(), tensor([reward])])
                _descend(optimiser, (values - targets).square().mean())
        self.policy = weights_of(network)

    def _predict(self, task: Task) -> Sequence[int]:
        features = state_features(task.cluster, task.rules)
        network = _value_network(features.size, features.size // 2)
        restore(network, self.policy)
        return _decode(task, lambda drafts: network(tensor(encode(features, drafts))))


@dataclass(kw_only=True, eq=False)
class _CrossInput(Agent):
    """Fits on the corpus environment, or on one cluster, and predicts on any."""

    cross_input = True

    def fit(self, env: EnvOrTask) -> Self:
        self._forget()
        corpus = corpus_of(env)
        with repeatable(self.seed):
            self._fit_all(
                corpus.tasks() if corpus else [task_of(env)], np.random.default_rng(self.seed)
            )
        return self

    @abstractmethod
    def _fit_all(self, tasks: list[Task], rng: np.random.Generator) -> None: ...


@dataclass(kw_only=True, eq=False)
class DeepTDAgent(_CrossInput):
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
        return _value_network(self._inputs(cluster, pad([[0]])).shape[1], self.hidden)

    def _fit_all(self, tasks: list[Task], rng: np.random.Generator) -> None:
        pools = [random_pool(task.rules, self.pool, rng) for task in tasks]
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
                inputs = self._inputs(cluster, _prefixes(pool[row]))
                targets = torch.cat([frozen(inputs[1:]), tensor([standard[index][row]])])
            _descend(optimiser, (network(inputs) - targets).square().sum())
        self.policy, self.learning_curve = weights_of(network), returns

    def _predict(self, task: Task) -> Sequence[int]:
        network = self._network(task.cluster)
        restore(network, self.policy)
        return _decode(task, lambda drafts: network(self._inputs(task.cluster, drafts)))


@dataclass(kw_only=True, eq=False)
class PriorSumAgent(_CrossInput):
    """Cao et al. (2015), reconstructed: regress each sentence's own reward, then take the best.

    A sentence is passed over when the summary holds half of its content words already.
    """

    name = "priorsum"

    epochs: int = 5
    vectors: str = MINILM

    def _scores(self, network: TextCNN, cluster: Cluster, text: Text) -> torch.Tensor:
        """The CNN's prior, plus position and the words' mean frequency and document frequency."""
        bags, size = content_stems(cluster.ngrams), len(cluster.ngrams)
        words = np.diff(bags.start).clip(1)
        by_word = np.log(bags.totals(size).clip(1)), document_frequencies(cluster)
        means = [
            np.bincount(bags.row, column[bags.item], bags.n_rows) / words for column in by_word
        ]
        extra = np.column_stack([1 / cluster.positions, *means])
        extra = (extra - extra.mean(axis=0)) / extra.std(axis=0).clip(1e-9)
        return network(network.pool_sentences(text), np.arange(bags.n_rows)[:, None], extra)

    def _fit_all(self, tasks: list[Task], rng: np.random.Generator) -> None:
        network = TextCNN("priorsum", self.vectors, 3)
        optimiser = torch.optim.Adam(network.parameters(), 3e-3)
        texts = [Text.of(task.cluster, self.vectors) for task in tasks]
        for _ in track(range(self.epochs), self.name):
            for index in rng.permutation(len(tasks)):
                task = tasks[index]
                own = task.reward.batch(np.arange(task.n_sentences)[:, None])
                targets = tensor(z_scores(own))
                error = self._scores(network, task.cluster, texts[index]) - targets
                _descend(optimiser, error.square().mean())
        self.policy = weights_of(network)

    def _predict(self, task: Task) -> Sequence[int]:
        cluster, network = task.cluster, TextCNN("priorsum", self.vectors, 3)
        restore(network, self.policy)
        with torch.no_grad():
            scores = self._scores(network, cluster, Text.of(cluster, self.vectors)).numpy()
        bags, held = content_stems(cluster.ngrams), np.zeros(len(cluster.ngrams), bool)
        draft: list[int] = []
        for sentence in np.argsort(-scores, kind="stable").tolist():
            stems = bags.item[bags.start[sentence] : bags.start[sentence + 1]]
            if 2 * held[stems].sum() < len(stems) and sentence in task.legal(draft):
                draft.append(sentence)
                held[stems] = True
        return draft
