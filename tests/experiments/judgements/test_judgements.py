import numpy as np
import pytest

from relis_gym import read_corpus
from tests.helpers import write_rows


@pytest.mark.experiment("ratings")
def test_ratings_of_order_need_the_order_features(experiment, corpus, tmp_path):
    rng, rows = np.random.default_rng(0), []
    for cluster in read_corpus(corpus):
        for number in range(12):
            texts = [cluster.sentences[i].text for i in rng.choice(30, 3, replace=False)]
            texts.insert(3 * (number % 2), "A ferry ran aground off the coast on Monday.")
            scores = {"coherence": 5 - 3 * (number % 2), "content": 100 * rng.random()}
            rows.append({"id": cluster.id, "system": number, "summary": " ".join(texts)})
            rows[-1]["scores"] = scores
        rows.append(rows[-1] | {"system": "A", "scores": {"coherence": "not read"}})
    table = experiment("ratings", "--judgements", write_rows(tmp_path / "rated.jsonl", rows))
    rho = {method: float(cells[0].split()[0]) for method, cells in table.items()}
    assert rho["quality"] > 0.8  # two grades allow at most 0.87
    assert rho["without the order features"] < 0.5
    assert abs(rho["mean sentence length"]) < 0.4


@pytest.mark.experiment("ordering")
def test_ordering_costs_little_reward(experiment):
    best, arranged = (float(cells[2].split()[0]) for cells in experiment("ordering").values())
    assert 0 < 0.97 * best <= arranged <= best
