"""Rewards for text that a model has written, in the call shape of TRL's trainers."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.data.request import Request
from relis_gym.mdp.reward import Coverage, bind_reward
from relis_gym.metrics.rouge import RougeMetric
from relis_gym.reward_models.combinations import WeightedSum
from relis_gym.reward_models.concepts.model import ConceptCoverage
from relis_gym.reward_models.registry import RewardSpec, make_reward, reward_name
from relis_gym.reward_models.rouge import RougeReward
from relis_gym.support.arrays import ranges
from relis_gym.support.errors import RelisError
from relis_gym.text.sentences import split_sentences
from relis_gym.text.words import count_words, find_tokens, first_words, has_unspaced_script

Scorer = Callable[[str], float]

_COLUMNS = ("documents", "references", "query", "known")
_THINKING = re.compile(r"\A.*</think>|<think>.*", re.DOTALL)  # a chat template may open it


class TextReward:
    """`reward(prompts=..., completions=..., **columns)` gives one number for each completion.

    A row's sources are its `documents`, or else every turn of its prompt. `references`,
    `query` and `known` are read too. Only the first `words` words after any thinking count, since
    more would never earn less. An extract within that limit earns what its sentence indices do.
    """

    def __init__(self, reward: RewardSpec = "concepts-v2", *, words: int = 100) -> None:
        self.reward = make_reward(reward)
        self.request = Request(words=words)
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
            given["documents"] = prompts if isinstance(prompts, str) else [*map(_sources, prompts)]
        for name, column in (given | {"completions": completions}).items():
            if isinstance(column, str) or len(column) != len(completions):
                raise RelisError(f"{name} must be a list with one entry for each completion")
        scorers: dict[str, Scorer] = {}  # a trainer samples many completions of one prompt
        scores = []
        for number, completion in enumerate(completions):
            row = {name: column[number] for name, column in given.items()}
            if repr(row) not in scorers:
                scorers[repr(row)] = self._scorer(**row)
            scores.append(scorers[repr(row)](without_thinking(reply_in(completion))))
        return scores

    def _scorer(
        self, documents: Any, references: Any = None, query: Any = None, known: Any = None
    ) -> Scorer:
        cluster = Cluster.from_texts(documents, references)
        request = self.request.but(query=query or None, known=known)
        return _bind(self.reward, cluster.under(request), request.words_for(cluster))


def without_thinking(reply: str) -> str:
    """What follows a `<think>` block. One that is never closed leaves nothing after its start."""
    return _THINKING.sub("", reply)


def reply_in(completion: Any) -> str:
    """A string, or the text of the last message of a chat."""
    return "\n".join(_texts(_messages(completion)[-1]))


def _sources(prompt: Any) -> list[str]:
    """Each turn and block is a document. The model's own turns are none."""
    messages = [each for each in _messages(prompt) if each.get("role") != "assistant"]
    return [text for each in messages for text in _texts(each) if text.strip()]


def _messages(chat: Any) -> list[Mapping[str, Any]]:
    if isinstance(chat, str):
        return [{"content": chat}]
    if not (isinstance(chat, list) and chat and all(isinstance(each, Mapping) for each in chat)):
        raise RelisError(f"expected a string or a list of messages, not {chat!r:.80}")
    return chat


def _texts(message: Mapping[str, Any]) -> list[str]:
    """Its content is a string, or blocks of which some are text."""
    content = message.get("content") or []
    if isinstance(content, str):
        return [content]
    if not (isinstance(content, list) and all(isinstance(block, Mapping) for block in content)):
        raise RelisError(f"a message holds a string or a list of blocks, not {content!r:.80}")
    return [block["text"] for block in content if isinstance(block.get("text"), str)]


def _capped(
    score: Scorer, cluster: Cluster, words: int, tokens: Callable[[str], list[str]]
) -> Scorer:
    """A run without spaces costs a word for each token, unless the sources have that run."""
    of_sources = {run for sentence in cluster.sentences for run in sentence.text.split()}

    def scorer(text: str) -> float:
        text = first_words(text, words)
        left = words
        for run in re.finditer(r"\S+", text):
            joined = [] if run[0] in of_sources else tokens(run[0])
            spaced = sum(not has_unspaced_script(token) for token in joined)
            left -= max(count_words(run[0]), spaced)
            if left < 0:
                return score(text[: run.start()])
        return score(text)

    return scorer


def _bind(reward: Any, cluster: Cluster, words: int) -> Scorer:
    if isinstance(reward, WeightedSum):
        terms = [(weight, _bind(term, cluster, words)) for weight, term in reward.terms]
        return lambda text: sum(weight * score(text) for weight, score in terms)
    if isinstance(reward, RougeReward):
        metric = RougeMetric(words=words, language=cluster.language, wordnet=reward.wordnet)

        def recall(text: str) -> float:
            weights = enumerate(reward.weights, 1)
            return sum(weight * metric.recall(text, cluster.references, n) for n, weight in weights)

        return _capped(recall, cluster, words, metric.tokenize)
    bound = bind_reward(reward, cluster, words)
    if not isinstance(bound, Coverage) or not _pays_for_grams_alone(bound, cluster):
        raise RelisError(
            f"the reward {reward_name(reward)} scores sentences of the sources, not free text: "
            "use concepts-v2, concepts-v1, rouge, icsi, reaper or a sum of them"
        )
    return _capped(partial(_gains, bound, cluster), cluster, words, find_tokens)


def _pays_for_grams_alone(table: Coverage, cluster: Cluster) -> bool:
    # The concepts model leaves unwanted sentences out of its bags, but keeps the numbering.
    numbered_alike = type(table) is ConceptCoverage or table.numbers_grams_as(cluster.ngrams)
    is_whole = table.coverage_is_exact and not table.costs.any()
    return is_whole and numbered_alike and len(table.depth) == len(cluster.ngrams)


def _gains(table: Coverage, cluster: Cluster, text: str) -> float:
    uses = np.zeros(len(table.depth))
    for sentence, _, _ in split_sentences(text, cluster.language):
        uses += cluster.ngrams.count_in(sentence)  # no bigram spans two sentences
    earned = np.minimum(uses, table.depth).astype(np.int64)
    return float(table.gains[ranges(table.first_cell, earned)].sum())
