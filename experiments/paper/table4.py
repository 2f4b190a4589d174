"""Table 4 of the paper: seconds per cluster to train and to test."""

from collections.abc import Iterator
from copy import copy
from pathlib import Path
from time import process_time

from relis_gym.data.cluster import Cluster
from relis_gym.data.request import Request
from relis_gym.experiments.harness import published
from relis_gym.experiments.harness.experiment import Experiment
from relis_gym.experiments.harness.methods import (
    CONCEPTS,
    CONCEPTS_NOTE,
    Method,
    method_cells,
    methods_named,
)
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import Row, Table, distinct, estimate, mean, select
from relis_gym.reward_models.relis.vectors import vector_size
from relis_gym.summarizing.summarize import summarize

_TIMED = ("TCSum⁻", "SRSum", "DeepTD", "REAPER", "RELIS", CONCEPTS)


def cells(setup: Setup, seeds: range) -> list[Row]:
    return method_cells(methods_named(setup, _TIMED), [setup.reported], seeds)


def _warm_up(setup: Setup, method: Method, cluster: Cluster) -> None:
    """Load libraries, word vectors and kernels before the clock starts."""
    summarize(cluster, reward=method.reward_for(setup, [cluster], 0, None))
    if method.neural:
        vector_size(setup.word_vectors)


def run(setup: Setup, method: str, split: str, seed: int) -> Iterator[Row]:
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


def report(rows: list[Row], out: Path) -> list[Table]:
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


TABLE4 = Experiment(cells, run, report, alone=True, seeds=1, adds=("agent", "reward"))
