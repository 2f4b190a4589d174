"""TD(λ) on afterstates, for rewards in coverage form.

The reward U is used as a potential: adding sentence s earns its gain in U at once. What is left to
learn is the value-to-go of the afterstate, linear in one weight per remaining budget and one per
sentence of the draft:

    V(y, left) = by_budget[left] + (left / budget) * sum of by_sentence[s] over s in y
    Q(y, s)    = gain(s | y) + V(y + s, left - cost(s))
"""

from typing import NamedTuple

import numpy as np

from relis_gym.agents.exploration import boltzmann
from relis_gym.reward_models.coverage import Totals
from relis_gym.support.arrays import Bags, Bools, Floats, Ints
from relis_gym.support.jit import lean_kernel

_NO_GAIN = 1e-12


class Knapsack(NamedTuple):
    """The candidates, cheapest first, so that a scan ends at the first misfit."""

    budget: int
    cost: Ints
    rivals: Bools  # (candidates, candidates) which exclude each other, as each does itself
    bags: Bags
    postings: Bags  # the candidates that hold each gram
    table: Totals
    solo_gains: Floats


class Weights(NamedTuple):
    by_budget: Floats
    by_sentence: Floats


class Scratch(NamedTuple):
    gains: Floats  # (sentences,) each one's gain on the present draft
    values: Floats  # (sentences,)
    held: Ints  # (grams,) the draft's counts
    rewards: Floats  # (steps,)


@lean_kernel
def _add(knapsack: Knapsack, scratch: Scratch, chosen: int, n_fitting: int) -> None:
    """Lower the gains of the sentences that share a gram with `chosen`, and bar its rivals."""
    bags, postings, gains, held = knapsack.bags, knapsack.postings, scratch.gains, scratch.held
    first, depth, total = knapsack.table
    for j in range(bags.start[chosen], bags.start[chosen + 1]):
        gram = bags.item[j]
        base, full = first[gram], first[gram] + depth[gram]
        before = min(base + held[gram], full)
        held[gram] += bags.uses[j]
        after = min(base + held[gram], full)
        for p in range(postings.start[gram], postings.start[gram + 1]):
            other, uses = postings.item[p], postings.uses[p]
            if other >= n_fitting:
                break
            gains[other] += total[min(after + uses, full)] - total[after]
            gains[other] -= total[min(before + uses, full)] - total[before]
    for other in range(n_fitting):
        if knapsack.rivals[chosen, other]:
            gains[other] = -np.inf


@lean_kernel
def _play(
    knapsack: Knapsack,
    weights: Weights,
    scratch: Scratch,
    temperature: float,
    uniforms: Floats,
    draft: Ints,
) -> int:
    """Play one episode into `draft` and `scratch.rewards`, and return its number of steps."""
    cost, budget = knapsack.cost, knapsack.budget
    by_budget, by_sentence = weights
    gains, values = scratch.gains, scratch.values
    for s in range(len(gains)):
        gains[s] = knapsack.solo_gains[s]
    left, n_fitting, drafted, steps = budget, len(cost), 0.0, 0
    while n_fitting:
        for s in range(n_fitting):
            rest = left - cost[s]
            to_go = by_budget[rest] + (drafted + by_sentence[s]) * rest * (1 / budget)
            values[s] = gains[s] + to_go if gains[s] > _NO_GAIN else -np.inf
        chosen = boltzmann(values[:n_fitting], temperature, uniforms[steps])
        if chosen < 0:
            break
        draft[steps], scratch.rewards[steps] = chosen, gains[chosen]
        steps += 1
        left -= cost[chosen]
        drafted += by_sentence[chosen]
        while n_fitting and cost[n_fitting - 1] > left:
            n_fitting -= 1
        if n_fitting:
            _add(knapsack, scratch, chosen, n_fitting)
    scratch.held.fill(0)
    return steps


@lean_kernel
def update(
    budget: int,
    cost: Ints,
    weights: Weights,
    draft: Ints,
    rewards: Floats,
    trace_decay: float,
    step_up: float,
    step_down: float,
) -> None:
    """Move each afterstate's value towards its λ-return: offline TD(λ) in the forward view."""
    by_budget, by_sentence = weights
    left, drafted = budget, 0.0
    for s in draft:
        left -= cost[s]
        drafted += by_sentence[s]
    target = 0.0  # nothing more is earned after the last sentence
    credit = 0.0  # what every sentence chosen up to this step is owed
    for t in range(len(draft) - 1, -1, -1):
        share = left / budget
        value = by_budget[left] + share * drafted
        error = target - value
        # A poor return is mostly exploration's fault, so it counts for less than a good one.
        step = (step_up if error > 0 else step_down) / (1 + (t + 1) * share**2)
        by_budget[left] += step * error
        credit += step * error * share
        drafted -= by_sentence[draft[t]]
        by_sentence[draft[t]] += credit
        left += cost[draft[t]]
        target = rewards[t] + (1 - trace_decay) * value + trace_decay * target


@lean_kernel
def train(
    knapsack: Knapsack,
    weights: Weights,
    scratch: Scratch,
    temperatures: Floats,
    uniforms: Floats,
    steps: tuple[float, float, float],
    drafts: Ints,
    returns: Floats,
) -> None:
    """One episode and one update per temperature. `steps` are the last arguments of `update`."""
    for episode in range(len(temperatures)):
        draft = drafts[episode]
        n = _play(knapsack, weights, scratch, temperatures[episode], uniforms[episode], draft)
        for t in range(n):
            returns[episode] += scratch.rewards[t]
        rewards = scratch.rewards
        update(knapsack.budget, knapsack.cost, weights, draft[:n], rewards, *steps)
