"""Which sentences a reader can understand in a summary, given where they stand.

Sentences that need context form chains. `needs[s]` counts those of its chain that come before s,
so they are s − needs[s] .. s − 1.
"""

import re
from typing import NamedTuple

import numpy as np

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.cluster import Cluster
from relis_gym.data.layout import layout, timeline
from relis_gym.support.arrays import Bools, Floats, Ints
from relis_gym.text.languages import stop_words
from relis_gym.text.readability import (
    FEWEST_WORDS,
    Dependence,
    dependence,
    first_word,
    stands_alone,
)
from relis_gym.text.speakers import is_idle_talk, spoken_words
from relis_gym.text.words import count_words

_LONGEST_NOTE = 250  # words in a short text, such as a review or a message
_DEFINITION = re.compile(r"\S+ is an? ")
_FEWEST_TO_DEFINE = 5  # words


class Mask(NamedTuple):
    """The sentences that a readable summary may hold."""

    eligible: Bools  # (sentences,)
    needs_context: Bools  # (sentences,) eligible only together with the sentence before it


def count_needs(needs_context: Bools) -> Ints:
    """For each sentence, how many of those directly before it a summary must hold too."""
    index = np.arange(len(needs_context), dtype=np.int32)
    return index - np.maximum.accumulate(np.where(needs_context, 0, index))


def with_needed(values: Floats | Ints | Bools, needs: Ints) -> Floats:
    """Each sentence's value, plus those of the sentences that it needs."""
    totals = values.astype(float)
    (dependent,) = needs.nonzero()
    if len(dependent):
        before = totals.cumsum() - totals
        totals[dependent] += before[dependent] - before[dependent - needs[dependent]]
    return totals


def unbroken(eligible: Bools, needs: Ints) -> Bools:
    """The eligible sentences that need no ineligible one."""
    return with_needed(~eligible, needs) == 0


def bring_needed(
    keep: Ints, needs_context: Bools, eligible: Bools, cost: Ints, budget: int
) -> tuple[Ints, Bools]:
    """`keep` with the sentences that it needs. One whose context cannot be had stands alone."""
    held = np.zeros(len(needs_context), bool)
    needs_context = needs_context.copy()
    held[keep] = True
    for sentence in keep[needs_context[keep]]:
        first = sentence
        while needs_context[first] and not held[first - 1]:
            first -= 1
        missing = slice(first, sentence)
        if eligible[missing].all() and cost[held].sum() + cost[missing].sum() <= budget:
            held[missing] = True
        else:
            needs_context[sentence] = False
    return np.flatnonzero(held).astype(np.int32), needs_context


@once_per_cluster
def eligibility(cluster: Cluster) -> Mask:
    """The mask of the surface rules, which judge by a sentence's words and place."""
    places = layout(cluster)
    in_note = _in_note(cluster)
    dependences = _dependences(cluster).copy()
    dependences[~places.prose] = Dependence.UNUSABLE
    may_open_note = (dependences == Dependence.SLIGHT) | _takes_its_subject_for_granted(cluster)
    dependences[in_note & places.opens_section & may_open_note] = Dependence.ALONE
    dependences[in_note & (dependences == Dependence.QUESTION)] = Dependence.ALONE
    dependences[_whole_though_slight(cluster, dependences)] = Dependence.ALONE
    dependences[places.opens_paragraph & (dependences == Dependence.SLIGHT)] = Dependence.UNUSABLE
    dependences[places.opens_section & (dependences != Dependence.ALONE)] = Dependence.UNUSABLE
    unusable = dependences == Dependence.UNUSABLE
    needs_context = ~unusable & (dependences != Dependence.ALONE)
    eligible = unbroken(~unusable, count_needs(needs_context))
    return Mask(eligible, needs_context & eligible)


def _takes_its_subject_for_granted(cluster: Cluster) -> Bools:
    """A review's "It leaks" is of the product. A reply's "That works" is of another message."""
    is_reply = timeline(cluster).in_conversation & (cluster.document_of > 0)
    return (_dependences(cluster) == Dependence.IMPLICIT) & _in_note(cluster) & ~is_reply


def _in_note(cluster: Cluster) -> Bools:
    document = cluster.document_of
    return np.bincount(document, cluster.lengths)[document] <= _LONGEST_NOTE


def _whole_though_slight(cluster: Cluster, dependences: Ints) -> list[int]:
    """Openings that start with a name such as "pandas", or define a thing in a few words."""
    places = layout(cluster)
    language = cluster.language
    follows_an_end = np.roll(dependences != Dependence.UNUSABLE, 1)
    starts_afresh = places.opens_section | (places.opens_paragraph & follows_an_end)
    is_slight = (dependences == Dependence.SLIGHT) & (places.speaker == 0)

    def is_whole(index: int) -> bool:
        text = cluster.sentences[index].text
        defines = places.opens_section[index] and _DEFINITION.match(text)
        if cluster.lengths[index] < (_FEWEST_TO_DEFINE if defines else FEWEST_WORDS):
            return False
        goes_on = text[0].islower() and first_word(text) in stop_words(language)
        return not goes_on and stands_alone(text[0].upper() + text[1:], FEWEST_WORDS, language)

    return list(filter(is_whole, np.flatnonzero(starts_afresh & is_slight).tolist()))


@once_per_cluster
def _dependences(cluster: Cluster) -> Ints:
    places = layout(cluster)
    language = cluster.language
    # People end a table's cell, like a list item, without a full stop.
    is_row = np.array([document.row is not None for document in cluster.documents])
    ends_document = np.append(cluster.positions[1:] == 1, True)
    informal = places.list_item | (is_row[cluster.document_of] & ends_document)

    def of_speech(text: str) -> Dependence:
        said = spoken_words(text)
        if not said or (language == "en" and is_idle_talk(said)):
            return Dependence.UNUSABLE
        return dependence(said, count_words(said), language)

    is_speech = (places.speaker > 0) & ~informal
    columns = cluster.lengths.tolist(), informal.tolist(), is_speech.tolist()
    return np.array(
        [
            of_speech(s.text) if spoken else dependence(s.text, words, language, informal=loose)
            for s, words, loose, spoken in zip(cluster.sentences, *columns, strict=True)
        ],
        np.int8,
    )
