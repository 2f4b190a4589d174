"""Word vectors from a word2vec file or a Hugging Face model, and sentence encodings."""

import mmap
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from relis_gym.meaning.hub import switch_off_telemetry
from relis_gym.support.arrays import Floats
from relis_gym.support.errors import RelisError

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
_REMEMBERED_WORDS = 2**15

Lookup = Callable[[Sequence[str]], Floats]


@lru_cache(maxsize=2)
def word_vectors(source: str) -> Lookup:
    """Maps words to rows of unit length. An unknown word is all zeros."""
    raw = _word2vec(Path(source)) if Path(source).is_file() else _input_embeddings(source)

    def lookup(words: Sequence[str]) -> Floats:
        rows = raw(words)
        return (rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-9)).astype(np.float32)

    return lookup


def vector_size(source: str) -> int:
    """The length of the word vectors in this file or model."""
    return word_vectors(source)(["a"]).shape[1]


@lru_cache(maxsize=2)
def sentence_model(name: str) -> Any:
    """A sentence-transformers model, on the CPU."""
    switch_off_telemetry()
    from sentence_transformers import SentenceTransformer

    try:
        return SentenceTransformer(name, device="cpu")
    except (OSError, ValueError) as error:
        raise RelisError(f"{name} is neither a file nor a model that can be fetched") from error


def _input_embeddings(name: str) -> Lookup:
    """A word is the mean of its pieces' rows in the model's first layer."""
    model = sentence_model(name)
    table = model[0].auto_model.get_input_embeddings().weight.detach().numpy()

    @lru_cache(maxsize=_REMEMBERED_WORDS)
    def vector(word: str) -> Floats:
        return table[model.tokenizer.encode(word, add_special_tokens=False)].sum(axis=0)

    return lambda words: np.array([vector(word) for word in words])


def _word2vec(path: Path) -> Lookup:
    try:
        size, vectors = _parse_word2vec(path)
    except ValueError as error:
        raise RelisError(f"{path} is not in word2vec's text or binary format") from error
    unknown = np.zeros(size, np.float32)
    return lambda words: np.array([vectors.get(w, vectors.get(w.lower(), unknown)) for w in words])


def _parse_word2vec(path: Path) -> tuple[int, dict[str, Floats]]:
    vectors: dict[str, Floats] = {}
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        count, size = map(int, data.readline().decode("utf-8-sig").split())
        start = data.tell()
        numbers = data.readline().partition(b" ")[2]
        is_text = numbers.isascii() and len(numbers.split()) == size
        data.seek(start)
        for _ in range(count):
            word = data.read(max(data.find(b" ") - data.tell(), 0) + 1).strip()
            if is_text:
                vector = np.array(data.readline().split(), np.float32)
            else:
                vector = np.frombuffer(data.read(4 * size), "<f4")
            vectors[word.decode(errors="replace")] = vector.reshape(size)
    return size, vectors
