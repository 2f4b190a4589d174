"""TD(λ) for a reward that only scores a finished summary, and may depend on its order.

A linear model shares the utility out among the steps, and is fitted as episodes end. Adding
candidate s after p earns the gain in the reward's guide, if it has one, and the model's share:

    r(y, s)    = gain(s | y) + own[s] + link[p, s] + by_trait · traits(p, s)
    V(y, left) = by_budget[left] + (left / budget) * (sum of by_sentence over y + by_last[p])
    Q(y, s)    = r(y, s) + V(y + s, left - cost(s))

The edge of the summary counts as one more candidate, which comes before the first sentence and
after the last. So openings and endings have links too, and stopping is an action like any other.
"""

from typing import NamedTuple

from relis_gym.agents.exploration import boltzmann
from relis_gym.agents.td.candidates import Knapsack
from relis_gym.agents.td.kernels import Scratch, Steps, add, restart
from relis_gym.support.arrays import PADDING, Floats, Ints
from relis_gym.support.jit import lean_kernel

TRAITS = 7
_MODEL_STEP = 0.6  # as a share of the values' upward step
_TRAIT_STEP = 0.3  # as a share of a candidate's own, since every episode moves these weights


class Facts(NamedTuple):
    """What is known of each candidate before any episode."""

    first: Ints  # its first sentence
    last: Ints
    document: Ints
    alone: Floats  # what it earns as a whole summary, beyond the guide, as a z-score
    ordered: float  # 1 if order may matter, and else 0, which silences the terms about order


class Model(NamedTuple):
    own: Floats  # (candidates + 1,)
    link: Floats  # by pair of candidates; in a long shortlist, several pairs share an entry
    by_trait: Floats
    by_budget: Floats
    by_sentence: Floats
    by_last: Floats


@lean_kernel
def _link(model: Model, p: int, s: int) -> int:
    return (p * len(model.own) + s) % len(model.link)


@lean_kernel
def _traits(facts: Facts, p: int, s: int, unspent: float) -> tuple[float, ...]:
    """What steps have in common, so that one episode teaches about pairs that it did not try."""
    edge = len(facts.first)
    if s == edge:
        return 1.0, unspent, 0.0, 0.0, 0.0, 0.0, 0.0
    forward = directly_next = same_document = 0.0
    if p != edge and facts.ordered:
        forward = 0.5 if facts.first[s] > facts.last[p] else -0.5
        directly_next = 1.0 if facts.first[s] == facts.last[p] + 1 else 0.0
        same_document = 0.5 if facts.document[s] == facts.document[p] else 0.0
    return 0.0, 0.0, 0.5, 0.5 * facts.alone[s], forward, directly_next, same_document


@lean_kernel
def _share(facts: Facts, model: Model, p: int, s: int, unspent: float) -> float:
    share = model.own[s] + model.link[_link(model, p, s)]
    for k, trait in enumerate(_traits(facts, p, s, unspent)):
        share += model.by_trait[k] * trait
    return share


@lean_kernel
def play(
    knapsack: Knapsack,
    facts: Facts,
    model: Model,
    scratch: Scratch,
    temperatures: Floats,
    uniforms: Floats,
    drafts: Ints,
    guided: Floats,
) -> None:
    """One episode per temperature, into the rows of `drafts`. `guided` takes each step's gain."""
    cost, budget, edge = knapsack.cost, knapsack.budget, len(knapsack.cost)
    gains, values = scratch.gains, scratch.values
    restart(knapsack, scratch, drafts[0, :0])
    for episode in range(len(drafts)):
        left, n_fitting, drafted, last, size = budget, edge, 0.0, edge, 0
        while size < drafts.shape[1]:
            for s in range(n_fitting):
                rest = left - cost[s]
                by_draft = drafted + model.by_sentence[s] + model.by_last[s]
                to_go = model.by_budget[rest] + by_draft * rest / budget
                values[s] = gains[s] + _share(facts, model, last, s, 0.0) + to_go
            values[n_fitting] = _share(facts, model, last, edge, left / budget)
            options = values[: n_fitting + 1]
            last = boltzmann(options, temperatures[episode], uniforms[episode, size])
            if not 0 <= last < n_fitting:
                break
            drafts[episode, size], guided[episode, size] = last, gains[last]
            size += 1
            left -= cost[last]
            drafted += model.by_sentence[last]
            while n_fitting and cost[n_fitting - 1] > left:
                n_fitting -= 1
            add(knapsack, scratch, last, n_fitting)
        restart(knapsack, scratch, drafts[episode, :size])


@lean_kernel
def fit_shares(
    facts: Facts,
    model: Model,
    draft: Ints,
    unspent: float,
    target: float,
    rate: float,
    sums: Floats,
) -> None:
    """One step of normalised least mean squares, so that the draft's shares add up to `target`."""
    edge, size = len(facts.first), len(draft)
    error = target
    sums.fill(0)
    for t in range(size + 1):
        p, s = draft[t - 1] if t else edge, draft[t] if t < size else edge
        error -= _share(facts, model, p, s, unspent)
        for k, trait in enumerate(_traits(facts, p, s, unspent)):
            sums[k] += trait
    norm = (size + 1) * (1 + facts.ordered)
    for total in sums:
        norm += _TRAIT_STEP * total * total
    step = rate * error / norm
    for k in range(TRAITS):
        model.by_trait[k] += _TRAIT_STEP * step * sums[k]
    for t in range(size + 1):
        p, s = draft[t - 1] if t else edge, draft[t] if t < size else edge
        model.own[s] += step
        model.link[_link(model, p, s)] += step * facts.ordered


@lean_kernel
def learn(
    knapsack: Knapsack,
    facts: Facts,
    model: Model,
    steps: Steps,
    pace: float,
    drafts: Ints,
    guided: Floats,
    returns: Floats,
    sums: Floats,
) -> None:
    """For each episode, refit the shares, then move each value towards its λ-return."""
    cost, budget, edge = knapsack.cost, knapsack.budget, len(knapsack.cost)
    for episode in range(len(drafts)):
        draft, rewards = drafts[episode], guided[episode]
        left, drafted, size, target = budget, 0.0, 0, returns[episode]
        while size < len(draft) and draft[size] != PADDING:
            left -= cost[draft[size]]
            drafted += model.by_sentence[draft[size]]
            target -= rewards[size]
            size += 1
        fit_shares(facts, model, draft[:size], left / budget, target, _MODEL_STEP * steps.up, sums)
        for t in range(size):
            share = _share(facts, model, draft[t - 1] if t else edge, draft[t], 0.0)
            rewards[t] += share
            target -= share  # stopping earns the remainder, so the steps add up to the true return
        credit = 0.0  # what every sentence chosen up to this step is owed
        for t in range(size - 1, -1, -1):
            s, unspent = draft[t], left / budget
            value = model.by_budget[left] + unspent * (drafted + model.by_last[s])
            error = target - value
            norm = 1 + (t + 1 + facts.ordered) * unspent * unspent
            change = pace * (steps.up if error > 0 else steps.down) * error / norm
            model.by_budget[left] += change
            model.by_last[s] += change * unspent * facts.ordered
            credit += change * unspent
            drafted -= model.by_sentence[s]
            model.by_sentence[s] += credit
            left += cost[s]
            target = rewards[t] + (1 - steps.trace_decay) * value + steps.trace_decay * target
