"""Table 2 of the paper: how well each reward ranks 3,000 random summaries."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.experiments.harness import published
from relis_gym.experiments.harness.experiment import Experiment
from relis_gym.experiments.harness.methods import (
    CONCEPTS,
    CONCEPTS_NOTE,
    METHODS,
    RANKING_METRICS,
    Method,
    method_cells,
    ranked_pool,
    ranking_rows,
    with_added,
)
from relis_gym.experiments.harness.plots import panels
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import Row, Table, comparison, distinct, mean, select
from relis_gym.reward_models import RewardSpec
from relis_gym.reward_models.april import AprilUtility


class Cnn(NamedTuple):
    architecture: str
    joined: bool = False  # with the paper's features

    def trained_on(self, clusters: list[Cluster], vectors: str, seed: int) -> RewardSpec:
        from relis_gym.reward_models.cnn import CnnModel

        rng = np.random.default_rng(seed)
        pools = [ranked_pool(cluster, rng) for cluster in clusters]
        return CnnModel.fit(pools, **self._asdict(), vectors=vectors, seed=seed)


def _earliness(summary: Sequence[int], cluster: Cluster) -> float:
    """The term of `asrl` that reads no words."""
    positions = cluster.positions
    return float(sum(1 / positions[sentence] for sentence in summary))


REWARDS = {
    "ASRL": Method("asrl"),
    "REAPER": Method("reaper"),
    published.AUTHORS_REAPER: Method("asrl"),
    "Position alone": Method(_earliness),
    "JS": Method("js"),
    "RELIS": METHODS["RELIS"],
    CONCEPTS: METHODS[CONCEPTS],
    "Authors' U* (reads the references)": Method(AprilUtility()),
}
CNNS = {
    "StdCNN": Cnn("stdcnn"),
    "PriorSum CNN": Cnn("priorsum"),
    "StdCNN + features": Cnn("stdcnn", joined=True),
    "PriorSum CNN + features": Cnn("priorsum", joined=True),
}
_PLOTTED = ("JS", "RELIS", CONCEPTS)
_POINTS = 40  # of each cluster's summaries are plotted


def cells(setup: Setup, seeds: range) -> list[Row]:
    cnns = CNNS if setup.neural else {}
    return method_cells(with_added(setup, REWARDS), setup.tested, seeds) + [
        {"method": label, "split": split, "seed": 0} for label in cnns for split in setup.tested
    ]


def run(setup: Setup, method: str, split: str, seed: int) -> Iterator[Row]:
    rewards = with_added(setup, REWARDS)
    training = setup.training(split)
    if method in rewards:
        reward = rewards[method].reward_for(setup, training, seed, setup.models)
    else:
        reward = CNNS[method].trained_on(training, setup.word_vectors, seed)
    points = _POINTS if method in _PLOTTED and seed == 0 else 0
    return ranking_rows(setup.splits[split], reward, seed, points=points)


def _plot(rows: list[Row], methods: list[str], path: Path) -> None:
    with panels(path, len(methods)) as axes:
        for axis, method in zip(axes, methods, strict=True):
            runs = select(rows, method=method)
            points = np.concatenate([row["points"] for row in runs if "points" in row])
            axis.scatter(*points.T, s=3, alpha=0.25)
            axis.set(title=f"{method}: mean ρ = {mean(runs, 'rho'):.2f}")
            axis.set(xlabel="reward (z-score in its cluster)", xlim=(-4, 5))
            axis.set(ylabel="true reward U* (z-score)", ylim=(-4, 5))


def report(rows: list[Row], out: Path) -> list[Table]:
    if plotted := distinct((row for row in rows if "points" in row), "method"):
        _plot(rows, plotted, out / "table2.png")
    return comparison(
        "Table 2: ranking",
        rows,
        RANKING_METRICS,
        against="RELIS",
        published=published.RANKING,
        note=CONCEPTS_NOTE,
    )


TABLE2 = Experiment(cells, run, report, adds=("reward",))
