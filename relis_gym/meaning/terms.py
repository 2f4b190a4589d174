"""The terms by which texts are compared: the stems that can tell what a text is about."""

import json
import sys
import tomllib
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.cluster import Cluster
from relis_gym.meaning.claims import is_negation
from relis_gym.support.arrays import Bags, Bools, Floats, Ints
from relis_gym.text.languages import stem_words


@cache
def _filler_stems(language: str) -> frozenset[str]:
    lists = tomllib.loads(Path(__file__).with_name("fillers.toml").read_text("utf-8"))
    return frozenset(stem_words(lists.get(language, "").split(), language))


@once_per_cluster
def subject_stems(cluster: Cluster) -> Bools:
    """All but stop words, fillers, negations, numbers and lone Latin letters."""
    language = cluster.language
    fillers = _filler_stems(cluster.language)

    def is_empty(stem: str) -> bool:
        is_bare = stem.isdigit() or (len(stem) == 1 and stem.isascii())
        return is_bare or stem in fillers or is_negation(stem, language)

    return ~(cluster.ngrams.stop | np.array(list(map(is_empty, cluster.ngrams.stems)), bool))


def token_documents(cluster: Cluster) -> Ints:
    """The document of each token."""
    return cluster.document_of[cluster.ngrams.token_sentence]


@once_per_cluster
def document_stems(cluster: Cluster) -> Bags:
    """How often each document uses each subject stem."""
    stems = cluster.ngrams.token_stem
    kept = subject_stems(cluster)[stems]
    return Bags.of(token_documents(cluster)[kept], stems[kept], len(cluster.documents))


# How rare each word is in the language at large, as opposed to in the documents at hand.
#
# The shipped table holds the share of news articles that use each common English stem. To count it
# afresh, run `python -m relis_gym.meaning.terms CORPUS > relis_gym/meaning/common_stems.json`.

COUNTED_LANGUAGE = "en"
_RAREST = 0.01  # every stem outside the table counts as this common
_LONGEST = 7  # letters


def rarity(cluster: Cluster) -> Floats:
    """A weight for each stem. Long words are the rare ones in any language."""
    stems = cluster.ngrams.stems
    weights = np.minimum(np.fromiter(map(len, stems), int, len(stems)), _LONGEST) ** 0.7
    if cluster.language != COUNTED_LANGUAGE:
        return weights
    shares = _shipped_shares()
    return weights * -np.log([shares.get(stem, _RAREST) for stem in stems])


@cache
def _shipped_shares() -> dict[str, float]:
    table = json.loads(Path(__file__).with_name("common_stems.json").read_text("utf-8"))
    return {stem: float(share) for share, stems in table.items() for stem in stems.split()}


def count_common_stems(clusters: Iterable[Cluster]) -> dict[str, str]:
    """Stems by the share of documents that hold them, rounded to a power of the root of two."""
    holders = Counter[str]()
    n_documents = 0
    for cluster in clusters:
        holders.update(cluster.ngrams.stems[stem] for stem in document_stems(cluster).item)
        n_documents += len(cluster.documents)
    by_share = defaultdict(list)
    for stem, count in holders.most_common():
        share = 2 ** (np.round(2 * np.log2(count / (n_documents + 1))) / 2)
        if share > 1.5 * _RAREST:
            by_share[f"{min(share, 0.7):.3f}"].append(stem)
    return {share: " ".join(sorted(stems)) for share, stems in by_share.items()}


if __name__ == "__main__":
    from relis_gym.data.corpus import read_corpus  # a summary reads no corpus

    print(json.dumps(count_common_stems(read_corpus(sys.argv[1])), indent=1))


# Documents as weighted terms, whose cosine says whether two are on the same topic.
#
# A word's weight does not depend on how many of these documents hold it, because that would erase
# the very words that keep a folder on one topic together.

