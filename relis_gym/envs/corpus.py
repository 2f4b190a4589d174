"""`relis/ExtractiveSummCorpus-v0`: every episode summarises another cluster."""

from typing import Any

import numpy as np

from relis_gym.envs.base import DraftEnv
from relis_gym.envs.candidates import COLUMNS
from relis_gym.envs.corpus_tasks import Corpus, CorpusTasks
from relis_gym.envs.tasks import V0_REWARD
from relis_gym.mdp.rules import INVALID, TERMINATE, TERMINATED, judge
from relis_gym.reward_models import RewardSpec
from relis_gym.support.arrays import Bools, Floats
from relis_gym.task import Task


class ExtractiveSummCorpusEnv(DraftEnv):
    """The rules of `ExtractiveSummEnv` with spaces that fit every cluster of a corpus.

    docs/environments/extractive-summ-corpus.md is its manual. The observation is `max_sentences`
    rows of `COLUMNS`, flattened; rows past the cluster's end are zero, and choosing one is invalid.
    """

    def __init__(
        self,
        corpus: Corpus = None,
        reward: RewardSpec = V0_REWARD,
        *,
        max_sentences: int | None = None,
        render_mode: str | None = None,
        **settings: Any,
    ) -> None:
        self._tasks = CorpusTasks(corpus, reward, max_sentences, settings)
        self.corpus, self.max_sentences = self._tasks.corpus, self._tasks.max_sentences
        self.observation_space = self._tasks.observation_space()
        self._candidates = self._tasks.candidates(0)
        super().__init__(self.max_sentences + 1, self.task.penalty, render_mode)

    @property
    def task(self) -> Task:  # type: ignore[override]
        """The present episode's task."""
        return self._candidates.task

    def tasks(self) -> list[Task]:
        return [candidates.task for candidates in self._tasks.all_candidates()]

    def action_masks(self) -> Bools:
        mask = np.zeros(self._n_actions, bool)
        mask[TERMINATE] = mask[self.task.legal(self.draft) + 1] = True
        return mask

    def _restart(self, options: dict[str, Any]) -> dict[str, Any]:
        wanted = options.get("cluster")
        drawn = self.np_random.integers(len(self.corpus)) if wanted is None else wanted
        self._candidates = self._tasks.candidates(drawn)
        return {"cluster": self.cluster.id}

    def _advance(self, action: int) -> int:
        if action == TERMINATE:
            return TERMINATED
        if action > self.task.n_sentences:
            return INVALID
        return judge(self.task.rules, np.array(self.draft, np.int32), action - 1)

    def _observe(self) -> Floats:
        rows = np.zeros((self.max_sentences, len(COLUMNS)), np.float32)
        rows[: self.task.n_sentences] = self._candidates.observe(self.draft)
        return rows.ravel()
