"""Ten-fold cross-validation within one split: DUC'01, as in the paper, unless another is named."""

from collections.abc import Iterator
from pathlib import Path

from relis_gym.experiments.harness.methods import (
    DEFAULT,
    METHODS,
    RANKING_METRICS,
    ROUGE_METRICS,
    both_rows,
)
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import Row, Table, comparison
from relis_gym.support.errors import RelisError
from relis_gym.training import train

SEEDS = 2
FOLDS = 10


def cells(setup: Setup, seeds: range) -> list[Row]:
    split = setup.tested[0]
    if len(setup.splits[split]) < 2:
        raise RelisError(f"cross-validation needs at least two clusters in {split}")
    return [
        {"method": method, "split": split, "fold": fold, "seed": seed}
        for method in ("RELIS", DEFAULT)
        for fold in range(min(FOLDS, len(setup.splits[split])))
        for seed in seeds
    ]


def run(setup: Setup, method: str, split: str, fold: int, seed: int) -> Iterator[Row]:
    held_out = setup.splits[split][fold::FOLDS]
    seen = [cluster for cluster in setup.splits[split] if cluster not in held_out]
    reward = train(seen, model=METHODS[method].reward, seed=seed)
    return both_rows(setup, held_out, reward, METHODS[method], seed)


def report(rows: list[Row], out: Path) -> list[Table]:
    return comparison(
        "Ten-fold cross-validation", rows, RANKING_METRICS | ROUGE_METRICS, against="RELIS"
    )
