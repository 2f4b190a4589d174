"""Plays the weights that `td` stored in formats 1 and 2."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.polynomial.polynomial import polyval

from relis_gym.agents.stored.record import warn
from relis_gym.agents.td import from_table
from relis_gym.agents.td.candidates import Candidates
from relis_gym.agents.td.from_scores import Model, Player, guide_of, model_sizes
from relis_gym.agents.td.kernels import Weights
from relis_gym.mdp.chains import with_needed
from relis_gym.mdp.rules import Rules
from relis_gym.support.arrays import Floats, Ints, unpad
from relis_gym.support.errors import RelisError
from relis_gym.support.indices import checked_indices
from relis_gym.task import Task

if TYPE_CHECKING:
    from relis_gym.agents.base import Agent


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
        guide = guide_of(task, float(agent._weights("scale", 1)[0]))
        candidates = Candidates(task.rules, guide, np.sort(sentences))
        model = Model(*(agent._weights(*sized) for sized in model_sizes(candidates).items()))
        alone = agent._weights("alone", len(sentences))
        return unpad(Player(task, candidates, alone, model).decode())
    table = task.coverage("this policy").after(task.rules.kept)
    candidates, by_sentence = Candidates(task.rules, table, sentences), np.zeros(task.n_sentences)
    by_sentence[sentences] = agent._weights("by_sentence", len(sentences))
    by_budget = agent._weights("by_budget", candidates.knapsack.budget + 1)
    weights = Weights(by_budget, by_sentence[candidates.sentences])
    return unpad(from_table.decode(candidates, weights))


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
    own, going_on, ended = theta[:-6], theta[-6:-3], theta[-3:]
    draft: list[int] = []
    while len(legal := rules.legal(draft)):
        left = rules.budget - rules.cost[draft].sum()
        values = own[legal] + polyval((left - rules.cost[legal]) / rules.budget, going_on)
        if values.max() <= polyval(left / rules.budget, ended):
            break
        draft.append(int(legal[values.argmax()]))
    return draft
