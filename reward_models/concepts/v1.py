"""The networks of the first model, which read neither queries nor structure."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.meaning.repeats import copied_documents
from relis_gym.reward_models.concepts.grams import find_grams
from relis_gym.reward_models.concepts.model import ConceptCoverage, stretch
from relis_gym.reward_models.concepts.networks import Networks
from relis_gym.reward_models.stored import StoredReward
from relis_gym.support.arrays import Bools, Floats, Ints, offsets, one_thread, ranges
from relis_gym.support.errors import RelisError
from relis_gym.support.storage import Arrays
from relis_gym.text.ngrams import NGrams, number_stems
from relis_gym.text.readability import is_heading

# What a cluster says about each of its n-grams. Nothing here reads a reference.
#
# A stored model depends on the meaning of these columns: add new ones, and change none.

Columns = dict[str, Floats]

# Larger clusters are scaled down to these sizes, to stay in the range that models are trained on.
_MOST_TOKENS = 12_000
_MOST_DOCUMENTS = 15
_MOST_HEADINGS = 3
_RANKS = 400  # grams that are less prominent than this many others count alike

# English stems that mark a sentence.
_MARKS = {
    "attributed": frozenset(("said", "sai", "say", "told")),
    "personal": frozenset(("i", "me", "my", "our", "we", "you")),
}


@dataclass(frozen=True, eq=False)
class Description:
    counts: Ints  # (grams,) uses outside copied documents
    gram: Columns  # (grams,) each
    word: Columns  # (stems,) each
    whole: dict[str, float]


def _body_positions(cluster: Cluster) -> Ints:
    """Positions that skip titles and dates, so that a document's lead is always the first."""
    positions = cluster.positions
    document = cluster.document_of
    early = np.flatnonzero(positions <= _MOST_HEADINGS).tolist()
    headings = [index for index in early if is_heading(cluster.sentences[index].text)]
    preamble = np.zeros(len(cluster.documents), np.int64)  # it runs to the last early heading
    np.maximum.at(preamble, document[headings], positions[headings])
    return (positions - preamble[document]).clip(1)


class _Uses:
    """Every use of a gram outside copied documents, and ways to sum over them."""

    def __init__(self, cluster: Cluster) -> None:
        ngrams = cluster.ngrams
        copied = copied_documents(cluster.sentences, cluster.first_copy, len(cluster.documents))
        self.positions = _body_positions(cluster)
        self.original = ~copied[cluster.document_of]
        kept = self.original[ngrams.token_sentence[ngrams.use_token]]
        self.gram = ngrams.use_gram[kept].astype(np.intp)
        self.token = ngrams.use_token[kept].astype(np.intp)
        self.sentence = ngrams.token_sentence[self.token].astype(np.intp)
        self.counts = np.bincount(self.gram, minlength=len(ngrams))
        self.n_tokens = max(self.counts[: len(ngrams.stems)].sum(), 1)
        self.n_documents = len(np.unique(cluster.document_of[self.original]))
        self._inverse_counts = 1 / np.maximum(self.counts, 1)
        keys = self.gram * len(copied) + cluster.document_of[self.sentence]
        first_uses = np.unique(keys, return_index=True)[1]
        # One entry for each gram and document: the gram, and its first position there.
        self.holder = self.gram[first_uses]
        self.first_position = self.positions[self.sentence[first_uses]]

    def total(self, values: Floats | Bools) -> Floats:
        return np.asarray(np.bincount(self.gram, values, len(self.counts)), float)

    def mean(self, values: Floats | Bools) -> Floats:
        return (self.total(values) * self._inverse_counts).astype(np.float32)

    def most(self, values: Floats) -> Floats:
        largest = np.zeros(len(self.counts))
        np.maximum.at(largest, self.gram, values)
        return largest.astype(np.float32)

    def share(self, weights: Floats | Bools | None) -> Floats:
        """Of the documents, each counting with its weight."""
        totals = np.bincount(self.holder, weights, len(self.counts))
        return (totals / self.n_documents).astype(np.float32)


def describe(cluster: Cluster) -> Description:
    """The columns of every gram of the cluster."""
    ngrams = cluster.ngrams
    uses = _Uses(cluster)
    gram = _frequency(cluster, uses)
    spread = gram["documents"] ** 2
    gram["rank"] = _ranks(ngrams, spread + gram["count"] / 50)
    gram |= _context(cluster, uses, spread, early=gram["debut"] ** 2)
    content = np.flatnonzero(~ngrams.stop)
    whole = {
        "documents": np.log(min(uses.n_documents, _MOST_DOCUMENTS)),
        "tokens": np.log(np.clip(uses.n_tokens, 100, _MOST_TOKENS)),
        # Reports of one event share their words, and those of several events do not.
        "cohesion": uses.counts[content] @ spread[content] / max(uses.counts[content].sum(), 1),
        "cohesion of leads": np.log((gram["in first three"][content] ** 4).sum() + 0.01),
    }
    return Description(uses.counts, gram, _words(ngrams, uses.counts), whole)


def _ranks(ngrams: NGrams, prominence: Floats) -> Floats:
    """The log of each gram's rank among the words, or the bigrams, that have content."""
    ranks = np.zeros(len(ngrams), np.float32)
    for kind in (~ngrams.is_bigram, ngrams.is_bigram):
        grams = np.flatnonzero(kind & ngrams.has_content)
        top = np.sort(-prominence[grams])[:_RANKS]
        ranks[grams] = np.log(np.searchsorted(top, -prominence[grams], side="right"))
    return ranks


