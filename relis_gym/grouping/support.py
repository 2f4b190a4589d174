"""Which documents say much the same as a sentence.

The evidence is shared words, so a paraphrase is missed. A sentence that denies one of those words,
or gives only other figures, is no support.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.grouping.themes import Themes, find_themes
from relis_gym.grouping.vectors import UNPLACED, subject_stems
from relis_gym.support.arrays import Bags, Bools, Floats, Ints
from relis_gym.text.document import Document
from relis_gym.text.languages import stem_words

_FEWEST_SHARED = 3  # terms, unless the sentence has fewer
_SAME_COSINE = 0.45
_SAME_SHARE = 0.6  # of a sentence's terms, when the other one says more besides
_THEME_SHARE = 0.6  # of the weight that a sentence's terms have in its theme
_NEGATIONS = {
    "en": "no not t never cannot without nothing none zero",  # "t" is what remains of "n't"
    "de": "nicht nie kein keine keinen ohne",
    "es": "no nunca sin",
    "fr": "ne n pas jamais sans aucun",
    "it": "non mai senza",
    "nl": "niet nooit geen zonder",
    "pt": "não nunca sem",
    "ru": "не нет никогда без",
}


class _Index(NamedTuple):
    terms: Bags  # the subject stems of each sentence
    holders: Bags  # the sentences that hold each stem
    denied: Bags  # the stems that follow a negation in each sentence
    deniers: Bags  # the sentences in which each stem does
    figures: Bags  # the numbers in each sentence


def sources_of(documents: Iterable[Document]) -> tuple[str, ...]:
    """Where each document is as a whole: with its row, but with no page."""
    return tuple(d.source if d.row is None else d.source_at(0) for d in documents)


def supporting_documents(cluster: Cluster, sentence: int) -> Ints:
    """In rising order, and with the sentence's own document."""
    index = cluster.derived(_index)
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

    themes = cluster.derived(find_themes)
    weights = _theme_weights(themes, own, terms) if themes else None
    if weights is not None:
        same |= np.bincount(other, weights[postings.row]) >= _THEME_SHARE * weights.sum()
    same &= ~_contradicts(index, sentence, others)
    documents = np.union1d(cluster.document_of[others[same]], [own])
    if themes and weights is not None:
        documents = _with_inferred(themes, own, documents)
    return documents


def _theme_weights(themes: Themes, document: int, terms: Ints) -> Floats | None:
    """What each term counts in the document's theme, if the sentence speaks of that theme."""
    theme = themes.labels[document]
    is_term = terms[:, None] == themes.terms
    if theme == UNPLACED or not (is_term & themes.keys[theme]).any():
        return None
    return is_term @ themes.centroids[theme] ** 2


def _with_inferred(themes: Themes, own: int, documents: Ints) -> Ints:
    """A sentence that speaks for all its theme's other rows speaks for the wordless ones too."""
    in_theme = themes.labels == themes.labels[own]
    if np.isin(np.flatnonzero(in_theme & ~themes.inferred), documents).mean() < 0.9:
        return documents
    return np.union1d(documents, np.flatnonzero(in_theme & themes.inferred))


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


def _index(cluster: Cluster) -> _Index:
    ngrams, n_stems = cluster.ngrams, len(cluster.ngrams.stems)
    negations = set(stem_words(_NEGATIONS.get(cluster.language, "").split(), cluster.language))
    is_negation = np.fromiter(map(negations.__contains__, ngrams.stems), bool, n_stems)
    is_figure = np.fromiter(map(str.isdigit, ngrams.stems), bool, n_stems)
    is_term = cluster.derived(subject_stems) & ~is_negation

    def stems_of_sentences(chosen: Bools) -> Bags:
        grams = np.append(chosen, np.zeros(len(ngrams) - n_stems, bool))
        return ngrams.bags.keep(grams[ngrams.bags.item])

    # A negation denies the next term of its sentence.
    tokens = np.flatnonzero((is_term | is_negation)[ngrams.token_stem])
    stem, sentence = ngrams.token_stem[tokens], ngrams.token_sentence[tokens]
    follows = is_negation[stem[:-1]] & is_term[stem[1:]] & (sentence[:-1] == sentence[1:])
    denied = Bags.of(sentence[1:][follows], stem[1:][follows], len(cluster.sentences))
    terms = stems_of_sentences(is_term)
    return _Index(
        terms=terms,
        holders=terms.transposed(n_stems),
        denied=denied,
        deniers=denied.transposed(n_stems),
        figures=stems_of_sentences(is_figure),
    )
