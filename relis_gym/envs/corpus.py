"""`relis/ExtractiveSummCorpus`: every episode summarises another cluster."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode

from relis_gym.data.cluster import Cluster, Corpus
from relis_gym.data.synthetic import synthetic_cluster
from relis_gym.envs.base import V0_REWARD, check_query_is_read, own_task
from relis_gym.envs.corpus_kernels import (
    COLUMNS,
    Candidates,
    Episodes,
    advance_all,
    observe_all,
    restart_all,
    score_all,
    stack,
    stack_rewards,
)
from relis_gym.envs.drawing import DrawingEnv, DrawingVectorEnv, Features, Pool
from relis_gym.envs.vector import Infos, masked
from relis_gym.reward_models import REWARDS, RewardSpec, make_reward
from relis_gym.support.arrays import PADDING, Bools, Floats, Ints, run_starts
from relis_gym.support.errors import RelisError, check_count
from relis_gym.task import Task


class ExtractiveSummCorpusEnv(DrawingEnv):
    """The rules of `ExtractiveSummEnv` with spaces that fit every cluster of a corpus.

    docs/environments/extractive-summ.md is its manual. The observation is `max_sentences`
    rows of `COLUMNS` and then `features`, flattened.
    """

    def __init__(
        self,
        corpus: Corpus | None = None,
        reward: RewardSpec = V0_REWARD,
        *,
        max_sentences: int | None = None,
        features: Features | None = None,
        render_mode: str | None = None,
        **settings: Any,
    ) -> None:
        tasks = CorpusTasks(corpus, reward, max_sentences, features, settings)
        super().__init__(tasks, render_mode)


# The tasks of a corpus, which both forms of its environment draw from.


class CorpusTasks(Pool):
    """Prepares each cluster when it is first wanted. `settings` are those of `Task.create`."""

    key = "cluster"
    lowest = 0

    def __init__(
        self,
        corpus: Corpus | None,
        reward: RewardSpec,
        max_sentences: int | None,
        features: Features | None,
        settings: dict[str, Any],
    ) -> None:
        self.corpus = as_clusters(corpus)
        if max_sentences is None:
            max_sentences = max(len(cluster.sentences) for cluster in self.corpus)
        check_count("max_sentences", max_sentences)
        self.max_sentences = max_sentences
        for cluster in self.corpus:
            self._check_size(cluster)
        self._reward = reward if reward in REWARDS else make_reward(reward)  # a file is read once
        self._settings = settings
        self._prepared: dict[int, Candidates] = {}
        check_query_is_read(reward, self.corpus)
        super().__init__(len(COLUMNS), features)

    def described(self, wanted: Any) -> Candidates:
        """Of the cluster with this index, or of any `Cluster` that fits."""
        if isinstance(wanted, Cluster):
            self._check_size(wanted)
            return Candidates(own_task(wanted, self._reward, self._settings))
        index = self.checked_index(wanted)
        if index not in self._prepared:
            self._prepared[index] = self.described(self.corpus[index])
        return self._prepared[index]

    def label(self, wanted: Any) -> str:
        return (wanted if isinstance(wanted, Cluster) else self.corpus[wanted]).id

    def _check_size(self, cluster: Cluster) -> None:
        if len(cluster.sentences) > self.max_sentences:
            raise RelisError(
                f"cluster {cluster.id} has {len(cluster.sentences)} sentences: "
                f"raise max_sentences from {self.max_sentences}"
            )


def as_clusters(corpus: Corpus | None) -> tuple[Cluster, ...]:
    """None stands for the example and some synthetic clusters."""
    if corpus is None:
        return (Cluster.example(), *(synthetic_cluster(40, seed=seed) for seed in range(7)))
    from relis_gym.data.corpus import read_corpus  # which imports the readers of files

    return tuple(read_corpus(corpus))


# Many copies of `relis/ExtractiveSummCorpus`, each on a cluster of its own.


class ExtractiveSummCorpusVectorEnv(DrawingVectorEnv):
    """Takes the arguments of `ExtractiveSummCorpusEnv`, and gives the same trajectories."""

    def __init__(
        self,
        num_envs: int = 1,
        corpus: Corpus | None = None,
        reward: RewardSpec = V0_REWARD,
        *,
        max_sentences: int | None = None,
        features: Features | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        **settings: Any,
    ) -> None:
        self._tasks = tasks = CorpusTasks(corpus, reward, max_sentences, features, settings)
        super().__init__(num_envs, tasks, autoreset_mode, max_episode_steps, render_mode)
        self._episodes = Episodes(
            cluster=self._drawn,
            size=np.zeros(num_envs, np.int64),
            chosen=np.zeros((num_envs, 0), np.int32),
            held=np.zeros((num_envs, 0), bool),
            gains=np.zeros((num_envs, self.max_sentences)),
            masks=np.zeros((num_envs, self._n_actions), bool),
        )
        self._sizes = self._episodes.size
        self._candidates: list[Candidates] = []  # the corpus, then clusters that `reset` was given
        self._numbers = {cluster: number for number, cluster in enumerate(self.corpus)}
        self._include(list(map(tasks.described, range(len(self.corpus)))))
        restart_all(self._clusters, self._episodes, np.ones(num_envs, bool))

    def action_masks(self) -> Bools:
        return self._episodes.masks.copy()

    def _task_of(self, copy: int) -> Task:
        return self._candidates[self._drawn[copy]].task

    def _start(self, wanted: Bools) -> Infos:
        restart_all(self._clusters, self._episodes, wanted)
        ids = np.empty(self.num_envs, object)
        ids[wanted] = self._ids[self._drawn[wanted]]
        return masked({"cluster": ids}, wanted)

    def _advance(self, actions: Ints, skipped: Bools, outcomes: Ints) -> None:
        advance_all(self._clusters, self._episodes, actions, skipped, outcomes)

    def _built_in_rows(self, copies: Ints) -> Floats:
        observed = np.empty((len(copies), self.max_sentences * len(COLUMNS)), np.float32)
        observe_all(self._clusters, self._episodes, copies, observed)
        return observed.reshape(len(copies), self.max_sentences, len(COLUMNS))

    def _score(self, copies: Ints) -> Floats:
        clusters = self._drawn[copies]
        drafts = self._chosen[copies]
        if self._reward_tables is None:
            return self._score_by_cluster(clusters, drafts)
        bags, table, costs = self._reward_tables
        held = np.zeros(table.depth.shape[1], np.int32)
        utilities = np.zeros(len(copies))
        score_all(bags, table, costs, clusters, drafts, held, utilities)
        return utilities

    def _score_by_cluster(self, clusters: Ints, drafts: Ints) -> Floats:
        order = np.argsort(clusters, kind="stable")
        clusters = clusters[order]
        drafts = drafts[order]
        starts = run_starts(clusters).tolist()
        batches = [
            self._candidates[clusters[start]].task.reward.utilities(drafts[start:end])
            for start, end in zip(starts, [*starts[1:], len(order)], strict=True)
        ]
        utilities = np.empty(len(order))
        utilities[order] = np.concatenate(batches)
        return utilities

    def _number_of(self, wanted: Any) -> int:
        if not isinstance(wanted, Cluster):
            return self._tasks.checked_index(wanted)
        if wanted not in self._numbers:
            self._include([self._tasks.described(wanted)])
            self._numbers[wanted] = len(self._candidates) - 1
        return self._numbers[wanted]

    def _include(self, more: list[Candidates]) -> None:
        """Make room for more clusters, and leave the running episodes as they are."""
        self._candidates += more
        self._clusters = stack(self._candidates)
        self._reward_tables = stack_rewards(self._candidates)
        self._ids = np.array([each.task.cluster.id for each in self._candidates], object)
        most_sentences = max(candidates.task.rules.most_sentences for candidates in more)
        self._chosen = _widened(self._episodes.chosen, most_sentences, PADDING)
        held = _widened(self._episodes.held, self._clusters.weight.shape[1], False)
        self._episodes = self._episodes._replace(chosen=self._chosen, held=held)


def _widened(rows: Any, width: int, filler: int) -> Any:
    return np.pad(rows, [(0, 0), (0, max(width - rows.shape[1], 0))], constant_values=filler)