def _frequency(cluster: Cluster, uses: _Uses) -> Columns:
    """How often, how widely and how early a gram is used."""
    ngrams = cluster.ngrams
    position = uses.positions
    shrink = min(1.0, _MOST_TOKENS / uses.n_tokens)
    counts = (uses.counts * shrink).astype(np.float32)
    spread = uses.share(None)
    opens = ngrams.token_opens
    return {
        "count": np.log1p(counts),
        "documents": np.sqrt(spread),
        "document count": np.log1p(spread * min(uses.n_documents, _MOST_DOCUMENTS)),
        "in first sentence": np.sqrt(uses.share(uses.first_position == 1)),
        "in first three": np.sqrt(uses.share(uses.first_position <= 3)),
        "debut": np.sqrt(uses.share(1 / uses.first_position)),
        "earliest": uses.most((position**-0.5)[uses.sentence]),
        "mean position": uses.mean(np.log(position.clip(max=100))[uses.sentence]),
        "early count": np.log1p(uses.total((shrink / position)[uses.sentence]), dtype=np.float32),
        "quoted": uses.mean(ngrams.token_quoted[uses.token]),
        "capitalised": uses.mean((ngrams.token_capitalised & ~opens)[uses.token]),
        "opens sentence": uses.mean(opens[uses.token]),
    }


def _context(cluster: Cluster, uses: _Uses, spread: Floats, early: Floats) -> Columns:
    """What the sentences that use a gram are like."""
    ngrams = cluster.ngrams
    n = len(cluster.sentences)
    content = ~ngrams.stop[ngrams.token_stem]
    owner = ngrams.token_sentence[content]
    stem = ngrams.token_stem[content]
    size = np.bincount(owner, minlength=n) + 3  # a sentence of two good words is not central
    central = np.bincount(owner, spread[stem] - 1 / uses.n_documents, n).clip(0) / size
    leadlike = np.bincount(owner, early[stem], n) / size
    document_size = np.bincount(cluster.document_of)[cluster.document_of]
    tokens = np.bincount(ngrams.token_sentence, minlength=n)

    def holds(test: Callable[[str], bool]) -> Bools:
        passes = np.fromiter(map(test, ngrams.stems), bool)
        return np.bincount(ngrams.token_sentence, passes[ngrams.token_stem], n) > 0

    by_sentence = {
        "centrality": central,
        "depth": cluster.positions / document_size,
        "sentence length": np.log(tokens.clip(1, 100)),
        "names": np.bincount(ngrams.token_sentence, ngrams.token_capitalised, n) / cluster.lengths,
        "numeric": holds(lambda stem: stem[0].isdigit()),
        **{name: holds(stems.__contains__) for name, stems in _MARKS.items()},
    }
    place = (uses.token - offsets(tokens)[uses.sentence]) / tokens[uses.sentence]
    return {
        "top centrality": uses.most(central[uses.sentence]),
        "top likeness to leads": uses.most(leadlike[uses.sentence]),
        **{name: uses.mean(values[uses.sentence]) for name, values in by_sentence.items()},
        "place in sentence": uses.mean(place),
    }


def _words(ngrams: NGrams, counts: Ints) -> Columns:
    n = len(ngrams.stems)
    seen = counts[n:] > 0
    word_counts = counts[:n].clip(1)
    length = np.fromiter(map(len, ngrams.stems), np.float32, n)
    number = np.fromiter(map(str.isdigit, ngrams.stems), bool, n)
    return {
        "stop word": ngrams.stop.astype(np.float32),
        "length": length.clip(max=12),
        "number": number.astype(np.float32),
        "year": (number & (length == 4)).astype(np.float32),
        # A word with few different neighbours is part of a name or a set phrase.
        "followers": np.bincount(ngrams.first[n:], seen, n) / word_counts,
        "leaders": np.bincount(ngrams.last[n:], seen, n) / word_counts,
    }


# What the training clusters say about an n-gram: how common it is, and how often it is kept.

# Sums over clusters: those that hold the gram; the share of their references that kept it, and the
# share that its frequency alone would lead one to expect; its uses in a reference, and in as many
# words of the documents.
N_SUMS = 5
COLUMNS = ("common", "kept", "kept over expected", "uses", "uses over documents'")


@dataclass(frozen=True, eq=False)
class Lexicon:
    language: str
    n_clusters: int
    stems: Sequence[str]
    pairs: Ints  # rising; first stem * len(stems) + last stem
    sums: Floats  # a row per stem, then per pair, then one of zeros for unknown grams

    def columns(self, ngrams: NGrams) -> Columns:
        sums = self.sums[find_grams(ngrams, self._numbers, self.pairs)]
        clusters, kept, expected, uses, rate = np.ascontiguousarray(sums.T, np.float32)
        values = (
            np.log(clusters / self.n_clusters + 0.02),
            np.sqrt(kept / (clusters + 2)),
            np.log((kept + 0.5) / (expected + 0.5)),
            np.log(uses / (clusters + 2) + 0.05),
            np.log((uses + 0.7) / (rate + 0.7)),
        )
        return dict(zip(COLUMNS, values, strict=True))

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return number_stems(self.stems)


# The model.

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
        self._ngrams = ngrams
        self._whole = list(whole.values())
        self._by_gram = np.stack(list(gram.values()), dtype=np.float32).T
        self._by_word = np.stack(list(word.values()), axis=1, dtype=np.float32)

    def rows(self, cells: Ints) -> Floats:
        gram = self.gram[cells]
        k = self.k[cells]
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
        ngrams = cluster.ngrams
        columns = list(self.networks(cluster).columns)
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
    outputs = np.empty(len(cells))
    size = _CHUNK // len(networks) + 1
    with one_thread():
        for start in range(0, len(cells), size):
            outputs[start : start + size] = networks(inputs.rows(cells[start : start + size]))
    return outputs
