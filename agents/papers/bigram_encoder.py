"""The sentence encoder of TCSum and SRSum: a tanh convolution over pairs of frozen word vectors."""

from collections.abc import Container, Iterable
from typing import NamedTuple

import numpy as np
import torch
from torch.nn.functional import embedding

from relis_gym.reward_models.relis.vectors import vector_size, word_vectors
from relis_gym.support.pytorch import tensor
from relis_gym.text.ngrams import NGrams, index_ngrams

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
        first, second = self.first(sentences.vectors), self.second(sentences.vectors)
        with torch.no_grad():
            starts = first.index_fill(0, torch.tensor(_PADDING), -torch.inf)
            sums = embedding(words[:, :-1], starts) + embedding(words[:, 1:], second)
            best = sums.max(dim=1).indices
        left, right = words.gather(1, best), words.gather(1, best + 1)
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
    lowest_tanh = -1.0
    return bigrams.where(sentences.is_bigram[..., None], lowest_tanh).max(dim=1).values
