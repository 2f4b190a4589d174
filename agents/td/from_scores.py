"""`td` for any other reward: it learns from scores alone. `model_kernels` has the equations."""

from collections.abc import Callable

import numpy as np

from relis_gym.agents.exploration import PROBES, utility_scale
from relis_gym.agents.td import model_kernels
from relis_gym.agents.td.candidates import MOST_PER_STAGE, Candidates, shortlist, within
from relis_gym.agents.td.from_table import initial_values, pace_for, running_utility
from relis_gym.agents.td.kernels import Scratch, Steps
from relis_gym.agents.td.model_kernels import TRAITS, Facts, Model
from relis_gym.mdp.chains import with_needed
from relis_gym.mdp.coverage import Coverage
from relis_gym.sampling import random_summaries
from relis_gym.support.arrays import PADDING, Bags, Floats, Ints, pad, unpad, z_scores
from relis_gym.task import Task

_BATCH = 20  # episodes that are played with the same weights, and scored in one call
_MOST_LINKS = 262_139  # a prime
_WORST = -8.0  # a z-score below this, such as an empty summary's, would swamp the rest
# How much of `breadth` goes to the sentences that score best alone.
_BESIDE_A_GUIDE, _WITHOUT_A_GUIDE = 1 / 3, 4.0


def guide_of(task: Task, scale: float) -> Coverage:
    """What the reward's table says that sentences add to the kept ones. It may say nothing."""
    if guide := task.reward.coverage:
        return guide.scaled(1 / scale).after(task.rules.kept)
    return Coverage(Bags.empty(task.n_sentences), np.zeros(0, np.int32), np.zeros(0))


def model_sizes(candidates: Candidates) -> dict[str, int]:
    n, links = len(candidates), min((len(candidates) + 1) ** 2, _MOST_LINKS)
    sizes = n + 1, links, TRAITS, candidates.knapsack.budget + 1, n, n
    return dict(zip(Model._fields, sizes, strict=True))


class Player:
    """Plays the candidates by a model of the reward."""

    def __init__(self, task: Task, candidates: Candidates, alone: Floats, model: Model) -> None:
        self.candidates, self.model = candidates, model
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
        model_kernels.play(*known, self._scratch, temperatures, draw(drafts.shape), drafts, guided)
        return drafts, guided

    def decode(self) -> Ints:
        return self.candidates.summaries(self.play(np.zeros(1), np.zeros)[0])[0]


class Learner:
    """Utilities are counted in standard deviations of random summaries, from their mean."""

    def __init__(self, task: Task, breadth: float, rng: np.random.Generator) -> None:
        self._task, self._rng = task, rng
        rules, kept = task.rules.after_kept(), task.rules.kept
        probes = random_summaries(task.rules, PROBES, rng)
        utilities = task.reward.utilities(probes)
        self.scale = utility_scale(utilities)
        guide, added = guide_of(task, self.scale), np.ascontiguousarray(probes[:, len(kept) :])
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
        model = Model(*map(np.zeros, model_sizes(candidates).values()))._replace(
            by_budget=by_budget
        )
        self.player = Player(task, candidates, z_scores(beyond_guide), model)

    def _scores_alone(self, sentences: Ints) -> Floats:
        """What each sentence, with those that it needs, adds to the kept ones."""
        rules, needs = self._task.rules, self._task.rules.after_kept().needs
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
        player, utilities = self.player, []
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
            model_kernels.learn(*known, drafts, guided, returns, np.zeros(TRAITS))
        return pad(summaries), np.concatenate(utilities)
