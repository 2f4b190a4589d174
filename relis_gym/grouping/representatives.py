"""One sentence to speak for each theme, so that the commonest cannot fill a summary."""

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.grouping.support import supporting_documents
from relis_gym.grouping.themes import Themes, find_themes
from relis_gym.meaning.terms import sentence_terms
from relis_gym.meaning.vectors import UNPLACED, members
from relis_gym.support.arrays import Bools, Floats, Ints

_ON_THEME = 0.5  # of the weight that the theme's most typical sentence holds
_HANDY_WORDS = (5, 25)
_FINALISTS = 5


def typicality(cluster: Cluster, themes: Themes) -> Floats:
    """For each sentence, the weight that its terms have in its theme, or 0 without a key word."""
    terms = sentence_terms(cluster)
    bags, column = terms.held, np.full(terms.n_terms, -1)
    column[themes.terms] = np.arange(len(themes.terms))
    # The last row and column are zero, for sentences without a theme and for all other terms.
    weights, keys = np.pad(themes.centroids, (0, 1)), np.pad(themes.keys, (0, 1))
    cells = themes.of_sentence[bags.row], column[bags.item]
    has_key = np.bincount(bags.row, keys[cells], bags.n_rows) > 0
    return np.bincount(bags.row, weights[cells], bags.n_rows).astype(float) * has_key


def off_theme(cluster: Cluster) -> Ints:
    """The sentences that speak of something else than the theme that their row is filed under."""
    themes = find_themes(cluster)
    if themes is None:
        return np.zeros(0, np.int64)
    filed = themes.of_row[cluster.document_of]
    on_theme = (themes.of_sentence == filed) & (typicality(cluster, themes) > 0)
    return np.flatnonzero((filed != UNPLACED) & ~on_theme)


def representatives(
    cluster: Cluster, themes: Themes, allowed: Bools, readable: Bools, scores: Floats
) -> Ints:
    """Of each theme's `allowed` sentences, a typical one that many rows support.

    A terse complaint seldom passes for `readable`, so that is preferred and not required.
    """
    typical, lengths = typicality(cluster, themes), cluster.lengths
    handy = (lengths >= _HANDY_WORDS[0]) & (lengths <= _HANDY_WORDS[1])
    n_terms = np.diff(sentence_terms(cluster).held.start)
    chosen = []
    for sentences in members(themes.of_sentence):
        n_rows = len(np.unique(cluster.document_of[sentences]))
        sentences = sentences[allowed[sentences] & (typical[sentences] > 0)]
        if not len(sentences):
            continue
        sentences = sentences[typical[sentences] >= _ON_THEME * typical[sentences].max()]
        for preferred in (handy, readable):
            if preferred[sentences].any():
                sentences = sentences[preferred[sentences]]
        # Key words among few others make a sentence that is about the theme and nothing else.
        focus = typical[sentences] / np.sqrt(n_terms[sentences])
        order = np.lexsort((-scores[sentences], -focus))
        chosen.append(_well_supported(cluster, sentences[order[:_FINALISTS]].tolist(), n_rows))
    return np.array(chosen, np.int64)


def _well_supported(cluster: Cluster, finalists: list[int], n_rows: int) -> int:
    """The first that half of the theme's rows support, which one that denies it never is."""
    support = {}
    for sentence in finalists:
        support[sentence] = len(supporting_documents(cluster, sentence))
        if 2 * support[sentence] >= n_rows:
            break
    return max(finalists, key=lambda sentence: support.get(sentence, 0))
