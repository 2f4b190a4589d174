import json
import sys
from itertools import pairwise

import numpy as np
import pytest
from scipy.stats import spearmanr
from sklearn.linear_model import LogisticRegression

from relis_gym import Cluster, RelisError, read_corpus, summarize
from relis_gym.mdp.rules import make_rules
from relis_gym.reward_models import fit_reward, make_reward
from relis_gym.reward_models.relis.feature_sets import SentenceFinder, make_features
from relis_gym.reward_models.relis.fitting import LOSSES
from relis_gym.reward_models.relis.judged import Comparisons, _minimise, spread
from relis_gym.reward_models.relis.judgements import read_judgements
from relis_gym.sampling import random_pool
from relis_gym.support.arrays import pad, unpad
from tests.helpers import read_rows, write_rows

FEATURES = """
def features(summary, cluster):
    text = cluster.text(summary)
    return {"letters": len(text), "e": text.count("e"), "sentences": len(summary)}
"""


def features(summary, cluster):
    text = cluster.text(summary)
    return {"letters": len(text), "e": text.count("e"), "sentences": len(summary)}


def boosts(summary, cluster):
    own = features(summary, cluster)
    return own["e"] - 0.1 * own["letters"]


def pool(cluster, size=15):
    return [
        unpad(row) for row in random_pool(make_rules(cluster, 60), size, np.random.default_rng(0))
    ]


def scores(clusters, judge=boosts):
    return [{"id": c.id, "summary": y, "score": judge(y, c)} for c in clusters for y in pool(c)]


def choices(clusters):
    return [
        {"id": c.id, "a": a, "b": b, "choice": "a" if boosts(a, c) > boosts(b, c) else "b"}
        for c in clusters
        for a, b in pairwise(pool(c, 30))
    ]


def rho(reward, cluster, judge=boosts):
    summaries = pool(cluster, 60)
    return spearmanr(*([u(y, cluster) for y in summaries] for u in (reward, judge))).statistic


@pytest.fixture(scope="module")
def clusters(corpus):
    return read_corpus(corpus)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("judged", [scores, choices])
def test_a_preference_is_recovered_on_an_unseen_cluster(clusters, judged, loss):
    model = fit_reward(clusters, judged(clusters[:5]), features=features, loss=loss)
    assert rho(model, clusters[5]) > 0.95


def test_cross_entropy_is_logistic_regression_on_differences():
    rng = np.random.default_rng(0)
    x, pairs = rng.normal(size=(400, 3)) * [1, 10, 100], np.arange(400).reshape(-1, 2)
    differences = x[::2] - x[1::2]
    leads = np.sign(differences @ [1, -0.1, 0] + rng.logistic(size=200))
    judged = Comparisons(x, np.zeros(400, int), np.full(400, np.nan), pairs, leads)
    units = spread(judged, x)
    peer = LogisticRegression(C=1 / (0.1 * 200), fit_intercept=False).fit(
        differences / units, leads
    )
    assert _minimise(judged, "ce", 0.1) * units == pytest.approx(peer.coef_[0], abs=5e-3)


def test_our_features_learn_what_a_judge_of_content_likes(clusters):
    js = make_reward("js")
    assert rho(fit_reward(clusters, scores(clusters[:5], js)), clusters[5], js) > 0.7


def test_a_strict_judge_of_one_cluster_changes_nothing(clusters):
    rows = scores(clusters[:3])
    shifted = [row | {"score": row["score"] - 50 * (row["id"] == clusters[0].id)} for row in rows]
    first, second = (fit_reward(clusters, r, features=features).weights for r in (rows, shifted))
    assert first == pytest.approx(second)


def test_single_scores_are_compared_across_clusters(clusters):
    rows = [{"id": c.id, "summary": range(n), "score": n} for n, c in enumerate(clusters, 1)]
    model = fit_reward(clusters, rows, features=lambda summary, cluster: len(summary))
    assert model([0, 1], clusters[0]) > model([0], clusters[0]) > model([], clusters[0]) == 0


def test_text_and_indices_give_one_model(clusters):
    by_id, rows = {c.id: c for c in clusters}, scores(clusters[:2])
    as_text = [row | {"summary": by_id[row["id"]].text(row["summary"])} for row in rows]
    assert fit_reward(clusters, as_text).weights == pytest.approx(
        fit_reward(clusters, rows).weights
    )


def test_text_from_outside_the_cluster_reaches_the_features_whole():
    cluster = Cluster.from_sentences([["No stop here", "The mill closed."]], language="en")
    texts, seen = ["No stop here The mill closed.", "The mill closed. It was rebuilt."], []

    def recording(summary, own):
        seen.append((summary, own.text(summary)))
        return [len(own.text(summary))]

    rows = [{"id": "cluster", "summary": text, "score": len(text)} for text in texts]
    fit_reward(cluster, rows, features=recording)
    assert seen == [((0, 1), texts[0]), ((1, 2), texts[1])]


def test_other_judged_texts_leave_our_features_alone(example):
    ours, foreign = make_features(None), SentenceFinder(example).parts(example.references[0])
    together = ours.of_judged(example, 100, [foreign, (3, 0, 9)])
    assert together[1] == pytest.approx(ours.bind(example, 100)(pad([(3, 0, 9)]))[0])


