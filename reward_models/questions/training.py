"""From a folder of corpora to all the weights. To rebuild the shipped ones:

python -m relis_gym.reward_models.questions.training FOLDER answers-v2.npz
"""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression
from sklearn.utils.class_weight import compute_sample_weight
from torch import Tensor
from torch.nn import functional

from relis_gym.meaning.encoders import WORDS
from relis_gym.reward_models.questions import examples, features, networks, query
from relis_gym.reward_models.questions.examples import (
    ANSWERED,
    OFF_TOPIC,
    OTHER_TOPIC,
    TOPIC,
    WHOLE,
    Example,
    Wording,
)
from relis_gym.reward_models.questions.fine_tuning import fine_tune
from relis_gym.reward_models.questions.model import whole_answer
from relis_gym.reward_models.questions.networks import AnswerWeights
from relis_gym.reward_models.questions.reranker import TunedReranker
from relis_gym.reward_models.questions.search import ENGLISH, MULTILINGUAL, Search, search
from relis_gym.support.arrays import Bools, Floats, offsets
from relis_gym.support.networks import logits, prefixed
from relis_gym.support.progress import track
from relis_gym.support.pytorch import fit_network, tensor
from relis_gym.support.storage import Arrays

# Fit what stands above the reranker, on queries that the reranker was not fine-tuned on.
#
# `wording` is one regression. The rest is fitted for each level of models:
#
#     answer           a network, whose softmax is over the candidates and "none"
#     least            the log-odds of an answer, below which a question is refused
#     confidence       a regression: the chance that a summary holds an answer
#     companion        a network: whether a sentence is needed beside the best one
#     summary          a network: whether the query asks for a summary
#     on topic         a network: whether the documents deal with such a query's subject
#     least on topic   those log-odds, below which it is refused

_REFUSED = 0.035  # the share of questions with an answer, of our own corpora, that may be refused
_REFUSED_TOPICS = 0.005
_SUMMARIES = TOPIC, OTHER_TOPIC


class Searched(NamedTuple):
    example: Example
    found: Search

    @property
    def answering(self) -> Bools:
        """Which candidates answer."""
        return np.isin(self.found.candidates, list(self.example.answers))


class _Scored(NamedTuple):
    example: Example
    found: Search
    answer_logit: float
    shares: Floats
    wording: Floats


def searched(example: Example, reranker: TunedReranker, level: str) -> Searched:
    """The example, as the models of a level see it."""
    cluster = example.cluster.asked(query=example.query)
    if level == WORDS:
        cluster = cluster.under(cluster.request.but(encoder=WORDS))
    return Searched(example, search(cluster, reranker, multilingual=level == MULTILINGUAL))


def fit_wording(queries: Sequence[Wording]) -> Floats:
    """Each query counts also as it is typed in haste, without capitals or a question mark."""
    hasty = [
        each._replace(query=each.query.lower().rstrip("?."), weight=each.weight / 2)
        for each in queries
    ]
    queries = [*queries, *hasty]
    buckets = [query.buckets_of(each.query) for each in queries]
    starts = offsets(np.array(list(map(len, buckets)))).astype(np.int32)
    columns = np.concatenate(buckets).astype(np.int32)
    rows = csr_array((np.ones(len(columns)), columns, starts), (len(queries), query.BUCKETS))
    kinds = np.array([each.kind for each in queries])
    several = np.array([each.several for each in queries], float)
    counts = np.array([each.weight for each in queries])

    def regression(labels: Floats, inverse_penalty: float) -> Floats:
        known = ~np.isnan(labels)
        model = LogisticRegression(C=inverse_penalty, fit_intercept=False, max_iter=500)
        return model.fit(rows[known], labels[known], counts[known]).coef_[0]

    summary = regression(np.isin(kinds, [TOPIC, WHOLE]).astype(float), 0.5)
    whole = regression((kinds == WHOLE).astype(float), 2)
    return np.column_stack([summary, whole, regression(several, 0.1)]).astype(np.float32)


