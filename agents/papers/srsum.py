"""SRSum (Ren et al., 2018), reconstructed: regress a sentence's reward on its relations.

A sentence is compared with the sentences before and after it, with its title and with the query.
Those four numbers, its own vector and its surface features go through three layers.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch.nn.functional import normalize

from relis_gym.agents.papers.rankers import (
    HIDDEN,
    BigramEncoder,
    SentenceRanker,
    Sentences,
    max_over_time,
    rewards_per_word,
    standardised,
    surface_features,
)
from relis_gym.data.cluster import Cluster
from relis_gym.support.arrays import z_scores
from relis_gym.support.progress import track
from relis_gym.support.pytorch import descend, restore, tensor, weights_of
from relis_gym.task import Task

CONTEXT = 4  # sentences on each side
# Each side is read towards the sentence, so that the LSTM ends on its nearest neighbour.
OFFSETS = torch.tensor([*range(-CONTEXT, 0), *range(CONTEXT, 0, -1)])
_RELATIONS = 4
_SURFACE_FEATURES = 4
_UNATTENDED = -1e9  # a logit; finite, so that a side without sentences gives no NaN


class Inputs(NamedTuple):
    """A cluster as the network reads it."""

    sentences: Sentences
    has_neighbour: torch.Tensor  # (sentences, offsets) within the same document
    title: torch.Tensor  # (sentences,) the document's first sentence, as DUC 2004 has no headlines
    query: Sentences | None
    surface: torch.Tensor  # (sentences, features)

    @classmethod
    def of(cls, cluster: Cluster, vectors: str) -> "Inputs":
        document = np.pad(cluster.document_of, CONTEXT, constant_values=-1)
        numbers = np.arange(len(cluster.sentences))
        neighbours = document[CONTEXT + numbers[:, None] + OFFSETS.numpy()]
        surface = np.column_stack([np.log(cluster.lengths), surface_features(cluster)])
        query = cluster.query and Sentences.of_texts([cluster.query], cluster.language, vectors)
        return cls(
            sentences=Sentences.of(cluster.ngrams, vectors),
            has_neighbour=torch.tensor(neighbours == cluster.document_of[:, None]),
            title=torch.tensor(numbers - cluster.positions + 1),
            query=query or None,
            surface=tensor(standardised(surface)),
        )


def attend(queries: torch.Tensor, items: torch.Tensor, present: torch.Tensor) -> torch.Tensor:
    """For each of a row's queries, its items weighted by a softmax of their cosines with it."""
    lengths = torch.linalg.vector_norm(items, dim=2).clamp(min=1e-9)
    cosines = normalize(queries, dim=2) @ items.mT / lengths[:, None]
    return cosines.where(present[:, None], _UNATTENDED).softmax(dim=2) @ items


def attended_neighbours(
    own: torch.Tensor, bigram_vectors: torch.Tensor, is_bigram: torch.Tensor
) -> torch.Tensor:
    """[s, k] is sentence s + OFFSETS[k], with its bigrams weighted by their likeness to s.

    Each sentence is pooled once for all who look at it, which saves copying its bigrams to them.
    """
    numbers = torch.arange(len(own))[:, None]
    onlookers = own[(numbers - OFFSETS) % len(own)]
    pooled = attend(onlookers, bigram_vectors, is_bigram)
    return pooled[(numbers + OFFSETS) % len(own), torch.arange(len(OFFSETS))]


class RelationNetwork(torch.nn.Module):
    def __init__(self, vectors: str) -> None:
        super().__init__()
        self.encoder = BigramEncoder(vectors)
        self.before = torch.nn.LSTM(HIDDEN, HIDDEN, batch_first=True)
        self.after = torch.nn.LSTM(HIDDEN, HIDDEN, batch_first=True)
        self.title = torch.nn.Parameter(torch.zeros(HIDDEN, HIDDEN))
        self.query = torch.nn.Parameter(torch.zeros(HIDDEN, HIDDEN))
        self.dropout = torch.nn.Dropout(0.5)
        self.layers = torch.nn.Sequential(
            torch.nn.Linear(HIDDEN + _RELATIONS + _SURFACE_FEATURES, 100),
            torch.nn.Tanh(),
            torch.nn.Linear(100, 50),
            torch.nn.Tanh(),
            torch.nn.Linear(50, 1),
            torch.nn.Flatten(0),
        )

    def relations(self, inputs: Inputs) -> tuple[torch.Tensor, torch.Tensor]:
        """Each sentence's vector, and how it relates to each side, its title and the query."""
        bigram_vectors = self.encoder.bigrams(inputs.sentences)
        own = max_over_time(bigram_vectors, inputs.sentences)
        neighbours = attended_neighbours(own, bigram_vectors, inputs.sentences.is_bigram)
        relations = []
        for lstm, side in ((self.before, slice(CONTEXT)), (self.after, slice(CONTEXT, None))):
            present = inputs.has_neighbour[:, side]
            states, _ = lstm(neighbours[:, side] * present[..., None])
            context = attend(own[:, None], states, present)[:, 0]
            relations.append(torch.cosine_similarity(own, context) * present.any(dim=1))
        query = torch.zeros(HIDDEN) if inputs.query is None else self.encoder(inputs.query)
        for matrix, other in ((self.title, own[inputs.title]), (self.query, query)):
            relations.append((own @ matrix * other).mean(dim=1))
        return own, torch.stack(relations, dim=1)

    def forward(self, inputs: Inputs) -> torch.Tensor:
        own, relations = self.relations(inputs)
        return self.layers(torch.hstack([self.dropout(own), relations, inputs.surface]))


@dataclass(kw_only=True, eq=False)
class SRSumAgent(SentenceRanker):
    name = "srsum"

    epochs: int = 3
    rate: float = 0.02  # AdaGrad's

    def _fit_all(self, tasks: list[Task], rng: np.random.Generator) -> None:
        network = RelationNetwork(self.vectors)
        optimiser = torch.optim.Adagrad(network.parameters(), self.rate)
        inputs = [Inputs.of(task.cluster, self.vectors) for task in tasks]
        targets = [tensor(z_scores(rewards_per_word(task))) for task in tasks]
        for _ in track(range(self.epochs), self.name):
            for index in rng.permutation(len(tasks)):
                descend(optimiser, (network(inputs[index]) - targets[index]).square().mean())
        self.policy = weights_of(network)

    def _scores(self, cluster: Cluster) -> torch.Tensor:
        network = RelationNetwork(self.vectors)
        restore(network, self.policy)
        return network(Inputs.of(cluster, self.vectors))
