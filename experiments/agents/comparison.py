"""Every input-specific agent on the same clusters and reward, at several budgets."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from time import process_time

from relis_gym.agents import Agent, make_agent
from relis_gym.agents.baselines import ExactAgent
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
from relis_gym.mdp.task import Task
from relis_gym.support import extras

CLUSTERS = 5
BASELINES = ("exact", "greedy", "lead", "random")
SB3_AGENTS = ("maskable-ppo", "ppo", "a2c", "dqn")
BUDGETS = {
    **dict.fromkeys(("td", "replay-td", "linear-td", "lstd", "tabular-td"), (30, 300, 3000)),
    "neural-td": (30, 300, 3000),
    **dict.fromkeys(SB3_AGENTS, (2500, 10_000, 40_000)),  # steps, where the others count episodes
    **dict.fromkeys(BASELINES, (0,)),
}


def greedy_episode(agent: Agent, task: Task) -> tuple[list[int], str]:
    """The summary, and how its episode ended. Only agents that ignore masks can end one badly."""
    if not hasattr(agent, "play"):
        return agent.predict(task), "terminated"
    info = agent.play(task)
    return list(info["summary"]), info["ending"]


def cells(setup: Setup, seeds: range) -> list[Row]:
    extras.require("sb3", "this experiment")
    split = setup.reported
    return [
        {"method": method, "split": split, "index": index, "seed": seed}
        for method in BUDGETS
        if setup.neural or method != "neural-td"
        for index in range(len(setup.splits[split][:CLUSTERS]))
        for seed in (seeds[:1] if method == "exact" else seeds)
    ]


@cache
def _task(setup: Setup, split: str, index: int) -> tuple[Task, float]:
    task = Task.create(setup.splits[split][index], setup.model("concepts", split, 0))
    return task, ExactAgent().fit(task).bound


def run(setup: Setup, method: str, split: str, index: int, seed: int) -> Iterator[Row]:
    task, optimum = _task(setup, split, index)
    unit = "steps" if method in SB3_AGENTS else "episodes"
    if method != "exact":  # loads kernels and libraries before the clock starts
        greedy_episode(
            make_agent(method, **({} if method in BASELINES else {unit: 1})).fit(task), task
        )
    for budget in BUDGETS[method]:
        start = process_time()
        agent = make_agent(method, seed=seed, **({unit: budget} if budget else {})).fit(task)
        summary, ending = greedy_episode(agent, task)
        yield {
            "cluster": task.cluster.id,
            "budget": budget,
            "steps": agent.steps_taken,
            "seconds": process_time() - start,
            "share": 100 * task.reward(summary) / optimum * (ending == "terminated"),
            "empty": not summary,
            "repeated": ending == "invalid",
            "over length": ending == "over_length",
            **setup.rouge(task.cluster.text(summary), task.cluster),
        }


def report(rows: list[Row], out: Path) -> list[Table]:
    learners = [row for row in rows if row["budget"]]
    with panels(out / "agents.png", 2) as axes:
        for axis, x, label in zip(
            axes, ("steps", "seconds"), ("environment steps", "CPU seconds"), strict=True
        ):
            curves(axis, learners, "budget", "share", x=x, bands=False)
            axis.set(xscale="log", xlabel=label, ylabel="utility, % of the optimum")
    body, endings = [], ("empty", "repeated", "over length")
    for method in distinct(rows, "method"):
        runs = select(rows, method=method, budget=BUDGETS[method][-1])
        quality = [
            estimate(runs, "share", 1),
            f"{mean(runs, 'rouge1'):.1f} / {mean(runs, 'rouge2'):.1f}",
        ]
        cost = [f"{mean(runs, 'steps'):,.0f}", f"{mean(runs, 'seconds'):.3f}"]
        body.append([method, *quality, *cost, *(f"{mean(runs, ending):.0%}" for ending in endings)])
    header = [
        "Agent",
        "% of optimum",
        "ROUGE-1 / 2",
        "Steps",
        "CPU seconds",
        *map(str.capitalize, endings),
    ]
    note = f"One greedy episode after training; a penalised one counts as 0%. {INTERVALS}"
    return [Table("Agents on the same reward", header, body, note)]
