"""Tables 1 to 4 of the RELIS paper: the data, ranking, ROUGE and time."""

from collections.abc import Iterator, Sequence
from copy import copy
from pathlib import Path
from time import process_time
from typing import NamedTuple

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.data.request import Request
from relis_gym.experiments.harness import published
from relis_gym.experiments.harness.experiment import Experiment
from relis_gym.experiments.harness.methods import (
    CONCEPTS,
    CONCEPTS_NOTE,
    METHODS,
    RANKING_METRICS,
    ROUGE_METRICS,
    Method,
    method_cells,
    methods_named,
    ranked_pool,
    ranking_rows,
    rouge_rows,
    with_added,
)
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import (
    Row,
    Table,
    comparison,
    distinct,
    estimate,
    mean,
    panels,
    select,
)
from relis_gym.experiments.paper import outputs
from relis_gym.reward_models import RewardSpec
from relis_gym.reward_models.april import AprilUtility
from relis_gym.reward_models.relis.vectors import vector_size
from relis_gym.summarizing.summarize import summarize

# Table 2 of the paper: how well each reward ranks 3,000 random summaries.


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


def _table2_cells(setup: Setup, seeds: range) -> list[Row]:
    cnns = CNNS if setup.neural else {}
    return method_cells(with_added(setup, REWARDS), setup.tested, seeds) + [
        {"method": label, "split": split, "seed": 0} for label in cnns for split in setup.tested
    ]


def _table2_run(setup: Setup, method: str, split: str, seed: int) -> Iterator[Row]:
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


def _table2_report(rows: list[Row], out: Path) -> list[Table]:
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


TABLE2 = Experiment(_table2_cells, _table2_run, _table2_report, adds=("reward",))


# Table 3 of the paper: ROUGE, each split after training on the others.

_NOTE = f"REAPER, PriorSum, TCSum⁻ and SRSum are reconstructions. {CONCEPTS_NOTE}"


def _methods(setup: Setup) -> dict[str, Method]:
    methods = methods_named(setup, METHODS)
    methods[published.AUTHORS_REAPER] = Method("asrl", METHODS["RELIS"].agent)
    return methods


def _table3_cells(setup: Setup, seeds: range) -> list[Row]:
    return method_cells(_methods(setup), setup.tested, seeds) + outputs.cells(setup)


def _table3_run(setup: Setup, method: str, split: str, seed: int, files: str = "") -> Iterator[Row]:
    if files:
        return outputs.run(setup, method, split)
    system = _methods(setup)[method]
    training = setup.training(split)
    reward = system.reward_for(setup, training, seed, setup.models)
    agent = system.agent_for(setup, training, seed)
    return rouge_rows(setup, setup.splits[split], reward, agent, system.readable)


def _table3_report(rows: list[Row], out: Path) -> list[Table]:
    ours = [row for row in rows if "files" not in row]
    theirs = [row for row in rows if "files" in row]
    title = "Table 3: ROUGE"
    tables = comparison(
        title, ours, ROUGE_METRICS, against="RELIS", published=published.ROUGE, note=_NOTE
    )
    return tables + outputs.report(theirs, ours)


TABLE3 = Experiment(_table3_cells, _table3_run, _table3_report, adds=("agent", "reward"))


# Table 4 of the paper: seconds per cluster to train and to test.

_TIMED = ("TCSum⁻", "SRSum", "DeepTD", "REAPER", "RELIS", CONCEPTS)


def _table4_cells(setup: Setup, seeds: range) -> list[Row]:
    return method_cells(methods_named(setup, _TIMED), [setup.reported], seeds)


def _warm_up(setup: Setup, method: Method, cluster: Cluster) -> None:
    """Load libraries, word vectors and kernels before the clock starts."""
    summarize(cluster, reward=method.reward_for(setup, [cluster], 0, None))
    if method.neural:
        vector_size(setup.word_vectors)


def _table4_run(setup: Setup, method: str, split: str, seed: int) -> Iterator[Row]:
    system = methods_named(setup, _TIMED)[method]
    _warm_up(setup, system, setup.training(split)[0])
    training = [copy(cluster) for cluster in setup.training(split)]  # a copy has nothing cached
    start = process_time()
    reward = system.reward_for(setup, training, seed, None)
    agent = system.agent_for(setup, training, seed)
    trained = (process_time() - start) / len(training)
    summarize(training[0], reward=reward, agent=agent, readable=system.readable)
    for cluster in setup.splits[split]:
        texts = [document.text for document in cluster.documents]
        request = Request(
            words=cluster.budget, query=cluster.query, known=cluster.known, readable=system.readable
        )
        start = process_time()
        summarize(texts, reward=reward, agent=agent, request=request)
        yield {"cluster": cluster.id, "train": trained, "test": process_time() - start}


def _table4_report(rows: list[Row], out: Path) -> list[Table]:
    body = []
    for method in dict.fromkeys([*distinct(rows, "method"), *published.SECONDS]):
        quoted = published.SECONDS.get(method, "")
        if runs := select(rows, method=method):
            body.append([method, f"{mean(runs, 'train'):.3f}", estimate(runs, "test", 3), quoted])
        else:
            body.append([f"{method} (quoted only)", "", "", quoted])
    header = ["Method", "Training", "Test", "Published (quoted)"]
    note = (
        "CPU seconds. Training is per training cluster, and testing runs from raw text. "
        f"The published times are from another machine. {CONCEPTS_NOTE}"
    )
    return [Table("Table 4: seconds per cluster", header, body, note)]


TABLE4 = Experiment(
    _table4_cells, _table4_run, _table4_report, alone=True, seeds=1, adds=("agent", "reward")
)


# Table 1 of the paper: the size of each data set.


def _table1_cells(setup: Setup, seeds: range) -> list[Row]:
    return [{"split": split} for split in setup.tested]


def _table1_run(setup: Setup, split: str) -> Iterator[Row]:
    for cluster in setup.splits[split]:
        yield {
            "cluster": cluster.id,
            "documents": len(cluster.documents),
            "sentences": len(cluster.sentences),
        }


def _table1_report(rows: list[Row], out: Path) -> list[Table]:
    body = []
    for split in distinct(rows, "split"):
        part = select(rows, split=split)
        counts = len(part), sum(row["documents"] for row in part), round(mean(part, "sentences"))
        body.append([split, *map(str, counts), published.STATISTICS.get(split, "")])
    header = ["Data", "Clusters", "Documents", "Sentences per cluster", "Published (quoted)"]
    return [Table("Table 1: the data", header, body)]


TABLE1 = Experiment(_table1_cells, _table1_run, _table1_report)
