"""TCSum (Cao et al., 2017): the kind of news decides what a summary looks like.

This reconstruction does not reach the published row: classifying first gains nothing here.

    p = softmax(W d)          T = Σ p_k T_k

The rest is as in `tcsum-minus`. The encoder and W are first trained to classify texts, and are
then frozen, so that summaries teach the T_k alone. With `tune_encoder` they teach the encoder too.
"""

import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer
from torch.nn.functional import cross_entropy

from relis_gym.agents.papers.rankers import (
    BigramEncoder,
    ContentEncoder,
    SentenceRanker,
    Sentences,
    rewards_per_word,
)
from relis_gym.data.cluster import Cluster
from relis_gym.data.lines import json_rows
from relis_gym.support.arrays import Floats, Ints
from relis_gym.support.errors import RelisError
from relis_gym.support.progress import track
from relis_gym.support.pytorch import descend, restore, tensor, weights_of
from relis_gym.task import Task
from relis_gym.text.languages import stop_words

# TCSum⁻, reconstructed: TCSum (Cao et al., 2017) without its text classifier.
#
#     v_s = the encoding of sentence s          d = the mean of the cluster's v_s
#     score(s) = cos(v_s, tanh(T d))
#
# T and the encoder are learnt together, by a hinge loss between good and poor sentences.

_MARGIN = 1.0
_EXTREME_SHARE = 0.1  # of a cluster's sentences count as good, and as many as poor


class SummaryNetwork(torch.nn.Module):
    """Scores each sentence by its likeness to the vector that the cluster's summary should have."""

    def __init__(self, encoder: BigramEncoder, categories: int = 1) -> None:
        super().__init__()
        self.encoder = encoder
        self.width = encoder.first.out_features
        # At first the summary is taken to be like its documents.
        self.transforms = torch.nn.Parameter(torch.eye(self.width).repeat(categories, 1, 1))

    def transform(self, document: torch.Tensor) -> torch.Tensor:
        return self.transforms[0]

    def forward(self, encodings: torch.Tensor) -> torch.Tensor:
        document = encodings.mean(dim=0)
        summary = torch.tanh(self.transform(document) @ document)
        return torch.cosine_similarity(encodings, summary[None])


def ranking_loss(scores: torch.Tensor, rewards: Floats) -> torch.Tensor:
    """The mean hinge over all pairs of a good and a poor sentence. Ties count alike."""
    low, high = np.quantile(rewards, [_EXTREME_SHARE, 1 - _EXTREME_SHARE])
    poor = rewards <= low
    good = (rewards >= high) & ~poor
    hinges = torch.relu(_MARGIN - scores[good, None] + scores[None, poor])
    return hinges.sum() / max(hinges.numel(), 1)


@dataclass(kw_only=True, eq=False)
class TCSumMinusAgent(SentenceRanker):
    name = "tcsum-minus"

    epochs: int = 3
    rate: float = 0.002  # AdaGrad's
    plain_encoder: bool = False  # 50 filters over all words, as we understand the paper's to be

    def _encoder(self) -> BigramEncoder:
        return (BigramEncoder if self.plain_encoder else ContentEncoder)(self.vectors)

    def _sentences(self, cluster: Cluster) -> Sentences:
        muted = () if self.plain_encoder else stop_words(cluster.language)
        return Sentences.of(cluster.ngrams, self.vectors, muted)

    def _network(self) -> SummaryNetwork:
        return SummaryNetwork(self._encoder())

    def _fit_all(self, tasks: list[Task], rng: np.random.Generator) -> None:
        self._fit_summaries(self._network(), tasks, rng)

    def _fit_summaries(
        self, network: SummaryNetwork, tasks: list[Task], rng: np.random.Generator
    ) -> None:
        optimiser = torch.optim.Adagrad(network.parameters(), self.rate)
        texts = [self._sentences(task.cluster) for task in tasks]
        rewards = [rewards_per_word(task) for task in tasks]
        for _ in track(range(self.epochs), self.name):
            for index in rng.permutation(len(tasks)):
                scores = network(network.encoder(texts[index]))
                descend(optimiser, ranking_loss(scores, rewards[index]))
        self.policy = weights_of(network)

    def _scores(self, cluster: Cluster) -> torch.Tensor:
        network = self._network()
        restore(network, self.policy)
        return network(network.encoder(self._sentences(cluster)))


# Texts with a category each, on which TCSum's classifier is trained.

_GUESSED_CATEGORIES = 5


