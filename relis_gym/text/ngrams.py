"""A cluster's tokens, stems, unigrams and bigrams as arrays."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import count
from typing import NamedTuple

import numpy as np
import regex

from relis_gym.support.arrays import Bags, Bools, Floats, Ints, distinct, frozen, run_starts
from relis_gym.support.jit import lean_kernel
from relis_gym.text.languages import stem_words, stop_words
from relis_gym.text.words import TOKEN, find_tokens, fold, fold_all, has_unspaced_script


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
    """Each stem's place in the list."""
    return dict(zip(stems, range(len(stems)), strict=True))


def index_ngrams(sentences: Sequence[str], language: str) -> NGrams:
    """Tokenise and stem the sentences, once, and number their unigrams and bigrams."""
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


# The tokens of many sentences as numbers, without making a string of each.

_QUOTES = ('"', "``", "''", "“", "”", "„", "«", "»")
_find_tokens_and_marks = regex.compile("|".join([TOKEN, "\0", *_QUOTES])).findall

# The two marks that stand among the tokens: a sentence's end, and any quotation mark.
_END, _QUOTE = _MARKS = range(2)
_SPACE = ord(" ")
_ASCII = bytes(range(128))
_SEPARATORS = bytes(byte for byte in _ASCII if not chr(byte).isalnum() and byte not in b'\0"')
_SEPARATORS_TO_SPACES = bytes.maketrans(_SEPARATORS, b" " * len(_SEPARATORS))
_CHUNK = 4000  # sentences scanned at once, which keeps the hash table in the processor's cache


class Tokens(NamedTuple):
    forms: list[str]  # the distinct spellings, in the order of their first use
    form: Ints  # (tokens,)
    sentence: Ints  # (tokens,)
    quoted: Bools  # (tokens,) an odd number of quotation marks precede it in its sentence


def scan_tokens(sentences: Sequence[str]) -> Tokens:
    """What `find_tokens` finds in each sentence."""
    if len(sentences) <= _CHUNK:
        return _scan(sentences)
    numbers: dict[str, int] = defaultdict(count().__next__)
    chunks = []
    for start in range(0, len(sentences), _CHUNK):
        forms, form, sentence, quoted = _scan(sentences[start : start + _CHUNK])
        number = np.fromiter(map(numbers.__getitem__, forms), np.int32, len(forms))
        chunks.append((number.take(form), start + sentence, quoted))
    return Tokens(list(numbers), *map(np.concatenate, zip(*chunks, strict=True)))


def numbered(words: Sequence[str]) -> tuple[list[str], Ints]:
    """The distinct words in the order of their first use, and each word's place among them."""
    seen: dict[str, int] = {}
    first_use = np.fromiter(map(seen.setdefault, words, count()), np.intp, len(words))
    distinct_so_far = np.cumsum(first_use == np.arange(len(words)), dtype=np.int32)
    return list(seen), distinct_so_far[first_use] - 1


def _scan(sentences: Sequence[str]) -> Tokens:
    text = np.frombuffer(b'\0 " ' + _spaced(sentences) + b" ", np.uint8)  # the marks come first
    most = np.count_nonzero(text == _SPACE)
    slots = np.zeros(2 << int(most).bit_length(), np.int32)
    spellings = np.zeros(len(text), np.uint8)
    ends = np.zeros(most + 1, np.int32)
    numbers = np.empty(most, np.int32)
    scanned = numbers[len(_MARKS) : _number_words(text, slots, spellings, ends, numbers)]
    forms = spellings[: ends.max()].tobytes().decode().split()[len(_MARKS) :]

    tokens = np.flatnonzero(scanned >= len(_MARKS))
    is_end = scanned == _END
    sentence = np.cumsum(is_end, dtype=np.int32).take(tokens)
    odd_quotes = np.logical_xor.accumulate(scanned == _QUOTE)
    odd_at_start = np.append(False, odd_quotes[is_end])
    quoted = odd_quotes.take(tokens) != odd_at_start.take(sentence)
    return Tokens(forms, scanned.take(tokens) - len(_MARKS), sentence, quoted)


def _spaced(sentences: Sequence[str]) -> bytes:
    """The tokens and the marks in UTF-8, with nothing but spaces between them."""
    text = " \0 ".join([sentence.replace("\0", " ") for sentence in sentences])
    if not text.isascii():
        beyond_ascii = text.encode(errors="surrogatepass").translate(None, _ASCII)
        alphabet = "".join(set(beyond_ascii.decode(errors="surrogatepass")))
        if has_unspaced_script(alphabet):
            text = " ".join(_find_tokens_and_marks(text))
        for separator in set(alphabet).difference(_QUOTES, *find_tokens(alphabet)):
            text = text.replace(separator, " ")
    for quote in _QUOTES:
        if quote[0] in text:
            text = text.replace(quote, ' " ')
    return text.encode().translate(_SEPARATORS_TO_SPACES)


@lean_kernel
def _number_words(text: Ints, slots: Ints, spellings: Ints, ends: Ints, numbers: Ints) -> int:
    """Number the words of `text` by first use, and return how many words there are.

    `slots` is a hash table of 1 + a word's number, with linear probing. Word k and a space are
    copied to `spellings[ends[k]:ends[k + 1]]`.
    """
    n_words = n_distinct = start = digest = 0
    for at in range(len(text)):
        if text[at] != _SPACE:
            digest = (digest ^ text[at]) * 0x100000001B3  # FNV-1a
            continue
        if at > start:
            size = at + 1 - start
            slot = digest ^ (digest >> 40)
            while True:
                slot = (slot + 1) & (len(slots) - 1)
                if slots[slot] == 0:
                    for i in range(size):
                        spellings[ends[n_distinct] + i] = text[start + i]
                    ends[n_distinct + 1] = ends[n_distinct] + size
                    slots[slot] = n_distinct = n_distinct + 1
                number = slots[slot] - 1
                same = 0
                while same < size and spellings[ends[number] + same] == text[start + same]:
                    same += 1
                if same == size:
                    break
            numbers[n_words] = number
            n_words += 1
        start = at + 1
        digest = 0
    return n_words
