"""Why TCSum falls short of its published row: change one thing at a time.

Each development split is tested after training on the other.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.experiments.harness.experiment import Experiment
from relis_gym.experiments.harness.methods import ROUGE_METRICS, Method
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import Row, Table, comparison
from relis_gym.support import extras
from relis_gym.support.arrays import Floats, z_scores
from relis_gym.support.errors import RelisError
from relis_gym.task import Task

extras.require("neural", "this experiment")

from relis_gym.agents.papers.rankers import (  # noqa: E402
    SentenceRanker,
    best_new_sentences,
    rewards_per_word,
    standardised,
    surface_features,
)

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


def _ranker(name: str, **settings: Any) -> Trainer:
    @lru_cache(maxsize=4)  # several variants use each
    def train(setup: Setup, training: tuple[Cluster, ...], seed: int) -> Scorer:
        agent = Method(agent=name, settings=settings).agent_for(setup, training, seed)
        assert isinstance(agent, SentenceRanker)
        return agent.sentence_scores

    return train


_tcsum, _tcsum_minus, _srsum = map(_ranker, ("tcsum", "tcsum-minus", "srsum"))
_plain = _ranker("tcsum-minus", plain_encoder=True, rate=0.1, epochs=4)
# The scorers of a row, whose z-scores are added.
VARIANTS: dict[str, tuple[Trainer, ...]] = {
    "Random scores": (_random,),
    "TCSum": (_tcsum,),
    "TCSum, encoder tuned": (_ranker("tcsum", tune_encoder=True),),
    "TCSum, plain encoder": (_ranker("tcsum", plain_encoder=True, rate=0.1),),
    "TCSum, 30 epochs": (_ranker("tcsum", epochs=30),),
    "TCSum + surface features": (_tcsum, _surface),
    "TCSum⁻": (_tcsum_minus,),
    "TCSum⁻, plain encoder": (_plain,),
    "TCSum⁻ + surface features": (_tcsum_minus, _surface),
    "Surface features alone": (_surface,),
    "SRSum": (_srsum,),
    "True scores (reads the references)": (_oracle,),
}


def _cells(setup: Setup, seeds: range) -> list[Row]:
    splits = [split for split in setup.tested if split in setup.development]
    if not splits or len(setup.development) < 2:
        raise RelisError("this experiment needs two splits besides DUC 2004, and never tests that")
    return [
        {"method": label, "split": split, "seed": seed}
        for split in splits
        for seed in seeds
        for label in VARIANTS
    ]


def _run(setup: Setup, method: str, split: str, seed: int) -> Iterator[Row]:
    training = tuple(setup.training(split, among=setup.development))
    scorers = [train(setup, training, seed) for train in VARIANTS[method]]
    for cluster in setup.splits[split]:
        scores = np.sum([z_scores(score(cluster)) for score in scorers], axis=0)
        summary = best_new_sentences(Task.create(cluster, "js"), scores)
        yield {"cluster": cluster.id, **setup.rouge(cluster.text(summary), cluster)}


def _report(rows: list[Row], out: Path) -> list[Table]:
    return comparison("Sentence rankers", rows, ROUGE_METRICS, against="TCSum⁻")


RANKERS_GAP = Experiment(_cells, _run, _report, seeds=1)
