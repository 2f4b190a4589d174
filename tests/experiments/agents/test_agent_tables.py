import re

import pytest

from relis_gym.agents import make_agent
from relis_gym.experiments.agents import comparison, sb3
from tests.experiments.tables import column


@pytest.mark.experiment("optimality")
def test_more_episodes_come_nearer_the_optimum(experiment, monkeypatch):
    monkeypatch.setattr(comparison, "EPISODES", (1, 300))
    share = column(experiment("optimality"))
    assert share["1"] < share["300"] <= 100


def tables(markdown):
    """Each table of the output, by environment and then by agent."""
    found = {}
    for title, body in re.findall(r"\*\*Agents on (.*?) \(.*\n\n((?:\|.*\n)+)", markdown):
        lines = [line.strip("| ").split(" | ") for line in body.splitlines()[2:]]
        found[title] = {line[0]: line[1:] for line in lines}
    return found


@pytest.mark.experiment("agents")
def test_learning_shows_at_equal_evaluations(experiment, monkeypatch):
    monkeypatch.setattr(comparison, "EVALUATIONS", (600,))
    monkeypatch.setattr(comparison, "INSTANCES", 4)
    monkeypatch.setattr(comparison, "LONG_SEARCHES", {"td": {"episodes": 1000}})
    own = "relis_gym.agents.baselines:LeadAgent"
    rows = [f"--row={row}" for row in ("td", *comparison.CONTROLS, "lead", "random", own)]
    experiment("agents", "--agent", own, "--reward", "js", *rows)
    found = tables(experiment.out)
    assert len(found) == 4
    for table in found.values():
        share, evaluations = column(table), column(table, 5)
        assert max(share["random"], share["td without learning"]) <= share["td"] <= 100
        assert share[own] == share["lead"]
        assert all(evaluations[method] == 600 for method in ("td", *comparison.CONTROLS))
    for harder in ("OrderedSumm", "PlantedSumm"):
        share = column(found[harder])
        assert share["td without learning"] < share["td"]


@pytest.mark.experiment("sb3")
def test_the_wrapper_lets_each_algorithm_beat_random_play(experiment, monkeypatch, results):
    pytest.importorskip("sb3_contrib")
    monkeypatch.setattr(sb3, "CLUSTERS", 1)
    monkeypatch.setattr(sb3, "STEPS", 6000)
    monkeypatch.setattr(sb3, "STEPS_WITH_DEFAULTS", 200)
    wrapped = [f"{name}, LegalActions" for name in sb3.ALGORITHMS]
    controls = [sb3.BARE_RANDOM, sb3.WRAPPED_RANDOM, sb3.MASKED_RANDOM]
    table = experiment("sb3", *(f"--row={row}" for row in (*wrapped, *controls, "default A2C")))
    share = column(table)
    penalised = column(table, 2)
    for method in wrapped:
        assert max(share[control] for control in controls) < share[method] <= 100
        assert penalised[method] == 0
    assert penalised[sb3.WRAPPED_RANDOM] == 0 < penalised[sb3.BARE_RANDOM]
    assert "default A2C" in (results / "sb3-2.csv").read_text("utf-8")


@pytest.mark.experiment("sb3-tuning")
def test_the_grid_is_in_percent_of_td(experiment, monkeypatch):
    pytest.importorskip("sb3_contrib")
    monkeypatch.setattr(sb3, "RATES", (3e-3,))
    monkeypatch.setattr(sb3, "EXPLORATION", (0.01,))
    monkeypatch.setattr(sb3, "make_agent", briefly_trained)
    assert 50 < column(experiment("sb3-tuning", "--row=maskable-ppo"))["maskable-ppo"] <= 101


@pytest.mark.experiment("cross-input")
def test_one_policy_summarises_clusters_that_it_has_not_seen(experiment, audit, monkeypatch):
    pytest.importorskip("sb3_contrib")
    monkeypatch.setattr(sb3, "make_agent", briefly_trained)
    audit.spy(sb3, "ExtractiveSummCorpusEnv", clusters_at=0)
    rouge = column(experiment("cross-input", "--row=Lead", f"--row={sb3.POLICY}"))
    assert audit.trained_on
    assert rouge[sb3.POLICY] > 0.7 * rouge["Lead"] > 0


def briefly_trained(name, **settings):
    return make_agent(name, **settings | ({"steps": 1024} if name == "maskable-ppo" else {}))
