"""`relis/ExtractiveSummCorpus-v0`: every episode summarises another cluster."""

import os
from collections.abc import Sequence
from copy import deepcopy
from numbers import Integral
from typing import Any

import gymnasium as gym
import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.data.corpus import read_corpus
from relis_gym.data.synthetic import synthetic_cluster
from relis_gym.envs.candidates import COLUMNS, Candidates
from relis_gym.envs.drafts import checked_action, last_step, render
from relis_gym.mdp.rules import ADDED, INVALID, TERMINATE, TERMINATED, judge
from relis_gym.mdp.task import Task
from relis_gym.reward_models import RewardSpec, make_reward
from relis_gym.support.arrays import Bools, Floats
from relis_gym.support.errors import RelisError, check_count
from relis_gym.support.storage import PathLike


class ExtractiveSummCorpusEnv(gym.Env[Floats, Any]):
    """The rules of `ExtractiveSummEnv` with spaces that fit every cluster of a corpus.

    docs/environments/extractive-summ-corpus.md is its manual. The observation is `max_sentences`
    rows of `COLUMNS`, flattened; rows past the cluster's end are zero, and choosing one is invalid.
    """

    metadata = {"render_modes": ["ansi", "human"], "render_fps": 1}  # noqa: RUF012

    def __init__(
        self,
        corpus: Sequence[Cluster] | PathLike | None = None,
        reward: RewardSpec = "default",
        *,
        words: int = 100,
        penalty: float = -1.0,
        readable: bool = False,
        max_sentences: int | None = None,
        render_mode: str | None = None,
    ) -> None:
        self.render_mode = render_mode
        self.corpus = _as_clusters(corpus)
        if max_sentences is None:
            max_sentences = max(len(cluster.sentences) for cluster in self.corpus)
        check_count("max_sentences", max_sentences)
        self.max_sentences = max_sentences
        self._settings: dict[str, Any] = {"words": words, "penalty": penalty, "readable": readable}
        self._reward = make_reward(reward)
        for cluster in self.corpus:
            self._check_size(cluster)
        self.action_space = gym.spaces.Discrete(max_sentences + 1)
        self.observation_space = gym.spaces.Box(0, 1, (max_sentences * len(COLUMNS),), np.float32)
        self._prepared: dict[int, Candidates] = {}
        self._candidates = self._choose(0)
        self.draft: tuple[int, ...] = ()
        self._playing = False

    @property
    def task(self) -> Task:
        """The present episode's task."""
        return self._candidates.task

    @property
    def cluster(self) -> Cluster:
        return self.task.cluster

    def tasks(self) -> list[Task]:
        return [self._choose(index).task for index in range(len(self.corpus))]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        """`options={"cluster": ...}` takes a `Cluster`, or an index into the corpus."""
        super().reset(seed=seed)
        wanted = (options or {}).get("cluster")
        drawn = self.np_random.integers(len(self.corpus)) if wanted is None else wanted
        self._candidates = self._choose(drawn)
        self.draft, self._playing = (), True
        return self._observe(), {"cluster": self.cluster.id}

    def step(self, action: Any) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        sentence = checked_action(action, self.max_sentences + 1, self._playing) - 1
        task = self.task
        if sentence + 1 == TERMINATE:
            outcome = TERMINATED
        elif sentence >= task.n_sentences:
            outcome = INVALID
        else:
            outcome = judge(task.rules, np.array(self.draft, np.int32), sentence)
        if outcome == ADDED:
            self.draft += (sentence,)
            if self.render_mode == "human":
                self.render()
            return self._observe(), 0.0, False, False, {}
        self._playing = False
        reward, info = last_step(task, self.draft, outcome)
        return self._observe(), reward, True, False, info

    def action_masks(self) -> Bools:
        mask = np.zeros(self.max_sentences + 1, bool)
        mask[TERMINATE] = mask[self.task.legal(self.draft) + 1] = True
        return mask

    def render(self) -> Any:
        return render(self.task, self.draft, self.render_mode)

    def _observe(self) -> Floats:
        rows = np.zeros((self.max_sentences, len(COLUMNS)), np.float32)
        rows[: self.task.n_sentences] = self._candidates.observe(self.draft)
        return rows.ravel()

    def _choose(self, wanted: Any) -> Candidates:
        if isinstance(wanted, Cluster):
            self._check_size(wanted)
            # A reward may prepare itself in place, so each cluster gets a copy of its own.
            return Candidates(Task.create(wanted, deepcopy(self._reward), **self._settings))
        if not isinstance(wanted, Integral) or not 0 <= int(wanted) < len(self.corpus):
            raise RelisError(
                f"the cluster option must be a Cluster or an index below {len(self.corpus)}, "
                f"not {wanted!r}"
            )
        index = int(wanted)
        if index not in self._prepared:
            self._prepared[index] = self._choose(self.corpus[index])
        return self._prepared[index]

    def _check_size(self, cluster: Cluster) -> None:
        if len(cluster.sentences) > self.max_sentences:
            raise RelisError(
                f"cluster {cluster.id} has {len(cluster.sentences)} sentences: "
                f"raise max_sentences from {self.max_sentences}"
            )


def _as_clusters(corpus: Sequence[Cluster] | PathLike | None) -> tuple[Cluster, ...]:
    if corpus is None:
        return (Cluster.example(), *(synthetic_cluster(40, seed=seed) for seed in range(7)))
    clusters = tuple(read_corpus(corpus) if isinstance(corpus, str | os.PathLike) else corpus)
    if not clusters or not all(isinstance(cluster, Cluster) for cluster in clusters):
        raise RelisError("corpus must be a path, or a list of at least one Cluster")
    return clusters
