import pytest

from relis_gym.experiments.agents import comparison, optimality
from tests.experiments.tables import column


@pytest.mark.experiment("optimality")
def test_more_episodes_come_nearer_the_optimum(experiment, monkeypatch):
    monkeypatch.setattr(optimality, "EPISODES", (1, 300))
    share = column(experiment("optimality"))
    assert share["1"] < share["300"] <= 100


@pytest.mark.experiment("agents")
def test_no_agent_beats_exact(experiment, monkeypatch):
    pytest.importorskip("sb3_contrib")
    for method in comparison.SB3_AGENTS:
        monkeypatch.setitem(comparison.BUDGETS, method, (200,))
    share = column(experiment("agents"))
    assert share["random"] < share["exact"] == max(share.values())