def read_categories(path: Path) -> tuple[list[str], Ints]:
    """The texts of JSON Lines with `category` and `text`, and their categories' numbers."""
    if not path.is_file():
        raise RelisError(f"no such file of categories: {path}")
    texts = []
    names = []
    for number, row in json_rows(path):
        text = row.get("text")
        category = row.get("category")
        has_words = isinstance(text, str) and any(map(str.isalnum, text))
        if not has_words or not isinstance(category, str | int):
            raise RelisError(f'line {number} of {path} needs a "category" and a "text" with words')
        texts.append(str(text))
        names.append(str(category))
    if len(set(names)) < 2:
        raise RelisError(f"{path} needs texts of at least two categories")
    return texts, np.unique(names, return_inverse=True)[1]


def guess_categories(texts: Sequence[str], seed: int) -> Ints:
    """Stand-ins for labels: k-means on tf-idf."""
    rows = TfidfVectorizer(sublinear_tf=True, token_pattern=r"\w+").fit_transform(texts)
    groups = min(_GUESSED_CATEGORIES, len(set(texts)))
    return KMeans(groups, random_state=seed).fit_predict(rows).astype(np.int64)


# TCSum: the same network, with a classifier that chooses how to summarise.

_log = logging.getLogger(__name__)

_BATCH = 32  # texts


class CategoryNetwork(SummaryNetwork):
    def __init__(self, encoder: BigramEncoder, categories: int) -> None:
        super().__init__(encoder, categories)
        self.classifier = torch.nn.Linear(self.width, categories)

    def transform(self, document: torch.Tensor) -> torch.Tensor:
        return torch.tensordot(self.classifier(document).softmax(dim=0), self.transforms, dims=1)

    def classify(self, texts: "Texts") -> torch.Tensor:
        """(texts, categories) logits."""
        return self.classifier(texts.averaging @ self.encoder(texts.sentences))


class Texts(NamedTuple):
    sentences: Sentences
    averaging: torch.Tensor  # (texts, sentences), which takes the mean of each text's sentences

    @classmethod
    def of(cls, cluster: Cluster, sentences: Sentences) -> "Texts":
        holds = np.arange(len(cluster.documents))[:, None] == cluster.document_of
        averaging = holds / holds.sum(axis=1, keepdims=True).clip(1)
        return cls(sentences, tensor(averaging))


@dataclass(kw_only=True, eq=False)
class TCSumAgent(TCSumMinusAgent):
    name = "tcsum"

    categories: str | None = None  # JSON Lines with `category` and `text`
    classifier_epochs: int = 1
    tune_encoder: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.categories is not None:
            self.categories = os.fspath(self.categories)  # settings are saved as JSON

    def _network(self) -> CategoryNetwork:
        return CategoryNetwork(self._encoder(), len(self._weights("classifier.bias")))

    def _labelled_texts(self, tasks: list[Task]) -> tuple[list[str], Ints]:
        if self.categories is not None:
            return read_categories(Path(self.categories))
        _log.warning(
            "tcsum was given no categories, so it groups its training documents by k-means"
        )
        texts = [document.text for task in tasks for document in task.cluster.documents]
        return texts, guess_categories(texts, self.seed)

    def _fit_classifier(self, tasks: list[Task], rng: np.random.Generator) -> CategoryNetwork:
        texts, labels = self._labelled_texts(tasks)
        network = CategoryNetwork(self._encoder(), labels.max() + 1)
        optimiser = torch.optim.Adagrad(network.parameters(), self.rate)
        language = tasks[0].cluster.language
        for _ in range(self.classifier_epochs):
            batches = np.array_split(rng.permutation(len(texts)), -(-len(texts) // _BATCH))
            for rows in track(batches, "categories"):
                batch = Cluster.from_texts([texts[row] for row in rows], language=language)
                logits = network.classify(Texts.of(batch, self._sentences(batch)))
                descend(optimiser, cross_entropy(logits, torch.tensor(labels[rows])))
        return network

    def _fit_all(self, tasks: list[Task], rng: np.random.Generator) -> None:
        network = self._fit_classifier(tasks, rng).requires_grad_(False)
        if self.tune_encoder:
            network.requires_grad_().classifier.requires_grad_(False)
            self._fit_summaries(network, tasks, rng)
            return
        encodings = [network.encoder(self._sentences(task.cluster)) for task in tasks]
        rewards = [rewards_per_word(task) for task in tasks]
        optimiser = torch.optim.Adagrad([network.transforms.requires_grad_()], self.rate)
        for _ in track(range(self.epochs), self.name):
            for index in rng.permutation(len(tasks)):
                descend(optimiser, ranking_loss(network(encodings[index]), rewards[index]))
        self.policy = weights_of(network)
