"""`td-dyna`, for a reward that is costly to ask: it plans on a model, and asks once a plan.

The model starts from a table of gains G, which is the reward's guide or else the news model's:

    U(y) ≈ bias + β G(y) + sum over s in y of (own[s] + θ · traits(s))

Its weights have a Gaussian prior, in which sentences that share words have like `own` weights, so
their posterior is a ridge regression on the summaries scored so far. Each round draws a model from
it (Thompson sampling), runs TD on that model for free, and has the best new episode scored.
"""

import numpy as np
from scipy.linalg import cho_solve, solve_triangular

from relis_gym.agents.exploration import starting_table, utility_scale
from relis_gym.agents.td.candidates import Candidates, shortlist
from relis_gym.agents.td.table import Scratch, Steps, Weights, pace_for, train
from relis_gym.mdp.reward import Coverage
from relis_gym.meaning.repeats import content_stems
from relis_gym.support.arrays import PADDING, Floats, Ints, pad, unpad, z_scores
from relis_gym.task import Task

_PROBES = 6  # random summaries, which show the size of the reward
_PLANNED = 40  # episodes in a round
_TEMPERATURES = 0.3, 0.03  # of a round, in standard deviations of the utilities so far
WIDER = 2.0  # than the shortlist for a table that is the reward
_MOST_CANDIDATES = 400  # about, as the posterior takes cubic time
# Standard deviations, in those of the utilities so far.
_OWN = 0.2
_ALIKE = 0.2
_TRAIT = 0.3
_GUIDE = 0.5
_BIAS = 10.0
_NOISE = 0.2
_OPTIMISM = 0.5  # how much of the posterior's spread a drawn model has


