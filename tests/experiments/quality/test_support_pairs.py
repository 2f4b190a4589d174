import pytest

from relis_gym.experiments.quality import support
from relis_gym.reward_models.sentence_scorer.labels import digest
from tests.helpers import write_rows

CLAIM = "The storm destroyed 40 fishing boats in the old harbour at Skerry."
LOOSE = "Dozens of vessels were wrecked."


@pytest.mark.experiment("support")
def test_labelled_pairs_give_precision_and_weighted_recall(experiment, tmp_path, monkeypatch):
    inputs = [{"id": "a", "documents": [CLAIM, CLAIM]}, {"id": "b", "documents": [CLAIM, LOOSE]}]
    judged = [(1, CLAIM, True, 1), (2, CLAIM, False, 1), (3, LOOSE, True, 3)]
    pairs = [
        {"quoted": f"0{digest(CLAIM)}", "other": f"{n}{digest(text)}", "right": right, "weight": w}
        for n, text, right, w in judged
    ]
    labels = tmp_path / "labels.jsonl"
    write_rows(labels, [{"inputs": ["a", "b"], "part": "held out", "pairs": pairs}])
    monkeypatch.setattr(support, "LABELS", labels)
    table = experiment("support", data=["--corpus", write_rows(tmp_path / "c.jsonl", inputs)])
    assert list(table["held out"]) == ["3", "2", "1", "50.0", "25.0"]
