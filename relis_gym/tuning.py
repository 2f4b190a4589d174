"""Fit a summary to one reader, who compares a few pairs of good summaries."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from relis_gym.agents import make_agent
from relis_gym.agents.td.agent import TDAgent
from relis_gym.data.cluster import Cluster
from relis_gym.mdp.rules import Rules
from relis_gym.mdp.task import Task
from relis_gym.reward_models import REWARDS
from relis_gym.reward_models.coverage import Coverage
from relis_gym.reward_models.preferences.answers import CHOICES, Answer, Pair, pair_key
from relis_gym.reward_models.preferences.posterior import Posterior
from relis_gym.reward_models.preferences.saved import Preferences
from relis_gym.reward_models.registry import fixed_name
from relis_gym.summary import Summary, solve
from relis_gym.support.arrays import Floats
from relis_gym.support.errors import RelisError, check_choice, check_count
from relis_gym.support.storage import PathLike, check_writable

CHALLENGERS = 5
EPISODES = 40  # for the present best, which only has to be good enough to compare with
PERTURBATION = 0.6  # in standard deviations of the belief
_ATTEMPTS = 4


@dataclass(frozen=True, eq=False)
class ImprovementQuerier:
    """The present best summary against the most promising of a few optimised under doubt."""

    task: Task
    posterior: Posterior
    seed: int = 0

    def __call__(self, answers: Sequence[Answer]) -> Pair | None:
        # The question depends on the answers alone, so undoing and resuming both reproduce it.
        rng = np.random.default_rng([self.seed, len(answers)])
        task = replace(self.task, reward=self.posterior.reward())
        agent = TDAgent(episodes=EPISODES, seed=int(rng.integers(2**31))).fit(task)
        best = tuple(sorted(agent.best_episode or ()))
        asked = {pair_key(answer.a, answer.b) for answer in answers} | {pair_key(best, best)}
        for attempt in range(_ATTEMPTS):
            doubt = PERTURBATION * 4**attempt * np.sqrt(self.posterior.variance)
            found = (self._challenger(doubt, rng) for _ in range(CHALLENGERS))
            fresh = [other for other in found if pair_key(best, other) not in asked]
            if best and fresh:
                other = max(fresh, key=lambda y: self.posterior.expected_improvement(y, best))
                # Readers favour one side, so the present best must not always stand there.
                return (best, other) if rng.random() < 0.5 else (other, best)
        return None

    def _challenger(self, doubt: Floats, rng: np.random.Generator) -> tuple[int, ...]:
        gains = self.posterior.mean + doubt * rng.standard_normal(len(doubt))
        return _fill_greedily(self.task.rules, self.posterior.prior.with_gains(gains))


def _fill_greedily(rules: Rules, reward: Coverage) -> tuple[int, ...]:
    draft: list[int] = []
    while len(legal := rules.legal(draft)):
        draft.append(int(legal[np.argmax(reward.gains_after(draft)[legal] / rules.cost[legal])]))
    return tuple(sorted(draft))


class Tuner:
    """One reader's sitting. With `save`, every change is on disk before the call returns."""

    def __init__(
        self,
        cluster: Cluster,
        *,
        words: int = 100,
        reward: str = "default",
        seed: int = 0,
        readable: bool = True,
        save: PathLike | None = None,
    ) -> None:
        check_count("seed", seed, 0)
        self._seed, self._save = seed, save
        self._base = fixed_name(reward) if reward in REWARDS else str(Path(reward).resolve())
        self.answers: list[Answer] = []
        if save is not None:
            check_writable(save)
            if Path(save).exists():
                saved = Preferences.load(save)
                if reward != "default" and saved.base != self._base:
                    raise RelisError(f"{save} was started from the reward {saved.base}")
                self._base, self.answers = saved.base, saved.answers(cluster)
        self.task = Task.create(cluster, self._base, words=words, readable=readable)
        self._replay()
        self._store(self.answers)

    def _replay(self) -> None:
        self._pair: Pair | None = None
        self._posterior = Posterior(self.task.reward)
        for answer in self.answers:
            self._posterior.learn(answer)

    def question(self) -> tuple[Summary, Summary] | None:
        """The next two summaries to compare, or None if no new pair is left."""
        if self._pair is None:
            self._pair = ImprovementQuerier(self.task, self._posterior, self._seed)(self.answers)
        if self._pair is None:
            return None
        return Summary.of(self.task, self._pair[0]), Summary.of(self.task, self._pair[1])

    def answer(self, choice: str) -> None:
        """Answer the present question with "a", "b" or "skip"."""
        check_choice("answer", choice, CHOICES)
        if self.question() is None or self._pair is None:
            raise RelisError("there is no question to answer")
        self._store([*self.answers, Answer(*self._pair, choice)])
        self._posterior.learn(self.answers[-1])
        self._pair = None

    def undo(self) -> None:
        """Take back the last answer, if there is one."""
        self._store(self.answers[:-1])
        self._replay()

    def reward(self) -> Preferences:
        return Preferences.of(self.task.cluster, self._base, self.answers)

    def summary(self) -> Summary:
        task = replace(self.task, reward=self._posterior.reward())
        return solve(task, make_agent("td", seed=self._seed))

    def _store(self, answers: list[Answer]) -> None:
        if self._save is not None:
            Preferences.of(self.task.cluster, self._base, answers).save(self._save)
        self.answers = answers
