"""The default agent: TD(λ) with a linear value function, trained afresh for each cluster."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from relis_gym.agents.base import Agent
from relis_gym.agents.td import terminal as td_terminal
from relis_gym.agents.td.kernels import Problem, Scratch, Weights, train
from relis_gym.mdp.rules import Rules
from relis_gym.mdp.task import Task
from relis_gym.reward_models.coverage import Coverage
from relis_gym.support.arrays import PADDING, Floats, Ints, offsets, pad, unpad
from relis_gym.support.errors import RelisError

_TYPICAL_SENTENCES = 5
_STAGES = 5
_MOST_PER_STAGE = 1000  # sentences, which bounds the work of an episode under a long budget
_CHUNK = 2000  # episodes per call of the kernel


@dataclass(kw_only=True, eq=False)
class TDAgent(Agent):
    """`td_kernels` has the equations for coverage rewards, and `td_terminal` for all others."""

    name = "td"

    episodes: int | None = None  # 500 for a coverage reward, 3,000 for any other
    trace_decay: float = 1.0  # λ
    step_up: float = 0.5  # the step size after a return above the estimate
    step_down: float = 0.07  # and after one below it
    first_temperature: float = 0.1  # in units of a typical sentence's gain
    last_temperature: float = 0.015
    breadth: float = 12.0  # the shortlist holds this many budgets' worth of sentences

    def _forget(self) -> None:
        super()._forget()
        self._greedy: tuple[Task, Sequence[int]] | None = None  # spares `predict` a new `_Player`

    def _temperatures(self, default_episodes: int) -> Floats:
        ends = np.clip([self.first_temperature, self.last_temperature], 1e-9, None)
        return np.geomspace(ends[0], ends[1], self.episodes or default_episodes)

    def _fit(self, task: Task, rng: np.random.Generator) -> None:
        reward = task.reward.coverage
        if reward is None:
            temperatures = self._temperatures(3000)
            theta, drafts, returns = td_terminal.learn(task, temperatures, self.trace_decay, rng)
            self.policy = {"terminal": theta}
            self._record(drafts, returns)
            return
        sentences, guess = shortlist(task.rules, reward, self.breadth)
        # The settings suit five sentences. More of them share the blame for each return.
        pace = min(1.0, _TYPICAL_SENTENCES / len(guess))
        by_budget = _initial_values(task.rules, reward, guess, pace)
        weights = Weights(by_budget, np.zeros(len(sentences)))
        player = _Player(task.rules, reward, sentences)
        temperatures = pace * reward.score_one(guess) / len(guess) * self._temperatures(500)
        steps = float(self.trace_decay), pace * self.step_up, pace * self.step_down
        for start in range(0, len(temperatures), _CHUNK):
            self._record(*player.play(weights, temperatures[start : start + _CHUNK], steps, rng))
        self.policy = {"sentences": sentences, **weights._asdict()}
        self._greedy = task, player.decode(weights)

    def _predict(self, task: Task) -> Sequence[int]:
        if self._greedy and self._greedy[0] is task:
            return self._greedy[1]
        if task.reward.coverage is None:
            return td_terminal.decode(task, self._weights("terminal", td_terminal.size(task)))
        sentences = self._weights("sentences")
        if not np.isin(sentences, task.rules.usable).all() or not len(sentences):
            raise RelisError("the policy is damaged: it names sentences that cannot be used")
        weights = Weights(
            self._weights("by_budget", task.rules.budget + 1),
            self._weights("by_sentence", len(sentences)),
        )
        return _Player(task.rules, task.reward.coverage, sentences).decode(weights)


def shortlist(rules: Rules, reward: Coverage, breadth: float) -> tuple[Ints, list[int]]:
    """The sentences worth learning about, cheapest first, and a first guess at a summary.

    The guess grows in stages. Each stage lists the sentences that gain most per word on the draft
    so far, so the list covers several topics and has short sentences to finish with.
    """
    listed = np.zeros(len(rules.cost), bool)
    guess: list[int] = []
    for stage in range(1, _STAGES + 1):
        legal = rules.legal(guess)
        density = reward.gains_after(guess)[legal] / rules.cost[legal]
        order = legal[np.argsort(-density, kind="stable")]
        fresh = order[~listed[order]][:_MOST_PER_STAGE]
        listed[fresh[np.cumsum(rules.cost[fresh]) <= breadth / _STAGES * rules.budget]] = True
        guess = rules.in_order(order, guess, spend=stage / _STAGES * rules.budget)
    listed[guess] = True
    sentences = np.flatnonzero(listed)
    return sentences[np.argsort(rules.cost[sentences], kind="stable")], guess


def _initial_values(rules: Rules, reward: Coverage, guess: list[int], pace: float) -> Floats:
    """The value of each remaining budget, judged by how the first guess spent its own.

    Over a few sentences that is the mean gain per word. Over many, gains have time to diminish.
    """
    spent = offsets(rules.cost[guess])
    earned = reward.score(pad([guess[:size] for size in range(len(spent))]))
    left = np.linspace(0, 1, rules.budget + 1)
    diminishing = earned[-1] - np.interp(1 - left, spent / spent[-1], earned)
    values = pace * left * earned[-1] + (1 - pace) * diminishing
    # A guess that leaves words unspent would otherwise undervalue each of them.
    return values * rules.budget / spent[-1]


class _Player:
    """The kernels' view of a shortlist."""

    def __init__(self, rules: Rules, reward: Coverage, sentences: Ints) -> None:
        rules, reward = rules.restricted(sentences), reward.restricted(sentences)
        n, n_grams = len(sentences), len(reward.depth)
        postings = reward.bags.transposed(n_grams)
        self._sentences = sentences
        self._problem = Problem(rules, reward.bags, postings, reward.table, reward.gains_after([]))
        self._scratch = Scratch(
            gains=np.zeros(n),
            values=np.zeros(n),
            held=np.zeros(n_grams, np.int32),
            clash=np.zeros((n, n), bool),
            clash_known=np.zeros(n, bool),
            rewards=np.zeros(n),
        )

    def play(
        self,
        weights: Weights,
        temperatures: Floats,
        steps: tuple[float, float, float],
        rng: np.random.Generator,
    ) -> tuple[Ints, Floats]:
        """Play and learn from one episode per temperature. Returns their drafts and returns."""
        drafts = self._problem.rules.empty_drafts(len(temperatures))
        uniforms = rng.random((len(drafts), drafts.shape[1] + 1))
        returns = np.zeros(len(drafts))
        train(self._problem, weights, self._scratch, temperatures, uniforms, steps, drafts, returns)
        return np.where(drafts == PADDING, PADDING, self._sentences[drafts]), returns

    def decode(self, weights: Weights) -> tuple[int, ...]:
        """The greedy policy's episode, which teaches nothing."""
        drafts, _ = self.play(weights, np.zeros(1), (1.0, 0.0, 0.0), np.random.default_rng(0))
        return unpad(drafts[0])