class DynaLearner:
    def __init__(self, task: Task, breadth: float, rng: np.random.Generator) -> None:
        self._task = task
        self._rng = rng
        rules = task.rules.after_kept()
        self._table = starting_table(task).after(task.rules.kept)
        per_budget = rules.budget / rules.cost[rules.usable].mean()
        budgets = min(WIDER * breadth, max(_MOST_CANDIDATES / per_budget, 1.0))
        sentences, guess = shortlist(rules, self._table, budgets)
        self.candidates = Candidates(task.rules, self._table, sentences)
        self._pace = pace_for(len(guess))
        self._unit = abs(self._table.score_one(guess)) / len(guess) or 1.0  # a sentence's gain
        self._basis = self._prior_basis()
        self.mean = np.zeros(2 + self._basis.shape[1])  # of the bias, β and the basis' weights

    def _prior_basis(self) -> Floats:
        """B, such that B z for standard normal z is a draw of what each candidate earns itself."""
        cluster = self._task.cluster
        knapsack = self.candidates.knapsack
        sentences = self.candidates.sentences
        stems = content_stems(cluster.ngrams)
        holders = np.bincount(stems.item, minlength=1)
        listed = stems.take(sentences)
        vocabulary, column = np.unique(listed.item, return_inverse=True)
        words = np.zeros((len(sentences), len(vocabulary)))
        words[listed.row, column] = np.log1p(stems.n_rows / holders[listed.item])
        words /= np.linalg.norm(words, axis=1, keepdims=True).clip(1e-9)
        centrality = words @ (holders[vocabulary] * np.log1p(stems.n_rows / holders[vocabulary]))
        length = knapsack.cost / knapsack.cost.mean()
        described = centrality, knapsack.solo_gains, 1 / cluster.positions[sentences]
        traits = np.column_stack([np.ones(len(length)), 3 * length, *map(z_scores, described)])
        covariance = _OWN**2 * np.eye(len(words)) + _ALIKE**2 * words @ words.T
        covariance += _TRAIT**2 * traits @ traits.T
        return np.linalg.cholesky(covariance)

    def _features(self, draft: Ints) -> Floats:
        chosen = draft[draft != PADDING]
        added = np.setdiff1d(self.candidates.summaries(draft[None])[0], self._task.rules.kept)
        # Past any meter: the table may be the reward itself, but reading it is no evaluation.
        guided = Coverage.score(self._table, added[None])[0] / self._unit
        return np.concatenate([[_BIAS, _GUIDE * guided], self._basis[chosen].sum(axis=0)])

    def _plan(self, model: Floats, steps: Steps, heat: float) -> Ints:
        """Episodes of TD on a model, the best first."""
        knapsack = self.candidates.knapsack
        beta = max(_GUIDE * model[1], 0.0) / self._unit  # the kernels need gains that diminish
        gains = beta * knapsack.solo_gains + self._basis @ model[2:]
        table = knapsack.table._replace(total=beta * knapsack.table.total)
        knapsack = knapsack._replace(solo_gains=gains, table=table)
        # A word that is left is first valued as in the last of the best candidates that fit.
        best_first = np.argsort(-gains / knapsack.cost)
        fitting = knapsack.cost[best_first].cumsum().searchsorted(knapsack.budget)
        last = best_first[min(int(fitting), len(gains) - 1)]
        per_word = max(gains[last] / knapsack.cost[last], 0.0)
        weights = Weights(per_word * np.arange(knapsack.budget + 1.0), np.zeros(len(gains)))
        temperatures = heat * self._pace * np.geomspace(*_TEMPERATURES, _PLANNED)
        drafts = self.candidates.empty_drafts(_PLANNED)
        returns = np.zeros(_PLANNED)
        uniforms = self._rng.random((_PLANNED, self.candidates.most + 1))
        scratch = Scratch.of(knapsack)
        train(knapsack, weights, scratch, steps, temperatures, uniforms, drafts, returns)
        return drafts[np.argsort(-returns, kind="stable")]

    def _random_draft(self) -> Ints:
        """As a model plays that knows nothing."""
        knapsack = self.candidates.knapsack
        (draft,) = self.candidates.empty_drafts(1)
        free = np.ones(len(knapsack.cost), bool)
        left = knapsack.budget
        for step in range(len(draft)):
            if len(options := np.flatnonzero(free & (knapsack.cost <= left))):
                draft[step] = chosen = self._rng.choice(options)
                free &= ~knapsack.conflicts[chosen]
                left -= knapsack.cost[chosen]
        return draft

    def train(self, evaluations: int, steps: Steps) -> tuple[Ints, Floats]:
        """Every scored summary, in reading order, and its utility."""
        prior = np.zeros(len(self.mean))
        prior[1] = 1.0  # before any score, the table is believed
        precision = np.eye(len(prior))
        asked: set[frozenset[int]] = set()
        rows = np.zeros((evaluations, len(prior)))
        utilities = np.zeros(evaluations)
        summaries: list[list[int]] = []
        self.mean = model = prior
        for turn in range(evaluations):
            is_probe = 0 < turn <= min(_PROBES, evaluations // 4)
            draft = self._random_draft() if is_probe else self._new_draft(model, steps, asked)
            asked.add(frozenset(draft.tolist()))
            summaries.append(sorted(unpad(self.candidates.summaries(draft[None])[0])))
            utilities[turn] = self._task.reward.score_one(summaries[-1])
            if steps.up or steps.down:
                rows[turn] = self._features(draft) / _NOISE
                precision += np.outer(rows[turn], rows[turn])
            seen = utilities[: turn + 1]
            known = rows[: turn + 1]
            targets = (seen - seen.mean()) / utility_scale(seen[: _PROBES + 1]) / _NOISE
            lower = np.linalg.cholesky(precision)
            self.mean = prior + cho_solve((lower, True), known.T @ (targets - known @ prior))
            doubt = solve_triangular(lower.T, self._rng.standard_normal(len(prior)))
            model = self.mean + _OPTIMISM * doubt
        return pad(summaries), utilities

    def _new_draft(self, model: Floats, steps: Steps, asked: set[frozenset[int]]) -> Ints:
        for heat in (1.0, 4.0):
            for draft in self._plan(model, steps, heat):
                if frozenset(draft.tolist()) not in asked:
                    return draft
        return self._random_draft()
