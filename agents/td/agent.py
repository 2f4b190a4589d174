"""The default agent: TD(λ) with a linear value function, trained afresh for each cluster."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from relis_gym.agents.base import Agent
from relis_gym.agents.td import terminal as td_terminal
from relis_gym.agents.td.candidates import members, rivalry, shortlist
from relis_gym.agents.td.kernels import Knapsack, Scratch, Weights, train
from relis_gym.mdp.chains import with_needed
from relis_gym.mdp.rules import Rules
from relis_gym.mdp.task import Task
from relis_gym.reward_models.coverage import Coverage
from relis_gym.support.arrays import PADDING, Floats, Ints, offsets, pad, ranges, unpad
from relis_gym.support.errors import RelisError
from relis_gym.support.indices import checked_indices

_TYPICAL_SENTENCES = 5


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
        self.episodes_played: tuple[Ints, Floats] = pad([]), np.zeros(0)  # summaries and returns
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
            self.episodes_played = drafts, returns
            self._record(drafts, returns)
            return
        rules, reward = task.rules.after_kept(), reward.after(task.rules.kept)
        sentences, guess = shortlist(rules, reward, self.breadth)
        if not guess:  # the kept sentences leave no room
            self.policy = {"sentences": sentences}
            return
        # The settings suit five sentences. More of them share the blame for each return.
        pace = min(1.0, _TYPICAL_SENTENCES / len(guess))
        player = _Player(rules, reward, sentences)
        weights = Weights(_initial_values(rules, reward, guess, pace), np.zeros(len(sentences)))
        temperatures = pace * reward.score_one(guess) / len(guess) * self._temperatures(500)
        steps = float(self.trace_decay), pace * self.step_up, pace * self.step_down
        added, gains = player.play(weights, temperatures, steps, rng)
        drafts = _summaries(task.rules, added)
        returns = gains + task.reward.score_one(task.rules.kept.tolist())
        if not task.reward.coverage_is_exact:
            returns = task.reward.utilities(drafts)
        self.episodes_played = drafts, returns
        self._record(*self.episodes_played)
        self.policy = {"sentences": player.sentences, **weights._asdict()}
        self._greedy = task, _summary(task.rules, player.decode(weights))

    def _predict(self, task: Task) -> Sequence[int]:
        if self._greedy and self._greedy[0] is task:
            return self._greedy[1]
        if "terminal" in self.policy or task.reward.coverage is None:
            return td_terminal.decode(task, self._weights("terminal", td_terminal.size(task)))
        rules, reward = task.rules.after_kept(), task.reward.coverage.after(task.rules.kept)
        sentences = self._weights("sentences", dtype=int)
        checked_indices(sentences, task.n_sentences, "the policy")
        usable = np.isin(sentences, rules.usable)
        if not usable.all() and not self._earlier_rules:
            raise RelisError("the policy is damaged: it names sentences that cannot be used")
        if not usable.any():
            return []
        by_sentence = np.zeros(task.n_sentences)
        by_sentence[sentences] = self._weights("by_sentence", len(sentences))
        player = _Player(rules, reward, np.unique(sentences[usable]))
        by_budget = self._weights(
            "by_budget", task.rules.budget + 1 - task.rules.cost[task.rules.kept].sum()
        )
        weights = Weights(by_budget, by_sentence[player.sentences])
        return _summary(task.rules, player.decode(weights))


def _summaries(rules: Rules, chosen: Ints) -> Ints:
    """Padded rows of candidates as rows of sentences: the kept ones, then each one's members."""
    free, (row, _) = rules.after_kept(), np.nonzero(chosen != PADDING)
    listed = chosen[chosen != PADDING]
    row = np.repeat(row, free.needs[listed] + 1)
    sizes, first = np.bincount(row, minlength=len(chosen)), len(rules.kept)
    drafts = np.full((len(chosen), first + sizes.max()), PADDING, np.int32)
    drafts[:, :first] = rules.kept
    drafts[row, ranges(first, sizes)] = members(free, listed)
    if rules.ordered and first:
        return pad([rules.arranged(unpad(draft)) for draft in drafts])
    return drafts


def _summary(rules: Rules, chosen: Ints) -> tuple[int, ...]:
    return unpad(_summaries(rules, chosen[None])[0])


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
        cost = with_needed(rules.cost, rules.needs)[sentences].astype(np.int64)
        cheapest_first = np.argsort(cost, kind="stable")
        self.sentences = sentences = sentences[cheapest_first]
        reward = reward.joined(members(rules, sentences), rules.needs[sentences] + 1)
        n, n_grams = len(sentences), len(reward.depth)
        self._knapsack = Knapsack(
            rules.budget,
            cost[cheapest_first],
            rivalry(rules, sentences),
            reward.bags,
            reward.bags.transposed(n_grams),
            reward.table,
            reward.gains_after([]),
        )
        self._scratch = Scratch(np.zeros(n), np.zeros(n), np.zeros(n_grams, np.int32), np.zeros(n))

    def play(
        self,
        weights: Weights,
        temperatures: Floats,
        steps: tuple[float, float, float],
        rng: np.random.Generator,
    ) -> tuple[Ints, Floats]:
        """Play and learn from one episode per temperature. Returns their drafts and returns."""
        knapsack = self._knapsack
        most = np.searchsorted(np.cumsum(knapsack.cost), knapsack.budget, side="right")
        drafts = np.full((len(temperatures), most), PADDING, np.int32)
        uniforms = rng.random((len(drafts), drafts.shape[1] + 1))
        returns = np.zeros(len(drafts))
        train(knapsack, weights, self._scratch, temperatures, uniforms, steps, drafts, returns)
        return np.where(drafts == PADDING, PADDING, self.sentences[drafts]), returns

    def decode(self, weights: Weights) -> Ints:
        """The greedy policy's episode, which teaches nothing."""
        drafts, _ = self.play(weights, np.zeros(1), (1.0, 0.0, 0.0), np.random.default_rng(0))
        return drafts[0]
