"""What the comparison reads of two sentences. Nothing depends on which of them is given first.

The shipped weights depend on the columns and their order.
"""

from typing import NamedTuple

import numpy as np

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.cluster import Cluster
from relis_gym.data.layout import layout, timeline
from relis_gym.meaning.claims import listed_stems
from relis_gym.meaning.word_vectors import LANGUAGE, alignment, meanings, word_vectors
from relis_gym.support.arrays import Bags, Bools, Floats, Ints, ranges
from relis_gym.support.jit import lean_kernel
from relis_gym.text.languages import stem_words
from relis_gym.text.words import find_tokens, fold

_AROUND_A_FIGURE = 3  # tokens
_HALF_RARE = 0.5  # a gram counts half if this many times √sentences others hold it too


def describe(cluster: Cluster, first: Ints, second: Ints) -> Floats:
    """(pairs, columns)"""
    document = cluster.document_of
    columns = [
        *_of_sense(cluster, first, second),
        *_of_grams(cluster, first, second),
        *_of_tokens(cluster, first, second),
        *_of_places(cluster, first, second),
        of_documents(cluster, document[first], document[second]),
    ]
    return np.column_stack(columns).astype(np.float32)


def cosines(cluster: Cluster, first: Ints, second: Ints) -> Floats:
    """Of each pair's static vectors."""
    vectors = meanings(cluster).vectors
    return np.einsum("ij,ij->i", vectors(first), vectors(second))


def held_shares(cluster: Cluster, these: Ints, those: Ints) -> tuple[Floats, Floats]:
    """How much of each of these its partner holds: in the same words, and in like ones."""
    known = meanings(cluster)
    return alignment(known, known.words, these.astype(np.int64), those.astype(np.int64))


def _of_sense(cluster: Cluster, first: Ints, second: Ints) -> list[Floats]:
    both_ways = np.array([np.append(first, second), np.append(second, first)], np.int64)
    counted = alignment(meanings(cluster), _around_figures(cluster), *both_ways)
    shares = *held_shares(cluster, *both_ways), counted[1]
    in_order = [np.sort(share.reshape(2, -1).T, axis=1) for share in shares]
    return [2 * column for column in (cosines(cluster, first, second), *in_order)]


@once_per_cluster
def _around_figures(cluster: Cluster) -> Bags:
    """Each sentence's words that stand near a number, and so tell what it counts."""
    _, stem, kind = tokens_of(cluster)
    sentence = cluster.ngrams.token_sentence
    figure = np.flatnonzero(kind == NUMBER)[:, None]
    near = (figure + np.arange(-_AROUND_A_FIGURE, _AROUND_A_FIGURE + 1)).clip(0, len(stem) - 1)
    is_word = (kind[near] != NUMBER) & (meanings(cluster).weights[stem[near]] > 0)
    near = near[is_word & (sentence[near] == sentence[figure])]
    return Bags.of(sentence[near], stem[near], len(cluster.sentences))


def _of_grams(cluster: Cluster, first: Ints, second: Ints) -> list[Floats]:
    """What they share, where the words that the whole input keeps using count for little."""
    ngrams = cluster.ngrams
    ours = ngrams.bags.take(first)
    theirs = ngrams.bags.take(second)
    keys = [bags.row.astype(np.int64) * len(ngrams) + bags.item for bags in (ours, theirs)]
    place = np.searchsorted(keys[1], keys[0])
    is_shared = np.append(keys[1], -1)[place] == keys[0]
    rarity = _rarity(cluster)
    columns = []
    for weight in (rarity * ~ngrams.is_bigram, rarity * ngrams.is_bigram):
        shared = np.bincount(ours.row, weight[ours.item] * is_shared, len(first))
        totals = [np.bincount(bags.row, weight[bags.item], len(first)) for bags in (ours, theirs)]
        columns += [np.log1p(shared), 3 * shared[:, None] / np.sort(totals, axis=0).T.clip(1)]
    return columns


@once_per_cluster
def _rarity(cluster: Cluster) -> Floats:
    ngrams = cluster.ngrams
    others = (np.bincount(ngrams.bags.item, minlength=len(ngrams)) - 2).clip(0)
    return ngrams.has_content / (1 + others / np.sqrt(len(cluster.sentences)) / _HALF_RARE)


