"""One policy for all questions, against untrained retrieval and against `td` on each question.

Each `--corpus` is a corpus of English questions. Of every five of its rows the second and the
fourth are tested, and the rest are trained on unless they share a document with those. Retrieval
gets a cut-off for each corpus, and the policy is one for all. The policy that is scored is the last
of its training: the curve on the test questions chooses nothing. Since the tested rows are few, the
policy and the cheap methods are run again with the two parts swapped, so that every row is tested.

A time is the CPU time of one more question on documents that are read and encoded, with nothing
cached about that question. It is taken once for each tested row.
"""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from time import process_time
from typing import NamedTuple
from unittest.mock import patch

import numpy as np

from relis_gym.data.questions import Question, read_questions
from relis_gym.envs.shortlists import WORDS, Shortlists
from relis_gym.experiments.agents import answerers
from relis_gym.experiments.agents.answerers import Answerer
from relis_gym.experiments.harness.experiment import Experiment
from relis_gym.experiments.harness.setup import Setup, apart_from
from relis_gym.experiments.harness.tables import Row, Table, distinct, mean, panels, select
from relis_gym.metrics.statistics import format_p, paired_test
from relis_gym.support import extras
from relis_gym.support.arrays import Floats
from relis_gym.support.errors import RelisError
from relis_gym.support.journal import digest

extras.require("sb3", "this experiment")

from relis_gym.support.pytorch import repeatable  # noqa: E402

POLICY = "MaskablePPO"
WITH_VECTORS = "MaskablePPO, with vectors"
SUPERVISED = "Logistic regression"
PER_INPUT = "td on answers-v2"
ORACLE = "Oracle"
_DIMENSIONS = {POLICY: 0, WITH_VECTORS: 16}
_RETRIEVAL = {
    "BM25": answerers.by_words,
    "Encoder": answerers.by_meaning,
    "BM25 + encoder": answerers.by_both,
}
_SWAPPED = (*_RETRIEVAL, SUPERVISED, POLICY)
_TESTED = (1, 3)  # of every five rows


class Split(NamedTuple):
    training: list[Question]
    test: list[Question]


def _cells(setup: Setup, seeds: range) -> list[Row]:
    if not setup.corpora:
        raise RelisError("answer-summ needs --corpus, a file of questions with their answers")
    data = digest(setup.limit, map(Path, setup.corpora))
    once: list[Row] = [
        {"method": method} for method in (*_RETRIEVAL, SUPERVISED, PER_INPUT, ORACLE)
    ]
    seeded: list[Row] = [
        {"method": method, "seed": seed} for method in _DIMENSIONS for seed in seeds
    ]
    again = [cell | {"swapped": True} for cell in once + seeded if cell["method"] in _SWAPPED]
    return [cell | {"data": data} for cell in once + seeded + again]


@lru_cache(maxsize=1)
def _splits(
    corpora: tuple[str, ...], limit: int | None, data: str, swapped: bool
) -> dict[str, Split]:
    splits = {}
    for path in corpora:
        questions = read_questions(path)
        clusters = list(dict.fromkeys(question.cluster for question in questions))[:limit]
        tested = [
            cluster for number, cluster in enumerate(clusters) if (number % 5 in _TESTED) != swapped
        ]
        if not tested or not (trained_on := apart_from(tested, clusters)):
            raise RelisError(f"{path} needs at least two rows with different documents")
        splits[path] = Split(
            training=[question for question in questions if question.cluster in trained_on],
            test=[question for question in questions if question.cluster in tested],
        )
    return splits


def _run(
    setup: Setup, method: str, data: str, seed: int = 0, swapped: bool = False
) -> Iterator[Row]:
    splits = _splits(setup.corpora, setup.limit, data, swapped)
    training = [question for split in splits.values() for question in split.training]
    answer: Answerer = _oracle if method == ORACLE else answerers.per_input()
    if method == SUPERVISED:
        answer = answerers.supervised(training)
    elif method in _DIMENSIONS:
        test = [question for split in splits.values() for question in split.test]
        answer, curve = _train(training, test, _DIMENSIONS[method], seed)
        yield {"curve": curve}
    for path, split in splits.items():
        if method in _RETRIEVAL:
            answer = answerers.top_sentences(_RETRIEVAL[method], split.training)
        yield from ({"corpus": Path(path).name} | row for row in _tested(answer, split.test))


def _train(
    training: list[Question], test: list[Question], dimensions: int, seed: int
) -> tuple[Answerer, list[tuple[int, float]]]:
    """The last policy, and the steps and the test return of each round."""
    shortlists = Shortlists(test, dimensions=dimensions)
    curve = []
    with repeatable(seed):
        for model in answerers.trained_policies(training, dimensions, seed):
            taken = answerers.greedy_drafts(model, shortlists.tables)
            returns = shortlists.tables.utilities(np.arange(len(test)), taken)
            curve.append((model.num_timesteps, returns.mean()))
    return answerers.following(model, shortlists), curve


def _oracle(question: Question) -> Sequence[int]:
    lengths = question.cluster.lengths
    (answering,) = (question.answering & (lengths <= WORDS)).nonzero()
    return answering[np.argsort(lengths[answering])[:1]].tolist()


