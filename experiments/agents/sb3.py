"""Stable-Baselines3 with and without `LegalActions`, beside masks, `td` and random play.

The first table has the settings of our agents. The second has SB3's own on one environment, which
is slower, so there the clusters take the seeds in turn.
"""

from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path
from time import process_time
from typing import Any

import numpy as np

from relis_gym.agents import make_agent
from relis_gym.envs import ExtractiveSummCorpusEnv, ExtractiveSummEnv, LegalActions
from relis_gym.experiments.agents.comparison import (
    EXTRACTIVE,
    SB3_AGENTS,
    arena,
    compete,
    greedy_episode,
)
from relis_gym.experiments.harness.experiment import Experiment
from relis_gym.experiments.harness.methods import CONCEPTS, ROUGE_METRICS, rouge_rows
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import (
    INTERVALS,
    Row,
    Table,
    comparison,
    distinct,
    estimate,
    mean,
    paired_p,
    panels,
    select,
)
from relis_gym.metrics.statistics import format_p
from relis_gym.support import extras
from relis_gym.support.arrays import Floats
from relis_gym.task import Task

# A grid of settings for the SB3 agents. It never sees the reporting year.

SHIPPED = ("concepts-v1",)
RATES = (1e-4, 3e-4, 1e-3, 3e-3, 1e-2)
EXPLORATION = (0.01, 0.1)


def _sb3_tuning_cells(setup: Setup, seeds: range) -> list[Row]:
    extras.require("sb3", "this experiment")
    grid = product(SB3_AGENTS, RATES, EXPLORATION, setup.development, seeds)
    return [
        dict(zip(("method", "rate", "exploration", "split", "seed"), cell, strict=True))
        for cell in grid
    ]


def _sb3_tuning_run(
    setup: Setup, method: str, rate: float, exploration: float, split: str, seed: int
) -> Iterator[Row]:
    task = Task.create(setup.splits[split][0], *SHIPPED)
    agent = make_agent(method, learning_rate=rate, exploration=exploration, seed=seed).fit(task)
    summary, ending = greedy_episode(agent, task)
    reference = task.reward(make_agent("td").fit(task).predict(task))
    yield {"share": 100 * task.reward(summary) / reference * (ending == "terminated")}


def _sb3_tuning_report(rows: list[Row], out: Path) -> list[Table]:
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


SB3_TUNING = Experiment(
    _sb3_tuning_cells, _sb3_tuning_run, _sb3_tuning_report, seeds=1, shipped=SHIPPED
)


# One MaskablePPO policy, trained against ROUGE on the other splits and tested on a new one.

POLICY = "MaskablePPO, cross-input"


def _cross_input_cells(setup: Setup, seeds: range) -> list[Row]:
    extras.require("sb3", "this experiment")
    return [
        {"method": m, "split": setup.reported, "seed": seed}
        for m in ("Lead", POLICY, CONCEPTS)
        for seed in seeds
    ]


def _cross_input_run(setup: Setup, method: str, split: str, seed: int) -> Iterator[Row]:
    agent = make_agent({"Lead": "lead", POLICY: "maskable-ppo", CONCEPTS: "td"}[method], seed=seed)
    if method == POLICY:
        agent.fit(ExtractiveSummCorpusEnv(setup.training(split), "rouge"))
    reward = setup.model("concepts", split, seed) if method == CONCEPTS else "js"
    return rouge_rows(setup, setup.splits[split], reward, agent, readable=method == CONCEPTS)


def _cross_input_report(rows: list[Row], out: Path) -> list[Table]:
    return comparison("Cross-input learning", rows, ROUGE_METRICS, against="Lead")


CROSS_INPUT = Experiment(_cross_input_cells, _cross_input_run, _cross_input_report)


# The table with and without the wrapper.

