"""The scorer's part of the reward, in coverage form.

    U(y) = sum over s in y of (value(s) - stake(s) P(faulty) - effort(s))
         + some of `concepts-v2`, which pays for what documents share, and once for a repeated word
         + a bonus for each large subject of a folder that y tells of

A sentence's value rises with the chance that the best summary holds it, and that a good one could.
Its stake is what the reader loses if it has a fault. The effort of reading it grows with its
length, and ends a summary once no sentence is worth that.
"""

from typing import NamedTuple

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.data.request import DEFAULT_WORDS
from relis_gym.grouping.parts import Part, members
from relis_gym.grouping.topics import topic_numbers
from relis_gym.mdp.eligibility import Mask, eligibility
from relis_gym.mdp.reward import Coverage
from relis_gym.reward_models.combinations import SummedCoverage
from relis_gym.reward_models.pairs.comparison import corrections, repeats, updates
from relis_gym.reward_models.pairs.news import news
from relis_gym.reward_models.sentence_scorer.networks import FAULTY, SUMMARY, USEFUL
from relis_gym.reward_models.sentence_scorer.scorer import (
    WORDS_READ,
    Scorer,
    Scores,
    concept_gains,
    concepts,
    excerpt,
)
from relis_gym.support.arrays import Bags, Bools, Floats, Ints

_MOST_SUBJECTS = 8  # so each holds an eighth of the documents
_FEWEST_WORDS = 100  # shorter texts share too few words to tell whether they share a subject


def subjects(cluster: Cluster) -> tuple[list[Part], list[Part]]:
    """The large subjects if there are several, and whatever else there is as one part.

    They are read one at a time, since each training input has one subject.
    """
    everything = np.arange(len(cluster.documents))
    words = np.bincount(cluster.document_of, cluster.lengths, len(everything))
    topics = members(topic_numbers(cluster, join_strays=False)) if len(everything) > 1 else []
    large = [
        own
        for own in topics
        if _MOST_SUBJECTS * len(own) >= len(everything) and words[own].sum() >= _FEWEST_WORDS
    ]
    if len(large) < 2:
        return [], [Part.of(cluster, everything)]
    rest = np.setdiff1d(np.flatnonzero(words), np.concatenate(large))
    return [Part.of(cluster, own) for own in large], [Part.of(cluster, rest)] if len(rest) else []


_UNIT = 0.2  # a top sentence's value, so that a summary scores about as under `concepts-v2`
_USUAL_SENTENCE = 20  # words
_BUDGETS_READ = 3  # at least
_LEAST_READ = 600  # words of each subject
_TOP = 3  # sentences, whose mean value is the unit
_MAIN = 0.7  # the value from which a sentence can stand for its subject
_MOST_DOCUMENTS = 10  # that add to the weight of concepts
_FEW_DROPPED = 20  # sentences, which leave the reward as it is
_MOST_COMPARED = 600  # sentences


class Settings(NamedTuple):
    """Chosen on the development corpora. Amounts are shares of a top sentence's value."""

    useful: float = 0.8  # P(useful) for a sentence of the usual length, beside P(summary)
    sharpness: float = 1.75  # a power, so that one main point outweighs two lesser ones
    concepts: float = 0.3  # for the sentence that `concepts-v2` likes best, for each document
    sentence_cost: float = 0.2
    word_cost: float = 0.05  # for a sentence of the usual length
    fault_cost: float = 0.1
    fault_share: float = 0.3  # of its own value, which a faulty sentence loses too
    subject: float = 1.0
    change: float = 1.0  # for a sentence that changes, or is added to, a known text


class Table(NamedTuple):
    """The table, and what the judge needs to revise it."""

    coverage: Coverage
    scores: Scores
    stakes: Floats  # (sentences,)
    expected_faults: Floats  # (sentences,) as the table has counted them


