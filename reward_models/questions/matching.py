"""Where the words of a query stand in the documents, whatever their case, accents or particles."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import regex

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.cluster import Cluster
from relis_gym.reward_models.questions.passages import passages
from relis_gym.reward_models.questions.query import Query
from relis_gym.support.arrays import Floats, Ints
from relis_gym.text.languages import stem_words
from relis_gym.text.words import TOKEN, find_tokens, fold

# In Thai, Hindi or Japanese a mark makes another letter, and stays.
_ACCENTS = regex.compile(r"(?<=[\p{Latin}\p{Greek}\p{Cyrillic}\p{Hebrew}\p{Arabic}])\p{Mn}+")
_BARRED = str.maketrans({"ł": "l", "ø": "o", "đ": "d", "ı": "i", "œ": "oe", "æ": "ae"})
_KOREAN_PARTICLES = regex.compile(
    r"(?<=\p{Hangul})(?:에서|에게|으로|부터|까지|보다|처럼|[은는이가을를의에로와과도만])[은는도의]?$"
)
_SHARED_OPENING = 5  # letters by which two stems are akin, as "vaccin" and "vaccinia" are
_KINSHIP = 0.5  # what a kindred stem counts for
_SATURATION, _LENGTH_SHARE = 1.2, 0.5  # BM25's k1 and b
_AROUND = 3  # sentences on either side


class Matches(NamedTuple):
    """Shares of the query's subject, in which a rare word counts for more. One entry a sentence."""

    bm25: Floats
    own: Floats
    with_context: Floats  # in it, the sentence before it, or its label
    in_label: Floats  # in its heading, title or speaker
    around: Floats  # in the sentences around it
    phrases: Floats  # the share of the query's pairs of words that it holds
    found: float  # anywhere in the documents


def bare(word: str) -> str:
    if word.isascii():
        return word
    unaccented = _ACCENTS.sub("", unicodedata.normalize("NFD", word)).translate(_BARRED)
    return _KOREAN_PARTICLES.sub("", unicodedata.normalize("NFC", unaccented))


def _keys(words: list[str], language: str) -> list[set[str]]:
    """A stemmer may treat a word differently without its accents, so each is known both ways."""
    stems, unaccented = stem_words(words, language), stem_words(list(map(bare, words)), language)
    return [{bare(stem), other} for stem, other in zip(stems, unaccented, strict=True)]


@once_per_cluster
def _stems_by_opening(cluster: Cluster) -> dict[str, list[tuple[str, int]]]:
    index = defaultdict(list)
    spellings = list(map(fold, cluster.ngrams.spellings))
    for stem, keys in enumerate(_keys(spellings, cluster.language)):
        for key in keys:
            index[key[:_SHARED_OPENING]].append((key, stem))
    return dict(index)


def _likeness(cluster: Cluster, keys: set[str]) -> Floats:
    """For each stem of the documents: 1 if it is this word, and less if it is akin to it."""
    likeness = np.zeros(len(cluster.ngrams.stems), np.float32)
    for key in keys:
        for other, stem in _stems_by_opening(cluster).get(key[:_SHARED_OPENING], ()):
            if key.startswith(other) or other.startswith(key):
                likeness[stem] = max(likeness[stem], 1 if key == other else _KINSHIP)
    return likeness


@once_per_cluster
def _labels_by_key(cluster: Cluster) -> dict[str, list[int]]:
    index = defaultdict(list)
    for number, label in enumerate(passages(cluster).labels):
        for key in set().union(*_keys(list(map(fold, find_tokens(label))), cluster.language)):
            index[key].append(number)
    return dict(index)


@once_per_cluster
def _token_counts(cluster: Cluster) -> Ints:
    return np.bincount(cluster.ngrams.token_sentence, minlength=len(cluster.sentences))


def match(cluster: Cluster, query: Query) -> Matches:
    ngrams, places, n = cluster.ngrams, passages(cluster), len(cluster.sentences)
    words = list(dict.fromkeys(filter(None, query.subject)))
    lengths = _token_counts(cluster)
    slack = _SATURATION * (1 - _LENGTH_SHARE + _LENGTH_SHARE * lengths / lengths.mean())
    bm25, own, with_context, in_label, around, phrases = np.zeros((6, n))
    tokens: dict[str, Ints] = {}
    total, found = 1e-9, 0.0
    for word, keys in zip(words, _keys(words, cluster.language), strict=True):
        likeness = _likeness(cluster, keys)
        tokens[word] = np.flatnonzero((likeness > 0)[ngrams.token_stem])
        sentences = ngrams.token_sentence[tokens[word]]
        uses = np.bincount(sentences, likeness[ngrams.token_stem[tokens[word]]], n)
        held = np.minimum(uses, 1)
        labels = [label for key in keys for label in _labels_by_key(cluster).get(key, ())]
        labelled = np.isin(places.label, labels)
        rarity = np.log((n + 1) / (np.maximum(held, labelled / 4).sum() + 0.5))
        bm25 += rarity * uses * (1 + _SATURATION) / (uses + slack)
        own += rarity * held
        with_context += rarity * np.maximum.reduce([held, held[places.before], labelled])
        in_label += rarity * labelled
        around += rarity * np.maximum(labelled, _nearby(held, cluster).clip(max=1))
        found += rarity * max(held.max(), labelled.max())
        total += rarity
    pairs = list(pairwise(filter(None, query.subject)))
    for first, second in pairs:
        follows = np.isin(tokens[first] + 1, tokens[second]) | np.isin(
            tokens[first] + 2, tokens[second]
        )
        phrases[np.unique(ngrams.token_sentence[tokens[first][follows]])] += 1 / len(pairs)
    for values in (bm25, own, with_context, in_label, around):
        values /= total
    return Matches(bm25, own, with_context, in_label, around, phrases, found / total)


def as_spelt(query: Query, texts: Iterable[str]) -> str:
    """The query with the accents and capitals that its words have in `texts`."""
    spellings = {bare(fold(word)): word for text in texts for word in find_tokens(text)}
    plain = [word for word in query.subject if word.isascii() and word in spellings]
    return regex.sub(
        TOKEN,
        lambda word: spellings[fold(word[0])] if fold(word[0]) in plain else word[0],
        query.text,
    )


def _nearby(values: Floats, cluster: Cluster) -> Floats:
    """The sum over each sentence's neighbourhood within its document."""
    index, sizes = np.arange(len(values)), np.bincount(cluster.document_of)[cluster.document_of]
    first = index - np.minimum(cluster.positions - 1, _AROUND)
    last = index + np.minimum(sizes - cluster.positions, _AROUND)
    running = np.append(0, np.cumsum(values))
    return running[last + 1] - running[first]
