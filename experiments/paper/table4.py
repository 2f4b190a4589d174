"""Table 4 of the paper: seconds per cluster to train and to test."""

from collections.abc import Iterator
from copy import copy
from pathlib import Path
from time import perf_counter

from relis_gym.experiments.harness import published
from relis_gym.experiments.harness.methods import DEFAULT, METHODS, agent_for
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import Row, Table, distinct, estimate, mean, select
from relis_gym.summary import summarize
from relis_gym.training import MODELS, train

ALONE = True
SEEDS = 1


def cells(setup: Setup, seeds: range) -> list[Row]:
    return [
        {"method": name, "split": setup.reported, "seed": seed}
        for name in (*(["DeepTD"] if setup.neural else []), "REAPER", "RELIS", DEFAULT)
        for seed in (seeds[:1] if METHODS[name].runs_once else seeds)
    ]


def run(setup: Setup, method: str, split: str, seed: int) -> Iterator[Row]:
    name, agent_name, readable = METHODS[method]
    training = setup.training(split)
    if name in MODELS:  # compile the kernels before the clock starts
        train(training[:1], model=name)
    start = perf_counter()
    reward = train([copy(c) for c in training], model=name, seed=seed) if name in MODELS else name
    agent = agent_for(setup, agent_name, split, seed)
    trained = (perf_counter() - start) / len(training)
    summarize(training[0], reward=reward, agent=agent, readable=readable)
    for cluster in setup.splits[split]:
        start = perf_counter()
        summarize(
            [d.text for d in cluster.documents], reward=reward, agent=agent, readable=readable
        )
        yield {"cluster": cluster.id, "train": trained, "test": perf_counter() - start}


def report(rows: list[Row], out: Path) -> list[Table]:
    body = []
    for method in dict.fromkeys([*distinct(rows, "method"), *published.SECONDS]):
        runs = select(rows, method=method)
        ours = [f"{mean(runs, 'train'):.3f}", estimate(runs, "test", 3)] if runs else ["", ""]
        body.append(
            [
                method if runs else f"{method} (quoted only)",
                *ours,
                published.SECONDS.get(method, ""),
            ]
        )
    note = "Testing runs from raw text, on one core. The published times are from another machine."
    return [
        Table(
            "Table 4: seconds per cluster",
            ["Method", "Training", "Test", "Published (quoted)"],
            body,
            note,
        )
    ]
