"""The networks of the first model, which read neither queries nor structure."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.reward_models.concepts.networks import Networks
from relis_gym.reward_models.concepts.table import ConceptCoverage, stretch
from relis_gym.reward_models.concepts.v1.features import Columns, Description, describe
from relis_gym.reward_models.concepts.v1.lexicon import N_SUMS, Lexicon
from relis_gym.reward_models.stored import StoredReward
from relis_gym.support.arrays import Floats, Ints, one_thread, ranges
from relis_gym.support.errors import RelisError
from relis_gym.support.storage import Arrays
from relis_gym.text.ngrams import NGrams

DEPTH = 10  # the largest k that is predicted
LOG_LIKELY = np.log(0.02)
_CHUNK = 1024  # rows times networks at once, which keeps them in the processor's cache
_ENSEMBLES = ("native", "portable")
_OF_WORDS = ("count", "documents", "debut", "quoted", "capitalised")


class Inputs:
    """One row per cell (g, k): columns of g, of its first and last word, of the cluster, and k.

    `only` lists the features to keep, so that a stored model is unmoved by those added later.
    """

    def __init__(
        self,
        ngrams: NGrams,
        description: Description,
        lexical: Columns,
        only: Sequence[str] | None = None,
    ) -> None:
        n = len(ngrams.stems)
        gram = {**description.gram, **lexical, "bigram": ngrams.is_bigram}
        word = {**{name: gram[name][:n] for name in (*_OF_WORDS, *lexical)}, **description.word}
        whole = description.whole
        if only is not None:
            gram = {name: value for name, value in gram.items() if name in only}
            word = {name: value for name, value in word.items() if f"first word: {name}" in only}
            whole = {name: value for name, value in whole.items() if f"cluster: {name}" in only}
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

    def rows(self, cells: Ints) -> Floats:
        gram, k = self.gram[cells], self.k[cells]
        parts = [
            self._by_gram[gram],
            self._by_word[self._ngrams.first[gram]],
            self._by_word[self._ngrams.last[gram]],
            np.broadcast_to(self._whole, (len(gram), len(self._whole))),
            np.column_stack([np.log(k), k > 1]),
        ]
        return np.concatenate(parts, axis=1, dtype=np.float32)


@dataclass(frozen=True, eq=False, repr=False)
class FirstConceptsModel(StoredReward):
    """Networks whose mean output is log p."""

    kind = "concepts"
    reads_query = False

    native: Networks  # for the lexicon's language
    portable: Networks  # for all others; they read nothing that depends on the language
    lexicon: Lexicon
    words: int  # the length of the references that it learnt from
    bigram_weight: float = 1.5

    def networks(self, cluster: Cluster) -> Networks:
        return self.native if cluster.language == self.lexicon.language else self.portable

    def bind(self, cluster: Cluster, words: int) -> ConceptCoverage:
        ngrams, columns = cluster.ngrams, list(self.networks(cluster).columns)
        inputs = Inputs(ngrams, describe(cluster), self.lexicon.columns(ngrams), columns)
        if inputs.names != columns:
            raise RelisError("this reward model reads other features than this release computes")
        depth = inputs.depth
        shares = predict(self.networks(cluster), inputs)
        if words != self.words:
            ratio = words / self.words
            depth = np.minimum(inputs.counts, int(DEPTH * max(1, ratio)))
            shares = stretch(inputs.depth, shares, depth, ratio)
        unit = np.where(ngrams.is_bigram, self.bigram_weight, 1.0) / words
        return ConceptCoverage(ngrams.bags, ngrams.is_bigram, depth, shares, unit)

    def to_arrays(self) -> tuple[dict[str, Any], Arrays]:
        lexicon = self.lexicon
        header: dict[str, Any] = {
            "words": self.words,
            "bigram_weight": self.bigram_weight,
            "columns": {name: getattr(self, name).columns for name in _ENSEMBLES},
            "lexicon": {
                name: getattr(lexicon, name) for name in ("language", "n_clusters", "stems")
            },
        }
        arrays = {"pairs": lexicon.pairs, "sums": lexicon.sums}
        for name in _ENSEMBLES:
            arrays |= getattr(self, name).to_arrays(name)
        return header, arrays

    @classmethod
    def from_arrays(cls, header: dict[str, Any], arrays: Arrays) -> Self:
        lexicon = Lexicon(**header["lexicon"], pairs=arrays["pairs"], sums=arrays["sums"])
        if lexicon.sums.shape != (len(lexicon.stems) + len(lexicon.pairs) + 1, N_SUMS):
            raise ValueError("its arrays do not fit together")
        native, portable = (
            Networks.from_arrays(header["columns"][name], arrays, name) for name in _ENSEMBLES
        )
        return cls(native, portable, lexicon, int(header["words"]), float(header["bigram_weight"]))


def predict(networks: Networks, inputs: Inputs) -> Floats:
    """p(g, k) for references of the training length.

    Most cells are unlikely, and for them the first network's word is enough.
    """
    log_shares = _run(networks.first(), inputs, np.arange(len(inputs.k)))
    likely = np.flatnonzero(log_shares > LOG_LIKELY)
    log_shares[likely] = _run(networks, inputs, likely)
    return np.exp(log_shares.clip(-30, 0))


def _run(networks: Networks, inputs: Inputs, cells: Ints) -> Floats:
    outputs, size = np.empty(len(cells)), _CHUNK // len(networks) + 1
    with one_thread():
        for start in range(0, len(cells), size):
            outputs[start : start + size] = networks(inputs.rows(cells[start : start + size]))
    return outputs
