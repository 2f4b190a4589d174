"""Plays the weights that `td` stored in formats 1 and 2, by the equations that it had then."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.polynomial.polynomial import polyval

from relis_gym.agents.record import warn
from relis_gym.mdp.eligibility import with_needed
from relis_gym.mdp.rules import Rules
from relis_gym.support.arrays import Floats, Ints, checked_indices, pad
from relis_gym.support.errors import RelisError
from relis_gym.task import Task

if TYPE_CHECKING:
    from relis_gym.agents.base import Agent

# From the candidates chosen so far, the options, their gains and the budget left, to the value of
# each option and then that of stopping.
_Values = Callable[[list[int], Ints, Floats, int], Floats]

_NO_GAIN = 1e-12
_MOST_LINKS = 262_139


def summary_of(agent: "Agent", task: Task, has_its_reward: bool) -> Sequence[int]:
    """The greedy episode. The weights only correct a reward's table, so they may need that."""
    if "terminal" in agent.policy:
        return _terminal_values(task.rules, agent._weights("terminal", task.n_sentences + 6))
    sentences = _shortlist(agent, task.rules)
    if not len(sentences):
        return task.rules.completed([])
    if not np.isin(sentences, task.rules.after_kept().usable).all():
        raise RelisError("the policy is damaged: it names sentences that cannot be used")
    if not has_its_reward and (task.reward.coverage or "own" not in agent.policy):
        warn("this policy's reward cannot be rebuilt, so it gives the best episode of its training")
        return agent.best_episode or []
    if "own" in agent.policy:
        candidates = _Candidates(task, np.sort(sentences))
        return candidates.greedy(_by_model(agent, task, candidates))
    task.coverage("this policy")
    candidates = _Candidates(task, sentences)
    return candidates.greedy(_by_table(agent, candidates))


class _Candidates:
    """Shortlisted sentences, the cheapest first, each with those that it needs."""

    def __init__(self, task: Task, sentences: Ints) -> None:
        self._task = task
        self._free = free = task.rules.after_kept()
        self.budget = free.budget
        cost = with_needed(free.cost, free.needs)[sentences].astype(int)
        self.order = cost.argsort(kind="stable")
        self.cost = cost[self.order]
        self.last = sentences[self.order]
        self.first = self.last - free.needs[self.last]

    def greedy(self, values: _Values) -> list[int]:
        """The summary that always takes the first best action."""
        rules = self._task.rules
        table = self._task.reward.coverage
        blocks = [[*range(a, b + 1)] for a, b in zip(self.first, self.last, strict=True)]
        chosen: list[int] = []
        draft = rules.kept.tolist()
        is_free = np.ones(len(blocks), bool)
        left = self.budget
        while len(options := np.flatnonzero(is_free & (self.cost <= left))):
            drafts = pad([draft, *(draft + blocks[option] for option in options)])
            utilities = table.score(drafts) if table else np.zeros(len(drafts))
            best = values(chosen, options, utilities[1:] - utilities[0], left).argmax()
            if best == len(options):
                break
            chosen.append(int(options[best]))
            block = blocks[chosen[-1]]
            draft += block
            left -= self.cost[chosen[-1]]
            is_free &= [
                not self._free.clash_table(*map(np.array, (block, b))).any() for b in blocks
            ]
        return rules.arranged(draft) if rules.ordered and len(rules.kept) else draft


def _by_table(agent: "Agent", candidates: _Candidates) -> _Values:
    """Q(y, s) = gain(s | y) + by_budget[left] + (left / budget) × the sum of by_sentence."""
    by_sentence = agent._weights("by_sentence", len(candidates.cost))[candidates.order]
    by_budget = agent._weights("by_budget", candidates.budget + 1)

    def values(chosen: list[int], options: Ints, gains: Floats, left: int) -> Floats:
        rest = left - candidates.cost[options]
        drafted = by_sentence[chosen].sum() + by_sentence[options]
        q = gains + by_budget[rest] + drafted * rest / candidates.budget
        return np.append(np.where(gains > _NO_GAIN, q, -np.inf), np.finfo(float).min)

    return values


def _by_model(agent: "Agent", task: Task, candidates: _Candidates) -> _Values:
    """The same with a linear model of each step's reward. Index `edge` opens and ends a summary."""
    edge = len(candidates.cost)
    scale = agent._weights("scale", 1)[0]
    own = agent._weights("own", edge + 1)
    link = agent._weights("link", min((edge + 1) ** 2, _MOST_LINKS))
    by_trait = agent._weights("by_trait", 7)
    by_budget = agent._weights("by_budget", candidates.budget + 1)
    alone, by_sentence, by_last = (
        agent._weights(name, edge) for name in ("alone", "by_sentence", "by_last")
    )
    document = task.cluster.document_of[candidates.last]

    def values(chosen: list[int], options: Ints, gains: Floats, left: int) -> Floats:
        before = chosen[-1] if chosen else edge
        q = gains / scale + 0.5 * (by_trait[2] + by_trait[3] * alone[options])
        if chosen and task.rules.ordered:
            step = candidates.first[options] - candidates.last[before]
            q += by_trait[4] * np.where(step > 0, 0.5, -0.5) + by_trait[5] * (step == 1)
            q += by_trait[6] * 0.5 * (document[options] == document[before])
        rest = left - candidates.cost[options]
        drafted = by_sentence[chosen].sum() + by_sentence[options] + by_last[options]
        q += by_budget[rest] + drafted * rest / candidates.budget
        stop = by_trait[0] + by_trait[1] * left / candidates.budget
        actions = np.append(options, edge)
        return np.append(q, stop) + own[actions] + link[(before * (edge + 1) + actions) % len(link)]

    return values


def _shortlist(agent: "Agent", rules: Rules) -> Ints:
    sentences = agent._weights("sentences", dtype=int)
    checked_indices(sentences, len(rules.cost), "the policy")
    return sentences


def rules_shown_by(agent: "Agent", rules: Rules) -> Rules:
    """The rules under which its shortlist was made, as far as they bear on it.

    It is sorted by each sentence's cost together with those that it needs. Where today's chains
    do not give that order, each sentence is taken to need the fewest that do.
    """
    sentences = _shortlist(agent, rules)
    needs = rules.needs.copy()
    costs = with_needed(rules.cost, rules.after_kept().needs)[sentences]
    if (np.lexsort((sentences, costs)) != np.arange(len(sentences))).any():
        needs[:] = 0
        before = (0, 0)
        for sentence in sentences.tolist():
            first = sentence
            while first and (rules.cost[first : sentence + 1].sum(), sentence) < before:
                first -= 1
            before = int(rules.cost[first : sentence + 1].sum()), sentence
            needs[first : sentence + 1] = np.arange(sentence + 1 - first)
    return rules._replace(eligible=np.ones_like(rules.eligible), needs=needs)


def _terminal_values(rules: Rules, theta: Floats) -> list[int]:
    """Format 1 without a coverage form. With x = left / budget, and θ split into w, a and b:

    V(y, left)  = sum of w[s] over s in y  +  a · (1, x, x²)     while the episode goes on
    V(y, ended) = sum of w[s] over s in y  +  b · (1, x, x²)
    """
    own = theta[:-6]
    going_on = theta[-6:-3]
    ended = theta[-3:]
    draft: list[int] = []
    while len(legal := rules.legal(draft)):
        left = rules.budget - rules.cost[draft].sum()
        values = own[legal] + polyval((left - rules.cost[legal]) / rules.budget, going_on)
        if values.max() <= polyval(left / rules.budget, ended):
            break
        draft.append(int(legal[values.argmax()]))
    return draft
