"""Why TCSum and SRSum fall short of their published rows: change one thing at a time.

Each development split is tested after training on the other.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.experiments.harness.methods import ROUGE_METRICS, Method
from relis_gym.experiments.harness.setup import Setup, words_of
from relis_gym.experiments.harness.tables import Row, Table, comparison
from relis_gym.support import extras
from relis_gym.support.arrays import Floats, z_scores
from relis_gym.support.errors import RelisError
from relis_gym.task import Task

extras.require("neural", "this experiment")

from relis_gym.agents.papers.sentence_ranking import (  # noqa: E402
    SentenceRanker,
    best_new_sentences,
    rewards_per_word,
    standardised,
    surface_features,
)

SEEDS = 1

Scorer = Callable[[Cluster], Floats]
Trainer = Callable[[Setup, tuple[Cluster, ...], int], Scorer]


def _truth(cluster: Cluster) -> Floats:
    return z_scores(rewards_per_word(Task.create(cluster, "rouge")))


def _oracle(setup: Setup, training: tuple[Cluster, ...], seed: int) -> Scorer:
    return _truth


def _random(setup: Setup, training: tuple[Cluster, ...], seed: int) -> Scorer:
    rng = np.random.default_rng(seed)
    return lambda cluster: rng.random(len(cluster.sentences))


def _surface(setup: Setup, training: tuple[Cluster, ...], seed: int) -> Scorer:
    """Least squares on position, frequency and document frequency."""
    features = np.vstack([standardised(surface_features(cluster)) for cluster in training])
    weights = np.linalg.lstsq(features, np.concatenate(list(map(_truth, training))))[0]
    return lambda cluster: standardised(surface_features(cluster)) @ weights


def _ranker(name: str) -> Trainer:
    @lru_cache(maxsize=4)  # several variants use each
    def train(setup: Setup, training: tuple[Cluster, ...], seed: int) -> Scorer:
        agent = Method(agent=name).agent_for(setup, training, seed)
        assert isinstance(agent, SentenceRanker)
        return agent.sentence_scores

    return train


class Variant(NamedTuple):
    scorers: tuple[Trainer, ...]  # whose z-scores are added
    half_the_training: bool = False
    overruns: bool = False  # the last sentence may pass the limit, and ROUGE cuts it there


_tcsum, _tcsum_minus, _srsum = map(_ranker, ("tcsum", "tcsum-minus", "srsum"))
VARIANTS = {
    "Random scores": Variant((_random,)),
    "TCSum": Variant((_tcsum,)),
    "TCSum + surface features": Variant((_tcsum, _surface)),
    "TCSum⁻": Variant((_tcsum_minus,)),
    "TCSum⁻, half the training clusters": Variant((_tcsum_minus,), half_the_training=True),
    "TCSum⁻, last sentence cut": Variant((_tcsum_minus,), overruns=True),
    "TCSum⁻ + surface features": Variant((_tcsum_minus, _surface)),
    "Surface features alone": Variant((_surface,)),
    "SRSum": Variant((_srsum,)),
    "SRSum, half the training clusters": Variant((_srsum,), half_the_training=True),
    "SRSum, last sentence cut": Variant((_srsum,), overruns=True),
    "True scores (reads the references)": Variant((_oracle,)),
}


def cells(setup: Setup, seeds: range) -> list[Row]:
    splits = [split for split in setup.tested if split in setup.development]
    if not splits or len(setup.development) < 2:
        raise RelisError("this experiment needs two splits besides DUC 2004, and never tests that")
    return [
        {"method": label, "split": split, "seed": seed}
        for split in splits
        for seed in seeds
        for label in VARIANTS
    ]


def run(setup: Setup, method: str, split: str, seed: int) -> Iterator[Row]:
    variant, training = VARIANTS[method], tuple(setup.training(split, among=setup.development))
    if variant.half_the_training:
        training = training[::2]
    scorers = [train(setup, training, seed) for train in variant.scorers]
    for cluster in setup.splits[split]:
        scores = np.sum([z_scores(score(cluster)) for score in scorers], axis=0)
        room = words_of(cluster) * (2 if variant.overruns else 1)
        summary = best_new_sentences(Task.create(cluster, "js", words=room), scores)
        yield {"cluster": cluster.id, **setup.rouge(cluster.text(summary), cluster)}


def report(rows: list[Row], out: Path) -> list[Table]:
    return comparison("Sentence rankers", rows, ROUGE_METRICS, against="Surface features alone")
