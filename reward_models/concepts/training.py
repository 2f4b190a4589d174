"""Fit the concepts model, stage by stage, to the share of references that hold each cell."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from relis_gym.reward_models.concepts.evidence import Evidence
from relis_gym.reward_models.concepts.gram_features import GramFeatures
from relis_gym.reward_models.concepts.lessons import Lesson, varied
from relis_gym.reward_models.concepts.lexicon import Entries
from relis_gym.reward_models.concepts.model import ConceptsModel
from relis_gym.reward_models.concepts.regression import Design, Examples
from relis_gym.reward_models.concepts.scorer import BANDS, Scorer, likely_grams, rough_log_shares
from relis_gym.reward_models.concepts.sentence_features import (
    LANGUAGE_BOUND,
    Features,
    sentence_targets,
)
from relis_gym.support.arrays import Floats, Ints, one_thread
from relis_gym.support.progress import track

_AS_NEW_STYLE = 0.12  # of the lessons, which teach what to do with a genre that was never counted
_MOST_BOOST = 2
_ONE_DOCUMENT = 0.4  # the weight of such a lesson: they are plentiful, and clusters are scarce
_SENTENCES_PER_LESSON = 250
_ROUGH_HIDDEN = (32,)
_GRAMS_PER_LESSON = 400  # besides those that a reference holds, for the rough network
_PORTABLE_LESSONS = 1000


@dataclass(frozen=True, kw_only=True)
class ConceptSettings:
    members: int = 3
    portable_members: int = 2  # 0 leaves other languages to the networks of the first
    hidden: tuple[int, ...] = (64, 32)
    epochs: int = 4
    decay: float = 0.15  # the L2 penalty
    subsets: bool = True  # also train on the variations that `lessons` makes
    without: tuple[str, ...] = ()  # features left out, for ablations


class _Case(NamedTuple):
    features: Features
    held: Ints  # the grams that a reference holds
    targets: Floats  # (held, bands)
    weight: float

    def targets_of(self, grams: Ints) -> Floats:
        targets = np.zeros((len(self.features.cluster.ngrams), len(BANDS)), np.float32)
        targets[self.held] = self.targets
        return targets[grams]


def fit_concepts(
    lessons: Sequence[Lesson], rng: np.random.Generator, settings: ConceptSettings | None = None
) -> tuple[ConceptsModel, Evidence]:
    settings = settings or ConceptSettings()
    language = Counter(lesson.cluster.language for lesson in lessons).most_common(1)[0][0]
    evidence = Evidence([x for x in lessons if x.cluster.language == language], rng)
    lessons = _balanced(lessons, evidence.style)
    shortest, usual, longest = (
        np.quantile([x.words for x in lessons], [0, 0.5, 1]).astype(int).tolist()
    )
    if settings.subsets:
        lessons = _with_variations(lessons, evidence.style, rng)

    cases = [
        _case(x, evidence.entries(x, as_new_style=rng.random() < _AS_NEW_STYLE))
        for x in track(lessons, "features")
        if x.cluster.language == language
    ]
    native, portable = _fit_scorer(cases, (shortest, longest), settings, rng), None
    if settings.portable_members:
        cases.clear()
        cases = [
            _case(x, None) for x in track(_portable(lessons, language, usual, rng), "features")
        ]
        without = (*settings.without, *LANGUAGE_BOUND)
        settings = replace(settings, members=settings.portable_members, without=without)
        portable = _fit_scorer(cases, (shortest, usual), settings, rng)
    return ConceptsModel(native, portable, evidence.lexicon()), evidence


def _portable(
    lessons: Sequence[Lesson], language: str, usual_words: int, rng: np.random.Generator
) -> list[Lesson]:
    """The lessons in other languages, and the weightiest of the rest.

    Long references are left out: without the lexicon, the networks would tell genres by budget.
    """
    short = [x for x in lessons if x.words <= 1.5 * usual_words] or lessons
    ranked = sorted(short, key=lambda x: (x.cluster.language == language, -x.weight * rng.random()))
    return ranked[:_PORTABLE_LESSONS]


def _balanced(lessons: Sequence[Lesson], style: dict[int, int]) -> list[Lesson]:
    """A style with four times the reference words of another counts only twice as much."""
    mass: dict[int | None, float] = defaultdict(float)
    for lesson in lessons:
        mass[style.get(lesson.source)] += lesson.weight * lesson.words
    most = max(mass.values())
    boost = {name: min(np.sqrt(most / total), _MOST_BOOST) for name, total in mass.items()}

    def factor(lesson: Lesson) -> float:
        several = len(lesson.cluster.documents) > 1
        return boost[style.get(lesson.source)] * (1 if several else _ONE_DOCUMENT)

    return [replace(lesson, weight=lesson.weight * factor(lesson)) for lesson in lessons]


def _with_variations(
    lessons: Sequence[Lesson], style: dict[int, int], rng: np.random.Generator
) -> list[Lesson]:
    def kind(lesson: Lesson) -> tuple[int | None, str]:
        return style.get(lesson.source), lesson.cluster.language

    peers = defaultdict(list)
    for lesson in lessons:
        peers[kind(lesson)].append(lesson)
    return [made for x in track(lessons, "varying") for made in varied(x, peers[kind(x)], rng)]


def _case(lesson: Lesson, entries: Entries | None) -> _Case:
    counts = lesson.reference_counts()
    held = np.flatnonzero(counts.any(axis=0))
    below = np.append(0, BANDS[:-1])
    in_band = (counts[:, held, None] - below).clip(0, BANDS - below) / (BANDS - below)
    features = Features(lesson.cluster, entries, lesson.words)
    return _Case(features, held, in_band.mean(axis=0), lesson.weight)


def _sample(chances: Floats, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Rows drawn with these chances, and the weights that undo the bias."""
    rows = np.flatnonzero(rng.random(len(chances)) < chances)
    return rows, 1 / chances[rows].clip(max=1)


