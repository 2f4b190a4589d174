"""StdCNN and PriorSum rewards, which see a summary's words and, if joined, the paper's features.

Filters slide within sentences and not across their joins. The maximum over a summary is then the
maximum over its sentences, so one pass over a cluster scores any number of summaries.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.data.request import Request
from relis_gym.mdp.reward import BoundReward
from relis_gym.metrics.statistics import spearman
from relis_gym.reward_models.relis.fitting import rank_targets, split_dev
from relis_gym.reward_models.relis.linear import SummaryFeatures, positive, standardisation
from relis_gym.reward_models.stored import StoredReward
from relis_gym.support import extras
from relis_gym.support.arrays import Floats, Ints
from relis_gym.support.errors import check_choice
from relis_gym.support.progress import track
from relis_gym.support.storage import Arrays

extras.require("neural", "a CNN reward")

import torch  # noqa: E402

from relis_gym.reward_models.relis.vectors import MINILM, vector_size, word_vectors  # noqa: E402
from relis_gym.support.pytorch import (  # noqa: E402
    descend,
    repeatable,
    restore,
    tensor,
    weights_of,
)

ARCHITECTURES = ("stdcnn", "priorsum")
_WIDTHS = (2, 3, 5)
_FILTERS = 50
_BATCH = 256


class Text(NamedTuple):
    """A cluster as the network reads it."""

    vectors: torch.Tensor  # (stems, size)
    stem: torch.Tensor  # (tokens,)
    sentence: torch.Tensor  # (tokens,)
    n_sentences: int

    @classmethod
    def of(cls, cluster: Cluster, vectors: str) -> "Text":
        ngrams = cluster.ngrams
        stem, sentence = (
            torch.tensor(a).long() for a in (ngrams.token_stem, ngrams.token_sentence)
        )
        return cls(
            tensor(word_vectors(vectors)(ngrams.spellings)), stem, sentence, len(cluster.sentences)
        )


class TextCNN(torch.nn.Module):
    """Convolutions over frozen word vectors, max-pooled, with `extra` inputs to the last layer."""

    def __init__(self, architecture: str, vectors: str, extra: int) -> None:
        super().__init__()
        check_choice("architecture", architecture, ARCHITECTURES)
        self.taps = torch.nn.Linear(vector_size(vectors), sum(_WIDTHS) * _FILTERS)
        # PriorSum pools a second time, keeping the largest of all the pooled values.
        self.kept = _FILTERS if architecture == "priorsum" else None
        self.dropout = torch.nn.Dropout(0.5)
        self.output = torch.nn.Linear(self.kept or len(_WIDTHS) * _FILTERS, 1)
        self.extra = torch.nn.Parameter(torch.zeros(extra))

    def pool_sentences(self, text: Text) -> torch.Tensor:
        """Each filter's maximum in each sentence, then a row of zeros that padding selects."""
        # A convolution is a sum of taps, and each needs computing only once per distinct word.
        taps = iter(self.taps(text.vectors).split(_FILTERS, dim=1))
        windows = []
        for width in _WIDTHS:
            total = next(taps).index_select(0, text.stem)
            for shift in range(1, width):
                inside = text.sentence.roll(-shift) == text.sentence
                inside[-shift:] = False
                total = total + next(taps).index_select(0, text.stem.roll(-shift)) * inside[:, None]
            windows.append(total)
        activations = torch.cat(windows, dim=1)
        floor = torch.zeros(text.n_sentences + 1, activations.shape[1])  # which makes it a ReLU too
        return floor.scatter_reduce(
            0, text.sentence[:, None].expand_as(activations), activations, "amax"
        )

    def forward(self, pooled: torch.Tensor, summaries: Ints, extra: Floats) -> torch.Tensor:
        rows = np.pad(summaries, ((0, 0), (0, 1)), constant_values=-1)
        features = pooled[torch.tensor(rows).long()].amax(dim=1)
        if self.kept:
            features = features.topk(self.kept, dim=1).values
        return self.output(self.dropout(features))[:, 0] + tensor(extra) @ self.extra


