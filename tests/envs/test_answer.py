from dataclasses import replace
from itertools import combinations

import gymnasium as gym
import numpy as np
import pytest

from relis_gym import Cluster, RelisError
from relis_gym.data.questions import Question, holds_answer, read_questions
from relis_gym.envs.shortlists import COLUMNS, ENCODER
from relis_gym.meaning.encoders import choose_encoder, embed
from tests.envs.playing import ANSWER_ID

QUESTIONS = read_questions()


def test_the_return_is_the_answer_less_the_words():
    env = gym.make(ANSWER_ID, encoder="words", candidates=20, word_cost=0.01)
    for number, question in enumerate(QUESTIONS[:9]):
        returns = {}
        for summary in [(), *combinations(range(17), 1), (0, 2), (16, 1)]:
            assert env.reset(options={"question": number})[1] == {"question": number}
            for sentence in summary:
                env.step(sentence + 1)
            text, returns[summary] = question.cluster.text(summary), env.step(0)[1]
            expected = holds_answer(text, question.answers) - 0.01 * len(text.split())
            assert returns[summary] == pytest.approx(expected)
        assert len(max(returns, key=returns.get)) == bool(question.answers)


def test_nothing_but_the_reward_reads_the_answers():
    blind = [replace(question, answers=()) for question in QUESTIONS]
    seen = []
    for corpus in (QUESTIONS, blind):
        envs = gym.make_vec(ANSWER_ID, 40, corpus=corpus, encoder="words", candidates=4)
        seen.append((envs.reset(seed=0)[0], envs.step([4] * 40)[0], envs.step([0] * 40)[1]))
    np.testing.assert_equal(seen[0][:2], seen[1][:2])
    assert seen[0][2].max() > 0 > seen[1][2].max()


def test_a_row_ends_with_the_vectors_of_its_sentence_the_question_and_the_draft(models):
    env = gym.make(ANSWER_ID, dimensions=384, candidates=3)
    env.reset(options={"question": 3})
    rows, cluster = env.step(2)[0].reshape(3, -1), env.unwrapped.cluster
    texts = [sentence.text for sentence in cluster.sentences]
    assert holds_answer(" ".join(texts), QUESTIONS[3].answers)  # "my pet" finds "dogs"
    *sentences, query = embed(choose_encoder(ENCODER, ["en"]), [*texts, cluster.query])
    for row, own in zip(rows, sentences, strict=True):
        np.testing.assert_allclose(row[len(COLUMNS) :], [*own, *query, *sentences[1]], atol=1e-5)
        named = dict(zip(COLUMNS, row, strict=False))
        assert named["cosine"] == pytest.approx(own @ query, abs=1e-5)
        assert named["overlap"] == pytest.approx(max(own @ sentences[1], 0), abs=1e-5)


def test_a_word_that_is_found_nowhere_lowers_the_share_of_the_question():
    cluster = Cluster.from_sentences([["The old mill burned.", "The river rose."]], language="en")
    corpus = [Question(cluster, "old mill"), Question(cluster, "old mill owner")]
    env = gym.make(ANSWER_ID, corpus=corpus, encoder="words", dimensions=0, candidates=2)
    shares = [
        env.reset(options={"question": number})[0].reshape(2, -1)[:, COLUMNS.index("words shared")]
        for number in (0, 1)
    ]
    np.testing.assert_allclose(shares, [[1, 0], [np.log(4) / np.log(24), 0]], 1e-6)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"corpus": [Cluster.example()]}, "at least one Question"),
        ({"word_cost": -1}, "word_cost"),
        ({"words": 2}, "no sentence of ferry fits"),
        ({"dimensions": 5000}, "at most the encoder's"),
        ({"candidates": 0}, "candidates"),
    ],
)
def test_bad_arguments_are_named(options, cause):
    with pytest.raises(RelisError, match=cause):
        gym.make(ANSWER_ID, encoder="words", **options)
