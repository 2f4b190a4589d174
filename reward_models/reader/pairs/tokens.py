"""Two sentences side by side: which tokens they share, and which stand in place of which."""

from typing import NamedTuple

import numpy as np

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.cluster import Cluster
from relis_gym.data.layout import layout
from relis_gym.meaning.claims import listed_stems
from relis_gym.meaning.word_vectors import LANGUAGE, meanings, word_vectors
from relis_gym.support.arrays import Bools, Floats, Ints, ranges
from relis_gym.support.jit import lean_kernel
from relis_gym.text.words import find_tokens

KINDS = ("stop word", "word", "opposite", "name", "number", "year", "date", "negation")
STOP_WORD, WORD, OPPOSITE, NAME, NUMBER, YEAR, DATE, NEGATION = range(len(KINDS))
_LONGEST = 160  # tokens of a sentence that are aligned, since that takes quadratic time
_LONGEST_SWAP = 3  # tokens: a longer stretch that differs is a clause, and no stand-in


class Tokens(NamedTuple):
    """A cluster's tokens."""

    start: Ints  # (sentences + 1,)
    stem: Ints  # (tokens,)
    kind: Ints  # (tokens,) an index into `KINDS`


class Differences(NamedTuple):
    """Counts of tokens, each of shape (pairs, 2, kinds): the first sentence's, and the second's."""

    total: Floats
    lacking: Floats  # the other sentence has it nowhere
    unaligned: Floats  # it is outside their longest common subsequence
    swapped: Floats  # the other has a few different tokens in just its place


@once_per_cluster
def tokens_of(cluster: Cluster) -> Tokens:
    """Each token's stem and kind."""
    ngrams = cluster.ngrams
    is_english = cluster.language == LANGUAGE
    listed = listed_stems(cluster.language)

    def among(stems: set[str]) -> Bools:
        found = np.zeros(len(ngrams.stems), bool)
        found[[ngrams.stem_numbers[stem] for stem in stems if stem in ngrams.stem_numbers]] = True
        return found

    # One character more than a year has, so that a longer number is not cut down to one.
    opening = np.array(ngrams.stems, "U5")
    is_year = (np.strings.str_len(opening) == 4) & (opening >= "1900") & (opening < "2100")
    # Tokens part at an apostrophe, so "didn't" leaves a "t".
    negations = listed["negation"] | ({"t"} if is_english else set())
    of_stem = np.where(ngrams.stop, STOP_WORD, WORD).astype(np.int8)
    of_stem[among(listed["opposite"])] = OPPOSITE
    of_stem[np.strings.isdigit(opening.astype("U1")) | among(listed["number"])] = NUMBER
    of_stem[is_year & np.strings.isdigit(opening)] = YEAR
    of_stem[among(listed["date"])] = DATE
    of_stem[among(negations)] = NEGATION

    stem = ngrams.token_stem
    kind = of_stem[stem]
    capitalised = ngrams.token_capitalised & ~ngrams.token_opens
    in_lower_case = np.bincount(stem[~ngrams.token_capitalised], minlength=len(of_stem)) > 0
    elsewhere = np.bincount(stem[capitalised], minlength=len(of_stem)) > 0
    # A sentence's first word is a name if it has its capital elsewhere too, or is no known word.
    is_unknown = (meanings(cluster).rows >= len(word_vectors().stems)) & is_english
    is_name = capitalised | ((elsewhere | is_unknown) & ~in_lower_case)[stem]
    kind[is_name & np.isin(kind, (WORD, OPPOSITE))] = NAME
    kind[capitalised & among(listed["capitalised date"])[stem]] = DATE
    beside_date = np.roll(kind == DATE, 1) | np.roll(kind == DATE, -1)
    kind[(kind == NUMBER) & beside_date] = DATE  # the day of a month
    start = np.searchsorted(ngrams.token_sentence, np.arange(len(cluster.sentences) + 1))
    kind[ranges(start[:-1], _label_sizes(cluster))] = STOP_WORD
    return Tokens(start, stem, kind)


def _label_sizes(cluster: Cluster) -> Ints:
    """The tokens of the speaker's name that opens each sentence, which is no part of its fact."""
    places = layout(cluster)
    labels = [f"{speaker}:" for speaker in places.speakers]
    sizes = np.array([len(find_tokens(label)) for label in labels])[places.speaker]
    for index in np.flatnonzero(sizes).tolist():
        sizes[index] *= cluster.sentences[index].text.startswith(labels[places.speaker[index]])
    return sizes


def differences(cluster: Cluster, first: Ints, second: Ints) -> Differences:
    """Align each of the first sentences with its partner among the second."""
    counts = np.zeros((len(Differences._fields), len(first), 2, len(KINDS)), np.float32)
    pairs = np.column_stack([first, second]).astype(np.int64)
    common = np.zeros((_LONGEST + 1, _LONGEST + 1), np.int32)
    holder = np.full(len(cluster.ngrams.stems), -1, np.int64)
    start, stem, kind = tokens_of(cluster)
    _count_lacking(start, stem, kind, pairs, holder, counts[0], counts[1])
    _count_unaligned(start, stem, kind, pairs, common, counts[2], counts[3])
    return Differences(*counts)


@lean_kernel
def _count_lacking(
    start: Ints, stem: Ints, kind: Ints, pairs: Ints, holder: Ints, total: Floats, lacking: Floats
) -> None:
    for pair in range(len(pairs)):
        for side in range(2):
            own = pairs[pair, side]
            other = pairs[pair, 1 - side]
            for j in range(start[other], start[other + 1]):
                holder[stem[j]] = other
            for i in range(start[own], start[own + 1]):
                total[pair, side, kind[i]] += 1
                lacking[pair, side, kind[i]] += holder[stem[i]] != other


@lean_kernel
def _count_unaligned(
    start: Ints,
    stem: Ints,
    kind: Ints,
    pairs: Ints,
    common: Ints,
    unaligned: Floats,
    swapped: Floats,
) -> None:
    """`common[i, j]` is the length of the longest common subsequence of the first i and j."""
    for pair in range(len(pairs)):
        a = start[pairs[pair, 0]]
        b = start[pairs[pair, 1]]
        n = min(start[pairs[pair, 0] + 1] - a, _LONGEST)
        m = min(start[pairs[pair, 1] + 1] - b, _LONGEST)
        for i in range(n):
            for j in range(m):
                extended = common[i, j] + (stem[a + i] == stem[b + j])
                common[i + 1, j + 1] = max(extended, max(common[i, j + 1], common[i + 1, j]))
        # Walk back, one gap at a time. A gap runs from (i, j) to (n, m).
        while n >= 0 and m >= 0:
            i = n
            j = m
            while i + j > 0 and not (i > 0 and j > 0 and stem[a + i - 1] == stem[b + j - 1]):
                if j == 0 or (i > 0 and common[i - 1, j] >= common[i, j - 1]):
                    i -= 1
                else:
                    j -= 1
            is_swap = 0 < n - i <= _LONGEST_SWAP and 0 < m - j <= _LONGEST_SWAP
            for token in range(a + i, a + n):
                unaligned[pair, 0, kind[token]] += 1
                swapped[pair, 0, kind[token]] += is_swap
            for token in range(b + j, b + m):
                unaligned[pair, 1, kind[token]] += 1
                swapped[pair, 1, kind[token]] += is_swap
            n = i - 1
            m = j - 1