CLUSTERS = 8
STEPS = 20_000
STEPS_WITH_DEFAULTS = 10_240  # five of PPO's rollouts
RANDOM_EPISODES = 200
_POINTS = 20  # of a learning curve

BARE_RANDOM = "random play"
WRAPPED_RANDOM = "random play, LegalActions"
MASKED_RANDOM = "random legal sentences"
ALGORITHMS = ("PPO", "A2C", "DQN")
_AGENTS: dict[str, tuple[str, dict[str, Any]]] = {
    **{name: (name.lower(), {"legal_actions": False}) for name in ALGORITHMS},
    **{f"{name}, LegalActions": (name.lower(), {}) for name in ALGORITHMS},
    "MaskablePPO": ("maskable-ppo", {}),
}
_DEFAULTS: dict[str, tuple[str, dict[str, Any]]] = {
    **{f"default {name}": (name, {}) for name in ALGORITHMS},
    "default DQN, n_steps=8": ("DQN", {"n_steps": 8}),
}


def _sb3_cells(setup: Setup, seeds: range) -> list[Row]:
    extras.require("sb3", "this experiment")
    split = setup.reported
    methods = (*_AGENTS, "td", "lead", BARE_RANDOM, WRAPPED_RANDOM, MASKED_RANDOM)
    listed = []
    for index in range(min(CLUSTERS, len(setup.splits[split]))):
        runs = [(method, seed) for method in methods for seed in seeds]
        runs += [(method, seeds[index % len(seeds)]) for method in _DEFAULTS]
        listed += [{"method": m, "split": split, "index": index, "seed": s} for m, s in runs]
    return listed


def _sb3_run(setup: Setup, method: str, split: str, index: int, seed: int) -> Iterator[Row]:
    task, random, best, _ = arena(setup, EXTRACTIVE, split, index)
    if method == MASKED_RANDOM:
        row: Row = {"policy": random, "penalised": False}
    elif method in (BARE_RANDOM, WRAPPED_RANDOM):
        row = _random_play(task, seed, wrapped=method == WRAPPED_RANDOM)
    elif method in _DEFAULTS:
        row = _with_defaults(task, seed, *_DEFAULTS[method])
    else:
        name, settings = _AGENTS.get(method, (method, {}))
        if method in _AGENTS:
            settings = settings | {"steps": STEPS}
        agent = make_agent(name, seed=seed, **settings)
        _, row = compete(agent, task)
        if len(agent.learning_curve) >= _POINTS:
            row["curve"] = _curve(100 * agent.learning_curve.clip(min=0) / best)
    yield row | {"cluster": task.cluster.id, "share": 100 * row["policy"] / best}


def _curve(shares: Floats) -> list[list[float]]:
    """The episodes so far and the mean share, for each of some equal parts of the training."""
    parts = np.array_split(shares, _POINTS)
    episodes = np.cumsum([len(part) for part in parts])
    return np.column_stack([episodes, [part.mean() for part in parts]]).tolist()


def _episode(env: Any, policy: Callable[[Floats], Any]) -> Row:
    observation, info = env.reset()
    while "ending" not in info:
        observation, reward, _, _, info = env.step(policy(observation))
    penalised = info["ending"] != "terminated"
    return {"policy": 0.0 if penalised else reward, "penalised": penalised}


def _random_play(task: Task, seed: int, *, wrapped: bool) -> Row:
    bare = ExtractiveSummEnv(task=task)
    env = LegalActions(bare) if wrapped else bare
    env.action_space.seed(seed)
    episodes = [_episode(env, lambda _: env.action_space.sample()) for _ in range(RANDOM_EPISODES)]
    return {key: mean(episodes, key) for key in episodes[0]}


