"""Table 1 of the paper: the size of each data set."""

from collections.abc import Iterator
from pathlib import Path

from relis_gym.experiments.harness import published
from relis_gym.experiments.harness.experiment import Experiment
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import Row, Table, distinct, mean, select


def cells(setup: Setup, seeds: range) -> list[Row]:
    return [{"split": split} for split in setup.tested]


def run(setup: Setup, split: str) -> Iterator[Row]:
    for cluster in setup.splits[split]:
        yield {
            "cluster": cluster.id,
            "documents": len(cluster.documents),
            "sentences": len(cluster.sentences),
        }


def report(rows: list[Row], out: Path) -> list[Table]:
    body = []
    for split in distinct(rows, "split"):
        part = select(rows, split=split)
        counts = len(part), sum(row["documents"] for row in part), round(mean(part, "sentences"))
        body.append([split, *map(str, counts), published.STATISTICS.get(split, "")])
    header = ["Data", "Clusters", "Documents", "Sentences per cluster", "Published (quoted)"]
    return [Table("Table 1: the data", header, body)]


TABLE1 = Experiment(cells, run, report)
