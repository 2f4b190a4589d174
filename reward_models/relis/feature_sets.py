"""The features that a reward can be fitted on: ours by name, or a user's function."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from reprlib import repr as brief_repr
from typing import Any

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.reward_models.relis.judgements import Judged
from relis_gym.reward_models.relis.linear import GRAM_FEATURE_NAMES, GramFeatures
from relis_gym.reward_models.relis.text_features import TEXT_FEATURE_NAMES, describe, text_features
from relis_gym.support.arrays import PADDING, Floats, Ints, pad, unpad
from relis_gym.support.errors import RelisError
from relis_gym.support.plugins import import_object
from relis_gym.text.document import Document, Sentence, normalise_lines
from relis_gym.text.sentences import split_sentences

# From a judged summary, which anyone may have written, to sentence indices.

Parts = tuple[int | str, ...]  # a sentence of the cluster as its index, and any other as its text

SOURCE = "judged summary"


class SentenceFinder:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._index: dict[str, int] = {}
        for index, sentence in enumerate(cluster.sentences):
            self._index.setdefault(sentence.text, index)
        self._by_first_word = defaultdict(list)
        for text in sorted(self._index, key=len, reverse=True):
            self._by_first_word[text.partition(" ")[0]].append(text)

    def parts(self, summary: Judged) -> Parts:
        listed = self._split(summary) if isinstance(summary, str) else summary
        last = len(self._cluster.sentences) - 1
        for part in listed:
            if isinstance(part, int) and not 0 <= part <= last:
                raise RelisError(
                    f"sentence {part} is out of range 0..{last} for cluster {self._cluster.id!r}"
                )
        return tuple(self._index.get(p, p) if isinstance(p, str) else p for p in listed)

    def _split(self, text: str) -> Sequence[str]:
        # Joined sentences need not split as they did in their documents, so look for them first.
        whole = []
        rest = " ".join(text.split()) + " "
        while rest:
            candidates = self._by_first_word.get(rest.partition(" ")[0], ())
            found = next((known for known in candidates if rest.startswith(known + " ")), None)
            if found is None:
                split = split_sentences(normalise_lines(text), self._cluster.language)
                return [part for part, _, _ in split if any(map(str.isalnum, part))] or [rest[:-1]]
            whole.append(found)
            rest = rest[len(found) + 1 :]
        return whole


def extended(cluster: Cluster, summaries: Sequence[Parts]) -> tuple[Cluster, list[tuple[int, ...]]]:
    """The summaries as indices, in a cluster whose last document holds any sentences it lacked."""
    foreign = dict.fromkeys(part for parts in summaries for part in parts if isinstance(part, str))
    index = {text: number for number, text in enumerate(foreign, len(cluster.sentences))}
    indices = [tuple(index[p] if isinstance(p, str) else p for p in parts) for parts in summaries]
    if not foreign:
        return cluster, indices
    added = []
    start = 0
    for text in foreign:
        added.append(Sentence(text, SOURCE, start, start + len(text), len(cluster.documents)))
        start += len(text) + 1
    documents = (*cluster.documents, Document(" ".join(foreign), SOURCE))
    return replace(cluster, documents=documents, sentences=(*cluster.sentences, *added)), indices


# The sets of features.

FeatureFunction = Callable[[Sequence[int], Cluster], Any]
BatchFeatures = Callable[[Ints], Floats]  # from padded summaries, none empty, to rows of features

OUR_FEATURES = {
    "both": (*GRAM_FEATURE_NAMES, *TEXT_FEATURE_NAMES),
    "content": GRAM_FEATURE_NAMES,
    "quality": TEXT_FEATURE_NAMES,
}


class FeatureSet(ABC):
    label: str
    names: tuple[str, ...]

    @abstractmethod
    def bind(self, cluster: Cluster, words: int) -> BatchFeatures: ...

    @abstractmethod
    def of_judged(self, cluster: Cluster, words: int, summaries: Sequence[Parts]) -> Floats:
        """The same for summaries that may hold sentences from outside the cluster."""


class OurFeatures(FeatureSet):
    def __init__(self, label: str) -> None:
        self.label = label
        self.names = OUR_FEATURES[label]

    def bind(self, cluster: Cluster, words: int) -> BatchFeatures:
        parts: list[BatchFeatures] = []
        if self.label != "quality":
            parts.append(GramFeatures(cluster))
        if self.label != "content":
            parts.append(partial(text_features, describe(cluster)))
        return partial(_joined, parts) if len(parts) > 1 else parts[0]

    def of_judged(self, cluster: Cluster, words: int, summaries: Sequence[Parts]) -> Floats:
        larger, indices = extended(cluster, summaries)
        rows = pad(indices)
        columns = []
        if self.label != "quality":
            columns.append(GramFeatures(larger, n_sources=len(cluster.documents))(rows))
        if self.label != "content":
            used = np.unique(rows[rows != PADDING])  # the others need no describing
            only_used = replace(larger, sentences=tuple(larger.sentences[i] for i in used))
            renumbered = np.where(rows == PADDING, PADDING, np.searchsorted(used, rows))
            columns.append(text_features(describe(only_used), renumbered.astype(np.int32)))
        return np.column_stack(columns)


def _joined(parts: Sequence[BatchFeatures], summaries: Ints) -> Floats:
    return np.column_stack([part(summaries) for part in parts])


@dataclass(eq=False)
class UserFeatures(FeatureSet):
    """A function's answers, checked. The first one fixes `names`, unless a saved model has."""

    function: FeatureFunction
    label: str
    names: tuple[str, ...] = ()

    def bind(self, cluster: Cluster, words: int) -> BatchFeatures:
        function = self.function
        prepared = function.bind(cluster, words) if hasattr(function, "bind") else None
        return partial(self._rows, function if prepared is None else prepared, cluster)

    def of_judged(self, cluster: Cluster, words: int, summaries: Sequence[Parts]) -> Floats:
        # Each gets a cluster of its own, so that none is measured against the others' sentences.
        rows = []
        bound_to = None
        for summary in summaries:
            own, indices = extended(cluster, [summary])
            if own is not bound_to:
                features = self.bind(own, words)
                bound_to = own
            rows.append(features(pad(indices)))
        return np.concatenate(rows)

    def _rows(self, function: FeatureFunction, cluster: Cluster, summaries: Ints) -> Floats:
        return np.array([self._checked(function(unpad(row), cluster)) for row in summaries])

    def _checked(self, answer: Any) -> Floats:
        named = {str(k): v for k, v in answer.items()} if isinstance(answer, Mapping) else None
        values = _finite_numbers(answer if named is None else list(named.values()))
        if values is None:
            raise RelisError(
                f"the features {self.label} returned {brief_repr(answer)}; "
                "they must return a list or a dict of finite numbers"
            )
        names = tuple(named or (f"feature {number}" for number in range(len(values))))
        self.names = self.names or names
        if names == self.names:
            return values
        if set(names) != set(self.names):
            raise RelisError(
                f"the features {self.label} returned {_listed(names)}, but the model is fitted "
                f"on {_listed(self.names)}: they must be the same for every summary"
            )
        return values[[names.index(name) for name in self.names]]


def _finite_numbers(answer: Any) -> Floats | None:
    try:
        values = np.atleast_1d(np.asarray(answer, float))
    except (TypeError, ValueError):
        return None
    return values if values.ndim == 1 and len(values) and np.isfinite(values).all() else None


def _listed(names: Sequence[str]) -> str:
    return f"{len(names)} ({', '.join(names[:6])}{', ...' * (len(names) > 6)})"


def make_features(features: FeatureFunction | str | None) -> FeatureSet:
    """Ours by name, or the user's as a function or as `module:name`."""
    if features is None or (isinstance(features, str) and features in OUR_FEATURES):
        return OurFeatures(features or "both")
    if isinstance(features, str) and ":" in features:
        function = import_object(features, "features")
        label = features
    else:
        function = features
        label = getattr(features, "__name__", type(features).__name__)
    if isinstance(function, type):
        function = function()
    if not callable(function) and not hasattr(function, "bind"):
        raise RelisError(
            f"unknown features {brief_repr(features)}: give a function of a summary and its "
            f"cluster, MODULE:NAME, or one of {', '.join(OUR_FEATURES)}"
        )
    return UserFeatures(function, label)
