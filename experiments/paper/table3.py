"""Table 3 of the paper: ROUGE, each split after training on the others."""

from collections.abc import Iterator
from pathlib import Path

from relis_gym.experiments.harness import published
from relis_gym.experiments.harness.methods import (
    METHODS,
    ROUGE_METRICS,
    agent_for,
    reward_for,
    rouge_rows,
)
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import Row, Table, comparison


def cells(setup: Setup, seeds: range) -> list[Row]:
    return [
        {"method": name, "split": split, "seed": seed}
        for name, method in METHODS.items()
        if setup.neural or not method.neural
        for seed in (seeds[:1] if method.runs_once else seeds)
        for split in setup.tested
    ]


def run(setup: Setup, method: str, split: str, seed: int) -> Iterator[Row]:
    reward, agent, readable = METHODS[method]
    trained = reward_for(setup, reward, split, seed), agent_for(setup, agent, split, seed)
    return rouge_rows(setup, setup.splits[split], *trained, readable)


def report(rows: list[Row], out: Path) -> list[Table]:
    return comparison(
        "Table 3: ROUGE", rows, ROUGE_METRICS, against="RELIS", published=published.ROUGE
    )
