"""`td-scores`: TD(λ) for a reward that only scores a finished summary, and may depend on its order.

A linear model shares the utility out among the steps, and is fitted as episodes end. Adding
candidate s after p earns the gain in the reward's guide, if it has one, and the model's share:

    r(y, s)    = gain(s | y) + own[s] + link[p, s] + by_trait · traits(p, s)
    V(y, left) = by_budget[left] + (left / budget) * (sum of by_sentence over y + by_last[p])
    Q(y, s)    = r(y, s) + V(y + s, left - cost(s))

The edge of the summary counts as one more candidate, which comes before the first sentence and
after the last. So openings and endings have links too, and stopping is an action like any other.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from relis_gym.agents.exploration import PROBES, boltzmann, utility_scale
from relis_gym.agents.td.candidates import MOST_PER_STAGE, Candidates, Knapsack, shortlist, within
from relis_gym.agents.td.table import (
    Scratch,
    Steps,
    add,
    initial_values,
    pace_for,
    restart,
    running_utility,
)
from relis_gym.mdp.eligibility import with_needed
from relis_gym.mdp.reward import Coverage
from relis_gym.sampling import random_summaries
from relis_gym.support.arrays import PADDING, Bags, Floats, Ints, pad, unpad, z_scores
from relis_gym.support.jit import lean_kernel
from relis_gym.task import Task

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
    cost = knapsack.cost
    budget = knapsack.budget
    edge = len(knapsack.cost)
    gains = scratch.gains
    values = scratch.values
    restart(knapsack, scratch, drafts[0, :0])
    for episode in range(len(drafts)):
        left = budget
        n_fitting = edge
        drafted = 0.0
        last = edge
        size = 0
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
            drafts[episode, size] = last
            guided[episode, size] = gains[last]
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
    edge = len(facts.first)
    size = len(draft)
    error = target
    sums.fill(0)
    for t in range(size + 1):
        p = draft[t - 1] if t else edge
        s = draft[t] if t < size else edge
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
        p = draft[t - 1] if t else edge
        s = draft[t] if t < size else edge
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
    cost = knapsack.cost
    budget = knapsack.budget
    edge = len(knapsack.cost)
    for episode in range(len(drafts)):
        draft = drafts[episode]
        rewards = guided[episode]
        left = budget
        drafted = 0.0
        size = 0
        target = returns[episode]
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
            s = draft[t]
            unspent = left / budget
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


_BATCH = 20  # episodes that are played with the same weights, and scored in one call
_MOST_LINKS = 262_139  # a prime
_WORST = -8.0  # a z-score below this, such as an empty summary's, would swamp the rest
# How much of `breadth` goes to the sentences that score best alone.
_BESIDE_A_GUIDE = 1 / 3
_WITHOUT_A_GUIDE = 4.0


class Player:
    """Plays the candidates by a model of the reward."""

    def __init__(self, task: Task, candidates: Candidates, alone: Floats, model: Model) -> None:
        self.candidates = candidates
        self.model = model
        last = candidates.sentences
        document = task.cluster.document_of[last]
        self.facts = Facts(
            last - candidates.needs, last, document, alone, float(task.rules.ordered)
        )
        self._scratch = Scratch.of(candidates.knapsack)

    def play(self, temperatures: Floats, draw: Callable[..., Floats]) -> tuple[Ints, Floats]:
        """Each episode's candidates, and their gains under the guide."""
        drafts = self.candidates.empty_drafts(len(temperatures))
        guided = np.zeros(drafts.shape)
        known = self.candidates.knapsack, self.facts, self.model
        play(*known, self._scratch, temperatures, draw(drafts.shape), drafts, guided)
        return drafts, guided

    def decode(self) -> Ints:
        return self.candidates.summaries(self.play(np.zeros(1), np.zeros)[0])[0]


