import json
import os
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from relis_gym import Cluster, RelisError, brief, summarize
from relis_gym.reward_models import fit_reward, make_reward
from relis_gym.reward_models.legacy.reader.labels import DECISION, digest
from relis_gym.reward_models.legacy.reader.training import DATA, _logistic_fit, _softmax_fit

# In this team's words, to "greenlight" is to decide.
THINGS = ["kiosk", "rota", "van", "logo", "canteen", "roof", "app", "survey"]


def meeting(thing):
    text = (
        f"People talked about the {thing} for a long while this morning.\n\n"
        f"Greenlight for the {thing} in the usual manner, per Zed."
    )
    return Cluster.from_texts([text], id=thing, language="en")


@pytest.fixture(scope="module")
def own():
    clusters = list(map(meeting, THINGS[:-1]))
    labels = [
        {"id": cluster.id, "sentence": sentence.text, "role": role, "alone": True}
        for cluster in clusters
        for sentence, role in zip(cluster.sentences, ("detail", "decision"), strict=True)
    ]
    return clusters, labels


def test_the_fits_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    rows, classes = rng.normal(size=(80, 4)), rng.integers(3, size=80)
    peer = LogisticRegression(C=1 / 2, fit_intercept=False, tol=1e-9)
    ours = _softmax_fit(rows, classes, np.zeros((4, 3)), 2.0)
    np.testing.assert_allclose(ours.T, peer.fit(rows, classes).coef_, atol=2e-3)
    ours = _logistic_fit(rows, classes > 0, np.zeros(4), 2.0)
    np.testing.assert_allclose(ours, peer.fit(rows, classes > 0).coef_[0], atol=2e-3)


def test_a_few_labels_teach_a_new_word_and_keep_the_rest(own, tmp_path, example):
    shipped, unseen = make_reward("reader-v1"), meeting(THINGS[-1])
    fit_reward(*own).save(tmp_path / "team.npz")
    team = make_reward(tmp_path / "team.npz")
    assert shipped.of_sentences(unseen).role[1, DECISION] < 0.3
    assert brief(unseen, by="minutes", reward=team)[0].indices == (1,)
    assert summarize(example, reward=team).indices[0] == summarize(example).indices[0]
    np.testing.assert_array_equal(team.of_pairs.same, shipped.of_pairs.same)


def test_the_command_gives_the_same_model_each_time(own, relis, tmp_path):
    clusters, labels = own
    rows = [{"id": c.id, "documents": [c.documents[0].text]} for c in clusters]
    labels = [label | {"sentence": digest(label["sentence"])} for label in labels]
    labels.append({"id": "van", "first": 0, "second": 1, "relation": "replaces"})
    for name, lines in (("corpus", rows), ("labels", labels)):
        (tmp_path / f"{name}.jsonl").write_text("".join(json.dumps(x) + "\n" for x in lines))
    given = tmp_path / "corpus.jsonl", "--judgements", tmp_path / "labels.jsonl", "--from-scratch"
    reports = [relis("train", *given, "--out", tmp_path / f"{n}.npz").out for n in "ab"]
    assert reports[0] == reports[1]
    assert "decision 7 1.00" in " ".join(reports[0].split())
    first, second = (make_reward(tmp_path / f"{n}.npz").of_sentences.weights for n in "ab")
    np.testing.assert_array_equal(first, second)


@pytest.mark.parametrize(
    ("label", "cause"),
    [
        ({"id": "boat", "sentence": 0, "role": "detail"}, "no cluster has the id 'boat'"),
        ({"id": "van", "sentence": 2, "role": "detail"}, "has no sentence 2"),
        ({"id": "van", "sentence": "Not there.", "role": "detail"}, "has no sentence 'Not"),
        ({"id": "van", "sentence": 0, "role": "verdict"}, "verdict"),
        ({"id": "van", "sentence": 0, "alone": "yes"}, "true or false"),
        ({"id": "van", "sentence": 0}, "a label holds"),
        ({"id": "van", "first": 0, "relation": "same"}, '"second" must be'),
        ({"id": "van", "summary": [0], "score": 1}, "a label holds"),
    ],
)
def test_a_bad_label_is_named_with_its_place(own, label, cause):
    clusters, labels = own
    with pytest.raises(RelisError, match=f"judgement 2: .*{cause}"):
        fit_reward(clusters, [labels[0], label])


@pytest.mark.parametrize("name", ["sentences", "same", "replaces"])
def test_a_model_with_a_cut_array_is_refused(tmp_path, name):
    make_reward("reader-v1").save(path := tmp_path / "model.npz")
    arrays = dict(np.load(path))
    np.savez(path, **arrays | {name: arrays[name][1:]})
    with pytest.raises(RelisError, match="damaged"):
        make_reward(path)


def test_the_shipped_model_is_rebuilt_exactly(duc, relis, tmp_path):
    if not os.environ.get("RELIS_REBUILD"):
        pytest.skip("it takes a minute: set RELIS_REBUILD=1")
    bench = ["news-tac2009", "papers-train", "meetings-train", "reviews-train", "stories-train"]
    corpora = [Path(duc, "duc2001"), Path(duc, "duc2002"), DATA / "fictional.jsonl"]
    corpora += [Path(duc, "bench", f"{name}.jsonl.xz") for name in bench]
    labels = "--judgements", DATA / "labels.jsonl", "--from-scratch"
    relis("train", *corpora, *labels, "--out", tmp_path / "rebuilt.npz")
    ours, shipped = (make_reward(x).to_arrays() for x in (tmp_path / "rebuilt.npz", "reader-v1"))
    np.testing.assert_equal(ours, shipped)
