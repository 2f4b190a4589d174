"""Fit the concepts model, stage by stage, to the share of references that hold each cell."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from relis_gym.reward_models.concepts.evidence import Evidence
from relis_gym.reward_models.concepts.features import LANGUAGE_BOUND, Features, sentence_targets
from relis_gym.reward_models.concepts.lessons import Lesson, varied
from relis_gym.reward_models.concepts.lexicon import Entries
from relis_gym.reward_models.concepts.model import (
    BANDS,
    ConceptsModel,
    Scorer,
    likely_grams,
    rough_log_shares,
)
from relis_gym.reward_models.concepts.regression import Examples
from relis_gym.support.arrays import Floats, Ints, one_thread
from relis_gym.support.progress import track

_AS_NEW_STYLE = 0.12  # of the lessons, which teach what to do with a genre that was never counted
_SENTENCES_PER_LESSON = 250
_GRAMS_PER_LESSON = 200  # besides those that a reference holds, for the rough network
_PORTABLE_LESSONS = 1500


@dataclass(frozen=True, kw_only=True)
class ConceptSettings:
    members: int = 4
    portable_members: int = 2
    hidden: tuple[int, ...] = (64, 32)
    epochs: int = 4
    decay: float = 3e-3  # the L2 penalty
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
    lengths = min(x.words for x in lessons), max(x.words for x in lessons)
    if settings.subsets:
        lessons = _with_variations(lessons, evidence.style, rng)

    native = [
        _case(x, evidence.entries(x, as_new_style=rng.random() < _AS_NEW_STYLE))
        for x in track(lessons, "features")
        if x.cluster.language == language
    ]
    scorer = _fit_scorer(native, settings, rng)
    del native
    if not settings.portable_members:
        return ConceptsModel(scorer, scorer, evidence.lexicon(), lengths), evidence
    # The weightiest lessons, and all those in other languages.
    ranked = sorted(
        lessons, key=lambda x: (x.cluster.language == language, -x.weight * rng.random())
    )
    portable = [_case(x, None) for x in track(ranked[:_PORTABLE_LESSONS], "features")]
    without = (*settings.without, *LANGUAGE_BOUND)
    settings = replace(settings, members=settings.portable_members, without=without)
    model = ConceptsModel(scorer, _fit_scorer(portable, settings, rng), evidence.lexicon(), lengths)
    return model, evidence


def _balanced(lessons: Sequence[Lesson], style: dict[int, int]) -> list[Lesson]:
    """A style with four times the reference words of another counts only twice as much."""
    mass: dict[int | None, float] = defaultdict(float)
    for lesson in lessons:
        mass[style.get(lesson.source)] += lesson.weight * lesson.words
    most = max(mass.values())
    boost = {name: min(np.sqrt(most / total), 3) for name, total in mass.items()}
    return [replace(x, weight=x.weight * boost[style.get(x.source)]) for x in lessons]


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


def _fit_scorer(cases: list[_Case], settings: ConceptSettings, rng: np.random.Generator) -> Scorer:
    examples = Examples(settings.without)
    for case in track(cases, "sentences"):
        features = case.features
        kept = case.targets_of(np.arange(len(features.cluster.ngrams)))[:, 0]
        targets = sentence_targets(features.cluster, kept)
        interest = (targets[:, -1] + 0.03) * features.weight
        rows, weights = _sample(_SENTENCES_PER_LESSON * interest / interest.sum() + 1e-9, rng)
        columns = {name: values[rows] for name, values in features.sentence.items()}
        # A long sentence's shares are known better than a short one's.
        weights *= case.weight * features.weight[rows] * np.exp(columns["sentence length"])
        examples.add(columns, features.whole, targets[rows], weights)
    sentences = examples.fit(
        settings.hidden, min(2, settings.members), settings.epochs, settings.decay, rng
    )

    for case in track(cases, "grams"):
        features = case.features
        with one_thread():
            features.take_scores(sentences.outputs(features.sentence, features.whole))
        interest = features.promise() ** 0.7
        chances = _GRAMS_PER_LESSON * interest / interest.sum()
        chances[case.held] = np.maximum(chances[case.held], 0.5)
        grams, weights = _sample(chances, rng)
        targets = case.targets_of(grams)[:, :1]
        examples.add(features.rough(grams), features.whole, targets, case.weight * weights)
    rough = examples.fit((24,), 1, 2, settings.decay / 10, rng)

    for case in track(cases, "likely grams"):
        with one_thread():
            log_shares = rough_log_shares(rough, case.features)
        likely = likely_grams(log_shares)
        chances = 0.15 + 4 * np.exp(log_shares[likely]) + case.targets_of(likely)[:, 0] * 2
        rows, weights = _sample(chances * min(1, case.weight), rng)
        columns, targets = case.features.full(likely[rows]), case.targets_of(likely[rows])
        examples.add(columns, case.features.whole, targets, case.weight * weights)
    careful = examples.fit(settings.hidden, settings.members, settings.epochs, settings.decay, rng)
    return Scorer(sentences, rough, careful)
