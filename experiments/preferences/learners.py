"""ROUGE against a reader's own reference, by number of answers: our method, APRIL and SPPI."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from relis_gym.agents import make_agent
from relis_gym.agents.papers.sppi import SPPI
from relis_gym.experiments.harness.experiment import Experiment
from relis_gym.experiments.harness.methods import (
    CONCEPTS,
    CONCEPTS_NOTE,
    ROUGE_METRICS,
    Method,
    methods_named,
)
from relis_gym.experiments.harness.setup import Setup, words_of
from relis_gym.experiments.harness.tables import (
    INTERVALS,
    Row,
    Table,
    curves,
    distinct,
    estimate,
    mean,
    paired_p,
    panels,
    select,
)
from relis_gym.experiments.preferences.april import readers
from relis_gym.metrics.statistics import format_p
from relis_gym.reward_models import RougeReward
from relis_gym.reward_models.april import AprilLearner, UncertaintyQuerier
from relis_gym.reward_models.preferences import Answer, Learner, Querier, SimulatedUser, interact
from relis_gym.reward_models.preferences.posterior import Posterior
from relis_gym.sampling import POOL_SIZE, random_pool
from relis_gym.summarizing.summarize import solve
from relis_gym.task import Task
from relis_gym.tuning import ImprovementQuerier

ROUNDS = (0, 5, 10, 25, 50, 100)
LAPSES = {"perfect user": 0.0, "a fifth of answers random": 0.2}

System = tuple[Querier, Learner, Callable[[], Sequence[int]]]


def _ours(task: Task, rng: np.random.Generator) -> System:
    posterior = Posterior(task.reward)
    seed = int(rng.integers(2**31))

    def summary() -> Sequence[int]:
        return solve(replace(task, reward=posterior.reward()), make_agent("td")).indices

    return ImprovementQuerier(task, posterior, seed), posterior, summary


def _april(task: Task, rng: np.random.Generator) -> System:
    learner = AprilLearner(task.cluster, task.rules, random_pool(task.rules, POOL_SIZE, rng))

    def summary() -> Sequence[int]:
        agent = make_agent("replay-td", episodes=5000, temperature=5)
        return solve(replace(task, reward=learner.reward()), agent).indices

    return UncertaintyQuerier(learner, rng), learner, summary


def _sppi(task: Task, rng: np.random.Generator) -> System:
    sppi = SPPI(task, rng)
    return sppi, sppi, sppi.summary


class Tuning(NamedTuple):
    start: Callable[[Task, np.random.Generator], System]
    method: Method = Method()  # of which APRIL and SPPI use only the rules


def _tunings(setup: Setup) -> dict[str, Tuning]:
    """Ours starts from the concepts reward, or from one that is added."""
    ours = {
        label: Tuning(_ours, method) for label, method in methods_named(setup, [CONCEPTS]).items()
    }
    return {CONCEPTS: ours.pop(CONCEPTS), "APRIL": Tuning(_april), "SPPI": Tuning(_sppi), **ours}


def _cells(setup: Setup, seeds: range) -> list[Row]:
    grid = product(_tunings(setup), range(len(setup.splits[setup.reported])), seeds)
    return [{"method": m, "split": setup.reported, "index": i, "seed": seed} for m, i, seed in grid]


def _run(setup: Setup, method: str, split: str, index: int, seed: int) -> Iterator[Row]:
    cluster = setup.splits[split][index]
    rng = np.random.default_rng([seed, index])
    start, system = _tunings(setup)[method]
    reward = system.reward_for(setup, setup.training(split), 0, setup.models)
    task = Task.create(cluster, reward, readable=system.readable)
    for reader, (name, lapse) in product(readers(cluster), LAPSES.items()):
        user = SimulatedUser(RougeReward().bind(reader, words_of(cluster)), rng, lapse)
        querier, learner, summary = start(task, rng)
        answers: list[Answer] = []
        scores = []
        for rounds in ROUNDS:
            interact(querier, user, learner, rounds, answers)
            scores.append(setup.rouge(cluster.text(summary()), reader))
            gains = {
                f"{metric} gain": scores[-1][metric] - scores[0][metric] for metric in ROUGE_METRICS
            }
            yield {"cluster": cluster.id, "user": name, "rounds": rounds, **scores[-1], **gains}


def _report(rows: list[Row], out: Path) -> list[Table]:
    with panels(out / "preferences.png", 2, 2) as axes:
        for axis, (metric, user) in zip(axes, product(ROUGE_METRICS, LAPSES), strict=True):
            curves(axis, select(rows, user=user), "rounds", metric)
            axis.set(title=user.capitalize(), xlabel="answers", ylabel=ROUGE_METRICS[metric][0])
    body = []
    for user, method, rounds in product(LAPSES, distinct(rows, "method"), sorted({10, ROUNDS[-1]})):
        runs = select(rows, user=user, method=method, rounds=rounds)
        reached = " / ".join(f"{mean(runs, metric):.2f}" for metric in ROUGE_METRICS)
        gains = [estimate(runs, f"{metric} gain") for metric in ROUGE_METRICS]
        april = select(rows, user=user, method="APRIL", rounds=rounds)
        tests = [format_p(paired_p(runs, april, m)) for m in ROUGE_METRICS if method != "APRIL"]
        body.append([user, method, str(rounds), reached, *gains, " / ".join(tests)])
    header = ["User", "Method", "Answers", "ROUGE-1 / 2", "Gain in ROUGE-1", "Gain in ROUGE-2"]
    note = f"{INTERVALS} p is from paired t-tests of ROUGE against APRIL's. {CONCEPTS_NOTE}"
    return [Table("Learning from one reader", [*header, "p"], body, note)]


PREFERENCES = Experiment(
    _cells,
    _run,
    _report,
    seeds=1,  # every reference is a user with random draws of its own
    adds=("reward",),
)
