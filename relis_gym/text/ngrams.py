"""A cluster's tokens, stems, unigrams and bigrams as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import islice

import numpy as np

from relis_gym.support.arrays import Bags, Bools, Floats, Ints, distinct, frozen, run_starts
from relis_gym.text.languages import stem_words, stop_words
from relis_gym.text.tokens import numbered, scan_tokens
from relis_gym.text.words import find_tokens, fold, fold_all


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
    bags: Bags  # the grams of each sentence

    def __post_init__(self) -> None:
        # `bags` stay writable: rewards share them, and a read-only array is another type to Numba.
        for value in (getattr(self, field.name) for field in fields(self)):
            if isinstance(value, np.ndarray):
                frozen(value)

    def __len__(self) -> int:
        return len(self.first)

    @cached_property
    def is_bigram(self) -> Bools:
        return frozen(np.arange(len(self)) >= len(self.stems))

    @cached_property
    def has_content(self) -> Bools:
        """Which grams hold something other than stop words."""
        return frozen(~(self.stop[self.first] & self.stop[self.last]))

    @property
    def use_token(self) -> Ints:
        """The token at which each use starts. It is quick to make, and large to keep."""
        own = np.arange(len(self.token_sentence), dtype=np.int32)
        return np.append(own, _having_next(self.token_sentence))

    @property
    def token_opens(self) -> Bools:
        """Which tokens are the first of their sentence."""
        return np.diff(self.token_sentence, prepend=-1) != 0

    def as_stems(self) -> list[tuple[str, ...]]:
        """Each gram in a form that compares across clusters."""
        pairs = zip(self.first.tolist(), self.last.tolist(), strict=True)
        bigrams = [(self.stems[a], self.stems[b]) for a, b in islice(pairs, len(self.stems), None)]
        return [*zip(self.stems, strict=True), *bigrams]

    @cached_property
    def stem_numbers(self) -> dict[str, int]:
        return number_stems(self.stems)

    @cached_property
    def pair_keys(self) -> Ints:
        """For each bigram, first stem * len(stems) + last stem. They rise."""
        size = len(self.stems)
        return frozen(self.first[size:].astype(np.int64) * size + self.last[size:])

    def count_in(self, text: str) -> Floats:
        """How often another text holds each of these grams."""
        stems = stem_words([fold(token) for token in find_tokens(text)], self.language)
        ids = np.array([self.stem_numbers.get(stem, -1) for stem in stems], np.int64)
        size = len(self.stems)
        pairs = (ids[:-1] * size + ids[1:])[(ids[:-1] >= 0) & (ids[1:] >= 0)]
        place, after = (np.searchsorted(self.pair_keys, pairs + step) for step in (0, 1))
        grams = np.append(ids[ids >= 0], size + place[after > place])
        return np.bincount(grams, minlength=len(self)).astype(float)


def number_stems(stems: Sequence[str]) -> dict[str, int]:
    return dict(zip(stems, range(len(stems)), strict=True))


def index_ngrams(sentences: Sequence[str], language: str) -> NGrams:
    forms, form, sentence, quoted = scan_tokens(sentences)
    # What depends on the spelling alone is worked out once for each written form.
    folded = fold_all(forms)
    stems, stem_of_form = numbered(stem_words(folded, language))
    form_is_stop = np.fromiter(map(stop_words(language).__contains__, folded), bool, len(forms))
    form_is_capitalised = np.strings.isupper(np.array(forms, "U1"))
    # Stems are numbered as they first appear, so a new one raises the running maximum.
    first_form = run_starts(np.maximum.accumulate(stem_of_form))
    form_uses = np.bincount(form, minlength=len(forms))
    stop_majority = np.bincount(stem_of_form, np.where(form_is_stop, form_uses, -form_uses))

    stem = stem_of_form.take(form)
    has_next = _having_next(sentence)
    first, last, bigram = _bigrams(stem.take(has_next), stem[1:].take(has_next), len(stems))
    use_gram = np.concatenate([stem, len(stems) + bigram], dtype=np.int32)
    return NGrams(
        language=language,
        stems=tuple(stems),
        spellings=tuple(map(forms.__getitem__, first_form.tolist())),
        stop=stop_majority > 0,
        first=np.concatenate([np.arange(len(stems)), first], dtype=np.int32),
        last=np.concatenate([np.arange(len(stems)), last], dtype=np.int32),
        token_stem=use_gram[: len(stem)],
        token_sentence=sentence,
        token_capitalised=form_is_capitalised.take(form),
        token_quoted=quoted,
        use_gram=use_gram,
        bags=Bags.of(np.append(sentence, sentence.take(has_next)), use_gram, len(sentences)),
    )


def _having_next(token_sentence: Ints) -> Ints:
    return np.flatnonzero(token_sentence[1:] == token_sentence[:-1]).astype(np.int32)


def _bigrams(first: Ints, last: Ints, n_stems: int) -> tuple[Ints, Ints, Ints]:
    """The distinct pairs' first and last stems, in rising order, and each given pair's number."""
    bits = n_stems.bit_length()
    pairs, number = distinct(first.astype(np.int64) << bits | last)
    return pairs >> bits, pairs & ((1 << bits) - 1), number