def fit_level(examples: Sequence[Searched], wording_weights: Floats) -> Arrays:
    """`wording_weights` must not have been fitted on these, or they would be trusted too much."""
    level = examples[0].found.level
    questions = [each for each in examples if each.example.kind not in _SUMMARIES]
    weights = prefixed(f"{level}.answer.", _fit_answer(questions))
    scored = [
        _Scored(
            *each,
            *networks.chances(weights, each.found),
            query.wording_logits(wording_weights, each.example.query),
        )
        for each in examples
    ]
    marked = [each for each in scored if each.example.kind == ANSWERED and each.example.is_ours]
    least = np.quantile([each.answer_logit for each in marked], _REFUSED)
    weights[f"{level}.least"] = np.array(least)
    weights |= prefixed(f"{level}.companion.", _fit_companion(marked))
    given = [
        each
        for each in scored
        if each.example.kind not in _SUMMARIES and each.answer_logit >= least
    ]
    weights[f"{level}.confidence"] = _fit_confidence(given, weights)
    return weights | prefixed(f"{level}.", _fit_query(scored))


def _fit_answer(questions: Sequence[Searched]) -> Arrays:
    """If no candidate answers, "none" is right."""
    rows = np.vstack([features.of_candidates(each.found) for each in questions])
    sizes = torch.tensor([len(each.found.candidates) for each in questions])
    is_candidate = torch.arange(int(sizes.max())) < sizes[:, None]
    is_right = torch.zeros_like(is_candidate)
    is_right[is_candidate] = torch.tensor(np.concatenate([each.answering for each in questions]))
    is_right = torch.column_stack([~is_right.any(dim=1), is_right])

    def loss(scores: Tensor) -> Tensor:
        table = torch.full(is_candidate.shape, -torch.inf).masked_scatter(is_candidate, scores)
        log_chances = functional.pad(table, (1, 0)).log_softmax(dim=1)
        return -log_chances.masked_fill(~is_right, -torch.inf).logsumexp(dim=1).mean()

    return fit_network(rows, loss)


def _fit_companion(questions: Sequence[_Scored]) -> Arrays:
    """Beside a best sentence that is wrong, any answer is needed."""
    rows = []
    labels = []
    for example, found, _, shares, worded in questions:
        at = features.companions(found, shares)
        is_right = found.candidates[shares.argmax()] in example.answers
        rows.append(features.of_companions(found, shares, at, worded))
        labels.append(np.isin(at, list(example.needed if is_right else example.answers)))
    return _fit_binary(np.vstack(rows), np.concatenate(labels))


def _fit_confidence(questions: Sequence[_Scored], weights: Arrays) -> Floats:
    """The bias, and the weights of the log-odds of an answer and of the log of the share held.

    Several sentences may each answer, so the softmax alone would state too little. The questions
    that the reranker learnt from are easier than others, so those count for only half.
    """
    rows = []
    labels = []
    for example, found, answer_logit, shares, worded in questions:
        is_offered = np.ones(len(found.cluster.sentences), bool)
        answer = whole_answer(found, shares, is_offered, worded, weights)
        rows.append([1, answer_logit, np.log(shares @ np.isin(found.candidates, list(answer)))])
        labels.append(not example.answers.isdisjoint(answer))
    is_ours = np.array([each.example.is_ours for each in questions])
    balanced = compute_sample_weight("balanced", is_ours)
    return LogisticRegression(fit_intercept=False).fit(rows, labels, balanced).coef_[0]


def _fit_query(examples: Sequence[_Scored]) -> Arrays:
    """Whether it asks for a summary, and whether the documents deal with its subject."""
    rows = np.vstack(
        [
            features.of_query(found, answer_logit, shares, worded)
            for _, found, answer_logit, shares, worded in examples
        ]
    )
    kinds = np.array([each.example.kind for each in examples])
    is_on_topic = ~np.isin(kinds, [OFF_TOPIC, OTHER_TOPIC])
    weights = prefixed("summary.", _fit_binary(rows, np.isin(kinds, _SUMMARIES)))
    weights |= prefixed("on topic.", _fit_binary(rows, is_on_topic))
    of_topics = logits(weights, "on topic", rows[kinds == TOPIC])
    weights["least on topic"] = np.array(min(np.quantile(of_topics, _REFUSED_TOPICS), 0))
    return weights


