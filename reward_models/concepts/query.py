"""How a query bears on each document, sentence and gram."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.cluster import Cluster
from relis_gym.data.layout import layout
from relis_gym.meaning.bm25 import saturation
from relis_gym.reward_models.concepts.grams import Columns, Poolable, relative, window_means
from relis_gym.reward_models.concepts.profile import Profile, profile
from relis_gym.support.arrays import Bags, Bools, Floats, Ints
from relis_gym.text.languages import stem_words, stop_words
from relis_gym.text.words import find_tokens, fold

# English words that phrase a request, and say nothing of its subject.
_PHRASING = """summarize summarise summary describe discuss discussion explain identify include tell
    give list provide say said talk think thought mention happen whole meeting story please"""
_PHRASING_STEMS = frozenset(stem_words(_PHRASING.split(), "en"))
_SHARPNESS = 3  # the power of a match, when the best matches vote for further words
_WINDOWS = {"just before": (4, 0), "near": (3, 3), "around": (12, 12), "far around": (40, 40)}
# A document counts by half at this share of the best score.
_ON_TOPIC = 0.32
_STEEPNESS = 30
_LEAST_FOCUS = 0.003


@dataclass(frozen=True, eq=False)
class Terms:
    words: Bools  # (stems,) any word of the query
    subject: Bools  # (stems,) those that name its subject
    bigrams: Ints  # the numbers of its bigrams
    size: int  # how many subject words it has, found or not


@dataclass(frozen=True, eq=False)
class Relevance:
    focus: Floats  # (documents,) from 0 for one on another topic to 1
    sentence: Columns
    gram: Columns
    word: Columns
    whole: dict[str, float]


def terms_of(cluster: Cluster) -> Terms:
    """The words of the cluster's query, among its own stems."""
    ngrams = cluster.ngrams
    numbers = cluster.ngrams.stem_numbers
    tokens = [fold(token) for token in find_tokens(cluster.query or "")]
    stems = stem_words(tokens, cluster.language)
    stop = stop_words(cluster.language)
    content = {stem for token, stem in zip(tokens, stems, strict=True) if token not in stop}
    subject = content - _PHRASING_STEMS or content

    def marked(wanted: set[str]) -> Bools:
        found = np.zeros(len(numbers), bool)
        found[[numbers[stem] for stem in wanted if stem in numbers]] = True
        return found

    words = marked(set(stems))
    n = len(numbers)
    pairs = {(numbers.get(a), numbers.get(b)) for a, b in pairwise(stems)}
    both = n + np.flatnonzero(words[ngrams.first[n:]] & words[ngrams.last[n:]])
    bigrams = [gram for gram in both if (ngrams.first[gram], ngrams.last[gram]) in pairs]
    # In Chinese or Thai a token is one character, and a word takes two of them to match.
    by_character = len(tokens) > 1 and all(len(t) == 1 and not t.isascii() for t in subject)
    matched = marked(set() if by_character and not bigrams else subject)
    return Terms(words, matched, np.array(bigrams, np.int64), len(subject))


def matches_nothing(cluster: Cluster) -> bool:
    """Whether there is a query, of whose subject the documents hold no word."""
    return cluster.query is not None and not terms_of(cluster).subject.any()


def relevance(cluster: Cluster) -> Relevance:
    """A query that matches nothing counts as none, and every column is then 0."""
    terms = terms_of(cluster) if cluster.query else None
    return _relevance(cluster, terms) if terms and terms.subject.any() else _no_query(cluster)


def _no_query(cluster: Cluster) -> Relevance:
    ngrams = cluster.ngrams
    n = len(cluster.sentences)
    n_stems = len(ngrams.stems)
    names = ("match", "match of bigrams", "feedback", "match of document", "asks about speaker")
    near = [f"{name} {place}" for name in ("match", "feedback") for place in _WINDOWS]
    return Relevance(
        np.ones(len(cluster.documents)),
        dict.fromkeys((*names, *near), np.zeros(n, np.float32)),
        {"in query": np.zeros(len(ngrams), bool)},
        dict.fromkeys(("query weight", "feedback weight"), np.zeros(n_stems, np.float32)),
        dict.fromkeys(("query", "query size", "query found", "query spread"), 0.0),
    )


