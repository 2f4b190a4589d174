"""Agents on the judged reward, which depends on order, at equal numbers of evaluations."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from relis_gym.agents import Agent, make_agent
from relis_gym.experiments.agents.comparison import NO_LEARNING, WARM_ANNEAL, contestant
from relis_gym.experiments.harness.experiment import Experiment
from relis_gym.experiments.harness.labelled import data_of, labelled_inputs
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import (
    INTERVALS,
    Row,
    Table,
    distinct,
    estimate,
    paired_p,
    select,
)
from relis_gym.metrics.statistics import format_p
from relis_gym.reward_models.sentence_scorer.model import JudgedDrafts
from relis_gym.support.arrays import pad
from relis_gym.task import Task

EVALUATIONS = (14, 50, 200)
LOCAL = "local search"
_ADDITIONS = 10


@dataclass(kw_only=True, eq=False)
class LocalSearch(Agent):
    """From the greedy draft, it takes the first of a few edits that gains, until none does.

    Unlike the others, it is told the judge's verdict on each sentence of its draft.
    """

    name = LOCAL

    def _fit(self, task: Task, rng: np.random.Generator) -> None:
        gains = task.coverage(LOCAL).gains_after([])
        order = np.argsort(-gains, kind="stable")[: max(np.sum(gains > 0), 1)]
        best = sorted(task.rules.in_order(order))
        utilities = {tuple(best): task.reward.score_one(best)}
        edits = self._edits(task, best, order.tolist())
        while self._affordable(1) and (draft := next(edits, None)) is not None:
            if draft and tuple(draft) not in utilities:
                utilities[tuple(draft)] = task.reward.score_one(draft)
                if utilities[tuple(draft)] > utilities[tuple(best)]:
                    best = draft
                    edits = self._edits(task, best, order.tolist())
        self.policy = {"summary": np.array(best, np.int64)}

    def _edits(self, task: Task, draft: list[int], order: list[int]) -> Iterator[list[int]]:
        """Drop the worst sentence, swap it, add the one before it, or add one of the best."""
        assert isinstance(task.reward, JudgedDrafts)
        if not draft:
            return
        worst = draft[int(task.reward.faults(pad([draft]))[0].argmax())]
        others = [sentence for sentence in draft if sentence != worst]
        fresh = [sentence for sentence in order if sentence not in draft][:_ADDITIONS]
        wishes = [others, others + fresh, [worst, max(worst - 1, 0), *others]]
        wishes += [[sentence, *sorted(draft, key=lambda s: s == worst)] for sentence in fresh]
        for wish in wishes:
            yield sorted(task.rules._replace(ordered=False).in_order(np.array(wish, int)))

    def _predict(self, task: Task) -> Sequence[int]:
        return self._weights("summary", dtype=int).tolist()


def _cells(setup: Setup, seeds: range) -> list[Row]:
    methods = "td", NO_LEARNING, LOCAL, "anneal", WARM_ANNEAL, *setup.agents
    data = data_of(setup)
    return [
        {"method": method, "budget": budget, "seed": seed, **data}
        for method in methods
        for budget in setup.evaluations or EVALUATIONS
        for seed in seeds
    ]


def _run(setup: Setup, method: str, budget: int, seed: int, data: str) -> Iterator[Row]:
    for labelled in labelled_inputs(setup):
        task = Task.create(labelled.cluster, "reader-judged-v1", readable=True)
        table = Task.create(labelled.cluster, "reader-v2", readable=True)
        unjudged = task.reward(sorted(make_agent("td").fit(table).predict(table)))
        is_local = method == LOCAL
        agent = LocalSearch(evaluations=budget) if is_local else contestant(method, budget, seed)
        utility = task.reward(agent.fit(task).predict(task))
        yield {"cluster": labelled.cluster.id, "gain": 100 * (utility - unjudged)}


def _report(rows: list[Row], out: Path) -> list[Table]:
    budgets = distinct(rows, "budget")

    def cell(method: str, budget: int) -> str:
        runs, td = (select(rows, method=name, budget=budget) for name in (method, "td"))
        test = "" if method == "td" else f" (p {format_p(paired_p(runs, td, 'gain'))})"
        return estimate(runs, "gain") + test

    body = [[method, *(cell(method, b) for b in budgets)] for method in distinct(rows, "method")]
    header = ["Agent", *(f"{budget:,} evaluations" for budget in budgets)]
    note = (
        "The judged reward gained over the summary that is best for the scorer alone, in "
        f"hundredths. p is from a paired t-test against td. {INTERVALS}"
    )
    return [Table("Agents on reader-judged-v1", header, body, note)]


JUDGED_SEARCH = Experiment(
    _cells,
    _run,
    _report,
    seeds=1,
    needs_data=False,  # it reads its corpus itself
    adds=("agent", "evaluations"),
    shipped=("default",),
)