def _fit_binary(rows: Floats, labels: Bools) -> Arrays:
    targets = tensor(labels)
    # As a mean over some thousand cases, so that the same penalty suits every network.
    scale = max(len(labels) / 3000, 1)
    return fit_network(
        rows, lambda scores: scale * functional.binary_cross_entropy_with_logits(scores, targets)
    )


# The whole recipe.

# The most rows that are searched.
_TOPICS = {"meetings-train": 200, "stories-train": 200, "news-tac2009": 44}
_FOR_MULTILINGUAL = 4  # one English query in so many, standing in for those in the text's language


class Recipe:
    """The examples, read once, and each step that learns from them."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.ours = [*examples.everyday(folder / "everyday-train.jsonl.xz"), *examples.fictional()]

    def fine_tuned(self) -> TunedReranker:
        """About an hour on two cores."""
        questions = [each for each in self.ours if each.kind != TOPIC and not each.is_held_out]
        rng = np.random.default_rng(0)
        made = [
            *examples.with_changed_tokens(questions, rng),
            *examples.misdirected(questions, rng),
        ]
        return TunedReranker(*fine_tune(questions + made))

    def held_out(self) -> list[Example]:
        """Those that the reranker has not seen."""
        held = [each for each in self.ours if each.is_held_out]
        rng = np.random.default_rng(0)
        held += list(examples.with_changed_tokens(held, rng))
        for corpus in examples.PEOPLES:
            held += examples.peoples(self.folder, corpus)
        held += examples.reworded()
        for corpus, most in _TOPICS.items():
            held += examples.topics(self.folder, corpus, most)
        return [*held, *examples.misdirected(held, rng), *examples.fictional("tables")]

    def searches(self, reranker: TunedReranker) -> dict[str, list[Searched]]:
        """The held-out examples, by level."""
        held = self.held_out()
        english = [each for each in held if each.corpus != "languages"]
        others = [each for each in held if each.corpus == "languages"]
        others += english[::_FOR_MULTILINGUAL]
        searches = {}
        for level, own in {ENGLISH: english, MULTILINGUAL: others, WORDS: held}.items():
            found = [searched(each, reranker, level) for each in track(own, level)]
            searches[level] = [each for each in found if each.found.level == level]
        return searches

    def networks(self, searches: dict[str, list[Searched]], without: str | None = None) -> Arrays:
        """All above the reranker, perhaps `without` one corpus."""
        wordings = [*map(Wording.of, self.ours), *examples.further_wordings(self.folder)]
        # A query that names no subject is known by its wording alone, and is never off topic.
        of_whole = {each.query for each in wordings if each.kind == WHOLE}
        apart = {each.example.query for each in searches[WORDS]} - of_whole
        further = [each for each in wordings if each.query not in apart]

        def is_used(example: Example) -> bool:
            return example.corpus != without and example.query not in of_whole

        held = [each.example for each in searches[WORDS] if is_used(each.example)]
        people = [each for each in held if each.corpus in examples.PEOPLES]
        # Half of people's questions show their style, and the other half how far it can be trusted.
        earlier = fit_wording([*further, *map(Wording.of, people[::2])])
        weights = {"wording": fit_wording([*further, *map(Wording.of, held)])}
        for own in searches.values():
            weights |= fit_level([each for each in own if is_used(each.example)], earlier)
        return weights


if __name__ == "__main__":
    recipe = Recipe(Path(sys.argv[1]))
    tuned = recipe.fine_tuned()
    AnswerWeights(tuned, recipe.networks(recipe.searches(tuned))).save(sys.argv[2])
