"""A person still gets a summary, which says so. Research stops, and never changes its reward."""

import gymnasium as gym
import pytest

from relis_gym import Cluster, RelisError, brief, summarize
from relis_gym.data.request import Request
from relis_gym.meaning import model_files
from relis_gym.pages.workspace import Workspace
from tests.helpers import ENV_ID, FLOOD


@pytest.fixture(autouse=True)
def _a_fresh_machine_offline(tmp_path, monkeypatch):
    import huggingface_hub.constants

    monkeypatch.setenv("RELIS_MODELS", str(tmp_path / "models"))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(model_files, "_out_of_reach", {})


def test_a_summary_is_that_of_concepts_and_says_so(example):
    summary = summarize(example)
    assert summary.text == summarize(example, reward="concepts-v2").text
    assert "concepts-v2" in summary.note
    assert all("concepts-v2" in group.note for group in brief(example, by="document"))


@pytest.mark.parametrize("form", ["text", "json", "markdown", "html", "csv"])
def test_every_format_says_so(relis, form):
    result = relis("summarize", FLOOD, "--format", form)
    assert result.status == 0
    assert "Chosen by concepts-v2" in result.out


@pytest.mark.parametrize("view", ["summary", "compare"])
def test_the_page_says_so(view):
    workspace = Workspace(Cluster.example(), Request(readable=True))
    workspace.change(view=view)
    assert "concepts-v2" in workspace.result(workspace.choices).note


def test_what_cannot_change_its_reward_stops(example):
    for job in (
        lambda: gym.make(ENV_ID, cluster=example, reward="default"),
        lambda: summarize(example, reward="reader-v2"),
        lambda: brief(example, by="minutes"),
    ):
        with pytest.raises(RelisError, match="relis models --download"):
            job()


def test_a_batch_and_an_experiment_stop(relis, corpus, tmp_path):
    batch = relis("batch", corpus, "--out", tmp_path / "rows.jsonl", "--language", "en")
    experiment = relis("experiment", "genres", "--corpus", corpus, "--out", tmp_path / "out")
    assert batch.failed_with("relis models --download")
    assert experiment.failed_with("relis models --download")
