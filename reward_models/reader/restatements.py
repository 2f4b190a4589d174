"""The sentences of other documents that state a sentence's claim. In doubt, one is left out.

Only copies count. Even close rewordings were right less than nine times in ten, since lists of
those present and stock phrases recur from one meeting or quarter to the next.
"""

import numpy as np

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.cluster import Cluster
from relis_gym.data.layout import layout
from relis_gym.grouping.counting import is_row
from relis_gym.meaning.word_vectors import LANGUAGE
from relis_gym.reward_models.reader.pairs.subjects import open_with_other_names
from relis_gym.reward_models.reader.pairs.tokens import NAME, OPPOSITE, WORD, tokens_of
from relis_gym.support.arrays import Bools, Ints
from relis_gym.text.words import find_tokens, fold

_FEWEST_WORDS = 6  # of content: "Passed 7-0" is said of many motions


def restatements(cluster: Cluster, sentence: int) -> Ints:
    """Those that restate this sentence, in rising order. Rows and prose are kept apart."""
    copies = _copies(cluster, sentence)
    # A row is one voice, however little it says.
    if not len(copies) or is_row(cluster)[cluster.document_of[sentence]]:
        return copies
    kinds = _token_kinds(cluster, sentence)
    if np.isin(kinds, (WORD, OPPOSITE, NAME)).sum() < _FEWEST_WORDS:
        return copies[:0]
    if cluster.language == LANGUAGE and NAME in kinds:  # elsewhere a capital need not mark a name
        return copies
    return copies[_share_its_setting(cluster, sentence, copies)]


def _copies(cluster: Cluster, sentence: int) -> Ints:
    others = np.flatnonzero(cluster.first_copy == cluster.first_copy[sentence])
    document = cluster.document_of[sentence]
    documents = cluster.document_of[others]
    in_rows = is_row(cluster)[documents]
    # A heading claims nothing, and a reply does not say what it only quotes.
    places = layout(cluster)
    is_said = places.prose[others] | places.table_row[others] | in_rows
    return others[(documents != document) & (in_rows == is_row(cluster)[document]) & is_said]


def _token_kinds(cluster: Cluster, sentence: int) -> Ints:
    start, _, kind = tokens_of(cluster)
    return kind[start[sentence] : start[sentence + 1]]


def _share_its_setting(cluster: Cluster, sentence: int, others: Ints) -> Bools:
    """A sentence that names nobody is about whatever its title, heading and opening name."""
    document = int(cluster.document_of[sentence])
    sections = layout(cluster).section
    ours = _label_words(cluster, document, int(sections[sentence]))

    def shares(other: int, section: int) -> bool:
        theirs = _label_words(cluster, other, section)
        labels_agree = ours <= theirs or theirs <= ours
        return labels_agree and not open_with_other_names(cluster, document, other)

    places = cluster.document_of[others].tolist(), sections[others].tolist()
    return np.fromiter(map(shares, *places), bool, len(others))


@once_per_cluster
def _label_words(cluster: Cluster, document: int, section: int) -> frozenset[str]:
    title = cluster.documents[document].title or ""
    return frozenset(find_tokens(fold(f"{title} {layout(cluster).headings[section]}")))
