"""Neural agents that learn once, from a corpus, and then summarise clusters they have not seen."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np

from relis_gym.agents.base import Agent, EnvOrTask, corpus_of, task_of
from relis_gym.agents.wrappers import refuse_wrappers
from relis_gym.support.pytorch import repeatable
from relis_gym.task import Task


@dataclass(kw_only=True, eq=False)
class CrossInputAgent(Agent):
    """Fits on the corpus environment, or on one cluster, and predicts on any."""

    cross_input = True

    def fit(self, env: EnvOrTask) -> Self:
        refuse_wrappers(env, self.name)
        self._forget()
        corpus = corpus_of(env)
        tasks = corpus.tasks() if corpus else [task_of(env)]
        with repeatable(self.seed):
            self._fit_all(list(map(self._meter, tasks)), np.random.default_rng(self.seed))
        return self

    @abstractmethod
    def _fit_all(self, tasks: list[Task], rng: np.random.Generator) -> None: ...
