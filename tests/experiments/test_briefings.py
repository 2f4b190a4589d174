import numpy as np
import pytest

from relis_gym.experiments.quality import themes
from tests.experiments.tables import column
from tests.grouping.texts import STORIES, survey
from tests.helpers import write_rows


@pytest.mark.experiment("topics")
def test_topics_are_scored_against_the_clusters_that_were_mixed(experiment, tmp_path):
    ferry, orchard, chess = STORIES.values()
    corpora = {
        "plain": [ferry, orchard, chess],
        "mixed": [orchard + ferry, ferry + chess],
    }
    data = []
    for name, clusters in corpora.items():
        rows = [{"id": str(n), "documents": c, "references": c[:1]} for n, c in enumerate(clusters)]
        data += ["--corpus", write_rows(tmp_path / f"{name}.jsonl", rows)]
    mixture, ours, _, _ = experiment("topics", "--limit", 3, data=data)["mixed"]
    assert (mixture, ours) == ("as given", "1.000 ± 0.000 (100%)")
    assert len(experiment.lines) == 4


@pytest.mark.experiment("themes")
def test_themes_are_scored_against_their_labels(experiment, tmp_path, models):
    texts, points = survey("app")
    labels = [(point or f"{row}").replace(",", " /") for row, point in enumerate(points)]
    corpus = write_rows(tmp_path / "app.jsonl", [{"documents": texts, "labels": labels}])
    chance = "Chance: our themes, shuffled"
    table = experiment("themes", "--row=Themes", f"--row={chance}", data=["--corpus", corpus])
    agreement = {method: float(cell.split()[0].lstrip("'")) for method, (cell,) in table.items()}
    assert agreement["Themes"] > 80 > 20 > agreement[chance]


def test_the_measures_of_themes_by_hand():
    labels = ["a / for"] * 4 + ["a / against"] * 2
    found = themes.measures(labels, np.array([0, 0, 0, -1, 0, -1]))
    assert (found["count error"], found["two-sided"]) == (50, 25)
    assert found["left out"] == pytest.approx(100 / 3)


@pytest.mark.experiment("counts")
def test_counts_are_truer_than_chance(experiment, models, tmp_path):
    texts, labels = survey("gym")
    points = [
        {
            "point": point,
            "stance": None,
            "sentences": [i for i, p in enumerate(labels) if p == point],
        }
        for point in filter(None, dict.fromkeys(labels))
    ]
    row = {"sentences": [{"text": text} for text in texts], "points": points}
    corpus = write_rows(tmp_path / "points.jsonl", [row])
    chance = "Chance: as many rows, drawn at random"
    table = experiment("counts", "--row=Fine-tuned", f"--row={chance}", data=["--corpus", corpus])
    assert column(table)["Fine-tuned"] > 85 > 55 > column(table)[chance]
