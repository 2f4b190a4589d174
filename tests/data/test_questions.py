import json

import pytest

from relis_gym import RelisError
from relis_gym.data.questions import holds_answer, read_questions

LONG = "one two three four five six seven eight nine ten"


@pytest.mark.parametrize(
    ("text", "answer", "held"),
    [
        ("It costs Nine pounds.", "nine, pounds", True),
        ("It costs ninety pounds.", "nine", False),
        ("Three four five six seven eight nine ten.", LONG, True),
        ("Four five six seven eight nine ten.", LONG, False),
        ("他住在北京市。", "北京", True),
        ("Anything.", "...", False),
    ],
)
def test_a_text_holds_an_answer_whole_or_eight_words_of_it(text, answer, held):
    assert holds_answer(text, [answer]) is held


def test_one_sentence_answers_each_answered_example():
    questions = read_questions()
    assert len({question.cluster for question in questions}) == 3
    for question in questions:
        assert question.answering.sum() == (question.kind == "answered")


@pytest.mark.parametrize(
    ("questions", "cause"),
    [
        (None, "line 1 .* list of questions"),
        ([], "holds no questions"),
        ([{"query": "Why?"}], "needs a query and answers"),
        ([{"query": "Why?", "answers": "Rain"}], "answers must be a list"),
        ([{"query": None, "answers": []}], "query is empty"),
    ],
)
def test_a_bad_row_is_named(questions, cause, tmp_path):
    path = tmp_path / "questions.jsonl"
    path.write_text(json.dumps({"documents": ["Rain fell."], "questions": questions}))
    with pytest.raises(RelisError, match=cause):
        read_questions(path)
