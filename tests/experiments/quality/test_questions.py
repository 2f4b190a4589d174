import pytest


@pytest.mark.experiment("questions")
def test_meaning_finds_answers_that_words_miss(models, experiment):
    table = experiment("questions", "--limit", 8, data=())
    first = {method: float(cells[0].split()[0]) for method, cells in table.items()}
    assert first["answers-v2"] > max(first["BM25"], first["answers-v2 --encoder words"])
    assert len(first) == 6
    assert "Calibration" in experiment.out
