"""Ways to answer a question of AnswerSumm. Each is fitted on some questions, and tried on others.

None reads the answers of the question that it is asked.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.cluster import Cluster
from relis_gym.data.questions import Question
from relis_gym.envs import AnswerSummVectorEnv
from relis_gym.envs.shortlists import (
    ENCODER,
    WORD_COST,
    WORDS,
    AnswerHeld,
    Shortlist,
    Shortlists,
    Tables,
)
from relis_gym.mdp.rules import TERMINATE, make_rules
from relis_gym.meaning.bm25 import bm25
from relis_gym.meaning.encoders import choose_encoder, embed
from relis_gym.summarizing.summarize import summarize
from relis_gym.support.arrays import Bools, Floats, z_scores

Answerer = Callable[[Question], Sequence[int]]
Scorer = Callable[[Question], Floats]

_MOST_SENTENCES = (1, 2, 3)
_CUT_OFFS = np.linspace(0, 1, 21)  # as quantiles of the best score of each training question
COPIES = 128
ROUNDS = 12
STEPS_PER_ROUND = 16_384
PPO_SETTINGS = {
    "gamma": 1.0,
    "gae_lambda": 1.0,
    "n_steps": 32,
    "batch_size": 512,
    "n_epochs": 4,
    "learning_rate": 3e-3,
    "ent_coef": 0.01,
}


def true_reward(question: Question) -> AnswerHeld:
    """The reward that knows which sentences hold an answer."""
    return AnswerHeld(question.answering, WORD_COST * question.cluster.lengths)


def _embedded(texts: list[str]) -> Floats:
    return embed(choose_encoder(ENCODER, ["en"]), texts)


@once_per_cluster
def _sentence_vectors(cluster: Cluster) -> Floats:
    return _embedded([sentence.text for sentence in cluster.sentences])


def by_words(question: Question) -> Floats:
    """Each sentence's BM25 score for the question."""
    return bm25(question.cluster, question.query)


def by_meaning(question: Question) -> Floats:
    """Each sentence's cosine with the question."""
    return _sentence_vectors(question.cluster) @ _embedded([question.query])[0]


def by_both(question: Question) -> Floats:
    """The shortlist's order, on the scale of cosines, so that a cut-off can refuse."""
    cosines = by_meaning(question)
    return cosines + cosines.std() * z_scores(by_words(question)) / 2


def top_sentences(score: Scorer, training: Sequence[Question]) -> Answerer:
    """The best sentences that fit. The cut-off and their number earn most on `training`."""

    def ranking(question: Question) -> tuple[Any, Floats]:
        scores = score(question)
        order = np.argsort(-scores, kind="stable")
        fitting = np.array(make_rules(question.cluster, WORDS).in_order(order))
        return fitting, scores[fitting]

    def cut(ranked: tuple[Any, Floats], cut_off: float, most: int) -> list[int]:
        sentences, scores = ranked
        return sentences[scores >= cut_off][:most].tolist()

    rankings = list(map(ranking, training))
    rewards = list(map(true_reward, training))
    cut_offs = [-np.inf, *np.quantile([scores[0] for _, scores in rankings], _CUT_OFFS), np.inf]

    def earned(setting: tuple[float, int]) -> float:
        pairs = zip(rewards, rankings, strict=True)
        return sum(reward(cut(ranked, *setting)) for reward, ranked in pairs)

    best = max(product(cut_offs, _MOST_SENTENCES), key=earned)
    return lambda question: cut(ranking(question), *best)


def _shortlist(shortlists: Shortlists, question: Question) -> Shortlist:
    (query_vector,) = _embedded([question.query])
    return shortlists.shortlist(question, query_vector, _sentence_vectors(question.cluster))


def supervised(training: Sequence[Question]) -> Answerer:
    """The control for RL: it is told which candidates hold an answer, from the same features."""
    shortlists = Shortlists(training, dimensions=0)
    tables = shortlists.tables
    present = tables.words > 0
    model = LogisticRegression(C=10, max_iter=1000)
    model.fit(tables.features[present], tables.answering[present])

    def answer(question: Question) -> list[int]:
        shortlist = _shortlist(shortlists, question)
        task = shortlist.task
        chosen: list[int] = []
        chances = model.predict_proba(shortlist.tables.features[0, : task.n_sentences])[:, 1]
        costs = WORD_COST * task.cluster.lengths
        missed = 1.0
        for candidate in np.argsort(costs - chances).tolist():
            if missed * chances[candidate] > costs[candidate] and candidate in task.legal(chosen):
                chosen.append(candidate)
                missed *= 1 - chances[candidate]
        return shortlist.indices[chosen].tolist()

    return answer


def trained_policies(training: Sequence[Question], dimensions: int, seed: int) -> Iterator[Any]:
    """Stock MaskablePPO: untrained, and then after each round."""
    from sb3_contrib import MaskablePPO

    from relis_gym.agents.sb3_policy import SentenceScoringPolicy
    from relis_gym.envs.sb3 import SB3VecEnv

    envs = AnswerSummVectorEnv(COPIES, training, dimensions=dimensions, autoreset_mode="SameStep")
    settings: Any = PPO_SETTINGS | {"seed": seed, "device": "cpu"}
    model = MaskablePPO(SentenceScoringPolicy, SB3VecEnv(envs), **settings)
    yield model
    for _ in range(ROUNDS):
        yield model.learn(STEPS_PER_ROUND, reset_num_timesteps=False)


def greedy_drafts(model: Any, tables: Tables) -> Bools:
    """Which candidates the policy takes, for all the questions at once."""
    taken = np.zeros(tables.words.shape, bool)
    playing = np.arange(len(tables.words))
    while len(playing):
        observations = tables.observe(playing, taken[playing]).reshape(len(playing), -1)
        masks = np.insert(tables.legal(playing, taken[playing]), TERMINATE, True, axis=1)
        actions, _ = model.predict(observations, action_masks=masks, deterministic=True)
        playing = playing[actions != TERMINATE]
        actions = actions[actions != TERMINATE]
        taken[playing, actions - 1] = True
    return taken


def following(model: Any, shortlists: Shortlists) -> Answerer:
    """A function that answers a question by the model's greedy episode."""

    def answer(question: Question) -> list[int]:
        shortlist = _shortlist(shortlists, question)
        (taken,) = greedy_drafts(model, shortlist.tables)
        return shortlist.indices[np.flatnonzero(taken)].tolist()

    return answer


def per_input() -> Answerer:
    """What `summarize` does: `td` on the learnt reward, which asks the reranker."""
    asked: Any = {"reward": "answers-v2", "agent": "td", "words": WORDS}
    return lambda question: summarize(question.cluster, query=question.query, **asked).indices