_USUAL_WORDS = (300, 1000)
_EXTREME_WORDS = (40, 4000)
_MOST_TERMS = 8192
_CHUNK = 1024  # rows that are dense at once


class Vectors(NamedTuple):
    """Sparse rows: `weights` has one value for each entry of `terms`."""

    terms: Bags
    weights: Floats
    n_terms: int

    def scaled_to(self, lengths: Floats | float) -> "Vectors":
        rows = self.terms.row
        norms = np.sqrt(np.bincount(rows, self.weights**2, self.terms.n_rows))
        return self._replace(weights=self.weights * (lengths / np.maximum(norms, 1e-9))[rows])

    def shared_terms(self, rows: Ints) -> Ints:
        """The terms that two or more of these rows hold; of very many, the most widely held."""
        holders = np.bincount(self.terms.take(rows).item, minlength=self.n_terms)
        shared = np.flatnonzero(holders > 1)
        return shared[np.argsort(-holders[shared], kind="stable")[:_MOST_TERMS]]

    def dense(self, rows: Ints, terms: Ints) -> Floats:
        column = np.full(self.n_terms, len(terms))  # other terms go to a column that is cut off
        column[terms] = np.arange(len(terms))
        taken = self.terms._replace(uses=self.weights).take(rows)  # type: ignore[arg-type]
        matrix = np.zeros((len(rows), len(terms) + 1), np.float32)
        matrix[taken.row, column[taken.item]] = taken.uses
        return matrix[:, :-1]

    def dense_chunks(self, rows: Ints, terms: Ints) -> Iterator[tuple[Ints, Floats]]:
        for start in range(0, len(rows), _CHUNK):
            chunk = rows[start : start + _CHUNK]
            yield chunk, self.dense(chunk, terms)


def story_vectors(cluster: Cluster) -> Vectors:
    """Rare words count more, and so do a document's first lines."""
    ngrams = cluster.ngrams
    n_stems = len(cluster.ngrams.stems)
    document = token_documents(cluster)
    kept = subject_stems(cluster)[ngrams.token_stem]
    entry = np.unique((document * n_stems + ngrams.token_stem)[kept], return_inverse=True)[1]
    earliness = 0.5 + 2 / np.sqrt(cluster.positions)
    uses = np.bincount(entry, earliness[ngrams.token_sentence[kept]]).astype(float)
    if cluster.language == COUNTED_LANGUAGE:
        uses **= 0.7  # elsewhere, repeated use is the best sign that a word matters
    terms = document_stems(cluster)
    # Any two long documents of one genre share many words, and two short ones on one topic few.
    words = np.bincount(document, minlength=len(cluster.documents)).clip(*_EXTREME_WORDS)
    unusual = np.clip(words, *_USUAL_WORDS) / words
    lengths = unusual ** np.where(unusual > 1, 0.15, 0.5)
    return Vectors(terms, uses * rarity(cluster)[terms.item], n_stems).scaled_to(lengths)


# The encoder that needs no model: texts are alike as far as they share rare words.

_SIZE = 1024


@dataclass(frozen=True)
class WordEncoder:
    """Each stem adds its rarity to one place of the vector, with a sign, both from its hash."""

    language: str
    identity = "words"

    def encode(self, texts: Sequence[str]) -> Floats:
        vectors = np.zeros((len(texts), _SIZE), np.float32)
        worded = np.flatnonzero([any(map(str.isalnum, text)) for text in texts])
        if not len(worded):
            return vectors
        cluster = Cluster.from_sentences(
            [[texts[i]] for i in worded.tolist()], language=self.language
        )
        held = document_stems(cluster)
        hashes = np.array([zlib.crc32(stem.encode()) for stem in cluster.ngrams.stems])
        weights = rarity(cluster) * np.where(hashes // _SIZE % 2, 1, -1)
        places = worded[held.row], hashes[held.item] % _SIZE
        np.add.at(vectors, places, weights[held.item] * (1 + np.log(held.uses)))
        return vectors
