"""The default agent: TD(λ) with a linear value function, trained afresh for each cluster.

It has three algorithms, each an agent of its own too, and takes the first that suits the reward:

    td-table    reads the gains from a reward in coverage form (`table`)
    td-dyna     plans on a model, if the reward is costly or few evaluations are allowed (`dyna`)
    td-scores   learns the gains from the scores of whole summaries (`scores`)

A run of more than 500 episodes starts hotter, since it has the time to leave a local optimum. The
exponent was chosen on planted instances from 100 and on DUC 2002. A summary of thousands of words
gets fewer episodes, down to 20, since more gain it nothing.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from relis_gym.agents.base import Agent
from relis_gym.agents.exploration import PROBES
from relis_gym.agents.td import table as from_table
from relis_gym.agents.td.candidates import Candidates, shortlist
from relis_gym.agents.td.table import Steps, Weights
from relis_gym.mdp.reward import Coverage
from relis_gym.support.arrays import Floats, Ints, pad, unpad
from relis_gym.support.errors import RelisError
from relis_gym.task import Task

_TABLE_EPISODES = 500
_SCORED_EPISODES = 3000
_DYNA_EPISODES = 50
# Long summaries get fewer episodes, which gain them little: at most this many values in all.
_MOST_VALUES = 10_000_000
_FEWEST_EPISODES = 20
# The first and the last temperature's unit without a table, in deviations of random summaries.
_SCORED_TEMPERATURES = 7.0, 2.0
_FEWEST_SCORED_EPISODES = 1000
_HEAT_EXPONENT = 1.3
_MOST_HEAT = 12.0


@dataclass(kw_only=True, eq=False)
class TDAgent(Agent):
    """Whichever of the three algorithms `algorithm_for` names."""

    name = "td"
    metered = False  # an episode that adds up its gains from the table counts as one evaluation

    episodes: int | None = None  # 500 from a table, fewer for long summaries; 3,000 from scores
    trace_decay: float = 1.0  # λ
    step_up: float = 0.5  # the step size after a return above the estimate
    step_down: float = 0.07  # and after one below it; with both at 0, nothing is learnt
    first_temperature: float = 0.1  # in units of a typical sentence's gain
    last_temperature: float = 0.015
    breadth: float = 12.0  # the shortlist holds this many budgets' worth of sentences

    def _forget(self) -> None:
        super()._forget()
        self.episodes_played: tuple[Ints, Floats] = pad([]), np.zeros(0)  # summaries and returns

    def _episodes(self, usual: int) -> int:
        """As many as were asked for, or as the budget leaves, or else the usual number."""
        return self._affordable(self.episodes or self.evaluations or usual)

    def algorithm_for(self, task: Task) -> str:
        """The name of the algorithm that `fit` uses on this task."""
        if task.reward.coverage_is_exact and task.reward.coverage:
            return TableTDAgent.name
        # To learn from scores it first has every sentence scored, and then needs many episodes.
        needed = PROBES + len(task.rules.usable) + 1 + _FEWEST_SCORED_EPISODES
        is_short = (self.evaluations or math.inf) < needed
        return DynaTDAgent.name if task.reward.costly or is_short else ScoresTDAgent.name

    def _temperatures(self, episodes: int, units: tuple[float, float] = (1, 1)) -> Floats:
        first = max(self.first_temperature * units[0], 1e-9)
        last = max(self.last_temperature * units[1], 1e-9)
        return first * (last / first) ** np.linspace(0, 1, episodes)

    def _steps(self, pace: float = 1.0) -> Steps:
        return Steps(float(self.trace_decay), pace * self.step_up, pace * self.step_down)

    def _fit(self, task: Task, rng: np.random.Generator) -> None:
        if len(task.rules.kept) and not len(task.rules.after_kept().usable):
            self.policy = {"greedy": np.zeros(0, np.int64)}
            return
        algorithm = self.algorithm_for(task)
        if algorithm == TableTDAgent.name:
            greedy = self._fit_from_table(task, task.coverage(algorithm), rng)
        elif algorithm == DynaTDAgent.name:
            greedy = self._fit_by_dyna(self._meter(task), rng)
        else:
            greedy = self._fit_from_scores(self._meter(task), rng)
        self.policy["greedy"] = np.array(unpad(greedy), np.int64)
        self._record(*self.episodes_played)

    def _fit_from_table(self, task: Task, table: Coverage, rng: np.random.Generator) -> Ints:
        rules = task.rules.after_kept()
        reward = table.after(task.rules.kept)
        sentences, guess = shortlist(rules, reward, self.breadth)
        candidates = Candidates(task.rules, reward, sentences)
        earned = from_table.running_utility(reward, guess)
        pace = from_table.pace_for(len(guess))
        weights = Weights(from_table.initial_values(rules, guess, earned), np.zeros(len(sentences)))
        affordable = _MOST_VALUES // (len(guess) * len(sentences))
        episodes = self._episodes(min(max(affordable, _FEWEST_EPISODES), _TABLE_EPISODES))
        heat = min(max(episodes / _TABLE_EPISODES, 1) ** _HEAT_EXPONENT, _MOST_HEAT)
        temperatures = pace * earned[-1] / len(guess) * self._temperatures(episodes, (heat, 1))
        steps = self._steps(pace)
        uniforms = rng.random((len(temperatures), candidates.most + 1))
        summaries, gains = from_table.play(candidates, weights, steps, temperatures, uniforms)
        self.episodes_played = summaries, gains + table.score_one(task.rules.kept.tolist())
        self.evaluations_used = len(gains)
        self.policy = {"sentences": candidates.sentences, **weights._asdict()}
        return from_table.decode(candidates, weights)

    def _fit_from_scores(self, task: Task, rng: np.random.Generator) -> Ints:
        from relis_gym.agents.td.scores import Learner

        learner = Learner(task, self.breadth, rng)
        temperatures = self._temperatures(self._episodes(_SCORED_EPISODES), _SCORED_TEMPERATURES)
        self.episodes_played = learner.train(temperatures, self._steps())
        player = learner.player
        self.policy = {"sentences": player.candidates.sentences, **player.model._asdict()}
        self.policy |= {"alone": player.facts.alone, "scale": np.array([learner.scale])}
        return player.decode()

    def _fit_by_dyna(self, task: Task, rng: np.random.Generator) -> Ints:
        """The model is too rough to be trusted over a score, so the best episode stands."""
        from relis_gym.agents.td.dyna import DynaLearner

        learner = DynaLearner(task, self.breadth, rng)
        self.episodes_played = learner.train(self._episodes(_DYNA_EPISODES), self._steps())
        self.policy = {"sentences": learner.candidates.sentences, "model": learner.mean}
        summaries, utilities = self.episodes_played
        return summaries[utilities.argmax()]

    def _predict(self, task: Task) -> Sequence[int]:
        return self._weights("greedy", dtype=int).tolist()


class TableTDAgent(TDAgent):
    """TD(λ) on a reward that is exactly a coverage table."""

    name = "td-table"

    def algorithm_for(self, task: Task) -> str:
        """Its own, which no other reward suits."""
        if not task.reward.coverage_is_exact:
            raise RelisError("td-table needs a reward in coverage form, such as default or rouge")
        return self.name


class ScoresTDAgent(TDAgent):
    """TD(λ) with a linear model of the reward, which it learns from the scores of its episodes."""

    name = "td-scores"

    def algorithm_for(self, task: Task) -> str:
        """Its own, whatever the reward."""
        return self.name


class DynaTDAgent(TDAgent):
    """TD(λ) on a sampled model of the reward. Only the best new episode of a round is scored."""

    name = "td-dyna"

    def algorithm_for(self, task: Task) -> str:
        """Its own, whatever the reward."""
        return self.name
