"""The reranker reads the question beside each window, and gives each sentence a logit.

    logit(s) = published classifier(first token) / 2 + 2 × network(mean of the tokens of s)

The multilingual reranker is as published. It has only the first term, so it reads one sentence at a
time.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.meaning.encoders import load_for
from relis_gym.meaning.model_files import ENGLISH_RERANKER, MULTILINGUAL_RERANKER, Model
from relis_gym.meaning.transformers import Reranker
from relis_gym.meaning.weight_changes import WeightChanges
from relis_gym.reward_models.questions.query import Query
from relis_gym.reward_models.questions.windows import Window, windows_of
from relis_gym.support.arrays import Floats, Ints
from relis_gym.support.networks import Weights, linear, relu

# Characters that are read for one question, which bounds its time.
_READ = 11_000
_READ_BY_MULTILINGUAL = 6_500


@dataclass(frozen=True, eq=False)
class TunedReranker:
    """The English reranker, as we fine-tuned it."""

    changes: WeightChanges
    head: Weights

    @property
    def model(self) -> Model:
        """The model that `relis models` lists and fetches."""
        return replace(ENGLISH_RERANKER, changes=self.changes)

    def __call__(self, cluster: Cluster, query: Query, ranked: Ints) -> tuple[Ints, Floats]:
        """The sentences in the windows of the first of `ranked`, in order, and their logits."""
        windows = _first(windows_of(cluster, query, ranked), query, _READ)
        reranker = load_for(Reranker, self.model, cluster.request.encoder)
        states = reranker.span_states(query.text, [(each.text, each.spans) for each in windows])
        logits = [sentence_logits(self.head, own[:1], own[1:]) for own in states]
        return _by_sentence(windows, np.concatenate(logits))


def sentence_logits(head: Weights, first: Floats, means: Floats) -> Floats:
    """From the state of a window's first token, and the mean state of each of its sentences."""
    of_window = linear(head, "classifier", np.tanh(linear(head, "pooler", first)))
    return (of_window / 2 + 2 * linear(head, "output", relu(linear(head, "hidden", means))))[:, 0]


def multilingual_reranker(cluster: Cluster, query: Query, ranked: Ints) -> tuple[Ints, Floats]:
    """As `TunedReranker`, for any languages."""
    return published_reranker(MULTILINGUAL_RERANKER, cluster, query, ranked)


def published_reranker(
    model: Model, cluster: Cluster, query: Query, ranked: Ints
) -> tuple[Ints, Floats]:
    """The first of `ranked`, in order, and their logits by a cross-encoder as it was published."""
    windows = _first(windows_of(cluster, query, ranked, size=0), query, _READ_BY_MULTILINGUAL)
    reranker = load_for(Reranker, model, cluster.request.encoder)
    return _by_sentence(windows, reranker.score(query.text, [each.text for each in windows]))


def _first(windows: Iterable[Window], query: Query, characters: int) -> list[Window]:
    taken = []
    for window in windows:
        taken.append(window)
        characters -= len(query.text) + len(window.text)
        if characters <= 0:
            break
    return taken


def _by_sentence(windows: Sequence[Window], logits: Floats) -> tuple[Ints, Floats]:
    """A sentence that was read in pieces has the logit of the best."""
    sentences, place = np.unique(
        [s for each in windows for s in each.sentences], return_inverse=True
    )
    best = np.full(len(sentences), -np.inf)
    np.maximum.at(best, place, logits)
    return sentences, best
