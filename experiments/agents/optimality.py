"""How near `td` comes to the proven optimum, by number of episodes, and how much sooner."""

from collections.abc import Iterator
from pathlib import Path
from time import process_time

from relis_gym.agents import make_agent
from relis_gym.agents.baselines import ExactAgent
from relis_gym.experiments.harness.experiment import Experiment
from relis_gym.experiments.harness.plots import curves, panels
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import (
    INTERVALS,
    Row,
    Table,
    distinct,
    estimate,
    mean,
    select,
)
from relis_gym.task import Task

SHIPPED = ("concepts-v2",)
EPISODES = (3, 10, 30, 100, 500, 3000)


def cells(setup: Setup, seeds: range) -> list[Row]:
    split = setup.reported
    return [
        {"split": split, "index": i, "seeds": len(seeds)} for i in range(len(setup.splits[split]))
    ]


def run(setup: Setup, split: str, index: int, seeds: int) -> Iterator[Row]:
    task = Task.create(setup.splits[split][index], *SHIPPED, readable=True)
    make_agent("td", episodes=1).fit(task)  # loads the kernels
    start = process_time()
    bound = ExactAgent().fit(task).bound
    common = {"cluster": task.cluster.id, "exact seconds": process_time() - start}
    for episodes in EPISODES:
        for seed in range(seeds):
            start = process_time()
            agent = make_agent("td", episodes=episodes, seed=seed).fit(task)
            found = {"greedy policy": agent.predict(task), "best episode": agent.best_episode or []}
            row = {**common, "episodes": episodes, "seed": seed, "seconds": process_time() - start}
            for method, summary in found.items():
                yield {**row, "method": method, "share": 100 * task.reward(summary) / bound}


def report(rows: list[Row], out: Path) -> list[Table]:
    with panels(out / "optimality.png", 1) as (axis,):
        curves(axis, rows, "episodes", "share")
        axis.set(
            xscale="log",
            xlabel="episodes",
            ylabel="utility, % of the optimum",
            title="td's learning curve",
        )
    methods = distinct(rows, "method")
    body = []
    for episodes in EPISODES:
        runs = select(rows, episodes=episodes)
        shares = [estimate(select(runs, method=method), "share") for method in methods]
        body.append(
            [f"{episodes:,}", *shares, f"{mean(runs, 'exact seconds') / mean(runs, 'seconds'):.0f}"]
        )
    header = ["Episodes", *map(str.capitalize, methods), "Times faster than exact"]
    return [Table("td's utility in percent of the optimum", header, body, INTERVALS)]


OPTIMALITY = Experiment(cells, run, report, shipped=SHIPPED)
