"""Further examples, made by changing one token of a question or by asking it of other documents."""

from collections.abc import Iterator, Sequence

import numpy as np
import regex

from relis_gym.reward_models.questions.features import YEAR
from relis_gym.reward_models.questions.passages import passages, speaker_of
from relis_gym.reward_models.questions.query import CODE
from relis_gym.reward_models.questions.training.examples import (
    ANSWERED,
    OFF_TOPIC,
    OTHER_TOPIC,
    TOPIC,
    UNANSWERED,
    Example,
)

_NAME = regex.compile(r"(?<= )\p{Lu}\p{Ll}{2,}\b")
_ASKS_FOR_TIME = regex.compile(r"(?i)\b(?:when|year|date|long)\b")
_NAMES_CHANGED = 0.25  # of the questions that have one
_MISDIRECTED = 0.04  # of the questions
_MISDIRECTED_TOPICS = 0.4


def with_changed_tokens(examples: Sequence[Example], rng: np.random.Generator) -> Iterator[Example]:
    """With another code, year or name than its answer has, a question has no answer."""
    names = sorted({name for example in examples for name in _NAME.findall(example.query)})
    for example in examples:
        if example.kind != ANSWERED:
            continue
        shown = _shown(example)
        query = example.query
        years = set(YEAR.findall(example.cluster.text(sorted(example.answers))))
        if len(years) == 1 and not CODE.search(query) and not _ASKS_FOR_TIME.search(query):
            query = regex.sub(r"\??$", rf" in {years.pop()}\g<0>", query, count=1)
            yield example._replace(query=query)
        changes = [(code, _other_code(code, rng)) for code in CODE.findall(query)[:1]]
        if rng.random() < _NAMES_CHANGED:
            changes += [(name, str(rng.choice(names))) for name in _NAME.findall(query)[:1]]
        everything = " ".join(document.text for document in example.cluster.documents)
        for old, new in changes:
            if _letters(old) in _letters(shown) and _letters(new) not in _letters(
                everything + shown
            ):
                yield Example(example.corpus, example.cluster, query.replace(old, new), UNANSWERED)


def misdirected(examples: Sequence[Example], rng: np.random.Generator) -> Iterator[Example]:
    """Some of the queries, each put to documents that it was not written for."""
    for example in examples:
        other = examples[int(rng.integers(len(examples)))]
        is_topic = example.kind == TOPIC
        is_drawn = rng.random() < (_MISDIRECTED_TOPICS if is_topic else _MISDIRECTED)
        # Inputs of one corpus of topics are often on one subject, as meetings of one team are.
        is_elsewhere = other.corpus != example.corpus or example.corpus == "everyday"
        if is_drawn and is_elsewhere and other.cluster is not example.cluster:
            kind = OTHER_TOPIC if is_topic else OFF_TOPIC
            yield Example(other.corpus, other.cluster, example.query, kind)


def _shown(example: Example) -> str:
    """The answering sentences, with all that a reader sees beside them."""
    cluster = example.cluster
    places = passages(cluster)
    return " ".join(
        f"{places.labels[places.label[index]]} {speaker_of(cluster, index)} {cluster.text([index])}"
        for index in sorted(example.answers)
    )


def _letters(text: str) -> str:
    return regex.sub(r"[^\w]", "", text.casefold())


def _other_code(code: str, rng: np.random.Generator) -> str:
    """A near year, or the same code with two digits swapped or one changed."""
    if YEAR.fullmatch(code):
        return str(int(code) + rng.choice([-3, -2, -1, 1, 2, 3]))
    letters = list(code)
    digits = [place for place, letter in enumerate(code) if letter.isdigit()]
    if len(digits) > 1 and code[digits[-1]] != code[digits[-2]] and rng.random() < 0.5:
        letters[digits[-1]] = code[digits[-2]]
        letters[digits[-2]] = code[digits[-1]]
    else:
        place = rng.choice(digits)
        letters[place] = str((int(code[place]) + rng.integers(1, 10)) % 10)
    return "".join(letters)
