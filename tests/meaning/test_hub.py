"""What is said when a model cannot be had, and when the hub is not asked at all."""

import shutil
import socket

import pytest
from huggingface_hub import constants

from relis_gym import Cluster
from relis_gym.data.request import Request
from relis_gym.meaning import model_files
from relis_gym.meaning.encoders import (
    choose_encoder,
    encoder_or_words,
    home_of,
    load,
    load_for,
)
from relis_gym.meaning.model_files import ENGLISH_ENCODER, ENGLISH_RERANKER, ModelUnavailable
from relis_gym.meaning.transformers import Reranker, TokenEncoder
from relis_gym.pages.workspace import Workspace
from relis_gym.reward_models.questions.networks import shipped_weights
from tests.helpers import FLOOD

QUESTION = "What will the new wall cost?"
HOME = model_files.models_home()
CACHE = constants.HF_HUB_CACHE


def reranker_for(encoder):
    return load_for(Reranker, shipped_weights().reranker.model, encoder)


def failure():
    with pytest.raises(ModelUnavailable) as caught:
        choose_encoder(None, ["en"])
    message = str(caught.value)
    assert all(part in message for part in ("--download", "--to FOLDER", "--encoder words"))
    return message


@pytest.fixture
def closed_address():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{reserved.getsockname()[1]}"


@pytest.mark.parametrize(
    ("status", "cause"),
    [(401, "refused"), (403, "refused"), (404, "refused"), (429, "trouble"), (503, "trouble")],
)
def test_the_hubs_answer_is_named_and_asked_for_once(hub, status, cause):
    hub.status = status
    assert cause in failure()
    assert f"status {status}" in failure()
    assert len(hub.asked) == 1


def test_offline_mode_is_named(hub, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert "HF_HUB_OFFLINE" in failure()
    assert not hub.asked


def test_a_hub_out_of_reach_is_named(hub, closed_address, monkeypatch):
    monkeypatch.setattr(constants, "ENDPOINT", f"http://{closed_address}")
    assert "the hub is out of reach" in failure()


@pytest.mark.parametrize("status", [403, 407, 502, None])
def test_a_proxy_is_named_without_its_password(hub, closed_address, monkeypatch, status):
    hub.status = status
    proxy = hub.address if status else closed_address
    monkeypatch.setattr(constants, "ENDPOINT", f"https://{closed_address}")
    monkeypatch.setenv("HTTPS_PROXY", f"http://me:secret@{proxy}")
    message = failure()
    assert f"the proxy {proxy} {'refused' if status else 'failed'}" in message
    assert "secret" not in message


def test_telemetry_is_off_though_the_client_was_imported_first(hub, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", False)
    failure()
    (agent,) = hub.agents
    assert "torch" not in agent
    assert constants.HF_HUB_DISABLE_TELEMETRY


def test_a_question_stops_everywhere(hub, relis, corpus, tmp_path):
    asking = "--query", QUESTION
    assert relis("summarize", FLOOD, *asking).failed_with("--encoder words")
    batch = relis("batch", corpus, "--out", tmp_path / "rows.jsonl", "--language", "en", *asking)
    assert batch.failed_with("--encoder words")
    workspace = Workspace(Cluster.example(), Request(readable=True))
    with pytest.raises(ModelUnavailable, match="--encoder words"):
        workspace.change(query=QUESTION)
    assert "15 million" in relis("summarize", FLOOD, *asking, "--encoder", "words").out


def test_words_stand_in_for_themes_unless_a_model_was_named(hub, caplog):
    assert encoder_or_words(None, ["en"]).identity == "words"
    (line,) = caplog.messages
    assert "words are matched" in line
    assert "relis models --download" in line
    with pytest.raises(ModelUnavailable, match="check the name"):
        encoder_or_words("nobody/nothing", ["en"])


@pytest.mark.parametrize("is_also_the_home", [False, True])
def test_a_folder_of_models_that_lacks_one_is_left_alone(
    models, hub, tmp_path, monkeypatch, is_also_the_home
):
    usb = tmp_path / "usb"
    shutil.copytree(ENGLISH_ENCODER.folder(HOME), ENGLISH_ENCODER.folder(usb))
    before = sorted(usb.rglob("*"))
    if is_also_the_home:
        monkeypatch.setenv("RELIS_MODELS", str(usb))
    with pytest.raises(ModelUnavailable, match=f"{ENGLISH_RERANKER.name}.* is missing.*--to"):
        reranker_for(usb)
    with pytest.raises(ModelUnavailable, match="is missing"):
        load(TokenEncoder, model_files.MULTILINGUAL_ENCODER, home_of(usb))
    assert sorted(usb.rglob("*")) == before
    assert not hub.asked


def test_a_folder_with_one_encoder_takes_the_reranker_from_this_machine(models, hub, monkeypatch):
    folder = ENGLISH_ENCODER.folder(HOME)
    with pytest.raises(ModelUnavailable, match=r"not on this machine.*--download"):
        reranker_for(folder)
    monkeypatch.setenv("RELIS_MODELS", str(HOME))
    assert reranker_for(folder) is reranker_for(None)
    assert not hub.asked


def test_or_from_the_hubs_cache(models, hub, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", CACHE)
    reranker = reranker_for(ENGLISH_ENCODER.folder(HOME))
    assert reranker.identity.startswith(ENGLISH_RERANKER.name)
    assert not hub.asked