def _with_defaults(task: Task, seed: int, algorithm: str, settings: dict[str, Any]) -> Row:
    import stable_baselines3

    from relis_gym.support.pytorch import repeatable

    env = LegalActions(ExtractiveSummEnv(task=task))
    make_model = getattr(stable_baselines3, algorithm)
    start = process_time()
    with repeatable(seed):
        model = make_model("MlpPolicy", env, gamma=1, seed=seed, device="cpu", **settings)
        model.learn(STEPS_WITH_DEFAULTS)
    row = _episode(env, lambda seen: model.predict(seen, deterministic=True)[0])
    return row | {"seconds": process_time() - start}


def _sb3_report(rows: list[Row], out: Path) -> list[Table]:
    _plot(rows, out / "sb3.png")
    methods = distinct(rows, "method")
    parts = {
        f"Stable-Baselines3 after {STEPS:,} steps": [m for m in methods if m not in _DEFAULTS],
        f"SB3's default settings under LegalActions, after {STEPS_WITH_DEFAULTS:,} steps": [
            m for m in methods if m in _DEFAULTS
        ],
    }
    header = ["Agent", "Policy, % of optimum", "Worst seed", "Penalised", "p", "CPU seconds"]
    note = (
        "The policy plays one greedy episode after training, and a penalised one earns 0. "
        f"p is from paired t-tests against '{WRAPPED_RANDOM}' and '{MASKED_RANDOM}'. {INTERVALS}"
    )
    return [
        Table(title, header, [_line(method, rows) for method in part], note)
        for title, part in parts.items()
        if part
    ]


def _line(method: str, rows: list[Row]) -> list[str]:
    runs = select(rows, method=method)
    by_seed = [mean(select(runs, seed=seed), "share") for seed in distinct(runs, "seed")]
    controls = [select(rows, method=control) for control in (WRAPPED_RANDOM, MASKED_RANDOM)]
    tests = [format_p(paired_p(runs, control, "share")) for control in controls]
    return [
        method,
        estimate(runs, "share", 1),
        "" if method in _DEFAULTS else f"{min(by_seed):.1f}",
        f"{mean(runs, 'penalised'):.0%}",
        "" if method in (WRAPPED_RANDOM, MASKED_RANDOM) else " / ".join(tests),
        f"{mean(runs, 'seconds'):.2f}" if "seconds" in runs[0] else "",
    ]


def _plot(rows: list[Row], path: Path) -> None:
    sides = {"Without the wrapper": "", "With LegalActions": ", LegalActions"}
    with panels(path, 2) as axes:
        for axis, (title, suffix) in zip(axes, sides.items(), strict=True):
            lines = {name: name + suffix for name in ALGORITHMS}
            lines |= {"MaskablePPO": "MaskablePPO", "td": "td"}
            for number, (label, method) in enumerate(lines.items()):
                if runs := [row for row in select(rows, method=method) if "curve" in row]:
                    _draw(axis, runs, label, f"C{number}")
            for method, style in ((BARE_RANDOM + suffix, "--"), (MASKED_RANDOM, ":")):
                if runs := select(rows, method=method):
                    axis.axhline(mean(runs, "share"), color="grey", linestyle=style, label=method)
            axis.set(title=title, xlabel="training episodes", xscale="log", ylim=(-3, 103))
        axes[0].set(ylabel="training return, % of the optimum")
        axes[1].sharex(axes[0])


def _draw(axis: Any, runs: list[Row], label: str, colour: str) -> None:
    """The mean curve, in a band from the worst seed to the best."""
    seeds = [select(runs, seed=seed) for seed in distinct(runs, "seed")]
    curves = np.array([np.mean([row["curve"] for row in part], axis=0) for part in seeds])
    episodes, shares = curves.mean(axis=0).T
    lowest = curves[..., 1].min(axis=0)
    highest = curves[..., 1].max(axis=0)
    axis.plot(episodes, shares, color=colour, label=label)
    axis.fill_between(episodes, lowest, highest, color=colour, alpha=0.2, lw=0)


SB3 = Experiment(_sb3_cells, _sb3_run, _sb3_report, seeds=5, shipped=("concepts-v2",))