def _of_tokens(cluster: Cluster, first: Ints, second: Ints) -> list[Floats]:
    total, lacking, unaligned, swapped = differences(cluster, first, second)
    sizes = total.sum(axis=2).clip(1)
    aligned = np.sort(1 - unaligned.sum(axis=2) / sizes, axis=1)
    shared = (total - lacking).min(axis=1)
    in_frame = aligned[:, :1] ** 2  # a swap means most where all else is the same
    moved = (unaligned - lacking).clip(0).min(axis=1)
    return [
        np.log(np.sort(sizes, axis=1)) - 2.5,
        2 * aligned,
        np.log1p(shared[:, STOP_WORD + 1 :].sum(axis=1)),
        np.log1p(shared[:, [WORD, NAME, NUMBER]]),
        np.log1p(lacking.min(axis=1)),
        np.log1p(lacking.max(axis=1)),
        2 * in_frame * (swapped.max(axis=1) > 0),
        in_frame * np.log1p(moved[:, NAME:].sum(axis=1, keepdims=True)),
    ]


def _of_places(cluster: Cluster, first: Ints, second: Ints) -> list[Floats | Bools]:
    places = layout(cluster)
    times = timeline(cluster)
    document = cluster.document_of
    is_item = places.list_item | places.table_row
    together = document[first] == document[second]

    def differ(values: Ints) -> Bools:
        return (values[first] != values[second]) & (values[first] > 0) & (values[second] > 0)

    return [
        together,
        together / np.abs(first - second).clip(1),
        times.in_conversation[first] & times.in_conversation[second],
        differ(places.section),
        differ(places.speaker),
        is_item[first] & is_item[second],
    ]


# Two sentences side by side: which tokens they share, and which stand in place of which.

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


# Whether two documents are about one thing, as two reports are, or each about its own.
#
# "Takings rose to 40,000" may be said of either of two shops, and only its document tells which.

N_COLUMNS = 6
_MOST_TOKENS = 2000  # that are read of a document


class _Subject(NamedTuple):
    """A document's stems."""

    title: set[str]  # with its first heading
    opening: set[str]  # the names of its first sentence
    names: set[str]
    numbers: set[str]
    words: set[str]  # all of these, and every other


def of_documents(cluster: Cluster, first: Ints, second: Ints) -> Floats:
    """(pairs, N_COLUMNS) for pairs of documents. A document beside itself has only zeros."""
    size = len(cluster.documents)
    keys, place = np.unique(first.astype(np.int64) * size + second, return_inverse=True)
    rows = np.zeros((len(keys), N_COLUMNS), np.float32)
    for row, key in zip(rows, keys.tolist(), strict=True):
        one, other = divmod(key, size)
        if one != other:
            row[:] = _compared(_subject(cluster, one), _subject(cluster, other))
    return rows[place]


def open_with_other_names(cluster: Cluster, one: int, other: int) -> bool:
    """Whether each document's first sentence has a name that the other document lacks."""
    a = _subject(cluster, one)
    b = _subject(cluster, other)
    return bool(a.opening - b.words and b.opening - a.words)


def _compared(a: _Subject, b: _Subject) -> list[float]:
    def lacking(ours: set[str], theirs: set[str]) -> float:
        """The share that the other document lacks, of the side that it lacks less of."""
        return min(
            len(ours - b.words) / max(len(ours), 1), len(theirs - a.words) / max(len(theirs), 1)
        )

    return [
        lacking(a.title, b.title),
        lacking(a.opening, b.opening),
        lacking(a.title | a.opening, b.title | b.opening) > 0,
        lacking(a.names, b.names),
        lacking(a.numbers, b.numbers),
        lacking(a.words, b.words),
    ]


@once_per_cluster
def _subject(cluster: Cluster, document: int) -> _Subject:
    tokens = tokens_of(cluster)
    first, last = np.searchsorted(cluster.document_of, [document, document + 1])
    start = tokens.start[first]
    span = slice(start, min(tokens.start[last], start + _MOST_TOKENS))
    stem = tokens.stem[span]
    kind = tokens.kind[span]

    def spelt(stems: Ints) -> set[str]:
        return set(map(cluster.ngrams.stems.__getitem__, stems.tolist()))

    places = layout(cluster)
    heading = places.headings[places.section[first]]
    words = find_tokens(fold(f"{cluster.documents[document].title or ''} {heading}"))
    title = set(stem_words([word for word in words if word.isalpha()], cluster.language))
    opening = slice(tokens.start[first + 1] - start)
    return _Subject(
        title=title,
        opening=spelt(stem[opening][kind[opening] == NAME]),
        names=spelt(stem[kind == NAME]),
        numbers=spelt(stem[kind == NUMBER]),
        words=title | spelt(stem[kind != STOP_WORD]),
    )
