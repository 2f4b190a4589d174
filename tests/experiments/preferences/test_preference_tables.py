import pytest
from scipy.stats import ttest_rel

from relis_gym.experiments.harness.methods import CONCEPTS
from relis_gym.experiments.preferences import april, learners
from tests.experiments.tables import column, number


@pytest.mark.experiment("april")
@pytest.mark.parametrize("setting", april.SETTINGS)
def test_a_perfect_user_teaches_more_than_a_noisy_one(experiment, monkeypatch, tmp_path, setting):
    monkeypatch.setattr(april, "ROUNDS", (10,))
    monkeypatch.setitem(april.SETTINGS, setting, april.SETTINGS[setting]._replace(pool_size=200))
    experiment("april", "--row", setting, out=tmp_path)
    tau = {user: sum(map(number, cells)) / len(cells) for _, user, *cells in experiment.lines}
    assert tau.keys() == april.USERS.keys()
    assert max(0, tau["CNO-0.3"], tau["LNO-1"]) < tau["PO"] < 1
    assert f"Differences in ρ, setting: {setting}" in experiment.out


def test_queriers_are_compared_cluster_by_cluster():
    first = [0.5, 0.2, 0.9]
    second = [0.4, 0.15, 0.7]
    runs = [[{"cluster": c, "rho": rho} for c, rho in enumerate(own)] for own in (first, second)]
    assert april.against(*runs) == f"+0.117, p {ttest_rel(first, second).pvalue:.3f}"


@pytest.mark.experiment("april-gap")
def test_each_variant_learns_a_ranking_of_its_own(experiment, monkeypatch):
    monkeypatch.setattr(april, "ROUNDS", (40,))
    monkeypatch.setattr(april, "POOL_SIZE", 100)
    table = experiment("april-gap")
    assert min(column(table, 1).values()) > 0.2
    assert len({tuple(cells) for cells in table.values()}) == len(april.VARIANTS)


@pytest.mark.experiment("preferences")
def test_answers_raise_rouge_against_the_readers_reference(experiment, monkeypatch):
    monkeypatch.setattr(learners, "ROUNDS", (0, 10))
    monkeypatch.setattr(learners, "POOL_SIZE", 200)
    experiment("preferences", "--reward", "icsi")
    gain = {
        method: number(rouge1) + 2 * number(rouge2)
        for user, method, _, _, rouge1, rouge2, _ in experiment.lines
        if user == "perfect user"
    }
    assert list(gain) == [CONCEPTS, "APRIL", "SPPI", "icsi"]
    assert min(gain[CONCEPTS], gain["icsi"]) > 0
    assert {line[1] for line in experiment.lines if not line[-1]} == {"APRIL"}
