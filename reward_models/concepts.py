"""The default reward: learn the terms of ROUGE's sum.

    U(y) = sum over grams g, and k = 1..count(g in y), of b(|g|) p(g, k) / words

p(g, k) is the predicted share of references that hold g at least k times, so with b(1) = 1, U
estimates ROUGE-1 + b(2) ROUGE-2.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from relis_gym.arrays import Floats, Ints, offsets, one_thread, ranges
from relis_gym.cluster import Cluster
from relis_gym.errors import RelisError
from relis_gym.reward_models.concept_features import Columns, Description, describe
from relis_gym.reward_models.coverage import Coverage
from relis_gym.reward_models.lexicon import Lexicon
from relis_gym.reward_models.stored import StoredReward
from relis_gym.storage import Arrays
from relis_gym.text.ngrams import NGrams

DEPTH = 10  # the largest k that is predicted
STRETCH = 0.7  # chances to use a gram grow with this power of a reference's length
_CHUNK = 256  # rows at once, which keeps them in the processor's cache
_OF_WORDS = ("count", "documents", "debut", "quoted", "capitalised")


class Inputs:
    """One row per cell (g, k): columns of g, of its first and last word, of the cluster, and k."""

    def __init__(
        self,
        ngrams: NGrams,
        description: Description,
        lexical: Columns,
        *,
        foreign: bool,
        without: Sequence[str] = (),
    ) -> None:
        n = len(ngrams.stems)
        gram = {**description.gram, **lexical, "bigram": ngrams.is_bigram}
        word = {**{name: gram[name][:n] for name in (*_OF_WORDS, *lexical)}, **description.word}
        whole = {**description.whole, "foreign": float(foreign)}
        gram, word = ({k: v for k, v in part.items() if k not in without} for part in (gram, word))
        self.names = [
            *gram,
            *(f"{end} word: {name}" for end in ("first", "last") for name in word),
            *(f"cluster: {name}" for name in whole),
            *("log k", "repeat"),
        ]
        self.counts = description.counts
        self.depth = np.minimum(description.counts, DEPTH)
        self.gram = np.repeat(np.arange(len(ngrams)), self.depth)
        self.k = ranges(1, self.depth)
        self._ngrams, self._whole = ngrams, list(whole.values())
        self._by_gram = np.stack(list(gram.values()), dtype=np.float32).T
        self._by_word = np.stack(list(word.values()), axis=1, dtype=np.float32)

    def rows(self, cells: Ints | slice) -> Floats:
        gram, k = self.gram[cells], self.k[cells]
        parts = [
            self._by_gram[gram],
            self._by_word[self._ngrams.first[gram]],
            self._by_word[self._ngrams.last[gram]],
            np.broadcast_to(self._whole, (len(gram), len(self._whole))),
            np.column_stack([np.log(k), k > 1]),
        ]
        return np.concatenate(parts, axis=1, dtype=np.float32)

    def chunks(self) -> Iterator[Floats]:
        return (self.rows(slice(start, start + _CHUNK)) for start in range(0, len(self.k), _CHUNK))


@dataclass(frozen=True, eq=False, repr=False)
class ConceptsModel(StoredReward):
    """An ensemble of small ReLU networks whose mean output is log p."""

    kind = "concepts"

    columns: Sequence[str]
    weights: Sequence[Floats]  # per layer (members, inputs, outputs)
    biases: Sequence[Floats]  # per layer (members, 1, outputs)
    lexicon: Lexicon
    words: int  # the length of the references that it learnt from
    bigram_weight: float = 1.75
    without: Sequence[str] = ()  # columns left out, for ablations

    def inputs(self, cluster: Cluster) -> Inputs:
        foreign = cluster.language != self.lexicon.language
        lexical = self.lexicon.columns(cluster.ngrams, foreign=foreign)
        description = describe(cluster)
        inputs = Inputs(cluster.ngrams, description, lexical, foreign=foreign, without=self.without)
        if inputs.names != list(self.columns):
            raise RelisError("this reward model reads other features than this release computes")
        return inputs

    def hidden(self, rows: Floats) -> Floats:
        """The last hidden layer: (members, rows, units)."""
        for weights, biases in zip(self.weights[:-1], self.biases[:-1], strict=True):
            rows = rows @ weights
            rows += biases
            np.maximum(rows, np.zeros_like(biases), out=rows)
        return rows

    def shares(self, inputs: Inputs) -> Floats:
        """p(g, k) for references of the training length."""
        with one_thread():
            logs = [
                self.hidden(rows) @ self.weights[-1] + self.biases[-1] for rows in inputs.chunks()
            ]
        log_shares = np.concatenate([self.biases[-1][:, :0], *logs], axis=1).mean(axis=0)[:, 0]
        return np.exp(log_shares.clip(-30, 0), dtype=np.float64)

    def bind(self, cluster: Cluster, words: int) -> "ConceptCoverage":
        return self.bind_inputs(cluster, self.inputs(cluster), words)

    def bind_inputs(self, cluster: Cluster, inputs: Inputs, words: int) -> "ConceptCoverage":
        ngrams, depth, shares = cluster.ngrams, inputs.depth, self.shares(inputs)
        if words != self.words:
            depth, shares = stretch(inputs, shares, words / self.words)
        unit = np.where(ngrams.is_bigram, self.bigram_weight, 1.0) / words
        return ConceptCoverage(ngrams, depth, shares, unit)

    def with_output_layer(self, weights: Floats) -> Self:
        return replace(self, weights=[*self.weights[:-1], weights.astype(np.float32)])

    def to_arrays(self) -> tuple[dict[str, Any], Arrays]:
        lexicon = self.lexicon
        header = {
            name: getattr(self, name) for name in ("columns", "words", "bigram_weight", "without")
        }
        header["layers"] = len(self.weights)
        header["lexicon"] = {
            name: getattr(lexicon, name) for name in ("language", "n_clusters", "stems")
        }
        arrays = {f"weights_{i}": layer for i, layer in enumerate(self.weights)}
        arrays |= {f"biases_{i}": layer for i, layer in enumerate(self.biases)}
        return header, {**arrays, "pairs": lexicon.pairs, "sums": lexicon.sums}

    @classmethod
    def from_arrays(cls, header: dict[str, Any], arrays: Arrays) -> Self:
        layers = range(header["layers"])
        lexicon = Lexicon(**header["lexicon"], pairs=arrays["pairs"], sums=arrays["sums"])
        model = cls(
            header["columns"],
            [arrays[f"weights_{i}"] for i in layers],
            [arrays[f"biases_{i}"] for i in layers],
            lexicon,
            int(header["words"]),
            float(header["bigram_weight"]),
            header["without"],
        )
        output = model.hidden(np.zeros((1, len(model.columns)))) @ model.weights[-1]
        expected = (len(lexicon.stems) + len(lexicon.pairs) + 1, 3)
        if output.shape != model.biases[-1].shape or lexicon.sums.shape != expected:
            raise ValueError("its arrays do not fit together")
        return model


class ConceptCoverage(Coverage):
    """Gains that are a probability times a `unit`, which is what a reader's answers revise."""

    def __init__(self, ngrams: NGrams, depth: Ints, shares: Floats, unit: Floats) -> None:
        self.unit = np.repeat(unit, depth)
        super().__init__(ngrams.bags, depth, shares * self.unit)


def stretch(inputs: Inputs, shares: Floats, ratio: float) -> tuple[Ints, Floats]:
    """Depths and shares for references `ratio` times as long as those of training.

    A longer reference has more chances to use a gram, and more to use it once again. The last
    predicted rate of repeating carries on past `DEPTH`.
    """
    depth = np.minimum(inputs.counts, int(DEPTH * max(1, ratio)))
    gram, k = np.repeat(np.arange(len(depth)), depth), ranges(1, depth)
    cell = offsets(inputs.depth)[gram] + np.minimum(k, DEPTH) - 1
    # The chance of a k-th use, given the one before.
    chance = np.minimum(shares[cell] / np.where(k > 1, shares[cell - 1], 1), 0.999)
    log_chance = np.log1p(-((1 - chance) ** (ratio**STRETCH)))
    running = np.append(0, np.cumsum(log_chance))
    return depth, np.exp(running[1:] - running[offsets(depth)[gram]])