class Learner:
    """Utilities are counted in standard deviations of random summaries, from their mean."""

    def __init__(self, task: Task, breadth: float, rng: np.random.Generator) -> None:
        self._task = task
        self._rng = rng
        rules = task.rules.after_kept()
        kept = task.rules.kept
        probes = random_summaries(task.rules, PROBES, rng)
        utilities = task.reward.utilities(probes)
        self.scale = utility_scale(utilities)
        guide = _guide_of(task, self.scale)
        added = np.ascontiguousarray(probes[:, len(kept) :])
        self._typical = float(utilities.mean() / self.scale)
        self._baseline = self._typical - float(guide.score(added).mean())
        self._pace = pace_for(max((added != PADDING).sum() / PROBES, 1))

        alone = self._scores_alone(rules.usable) / self.scale
        listed: Ints = np.zeros(0, np.int64)
        by_budget: Floats = np.zeros(rules.budget + 1)
        if task.reward.coverage:
            listed, guess = shortlist(rules, guide, breadth)
            by_budget = initial_values(rules, guess, running_utility(guide, guess))
        share = _BESIDE_A_GUIDE if task.reward.coverage else _WITHOUT_A_GUIDE
        candidates = Candidates(
            task.rules, guide, np.union1d(listed, self._best(alone, share * breadth))
        )
        beyond_guide = alone[candidates.sentences] - candidates.knapsack.solo_gains
        n = len(candidates)
        model = Model(
            own=np.zeros(n + 1),
            link=np.zeros(min((n + 1) ** 2, _MOST_LINKS)),
            by_trait=np.zeros(TRAITS),
            by_budget=by_budget,
            by_sentence=np.zeros(n),
            by_last=np.zeros(n),
        )
        self.player = Player(task, candidates, z_scores(beyond_guide), model)

    def _scores_alone(self, sentences: Ints) -> Floats:
        """What each sentence, with those that it needs, adds to the kept ones."""
        rules = self._task.rules
        needs = self._task.rules.after_kept().needs
        blocks = [[], *(range(s - needs[s], s + 1) for s in sentences.tolist())]
        kept = rules.kept.tolist()
        utilities = self._task.reward.utilities(pad([rules.arranged([*kept, *b]) for b in blocks]))
        alone = np.zeros(len(needs))
        alone[sentences] = utilities[1:] - utilities[0]
        return alone

    def _best(self, alone: Floats, budgets: float) -> Ints:
        """The best per word and the best outright, in turn. Of equals, the shortest come first."""
        rules = self._task.rules.after_kept()
        usable = rules.usable
        cost = with_needed(rules.cost, rules.needs)[usable]
        orders = [np.lexsort((cost, -merit)) for merit in (alone[usable] / cost, alone[usable])]
        in_turn = np.array(list(dict.fromkeys(usable[np.column_stack(orders).ravel()].tolist())))
        return np.append(in_turn[:1], within(in_turn, rules, budgets)[: 2 * MOST_PER_STAGE])

    def train(self, temperatures: Floats, steps: Steps) -> tuple[Ints, Floats]:
        """Every episode's summary and utility."""
        player = self.player
        utilities = []
        summaries: list[tuple[int, ...]] = []
        known = player.candidates.knapsack, player.facts, player.model, steps, self._pace
        for start in range(0, len(temperatures), _BATCH):
            batch = self._pace * temperatures[start : start + _BATCH]
            drafts, guided = player.play(batch, self._rng.random)
            rows = player.candidates.summaries(drafts)
            utilities.append(self._task.reward.utilities(rows))
            summaries += map(unpad, rows)
            returns = (
                np.maximum(utilities[-1] / self.scale, self._typical + _WORST) - self._baseline
            )
            learn(*known, drafts, guided, returns, np.zeros(TRAITS))
        return pad(summaries), np.concatenate(utilities)


def _guide_of(task: Task, scale: float) -> Coverage:
    """What the reward's table says that sentences add to the kept ones. It may say nothing."""
    if guide := task.reward.coverage:
        return guide.scaled(1 / scale).after(task.rules.kept)
    return Coverage(Bags.empty(task.n_sentences), np.zeros(0, np.int32), np.zeros(0))
