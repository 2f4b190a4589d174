"""A cluster's tokens, stems, unigrams and bigrams as arrays."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields
from itertools import count, islice

import numpy as np
import regex

from relis_gym.support.arrays import Bags, Bools, Floats, Ints, frozen
from relis_gym.text.languages import stem_words, stop_words
from relis_gym.text.words import TOKEN, find_tokens, fold

_MARKS = ("\n", "``", "''", '"', "“", "”", "„", "«", "»")  # a sentence's end, then quotation marks
_scan = regex.compile("|".join([TOKEN, *_MARKS])).findall
_scan_ascii = re.compile("|".join(["[A-Za-z0-9]+", *_MARKS])).findall  # the same, but faster
_CHUNK = 2000  # sentences scanned at once, which bounds the strings in memory


@dataclass(frozen=True, eq=False)
class NGrams:
    """Gram g is stem g if g < len(stems), and otherwise a pair of neighbours in one sentence."""

    language: str
    stems: tuple[str, ...]
    spellings: tuple[str, ...]  # (stems,) how each was first written
    stop: Bools  # (stems,)
    first: Ints  # (grams,) the first stem
    last: Ints  # (grams,) the last stem
    token_stem: Ints  # (tokens,)
    token_sentence: Ints  # (tokens,)
    token_capitalised: Bools  # (tokens,)
    token_quoted: Bools  # (tokens,) stands inside a quotation
    use_gram: Ints  # (uses,) every token, then every pair of neighbours
    use_token: Ints  # (uses,) the token at which the use starts
    bags: Bags  # the grams of each sentence

    def __post_init__(self) -> None:
        for value in (*(getattr(self, field.name) for field in fields(self)), *self.bags):
            if isinstance(value, np.ndarray):
                frozen(value)

    def __len__(self) -> int:
        return len(self.first)

    @property
    def is_bigram(self) -> Bools:
        return np.arange(len(self)) >= len(self.stems)

    @property
    def has_content(self) -> Bools:
        """Which grams hold something other than stop words."""
        return ~(self.stop[self.first] & self.stop[self.last])

    @property
    def token_opens(self) -> Bools:
        """Which tokens are the first of their sentence."""
        return np.diff(self.token_sentence, prepend=-1) != 0

    def as_stems(self) -> list[tuple[str, ...]]:
        """Each gram in a form that compares across clusters."""
        pairs = zip(self.first.tolist(), self.last.tolist(), strict=True)
        bigrams = [(self.stems[a], self.stems[b]) for a, b in islice(pairs, len(self.stems), None)]
        return [*zip(self.stems, strict=True), *bigrams]

    def count_in(self, text: str) -> Floats:
        """How often another text holds each of these grams."""
        index = {stem: number for number, stem in enumerate(self.stems)}
        stems = stem_words([fold(token) for token in find_tokens(text)], self.language)
        ids = np.array([index.get(stem, -1) for stem in stems], np.int64)
        size = len(self.stems)
        pairs = (ids[:-1] * size + ids[1:])[(ids[:-1] >= 0) & (ids[1:] >= 0)]
        known = self.first[size:].astype(np.int64) * size + self.last[size:]
        bigrams = size + np.searchsorted(known, pairs[np.isin(pairs, known)])
        return np.bincount(np.append(ids[ids >= 0], bigrams), minlength=len(self)).astype(float)


def index_ngrams(sentences: Sequence[str], language: str) -> NGrams:
    forms, scanned = _scan_forms(sentences)
    ends = scanned == 0
    is_token = scanned >= len(_MARKS)
    sentence = np.cumsum(ends, dtype=np.int32)[is_token]
    quotes = np.cumsum(~is_token & ~ends, dtype=np.int32)
    quotes_before = np.append(0, quotes[ends])
    form = scanned[is_token] - len(_MARKS)

    folded = [fold(word) for word in forms]
    stem_ids: dict[str, int] = defaultdict(count().__next__)
    stem_of_form = np.fromiter(map(stem_ids.__getitem__, stem_words(folded, language)), np.int32)
    stem = stem_of_form[form]
    size = len(stem_ids)
    first_form = np.unique(stem_of_form, return_index=True)[1]
    stop_form = np.fromiter(map(stop_words(language).__contains__, folded), bool)

    joined = np.flatnonzero(sentence[1:] == sentence[:-1]).astype(np.int32)
    pairs, pair = np.unique(
        stem[joined].astype(np.int64) * size + stem[joined + 1], return_inverse=True
    )
    use_gram = np.concatenate([stem, size + pair], dtype=np.int32)
    use_token = np.concatenate([np.arange(len(stem)), joined], dtype=np.int32)
    return NGrams(
        language=language,
        stems=tuple(stem_ids),
        spellings=tuple(map(forms.__getitem__, first_form.tolist())),
        stop=2 * np.bincount(stem, stop_form[form], size) > np.bincount(stem, minlength=size),
        first=np.concatenate([np.arange(size), pairs // max(size, 1)], dtype=np.int32),
        last=np.concatenate([np.arange(size), pairs % max(size, 1)], dtype=np.int32),
        token_stem=stem,
        token_sentence=sentence,
        token_capitalised=np.array([word[0].isupper() for word in forms], bool)[form],
        token_quoted=(quotes[is_token] - quotes_before[sentence]) % 2 == 1,
        use_gram=use_gram,
        use_token=use_token,
        bags=Bags.of(sentence[use_token], use_gram, len(sentences)),
    )


def _scan_forms(sentences: Sequence[str]) -> tuple[list[str], Ints]:
    """The distinct written forms, and the text as numbers: marks first, then those forms."""
    ids = defaultdict(count(len(_MARKS)).__next__, {mark: i for i, mark in enumerate(_MARKS)})
    chunks = []
    for start in range(0, len(sentences), _CHUNK):
        text = "\n".join(sentences[start : start + _CHUNK]) + "\n"
        found = _scan_ascii(text) if text.isascii() else _scan(text)
        chunks.append(np.fromiter(map(ids.__getitem__, found), np.int32, len(found)))
    return list(islice(ids, len(_MARKS), None)), np.concatenate(chunks)
