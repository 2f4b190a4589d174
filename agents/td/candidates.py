"""What `td` chooses among: a shortlist of sentences, each with all those that it needs.

A chain is judged as a whole, so a dull first sentence cannot hide the good ones that depend on it.
"""

from typing import NamedTuple

import numpy as np

from relis_gym.mdp.coverage import Totals
from relis_gym.mdp.eligibility import with_needed
from relis_gym.mdp.reward import Coverage
from relis_gym.mdp.rules import Rules
from relis_gym.support.arrays import PADDING, Bags, Bools, Floats, Ints, pad, ranges, unpad

_STAGES = 5
MOST_PER_STAGE = 1000  # sentences, which bounds the work of an episode under a long budget


def shortlist(rules: Rules, reward: Coverage, breadth: float) -> tuple[Ints, list[int]]:
    """The sentences worth learning about, and a first guess at a summary.

    The guess grows in stages. Each stage lists the sentences that gain most per word on the draft
    so far, so the list covers several topics and has short sentences to finish with.
    """
    rules = rules._replace(ordered=False)
    listed = np.zeros(len(rules.cost), bool)
    order = rules.usable
    guess: list[int] = []
    for stage in range(1, _STAGES + 1):
        order = _by_gain_per_word(rules, reward, guess, np.sort(order))
        fresh = order[~listed[order]][:MOST_PER_STAGE]
        listed[within(fresh, rules, breadth / _STAGES)] = True
        before = len(guess)
        guess = rules.in_order(order, guess, spend=stage / _STAGES * rules.budget)
        if stage < _STAGES and len(guess) > before:
            order = order[~rules.clash_table(np.array(guess[before:]), order).any(axis=0)]
    listed[guess] = True
    return np.flatnonzero(listed), guess


def within(order: Ints, rules: Rules, budgets: float) -> Ints:
    """The first sentences of `order`, up to this many budgets' worth."""
    return order[rules.cost[order].cumsum() <= budgets * rules.budget]


def _by_gain_per_word(rules: Rules, reward: Coverage, draft: list[int], sentences: Ints) -> Ints:
    """Those of `sentences` that fit `draft`, each counted with the missing ones that it needs.

    One that costs more than it gains is left out, unless a first sentence is wanted and all do.
    """
    gains = reward.gains_after(draft)
    costs: Floats = rules.cost.astype(float)
    left = rules.budget - costs[draft].sum()
    gains[draft] = costs[draft] = 0
    gains = with_needed(gains, rules.needs)
    costs = with_needed(costs, rules.needs)
    fitting = sentences[costs[sentences] <= left]
    order = fitting[(-gains[fitting] / costs[fitting]).argsort(kind="stable")]
    return order[: max(np.count_nonzero(gains[order] >= 0), not draft)]


class Knapsack(NamedTuple):
    """The kernels' view of the candidates: cheapest first, so a scan ends at the first misfit."""

    budget: int
    cost: Ints
    conflicts: Bools  # (candidates, candidates) which exclude each other, as each does itself
    solo_gains: Floats
    bags: Bags  # each one's grams that another holds too
    postings: Bags  # the candidates that hold each of those grams
    table: Totals


class Candidates:
    """Shortlisted `sentences`, to be added to the kept ones. `reward` is what they add to those."""

    def __init__(self, rules: Rules, reward: Coverage, sentences: Ints) -> None:
        self._rules = rules
        self._free = free = rules.after_kept()
        cost = with_needed(free.cost, free.needs)[sentences].astype(np.int64)
        cheapest_first = cost.argsort(kind="stable")
        self.sentences = sentences[cheapest_first]
        self.needs = free.needs[self.sentences]
        self.most = int(cost[cheapest_first].cumsum().searchsorted(free.budget, side="right"))
        bags = self._bags(reward)
        holders = np.bincount(bags.item, minlength=len(reward.depth))
        shared = bags.keep(holders[bags.item] > 1)
        self.knapsack = Knapsack(
            free.budget,
            cost[cheapest_first],
            self._conflicts(),
            reward.gains_of(bags) - with_needed(reward.costs, free.needs)[self.sentences],
            shared,
            shared.transposed(len(holders)),
            reward.table,
        )

    def __len__(self) -> int:
        return len(self.sentences)

    def empty_drafts(self, n: int) -> Ints:
        return np.full((n, self.most), PADDING, np.int32)

    def summaries(self, drafts: Ints) -> Ints:
        """Padded rows of candidates as rows of sentences, the kept ones first."""
        kept = self._rules.kept
        taken = drafts != PADDING
        if not len(kept) and not self.needs.any():
            return np.append(self.sentences, PADDING).astype(np.int32)[drafts]
        chosen = drafts[taken]
        row = taken.nonzero()[0].repeat(self.needs[chosen] + 1)
        sizes = np.bincount(row, minlength=len(drafts))
        summaries = np.full((len(drafts), len(kept) + sizes.max()), PADDING, np.int32)
        summaries[:, : len(kept)] = kept
        summaries[row, ranges(len(kept), sizes)] = self._members(chosen)
        if self._rules.ordered and len(kept):  # some may depend on a kept sentence
            return pad([self._rules.arranged(unpad(summary)) for summary in summaries])
        return summaries

    def _members(self, candidates: Ints | slice = slice(None)) -> Ints:
        needs = self.needs[candidates]
        return ranges(self.sentences[candidates] - needs, needs + 1)

    def _bags(self, reward: Coverage) -> Bags:
        bags = reward.bags.take(self._members())
        if bags.n_rows == len(self):
            return bags
        candidate = np.arange(len(self)).repeat(self.needs + 1)[bags.row]
        return Bags.of(candidate.repeat(bags.uses), bags.item.repeat(bags.uses), len(self))

    def _conflicts(self) -> Bools:
        """Two candidates exclude each other if they share a sentence, or two of theirs clash."""
        involved = np.flatnonzero(np.bincount(self._members()))
        table = self._free.clash_table(involved, involved)
        needs = self._free.needs[involved]
        for view in (table, table.T):
            for depth in range(1, self.needs.max() + 1):
                dependent = np.flatnonzero(needs == depth)
                view[dependent] |= view[dependent - 1]
        place = involved.searchsorted(self.sentences)
        return table.take(place, axis=0).take(place, axis=1)