def _relevance(cluster: Cluster, terms: Terms) -> Relevance:
    ngrams = cluster.ngrams
    base = profile(cluster)
    n = len(cluster.sentences)
    n_stems = len(ngrams.stems)
    holders = np.diff(base.postings.start[: n_stems + 1])
    rarity = np.log1p(n / holders) * ~ngrams.stop
    weight = np.where(terms.subject, np.log1p(n / holders), 0.0)
    in_query = np.append(terms.words, np.zeros(len(ngrams) - n_stems, bool))
    in_query[terms.bigrams] = True
    phrases = terms.bigrams[ngrams.has_content[terms.bigrams]]
    subject = np.flatnonzero(terms.subject)
    match = _matches(base.postings, subject, weight[subject], n) / (0.7 + base.tokens / 60)
    focus, document_match = _focus(cluster, base, subject)

    # One round of feedback: words that are far commoner in the best matches than elsewhere.
    votes = relative(match * focus[cluster.document_of]) ** _SHARPNESS
    voted = Poolable({"votes": votes}).over(base.postings, np.arange(n_stems))
    shared = voted.total["votes"] - 0.7 * voted.most["votes"]
    expansion = relative(np.sqrt(shared) * rarity)
    feedback = Poolable({"weight": expansion}).over(base.words).total["weight"]
    direct: Columns = {
        "match": relative(match),
        "feedback": relative(feedback / np.sqrt(base.tokens + 8)),
    }
    sentence: Columns = {
        "match": direct["match"],
        "match of bigrams": np.sqrt(_matches(base.postings, phrases, np.ones(len(phrases)), n)),
        "feedback": direct["feedback"],
        "match of document": document_match[cluster.document_of],
        "asks about speaker": _asks_about_speaker(cluster),
    }
    for name, values in direct.items():
        for place, reach in _WINDOWS.items():
            nearby = window_means(values**2, base.first, base.end, *reach)
            sentence[f"{name} {place}"] = relative(nearby)
    whole = {
        "query": 1.0,
        "query size": np.log(min(terms.size, 20)),
        "query found": len(subject) / terms.size,
        "query spread": np.sqrt(
            np.average(direct["match"] ** 2, weights=focus[cluster.document_of])
        ),
    }
    word = {"query weight": relative(weight), "feedback weight": expansion}
    return Relevance(focus, sentence, {"in query": in_query}, word, whole)


def _matches(postings: Bags, grams: Ints, weights: Floats, n: int) -> Floats:
    """The total weight of these grams in each sentence."""
    found = postings.take(grams)
    return np.bincount(found.item, weights[found.row], n).astype(float)


def _asks_about_speaker(cluster: Cluster) -> Bools:
    places = layout(cluster)
    query = f" {' '.join(find_tokens(cluster.query or ''))} ".lower()
    named = [f" {' '.join(find_tokens(name))} ".lower() in query for name in places.speakers]
    return np.array([False, *named[1:]])[places.speaker]


@once_per_cluster
def _document_vectors(cluster: Cluster) -> tuple[Ints, Ints, Floats]:
    """Unit tf-idf vectors, as a document, a stem and a value for each entry."""
    words = profile(cluster).words
    size = len(cluster.documents)
    bags = Bags.of(
        np.repeat(cluster.document_of[words.row], words.uses),
        np.repeat(words.item, words.uses),
        size,
    )
    document = bags.row
    holders = np.bincount(bags.item)[bags.item]
    values = np.log1p(bags.uses) * np.log1p(size / holders) * (holders > 1)
    return document, bags.item, values / np.sqrt(np.bincount(document, values**2) + 1e-9)[document]


def _focus(cluster: Cluster, base: Profile, subject: Ints) -> tuple[Floats, Floats]:
    """How much each document counts, and its BM25 match as a share of the best.

    A document counts if it matches the query or resembles those that do.
    """
    size = len(cluster.documents)
    found = base.postings.take(subject)
    cell = found.row.astype(np.int64) * size + cluster.document_of[found.item]
    cells, entry = np.unique(cell, return_inverse=True)
    term, holder = np.divmod(cells, size)
    uses = np.bincount(entry, found.uses)
    length = np.bincount(cluster.document_of, base.tokens, size)
    saturated = saturation(uses, length[holder] / length.mean(), k1=2)
    rarity = np.log1p(size / np.bincount(term))[term]
    match = relative(np.bincount(holder, rarity * saturated, size))

    document, stem, value = _document_vectors(cluster)
    votes = match**_SHARPNESS
    for _ in range(2):
        centre = np.bincount(stem, value * votes[document])
        others = centre[stem] - value * votes[document]
        likeness = np.bincount(document, value * others, size) / (votes.sum() - votes + 0.5)
        score = match + relative(likeness) ** 2
        votes = 1 / (1 + np.exp((_ON_TOPIC - relative(score)) * _STEEPNESS))
    return votes.clip(_LEAST_FOCUS), match
