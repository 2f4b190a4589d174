"""Search that learns nothing: the controls that show what a learner gains by learning."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from relis_gym.agents.base import Agent
from relis_gym.agents.exploration import options_within, probes_for, starting_table, utility_scale
from relis_gym.agents.td.agent import TDAgent
from relis_gym.agents.td.candidates import shortlist
from relis_gym.agents.td.dyna import WIDER
from relis_gym.mdp.rules import Rules
from relis_gym.sampling import random_summaries
from relis_gym.support.arrays import Ints, pad, unpad
from relis_gym.task import Task

_SAMPLED_OPTIONS = 50  # per step of `restarts`, where each costs an evaluation
_TRIED_SENTENCES = 30  # per proposal of `anneal`
_REORDER_CHANCE = 0.3
_REFILL_CHANCE = 0.9


@dataclass(kw_only=True, eq=False)
class _Search(Agent):
    evaluations: int = 3000

    @property
    def _unspent(self) -> int:
        return self.evaluations - self.evaluations_used

    def _keep_best(self, summaries: Sequence[Sequence[int]], utilities: Sequence[float]) -> None:
        self._record(pad(summaries), np.array(utilities))
        self.policy = {"summary": np.array(self.best_episode, np.int64)}

    def _predict(self, task: Task) -> Sequence[int]:
        return self._weights("summary", dtype=int).tolist()


@dataclass(kw_only=True, eq=False)
class RestartsAgent(_Search):
    """The best of many greedy summaries, each built on gains per word with random errors.

    Gains come from the coverage form, and only the finished summary is scored. Without such a
    form they cost an evaluation each, so a step considers a sample of the sentences.
    """

    name = "restarts"

    noise: float = 0.4  # the errors are log-normal, with a σ up to this that each restart draws

    def _fit(self, task: Task, rng: np.random.Generator) -> None:
        summaries: list[list[int]] = []
        utilities: list[float] = []
        while self._unspent:
            summaries.append(self._build(task, rng.uniform(0, self.noise) * bool(summaries), rng))
            utilities.append(task.reward.score_one(summaries[-1]))
        self._keep_best(summaries, utilities)

    def _build(self, task: Task, sigma: float, rng: np.random.Generator) -> list[int]:
        draft = task.rules.completed([])
        while len(options := task.legal(draft)):
            if task.reward.coverage:
                gains = task.reward.coverage.gains_after(draft)[options]
            else:
                # One evaluation goes to the draft as it is, and the last to the finished one.
                affordable = options_within(task, draft, self._unspent - 1) - 1
                if affordable < 1:
                    return task.rules.in_order(rng.permutation(task.n_sentences), draft)
                options = rng.permutation(options)[: min(affordable, _SAMPLED_OPTIONS)]
                utilities = task.reward.utilities(pad([draft, *([*draft, s] for s in options)]))
                gains = utilities[1:] - utilities[0]
            # A first sentence is taken even if it gains nothing alone.
            if draft and gains.max() <= 0:
                break
            per_word = gains / task.rules.cost[options] * rng.lognormal(0, sigma, len(options))
            draft.append(int(options[per_word.argmax()]))
        return draft


@dataclass(kw_only=True, eq=False)
class AnnealAgent(_Search):
    """Simulated annealing over legal summaries. It asks the reward for nothing but their scores."""

    name = "anneal"

    first_temperature: float = 0.3  # in standard deviations of random summaries' utilities
    last_temperature: float = 0.02
    warm_start: bool = False  # from the table and the shortlist that `td` starts from

    def _fit(self, task: Task, rng: np.random.Generator) -> None:
        probes = random_summaries(task.rules, probes_for(self.evaluations), rng)
        summaries = list(map(unpad, probes))
        utilities = task.reward.utilities(probes).tolist()
        spread = utility_scale(np.array(utilities))
        usable = task.rules.usable
        if self.warm_start and self._unspent and len(task.rules.after_kept().usable):
            table = starting_table(task)
            guessed = replace(task, reward=table)
            summaries.append(tuple(sorted(TDAgent(seed=self.seed).fit(guessed).predict(guessed))))
            utilities.append(task.reward.score_one(summaries[-1]))
            free = task.rules.after_kept(), table.after(task.rules.kept)
            usable = shortlist(*free, WIDER * TDAgent.breadth)[0]
        current = int(np.argmax(utilities))
        first, last = np.clip([self.first_temperature, self.last_temperature], 1e-9, None)
        for temperature in spread * np.geomspace(first, last, self._unspent):
            summaries.append(_neighbour(task.rules, usable, summaries[current], rng))
            utilities.append(task.reward.score_one(summaries[-1]))
            if utilities[current] - utilities[-1] <= temperature * rng.exponential():
                current = len(summaries) - 1
        self._keep_best(summaries, utilities)


def _neighbour(
    rules: Rules, usable: Ints, summary: tuple[int, ...], rng: np.random.Generator
) -> tuple[int, ...]:
    """Move one block of sentences, or take a sentence or two out and put others in anywhere."""
    runs = rules.runs(summary)
    if rules.ordered and len(runs) > 1 and rng.random() < _REORDER_CHANCE:
        source, target = rng.permutation(len(runs))[:2]
        runs.insert(target, runs.pop(source))
        return tuple(sentence for run in runs for sentence in run)
    staying = list(summary)
    for _ in range(1 + (rng.random() < 0.3)):
        if free := [sentence for sentence in staying if sentence not in rules.kept]:
            gone = free[rng.integers(len(free))]
            staying = [s for s in staying if not s - rules.needs[s] <= gone <= s]
    if rng.random() < _REFILL_CHANCE:
        tried = usable[rng.integers(len(usable), size=_TRIED_SENTENCES)]
        for sentence in rules._replace(ordered=False).in_order(tried, staying)[len(staying) :]:
            staying.insert(rng.integers(len(staying) + 1), sentence)
    return tuple(rules.arranged(staying))
