"""Answers in the words of their sentences, which outlive the sentences' indices."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Self

from relis_gym.data.cluster import Cluster
from relis_gym.reward_models.answers import CHOICES, Answer
from relis_gym.reward_models.preferences.matching import Readings, as_read_now, first_index


class WrittenAnswer(NamedTuple):
    a: tuple[str, ...]
    b: tuple[str, ...]
    choice: str

    @classmethod
    def of(cls, answer: Answer, cluster: Cluster) -> Self:
        a, b = (tuple(cluster.sentences[i].text for i in side) for side in (answer.a, answer.b))
        return cls(a, b, answer.choice)

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> Self:
        a, b, choice = record["a"], record["b"], record["choice"]
        if choice not in CHOICES:
            raise ValueError("an answer is malformed")
        return cls(texts_from_json(a), texts_from_json(b), choice)

    def read_as(self, found: Readings) -> Self:
        return self._replace(a=as_read_now(self.a, found), b=as_read_now(self.b, found))

    def placed(self, cluster: Cluster) -> Answer:
        """In the cluster's indices, less any sentences that it does not hold."""
        index = first_index(cluster)
        a, b = (tuple(index[text] for text in side if text in index) for side in (self.a, self.b))
        return Answer(a, b, self.choice)


def texts_from_json(value: Any) -> tuple[str, ...]:
    if not isinstance(value, list) or not all(isinstance(text, str) for text in value):
        raise ValueError("a list of texts is malformed")
    return tuple(value)


def sentences_of(written: Iterable[WrittenAnswer]) -> list[str]:
    return list(dict.fromkeys(text for answer in written for text in answer.a + answer.b))
