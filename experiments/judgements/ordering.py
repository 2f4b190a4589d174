"""What `concepts-v2` gives up to read as a text."""

from collections.abc import Iterator
from pathlib import Path

from relis_gym.experiments.harness.experiment import Experiment
from relis_gym.experiments.harness.methods import ROUGE_METRICS
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import Row, Table, comparison
from relis_gym.reward_models import make_reward
from relis_gym.summarizing.summarize import summarize

SHIPPED = ("concepts-v2",)  # the reward whose summaries are arranged
_CONTROL = "highest reward, in source order"
_ARRANGE = {_CONTROL: False, "arranged": True}


def cells(setup: Setup, seeds: range) -> list[Row]:
    return [
        {"method": method, "split": setup.reported, "seed": seed}
        for method in _ARRANGE
        for seed in seeds
    ]


def run(setup: Setup, method: str, split: str, seed: int) -> Iterator[Row]:
    for cluster in setup.splits[split]:
        summary = summarize(cluster, reward=SHIPPED[0], seed=seed, arrange=_ARRANGE[method])
        yield {
            "cluster": cluster.id,
            "utility": summary.utility,
            "quality": make_reward("quality")(summary.indices, cluster),
            **setup.rouge(summary.text, cluster),
        }


def report(rows: list[Row], out: Path) -> list[Table]:
    metrics = ROUGE_METRICS | {"utility": ("concepts-v2", 4), "quality": ("quality", 4)}
    return comparison("Reading as a text", rows, metrics, against=_CONTROL)


ORDERING = Experiment(cells, run, report, shipped=SHIPPED)
