"""`td-table`: TD(λ) on afterstates, for rewards in coverage form.

The reward U is used as a potential: adding candidate s earns its gain in U at once. What is left to
learn is the value-to-go of the afterstate, linear in one weight per remaining budget and one per
candidate of the draft:

    V(y, left) = by_budget[left] + (left / budget) * sum of by_sentence[s] over s in y
    Q(y, s)    = gain(s | y) + V(y + s, left - cost(s))
"""

from typing import NamedTuple

import numpy as np

from relis_gym.agents.exploration import boltzmann
from relis_gym.agents.td.candidates import Candidates, Knapsack
from relis_gym.mdp.reward import Coverage
from relis_gym.mdp.rules import Rules
from relis_gym.support.arrays import PADDING, Floats, Ints, offsets
from relis_gym.support.jit import lean_kernel, unsigned

_NO_GAIN = 1e-12
_TYPICAL_SENTENCES = 5


class Steps(NamedTuple):
    trace_decay: float  # λ
    up: float  # the step size after a return above the estimate
    down: float  # and after one below it


class Weights(NamedTuple):
    by_budget: Floats
    by_sentence: Floats


class Scratch(NamedTuple):
    gains: Floats  # (candidates,) each one's gain on the present draft; -inf if it is barred
    values: Floats  # (candidates + 1,)
    rewards: Floats  # (steps,)
    held: Ints  # (grams,) the draft's counts

    @classmethod
    def of(cls, knapsack: Knapsack) -> "Scratch":
        gains, values, rewards = np.zeros((3, len(knapsack.cost) + 1))
        return cls(gains, values, rewards, np.zeros(len(knapsack.table.depth), np.int32))


@lean_kernel
def add(knapsack: Knapsack, scratch: Scratch, chosen: int, n_fitting: int) -> None:
    """Lower the gains of the candidates that share a gram with `chosen`, and bar its conflicts."""
    bags = knapsack.bags
    postings = knapsack.postings
    gains = scratch.gains
    held = scratch.held
    first, depth, total = knapsack.table
    for j in range(unsigned(bags.start[chosen]), unsigned(bags.start[chosen + 1])):
        gram = unsigned(bags.item[j])
        full = first[gram] + depth[gram]
        before = first[gram] + held[gram]
        if before >= full:
            continue
        held[gram] += bags.uses[j]
        after = min(before + bags.uses[j], full)
        earned = total[unsigned(after)] - total[unsigned(before)]
        change_for_one = (
            total[unsigned(min(after + 1, full))] - total[unsigned(before + 1)] - earned
        )
        for p in range(unsigned(postings.start[gram]), unsigned(postings.start[gram + 1])):
            other = postings.item[p]
            uses = postings.uses[p]
            change = change_for_one
            if other >= n_fitting:
                break
            if uses > 1:
                change = total[unsigned(min(after + uses, full))] - earned
                change -= total[unsigned(min(before + uses, full))]
            gains[unsigned(other)] += change
    conflicts = knapsack.conflicts[chosen]
    for other in range(n_fitting):
        gains[other] = -np.inf if conflicts[other] else gains[other]


@lean_kernel
def restart(knapsack: Knapsack, scratch: Scratch, last_draft: Ints) -> None:
    """Undo `add` for the candidates of `last_draft`."""
    bags = knapsack.bags
    for s in last_draft:
        for j in range(unsigned(bags.start[s]), unsigned(bags.start[s + 1])):
            scratch.held[unsigned(bags.item[j])] = 0
    for s in range(len(knapsack.cost)):
        scratch.gains[s] = knapsack.solo_gains[s]


