"""What each part of the default is worth: train on one development split, test on the other."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from relis_gym.experiments.harness.methods import (
    CONCEPTS,
    DEFAULT,
    METHODS,
    RANKING_METRICS,
    ROUGE_METRICS,
    both_rows,
)
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import Row, Table, comparison
from relis_gym.reward_models.concepts.lexicon import COLUMNS
from relis_gym.reward_models.concepts.model import ConceptsModel
from relis_gym.reward_models.concepts.training import ConceptSettings
from relis_gym.support.errors import RelisError
from relis_gym.training import train

SEEDS = 2
_CONTEXT = (
    "centrality",
    "top centrality",
    "top likeness to leads",
    "depth",
    "names",
    "attributed",
    "personal",
    "numeric",
    "sentence length",
    "place in sentence",
)
TRAINING = {
    "one network, not four": ConceptSettings(members=1),
    "no sentence context": ConceptSettings(without=_CONTEXT),
    "no lexicon": ConceptSettings(without=COLUMNS),
    "no training on subsets": ConceptSettings(subsets=False),
}
BIGRAM_WEIGHTS = {"bigram weight 1": 1.0, "bigram weight 4": 4.0}
FINE_TUNED, ALL_SENTENCES = "fine-tuned with --loss ce", "--all-sentences"


def cells(setup: Setup, seeds: range) -> list[Row]:
    if len(setup.development) < 2:
        raise RelisError("the ablation needs two splits besides DUC 2004")
    return [{"tested": split, "seed": seed} for split in setup.development for seed in seeds]


def run(setup: Setup, tested: str, seed: int) -> Iterator[Row]:
    seen = setup.training(tested, among=setup.development)
    base = train(seen, seed=seed)
    assert isinstance(base, ConceptsModel)
    rewards = {
        DEFAULT: base,
        **{name: train(seen, seed=seed, settings=settings) for name, settings in TRAINING.items()},
        **{name: replace(base, bigram_weight=weight) for name, weight in BIGRAM_WEIGHTS.items()},
        FINE_TUNED: train(seen, seed=seed, loss="ce"),
        ALL_SENTENCES: base,
    }
    for name, reward in rewards.items():
        method = METHODS[CONCEPTS]._replace(readable=name != ALL_SENTENCES)
        for row in both_rows(setup, setup.splits[tested], reward, method, seed):
            yield {**row, "method": name, "split": tested}


def report(rows: list[Row], out: Path) -> list[Table]:
    return comparison(
        "Ablation", rows, {"rho": RANKING_METRICS["rho"], **ROUGE_METRICS}, against=DEFAULT
    )
