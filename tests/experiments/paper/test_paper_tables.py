import csv

import numpy as np
import pytest
from scipy.stats import spearmanr

from relis_gym import RelisError, read_corpus, summarize
from relis_gym.experiments.harness import methods, published
from relis_gym.experiments.harness.methods import CONCEPTS
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.paper import outputs, supplement
from relis_gym.reward_models import RougeMetric, make_reward
from tests.experiments.tables import column, number
from tests.helpers import write_corpus

ORACLE = "Oracle (reads the references)"


@pytest.fixture(scope="module")
def tested(corpus):
    return read_corpus(corpus)[::3]


@pytest.mark.experiment("table1")
def test_table1_counts_the_data(experiment):
    assert experiment("table1") == {"fold 1": ["2", "6", "30", ""]}


@pytest.mark.experiment("table2")
def test_table2_ranks_the_true_reward_first(experiment, tested, results):
    table = experiment("table2", "--reward", "rouge")
    rho, ndcg = column(table), column(table, 1)
    assert rho["rouge"] == ndcg["rouge"] == 1
    assert rho["ASRL"] < rho[CONCEPTS] < 1
    assert rho["RELIS"] > 0.3
    assert rho["Position alone"] != rho["ASRL"] == rho[published.AUTHORS_REAPER]
    assert 0.9 < rho["Authors' U* (reads the references)"] < 1
    rng = np.random.default_rng([0, 1])
    expected = [
        spearmanr(make_reward("js").bind(cluster, 100).score(pool), truth).statistic
        for cluster, pool, truth in (methods.ranked_pool(cluster, rng) for cluster in tested)
    ]
    assert rho["JS"] == pytest.approx(np.mean(expected), abs=2e-3)
    assert (results / "table2.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.experiment("table3")
def test_table3_equals_scoring_by_hand_and_the_oracle_leads(experiment, tested):
    table = experiment("table3")
    rouge1, rouge2 = column(table), column(table, 1)
    leads = [summarize(c, reward="js", agent="lead", readable=False) for c in tested]
    recalls = [RougeMetric().recall(lead.text, lead.cluster.references, 1) for lead in leads]
    assert rouge1["Lead"] == pytest.approx(100 * np.mean(recalls), abs=0.005)
    utility = {method: rouge1[method] + 2 * rouge2[method] for method in rouge1}
    assert utility[ORACLE] == max(utility.values()) > utility["RELIS"]
    plain = {label for label, method in methods.METHODS.items() if not method.neural}
    assert utility.keys() == plain | {published.AUTHORS_REAPER}
    assert "not the shipped model" in experiment.out


@pytest.fixture
def with_outputs(tmp_path):
    """A DUC folder of two years, and a system that wrote each cluster's reference."""
    (tmp_path / "duc2004-systems" / "Copy").mkdir(parents=True)
    for year in (2002, 2004):
        write_corpus(tmp_path / f"duc{year}.jsonl", 2)
    for cluster in read_corpus(tmp_path / "duc2004.jsonl"):
        path = tmp_path / "duc2004-systems" / "Copy" / f"{cluster.id}.txt"
        path.write_text(cluster.references[0], "utf-8")
    return tmp_path


def test_another_systems_output_is_scored_and_compared(with_outputs):
    setup = Setup(duc=str(with_outputs))
    (cell,) = outputs.cells(setup)
    theirs = [cell | row for row in outputs.run(setup, "Copy output", "2004")]
    recalls = [RougeMetric().recall(c.references[0], c.references, 1) for c in setup.splits["2004"]]
    assert [row["rouge1"] / 100 for row in theirs] == pytest.approx(recalls)
    ours = [row | {"method": "RELIS", "rouge1": row["rouge1"] - 2} for row in theirs]
    (table,) = outputs.report(theirs, ours)
    assert table.rows[0][3:] == ["-2.00 / +0.00", "<0.001 / 1.000"]


def test_table3_scores_a_changed_output_again(relis, with_outputs):
    def rouge1():
        out = with_outputs / "out"
        options = "--row=Copy output", "--jobs=1", "--out", out
        assert relis("experiment", "table3", "--duc", with_outputs, *options).status == 0
        with (out / "table3.csv").open(encoding="utf-8", newline="") as file:
            return number(next(csv.DictReader(file))["ROUGE-1"])

    assert rouge1() > 30
    for path in with_outputs.glob("*-systems/Copy/*"):
        path.write_text("")
    assert rouge1() == 0


def test_a_missing_output_is_named(with_outputs):
    path = min(with_outputs.glob("*-systems/Copy/*"))
    path.unlink()
    with pytest.raises(RelisError, match=f"no summary of {path.stem}"):
        list(outputs.run(Setup(duc=str(with_outputs)), "Copy output", "2004"))


@pytest.mark.experiment("table4")
def test_table4_charges_training_to_the_methods_that_train(experiment):
    table = experiment("table4", "--row", "REAPER", "--row", "RELIS")
    training, testing = column(table), column(table, 1)
    assert 0 <= training["REAPER"] < training["RELIS"]
    assert min(testing.values()) > 0
    assert table["SRSum (quoted only)"] == ["", "", "810 / 7"]


@pytest.mark.experiment("losses")
def test_every_loss_learns_to_rank(experiment):
    rho = column(experiment("losses"))
    assert rho.keys() == {"ce", "mse", "mr", "im", CONCEPTS}
    assert min(rho.values()) > 0.3
    assert len(set(rho.values())) > 2


@pytest.mark.experiment("cross-validation")
def test_cross_validation_tests_each_cluster_once(experiment, audit, tested):
    table = experiment("cross-validation", "--row", "RELIS")
    assert [c.id for c in audit.trained_on] == [c.id for c in reversed(tested)]
    assert table["RELIS"][experiment.header.index("n") - 1] == "2"
    assert number(table["RELIS"][0]) > 0.2


@pytest.mark.experiment("theorem")
def test_the_theorem_holds_and_more_sorts_err_less(experiment, monkeypatch):
    monkeypatch.setattr(supplement, "SENTENCES", 8)
    table = experiment("theorem", "--reward", "js")
    epsilon = column(table)
    assert epsilon["noisy quicksort × 25"] < epsilon["noisy quicksort × 1"]
    assert epsilon["js"] > 0
    assert {cells[-1] for cells in table.values()} == {"2 of 2"}


def test_quicksort_without_noise_sorts():
    rng = np.random.default_rng(0)
    worth = rng.permutation(50).astype(float)
    np.testing.assert_array_equal(supplement.sorted_scores(worth, 1, rng, 1e-6), worth)


@pytest.fixture
def neural(experiment, vectors, categories):
    pytest.importorskip("sentence_transformers")

    def run(name, *rows):
        chosen = [f"--row={row}" for row in rows]
        return experiment(name, "--vectors", vectors, "--categories", categories, *chosen)

    return run


def test_the_reconstructions_have_rows_and_times(neural, audit):
    rows = ("PriorSum", "tcsum-minus", "SRSum")
    rouge1 = column(neural("table3", *rows))
    assert list(rouge1) == ["PriorSum", "TCSum⁻", "SRSum"]
    assert len(set(rouge1.values())) == 3
    assert min(rouge1.values()) > 25
    assert len(audit.trained_on) == 3 * 4
    assert min(column(neural("table4", "SRSum")).values()) > 0


def test_a_cnn_with_features_ranks(neural):
    assert column(neural("table2", "StdCNN + features"))["StdCNN + features"] > 0.1


@pytest.mark.experiment("rankers-gap")
def test_true_sentence_scores_beat_learnt_and_random_ones(neural):
    rouge2 = column(neural("rankers-gap"), 1)
    assert max(rouge2, key=rouge2.get) == "True scores (reads the references)"
    assert rouge2["Random scores"] < rouge2["Surface features alone"]