def _tested(answer: Answerer, questions: list[Question]) -> Iterator[Row]:
    by_cluster = defaultdict(list)
    for question in questions:
        by_cluster[question.cluster].append(question)
    for number, (cluster, asked) in enumerate(by_cluster.items()):
        labels = {"cluster": f"{number} {cluster.id}"}
        for question in asked:
            summary = list(answer(question))
            yield labels | {
                "return": answerers.true_reward(question)(summary),
                "has answer": bool(question.answers),
                "held": question.answering[summary].any(),
                "words": cluster.lengths[summary].sum(),
                "empty": not summary,
            }
        yield labels | {"seconds": _seconds(answer, asked[-1])}


def _seconds(answer: Answerer, question: Question) -> float:
    answer(replace(question, query=f"Also: {question.query}"))  # the latest question is remembered
    with patch.dict(os.environ, RELIS_VECTORS="off"):
        start = process_time()
        answer(question)
        return process_time() - start


def _having(rows: list[Row], key: str, **wanted: object) -> list[Row]:
    return [row for row in select(rows, **wanted) if key in row]


def _totals(rows: list[Row]) -> Floats:
    """Each row's sum of returns, scaled so that their mean is the mean over questions and seeds.

    Questions on one document are not independent, so tests and intervals are over these.
    """
    totals: dict[tuple[str, str, bool], float] = defaultdict(float)
    for row in rows:
        totals[row["corpus"], row["cluster"], "swapped" in row] += row["return"]
    return np.array([totals[key] for key in sorted(totals)]) * len(totals) / len(rows)


def _report(rows: list[Row], out: Path) -> list[Table]:
    first = select(rows, swapped=None)
    second = select(rows, swapped=True)
    _plot(first, out / "answer-summ.png")
    twice = [row for row in rows if row["method"] in distinct(second, "method")]
    parts = {"the test questions": first, "every question, in two folds": twice}
    return [_table(f"AnswerSumm, {name}", part) for name, part in parts.items() if part]


def _table(title: str, rows: list[Row]) -> Table:
    methods = distinct(rows, "method")
    corpora = distinct(rows, "corpus")
    against = POLICY if POLICY in methods else methods[0]
    ours = _totals(_having(rows, "return", method=against))
    body = []
    for method in methods:
        runs = _having(rows, "return", method=method)
        lead = paired_test(ours, _totals(runs))
        margin = lead.interval[1] - lead.difference
        by_seed = [mean(select(runs, seed=seed), "return") for seed in distinct(runs, "seed")]
        spread = f" ({min(by_seed):.3f} to {max(by_seed):.3f})" if len(by_seed) > 1 else ""
        compared = [f"{lead.difference:+.3f} ± {margin:.3f}", format_p(lead.p)]
        body.append(
            [
                method,
                f"{mean(runs, 'return'):.3f}{spread}",
                *(["", ""] if method == against else compared),
                *(f"{mean(select(runs, corpus=corpus), 'return'):.2f}" for corpus in corpora),
                _percent(select(runs, **{"has answer": True}), "held"),
                _percent(select(runs, **{"has answer": False}), "empty"),
                f"{mean(runs, 'words'):.0f}",
                "" if method == ORACLE else f"{_milliseconds(rows, method):.1f}",
            ]
        )
    header = ["Method", "Return (seeds)", f"Lead of {against}", "p"]
    header += [corpus.partition(".")[0] for corpus in corpora]
    header += ["Found %", "Stopped %", "Words", "ms"]
    note = (
        "Found is of the questions that have an answer, and Stopped, at once, of the rest. "
        "± is the 95% interval of a paired t-test over the tested rows."
    )
    return Table(title, header, body, note, len(ours))


def _percent(rows: list[Row], key: str) -> str:
    return f"{100 * mean(rows, key):.0f}" if rows else ""


def _milliseconds(rows: list[Row], method: str) -> float:
    timed = _having(rows, "seconds", method=method)
    return 1000 * float(np.median([row["seconds"] for row in timed]))


def _plot(rows: list[Row], path: Path) -> None:
    with panels(path, 2) as (learning, timing):
        for number, method in enumerate(distinct(rows, "method")):
            if method == ORACLE:
                continue
            colour = f"C{number}"
            earned = mean(_having(rows, "return", method=method), "return")
            timing.plot(_milliseconds(rows, method), earned, "o", color=colour)
            if curves := [row["curve"] for row in _having(rows, "curve", method=method)]:
                steps = np.array(curves)[0, :, 0] / 1000
                returns = np.array(curves)[..., 1]
                lowest = returns.min(axis=0)
                highest = returns.max(axis=0)
                learning.plot(steps, returns.mean(axis=0), color=colour, label=method)
                learning.fill_between(steps, lowest, highest, color=colour, alpha=0.2, lw=0)
            else:
                learning.axhline(earned, color=colour, label=method, linestyle="--", linewidth=1)
        learning.set(xlabel="Thousands of training steps", ylabel="Return on the test questions")
        timing.set(xlabel="CPU milliseconds per question", xscale="log")
        learning.set_ylim(bottom=0)  # which stopping at once earns
        timing.sharey(learning)


ANSWER_SUMM = Experiment(_cells, _run, _report, seeds=5, needs_data=False)
