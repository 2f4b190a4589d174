"""Input-specific agents and their controls on every environment, at equal reward evaluations."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import fields
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from time import process_time
from typing import Any, NamedTuple

import numpy as np

from relis_gym.agents import Agent, make_agent
from relis_gym.agents.baselines import ExactAgent
from relis_gym.data.cluster import Cluster
from relis_gym.envs import ExtractiveSummEnv, OrderedSummEnv, PlantedSummEnv
from relis_gym.experiments.harness.experiment import ADDED, Experiment
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import (
    INTERVALS,
    SEED_SPREAD,
    Row,
    Table,
    count_clusters,
    curves,
    distinct,
    estimate,
    mean,
    paired_p,
    panels,
    seed_spread,
    select,
)
from relis_gym.meaning.encoders import choose_encoder, embed
from relis_gym.metrics.statistics import format_p
from relis_gym.sampling import random_summaries
from relis_gym.support.arrays import Floats
from relis_gym.support.errors import RelisError, check_choice
from relis_gym.task import Task

# Rewards on sentence embeddings, which stand for any that is costly to ask.
#
# They hide their form, so an agent learns of them only by having whole summaries scored.

_MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def _centroid(chosen: Floats, everything: Floats) -> float:
    """The cosine between the summary's mean embedding and the cluster's."""
    summary = chosen.sum(axis=0)
    cluster = everything.sum(axis=0)
    return float(summary @ cluster / (np.linalg.norm(summary) * np.linalg.norm(cluster)))


def _facility(chosen: Floats, everything: Floats) -> float:
    """Facility location: the mean cosine of each sentence with its nearest in the summary."""
    return float((chosen @ everything.T).max(axis=0).mean())


MEASURES: dict[str, Callable[[Floats, Floats], float]] = {
    "Centroid": _centroid,
    "Facility": _facility,
}


class EmbeddingReward:
    ordered = False  # which spares `anneal` its moves of order

    def __init__(self, measure: str, cluster: Cluster) -> None:
        self._measure = MEASURES[measure]
        texts = [sentence.text for sentence in cluster.sentences]
        self._vectors = embed(choose_encoder(_MODEL, [cluster.language]), texts)

    def __call__(self, summary: Sequence[int], cluster: Cluster) -> float:
        return self._measure(self._vectors[list(summary)], self._vectors) if len(summary) else 0.0


# The terms on which agents are compared: the same tasks, and as many reward evaluations.

# The corpus environment poses the same tasks as the first, one after another.
EXTRACTIVE = "ExtractiveSumm"
ORDERED = "OrderedSumm"
PLANTED = "PlantedSumm"
ENVIRONMENTS = (EXTRACTIVE, ORDERED, PLANTED, *MEASURES)
SHIPPED = ("concepts-v2",)
NO_LEARNING = "td without learning"
WARM_ANNEAL = "anneal, warm start"
VARIANTS: dict[str, tuple[str, dict[str, Any]]] = {
    NO_LEARNING: ("td", {"step_up": 0, "step_down": 0}),
    WARM_ANNEAL: ("anneal", {"warm_start": True}),
}
SB3_AGENTS = ("maskable-ppo", "ppo", "a2c", "dqn")
LONG_SEARCHES = {"td": {"episodes": 20_000}, "anneal": {"evaluations": 10_000}}
_STEPS_PER_EPISODE = 6  # about; SB3 lays out its schedules in steps
_SEARCH_SEED = 1_000_003  # which no contestant has


class Arena(NamedTuple):
    task: Task
    random: float  # the mean utility of random summaries
    best: float  # the optimum if it is `proven`, and else the best that long searches found
    proven: bool


@cache
def arena(setup: Setup, environment: str, split: str, index: int) -> Arena:
    """`environment` is one of `ENVIRONMENTS`, or a reward to give the first."""
    if environment == PLANTED:
        task = PlantedSummEnv(instance=index).task
    elif environment == ORDERED:
        task = OrderedSummEnv(setup.splits[split][index]).task
    elif environment in MEASURES:
        cluster = setup.splits[split][index]
        task = Task.create(cluster, EmbeddingReward(environment, cluster))
    else:
        reward = SHIPPED[0] if environment == EXTRACTIVE else environment
        task = ExtractiveSummEnv(setup.splits[split][index], reward=reward).task
    drawn = random_summaries(task.rules, 1000, np.random.default_rng(_SEARCH_SEED))
    random = float(task.reward.utilities(drawn).mean())
    if task.reward.coverage_is_exact:
        return Arena(task, random, ExactAgent().fit(task).bound, proven=True)
    searches = [make_agent(name, seed=_SEARCH_SEED, **s) for name, s in LONG_SEARCHES.items()]
    best = max(float(agent.fit(task).learning_curve.max()) for agent in searches)
    return Arena(task, random, best, proven=False)


def contestant(method: str, evaluations: int, seed: int) -> Agent:
    """An agent that may have this many summaries scored, and is set to use them all."""
    name, settings = VARIANTS.get(method, (method, {}))
    wanted = {"evaluations": evaluations, "episodes": evaluations, "pool": evaluations}
    if name in SB3_AGENTS:
        wanted["steps"] = _STEPS_PER_EPISODE * evaluations
    known = {field.name for field in fields(make_agent(name))}
    budgets = {setting: value for setting, value in wanted.items() if setting in known}
    return make_agent(name, seed=seed, **settings, **budgets)


def greedy_episode(agent: Agent, task: Task) -> tuple[list[int], str]:
    """The summary, and how its episode ended. Only agents that ignore masks can end one badly."""
    if getattr(agent, "name", None) not in SB3_AGENTS:
        return agent.predict(task), "terminated"
    info = agent.play(task)  # type: ignore[attr-defined]
    return list(info["summary"]), info["ending"]


def compete(agent: Agent, task: Task) -> tuple[list[int], Row]:
    """The greedy summary after training, and what it earned and cost."""
    start = process_time()
    summary, ending = greedy_episode(agent.fit(task), task)
    seconds = process_time() - start
    policy = task.reward(summary) if ending == "terminated" else 0.0
    return summary, {
        "policy": policy,
        "best seen": float(agent.learning_curve.max(initial=policy)),
        "evaluations": agent.evaluations_used,
        "seconds": seconds,
        "penalised": ending != "terminated",
    }


# How near `td` comes to the proven optimum, by number of episodes, and how much sooner.

EPISODES = (3, 10, 30, 100, 500, 3000)


def _optimality_cells(setup: Setup, seeds: range) -> list[Row]:
    split = setup.reported
    return [
        {"split": split, "index": i, "seeds": len(seeds)} for i in range(len(setup.splits[split]))
    ]


def _optimality_run(setup: Setup, split: str, index: int, seeds: int) -> Iterator[Row]:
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


def _optimality_report(rows: list[Row], out: Path) -> list[Table]:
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


OPTIMALITY = Experiment(_optimality_cells, _optimality_run, _optimality_report, shipped=SHIPPED)


# Every agent on every environment.

CLUSTERS = 20
INSTANCES = 50
FOR_SLOW_AGENTS = 5
EVALUATIONS = (30, 300, 3000)  # the last for the tables, and all for the first environment's plot
_WARM_UP = 16  # evaluations
CONTROLS = (NO_LEARNING, "restarts", "anneal", WARM_ANNEAL)
LEARNERS = ("replay-td", "linear-td", "lstd", "tabular-td")
BASELINES = ("greedy", "lead", "random")


def _comparison_cells(setup: Setup, seeds: range) -> list[Row]:
    slow = ("neural-td",) * setup.neural + SB3_AGENTS * bool(find_spec("sb3_contrib"))
    methods = dict.fromkeys(("td", *CONTROLS, *LEARNERS, *slow, *BASELINES, *setup.agents))
    listed = []
    for environment in setup.environments:
        check_choice("environment", environment, ENVIRONMENTS)
    for environment in (*(setup.environments or (EXTRACTIVE, ORDERED, PLANTED)), *setup.rewards):
        split = setup.reported
        n = min(CLUSTERS, len(setup.splits[setup.reported]))
        if environment == PLANTED:
            split = "planted"
            n = min(INSTANCES, setup.limit or INSTANCES)
        for method in methods:
            own = [name for name in (method, environment) if name in setup.agents + setup.rewards]
            place: Row = {"method": method, "environment": environment, "split": split, ADDED: own}
            if setup.evaluations:
                place["budgets"] = sorted(setup.evaluations)
            listed += [
                {**place, "index": index, "seed": seed}
                for index in range(min(n, FOR_SLOW_AGENTS) if method in slow else n)
                for seed in seeds
            ]
    return listed


def _comparison_run(
    setup: Setup,
    method: str,
    environment: str,
    split: str,
    index: int,
    seed: int,
    budgets: Sequence[int] = (),
) -> Iterator[Row]:
    task, random, best, proven = arena(setup, environment, split, index)
    if index == 0:  # loads kernels before the clock starts
        with suppress(RelisError):  # an agent may need more evaluations than that to start
            compete(contestant(method, _WARM_UP, seed), task)
    plotted = environment == EXTRACTIVE and method not in BASELINES and not budgets
    for budget in budgets or (EVALUATIONS if plotted else EVALUATIONS[-1:]):
        summary, row = compete(contestant(method, budget, seed), task)
        row |= {"cluster": task.cluster.id, "budget": budget, "plotted": plotted}
        row |= {"random": random, "reference": best, "proven": proven}
        if task.cluster.references:
            row |= setup.rouge(task.cluster.text(summary), task.cluster)
        yield row


def _with_shares(rows: list[Row]) -> list[Row]:
    """Against the optimum, or else the best that any run has found for the cluster."""
    best: dict[str, float] = {}
    for row in rows:
        found = max(row["reference"], row["best seen"])
        best[row["cluster"]] = max(best.get(row["cluster"], found), found)
    shared = []
    for row in rows:
        top = best[row["cluster"]]
        floor = row["random"]
        shares = {
            "share": 100 * row["policy"] / (top or 1),
            "seen share": 100 * row["best seen"] / (top or 1),
            "progress": 100 * (row["policy"] - floor) / (top - floor) if top > floor else 100.0,
        }
        shared.append(row | shares)
    return shared


def _comparison_report(rows: list[Row], out: Path) -> list[Table]:
    names = distinct(rows, "environment")
    parts = {name: _with_shares(select(rows, environment=name)) for name in names}
    if plotted := select(parts.get(EXTRACTIVE, []), plotted=True):
        with panels(out / "agents.png", 2) as axes:
            labels = {"evaluations": "reward evaluations", "seconds": "CPU seconds"}
            for axis, (x, label) in zip(axes, labels.items(), strict=True):
                curves(axis, plotted, "budget", "share", x=x, bands=False)
                axis.set(xscale="log", xlabel=label, ylabel="utility, % of the optimum")
    budgets = rows[0].get("budgets", EVALUATIONS[-1:])
    return [
        _table(name, budget, select(part, budget=budget))
        for name, part in parts.items()
        for budget in budgets
    ]


def _table(environment: str, budget: int, rows: list[Row]) -> Table:
    best = "optimum" if all(row["proven"] for row in rows) else "best known"
    header = ["Agent", f"Policy, % of {best}", "Best seen", "From random to best, %", "p"]
    header += ["ROUGE-1 / 2", "Evaluations", "CPU seconds", "Penalised", "n", SEED_SPREAD]
    body = [_line(method, rows) for method in distinct(rows, "method")]
    note = (
        f"Each agent may have {budget:,} summaries scored. "
        "The policy plays one greedy episode after training, and a penalised one earns 0. "
        f"p is from paired t-tests against td, of the policy and of the best seen. {INTERVALS}"
    )
    if environment not in ENVIRONMENTS:
        environment = f"{EXTRACTIVE} with the reward {environment}"
    if "budgets" in rows[0]:
        environment = f"{environment} at {budget:,} evaluations"
    return Table(f"Agents on {environment}", header, body, note, count_clusters(rows))


def _line(method: str, rows: list[Row]) -> list[str]:
    runs = select(rows, method=method)
    td = select(rows, method="td")
    tests = [paired_p(runs, td, metric) for metric in ("share", "seen share") if method != "td"]
    rouge = [f"{mean(runs, name):.1f}" for name in ("rouge1", "rouge2") if name in runs[0]]
    return [
        method,
        *(estimate(runs, metric, 1) for metric in ("share", "seen share", "progress")),
        " / ".join(map(format_p, tests)),
        " / ".join(rouge),
        f"{mean(runs, 'evaluations'):,.0f}",
        f"{mean(runs, 'seconds'):.3f}",
        f"{mean(runs, 'penalised'):.0%}",
        str(count_clusters(runs)),
        seed_spread(runs, "share", 1),
    ]


AGENTS = Experiment(
    _comparison_cells,
    _comparison_run,
    _comparison_report,
    adds=("agent", "reward", "environment", "evaluations"),
    shipped=("concepts-v2",),
)