@lean_kernel
def update(
    budget: int, cost: Ints, weights: Weights, draft: Ints, rewards: Floats, steps: Steps
) -> None:
    """Move each afterstate's value towards its λ-return: offline TD(λ) in the forward view."""
    by_budget, by_sentence = weights
    left = budget
    drafted = 0.0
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
        step = (steps.up if error > 0 else steps.down) / (1 + (t + 1) * (share * share))
        by_budget[left] += step * error
        credit += step * error * share
        drafted -= by_sentence[draft[t]]
        by_sentence[draft[t]] += credit
        left += cost[draft[t]]
        target = rewards[t] + (1 - steps.trace_decay) * value + steps.trace_decay * target


@lean_kernel
def train(
    knapsack: Knapsack,
    weights: Weights,
    scratch: Scratch,
    steps: Steps,
    temperatures: Floats,
    uniforms: Floats,
    drafts: Ints,
    returns: Floats,
) -> None:
    """One episode and one update per temperature."""
    cost = knapsack.cost
    budget = knapsack.budget
    by_budget, by_sentence = weights
    gains, values, rewards, _ = scratch
    played = drafts[0, :0]
    for episode in range(len(temperatures)):
        restart(knapsack, scratch, played)
        left = budget
        n_fitting = len(cost)
        drafted = 0.0
        size = 0
        while n_fitting:
            for s in range(n_fitting):
                rest = left - cost[s]
                to_go = by_budget[unsigned(rest)] + (drafted + by_sentence[s]) * rest * (1 / budget)
                values[s] = gains[s] + to_go if gains[s] > _NO_GAIN else -np.inf
            chosen = boltzmann(values[:n_fitting], temperatures[episode], uniforms[episode, size])
            if chosen < 0:
                break
            drafts[episode, size] = chosen
            rewards[size] = gains[chosen]
            returns[episode] += gains[chosen]
            size += 1
            left -= cost[chosen]
            drafted += by_sentence[chosen]
            while n_fitting and cost[n_fitting - 1] > left:
                n_fitting -= 1
            if n_fitting:
                add(knapsack, scratch, chosen, n_fitting)
        played = drafts[episode, :size]
        update(budget, cost, weights, played, rewards, steps)


def pace_for(sentences: float) -> float:
    """The settings suit five sentences. More of them share the blame for each return."""
    return min(1.0, _TYPICAL_SENTENCES / sentences)


def running_utility(reward: Coverage, summary: list[int]) -> Floats:
    """The table's value of each beginning of `summary`, from the empty one to the whole."""
    sentences = np.array(summary, np.int32)
    beginnings = np.where(np.tri(len(summary) + 1, len(summary), -1, bool), sentences, PADDING)
    return Coverage.score(reward, beginnings)


def initial_values(rules: Rules, guess: list[int], earned: Floats) -> Floats:
    """The value of each remaining budget, judged by how the first guess spent its own.

    Over a few sentences that is the mean gain per word. Over many, gains have time to diminish.
    """
    spent = offsets(rules.cost[guess])
    pace = pace_for(len(guess))
    left = np.linspace(0, 1, rules.budget + 1)
    diminishing = earned[-1] - np.interp(1 - left, spent / spent[-1], earned)
    values = pace * left * earned[-1] + (1 - pace) * diminishing
    # A guess that leaves words unspent would otherwise undervalue each of them.
    return values * rules.budget / spent[-1]


def play(
    candidates: Candidates, weights: Weights, steps: Steps, temperatures: Floats, uniforms: Floats
) -> tuple[Ints, Floats]:
    """Play and learn from one episode per temperature. Returns their summaries and gains."""
    knapsack = candidates.knapsack
    drafts = candidates.empty_drafts(len(temperatures))
    gains = np.zeros(len(drafts))
    train(knapsack, weights, Scratch.of(knapsack), steps, temperatures, uniforms, drafts, gains)
    return candidates.summaries(drafts), gains


def decode(candidates: Candidates, weights: Weights) -> Ints:
    """The greedy policy's episode, which teaches nothing."""
    unused = np.zeros((1, candidates.most + 1))
    return play(candidates, weights, Steps(1.0, 0.0, 0.0), np.zeros(1), unused)[0][0]
