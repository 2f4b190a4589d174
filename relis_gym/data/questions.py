"""Questions about documents, with the passages that answer them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import regex

from relis_gym.data.cluster import EXAMPLE, Cluster
from relis_gym.data.request import check_query
from relis_gym.support.arrays import Bools
from relis_gym.support.errors import RelisError
from relis_gym.support.storage import PathLike

EXAMPLE_QUESTIONS = EXAMPLE / "fictional-questions.jsonl"
_RUN = 8  # words in a row that count as a longer answer
_TOKEN = regex.compile(r"\p{Han}|[^\W\p{Han}]+")


@dataclass(frozen=True, eq=False)
class Question:
    """`answers` are passages of the documents, and there are none if they do not answer it."""

    cluster: Cluster
    query: str
    answers: tuple[str, ...] = ()
    kind: str = ""  # a corpus's own label, such as "off topic"

    def __post_init__(self) -> None:
        check_query(self.query or "")
        answers = self.answers
        if not isinstance(answers, list | tuple) or not all(isinstance(a, str) for a in answers):
            raise RelisError(f"answers must be a list of strings, not {answers!r:.80}")
        object.__setattr__(self, "answers", tuple(answers))

    @cached_property
    def answering(self) -> Bools:
        """Whether each sentence of the cluster holds an answer."""
        return np.array([holds_answer(each.text, self.answers) for each in self.cluster.sentences])


def holds_answer(text: str, answers: Iterable[str]) -> bool:
    """Whether `text` has all the words of an answer, or eight of them, in a row."""
    held = f" {' '.join(_tokens(text))} "
    for words in filter(None, map(_tokens, answers)):
        starts = range(max(1, len(words) - _RUN + 1))
        if any(f" {' '.join(words[start : start + _RUN])} " in held for start in starts):
            return True
    return False


def _tokens(text: str) -> list[str]:
    return _TOKEN.findall(text.casefold())


def read_questions(path: PathLike = EXAMPLE_QUESTIONS) -> list[Question]:
    """JSON Lines with `documents` and `questions`, each of which has a `query` and its `answers`.

    The questions of one line share a cluster, which has the line's `id`.
    """
    from relis_gym.data.lines import json_rows  # an environment imports no reader until it reads

    questions = []
    for number, row in json_rows(Path(path)):
        try:
            questions += _questions_of(row, f"line {number}")
        except RelisError as error:
            raise RelisError(f"cannot read line {number} of {path}: {error}") from error
    if not questions:
        raise RelisError(f"{path} holds no questions")
    return questions


def _questions_of(row: dict[str, Any], default_id: str) -> list[Question]:
    asked = row.get("questions")
    if "documents" not in row or not isinstance(asked, list):
        raise RelisError("it needs documents and a list of questions")
    if not all(isinstance(each, dict) and {"query", "answers"} <= each.keys() for each in asked):
        raise RelisError("each question needs a query and answers, which are [] if there are none")
    cluster = Cluster.from_texts(row["documents"], id=str(row.get("id", default_id)))
    return [
        Question(cluster, each["query"], each["answers"], each.get("kind", "")) for each in asked
    ]
