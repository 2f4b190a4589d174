"""The supplement's comparison of the four losses, with the paper's reward and agent."""

from collections.abc import Iterator
from pathlib import Path

from relis_gym.experiments.harness import published
from relis_gym.experiments.harness.experiment import Experiment
from relis_gym.experiments.harness.methods import (
    CONCEPTS,
    CONCEPTS_NOTE,
    METHODS,
    RANKING_METRICS,
    ROUGE_METRICS,
    Method,
    both_rows,
    method_cells,
    with_added,
)
from relis_gym.experiments.harness.models import Learnt
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import Row, Table, comparison
from relis_gym.reward_models.relis.fitting import LOSSES as NAMES


def _methods(setup: Setup) -> dict[str, Method]:
    by_loss = {loss: METHODS["RELIS"]._replace(reward=Learnt("features", loss)) for loss in NAMES}
    return with_added(setup, {**by_loss, CONCEPTS: METHODS[CONCEPTS]})


def cells(setup: Setup, seeds: range) -> list[Row]:
    return method_cells(_methods(setup), setup.tested, seeds)


def run(setup: Setup, method: str, split: str, seed: int) -> Iterator[Row]:
    system = _methods(setup)[method]
    reward = system.reward_for(setup, setup.training(split), seed, setup.models)
    return both_rows(setup, setup.splits[split], reward, system, seed)


def report(rows: list[Row], out: Path) -> list[Table]:
    metrics = RANKING_METRICS | ROUGE_METRICS
    return comparison(
        "Losses", rows, metrics, against="ce", published=published.NAMES, note=CONCEPTS_NOTE
    )


LOSSES = Experiment(cells, run, report, adds=("reward",))
