"""The tokens of many sentences as numbers, without making a string of each."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
import regex

from relis_gym.support.arrays import Bools, Ints
from relis_gym.support.jit import lean_kernel
from relis_gym.text.words import TOKEN, find_tokens, has_unspaced_script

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
    spellings, ends = np.zeros(len(text), np.uint8), np.zeros(most + 1, np.int32)
    numbers = np.empty(most, np.int32)
    scanned = numbers[len(_MARKS) : _number_words(text, slots, spellings, ends, numbers)]
    forms = spellings[: ends.max()].tobytes().decode().split()[len(_MARKS) :]

    tokens, is_end = np.flatnonzero(scanned >= len(_MARKS)), scanned == _END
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
            size, slot = at + 1 - start, digest ^ (digest >> 40)
            while True:
                slot = (slot + 1) & (len(slots) - 1)
                if slots[slot] == 0:
                    for i in range(size):
                        spellings[ends[n_distinct] + i] = text[start + i]
                    ends[n_distinct + 1] = ends[n_distinct] + size
                    slots[slot] = n_distinct = n_distinct + 1
                number, same = slots[slot] - 1, 0
                while same < size and spellings[ends[number] + same] == text[start + same]:
                    same += 1
                if same == size:
                    break
            numbers[n_words] = number
            n_words += 1
        start, digest = at + 1, 0
    return n_words
