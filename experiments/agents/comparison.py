"""Input-specific agents and their controls on every environment, at equal reward evaluations."""

from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path

from relis_gym.experiments.agents.contest import (
    ENVIRONMENTS,
    EXTRACTIVE,
    NO_LEARNING,
    ORDERED,
    PLANTED,
    SB3_AGENTS,
    WARM_ANNEAL,
    arena,
    compete,
    contestant,
)
from relis_gym.experiments.harness.experiment import ADDED, Experiment
from relis_gym.experiments.harness.plots import curves, panels
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import (
    INTERVALS,
    SEED_SPREAD,
    Row,
    Table,
    count_clusters,
    distinct,
    estimate,
    mean,
    paired_p,
    seed_spread,
    select,
)
from relis_gym.metrics.statistics import format_p
from relis_gym.support.errors import check_choice

CLUSTERS = 20
INSTANCES = 50
FOR_SLOW_AGENTS = 5
EVALUATIONS = (30, 300, 3000)  # the last for the tables, and all for the first environment's plot
_WARM_UP = 16  # evaluations
CONTROLS = (NO_LEARNING, "restarts", "anneal", WARM_ANNEAL)
LEARNERS = ("replay-td", "linear-td", "lstd", "tabular-td")
BASELINES = ("greedy", "lead", "random")


def cells(setup: Setup, seeds: range) -> list[Row]:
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


def run(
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


def report(rows: list[Row], out: Path) -> list[Table]:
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
    cells,
    run,
    report,
    adds=("agent", "reward", "environment", "evaluations"),
    shipped=("concepts-v2",),
)
