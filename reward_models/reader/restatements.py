"""The sentences of other documents that state a sentence's claim. In doubt, one is left out.

The thresholds were chosen on labelled pairs. `relis experiment support` measures them.
"""

import numpy as np

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.cluster import Cluster
from relis_gym.data.layout import layout
from relis_gym.grouping.counting import is_row
from relis_gym.meaning.claims import Relation, compare, swaps_a_word
from relis_gym.meaning.terms import sentence_stems
from relis_gym.meaning.word_vectors import LANGUAGE
from relis_gym.reward_models.reader.comparison import chances
from relis_gym.reward_models.reader.pairs.features import held_shares
from relis_gym.reward_models.reader.pairs.network import SAME
from relis_gym.reward_models.reader.pairs.subjects import open_with_other_names
from relis_gym.reward_models.reader.pairs.tokens import NAME, OPPOSITE, WORD, differences, tokens_of
from relis_gym.support.arrays import Bags, Bools, Ints
from relis_gym.text.words import find_tokens, fold

_FEWEST_WORDS = 6  # of content: "Passed 7-0" is said of many motions
_SHARED_STEMS = 0.5  # of the sentence's, without which another is not even read
_HELD = 0.85  # of the sentence's content, in the same words or like ones
_SAME_FACT = 0.7  # the comparison's chance


def restatements(cluster: Cluster, sentence: int) -> Ints:
    """Those that restate this sentence, in rising order. Rows and prose are kept apart."""
    others = _candidates(cluster, sentence)
    if not len(others):
        return others
    is_copy = cluster.first_copy[others] == cluster.first_copy[sentence]
    # A row is one voice, however little it says.
    in_rows = is_row(cluster)[cluster.document_of[sentence]]
    kinds = _token_kinds(cluster, sentence)
    if np.isin(kinds, (WORD, OPPOSITE, NAME)).sum() < _FEWEST_WORDS:
        return others[is_copy & in_rows]

    is_english = cluster.language == LANGUAGE
    reworded = _rewordings(cluster, sentence, others[~is_copy & is_english])
    found = np.union1d(others[is_copy], reworded)
    # Elsewhere a capital need not mark a name.
    names_its_subject = is_english and NAME in kinds
    if in_rows or names_its_subject:
        return found
    return found[_share_its_setting(cluster, sentence, found)]


def _candidates(cluster: Cluster, sentence: int) -> Ints:
    own = sentence_stems(cluster).take(np.array([sentence])).item
    others, shared = np.unique(_holders(cluster).take(own).item, return_counts=True)
    others = others[shared >= _SHARED_STEMS * len(own)]
    document = cluster.document_of[sentence]
    documents = cluster.document_of[others]
    in_rows = is_row(cluster)[documents]
    # A heading claims nothing, and a reply does not say what it only quotes.
    places = layout(cluster)
    is_said = places.prose[others] | places.table_row[others] | in_rows
    return others[(documents != document) & (in_rows == is_row(cluster)[document]) & is_said]


@once_per_cluster
def _holders(cluster: Cluster) -> Bags:
    return sentence_stems(cluster).transposed(len(cluster.ngrams.stems))


def _token_kinds(cluster: Cluster, sentence: int) -> Ints:
    start, _, kind = tokens_of(cluster)
    return kind[start[sentence] : start[sentence + 1]]


def _rewordings(cluster: Cluster, sentence: int, others: Ints) -> Ints:
    """Those that hold all its names and figures and most of its words, and tell the same fact."""
    own = np.full(len(others), sentence)
    _, held = held_shares(cluster, own, others)
    lacking = differences(cluster, own, others).lacking[:, 0, NAME:].sum(axis=1)
    pairs = np.column_stack([own, others])[(held >= _HELD) & (lacking == 0)]
    if not len(pairs):
        return others[:0]
    others = pairs[chances(cluster, pairs)[:, SAME] >= _SAME_FACT, 1]

    def agrees(other: int) -> bool:
        texts = cluster.sentences[sentence].text, cluster.sentences[other].text, cluster.language
        return compare(*texts) is Relation.AGREES and not swaps_a_word(*texts)

    return others[np.fromiter(map(agrees, others.tolist()), bool, len(others))]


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
