"""Ten-fold cross-validation within one split: DUC'01, as in the paper, unless another is named."""

from collections.abc import Iterator
from pathlib import Path

from relis_gym.experiments.harness.experiment import Experiment
from relis_gym.experiments.harness.methods import (
    CONCEPTS,
    CONCEPTS_NOTE,
    RANKING_METRICS,
    ROUGE_METRICS,
    both_rows,
    method_cells,
    methods_named,
)
from relis_gym.experiments.harness.overlap import apart_from
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.splits import deal
from relis_gym.experiments.harness.tables import Row, Table, comparison
from relis_gym.support.errors import RelisError

FOLDS = 10
_COMPARED = ("RELIS", CONCEPTS)


def cells(setup: Setup, seeds: range) -> list[Row]:
    split = setup.tested[0]
    if len(setup.splits[split]) < 2:
        raise RelisError(f"cross-validation needs at least two clusters in {split}")
    folds = range(len(deal(setup.splits[split], FOLDS)))
    runs = method_cells(methods_named(setup, _COMPARED), [split], seeds)
    return [cell | {"fold": fold} for cell in runs for fold in folds]


def run(setup: Setup, method: str, split: str, fold: int, seed: int) -> Iterator[Row]:
    system = methods_named(setup, _COMPARED)[method]
    held_out = deal(setup.splits[split], FOLDS)[fold]
    reward = system.reward_for(setup, apart_from(held_out, setup.splits[split]), seed, None)
    return both_rows(setup, held_out, reward, system, seed)


def report(rows: list[Row], out: Path) -> list[Table]:
    title = "Ten-fold cross-validation"
    metrics = RANKING_METRICS | ROUGE_METRICS
    return comparison(title, rows, metrics, against="RELIS", note=CONCEPTS_NOTE)


CROSS_VALIDATION = Experiment(cells, run, report, seeds=2, adds=("reward",))
