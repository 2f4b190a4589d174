"""Fit answers-v1. To fit the shipped weights again from a folder of the corpora:

python -m relis_gym.reward_models.questions.fitting FOLDER
"""

import json
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression

from relis_gym.data.questions import Question, holds_answer
from relis_gym.reward_models.questions import lessons as kinds
from relis_gym.reward_models.questions.features import of_candidates, of_search
from relis_gym.reward_models.questions.search import Search, search
from relis_gym.reward_models.questions.weights import (
    FORMAT,
    HELD,
    SHIPPED,
    Linear,
    Weights,
    softmax,
    weighted,
)
from relis_gym.support.arrays import Bools, Floats
from relis_gym.support.progress import track
from relis_gym.support.storage import write_atomically

_RANKING_DECAY, _LOGISTIC_C = 0.003, 3.0
_CAUGHT = 0.97  # the share of off-topic queries to refuse, unless that loses too many others
_LOST_AS_OFF_TOPIC, _LOST_AS_UNANSWERED = 0.015, 0.025  # shares of those with an answer
_SUMMARIES = ([0], [0, 1], [0, 1, 2], [1, 2])  # by rank; confidence is fitted on these


class Example(NamedTuple):
    corpus: str
    kind: str
    found: Search
    answering: Bools  # (candidates,)


def examples_by_level(lessons: Mapping[str, Sequence[Question]]) -> dict[str, list[Example]]:
    levels: dict[str, list[Example]] = {}
    for corpus, questions in lessons.items():
        for question in track(questions, f"Searching {corpus}"):
            cluster = question.cluster.asked(query=question.query)
            found = search(cluster)
            by_words = search(cluster.under(cluster.request.but(encoder="words")))
            for each in (found, replace(found, logits=None), by_words):
                texts = [cluster.sentences[index].text for index in each.candidates]
                answering = np.array([holds_answer(text, question.answers) for text in texts])
                example = Example(corpus, question.kind, each, answering)
                levels.setdefault(each.level, []).append(example)
    return levels


def fit(examples: Sequence[Example]) -> Weights:
    examples = [example for example in examples if example.found.is_near]  # others are refused
    ranking = _fit_ranking([example for example in examples if example.answering.any()])
    shares = [softmax(weighted(ranking, of_candidates(each.found))) for each in examples]
    rows = [of_search(each.found, own) for each, own in zip(examples, shares, strict=True)]
    kind = np.array([example.kind for example in examples])
    is_narrow = np.array([not example.found.query.is_broad for example in examples])
    has_answer = np.isin(kind, [kinds.ANSWERED, kinds.ON_TOPIC])

    on_topic = _fit_logistic(rows, kind != kinds.OFF_TOPIC)
    in_question = is_narrow & (kind != kinds.OFF_TOPIC)
    answerable = _fit_logistic(list(compress(rows, in_question)), has_answer[in_question])

    def quantile(weights: Linear, among: Bools, share: float) -> float:
        return float(np.quantile(np.array([weighted(weights, row) for row in rows])[among], share))

    # Too few transcripts have marked answers for speech to have a weight in the confidence.
    summaries, holds, corpora = [], [], []
    for example, own, row in zip(examples, shares, rows, strict=True):
        if example.kind != kinds.ON_TOPIC and len(own) > 2:
            for ranks in _SUMMARIES:
                chosen = np.argsort(-own)[ranks]
                summaries.append(row | {"speech": 0.0, HELD: np.log(own[chosen].sum())})
                corpora.append(example.corpus)
                holds.append(example.answering[chosen].any())
    sizes = Counter(corpora)
    counts = [len(corpora) / len(sizes) / sizes[corpus] for corpus in corpora]
    return Weights(
        ranking,
        on_topic,
        answerable,
        _fit_logistic(summaries, np.array(holds), counts),
        min(
            quantile(on_topic, kind == kinds.OFF_TOPIC, _CAUGHT),
            quantile(on_topic, has_answer, _LOST_AS_OFF_TOPIC),
        ),
        quantile(answerable, has_answer & is_narrow, _LOST_AS_UNANSWERED),
    )


def _fit_ranking(examples: Sequence[Example]) -> Linear:
    """Maximise the log of the answering candidates' share. Each corpus counts the same."""
    columns = [of_candidates(example.found) for example in examples]
    features = np.concatenate([np.column_stack(list(each.values())) for each in columns])
    answering = np.concatenate([example.answering for example in examples])
    question = np.repeat(np.arange(len(examples)), [len(each.answering) for each in examples])
    sizes = Counter(example.corpus for example in examples)
    counts = np.array([1 / sizes[example.corpus] / len(sizes) for example in examples])

    def loss(weights: Floats) -> tuple[float, Floats]:
        raised = np.exp(features @ weights)
        everyone, right = np.bincount(question, raised), np.bincount(question, raised * answering)
        errors = raised / everyone[question] - raised * answering / right[question]
        value = counts @ np.log(everyone / right) + _RANKING_DECAY * weights @ weights / 2
        return value, (counts[question] * errors) @ features + _RANKING_DECAY * weights

    best = minimize(loss, np.zeros(features.shape[1]), jac=True, method="L-BFGS-B").x
    return dict(zip(columns[0], best.round(4).tolist(), strict=True))


def _fit_logistic(
    rows: Sequence[Linear], labels: Bools, counts: Sequence[float] | None = None
) -> Linear:
    features = np.array([list(row.values()) for row in rows])
    model = LogisticRegression(C=_LOGISTIC_C, fit_intercept=False, max_iter=1000)
    return dict(
        zip(rows[0], model.fit(features, labels, counts).coef_[0].round(4).tolist(), strict=True)
    )


def save(levels: Mapping[str, Weights]) -> None:
    record = {**FORMAT.stamp, "levels": {name: each._asdict() for name, each in levels.items()}}
    write_atomically(SHIPPED, f"{json.dumps(record, indent=1)}\n".encode())


if __name__ == "__main__":
    by_level = examples_by_level(kinds.read_lessons(sys.argv[1]))
    save({level: fit(examples) for level, examples in by_level.items()})
