"""A grid of settings for the SB3 agents. It never sees the reporting year."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

from relis_gym.agents import make_agent
from relis_gym.experiments.agents.contest import SB3_AGENTS, greedy_episode
from relis_gym.experiments.harness.experiment import Experiment
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import Row, Table, distinct, mean, select
from relis_gym.support import extras
from relis_gym.task import Task

SHIPPED = ("concepts-v1",)
RATES = (1e-4, 3e-4, 1e-3, 3e-3, 1e-2)
EXPLORATION = (0.01, 0.1)


def cells(setup: Setup, seeds: range) -> list[Row]:
    extras.require("sb3", "this experiment")
    grid = product(SB3_AGENTS, RATES, EXPLORATION, setup.development, seeds)
    return [
        dict(zip(("method", "rate", "exploration", "split", "seed"), cell, strict=True))
        for cell in grid
    ]


def run(
    setup: Setup, method: str, rate: float, exploration: float, split: str, seed: int
) -> Iterator[Row]:
    task = Task.create(setup.splits[split][0], *SHIPPED)
    agent = make_agent(method, learning_rate=rate, exploration=exploration, seed=seed).fit(task)
    summary, ending = greedy_episode(agent, task)
    reference = task.reward(make_agent("td").fit(task).predict(task))
    yield {"share": 100 * task.reward(summary) / reference * (ending == "terminated")}


def report(rows: list[Row], out: Path) -> list[Table]:
    grid = list(product(RATES, EXPLORATION))
    body = [
        [
            method,
            *(
                f"{mean(select(rows, method=method, rate=r, exploration=e), 'share'):.0f}"
                for r, e in grid
            ),
        ]
        for method in distinct(rows, "method")
    ]
    note = (
        "Columns are the learning rate and the exploration. One cluster of each development split."
    )
    return [
        Table(
            "Utility in percent of td's", ["Agent", *(f"{r:g}, {e:g}" for r, e in grid)], body, note
        )
    ]


SB3_TUNING = Experiment(cells, run, report, seeds=1, shipped=SHIPPED)
