"""The queries that answers-v2 learns from, read from a folder of corpora and from `data/`."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import regex

from relis_gym.data.cluster import Cluster
from relis_gym.data.corpus import scan_corpus
from relis_gym.data.lines import json_rows
from relis_gym.data.questions import Question, holds_answer, read_questions
from relis_gym.reward_models.questions.features import YEAR
from relis_gym.reward_models.questions.passages import passages, speaker_of
from relis_gym.reward_models.questions.query import CODE
from relis_gym.support.progress import track

DATA = Path(__file__).parent / "data"
ANSWERED = "answered"
UNANSWERED = "unanswered"
OFF_TOPIC = "off topic"
TOPIC = "topic"  # the documents deal with it, and it asks for a summary
OTHER_TOPIC = "other topic"  # it asks for a summary of what they do not deal with
WHOLE = "whole"  # it asks for a summary, and names no subject
PEOPLES = ("search", "papers", "policies", "languages")  # corpora of people's questions
REWORDED = "reworded"  # model-written questions, mostly in other words than their answers

_WITH_TOPICS = ("meetings-train", "stories-train", "news-tac2009", "query-duc2006")
_RARER = 2.0  # the weight of a query of the kinds that are fewer
_OF_ANY_STORY = 1  # a query that is asked of more stories than this names no subject
_HELD_OUT = 8  # one input in so many is kept from the reranker, for the networks above it


class Example(NamedTuple):
    corpus: str
    cluster: Cluster
    query: str
    kind: str
    answers: frozenset[int] = frozenset()  # the sentences that answer
    needed: frozenset[int] = frozenset()  # two or more of them, if one alone is not enough

    @property
    def is_ours(self) -> bool:
        """Whether all its answers are marked, and those that are needed together."""
        return self.corpus in ("everyday", "fictional")

    @property
    def is_held_out(self) -> bool:
        """Whether the reranker is fine-tuned without it."""
        return not self.is_ours or zlib.crc32(self.cluster.id.encode()) % _HELD_OUT == 0


class Wording(NamedTuple):
    """A query without its documents."""

    query: str
    kind: str
    several: bool | None = None  # whether its answer needs several sentences, if that is known
    weight: float = 1.0

    @classmethod
    def of(cls, example: Example) -> "Wording":
        """That of an example."""
        if example.kind in (TOPIC, OTHER_TOPIC):
            return cls(example.query, TOPIC, weight=_RARER)
        is_marked = example.is_ours and example.kind == ANSWERED
        return cls(example.query, ANSWERED, bool(example.needed) if is_marked else None)


def further_wordings(folder: Path) -> Iterator[Wording]:
    """The queries of corpora of summaries, and model-written ones in many languages."""
    for corpus in _WITH_TOPICS:
        uses = Counter(entry.query for entry in scan_corpus(folder / f"{corpus}.jsonl.xz"))
        for query, count in uses.items():
            if query:
                is_whole = corpus == "stories-train" and count > _OF_ANY_STORY
                yield Wording(query, WHOLE if is_whole else TOPIC, weight=_RARER)
    for row in rows_of(DATA / "queries.jsonl"):
        yield Wording(row["query"], row["kind"], weight=2 * _RARER)


def rows_of(path: Path) -> list[Any]:
    """The objects of a JSON Lines file."""
    return [row for _, row in json_rows(path)]


def everyday(path: Path) -> list[Example]:
    """A corpus of labelled inputs, with our further questions on them and our marks."""
    further = {row["id"]: row["questions"] for row in rows_of(DATA / "everyday.jsonl")}
    needed = {(row["id"], row["question"]): row["needed"] for row in rows_of(DATA / "needed.jsonl")}
    examples = []
    for row, entry in zip(track(rows_of(path), "reading"), scan_corpus(path), strict=True):
        cluster = entry.load()
        # The labels number the sentences as one release split them, so their words are matched.
        today = defaultdict(list)
        for index, sentence in enumerate(cluster.sentences):
            today[sentence.text].append(index)
        copies = [today[sentence["text"]] for sentence in row["sentences"]]
        for number, asked in enumerate([*row["questions"], *further.get(row["id"], ())]):
            answers = [copies[labelled] for labelled in asked.get("sentences", ())]
            together = asked.get("needed") or needed.get((row["id"], number), ())
            if all(answers):
                examples.append(
                    Example(
                        "everyday",
                        cluster,
                        asked["query"],
                        asked["kind"],
                        frozenset().union(*answers),
                        frozenset(index for labelled in together for index in copies[labelled][:1]),
                    )
                )
    return examples


def fictional(corpus: str = "fictional") -> Iterator[Example]:
    """Tables, codes, policies and corrections, of which real labelled inputs have few.

    The corpus "tables" asks for single cells, and is for the networks alone.
    """
    path = DATA / f"{corpus}.jsonl"
    for row, entry in zip(rows_of(path), scan_corpus(path), strict=True):
        cluster = entry.load()
        for asked in row["questions"]:
            answers = frozenset(
                index
                for index, sentence in enumerate(cluster.sentences)
                if any(piece in sentence.text for piece in asked.get("answers", ()))
            )
            needed = answers if asked.get("needs_all") else frozenset()
            if answers or asked["kind"] != ANSWERED:
                yield Example(corpus, cluster, asked["query"], asked["kind"], answers, needed)


def peoples(folder: Path, corpus: str) -> list[Example]:
    """`ask-CORPUS-dev`. Where it has answered questions alone, some are made to have none."""
    questions = read_questions(folder / f"ask-{corpus}-dev.jsonl.xz")
    # A policy makes each point in several places, so it still answers without the marked one.
    if corpus in ("papers", "languages"):
        questions += filter(None, map(_without_answer, questions[::3]))
    return [of_question(corpus, question) for question in questions]


def reworded() -> list[Example]:
    """They keep the networks from refusing whatever shares no word with the documents."""
    return [of_question(REWORDED, each) for each in read_questions(DATA / "reworded.jsonl")]


def of_question(corpus: str, question: Question) -> Example:
    """The same question, with its answers as sentences."""
    answers = frozenset(np.flatnonzero(question.answering).tolist())
    kind = ANSWERED if question.answers else question.kind or UNANSWERED
    return Example(corpus, question.cluster, question.query, kind, answers)


def _without_answer(question: Question) -> Question | None:
    """The same question of documents that lack each paragraph with an answer, if most is left."""
    paragraphs = [document.text.split("\n\n") for document in question.cluster.documents]
    left = [
        "\n\n".join(text for text in texts if not holds_answer(text, question.answers))
        for texts in paragraphs
    ]
    size = sum(len(document.text) for document in question.cluster.documents)
    if not size / 2 < sum(map(len, left)) < size:
        return None
    cluster = Cluster.from_texts(filter(None, left), id=question.cluster.id)
    return Question(cluster, question.query, (), UNANSWERED)


def topics(folder: Path, corpus: str, most: int) -> list[Example]:
    """Rows of a corpus of summaries with a query, evenly spread."""
    entries = [entry for entry in scan_corpus(folder / f"{corpus}.jsonl.xz") if entry.query]
    some = entries[:: -(-len(entries) // most)]
    return [Example(corpus, entry.load().unasked, entry.query or "", TOPIC) for entry in some]


# Further examples, made by changing one token of a question or by asking it of other documents.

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
