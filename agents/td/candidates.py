"""What `td` chooses among: a shortlist of sentences, each with all those that it needs.

A chain is judged as a whole, so a dull first sentence cannot hide the good ones that lean on it.
"""

import numpy as np

from relis_gym.mdp.chains import with_needed
from relis_gym.mdp.rules import Rules
from relis_gym.reward_models.coverage import Coverage
from relis_gym.support.arrays import Bools, Ints, ranges

_STAGES = 5
_MOST_PER_STAGE = 1000  # sentences, which bounds the work of an episode under a long budget


def shortlist(rules: Rules, reward: Coverage, breadth: float) -> tuple[Ints, list[int]]:
    """The sentences worth learning about, and a first guess at a summary.

    The guess grows in stages. Each stage lists the sentences that gain most per word on the draft
    so far, so the list covers several topics and has short sentences to finish with.
    """
    rules = rules._replace(ordered=False)
    listed = np.zeros(len(rules.cost), bool)
    guess: list[int] = []
    for stage in range(1, _STAGES + 1):
        order = _by_gain_per_word(rules, reward, guess)
        fresh = order[~listed[order]][:_MOST_PER_STAGE]
        listed[fresh[np.cumsum(rules.cost[fresh]) <= breadth / _STAGES * rules.budget]] = True
        guess = rules.in_order(order, guess, spend=stage / _STAGES * rules.budget)
    listed[guess] = True
    return np.flatnonzero(listed), guess


def _by_gain_per_word(rules: Rules, reward: Coverage, draft: list[int]) -> Ints:
    """The sentences that could join `draft`, each counted with the missing ones that it needs."""
    missing = np.ones(len(rules.cost), bool)
    missing[draft] = False
    gains = with_needed(reward.gains_after(draft) * missing, rules.needs)
    costs = with_needed(rules.cost * missing, rules.needs)
    possible = rules.eligible & missing & (costs <= rules.budget - rules.cost[draft].sum())
    open_to = np.flatnonzero(possible)
    open_to = open_to[~rules.clash_table(np.array(draft), open_to).any(axis=0)]
    return open_to[np.argsort(-gains[open_to] / costs[open_to], kind="stable")]


def members(rules: Rules, sentences: Ints) -> Ints:
    """Each sentence, after those that it needs."""
    needs = rules.needs[sentences]
    return ranges(sentences - needs, needs + 1)


def rivalry(rules: Rules, sentences: Ints) -> Bools:
    """Which candidates exclude each other: they share a sentence, or two of theirs clash."""
    involved = np.unique(members(rules, sentences))
    table, needs = rules.clash_table(involved, involved), rules.needs[involved]
    for view in (table, table.T):
        for depth in range(1, needs.max(initial=0) + 1):
            leaning = np.flatnonzero(needs == depth)
            view[leaning] |= view[leaning - 1]
    place = np.searchsorted(involved, sentences)
    return table[np.ix_(place, place)]
