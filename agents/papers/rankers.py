"""What PriorSum, TCSum and SRSum share: score sentences one by one, then take the best new ones."""

from abc import abstractmethod
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch.nn.functional import embedding

from relis_gym.agents.papers.neural import CrossInputAgent
from relis_gym.data.cluster import Cluster
from relis_gym.meaning.repeats import content_stems
from relis_gym.reward_models.cnn import Text, TextCNN
from relis_gym.reward_models.heuristics import document_frequencies
from relis_gym.reward_models.relis.vectors import MINILM, vector_size, word_vectors
from relis_gym.support.arrays import Floats, z_scores
from relis_gym.support.progress import track
from relis_gym.support.pytorch import descend, restore, tensor, weights_of
from relis_gym.task import Task
from relis_gym.text.ngrams import NGrams, index_ngrams


@dataclass(kw_only=True, eq=False)
class SentenceRanker(CrossInputAgent):
    """An epoch is one step for each training cluster, on all its sentences."""

    epochs: int = 5
    vectors: str = MINILM

    @abstractmethod
    def _scores(self, cluster: Cluster) -> torch.Tensor: ...

    def sentence_scores(self, cluster: Cluster) -> Floats:
        with torch.no_grad():
            return self._scores(cluster).numpy()

    def _predict(self, task: Task) -> Sequence[int]:
        return best_new_sentences(task, self.sentence_scores(task.cluster))


def best_new_sentences(task: Task, scores: Floats) -> list[int]:
    """In order of score, each sentence that fits and whose content words are mostly new."""
    stems = content_stems(task.cluster.ngrams)
    draft = task.rules.completed([])
    held = set(stems.take(np.array(draft, np.int64)).item.tolist())
    for sentence in np.argsort(-scores, kind="stable"):
        own = stems.item[stems.start[sentence] : stems.start[sentence + 1]].tolist()
        if 2 * len(held.intersection(own)) >= len(own):
            continue
        longer = task.rules.in_order(np.array([sentence]), draft)
        if longer != draft:
            draft = longer
            held = set(stems.take(np.array(draft)).item.tolist())
    return draft


def rewards_per_word(task: Task) -> Floats:
    """Of each sentence alone. Under a budget, one that earns more by being longer is no better."""
    return task.reward.batch(np.arange(task.n_sentences)[:, None]) / task.cluster.lengths


def surface_features(cluster: Cluster) -> Floats:
    """Each sentence's position, and its content words' mean frequency and document frequency."""
    stems = content_stems(cluster.ngrams)
    n_stems = np.diff(stems.start).clip(1)
    log_frequencies = np.log(stems.totals(len(cluster.ngrams)).clip(1))
    means = [
        np.bincount(stems.row, by_stem[stems.item], stems.n_rows) / n_stems
        for by_stem in (log_frequencies, document_frequencies(cluster))
    ]
    return np.column_stack([1 / cluster.positions, *means])


def standardised(features: Floats) -> Floats:
    """Each column with a mean of 0 and a standard deviation of 1."""
    return (features - features.mean(axis=0)) / features.std(axis=0).clip(1e-9)


# The sentence encoder of TCSum and SRSum: a tanh convolution over pairs of frozen word vectors.

HIDDEN = 50
_CONTENT_WIDTH = 200
_LONGEST = 50  # tokens; the rest of a sentence is not read
_PADDING = 0


class Sentences(NamedTuple):
    """Sentences as padded rows of word numbers."""

    vectors: torch.Tensor  # (1 + words, size); word 0 is the padding, and all zeros
    words: torch.Tensor  # (sentences, 1 + longest), so that the last word has a neighbour too

    @classmethod
    def of(cls, ngrams: NGrams, vectors: str, muted: Container[str] = ()) -> "Sentences":
        """The vectors of `muted` words are zeros."""
        sentence = ngrams.token_sentence
        place = np.arange(len(sentence)) - np.searchsorted(sentence, sentence)
        read = place < _LONGEST
        words = np.full((ngrams.bags.n_rows, place[read].max(initial=0) + 2), _PADDING)
        words[sentence[read], place[read]] = ngrams.token_stem[read] + 1
        heard = np.array([spelling.lower() not in muted for spelling in ngrams.spellings])
        rows = np.pad(word_vectors(vectors)(ngrams.spellings) * heard[:, None], ((1, 0), (0, 0)))
        return cls(tensor(rows), torch.tensor(words))

    @classmethod
    def of_texts(cls, texts: Iterable[str], language: str, vectors: str) -> "Sentences":
        return cls.of(index_ngrams([" ".join(text.split()) for text in texts], language), vectors)

    @property
    def is_bigram(self) -> torch.Tensor:
        """(sentences, longest): where a word, and so a bigram, starts."""
        return self.words[:, :-1] != _PADDING


class BigramEncoder(torch.nn.Module):
    def __init__(self, vectors: str, width: int = HIDDEN) -> None:
        super().__init__()
        self.first = torch.nn.Linear(vector_size(vectors), width)
        self.second = torch.nn.Linear(vector_size(vectors), width, bias=False)

    def bigrams(self, sentences: Sentences) -> torch.Tensor:
        """(sentences, longest, width). Each half of the filter meets each distinct word once."""
        first = embedding(sentences.words[:, :-1], self.first(sentences.vectors))
        second = embedding(sentences.words[:, 1:], self.second(sentences.vectors))
        return torch.tanh(first + second)

    def forward(self, sentences: Sentences) -> torch.Tensor:
        """(sentences, width): `max_over_time` of `bigrams`, with gradients for the maxima only."""
        words = sentences.words
        first = self.first(sentences.vectors)
        second = self.second(sentences.vectors)
        with torch.no_grad():
            starts = first.index_fill(0, torch.tensor(_PADDING), -torch.inf)
            sums = embedding(words[:, :-1], starts) + embedding(words[:, 1:], second)
            best = sums.max(dim=1).indices
        left = words.gather(1, best)
        right = words.gather(1, best + 1)
        return torch.tanh(first.gather(0, left) + second.gather(0, right))


class ContentEncoder(BigramEncoder):
    """The same, with what it takes for a cosine between its encodings to follow their subjects.

    Maxima are positive in every sentence, so all cosines are near 1 until the mean is taken off.
    Unit vectors have tiny components, which leave tanh linear, and the bias in charge.
    """

    def __init__(self, vectors: str) -> None:
        super().__init__(vectors, _CONTENT_WIDTH)
        self._gain = vector_size(vectors) ** 0.5
        torch.nn.init.zeros_(self.first.bias)

    def forward(self, sentences: Sentences) -> torch.Tensor:
        maxima = super().forward(sentences._replace(vectors=self._gain * sentences.vectors))
        return maxima - maxima.mean(dim=1, keepdim=True)


def max_over_time(bigrams: torch.Tensor, sentences: Sentences) -> torch.Tensor:
    """Each filter's largest value among a sentence's own bigrams."""
    lowest_tanh = -1.0
    return bigrams.where(sentences.is_bigram[..., None], lowest_tanh).max(dim=1).values


# PriorSum (Cao et al., 2015), reconstructed.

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
