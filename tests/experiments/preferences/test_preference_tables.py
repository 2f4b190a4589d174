import pytest

from relis_gym.experiments.harness.methods import CONCEPTS
from relis_gym.experiments.preferences import answers, april, april_gap
from tests.experiments.tables import column, number


@pytest.mark.experiment("april")
def test_a_perfect_user_teaches_more_than_a_noisy_one(experiment, monkeypatch):
    monkeypatch.setattr(april, "ROUNDS", (10,))
    monkeypatch.setattr(april, "POOL_SIZE", 200)
    experiment("april")
    tau = {user: sum(map(number, cells)) / len(cells) for _, user, *cells in experiment.lines}
    assert tau.keys() == april.USERS.keys()
    assert 0 < tau["CNO-0.3"] < tau["PO"] < 1


@pytest.mark.experiment("april-gap")
def test_a_user_with_little_signal_teaches_less(experiment, monkeypatch):
    monkeypatch.setattr(april_gap, "ROUNDS", (40,))
    monkeypatch.setattr(april_gap, "POOL", 100)
    rho = column(experiment("april-gap"))
    assert rho["PO"] > max(0.4, rho["LNO-1, utility scaled to 0..1"])


@pytest.mark.experiment("preferences")
def test_answers_raise_rouge_against_the_readers_reference(experiment, monkeypatch):
    monkeypatch.setattr(answers, "ROUNDS", (0, 10))
    monkeypatch.setattr(answers, "POOL_SIZE", 200)
    experiment("preferences", "--reward", "icsi")
    gain = {
        method: number(rouge1) + 2 * number(rouge2)
        for user, method, _, _, rouge1, rouge2 in experiment.lines
        if user == "perfect user"
    }
    assert list(gain) == [CONCEPTS, "APRIL", "SPPI", "icsi"]
    assert min(gain[CONCEPTS], gain["icsi"]) > 0
