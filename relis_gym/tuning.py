"""Fit a summary to one reader, who compares a few pairs of good summaries."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from relis_gym.agents import make_agent
from relis_gym.agents.td.agent import TDAgent
from relis_gym.data.cluster import Cluster
from relis_gym.data.request import Request
from relis_gym.mdp.reward import Coverage
from relis_gym.mdp.rules import Rules
from relis_gym.reward_models import RewardSpec
from relis_gym.reward_models.preferences import CHOICES, Answer, Pair, pair_key
from relis_gym.reward_models.preferences.matching import WrittenAnswer, holds_for, placed
from relis_gym.reward_models.preferences.posterior import Posterior
from relis_gym.reward_models.preferences.saved import Preferences, starting_point, tuned
from relis_gym.summarizing.summarize import summarize_task, task_for_a_person
from relis_gym.summarizing.summary import Summary
from relis_gym.summarizing.themed import one_of_each_theme
from relis_gym.support.arrays import Floats, Ints, ranges
from relis_gym.support.errors import RelisError, check_choice, check_count
from relis_gym.support.storage import PathLike
from relis_gym.task import Task

CHALLENGERS = 5
EPISODES = 40  # for the present best, which only has to be good enough to compare with
PERTURBATION = 0.6  # in standard deviations of the belief
_ATTEMPTS = 4
# A challenger is filled from a pool of this many budgets' worth of sentences, in so many passes.
_POOL_BUDGETS = 12
_SMALLEST_POOL = 1000
_PASSES = 16


@dataclass(frozen=True, eq=False)
class ImprovementQuerier:
    """The present best summary against the most promising of a few under perturbed gains."""

    task: Task
    posterior: Posterior
    seed: int = 0

    def __call__(self, answers: Sequence[Answer]) -> Pair | None:
        # The question depends on the answers alone, so undoing and resuming both reproduce it.
        rng = np.random.default_rng([self.seed, len(answers)])
        task = replace(self.task, reward=self.posterior.reward())
        agent = TDAgent(episodes=EPISODES, seed=int(rng.integers(2**31))).fit(task)
        best = tuple(sorted(agent.best_episode or ()))
        asked = {pair_key(answer.a, answer.b) for answer in answers} | {pair_key(best, best)}
        for attempt in range(_ATTEMPTS):
            spread = PERTURBATION * 4**attempt * np.sqrt(self.posterior.variance)
            found = (self._challenger(spread, rng) for _ in range(CHALLENGERS))
            fresh = [other for other in found if pair_key(best, other) not in asked]
            if best and fresh:
                other = max(fresh, key=lambda y: self.posterior.expected_improvement(y, best))
                # Readers favour one side, so the present best must not always stand there.
                return (best, other) if rng.random() < 0.5 else (other, best)
        return None

    def _challenger(self, spread: Floats, rng: np.random.Generator) -> tuple[int, ...]:
        gains = self.posterior.mean + spread * rng.standard_normal(len(spread))
        rules = self.task.rules
        reward = self.posterior.prior.with_gains(gains)
        pool = _pool(rules, reward)
        chosen = _fill_greedily(rules.restricted(pool), reward.restricted(pool))
        return tuple(sorted(pool[chosen].tolist()))


def _densest_first(rules: Rules, reward: Coverage, draft: list[int]) -> Ints:
    usable = rules.usable
    density = reward.gains_after(draft)[usable] / rules.cost[usable]
    return usable[np.argsort(-density, kind="stable")]


def _pool(rules: Rules, reward: Coverage) -> Ints:
    """The sentences that gain most per word, with those that they need and the kept ones."""
    order = _densest_first(rules, reward, rules.kept.tolist())
    enough = np.searchsorted(np.cumsum(rules.cost[order]), _POOL_BUDGETS * rules.budget)
    best = order[: max(enough, _SMALLEST_POOL)]
    return np.union1d(ranges(best - rules.needs[best], rules.needs[best] + 1), rules.kept)


def _fill_greedily(rules: Rules, reward: Coverage) -> list[int]:
    draft = rules.kept.tolist()
    barred = np.zeros(len(rules.cost), bool)
    while True:
        order = _densest_first(rules, reward, draft)
        spend = rules.cost[draft].sum() + rules.budget / _PASSES
        longer = rules.in_order(order[~barred[order]], draft, spend=spend)
        if len(longer) == len(draft):
            return draft
        # What clashes with the draft would otherwise be tried, one by one, in every pass.
        added = np.setdiff1d(longer, draft)
        rest = np.flatnonzero(~barred)
        barred[rest] = rules.clash_table(added, rest).any(axis=0)
        draft = longer


class Tuner:
    """One reader's sitting. With `save`, every change is on disk before the call returns.

    `asked` are the fields of `Request`, as for `summarize`. Preferences as `reward` are carried on.
    """

    def __init__(
        self,
        cluster: Cluster,
        *,
        reward: RewardSpec = "default",
        seed: int = 0,
        save: PathLike | None = None,
        request: Request | None = None,
        **asked: Any,
    ) -> None:
        check_count("seed", seed, 0)
        self._seed = seed
        self._save = save
        self._start, earlier = starting_point(reward, cluster, save)
        request = request or Request(readable=True)
        self.task = task_for_a_person(cluster, self._start.spec(), request=request, **asked)
        self.replay(earlier)
        if save is not None and not Path(save).exists():
            self._store(self.written)

    def replay(self, written: Iterable[WrittenAnswer]) -> None:
        """Learn afresh from those answers that hold for the query. The others are only kept."""
        self.written = tuple(written)
        self.answers = placed(self.written, self.task.cluster, self.task.reward)
        self._posterior = Posterior(self.task.reward, self.answers)
        self._pair: Pair | None = None
        self._summary: Summary | None = None

    def question(self) -> tuple[Summary, Summary] | None:
        """The next two summaries to compare, or None if no new pair is left."""
        if self._pair is None:
            self._pair = ImprovementQuerier(
                one_of_each_theme(self.task), self._posterior, self._seed
            )(self.answers)
        if self._pair is None:
            return None
        return Summary.of(self.task, self._pair[0]), Summary.of(self.task, self._pair[1])

    def answer(self, choice: str) -> None:
        """Answer the present question with "a", "b" or "skip"."""
        check_choice("answer", choice, CHOICES)
        if self.question() is None or self._pair is None:
            raise RelisError("there is no question to answer")
        answer = Answer(*self._pair, choice)
        self._store((*self.written, WrittenAnswer.of(answer, self.task.cluster, self.task.reward)))
        self.answers = [*self.answers, answer]
        self._posterior.learn(answer)
        self._pair = self._summary = None

    def undo(self) -> None:
        """Take back the last answer, if there is one."""
        query = self.task.cluster.query
        own = [at for at, answer in enumerate(self.written) if holds_for(answer.query, query)]
        self._store(tuple(answer for at, answer in enumerate(self.written) if at not in own[-1:]))
        self.replay(self.written)

    def reward(self) -> Preferences:
        """The answers so far, as a reward that can be saved."""
        return Preferences.of(self.task.cluster, self._start, self.written)

    def summary(self) -> Summary:
        """The best summary under the answers so far."""
        if self._summary is None:
            task = replace(self.task, reward=tuned(self._posterior))
            self._summary = summarize_task(task, make_agent("td", seed=self._seed))
        return self._summary

    def _store(self, written: tuple[WrittenAnswer, ...]) -> None:
        if self._save is not None:
            Preferences.of(self.task.cluster, self._start, written).save(self._save)
        self.written = written
