"""One sentence to speak for each theme, so that the commonest cannot fill a summary."""

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.grouping.support import supporting_documents
from relis_gym.grouping.themes import Themes, find_themes
from relis_gym.grouping.vectors import UNPLACED, members
from relis_gym.support.arrays import Bools, Floats, Ints

_ON_THEME = 0.5  # of the weight of key words that the theme's most typical sentence holds
_HANDY_WORDS = (5, 25)
_FINALISTS = 6


def typicality(cluster: Cluster, themes: Themes) -> Floats:
    """For each sentence, the weight of its row's theme's key words that it holds."""
    bags = cluster.ngrams.bags
    column = np.full(len(cluster.ngrams), -1)
    column[themes.terms] = np.arange(len(themes.terms))
    # The last row and column are zero, for rows without a theme and for all other grams.
    weights = np.pad(themes.centroids**2 * themes.keys, (0, 1))
    theme_of = themes.labels[cluster.document_of]
    return np.bincount(bags.row, weights[theme_of[bags.row], column[bags.item]], bags.n_rows)


def off_theme(cluster: Cluster) -> Ints:
    """The sentences that stand in a row with a theme, and hold none of its key words."""
    themes = cluster.derived(find_themes)
    if themes is None:
        return np.zeros(0, np.int64)
    has_theme = themes.labels[cluster.document_of] != UNPLACED
    return np.flatnonzero(has_theme & (typicality(cluster, themes) == 0))


def representatives(
    cluster: Cluster, themes: Themes, allowed: Bools, readable: Bools, scores: Floats
) -> Ints:
    """Of each theme's `allowed` sentences, the one that most rows support.

    A terse complaint seldom passes for `readable`, so that is preferred and not required.
    """
    typical, lengths = typicality(cluster, themes), cluster.lengths
    handy = (lengths >= _HANDY_WORDS[0]) & (lengths <= _HANDY_WORDS[1])
    chosen = []
    for sentences in members(themes.labels[cluster.document_of]):
        sentences = sentences[allowed[sentences] & (typical[sentences] > 0)]
        if not len(sentences):
            continue
        sentences = sentences[typical[sentences] >= _ON_THEME * typical[sentences].max()]
        for preferred in (handy, readable):
            if preferred[sentences].any():
                sentences = sentences[preferred[sentences]]
        order = np.lexsort((-scores[sentences] / lengths[sentences], -typical[sentences]))
        finalists = sentences[order[:_FINALISTS]].tolist()
        chosen.append(max(finalists, key=lambda s: len(supporting_documents(cluster, s))))
    return np.array(chosen, np.int64)
