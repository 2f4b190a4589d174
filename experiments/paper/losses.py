"""The supplement's comparison of the four losses, with the paper's reward and agent."""

from collections.abc import Iterator
from pathlib import Path

from relis_gym.experiments.harness import published
from relis_gym.experiments.harness.methods import (
    DEFAULT,
    METHODS,
    RANKING_METRICS,
    ROUGE_METRICS,
    both_rows,
)
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import Row, Table, comparison
from relis_gym.reward_models.relis.losses import LOSSES


def cells(setup: Setup, seeds: range) -> list[Row]:
    return [
        {"method": method, "split": split, "seed": seed}
        for method in (*LOSSES, DEFAULT)
        for seed in seeds
        for split in setup.tested
    ]


def run(setup: Setup, method: str, split: str, seed: int) -> Iterator[Row]:
    system, loss = (METHODS[DEFAULT], None) if method == DEFAULT else (METHODS["RELIS"], method)
    reward = setup.model(system.reward, split, seed, loss)
    return both_rows(setup, setup.splits[split], reward, system, seed)


def report(rows: list[Row], out: Path) -> list[Table]:
    return comparison(
        "Losses", rows, RANKING_METRICS | ROUGE_METRICS, against="ce", published=published.LOSSES
    )
