"""A vector for each English stem, distilled from the sentence encoder, so it needs no download.

A sentence's vector is the weighted sum of its words'. That finds "killed" near "dead" in
microseconds, but knows nothing of word order. To distil the shipped table again, run
`python -m relis_gym.meaning.word_vectors`.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import repeat
from pathlib import Path
from typing import NamedTuple

import numpy as np

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.cluster import Cluster
from relis_gym.support.arrays import Bags, Floats, Ints
from relis_gym.support.jit import lean_kernel, unsigned
from relis_gym.support.storage import Format
from relis_gym.text.languages import ENGLISH_STEMS, english_stems, stem_words
from relis_gym.text.ngrams import NGrams, index_ngrams, number_stems

LANGUAGE = "en"
_FILE = Path(__file__).with_name("word_vectors.npz")
_FORMAT = Format("word-vectors", 1)
_SIZE = 96
_SCALE = 127  # a vector of this length is stored as bytes
_COMMON_DIRECTIONS = 2  # the first principal components tell a word's frequency, not its sense
_SPARE_ROWS = 1024  # random vectors, which names and other unknown stems share by their hash
_HALF_WEIGHT = 300  # the rank in frequency at which a word counts half
_UNRELATED = 0.3  # a cosine between words that is mere chance


class Meanings(NamedTuple):
    """A cluster in terms of the table."""

    rows: Ints  # (stems,)
    weights: Floats  # (stems,) 0 for stop words and numbers, and nearly 1 for a rare word
    words: Bags  # each sentence's stems that have a weight
    table: Ints

    def vectors(self, sentences: Ints | None = None) -> Floats:
        """A row of length 1 or 0 for each of these sentences, or for all. Keeping all is costly."""
        words = self.words if sentences is None else self.words.take(sentences)
        sums = np.zeros((words.n_rows, self.table.shape[1]), np.float32)
        add_rows(words.row, self.rows[words.item], self.weights[words.item], self.table, sums)
        sums /= np.sqrt(np.einsum("ij,ij->i", sums, sums)).clip(1e-6)[:, None]
        return sums


@dataclass(frozen=True, eq=False)
class WordVectors:
    stems: Sequence[str]  # the commonest first
    table: Ints  # (stems + spare rows, size) as bytes

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return number_stems(self.stems)

    def encode(self, texts: Sequence[str]) -> Floats:
        return self.meanings(index_ngrams(texts, LANGUAGE)).vectors()

    def meanings(self, ngrams: NGrams) -> Meanings:
        stems = ngrams.stems
        rows = np.fromiter(map(self._numbers.get, stems, repeat(-1)), np.int64, len(stems))
        unknown = np.flatnonzero(rows < 0)
        hashes = [zlib.crc32(stems[stem].encode(errors="replace")) for stem in unknown.tolist()]
        rows[unknown] = len(self.stems) + np.array(hashes, np.int64) % _SPARE_ROWS
        is_word = ~ngrams.stop & ~np.strings.isdigit(np.array(stems, "U1"))
        weights = (is_word * (rows + 1) / (rows + _HALF_WEIGHT)).astype(np.float32)
        is_kept = np.append(is_word, np.zeros(len(ngrams) - len(stems), bool))
        words = ngrams.bags.keep(is_kept[ngrams.bags.item])
        return Meanings(rows, weights, words, self.table)


@cache
def word_vectors() -> WordVectors:
    """The shipped table."""
    return WordVectors(english_stems(), _FORMAT.load_arrays(_FILE)[1]["table"])


@once_per_cluster
def meanings(cluster: Cluster) -> Meanings:
    """The cluster in terms of the shipped table."""
    return word_vectors().meanings(cluster.ngrams)


@once_per_cluster
def sentence_vectors(cluster: Cluster) -> Floats:
    """Those of all sentences, for a caller that needs them again and again."""
    return meanings(cluster).vectors()


@lean_kernel
def add_rows(owners: Ints, rows: Ints, weights: Floats, table: Floats | Ints, sums: Floats) -> None:
    """sums[owners[i]] += weights[i] * table[rows[i]]"""
    for i in range(len(rows)):
        owner = unsigned(owners[i])
        row = unsigned(rows[i])
        weight = weights[i]
        for column in range(table.shape[1]):
            sums[owner, column] += weight * np.float32(table[row, column])


def alignment(known: Meanings, words: Bags, these: Ints, those: Ints) -> tuple[Floats, Floats]:
    """The share of each of these rows of `words` that its partner among those holds too.

    The first share counts the very same stems, and the second also words of a like sense.
    """
    same, alike = np.zeros((2, len(these)))
    table = word_vectors().table
    _align(words.start, words.item, known.rows, known.weights, table, these, those, same, alike)
    return same, alike


@lean_kernel
def _align(
    start: Ints,
    stems: Ints,
    rows: Ints,
    weights: Floats,
    table: Ints,
    these: Ints,
    those: Ints,
    same: Floats,
    alike: Floats,
) -> None:
    for pair in range(len(these)):
        total = 1e-6
        for i in range(start[these[pair]], start[these[pair] + 1]):
            stem = stems[i]
            nearest = 0
            is_held = False
            for j in range(start[those[pair]], start[those[pair] + 1]):
                is_held |= stems[j] == stem
                nearest = max(nearest, _dot(table, rows[stem], rows[stems[j]]))
            likeness = max(nearest / _SCALE**2 - _UNRELATED, 0) / (1 - _UNRELATED)
            total += weights[stem]
            same[pair] += weights[stem] * is_held
            alike[pair] += weights[stem] * likeness
        same[pair] /= total
        alike[pair] /= total


@lean_kernel
def _dot(table: Ints, a: int, b: int) -> int:
    product = np.int32(0)
    for column in range(_SIZE):
        term = np.int32(table[unsigned(a), column]) * np.int32(table[unsigned(b), column])
        product = np.int32(product + term)  # Numba would widen the sum, at a quarter of the speed
    return int(product)


def distil(words: Sequence[str], encoded: Floats) -> WordVectors:
    """From an encoder's vectors of single words, which are given commonest first."""
    stem_of = stem_words(list(words), LANGUAGE)
    numbers = {stem: number for number, stem in enumerate(dict.fromkeys(stem_of))}
    vectors = np.zeros((len(numbers), encoded.shape[1]))
    np.add.at(vectors, [numbers[stem] for stem in stem_of], encoded)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    vectors -= vectors.mean(axis=0)
    directions = np.linalg.svd(vectors, full_matrices=False).Vh[_COMMON_DIRECTIONS:][:_SIZE]
    spare = np.random.default_rng(0).normal(size=(_SPARE_ROWS, _SIZE))
    table = np.vstack([vectors @ directions.T, spare])
    table *= _SCALE / np.linalg.norm(table, axis=1, keepdims=True)
    return WordVectors(list(numbers), np.rint(table).astype(np.int8))


def _distil_the_shipped_table() -> None:
    from tokenizers import Tokenizer  # a summary loads no encoder

    from relis_gym.meaning import encoders, model_files

    model = model_files.ENGLISH_ENCODER
    files = model_files.obtain(model, model_files.models_home())
    ranks = Tokenizer.from_buffer(files.tokenizer).get_vocab()
    words = sorted(
        (word for word in ranks if word.isascii() and word.isalpha()), key=ranks.__getitem__
    )
    distilled = distil(words, encoders.embed(encoders.choose_encoder(model.name, ["en"]), words))
    _FORMAT.save_arrays(_FILE, {}, {"table": distilled.table})
    ENGLISH_STEMS.write_text("\n".join(distilled.stems) + "\n", "utf-8")


if __name__ == "__main__":
    _distil_the_shipped_table()
