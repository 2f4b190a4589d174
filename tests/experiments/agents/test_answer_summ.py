import numpy as np
import pytest

pytest.importorskip("sb3_contrib")

from relis_gym.data.questions import EXAMPLE_QUESTIONS, read_questions
from relis_gym.experiments.agents import answer_summ, answerers


@pytest.mark.experiment("answer-summ")
def test_a_policy_learns_on_two_rows_and_answers_on_the_third(experiment, models, monkeypatch):
    for name, value in {"COPIES": 32, "ROUNDS": 3, "STEPS_PER_ROUND": 4096}.items():
        monkeypatch.setattr(answerers, name, value)
    trained_on, train = [], answerers.trained_policies

    def spy(training, *settings):
        trained_on.append({question.cluster.id for question in training})
        return train(training, *settings)

    monkeypatch.setattr(answerers, "trained_policies", spy)
    methods = "MaskablePPO", "Encoder", "Logistic regression", "td on answers-v2", "Oracle"
    rows = [f"--row={method}" for method in methods]
    table = experiment("answer-summ", *rows, data=("--corpus", EXAMPLE_QUESTIONS))
    returns = {method: float(cells[0]) for method, cells in table.items()}
    assert trained_on == [{"ferry", "library"}, {"orchard"}]
    orchard = [question for question in read_questions() if question.cluster.id == "orchard"]
    best = [(1 - 0.005 * q.cluster.lengths[q.answering]).sum() for q in orchard]
    assert returns["Oracle"] == pytest.approx(np.mean(best), abs=1e-3)
    assert all(0 < returns[method] < returns["Oracle"] for method in methods[:-1])


def test_the_totals_of_rows_average_to_the_mean_over_questions():
    returns = [("a", 1.0), ("a", 0.0), ("a", 0.5), ("b", -0.3)]
    rows = [{"corpus": "c", "cluster": row, "return": value} for row, value in returns]
    np.testing.assert_allclose(answer_summ._totals(rows * 2), [0.75, -0.15])
