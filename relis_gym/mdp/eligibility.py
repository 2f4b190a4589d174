"""Which sentences a reader can understand in a summary, given where they stand."""

import re
from typing import NamedTuple

import numpy as np

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.cluster import Cluster
from relis_gym.data.layout import layout, timeline
from relis_gym.support.arrays import Bools, Floats, Ints
from relis_gym.text.languages import stop_words
from relis_gym.text.readability import FEWEST_WORDS, Standing, first_word, standing, stands_alone
from relis_gym.text.speakers import is_idle_talk, spoken_words
from relis_gym.text.words import count_words

# Chains of sentences, in which each but the first leans on the one before it.
#
# `needs[s]` counts the sentences of its chain that come before s, so they are s − needs[s] .. s −
# 1.


def count_needs(leans: Bools) -> Ints:
    index = np.arange(len(leans), dtype=np.int32)
    return index - np.maximum.accumulate(np.where(leans, 0, index))


def with_needed(values: Floats | Ints | Bools, needs: Ints) -> Floats:
    """Each sentence's value, plus those of the sentences that it needs."""
    totals = values.astype(float)
    (leaning,) = needs.nonzero()
    if len(leaning):
        before = totals.cumsum() - totals
        totals[leaning] += before[leaning] - before[leaning - needs[leaning]]
    return totals


def unbroken(eligible: Bools, needs: Ints) -> Bools:
    """The eligible sentences that need no ineligible one."""
    return with_needed(~eligible, needs) == 0


def bring_needed(
    keep: Ints, leans: Bools, eligible: Bools, cost: Ints, budget: int
) -> tuple[Ints, Bools]:
    """`keep` with the sentences that it needs, and `leans` less those that must go without."""
    held = np.zeros(len(leans), bool)
    leans = leans.copy()
    held[keep] = True
    for sentence in keep[leans[keep]]:
        first = sentence
        while leans[first] and not held[first - 1]:
            first -= 1
        missing = slice(first, sentence)
        if eligible[missing].all() and cost[held].sum() + cost[missing].sum() <= budget:
            held[missing] = True
        else:
            leans[sentence] = False
    return np.flatnonzero(held).astype(np.int32), leans


_LONGEST_NOTE = 250  # words in a short text, such as a review or a message
_DEFINITION = re.compile(r"\S+ is an? ")
_FEWEST_TO_DEFINE = 5  # words


class Eligibility(NamedTuple):
    eligible: Bools  # (sentences,)
    leans: Bools  # (sentences,) eligible only together with the sentence before it


@once_per_cluster
def eligibility(cluster: Cluster) -> Eligibility:
    places = layout(cluster)
    in_note = _in_note(cluster)
    standings = _standings(cluster).copy()
    standings[~places.prose] = Standing.UNUSABLE
    may_open_note = (standings == Standing.SLIGHT) | _takes_its_subject_for_granted(cluster)
    standings[in_note & places.opens_section & may_open_note] = Standing.ALONE
    standings[in_note & (standings == Standing.QUESTION)] = Standing.ALONE
    standings[_whole_though_slight(cluster, standings)] = Standing.ALONE
    standings[places.opens_paragraph & (standings == Standing.SLIGHT)] = Standing.UNUSABLE
    standings[places.opens_section & (standings != Standing.ALONE)] = Standing.UNUSABLE
    unusable = standings == Standing.UNUSABLE
    leans = ~unusable & (standings != Standing.ALONE)
    # A chain of leaning sentences holds for as long as every link does.
    own = np.arange(len(leans))
    broken = np.maximum.accumulate(np.where(unusable, own, -1))
    anchor = np.maximum.accumulate(np.where(leans, 0, own))
    eligible = broken < anchor
    return Eligibility(eligible, leans & eligible)


def _takes_its_subject_for_granted(cluster: Cluster) -> Bools:
    """A review's "It leaks" is of the product. A reply's "That works" is of another message."""
    is_reply = timeline(cluster).in_conversation & (cluster.document_of > 0)
    return (_standings(cluster) == Standing.IMPLICIT) & _in_note(cluster) & ~is_reply


def _in_note(cluster: Cluster) -> Bools:
    document = cluster.document_of
    return np.bincount(document, cluster.lengths)[document] <= _LONGEST_NOTE


def _whole_though_slight(cluster: Cluster, standings: Ints) -> list[int]:
    """Openings that start with a name such as "pandas", or define a thing in a few words."""
    places = layout(cluster)
    language = cluster.language
    follows_an_end = np.roll(standings != Standing.UNUSABLE, 1)
    starts_afresh = places.opens_section | (places.opens_paragraph & follows_an_end)
    is_slight = (standings == Standing.SLIGHT) & (places.speaker == 0)

    def is_whole(index: int) -> bool:
        text = cluster.sentences[index].text
        defines = places.opens_section[index] and _DEFINITION.match(text)
        if cluster.lengths[index] < (_FEWEST_TO_DEFINE if defines else FEWEST_WORDS):
            return False
        goes_on = text[0].islower() and first_word(text) in stop_words(language)
        return not goes_on and stands_alone(text[0].upper() + text[1:], FEWEST_WORDS, language)

    return list(filter(is_whole, np.flatnonzero(starts_afresh & is_slight).tolist()))


@once_per_cluster
def _standings(cluster: Cluster) -> Ints:
    places = layout(cluster)
    language = cluster.language
    # People end a table's cell, like a list item, without a full stop.
    is_row = np.array([document.row is not None for document in cluster.documents])
    ends_document = np.append(cluster.positions[1:] == 1, True)
    informal = places.list_item | (is_row[cluster.document_of] & ends_document)

    def of_speech(text: str) -> Standing:
        said = spoken_words(text)
        if not said or (language == "en" and is_idle_talk(said)):
            return Standing.UNUSABLE
        return standing(said, count_words(said), language)

    is_speech = (places.speaker > 0) & ~informal
    columns = cluster.lengths.tolist(), informal.tolist(), is_speech.tolist()
    return np.array(
        [
            of_speech(s.text) if spoken else standing(s.text, words, language, informal=loose)
            for s, words, loose, spoken in zip(cluster.sentences, *columns, strict=True)
        ],
        np.int8,
    )
