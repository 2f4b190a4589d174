"""Questions with known answers: answers-v2 beside each of its parts alone.

Given the folder that answers-v2 learns from, each corpus is scored by networks that were fitted
without it. Given files of questions, or none, the shipped ones are.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.data.layout import layout
from relis_gym.data.questions import EXAMPLE_QUESTIONS, read_questions
from relis_gym.experiments.harness.experiment import Experiment
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import Row, Table, distinct, mean, paired_p, select
from relis_gym.mdp.rules import make_rules
from relis_gym.meaning.bm25 import bm25
from relis_gym.meaning.encoders import Encoder, choose_encoder, embed
from relis_gym.meaning.model_files import ENGLISH_RERANKER, MULTILINGUAL_RERANKER
from relis_gym.metrics.statistics import format_p
from relis_gym.reward_models.questions import examples, networks
from relis_gym.reward_models.questions.examples import ANSWERED, REWORDED, Example
from relis_gym.reward_models.questions.model import AnswersModel
from relis_gym.reward_models.questions.networks import AnswerWeights, shipped_weights
from relis_gym.reward_models.questions.passages import document_languages
from relis_gym.reward_models.questions.query import read_query
from relis_gym.reward_models.questions.reranker import published_reranker
from relis_gym.reward_models.questions.search import retrieve, search
from relis_gym.summarizing.summarize import summarize
from relis_gym.summarizing.summary import UNCERTAIN_BELOW
from relis_gym.support import extras
from relis_gym.support.arrays import Ints

WORDS = 60  # and the default budget on `EVERYDAY`, whose lists are longer
OURS = "answers-v2"
BY_WORDS = "answers-v2 --encoder words"
NEVER_REFUSING = "answers-v2, its candidates in order"
EVERYDAY = "everyday"


def _encoder(cluster: Cluster) -> Encoder:
    return choose_encoder(None, [cluster.language, "en", *document_languages(cluster)])


def _by_bm25(cluster: Cluster, _: AnswerWeights) -> Ints:
    return np.argsort(-bm25(cluster, cluster.query or ""), kind="stable")


def _by_encoder(cluster: Cluster, _: AnswerWeights) -> Ints:
    vectors = embed(_encoder(cluster), [cluster.query or "", *(s.text for s in cluster.sentences)])
    return np.argsort(-vectors[1:] @ vectors[0], kind="stable")


def _by_published_reranker(cluster: Cluster, _: AnswerWeights) -> Ints:
    query = read_query(cluster)
    is_english = {"en"} == {query.language, *document_languages(cluster)}
    model = ENGLISH_RERANKER if is_english else MULTILINGUAL_RERANKER
    ranked = retrieve(cluster, query, _encoder(cluster)).ranked
    candidates, logits = published_reranker(model, cluster, query, ranked)
    return candidates[np.argsort(-logits, kind="stable")]


def _by_chance_of_answering(cluster: Cluster, weights: AnswerWeights) -> Ints:
    found = search(cluster, weights.reranker)
    return found.candidates[np.argsort(-networks.chances(weights.networks, found).shares)]


# Each takes sentences in its order, as far as they fit, and never refuses. None gets bare titles.
RANKERS: dict[str, Callable[[Cluster, AnswerWeights], Ints]] = {
    NEVER_REFUSING: _by_chance_of_answering,
    "Published reranker": _by_published_reranker,
    "Encoder": _by_encoder,
    "BM25": _by_bm25,
}


def _folder(setup: Setup) -> Path | None:
    return next((Path(path) for path in setup.corpora if Path(path).is_dir()), None)


def _cells(setup: Setup, seeds: range) -> list[Row]:
    corpora: Sequence[str] = setup.corpora or [EXAMPLE_QUESTIONS.name]
    if _folder(setup):
        extras.require("neural", "fitting the networks without each corpus")
        corpora = EVERYDAY, *examples.PEOPLES, REWORDED
    methods = OURS, BY_WORDS, *RANKERS
    return [{"corpus": corpus, "method": method} for corpus in corpora for method in methods]


@cache
def _recipe(folder: Path) -> tuple[Any, Any]:
    from relis_gym.reward_models.questions.training import Recipe

    recipe = Recipe(folder)
    return recipe, recipe.searches(shipped_weights().reranker)


@cache
def _weights(folder: Path | None, corpus: str) -> AnswerWeights:
    if folder is None or corpus == EVERYDAY:
        return shipped_weights()
    recipe, searches = _recipe(folder)
    return AnswerWeights(shipped_weights().reranker, recipe.networks(searches, without=corpus))


@cache
def _examples(folder: Path | None, corpus: str) -> list[Example]:
    if folder and corpus == EVERYDAY:
        return examples.everyday(folder / "everyday-dev.jsonl.xz")
    if folder and corpus in examples.PEOPLES:
        return examples.peoples(folder, corpus)
    if folder:
        return examples.reworded()
    path = EXAMPLE_QUESTIONS if corpus == EXAMPLE_QUESTIONS.name else corpus
    return [examples.of_question(corpus, each) for each in read_questions(path)]


def _run(setup: Setup, corpus: str, method: str) -> Iterator[Row]:
    weights = _weights(_folder(setup), corpus)
    words = 100 if corpus == EVERYDAY else WORDS
    for number, example in enumerate(_examples(_folder(setup), corpus)[: setup.limit]):
        cluster = example.cluster.asked(query=example.query)
        row: Row = {"cluster": f"{corpus} {number}", "kind": example.kind}
        if method not in RANKERS:
            encoder = "words" if method == BY_WORDS else None
            reward = AnswersModel(weights=weights)
            summary = summarize(cluster, reward=reward, words=words, encoder=encoder)
            row |= {"refused": 100 * (summary.answered is False), "confidence": summary.confidence}
            if example.kind != ANSWERED:
                row["false"] = 100 * ((summary.confidence or 0) >= UNCERTAIN_BELOW)
            yield row | _marks(example, list(summary.indices))
        elif example.answers:
            order = RANKERS[method](cluster, weights)
            row["recall"] = 100 * (not example.answers.isdisjoint(order.tolist()))
            places = layout(cluster)
            order = order[(places.prose | places.table_row)[order]]
            yield row | _marks(example, make_rules(cluster, words).in_order(order))


def _marks(example: Example, chosen: list[int]) -> Row:
    """A sentence that leads straight into an answer counts as a part of it."""
    right = example.answers
    opening = chosen[:2] if chosen[1:2] == [index + 1 for index in chosen[:1]] else chosen[:1]
    lengths = example.cluster.lengths
    useful = [index for index in chosen if index in right or index + 1 in right]
    return {
        "first": 100 * (not right.isdisjoint(opening)),
        "found": 100 * (not right.isdisjoint(chosen)),
        "exact": 100 * lengths[useful].sum() / lengths[chosen].sum() if chosen else None,
        "whole": 100 * example.needed.issubset(chosen) if example.needed else None,
    }


def _report(rows: list[Row], out: Path) -> list[Table]:
    return [_answers(select(rows, kind=ANSWERED)), _details(rows), _calibration(rows)]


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
        "Percent of answered questions whose answer comes first / is given. "
        f"In brackets, p from paired t-tests against {OURS}."
    )
    return Table("Answers", ["Method", *corpora], body, note)


def _details(rows: list[Row]) -> Table:
    def percent(runs: list[Row], metric: str) -> str:
        known = [row for row in runs if row.get(metric) is not None]
        return f"{mean(known, metric):.1f}" if known else ""

    kinds = distinct(rows, "kind")
    body = []
    for method in (OURS, BY_WORDS):
        for corpus in distinct(select(rows, method=method), "corpus"):
            own = select(rows, method=method, corpus=corpus)
            answered = select(own, kind=ANSWERED)
            candidates = select(rows, method=NEVER_REFUSING, corpus=corpus) * (method == OURS)
            refused = [percent(select(own, kind=kind), "refused") for kind in kinds]
            given = [percent(answered, "exact"), percent(answered, "whole")]
            recall = percent(candidates, "recall")
            body.append([method, corpus, recall, *given, *refused, percent(own, "false")])
    refusals = [f"Refused, {kind}" for kind in kinds]
    header = ["Method", "Corpus", "Recall", "Exact", "Whole", *refusals, "False"]
    note = (
        "In percent. Recall: an answer is among the candidates. Exact: the words given that are in "
        "an answer or just before one. Whole: all is given of an answer in several sentences. "
        "False: a question without an answer gets one that is not marked as uncertain."
    )
    return Table("Stopping and refusing", header, body, note)


def _calibration(rows: list[Row]) -> Table:
    given = [row for row in select(rows, method=OURS, refused=0) if row["confidence"] is not None]
    body = []
    for corpus in distinct(given, "corpus"):
        line = [corpus]
        for third in range(3):
            own = select(given, corpus=corpus)
            runs = [row for row in own if min(int(3 * row["confidence"]), 2) == third]
            stated = f"{100 * mean(runs, 'confidence'):.0f}" if runs else ""
            line.append(f"{stated} / {mean(runs, 'found'):.0f} ({len(runs)})" if runs else "")
        body.append(line)
    note = "Mean confidence / percent that hold an answer (summaries), of those not refused."
    return Table("Calibration", ["Corpus", "0 to 33", "33 to 67", "67 to 100"], body, note)


QUESTIONS = Experiment(_cells, _run, _report, seeds=1, needs_data=False)
