"""Table 3 of the paper: ROUGE, each split after training on the others."""

from collections.abc import Iterator
from pathlib import Path

from relis_gym.experiments.harness import published
from relis_gym.experiments.harness.methods import (
    CONCEPTS_NOTE,
    METHODS,
    ROUGE_METRICS,
    method_cells,
    methods_named,
    rouge_rows,
)
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import Row, Table, comparison

ADDS = ("agent", "reward")
_NOTE = f"REAPER, PriorSum, TCSum⁻ and SRSum are reconstructions. {CONCEPTS_NOTE}"


def cells(setup: Setup, seeds: range) -> list[Row]:
    return method_cells(methods_named(setup, METHODS), setup.tested, seeds)


def run(setup: Setup, method: str, split: str, seed: int) -> Iterator[Row]:
    system, training = methods_named(setup, METHODS)[method], setup.training(split)
    reward = system.reward_for(setup, training, seed, setup.models)
    agent = system.agent_for(setup, training, seed)
    return rouge_rows(setup, setup.splits[split], reward, agent, system.readable)


def report(rows: list[Row], out: Path) -> list[Table]:
    title = "Table 3: ROUGE"
    return comparison(
        title, rows, ROUGE_METRICS, against="RELIS", published=published.ROUGE, note=_NOTE
    )
