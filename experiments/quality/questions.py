"""Questions with known answers: answers-v1 beside each of its parts alone, and concepts-v2.

Given the folder that answers-v1 is fitted on, each corpus is scored by weights that were fitted
without it. Given files of questions, or none, the shipped weights are scored.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.data.questions import EXAMPLE_QUESTIONS, Question, holds_answer, read_questions
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import Row, Table, distinct, mean, paired_p, select
from relis_gym.mdp.rules import make_rules
from relis_gym.meaning.bm25 import bm25
from relis_gym.meaning.encoders import choose_encoder, embed
from relis_gym.metrics.significance import format_p
from relis_gym.reward_models.questions import fitting, lessons
from relis_gym.reward_models.questions.model import AnswersModel
from relis_gym.reward_models.questions.search import search
from relis_gym.summarizing.summarize import summarize
from relis_gym.support.arrays import Ints
from relis_gym.support.errors import RelisError

SEEDS = 1
NEEDS_DATA = False
WORDS = 60
OURS, BY_WORDS, EARLIER = "answers-v1", "answers-v1 --encoder words", "concepts-v2"


def _by_bm25(cluster: Cluster, query: str) -> Ints:
    return np.argsort(-bm25(cluster, query), kind="stable")


def _by_encoder(cluster: Cluster, query: str) -> Ints:
    encoder = choose_encoder(None, [cluster.language])
    vectors = embed(encoder, [query, *(sentence.text for sentence in cluster.sentences)])
    return np.argsort(-vectors[1:] @ vectors[0], kind="stable")


def _by_reranker(cluster: Cluster, query: str) -> Ints:
    found = search(cluster.asked(query=query))
    if found.logits is None:
        raise RelisError("this experiment needs the models: run relis models --download")
    return found.candidates[np.argsort(-found.logits, kind="stable")]


# Each takes sentences in its order, as far as they fit, and never refuses.
RANKERS: dict[str, Callable[[Cluster, str], Ints]] = {
    "BM25": _by_bm25,
    "Encoder": _by_encoder,
    "Reranker, on the same candidates": _by_reranker,
}


def _folder(setup: Setup) -> str | None:
    return next((path for path in setup.corpora if Path(path).is_dir()), None)


def cells(setup: Setup, seeds: range) -> list[Row]:
    corpora = lessons.ASKED if _folder(setup) else setup.corpora or [EXAMPLE_QUESTIONS.name]
    methods = OURS, BY_WORDS, EARLIER, *RANKERS
    return [{"corpus": corpus, "method": method} for corpus in corpora for method in methods]


@cache
def _examples(folder: str) -> dict[str, list[fitting.Example]]:
    return fitting.examples_by_level(lessons.read_lessons(folder))


@cache
def _held_out(folder: str, corpus: str) -> AnswersModel:
    return AnswersModel(
        weights={
            level: fitting.fit([example for example in examples if example.corpus != corpus])
            for level, examples in _examples(folder).items()
        }
    )


_asked = cache(lessons.read_asked)


def _questions(setup: Setup, corpus: str) -> Sequence[Question]:
    if folder := _folder(setup):
        return _asked(folder)[corpus]
    return read_questions(corpus if setup.corpora else EXAMPLE_QUESTIONS)


def run(setup: Setup, corpus: str, method: str) -> Iterator[Row]:
    folder = _folder(setup)
    ours = _held_out(folder, corpus) if folder and method in (OURS, BY_WORDS) else OURS
    options = {"reward": EARLIER if method == EARLIER else ours, "words": WORDS}
    options |= {"encoder": "words"} if method == BY_WORDS else {}
    for number, question in enumerate(_questions(setup, corpus)[: setup.limit]):
        cluster, confidence = question.cluster, None
        if method in RANKERS:
            order = RANKERS[method](cluster, question.query)
            chosen, refused = make_rules(cluster, WORDS).in_order(order), False
        else:
            summary = summarize(cluster, query=question.query, **options)  # type: ignore[arg-type]
            chosen, refused = list(summary.indices), summary.answered is False
            confidence = summary.confidence
        yield {
            "cluster": f"{corpus} {number}",
            "kind": lessons.ANSWERED if question.answers else question.kind or lessons.UNANSWERED,
            "first": 100 * holds_answer(cluster.text(chosen[:1]), question.answers),
            "found": 100 * holds_answer(cluster.text(chosen), question.answers),
            "spent": 100 * cluster.lengths[chosen].sum() / WORDS,
            "refused": 100 * refused,
            "confidence": confidence,
        }


def report(rows: list[Row], out: Path) -> list[Table]:
    return [_answers(select(rows, kind=lessons.ANSWERED)), _refusals(rows), _calibration(rows)]


def _answers(rows: list[Row]) -> Table:
    def cell(corpus: str, method: str) -> str:
        runs, ours = (select(rows, corpus=corpus, method=name) for name in (method, OURS))
        if not runs:
            return ""
        figures = " / ".join(f"{mean(runs, metric):.1f}" for metric in ("first", "found"))
        tests = " / ".join(format_p(paired_p(runs, ours, metric)) for metric in ("first", "found"))
        return figures if method == OURS else f"{figures} ({tests})"

    corpora = distinct(rows, "corpus")
    body = [
        [name, *(cell(corpus, name) for corpus in corpora)] for name in distinct(rows, "method")
    ]
    note = (
        f"Percent of answered questions whose answer is in the first sentence / in {WORDS} words. "
        f"In brackets, p from paired t-tests against {OURS}."
    )
    return Table("Answers", ["Method", *corpora], body, note)


def _refusals(rows: list[Row]) -> Table:
    kinds, body = distinct(rows, "kind"), []
    for method in (OURS, BY_WORDS):
        for corpus in distinct(select(rows, method=method), "corpus"):
            by_kind = [select(rows, method=method, corpus=corpus, kind=kind) for kind in kinds]
            refused = [f"{mean(runs, 'refused'):.1f}" if runs else "" for runs in by_kind]
            answered = select(rows, method=method, corpus=corpus, kind=lessons.ANSWERED)
            spent = f"{mean(answered, 'spent'):.1f}" if answered else ""
            body.append([method, corpus, *refused, spent])
    header = ["Method", "Corpus", *(f"Refused, {kind}" for kind in kinds), "Budget spent"]
    return Table("Refusing and stopping", header, body, "In percent.")


def _calibration(rows: list[Row]) -> Table:
    given, body = select(rows, method=OURS, refused=0), []
    for low in (0, 20, 40, 60, 80):
        if runs := [row for row in given if low <= min(100 * row["confidence"], 99) < low + 20]:
            stated, true = 100 * mean(runs, "confidence"), mean(runs, "found")
            body.append([f"{low} to {low + 20}", f"{len(runs)}", f"{stated:.0f}", f"{true:.0f}"])
    header = ["Confidence", "Summaries", "Mean confidence", "Hold an answer"]
    return Table(
        "Calibration", header, body, "In percent, over all questions that were not refused."
    )