def test_aspects_choose_among_several_scores(clusters):
    rows = scores(clusters[:3])
    both = [r | {"score": None, "scores": {"x": r["score"], "y": -3 * r["score"]}} for r in rows]
    assert rho(fit_reward(clusters, both, features=features, aspects=["x"]), clusters[5]) > 0.95
    assert rho(fit_reward(clusters, both, features=features), clusters[5]) < -0.95


GOOD = {"id": "example", "summary": [0], "score": 1}
PAIR = {"id": "example", "a": [0], "b": [1], "choice": "a"}


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([GOOD, GOOD | {"id": "other"}], "judgement 2 names the unknown cluster 'other'"),
        ([GOOD | {"score": "good"}], "must be a finite number, not 'good'"),
        ([GOOD | {"score": float("nan")}], "must be a finite number"),
        ([GOOD | {"score": True}], "must be a finite number"),
        ([GOOD | {"score": None}], "holds no number"),
        ([GOOD, GOOD | {"summary": [1]}], "all tied"),
        ([PAIR | {"choice": "tie"}], "all tied"),
        ([PAIR, PAIR | {"choice": "b"}], "cancel out"),
        ([PAIR | {"b": [0]}], "equal for all summaries"),
        ([PAIR | {"choice": 1}], '"choice" must be'),
        ([PAIR | {"b": None}], 'no "b"'),
        ([PAIR | {"a": [999]}], "judgement 1: sentence 999 is out of range"),
        ([PAIR | {"a": [-1]}], "out of range"),
        ([PAIR | {"a": [0.5]}], "a text or a list of sentence indices"),
        ([PAIR | {"a": " "}], "empty"),
        ([GOOD], "at least two"),
        ([], "no judgements"),
        (GOOD, "a file or a list"),
    ],
)
def test_bad_judgements_are_named(example, rows, cause):
    with pytest.raises(RelisError, match=cause):
        fit_reward([example], rows)


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda summary, cluster: [float("inf")], "finite numbers"),
        (lambda summary, cluster: None, "finite numbers"),
        (lambda summary, cluster: [1] * (summary[0] + 1), "the same for every summary"),
        ("nonsense", "unknown features"),
    ],
)
def test_bad_features_are_named(example, function, cause):
    with pytest.raises(RelisError, match=cause):
        fit_reward([example], [PAIR], features=function)


@pytest.mark.parametrize("own", [None, features])
def test_a_saved_model_is_the_same_reward(clusters, tmp_path, own):
    model = fit_reward(clusters, scores(clusters[:2]), features=own)
    model.save(tmp_path / "model.npz")
    loaded = make_reward(tmp_path / "model.npz", features=own)
    first, second = (summarize(clusters[5], reward=r, agent="greedy") for r in (model, loaded))
    assert (first.indices, first.utility) == (second.indices, second.utility)


def test_the_commands_take_the_features_again_and_never_from_the_file(
    relis, corpus, clusters, plugin, tmp_path
):
    module = plugin(FEATURES + "\ndef others(summary, cluster):\n    return [1.0]")
    own = ("--features", f"{module}:features")
    judged = write_rows(tmp_path / "judged.jsonl", scores(clusters) + choices(clusters))
    trained = relis("train", corpus, "--judgements", judged, *own, "--out", "mine.npz")
    assert float(trained.out.split()[-1]) > 0.95  # ρ on held-out clusters

    del sys.modules[module]
    summarise = ("summarize", "--example", "--agent=greedy", "--reward=mine.npz", "--format=json")
    assert relis(*summarise).failed_with("pass them again")
    assert module not in sys.modules
    assert relis(*summarise, "--features", f"{module}:others").failed_with("is fitted on 3")
    shown = relis(*summarise, *own).json()
    reward, chosen = make_reward("mine.npz", features=features), shown["sentences"]
    assert shown["utility"] == reward([s["index"] for s in chosen], Cluster.example())

    batch = relis("batch", corpus, "--reward=mine.npz", *own, "--agent=greedy", "--out=rows.jsonl")
    assert batch.status == 0
    assert len([row["summary"] for row in read_rows(tmp_path / "rows.jsonl")]) == len(clusters)


def test_a_file_as_windows_saves_it_reads_the_same(clusters, tmp_path):
    rows = scores(clusters[:2])
    lines = [json.dumps(row | {"score": str(row["score"])}) for row in rows]
    (tmp_path / "judged.jsonl").write_bytes("\r\n\r\n".join(lines).encode("utf-16"))
    read, given = (
        fit_reward(clusters, r, features=features) for r in (tmp_path / "judged.jsonl", rows)
    )
    assert read.weights == pytest.approx(given.weights)


@pytest.mark.parametrize("written", [["0", "2"], [0.0, 2.0], "[0, 2]", np.array([0, 2])])
def test_indices_as_tables_export_them(written):
    assert read_judgements([GOOD | {"summary": written}])[0].summary == (0, 2)


def test_the_command_names_the_line_and_keeps_its_input(relis, corpus, clusters, tmp_path):
    judged = write_rows(tmp_path / "judged.jsonl", [*scores(clusters[:1]), GOOD])
    train = ("train", corpus, "--judgements", judged, "--out")
    assert relis(*train, tmp_path / "m.npz").failed_with("line 16 names the unknown cluster")
    assert relis(*train, judged).status != 0
    assert len(read_rows(judged)) == 16
