"""A summary, and its sentences with all that is shown beside them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from relis_gym.agents import Agent
from relis_gym.data.cluster import Cluster
from relis_gym.grouping.themes import Theme, find_themes
from relis_gym.reward_models.pairs.news import news
from relis_gym.reward_models.questions.passages import shown_cells
from relis_gym.summarizing.context import Support, scope, sources_of, support_of
from relis_gym.summarizing.ordering import reading_order, without_copies
from relis_gym.support.arrays import Floats, checked_indices
from relis_gym.task import Task
from relis_gym.text.document import Sentence

STAND_IN = "concepts-v2, standing in for the default"
STAND_IN_NOTE = (
    "Chosen by concepts-v2, since the default's model is not on this machine. "
    "Run `relis models --download` when online."
)


NOT_FOUND = "Not found in these documents."
NOTHING_NEW = "Nothing is new: the known documents already hold all of it."
NOTHING_ELSE = "Nothing else is new."
ALREADY_READ = "Nothing is new: the answer is in a document that you have read."
UNCERTAIN = "Uncertain: this may not answer the question."
UNCERTAIN_BELOW = 0.5  # confidence

_OF_KNOWN = ("text", "source", "start", "end")


@dataclass(frozen=True, slots=True)
class ScoredSentence(Sentence):
    """`score` is the reward of the sentence as a summary on its own.

    The fields from `page` on are None unless the document shows them.
    """

    index: int
    score: float
    page: int | None
    row: int | None
    heading: str | None = None
    speaker: str | None = None
    time: str | None = None  # in a recording, as HH:MM:SS
    date: str | None = None  # of the document, in ISO 8601
    scope: str | None = None  # the heading, speaker or date without which it would mislead
    recognised: bool | None = None  # read from a picture, and so perhaps not verbatim
    replaces: Sentence | None = None  # the known sentence that it is a changed version of
    # Only a chosen sentence has these: how many documents say the same, its own among them,
    # out of how many, their sources, and the sentence of each that does. None is no count.
    support: int | None = field(default=None, compare=False)
    support_among: int | None = field(default=None, compare=False, repr=False)
    supported_by: tuple[str, ...] | None = field(default=None, compare=False, repr=False)
    supporters: tuple[int, ...] | None = field(default=None, compare=False, repr=False)

    def to_dict(self) -> dict[str, Any]:
        """The JSON form, without the fields that are None."""
        record = {field.name: getattr(self, field.name) for field in fields(self)}
        record["supported_by"] = self.supported_by and list(self.supported_by)
        record["replaces"] = _known_record(self.replaces)
        return without_nones(record | {"supporters": None})


@dataclass(frozen=True, eq=False)
class Summary:
    """Sentences of a cluster, in reading order unless the reward prefers another."""

    indices: tuple[int, ...]
    task: Task = field(repr=False)
    agent: Agent | None = field(default=None, repr=False)
    # With a query: whether the documents answer it, and the chance that these sentences do.
    answered: bool | None = field(default=None, kw_only=True)
    confidence: float | None = field(default=None, kw_only=True)
    closest_indices: tuple[int, ...] = field(default=(), kw_only=True, repr=False)
    why_empty: str | None = field(default=None, kw_only=True, repr=False)
    # The answer, if only the known documents have it.
    known_answer: Sentence | None = field(default=None, kw_only=True, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "indices", tuple(self.task.rules.check_size(self.indices)))

    @classmethod
    def of(
        cls, task: Task, chosen: Iterable[int], agent: Agent | None = None, *, as_text: bool = False
    ) -> "Summary":
        """Drop repeated texts, and put the rest in `reading_order`."""
        distinct = without_copies(task, checked_indices(chosen, task.n_sentences, "the summary"))
        episodes = getattr(agent, "episodes_played", None)
        ordered = reading_order(task, distinct, as_text=as_text, episodes=episodes)
        return Summary(tuple(ordered), task, agent)

    @property
    def cluster(self) -> Cluster:
        """The documents that `indices` count in."""
        return self.task.cluster

    @property
    def text(self) -> str:
        """The sentences, with a space between them."""
        return self.cluster.text(self.indices)

    @property
    def words(self) -> int:
        """The length, as the budget counts it."""
        return int(self.cluster.lengths[list(self.indices)].sum())

    @cached_property
    def utility(self) -> float:
        """What the reward pays for it."""
        return self.task.reward.score_one(self.indices)

    @property
    def note(self) -> str | None:
        """What a reader must be told first: why there are no sentences, or that they may be off."""
        if self.why_empty or self.answered is False:
            return self.why_empty or NOT_FOUND
        if self.task and self.task.reward_name == STAND_IN:
            return STAND_IN_NOTE
        if untold := self._untold_changes():
            return f"Changes that this summary leaves out: {untold}."
        is_doubtful = self.confidence is not None and self.confidence < UNCERTAIN_BELOW
        if is_doubtful:
            return UNCERTAIN
        cut = self._cut_from_answer()
        return f"Sentences of the answer that do not fit the budget: {cut}." if cut else None

    @cached_property
    def sentences(self) -> tuple[ScoredSentence, ...]:
        """The chosen sentences, each with its source, score and support."""
        return tuple(map(self._with_support, self.scored(self.indices)))

    @property
    def themes(self) -> tuple[Theme, ...]:
        """Those of many short rows, the largest first, whether they are quoted or not."""
        return find_themes(self.cluster).themes

    @property
    def non_answers(self) -> tuple[int, ...]:
        """The rows that say nothing, such as "n/a"."""
        return tuple(find_themes(self.cluster).non_answers.tolist())

    @cached_property
    def closest(self) -> tuple[ScoredSentence, ...]:
        """The sentences nearest to a query that has no answer. They are not offered as one."""
        return self.scored(self.closest_indices)

    @cached_property
    def all_sentences(self) -> tuple[ScoredSentence, ...]:
        """Every sentence with its score, chosen or not."""
        chosen = {sentence.index: sentence for sentence in self.sentences}
        return tuple(chosen.get(s.index, s) for s in self.scored(self._candidates()))

    def to_dict(self, *, scores: bool = False) -> dict[str, Any]:
        """The JSON form. With `scores` it lists every sentence under `all_sentences`."""
        is_answer = self.answered is not None
        record = {
            "summary": self.text,
            "words": self.words,
            "utility": self.utility,
            "language": self.cluster.language,
            "sentences": [sentence.to_dict() for sentence in self.sentences],
            "note": self.note,
            "answered": self.answered,
            "confidence": self.confidence,
            "closest": [sentence.to_dict() for sentence in self.closest] if is_answer else None,
            "known_answer": _known_record(self.known_answer),
            "bound": getattr(self.agent, "bound", None),
            "all_sentences": [s.to_dict() for s in self.all_sentences] if scores else None,
        }
        return without_nones(record)

    def __str__(self) -> str:
        return self.text or self.note or ""

    def scored(self, indices: Sequence[int]) -> tuple[ScoredSentence, ...]:
        """Any sentences of the cluster, each with its source and score."""
        scores = self._scores(indices).tolist() if len(indices) else []
        return tuple(map(self._described, indices, scores))

    def _described(self, index: int, score: float) -> ScoredSentence:
        sentence = self.cluster.sentences[index]
        document = self.cluster.documents[sentence.document]
        passage = document.passage_at(sentence.start)
        return ScoredSentence(
            sentence.text,
            sentence.source,
            sentence.start,
            sentence.end,
            sentence.document,
            index=index,
            score=score,
            page=document.page_at(sentence.start),
            row=document.row,
            heading=passage.heading,
            speaker=passage.speaker,
            time=passage.time,
            date=document.date,
            scope=self._scope(index),
            recognised=passage.recognised or None,
            replaces=news(self.cluster).replaces.get(index) if self.cluster.known else None,
        )

    def _untold_changes(self) -> int:
        if not self.task or self.task.cluster.query:
            return 0
        return len({*self.task.reward.leading} - {*self._own_indices(), *self.task.request.drop})

    @property
    def _answer(self) -> tuple[int, ...]:
        """The reward's answer, if this gives it. Themes and language models have no confidence."""
        explanation = self.task and self.task.reward.explanation
        is_given = explanation and explanation.shares and self.confidence
        return self.task.reward.leading if is_given else ()

    def _cut_from_answer(self) -> int:
        if not (self._answer and self.indices):
            return 0
        is_held = self.task.cluster.copies_of(self._own_indices())
        return int(np.sum(~is_held[list(self._answer)]))

    def _scope(self, index: int) -> str | None:
        document = self.cluster.documents[self.cluster.document_of[index]]
        is_answer = self._answer or (self.answered and self.agent and self.agent.reads_text)
        if is_answer and document.cells:  # any of a row's cells may be the answer
            return "; ".join(shown_cells(document)) or None
        # The scorer learnt which sentences stand alone beside their heading or speaker.
        reward = self.task.reward
        return scope(self.cluster, index, always=reward.mask is not None and not reward.refuses)

    def _with_support(self, sentence: ScoredSentence) -> ScoredSentence:
        if (support := self._support(sentence.index)) is None:
            return sentence
        documents = self.cluster.document_of[support.sentences]
        sources = sources_of(map(self.cluster.documents.__getitem__, documents.tolist()))
        return replace(
            sentence,
            support=len(sources),
            support_among=support.among,
            supported_by=sources,
            supporters=tuple(support.sentences.tolist()),
        )

    # A group has its own form of these four, since its task holds only part of the cluster.

    def _own_indices(self) -> Sequence[int]:
        return self.indices

    def _candidates(self) -> Sequence[int]:
        return range(self.task.n_sentences)

    def _scores(self, indices: Sequence[int]) -> Floats:
        return self.task.reward.utilities(np.array(indices, np.int32).reshape(-1, 1))

    def _support(self, index: int) -> Support | None:
        return support_of(self.cluster, index)


def _known_record(sentence: Sentence | None) -> dict[str, Any] | None:
    return {name: getattr(sentence, name) for name in _OF_KNOWN} if sentence else None


def without_nones(record: dict[str, Any]) -> dict[str, Any]:
    """The record without the fields that are None, which JSON output leaves out."""
    return {name: value for name, value in record.items() if value is not None}
