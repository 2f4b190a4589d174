"""Learn the reader's reward from labels, and set each judgement against the rule that it joins."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from relis_gym.mdp.eligibility import eligibility
from relis_gym.meaning.conflicts import find_conflicts, in_conflict
from relis_gym.reward_models.concepts.profile import profile
from relis_gym.reward_models.legacy.reader.labels import (
    FIGURE,
    FILLER,
    NEITHER,
    REPLACES,
    ROLES,
    UNLABELLED,
    Labelled,
)
from relis_gym.reward_models.legacy.reader.model import ReaderModel
from relis_gym.reward_models.legacy.reader.present import LIKELY
from relis_gym.reward_models.legacy.reader.training import HeldOut, fit_heads
from relis_gym.reward_models.registry import stored_reward
from relis_gym.support.arrays import Bools


class Accuracy(NamedTuple):
    precision: float
    recall: float
    f1: float

    @classmethod
    def of(cls, truth: Bools, said: Bools) -> "Accuracy":
        right, n_true, n_said = int((truth & said).sum()), int(truth.sum()), int(said.sum())
        f1 = 2 * right / max(n_true + n_said, 1)
        return cls(right / max(n_said, 1), right / max(n_true, 1), f1)


class Comparison(NamedTuple):
    judgement: str
    truth: Bools
    learnt: Bools
    rule: Bools | None  # None where no rule makes this judgement


def fit_reader(
    labelled: Sequence[Labelled], *, from_scratch: bool = False
) -> tuple[ReaderModel, HeldOut]:
    """Unless `from_scratch`, the labels revise the shipped model, so a few of them will do."""
    shipped = None if from_scratch else stored_reward("reader-v1")
    start = (shipped.of_sentences, shipped.of_pairs) if isinstance(shipped, ReaderModel) else None
    of_sentences, of_pairs, held_out = fit_heads(labelled, start)
    return ReaderModel(of_sentences, of_pairs), held_out


def comparisons(labelled: Sequence[Labelled], held_out: HeldOut) -> Iterator[Comparison]:
    """Each judgement that some label affirms."""
    of_sentences = [_with_rules(own, *label) for own in labelled for label in own.sentences]
    role, alone, unusable, leans, changes = np.array(of_sentences, int).reshape(-1, 5).T
    rules = {FILLER: unusable > 0, FIGURE: changes > 0}
    has_role, is_judged = role != UNLABELLED, alone != UNLABELLED
    found = [
        Comparison(
            name,
            (role == number)[has_role],
            (held_out.role.argmax(axis=1) == number)[has_role],
            rules[number][has_role] if number in rules else None,
        )
        for number, name in enumerate(ROLES)
    ]
    dependence = alone == 0, held_out.alone < LIKELY, (unusable | leans) > 0
    found.append(Comparison("does not stand alone", *(x[is_judged] for x in dependence)))

    relation = np.array([label for own in labelled for _, _, label in own.pairs], int)
    retells = np.array([edge for own in labelled for edge in _retellings(own)], bool)
    clashes = np.maximum(held_out.same, held_out.replaces) > LIKELY
    found.append(Comparison("same or replaces", relation != NEITHER, clashes, retells))
    found.append(Comparison("replaces", relation == REPLACES, held_out.replaces > LIKELY, None))
    return (comparison for comparison in found if comparison.truth.any())


def _with_rules(labelled: Labelled, index: int, role: int, alone: int) -> tuple[int, ...]:
    by_rule, columns = eligibility(labelled.cluster), profile(labelled.cluster).sentence
    changes = int(columns["reports a change"][index])
    return role, alone, not by_rule.eligible[index], by_rule.leans[index], changes


def _retellings(labelled: Labelled) -> list[bool]:
    graph = find_conflicts(labelled.cluster)
    return [in_conflict(graph, first, second) for first, second, _ in labelled.pairs]
