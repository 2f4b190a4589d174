"""Rewards for text that a model has written, in the call shape of TRL's trainers."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.data.request import Request
from relis_gym.mdp.coverage import Coverage
from relis_gym.mdp.reward import bind_reward
from relis_gym.metrics.rouge import RougeMetric
from relis_gym.reward_models.concepts.table import ConceptCoverage
from relis_gym.reward_models.registry import RewardSpec, make_reward, reward_name
from relis_gym.reward_models.rouge import RougeReward
from relis_gym.reward_models.weighted_sum import WeightedSum
from relis_gym.support.arrays import ranges
from relis_gym.support.errors import RelisError
from relis_gym.text.sentences import split_sentences
from relis_gym.text.words import first_words

Scorer = Callable[[str], float]

_COLUMNS = ("documents", "references", "query", "known")


class TextReward:
    """`reward(prompts=..., completions=..., **columns)` gives one number for each completion.

    A row's sources are its `documents`, or else its prompt. `references`, `query` and `known` are
    read too. Only the first `words` words of a completion count, since more would never earn less.
    An extract within that limit earns what its sentence indices do.
    """

    def __init__(self, reward: RewardSpec = "concepts-v2", *, words: int = 100) -> None:
        self.reward, self.request = make_reward(reward), Request(words=words)
        self.__name__ = reward_name(reward)  # under which a trainer logs it

    def __call__(
        self,
        prompts: Sequence[Any] | None = None,
        completions: Sequence[Any] = (),
        **columns: Any,
    ) -> list[float]:
        given = {name: columns[name] for name in _COLUMNS if columns.get(name) is not None}
        if "documents" not in given:
            if prompts is None:
                raise RelisError("a text reward needs the sources: give documents or prompts")
            given["documents"] = prompts if isinstance(prompts, str) else list(map(_text, prompts))
        for name, column in (given | {"completions": completions}).items():
            if isinstance(column, str) or len(column) != len(completions):
                raise RelisError(f"{name} must be a list with one entry for each completion")
        scorers: dict[str, Scorer] = {}  # a trainer samples many completions of one prompt
        scores = []
        for number, completion in enumerate(completions):
            row = {name: column[number] for name, column in given.items()}
            if repr(row) not in scorers:
                scorers[repr(row)] = self._scorer(**row)
            scores.append(scorers[repr(row)](_text(completion)))
        return scores

    def _scorer(
        self, documents: Any, references: Any = None, query: Any = None, known: Any = None
    ) -> Scorer:
        cluster = Cluster.from_texts(documents, references)
        request = self.request.but(query=query or None, known=known)
        return _bind(self.reward, cluster.under(request), request.words_for(cluster))


def _text(entry: Any) -> str:
    """A string, or the last message of a conversation."""
    is_conversation = isinstance(entry, list) and entry and isinstance(entry[-1], Mapping)
    text = entry[-1].get("content") if is_conversation else entry
    if not isinstance(text, str):
        raise RelisError(f"expected a string or a list of messages, not {entry!r:.80}")
    return text


def _bind(reward: Any, cluster: Cluster, words: int) -> Scorer:
    if isinstance(reward, WeightedSum):
        terms = [(weight, _bind(term, cluster, words)) for weight, term in reward.terms]
        return lambda text: sum(weight * score(text) for weight, score in terms)
    if isinstance(reward, RougeReward):
        metric = RougeMetric(words=words, language=cluster.language, wordnet=reward.wordnet)
        return lambda text: sum(
            weight * metric.recall(text, cluster.references, n)
            for n, weight in enumerate(reward.weights, 1)
        )
    bound = bind_reward(reward, cluster, words)
    if not isinstance(bound, Coverage) or not _pays_for_grams_alone(bound, cluster):
        raise RelisError(
            f"the reward {reward_name(reward)} scores sentences of the sources, not free text: "
            "use concepts-v2, concepts-v1, rouge, icsi, reaper or a sum of them"
        )
    return partial(_gains, bound, cluster, words)


def _pays_for_grams_alone(table: Coverage, cluster: Cluster) -> bool:
    # The concepts model leaves unwanted sentences out of its bags, but keeps the numbering.
    numbered_alike = type(table) is ConceptCoverage or table.numbers_grams_as(cluster.ngrams)
    is_whole = table.coverage_is_exact and not table.costs.any()
    return is_whole and numbered_alike and len(table.depth) == len(cluster.ngrams)


def _gains(table: Coverage, cluster: Cluster, words: int, text: str) -> float:
    uses = np.zeros(len(table.depth))
    for sentence, _, _ in split_sentences(first_words(text, words), cluster.language):
        uses += cluster.ngrams.count_in(sentence)  # no bigram spans two sentences
    earned = np.minimum(uses, table.depth).astype(np.int64)
    return float(table.gains[ranges(table.first_cell, earned)].sum())
