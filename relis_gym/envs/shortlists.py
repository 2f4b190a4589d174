"""A question as a task: the sentences most likely to answer it, and what a policy sees of them.

    U(draft) = [a sentence of the draft holds an answer] − word_cost × words

Only U reads the answers. Neither the choice of sentences nor any column does.
"""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.data.questions import EXAMPLE_QUESTIONS, Question, read_questions
from relis_gym.data.request import Request
from relis_gym.envs.drawing import Features, Pool
from relis_gym.mdp.reward import BoundReward
from relis_gym.mdp.rules import make_rules
from relis_gym.meaning.bm25 import bm25, query_shares, with_meaning
from relis_gym.meaning.encoders import EncoderSpec, choose_encoder, embed
from relis_gym.support.arrays import PADDING, Bools, Floats, Ints, unit_rows
from relis_gym.support.errors import RelisError, check_count
from relis_gym.support.progress import track
from relis_gym.support.storage import PathLike
from relis_gym.task import Task, check_penalty

# Cheap signs that a sentence answers a question. None reads an answer, or runs a model.

FEATURES = (
    "cosine",
    "BM25",
    "length",
    "position",
    "words shared",
    "pairs shared",
    "cosine before",
    "cosine after",
    "best cosine of its document",
    "best cosine",
    "most words shared",
    "words found",
    "standing",
    "is a statement",
    "has a figure",
    "documents",
)
_ENDS = tuple(".!。！")
_CLOSERS = "\"'”’)]"


def features_of(cluster: Cluster, query: str, cosines: Floats, budget: int) -> Floats:
    """A row of `FEATURES` for each sentence, given its cosine with the query. All in [−1, 1]."""
    match = bm25(cluster, query)
    shares = query_shares(cluster, query)
    retrieval = with_meaning(match, cosines)
    opens_document = cluster.positions == 1
    best_of_document = np.full(len(cluster.documents), -1.0)
    np.maximum.at(best_of_document, cluster.document_of, cosines)
    texts = [sentence.text for sentence in cluster.sentences]
    features = {
        "cosine": cosines,
        "BM25": match / (match.max() or 1),
        "length": cluster.lengths / budget,
        "position": 1 / cluster.positions,
        "words shared": shares.words,
        "pairs shared": shares.pairs,
        "cosine before": np.where(opens_document, 0, np.roll(cosines, 1)),
        "cosine after": np.roll(np.where(opens_document, 0, cosines), -1),
        "best cosine of its document": best_of_document[cluster.document_of],
        "best cosine": cosines.max(),
        "most words shared": shares.words.max(),
        "words found": shares.found,
        "standing": np.exp(retrieval - retrieval.max()),
        "is a statement": [text.rstrip(_CLOSERS).endswith(_ENDS) for text in texts],
        "has a figure": [any(map(str.isdigit, text)) for text in texts],
        "documents": 1 / len(cluster.documents),
    }
    columns = np.broadcast_arrays(*(features[name] for name in FEATURES))
    return np.column_stack(columns).astype(np.float32).clip(-1, 1)


# The shortlists of a corpus of questions, and their reward.

Questions = Sequence[Question] | PathLike | None

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"  # named, since the shortlists depend on it
WORDS = 60
WORD_COST = 0.005
# The first columns stand where `corpus_kernels.COLUMNS` has them, so one policy class reads both.
COLUMNS = ("legal", "taken", *FEATURES[:4], "overlap", "budget left", *FEATURES[4:])
_OF_DRAFT = [COLUMNS.index(name) for name in ("legal", "taken", "overlap", "budget left")]
_OF_FEATURES = [COLUMNS.index(name) for name in FEATURES]


class AnswerHeld(BoundReward):
    """U for sentences that each hold an answer or do not, and each have a cost."""

    ordered = False

    def __init__(self, answering: Bools, costs: Floats) -> None:
        self.answering = answering
        self.costs = costs
        self.n_sentences = len(costs)

    def score(self, summaries: Ints) -> Floats:
        present = summaries != PADDING
        held = (self.answering[summaries] & present).any(axis=1)
        return held - (self.costs[summaries] * present).sum(axis=1)


class Tables(NamedTuple):
    """Every array has a first axis of questions, and zeros past a shortlist's end."""

    budget: Ints  # (questions,)
    words: Ints  # (questions, candidates)
    answering: Bools  # (questions, candidates)
    costs: Floats  # (questions, candidates)
    features: Floats  # (questions, candidates, features)
    cosines: Floats  # (questions, candidates, candidates)
    vectors: Floats  # (questions, candidates, dimensions)
    query_vector: Floats  # (questions, dimensions)

    def left(self, questions: Ints, taken: Bools) -> Ints:
        return self.budget[questions] - (self.words[questions] * taken).sum(axis=1)

    def legal(self, questions: Ints, taken: Bools) -> Bools:
        words = self.words[questions]
        return (words > 0) & ~taken & (words <= self.left(questions, taken)[:, None])

    def utilities(self, questions: Ints, taken: Bools) -> Floats:
        held = (self.answering[questions] & taken).any(axis=1)
        return held - (self.costs[questions] * taken).sum(axis=1)

    def observe(self, questions: Ints, taken: Bools) -> Floats:
        """For each candidate `COLUMNS`, then its own vector, the question's and the draft's."""
        overlap = (self.cosines[questions] * taken[:, None, :]).max(axis=2)
        share_left = self.left(questions, taken) / self.budget[questions]
        of_draft = self.legal(questions, taken), taken, overlap, share_left[:, None]
        columns = np.empty((*taken.shape, len(COLUMNS)), np.float32)
        columns[..., _OF_DRAFT] = np.stack(np.broadcast_arrays(*of_draft), axis=2)
        columns[..., _OF_FEATURES] = self.features[questions]
        vectors = self.vectors[questions]
        draft_vector = unit_rows((vectors * taken[..., None]).sum(axis=1))
        shared = self.query_vector[questions][:, None], draft_vector[:, None]
        rows = np.concatenate([columns, *np.broadcast_arrays(vectors, *shared)], axis=2)
        rows[self.words[questions] == 0] = 0
        return rows.clip(-1, 1)