@dataclass(frozen=True, eq=False, repr=False)
class CnnModel(StoredReward):
    kind = "cnn"
    reads_query = False

    architecture: str
    vectors: str
    network: TextCNN
    mean: Floats  # of the joined features; empty without them
    spread: Floats

    @classmethod
    def fit(
        cls,
        pools: Sequence[tuple[Cluster, Ints, Floats]],
        *,
        architecture: str = "stdcnn",
        joined: bool = False,
        vectors: str = MINILM,
        words: int | None = None,
        epochs: int = 5,
        seed: int = 0,
    ) -> Self:
        """MSE against ranks, from (cluster, summaries, U*). An epoch is one batch per cluster."""
        rng = np.random.default_rng(seed)
        request = Request(words=words)
        features = [_features(c, request.words_for(c), joined)(pool) for c, pool, _ in pools]
        mean, spread = standardisation(features)
        examples = [
            (Text.of(cluster, vectors), pool, (extra - mean) / spread, rank_targets(truth))
            for (cluster, pool, truth), extra in zip(pools, features, strict=True)
        ]
        train, dev = split_dev(examples, rng)
        with repeatable(seed):
            network = TextCNN(architecture, vectors, len(mean))
            layers = [*network.taps.parameters(), *network.output.parameters()]
            # The features are few and standardised, and need the linear model's larger rate.
            optimiser = torch.optim.Adam(layers, 3e-3)
            optimiser.add_param_group({"params": [network.extra], "lr": 1e-2})
            checkpoints = []
            for _ in track(range(epochs), architecture):
                network.train()
                for text, pool, extra, targets in (train[i] for i in rng.permutation(len(train))):
                    rows = rng.integers(len(pool), size=_BATCH)
                    predicted = network(network.pool_sentences(text), pool[rows], extra[rows])
                    error = predicted - tensor(targets[rows])
                    descend(optimiser, error.var())  # squared error, less an offset per cluster
                network.eval()
                with torch.no_grad():
                    rho = [
                        spearman(network(network.pool_sentences(t), p, e).numpy(), y)
                        for t, p, e, y in dev
                    ]
                checkpoints.append((np.mean(rho), weights_of(network)))
        restore(network, max(checkpoints, key=lambda checkpoint: checkpoint[0])[1])
        return cls(architecture, vectors, network, mean, spread)

    def bind(self, cluster: Cluster, words: int) -> BoundReward:
        with torch.no_grad():
            pooled = self.network.pool_sentences(Text.of(cluster, self.vectors))
        return _Bound(
            self, pooled, _features(cluster, words, len(self.mean) > 0), len(cluster.sentences)
        )

    def to_arrays(self) -> tuple[dict[str, Any], Arrays]:
        header = {"architecture": self.architecture, "vectors": self.vectors}
        return header, {"mean": self.mean, "spread": self.spread, **weights_of(self.network)}

    @classmethod
    def from_arrays(cls, header: dict[str, Any], arrays: Arrays) -> Self:
        weights = dict(arrays)
        mean = weights.pop("mean")
        spread = weights.pop("spread")
        network = TextCNN(header["architecture"], header["vectors"], len(mean))
        restore(network, weights)
        return cls(header["architecture"], header["vectors"], network, mean, spread)


def _no_features(summaries: Ints) -> Floats:
    return np.zeros((len(summaries), 0))


def _features(cluster: Cluster, words: int, joined: bool) -> Callable[[Ints], Floats]:
    return SummaryFeatures(cluster, words) if joined else _no_features


@dataclass(eq=False, repr=False)
class _Bound(BoundReward):
    model: CnnModel
    pooled: torch.Tensor
    features: Callable[[Ints], Floats]
    n_sentences: int

    def score(self, summaries: Ints) -> Floats:
        extra = (self.features(summaries) - self.model.mean) / self.model.spread
        with torch.no_grad():
            scores = self.model.network(self.pooled, summaries, extra)
        return positive(scores.numpy().astype(float), summaries)
