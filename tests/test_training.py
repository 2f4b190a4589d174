import numpy as np
import pytest

from relis_gym import Cluster, RelisError, read_corpus, synthetic_cluster, training
from relis_gym.reward_models import make_reward
from relis_gym.reward_models.concepts.training import ConceptSettings
from relis_gym.training import hold_out, quality, train
from tests.helpers import read_rows, write_rows

QUICK = ConceptSettings(members=1, portable_members=1)


@pytest.mark.parametrize(
    ("model", "loss"), [("concepts", None), ("concepts", "im"), ("features", "mr")]
)
def test_training_ranks_unseen_clusters(corpus, model, loss):
    *seen, first, second = read_corpus(corpus)
    rho, _, _ = quality(
        train(seen, model=model, loss=loss, settings=QUICK), [first, second], 100, "greedy"
    )
    assert rho > 0.5


def test_train_prints_weights_and_held_out_quality(relis, corpus, tmp_path):
    result = relis("train", corpus, "--model", "features", "--out", tmp_path / "m")
    weight = make_reward(tmp_path / "m").named_weights["bigram recall"]
    assert f"{weight:+.3f}" in next(
        line for line in result.out.splitlines() if "bigram recall" in line
    )
    assert "2 held-out clusters" in result.out
    assert "shipped" in result.out


def test_training_needs_references():
    with pytest.raises(RelisError, match=r"cluster mill: .* has none"):
        train([Cluster.from_texts(["The mill shut."], id="mill")])


def test_questions_about_one_text_stay_on_one_side_of_a_hold_out():
    texts = [synthetic_cluster(12, seed=seed) for seed in range(6)]
    clusters = [text.asked(query=query) for text in texts for query in ("one", "two")]
    seen, unseen = hold_out(clusters, np.random.default_rng(0))
    assert (len(seen), len(unseen)) == (8, 4)
    assert not {c.fingerprint for c in seen} & {c.fingerprint for c in unseen}


def test_fine_tuning_selects_on_clusters_that_nothing_was_fitted_to(corpus, monkeypatch):
    calls = []
    monkeypatch.setattr(training, "fine_tune", lambda *arguments: calls.append(arguments))
    train(read_corpus(corpus), loss="ce", settings=QUICK)
    ((_, evidence, fitted, unseen, *_),) = calls
    assert len(evidence.style) == len(fitted) == 4
    assert len(unseen) == 2
    assert not {x.references for x in fitted} & {x.references for x in unseen}


def test_several_corpora_with_their_own_budgets_train_one_model(relis, corpus, tmp_path):
    rows = read_rows(corpus)
    short = write_rows(tmp_path / "short.jsonl", [row | {"budget": 30} for row in rows[:3]])
    long = write_rows(tmp_path / "long.jsonl", [row | {"budget": 120} for row in rows[3:]])
    result = relis("train", short, long, "--out", tmp_path / "model", "--no-report")
    assert "of 6 clusters" in result.err
    assert make_reward(tmp_path / "model").native.lengths == (30, 120)
