"""Which documents say much the same as a sentence.

The evidence is shared words, so a paraphrase is missed. A sentence that denies one of those words,
or gives only other figures, is no support. Among rows with themes it is enough to share the words
that the theme is about, so there support means speaking of the same thing.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.cluster import Cluster
from relis_gym.grouping.ratings import rated_oppositely
from relis_gym.grouping.themes import Themes, find_themes
from relis_gym.meaning.terms import sentence_terms
from relis_gym.meaning.vectors import UNPLACED
from relis_gym.support.arrays import Bags, Bools, Floats, Ints
from relis_gym.text.document import Document

_FEWEST_SHARED = 3  # terms, unless the sentence has fewer
_SAME_COSINE = 0.45
_SAME_SHARE = 0.6  # of a sentence's terms, when the other one says more besides
_THEME_SHARE = 0.6  # of the weight that a sentence's terms have in its theme
_NAME_SHARE = 0.75  # of a theme's rows hold a word that is support enough alone
_PURE_PRAISE = 2  # terms; in a longer sentence, praise alone is not
_NEARLY_ALL = 0.9


class _Index(NamedTuple):
    terms: Bags  # the subject stems of each sentence
    holders: Bags  # the sentences that hold each stem
    denied: Bags  # the stems that follow a negation in each sentence
    deniers: Bags  # the sentences in which each stem does
    figures: Bags  # the numbers in each sentence


def sources_of(documents: Iterable[Document]) -> tuple[str, ...]:
    """Where each document is as a whole: with its row or message, but with no page or time."""
    return tuple(
        document.source if _is_cited_in_places(document) else document.source_at(0)
        for document in documents
    )


def _is_cited_in_places(document: Document) -> bool:
    opening = document.passages[0] if document.passages else None
    return bool(document.page_starts or (opening and (opening.time or opening.speaker)))


def supporting_documents(cluster: Cluster, sentence: int) -> Ints:
    """In rising order, and with the sentence's own document."""
    index = _index(cluster)
    own = cluster.document_of[sentence]
    terms = _row(index.terms, sentence)
    if not len(terms):
        return np.array([own])
    postings = index.holders.take(terms)
    others, other = np.unique(postings.item, return_inverse=True)
    shared = np.bincount(other)
    sizes = index.terms.start[others + 1] - index.terms.start[others]
    needed = np.minimum(_SAME_COSINE * np.sqrt(len(terms) * sizes), _SAME_SHARE * len(terms))
    same = shared >= np.maximum(needed, min(_FEWEST_SHARED, len(terms)))
    same &= ~_has_other_figures(index, sentence, others)

    themes = find_themes(cluster)
    if themes and themes.of_sentence[sentence] != UNPLACED:
        weights, names = _in_theme(themes, themes.of_sentence[sentence], terms)
        names &= (terms != sentence_terms(cluster).praise) | (len(terms) <= _PURE_PRAISE)
        on_theme = np.bincount(other, weights[postings.row]) > _THEME_SHARE * weights.sum()
        on_theme &= (shared > 1) | (np.bincount(other, names[postings.row]) > 0)
        same |= on_theme & ~rated_oppositely(cluster, own, cluster.document_of[others])
    same &= ~_contradicts(index, sentence, others)
    documents = np.union1d(cluster.document_of[others[same]], [own])
    return _with_inferred(themes, own, documents) if themes else documents


def _in_theme(themes: Themes, theme: int, terms: Ints) -> tuple[Floats, Bools]:
    """What each term weighs in a theme, and whether it is enough alone, as "leak" may be.

    Nothing has weight in a sentence without a key word, which speaks of something else.
    """
    is_term = terms[:, None] == themes.terms
    is_key = is_term @ themes.keys[theme]
    weights = is_term @ themes.centroids[theme] ** 2 * is_key.any()
    return weights, is_key & (is_term @ themes.shares[theme] >= _NAME_SHARE)


def _with_inferred(themes: Themes, own: int, documents: Ints) -> Ints:
    """A sentence that speaks for its whole theme also speaks for the rows that columns placed."""
    in_theme = themes.of_row == themes.of_row[own]
    inferred = np.flatnonzero(in_theme & themes.inferred)
    worded = np.flatnonzero(in_theme & ~themes.inferred)
    if len(inferred) and np.isin(worded, documents).mean() >= _NEARLY_ALL:
        return np.union1d(documents, inferred)
    return documents


def _contradicts(index: _Index, sentence: int, others: Ints) -> Bools:
    """Which of the others hold a term of the sentence, with a negation on one side only."""
    denied = _row(index.denied, sentence)
    affirmed = np.setdiff1d(_row(index.terms, sentence), denied)
    against = [index.deniers.take(affirmed).item]
    against += [np.setdiff1d(_row(index.holders, t), _row(index.deniers, t)) for t in denied]
    return np.isin(others, np.concatenate(against))


def _has_other_figures(index: _Index, sentence: int, others: Ints) -> Bools:
    own = _row(index.figures, sentence)
    if not len(own):
        return np.zeros(len(others), bool)
    theirs = index.figures.take(others)
    agreeing = np.bincount(theirs.row, np.isin(theirs.item, own), len(others))
    return (np.diff(theirs.start) > 0) & (agreeing == 0)


def _row(bags: Bags, row: int) -> Ints:
    return bags.item[bags.start[row] : bags.start[row + 1]]


@once_per_cluster
def _index(cluster: Cluster) -> _Index:
    ngrams, terms = cluster.ngrams, sentence_terms(cluster)
    is_figure = np.fromiter(map(str.isdigit, ngrams.stems), bool, len(ngrams.stems))
    tokens = is_figure[ngrams.token_stem]
    figures = Bags.of(ngrams.token_sentence[tokens], ngrams.token_stem[tokens], terms.held.n_rows)
    return _Index(
        terms=terms.held,
        holders=terms.held.transposed(terms.n_terms),
        denied=terms.denied,
        deniers=terms.denied.transposed(terms.n_terms),
        figures=figures,
    )