@dataclass(frozen=True, eq=False)
class Shortlist:
    """One question. Its task's cluster holds the candidates alone, in the documents' order."""

    task: Task
    indices: Ints  # of the candidates, in the question's own cluster
    tables: Tables  # of this question alone

    def observe(self, draft: tuple[int, ...]) -> Floats:
        taken = np.zeros(self.tables.words.shape, bool)
        taken[0, list(draft)] = True
        return self.tables.observe(np.zeros(1, int), taken)[0, : self.task.n_sentences]


class Shortlists(Pool):
    """Encodes every question and sentence when it is made, and keeps no model afterwards."""

    key = "question"
    lowest = -1

    def __init__(
        self,
        corpus: Questions = None,
        *,
        words: int = WORDS,
        word_cost: float = WORD_COST,
        candidates: int = 16,
        encoder: EncoderSpec = ENCODER,
        dimensions: int = 16,
        features: Features | None = None,
        penalty: float = -1.0,
    ) -> None:
        check_count("candidates", candidates)
        check_count("dimensions", dimensions, 0)
        check_penalty(penalty)
        if not isinstance(word_cost, int | float) or not 0 <= word_cost < math.inf:
            raise RelisError(f"word_cost must be a finite number from 0, not {word_cost!r}")
        self.corpus = _as_questions(corpus)
        self.max_sentences = candidates
        self._request = Request(words=words)
        self._word_cost = word_cost
        self._penalty = penalty
        self._dimensions = dimensions
        self._shortlists: list[Shortlist] = []
        for cluster, asked in groupby(track(self.corpus, "Shortlisting"), attrgetter("cluster")):
            model = choose_encoder(encoder, [cluster.language])
            vectors = embed(model, [sentence.text for sentence in cluster.sentences], "document")
            for question in asked:
                (query_vector,) = embed(model, [question.query], "query")
                self._shortlists.append(self.shortlist(question, query_vector, vectors))
        columns = zip(*(each.tables for each in self._shortlists), strict=True)
        self.tables = Tables(*map(np.concatenate, columns))
        super().__init__(len(COLUMNS) + 3 * dimensions, features)

    def described(self, wanted: Any) -> Shortlist:
        return self._shortlists[self.checked_index(wanted)]

    def label(self, wanted: Any) -> int:
        return int(wanted)

    def shortlist(self, question: Question, query_vector: Floats, vectors: Floats) -> Shortlist:
        """`vectors` are those of all the sentences of the question's cluster."""
        if self._dimensions > len(query_vector):
            raise RelisError(f"dimensions must be at most the encoder's {len(query_vector)}")
        cluster = question.cluster
        budget = self._request.words_for(question.cluster)
        features = features_of(cluster, question.query, vectors @ query_vector, budget)
        ranked = np.argsort(-features[:, FEATURES.index("standing")], kind="stable")
        is_candidate = (cluster.lengths[ranked] <= budget) & (cluster.first_copy[ranked] == ranked)
        chosen = np.sort(ranked[is_candidate][: self.max_sentences])
        if not len(chosen):
            raise RelisError(f"no sentence of {cluster.id} fits in {budget} words")
        task = self._task(question, chosen, budget)
        tables = Tables(
            budget=np.array([budget]),
            words=self._padded(cluster.lengths[chosen]),
            answering=self._padded(question.answering[chosen]),
            costs=self._padded(self._word_cost * cluster.lengths[chosen]),
            features=self._padded(features[chosen]),
            cosines=(padded := self._padded(vectors[chosen])) @ padded.mT,
            vectors=unit_rows(padded[..., : self._dimensions]),
            query_vector=unit_rows(query_vector[None, : self._dimensions]),
        )
        return Shortlist(task, chosen, tables)

    def _task(self, question: Question, chosen: Ints, budget: int) -> Task:
        whole = question.cluster
        request = self._request.but(query=question.query)
        sentences = tuple(whole.sentences[index] for index in chosen)
        cluster = Cluster(whole.documents, sentences, whole.language, id=whole.id).under(request)
        reward = AnswerHeld(question.answering[chosen], self._word_cost * cluster.lengths)
        rules = make_rules(cluster, budget, request)
        return Task(cluster, reward, rules, float(self._penalty), request, "answer held")

    def _padded(self, values: Any) -> Any:
        rows = np.zeros((1, self.max_sentences, *values.shape[1:]), values.dtype)
        rows[0, : len(values)] = values
        return rows


def _as_questions(corpus: Questions) -> tuple[Question, ...]:
    if corpus is None or isinstance(corpus, str | os.PathLike):
        return tuple(read_questions(EXAMPLE_QUESTIONS if corpus is None else corpus))
    questions: tuple[Any, ...] = tuple(corpus) if isinstance(corpus, Sequence) else ()
    if not questions or not all(isinstance(question, Question) for question in questions):
        raise RelisError("corpus must be a path, or a list of at least one Question")
    return questions
