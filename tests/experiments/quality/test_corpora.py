"""The tables by corpus, and the baselines that they hold."""

import numpy as np
import pytest

from relis_gym import Cluster
from relis_gym.experiments.harness.methods import CONCEPTS
from relis_gym.experiments.quality import genres
from relis_gym.experiments.quality.genres import CEILING
from tests.experiments.tables import number
from tests.helpers import read_rows, write_rows


@pytest.fixture(scope="module")
def two_corpora(corpus, tmp_path_factory):
    """Three plain clusters, and three that hide theirs among a stranger's documents."""
    folder, rows = tmp_path_factory.mktemp("two"), read_rows(corpus)
    asked = []
    for number_, row in enumerate(rows[3:]):
        stranger = [
            text.replace("a", "e").replace("u", "y" * (number_ + 1)) for text in row["documents"]
        ]
        query = " ".join(row["references"][0].split()[:12])
        asked.append(row | {"documents": stranger * 2 + row["documents"], "query": query})
    paths = write_rows(folder / "plain.jsonl", rows[:3]), write_rows(folder / "asked.jsonl", asked)
    return [argument for path in paths for argument in ("--corpus", path)]


def rouge1(experiment, line):
    cells = zip(experiment.header[2:], line[1:], strict=True)
    return {name: number(cell.replace("†", "")) for name, cell in cells if cell}


@pytest.mark.experiment("genres")
def test_every_corpus_is_scored_beside_its_controls(experiment, two_corpora):
    table = experiment("genres", data=two_corpora)
    plain, asked = (rouge1(experiment, table[name]) for name in ("plain", "asked"))
    assert asked.keys() - plain.keys() == {"BM25"}
    assert max(plain, key=plain.get) == max(asked, key=asked.get) == CEILING
    assert asked["Default"] > asked["Opening"]
    assert "No query" in experiment.out


@pytest.mark.experiment("folds")
def test_each_cluster_is_scored_once_by_a_model_that_never_saw_it(experiment, two_corpora):
    table = experiment("folds", data=two_corpora)
    assert table["plain"][0] == table["asked"][0] == "3"
    asked = rouge1(experiment, table["asked"])
    assert asked[CONCEPTS] > asked["Opening"]


@pytest.mark.experiment("unseen-genre")
def test_a_corpus_is_left_out_of_training(experiment, two_corpora):
    table = experiment("unseen-genre", "--test-year", "plain", data=two_corpora)
    scores = rouge1(experiment, table["plain"])
    assert scores["Left out"] > 20 < scores["Half of it seen"]


@pytest.mark.experiment("ablation")
def test_the_ablation_changes_one_thing_a_row(experiment):
    table = experiment("ablation", "--row", CONCEPTS)
    assert table[CONCEPTS][0] == table["all sentences"][0] != table["bigram weight 4"][0]
    assert number(table[CONCEPTS][0]) > 0.5


def test_bm25_equals_its_formula():
    texts = ["Mills grind grain.", "Old mills and new mills need water.", "Rain fills ponds."]
    scores = genres.bm25(Cluster.from_sentences([texts]).asked(query="the mills"))
    idf, mean_length = np.log(1 + 1.5 / 2.5), (3 + 6 + 3) / 3
    expected = [
        idf * uses * 2.2 / (uses + 1.2 * (0.25 + 0.75 * length / mean_length))
        for uses, length in ((1, 3), (2, 6), (0, 3))
    ]
    np.testing.assert_allclose(scores, expected)


def test_lexrank_prefers_the_sentence_that_links_the_others():
    texts = ["Mills grind.", "Ponds freeze.", "Mills, ponds and carts.", "Carts creak."]
    scores = genres.lexrank(Cluster.from_sentences([texts], language="en"))
    assert scores.argmax() == 2
    assert scores.sum() == pytest.approx(1)
