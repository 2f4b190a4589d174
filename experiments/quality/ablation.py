"""What each part of the method is worth: train on one development split, test on the other.

`genres` measures what the query, the known documents and the structure are worth.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from relis_gym.experiments.harness.experiment import Experiment
from relis_gym.experiments.harness.methods import (
    CONCEPTS,
    CONCEPTS_NOTE,
    METHODS,
    RANKING_METRICS,
    ROUGE_METRICS,
    both_rows,
)
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import Row, Table, comparison
from relis_gym.reward_models.concepts.model import Boosts, ConceptsModel
from relis_gym.reward_models.concepts.training import ConceptSettings
from relis_gym.support.errors import RelisError
from relis_gym.training import train

ALL_SENTENCES = "all sentences"
_NATIVE_ONLY = ConceptSettings(portable_members=0)
# Rows that need a training of their own, with the arguments of `train`.
RETRAINED: dict[str, dict[str, Any]] = {
    "one network a stage, not three": {"settings": replace(_NATIVE_ONLY, members=1)},
    "no variations of the clusters": {"settings": replace(_NATIVE_ONLY, subsets=False)},
    "fine-tuned with --loss ce": {"settings": _NATIVE_ONLY, "loss": "ce"},
}


def cells(setup: Setup, seeds: range) -> list[Row]:
    if len(setup.development) < 2:
        raise RelisError("the ablation needs two splits besides DUC 2004")
    tested = [split for split in setup.development if split in setup.tested]
    return [
        {"method": method, "split": split, "seed": seed}
        for method in (CONCEPTS, *RETRAINED)
        for split in tested
        for seed in seeds
    ]


def _adjusted(model: ConceptsModel) -> dict[str, ConceptsModel]:
    """Rows that share the first one's training."""
    return {
        "no lexicon, as in other languages": replace(
            model, lexicon=replace(model.lexicon, language="")
        ),
        "no boost for results": replace(model, boosts=Boosts(change=1)),
        "bigram weight 1": replace(model, bigram_weight=1.0),
        "bigram weight 4": replace(model, bigram_weight=4.0),
        ALL_SENTENCES: model,
    }


def run(setup: Setup, method: str, split: str, seed: int) -> Iterator[Row]:
    seen = setup.training(split, among=setup.development)
    model = train(seen, seed=seed, **RETRAINED.get(method, {}))
    assert isinstance(model, ConceptsModel)
    for name, reward in {method: model, **(_adjusted(model) if method == CONCEPTS else {})}.items():
        system = METHODS[CONCEPTS]._replace(readable=name != ALL_SENTENCES)
        for row in both_rows(setup, setup.splits[split], reward, system, seed):
            yield row | {"method": name}


def report(rows: list[Row], out: Path) -> list[Table]:
    metrics = {"rho": RANKING_METRICS["rho"], **ROUGE_METRICS}
    return comparison("Ablation", rows, metrics, against=CONCEPTS, note=CONCEPTS_NOTE)


ABLATION = Experiment(cells, run, report, seeds=1)