def make_table(cluster: Cluster, words: int, scorer: Scorer, settings: Settings) -> Table:
    """The reward for a plain summary of so many words."""
    told = news(cluster)
    is_change = told.edits.copy()
    is_change[list(told.replaces)] = True
    novelty = 1 - told.known
    if len(drop := list(cluster.request.drop)) > _FEW_DROPPED:
        novelty[drop] = 0  # so that other sentences are read in their place

    large, rest = subjects(cluster)
    parts = [*large, *rest]
    words_read = max(max(WORDS_READ, _BUDGETS_READ * words) // len(parts), _LEAST_READ)
    read = [_read(part, scorer, words_read, novelty + is_change) for part in parts]
    scores = _joined(read)

    values = settings.change * is_change
    for own in read:
        values[own.sentences] += _values(cluster, own, settings, novelty[own.sentences])
    best = np.sort(scores.sentences[np.argsort(-values[scores.sentences])[:_MOST_COMPARED]])
    same = repeats(cluster, best)
    old, new = np.vstack([corrections(cluster, best), updates(cluster, same)]).T
    np.maximum.at(values, new, values[old])  # a fact matters as much as the one that it replaces

    faults = np.ones(len(values))  # nothing speaks for a sentence that was not read
    faults[scores.sentences] = scores.chance(FAULTY)
    haste = min(DEFAULT_WORDS / words, 1)  # whoever asks for more will read lesser sentences
    stakes = _UNIT * (haste * settings.fault_cost + settings.fault_share * values)
    effort = settings.sentence_cost + settings.word_cost * cluster.lengths / _USUAL_SENTENCE
    costs = stakes * faults + _UNIT * haste * effort
    costs[is_change] = stakes[is_change] = 0  # a change is told however it reads

    documents = min(len(cluster.documents) / len(parts), _MOST_DOCUMENTS)
    weight = _UNIT * settings.concepts * documents / (concept_gains(cluster).max() or 1)
    costs += weight * concept_gains(cluster) * told.known  # known words earn nothing

    of_subjects = [own.sentences[values[own.sentences] >= _MAIN] for own in read[: len(large)]]
    own_table = _own_grams(_UNIT * values, costs, of_subjects, _UNIT * settings.subject)
    coverage = SummedCoverage([(1.0, own_table), (weight, concepts(cluster))])
    coverage.for_readers = True
    # If all is likely to be known, whatever is in doubt is told.
    barred = (told.is_known if told.is_retold.all() else told.is_retold).copy()
    barred[old] = True
    coverage.mask = _mask(cluster, scores.sentences, barred, told.edits)
    coverage.conflicts = same[~told.edits[same].all(axis=1)]  # two changed clauses are both news
    coverage.priority = (told.edits & ~barred).astype(np.int32)
    return Table(coverage, scores, stakes, faults)


def _read(part: Part, scorer: Scorer, words: int, wanted: Floats) -> Scores:
    scores = scorer(part.cluster, excerpt(part.cluster, words, wanted[part.sentences]))
    return scores._replace(sentences=part.sentences[scores.sentences])


def _joined(parts: list[Scores]) -> Scores:
    sentences, states, logits = map(np.concatenate, zip(*parts, strict=True))
    order = sentences.argsort()
    return Scores(sentences[order], states[order], logits[order])


def _values(cluster: Cluster, scores: Scores, settings: Settings, novelty: Floats) -> Floats:
    """The chances are lower the longer the input, so they count in proportion to the best."""
    size = np.sqrt(cluster.lengths[scores.sentences] / _USUAL_SENTENCE)
    merit = scores.chance(SUMMARY) + settings.useful * scores.chance(USEFUL) * size
    values = novelty * merit**settings.sharpness
    return values / (np.sort(values)[-_TOP:].mean() or 1)


def _own_grams(values: Floats, costs: Floats, subjects: list[Ints], bonus: float) -> Coverage:
    """Each sentence of any value holds a gram of its own, and a main one that of its subject."""
    valued = np.flatnonzero(values)
    holders = np.concatenate([valued, *subjects])
    of_subjects = [np.full(len(own), len(valued) + at) for at, own in enumerate(subjects)]
    grams = np.concatenate([np.arange(len(valued)), *of_subjects])
    gains = np.append(values[valued], np.full(len(subjects), bonus))
    return Coverage(Bags.of(holders, grams, len(values)), np.ones(len(gains), int), gains, costs)


def _mask(cluster: Cluster, read: Ints, barred: Bools, is_edit: Bools) -> Mask:
    """Any sentence that was read or edited may be used, unless it is known or outdated."""
    was_read = np.isin(np.arange(len(barred)), read)
    # The one surface rule that still pays: what points back comes with the sentence before it.
    needs_context = eligibility(cluster).needs_context & np.roll(was_read & ~barred, 1) & ~is_edit
    return Mask((was_read | is_edit) & ~barred, needs_context)
