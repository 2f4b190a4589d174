"""Answers in the words of their sentences, which outlive the sentences' indices."""

import logging
from collections.abc import Iterable
from typing import Any, NamedTuple, Self

from relis_gym.data.cluster import Cluster
from relis_gym.mdp.reward import BoundReward
from relis_gym.reward_models.answers import CHOICES, Answer
from relis_gym.reward_models.preferences.matching import Readings, as_read_now, first_index

logger = logging.getLogger(__name__)


def holds_for(made_for: str | None, query: str | None) -> bool:
    """A choice holds for the query that it was made under, which is "" if there was none.

    What was passed over for one question may be the answer to another. A choice in a file that
    records no query holds for all of them.
    """
    return made_for is None or made_for == query_name(query)


def query_name(query: str | None) -> str:
    return " ".join((query or "").casefold().split()).rstrip("?")


class WrittenAnswer(NamedTuple):
    a: tuple[str, ...]
    b: tuple[str, ...]
    choice: str
    query: str | None = None  # see `holds_for`
    encoder: str | None = None  # the identity of the one that the reward used, if it used any

    @classmethod
    def of(cls, answer: Answer, cluster: Cluster, reward: BoundReward) -> Self:
        a, b = (tuple(cluster.sentences[i].text for i in side) for side in (answer.a, answer.b))
        return cls(a, b, answer.choice, query_name(cluster.query), _encoder_of(reward))

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if value is not None}

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> Self:
        a, b, choice = record["a"], record["b"], record["choice"]
        context = record.get("query"), record.get("encoder")
        if choice not in CHOICES or not all(isinstance(text, str | None) for text in context):
            raise ValueError("an answer is malformed")
        return cls(texts_from_json(a), texts_from_json(b), choice, *context)

    def read_as(self, found: Readings) -> Self:
        return self._replace(a=as_read_now(self.a, found), b=as_read_now(self.b, found))

    def placed(self, cluster: Cluster) -> Answer:
        """In the cluster's indices, less any sentences that it does not hold."""
        index = first_index(cluster)
        a, b = (tuple(index[text] for text in side if text in index) for side in (self.a, self.b))
        return Answer(a, b, self.choice)


def _encoder_of(reward: BoundReward) -> str | None:
    return reward.verdict.encoder if reward.verdict else None


def placed(written: Iterable[WrittenAnswer], cluster: Cluster, reward: BoundReward) -> list[Answer]:
    """Those answers that hold for the cluster's query, ready to revise `reward`."""
    own = [answer for answer in written if holds_for(answer.query, cluster.query)]
    if others := {answer.encoder for answer in own if answer.encoder} - {_encoder_of(reward)}:
        logger.warning(
            "the answers were given with the encoder %s; with another, the summary may differ",
            min(others),
        )
    return [answer.placed(cluster) for answer in own]


def texts_from_json(value: Any) -> tuple[str, ...]:
    if not isinstance(value, list) or not all(isinstance(text, str) for text in value):
        raise ValueError("a list of texts is malformed")
    return tuple(value)


def sentences_of(written: Iterable[WrittenAnswer]) -> list[str]:
    return list(dict.fromkeys(text for answer in written for text in answer.a + answer.b))
