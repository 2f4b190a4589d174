"""`relis/AnswerSumm-v0`. docs/environments/answer-summ.md is its manual."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode

from relis_gym.envs.drawing import DrawingEnv, DrawingVectorEnv
from relis_gym.envs.shortlists import Questions, Shortlists
from relis_gym.envs.vector import Infos, masked
from relis_gym.mdp.rules import ADDED, INVALID, OVER_LENGTH, TERMINATE, TERMINATED
from relis_gym.support.arrays import PADDING, Bools, Floats, Ints
from relis_gym.task import Task


class AnswerSummEnv(DrawingEnv):
    """Every episode draws a question, to be answered in few words or not at all.

    `settings` are those of `Shortlists`.
    """

    def __init__(
        self, corpus: Questions = None, *, render_mode: str | None = None, **settings: Any
    ) -> None:
        super().__init__(Shortlists(corpus, **settings), render_mode)


class AnswerSummVectorEnv(DrawingVectorEnv):
    """Takes the arguments of `AnswerSummEnv`, and gives the same trajectories."""

    def __init__(
        self,
        num_envs: int = 1,
        corpus: Questions = None,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        **settings: Any,
    ) -> None:
        shortlists = Shortlists(corpus, **settings)
        super().__init__(num_envs, shortlists, autoreset_mode, max_episode_steps, render_mode)
        self._tables = shortlists.tables
        self._taken = np.zeros((num_envs, self.max_sentences), bool)
        self._chosen = np.full(self._taken.shape, PADDING, np.int32)
        self._sizes = np.zeros(num_envs, np.int64)

    def action_masks(self) -> Bools:
        legal = self._tables.legal(self._drawn, self._taken)
        return np.insert(legal, TERMINATE, True, axis=1)

    def _task_of(self, copy: int) -> Task:
        return self._pool.described(self._drawn[copy]).task

    def _start(self, wanted: Bools) -> Infos:
        self._taken[wanted] = False
        self._chosen[wanted] = PADDING
        self._sizes[wanted] = 0
        return masked({"question": np.where(wanted, self._drawn, 0)}, wanted)

    def _advance(self, actions: Ints, skipped: Bools, outcomes: Ints) -> None:
        copies = self._everyone
        sentences = actions - 1
        is_absent = self._tables.words[self._drawn, sentences] == 0
        is_repeat = self._taken[copies, sentences]
        is_legal = self._tables.legal(self._drawn, self._taken)[copies, sentences]
        outcomes[:] = np.select(
            [skipped, actions == TERMINATE, is_absent | is_repeat, ~is_legal],
            [ADDED, TERMINATED, INVALID, OVER_LENGTH],
            default=ADDED,
        )
        (growing,) = ((outcomes == ADDED) & ~skipped).nonzero()
        self._taken[growing, sentences[growing]] = True
        self._chosen[growing, self._sizes[growing]] = sentences[growing]
        self._sizes[growing] += 1

    def _built_in_rows(self, copies: Ints) -> Floats:
        return self._tables.observe(self._drawn[copies], self._taken[copies])

    def _score(self, copies: Ints) -> Floats:
        return self._tables.utilities(self._drawn[copies], self._taken[copies])
