import csv

import numpy as np
import pytest
from scipy import stats

from relis_gym.experiments.agents import comparison as agents
from relis_gym.experiments.agents import optimality
from relis_gym.experiments.harness.setup import Setup
from relis_gym.experiments.harness.tables import Table, interval, paired_p
from relis_gym.experiments.paper import table1
from relis_gym.experiments.paper.theorem import sorted_scores
from relis_gym.experiments.preferences import answers as preferences
from relis_gym.experiments.preferences import april
from tests.helpers import read_rows


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """Shared, so that experiments reuse each other's models as they do for a user."""
    return tmp_path_factory.mktemp("results")


@pytest.fixture
def experiment(relis, corpus):
    def run(name, out, *arguments):
        options = ["--seeds", 1, "--jobs", 1, "--test-year", "fold 1", *arguments]
        result = relis("experiment", name, "--corpus", corpus, "--out", out, *options)
        assert result.status == 0, result.err
        with (out / f"{name}.csv").open(encoding="utf-8") as file:
            return {row[0]: row[1:] for row in csv.reader(file)}

    return run


def number(cell):
    return float(cell.split()[0].rstrip("%"))


@pytest.mark.parametrize(
    ("name", "larger", "smaller"),
    [
        ("table2", "Default", "ASRL"),
        ("table3", "Oracle (reads the references)", "RELIS"),
        ("theorem", "noisy quicksort × 1", "noisy quicksort × 25"),
        ("optimality", "300", "1"),
        ("april-gap", "PO", "LNO-1, utility scaled to 0..1"),
        ("agents", "exact", "random"),
    ],
)
def test_tables_order_what_must_be_ordered(experiment, results, monkeypatch, name, larger, smaller):
    if name == "agents":
        pytest.importorskip("sb3_contrib")
    for method in agents.SB3_AGENTS:
        monkeypatch.setitem(agents.BUDGETS, method, (200,))
    monkeypatch.setattr(optimality, "EPISODES", (1, 300))
    table = experiment(name, results)
    assert number(table[larger][0]) > number(table[smaller][0])


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("table4", {"RELIS", "Default", "SRSum (quoted only)"}),
        ("losses", {"ce", "mse", "mr", "im"}),
        ("cross-validation", {"RELIS", "Default"}),
        ("readability", {"Fragment", "Open quotation"}),
        ("languages", {"en"}),
        ("april", {"10"}),
        ("preferences", {"perfect user"}),
    ],
)
def test_other_tables_have_their_rows(experiment, results, monkeypatch, name, rows):
    monkeypatch.setattr(preferences, "ROUNDS", (0, 10))
    monkeypatch.setattr(april, "ROUNDS", (10,))
    table = experiment(name, results)
    assert rows <= table.keys()
    assert "nan" not in str(table)


def test_an_interrupted_run_resumes_and_settings_do_not_mix(relis, corpus, tmp_path, monkeypatch):
    command = ["experiment", "table1", "--corpus", corpus, "--out", tmp_path, "--jobs", 1]
    whole, path = relis(*command).out, tmp_path / "table1.jsonl"
    path.write_bytes(path.read_bytes()[:-20])
    ran, run = [], table1.run
    monkeypatch.setattr(table1, "run", lambda setup, split: ran.append(split) or run(setup, split))
    assert relis(*command).out == whole
    assert ran == ["fold 3"]
    assert relis(*command, "--limit", 1).out != whole
    assert len(read_rows(path)) == 6


def test_without_duc_it_says_how_to_obtain_it(relis, tmp_path):
    for arguments in ([], ["--duc", tmp_path], ["--duc", tmp_path / "nowhere"]):
        assert relis("experiment", "table3", *arguments).failed_with("duc.nist.gov")


@pytest.mark.parametrize("names", [("duc2001", "duc2002", "duc2004"), ("a", "b", "c")])
def test_years_are_found_and_never_trained_on(duc, tmp_path, names):
    for name, year in zip(names, (2001, 2002, 2004), strict=True):
        (tmp_path / name).symlink_to(duc / f"duc{year}")
    setup = Setup(duc=str(tmp_path))
    assert {year: len(c) for year, c in setup.splits.items()} == {
        "2001": 30,
        "2002": 59,
        "2004": 50,
    }
    assert setup.training("2002") == setup.splits["2001"] + setup.splits["2004"]


def test_intervals_and_tests_equal_scipy():
    a, b = np.random.default_rng(0).normal(size=(2, 12, 3))
    first, second = (
        [{"cluster": c, "x": x} for (c, _), x in np.ndenumerate(side)] for side in (a, b)
    )
    low, high = stats.ttest_1samp(a.mean(axis=1), 0).confidence_interval()
    assert interval(first, "x") == pytest.approx(((low + high) / 2, (high - low) / 2))
    assert paired_p(first, second, "x") == pytest.approx(
        stats.ttest_rel(a.mean(axis=1), b.mean(axis=1)).pvalue
    )


def test_quicksort_without_noise_sorts():
    rng = np.random.default_rng(0)
    worth = rng.permutation(50).astype(float)
    np.testing.assert_array_equal(sorted_scores(worth, 1, rng, 1e-6), worth)


def test_names_stay_text_in_tables():
    table = Table("t", ["a"], [["=1|<b>"], ["-0.5"]])
    assert r"| =1\|\<b> |" in table.markdown()
    assert table.csv().splitlines() == ["a", "'=1|<b>", "-0.5"]


def test_the_scaling_benchmark_needs_no_corpus(relis, tmp_path):
    assert "| 1,000 |" in relis("experiment", "scaling", "--limit", 1, "--out", tmp_path).out
    (line,) = read_rows(tmp_path / "scaling.jsonl")
    assert line["rows"][0].keys() == {"seconds", "peak", "bytes"}
