import json

import pytest

from relis_gym import Cluster, read_corpus
from relis_gym.data.corpus import scan_corpus
from relis_gym.reward_models import provenance
from tests.helpers import read_rows, write_rows


@pytest.fixture
def trained(corpus, tmp_path, monkeypatch):
    """As if concepts-v1 had been trained on the synthetic corpus."""
    (tmp_path / "news").write_bytes(corpus.read_bytes())
    monkeypatch.setattr(provenance, "TRAINED_ON", {"concepts-v1": ("news",)})
    monkeypatch.setattr(provenance, "_LIST", tmp_path / "list.json")
    provenance.list_training_documents(tmp_path)
    provenance._corpora_of.cache_clear()
    yield
    provenance._corpora_of.cache_clear()


def test_a_corpus_is_known_by_its_words_however_they_are_split(trained, corpus, example):
    texts = read_rows(corpus)[0]["documents"]
    resplit = Cluster.from_sentences([text.upper().split() for text in reversed(texts)])
    assert provenance.training_corpora(resplit) == {"news"}
    others = [document.text for document in example.documents]
    assert not provenance.training_corpora(Cluster.from_texts([texts[0], *others]))


def test_batch_and_evaluate_warn_of_that_model_alone(trained, relis, corpus, tmp_path):
    for number, (flags, warned) in enumerate(
        [(["concepts-v1"], 1), (["icsi"], 0), (["concepts-v1", "--agent", "lead"], 0)]
    ):
        out = tmp_path / f"{number}.jsonl"
        made = relis("batch", corpus, "--out", out, "--reward", *flags)
        scored = relis("evaluate", out, corpus)
        assert made.err.count("train") == scored.err.count("was trained on") == warned
    write_rows(out, [{"id": row["id"], "summary": row["summary"]} for row in read_rows(out)])
    assert "if such a model made" in relis("evaluate", out, corpus).err


def test_the_shipped_list_covers_every_shipped_model():
    listed = json.loads(provenance._LIST.read_text())["corpora"]
    assert listed.keys() == set().union(*provenance.TRAINED_ON.values())
    shipped = {path.stem for path in provenance._SHIPPED.glob("*.npz")}
    assert shipped - provenance.TRAINED_ON.keys() == {"comparison-v1"}  # a part of reader-v2


def test_the_shipped_list_knows_duc_as_it_is_read_today(duc, duc2004, caplog):
    assert all("duc2002" in provenance.training_corpora(e) for e in scan_corpus(duc / "duc2002"))
    provenance.warn_if_trained_on("default", duc2004)
    assert not caplog.text
    provenance.warn_if_trained_on("relis", read_corpus(duc / "duc2001"))
    assert "features-v1 was trained on" in caplog.text