def _fit_scorer(
    cases: list[_Case],
    lengths: tuple[int, int],
    settings: ConceptSettings,
    rng: np.random.Generator,
) -> Scorer:
    """Each stage learns from what the stages before it predict."""
    design = Design(settings.hidden, settings.members, settings.epochs, settings.decay)
    examples = Examples(settings.without)
    with one_thread():
        for case in track(cases, "sentences"):
            _add_sentences(examples, case, rng)
        sentences = examples.fit(design, rng)
        scored = [
            GramFeatures(
                case.features, sentences.outputs(case.features.sentence, case.features.whole)
            )
            for case in track(cases, "scoring sentences")
        ]
        for case, grams in track(zip(cases, scored, strict=True), "grams", len(cases)):
            _add_grams(examples, case, grams, rng)
        rough = examples.fit(design._replace(hidden=_ROUGH_HIDDEN, members=1), rng)
        for case, grams in track(zip(cases, scored, strict=True), "likely grams", len(cases)):
            _add_likely_grams(examples, case, grams, rough_log_shares(rough, grams), rng)
        return Scorer(sentences, rough, examples.fit(design, rng), lengths)


def _add_sentences(examples: Examples, case: _Case, rng: np.random.Generator) -> None:
    features = case.features
    kept = case.targets_of(np.arange(len(features.cluster.ngrams)))[:, 0]
    targets = sentence_targets(features.cluster, kept)
    interest = (targets[:, -1] + 0.03) * features.counts.weight
    rows, weights = _sample(_SENTENCES_PER_LESSON * interest / interest.sum(), rng)
    columns = {name: values[rows] for name, values in features.sentence.items()}
    # A long sentence's shares are known better than a short one's.
    weights *= case.weight * features.counts.weight[rows] * np.exp(columns["sentence length"])
    examples.add(columns, features.whole, targets[rows], weights)


def _add_grams(
    examples: Examples, case: _Case, grams: GramFeatures, rng: np.random.Generator
) -> None:
    interest = grams.promise() ** 0.7
    chances = _GRAMS_PER_LESSON * interest / interest.sum()
    chances[case.held] = np.maximum(chances[case.held], 0.7)
    rows, weights = _sample(chances, rng)
    columns, targets = grams.rough(rows), case.targets_of(rows)[:, :1]
    examples.add(columns, case.features.whole, targets, case.weight * weights)


def _add_likely_grams(
    examples: Examples,
    case: _Case,
    grams: GramFeatures,
    log_shares: Floats,
    rng: np.random.Generator,
) -> None:
    likely = likely_grams(log_shares)
    is_held = case.targets_of(likely)[:, 0] > 0
    chances = 0.15 + 4 * np.exp(log_shares[likely]) + is_held
    rows, weights = _sample(chances * min(1, 1.5 * case.weight), rng)
    columns, targets = grams.full(likely[rows]), case.targets_of(likely[rows])
    examples.add(columns, case.features.whole, targets, case.weight * weights)
