"""What PriorSum, TCSum and SRSum share: score sentences one by one, then take the best new ones."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from relis_gym.agents.papers.cross_input import CrossInputAgent
from relis_gym.data.cluster import Cluster
from relis_gym.meaning.repeats import content_stems
from relis_gym.reward_models.heuristics import document_frequencies
from relis_gym.reward_models.relis.vectors import MINILM
from relis_gym.support.arrays import Floats
from relis_gym.task import Task


@dataclass(kw_only=True, eq=False)
class SentenceRanker(CrossInputAgent):
    """An epoch is one step for each training cluster, on all its sentences."""

    epochs: int = 5
    vectors: str = MINILM

    @abstractmethod
    def _scores(self, cluster: Cluster) -> torch.Tensor: ...

    def sentence_scores(self, cluster: Cluster) -> Floats:
        with torch.no_grad():
            return self._scores(cluster).numpy()

    def _predict(self, task: Task) -> Sequence[int]:
        return best_new_sentences(task, self.sentence_scores(task.cluster))


def best_new_sentences(task: Task, scores: Floats) -> list[int]:
    """In order of score, each sentence that fits and whose content words are mostly new."""
    stems = content_stems(task.cluster.ngrams)
    draft = task.rules.completed([])
    held = set(stems.take(np.array(draft, np.int64)).item.tolist())
    for sentence in np.argsort(-scores, kind="stable"):
        own = stems.item[stems.start[sentence] : stems.start[sentence + 1]].tolist()
        if 2 * len(held.intersection(own)) >= len(own):
            continue
        longer = task.rules.in_order(np.array([sentence]), draft)
        if longer != draft:
            draft = longer
            held = set(stems.take(np.array(draft)).item.tolist())
    return draft


def rewards_per_word(task: Task) -> Floats:
    """Of each sentence alone. Under a budget, one that earns more by being longer is no better."""
    return task.reward.batch(np.arange(task.n_sentences)[:, None]) / task.cluster.lengths


def surface_features(cluster: Cluster) -> Floats:
    """Each sentence's position, and its content words' mean frequency and document frequency."""
    stems = content_stems(cluster.ngrams)
    n_stems = np.diff(stems.start).clip(1)
    log_frequencies = np.log(stems.totals(len(cluster.ngrams)).clip(1))
    means = [
        np.bincount(stems.row, by_stem[stems.item], stems.n_rows) / n_stems
        for by_stem in (log_frequencies, document_frequencies(cluster))
    ]
    return np.column_stack([1 / cluster.positions, *means])


def standardised(features: Floats) -> Floats:
    return (features - features.mean(axis=0)) / features.std(axis=0).clip(1e-9)
