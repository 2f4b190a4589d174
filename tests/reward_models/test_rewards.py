import json
import pickle
from collections import Counter
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import jensenshannon
from sklearn.feature_extraction.text import TfidfVectorizer

from relis_gym import Cluster, RelisError
from relis_gym.envs import Task
from relis_gym.mdp.reward import Coverage
from relis_gym.reward_models import REWARDS, RankReward, make_reward
from relis_gym.reward_models.relis.linear import FEATURE_NAMES, SummaryFeatures
from relis_gym.sampling import random_pool, random_summaries
from relis_gym.support.arrays import Bags, pad

SUMMARY = [0, 11, 22, 12]


def counts(cluster, sentences):
    return sum(cluster.ngrams.count_in(cluster.sentences[s].text) for s in sentences)


def everything(cluster):
    return range(len(cluster.sentences))


@given(st.data())
def test_coverage_equals_its_definition(data):
    sentences = data.draw(st.lists(st.lists(st.integers(0, 3), max_size=5), min_size=1, max_size=5))
    table = [data.draw(st.lists(st.floats(-1, 1), max_size=3)) for _ in range(4)]
    rows, items = (
        np.array([(i, g) for i, s in enumerate(sentences) for g in s], int).reshape(-1, 2).T
    )
    depth = np.array([len(row) for row in table])
    reward = Coverage(Bags.of(rows, items, len(sentences)), depth, np.concatenate(table))
    summary = data.draw(st.permutations(range(len(sentences))))[:3]
    held = Counter(gram for s in summary for gram in sentences[s])
    expected = sum(
        max(min(table[g][: k + 1]), 0) for g in held for k in range(min(held[g], depth[g]))
    )
    assert reward(summary) == pytest.approx(expected)
    assert reward.gains[reward.cells(summary)].sum() == pytest.approx(expected)
    assert reward.restricted(np.array(summary))(range(len(summary))) == pytest.approx(expected)


@pytest.mark.parametrize("words", [20, 100, 2000])
@pytest.mark.parametrize("name", REWARDS)
def test_built_in_rewards_pay_a_legal_summary_more_than_the_penalty(example, name, words):
    task = Task.create(example, name, words=words)
    assert task.reward(()) == 0
    least = task.reward.batch(random_summaries(task.rules, 20, np.random.default_rng(0))).min()
    has_costs = task.reward.coverage and task.reward.coverage.costs.any()
    assert least > task.penalty if has_costs else least >= 0


@pytest.mark.parametrize("name", REWARDS)
def test_built_in_rewards_are_plain_callables_that_check_indices(example, name):
    reward = make_reward(name)
    assert pickle.loads(pickle.dumps(reward))(SUMMARY, example) == reward.bind(example, 100)(
        SUMMARY
    )
    for bad in (-1, len(example.sentences)):
        with pytest.raises(RelisError, match="out of range"):
            reward([bad], example)


@pytest.mark.parametrize("name", [name for name in REWARDS if name != "rouge"])
def test_only_rouge_reads_references(example, name):
    reward = make_reward(name)
    assert reward(SUMMARY, replace(example, references=())) == reward(SUMMARY, example)


def test_js_equals_scipy(example):
    kept = example.ngrams.has_content | example.ngrams.is_bigram
    distance = jensenshannon(
        counts(example, SUMMARY)[kept], counts(example, everything(example))[kept], base=2
    )
    assert make_reward("js")(SUMMARY, example) == pytest.approx(1 - distance**2)


def test_asrl_equals_scikit_learn(example):
    content = np.flatnonzero(example.ngrams.has_content & ~example.ngrams.is_bigram)

    def similarity(*texts):
        stems = [np.repeat(content, counts(example, text)[content].astype(int)) for text in texts]
        a, b = TfidfVectorizer(analyzer=list).fit_transform(stems).toarray()
        return a @ b

    relevance = sum(
        similarity([s], everything(example)) + 1 / example.positions[s] for s in SUMMARY
    )
    redundancy = sum(similarity([a], [b]) for a, b in combinations(SUMMARY, 2))
    assert make_reward("asrl")(SUMMARY, example) == pytest.approx(
        0.9 * relevance - 0.1 * redundancy
    )


def by_document(cluster):
    return np.array(
        [
            counts(cluster, np.flatnonzero(cluster.document_of == d))
            for d in range(len(cluster.documents))
        ]
    )


def test_reaper_and_icsi_equal_their_definitions(example):
    ngrams, documents, held = example.ngrams, by_document(example), counts(example, SUMMARY)
    words, bigrams = ngrams.has_content & ~ngrams.is_bigram, ngrams.has_content & ngrams.is_bigram
    recall = sum(
        np.minimum(documents, held)[:, k].sum() / documents[:, k].sum() for k in (words, bigrams)
    )
    assert make_reward("reaper")(SUMMARY, example) == pytest.approx(recall)
    frequency = (documents > 0).sum(axis=0)
    assert (
        make_reward("icsi")(SUMMARY, example)
        == frequency[bigrams & (frequency >= 3) & (held > 0)].sum()
    )


def test_summary_features_equal_their_definitions(example):
    found = SummaryFeatures(example, 100, tagger=lambda cluster: ["Senn", "Marrow"])(pad([SUMMARY]))
    features = dict(zip(FEATURE_NAMES, found[0], strict=True))
    ngrams, all_held = example.ngrams, counts(example, SUMMARY)
    entity = np.isin(np.arange(len(ngrams)), [ngrams.stems.index(s) for s in ("senn", "marrow")])
    for name, kind in (("bigram", ngrams.is_bigram), ("entity", entity)):
        held, documents = all_held[kind], by_document(example)[:, kind]
        whole, share = documents.sum(axis=0), (documents > 0).mean(axis=0)
        expected = {
            "negative JS": -(jensenshannon(held, whole) ** 2),
            "tf-idf": np.average(whole / whole.sum() * np.log1p(1 / share), weights=held),
            "document frequency": share[held > 0].mean(),
            "recall": (held > 0).mean(),
            "density": held.sum() / all_held[~ngrams.is_bigram].sum(),
            "distinct share": (held > 0).sum() / held.sum(),
        }
        assert {key: features[f"{name} {key}"] for key in expected} == pytest.approx(expected)


def test_rank_form_counts_the_summaries_that_are_no_better(tiny):
    task = Task.create(tiny, "js", words=50)
    pool = list(task.all_summaries())
    rank = RankReward("js", pool=pool).bind(tiny, 50)
    for summary in pool[::7]:
        assert rank(summary[::-1]) == sum(task.reward(y) <= task.reward(summary) for y in pool)


def test_a_pool_is_distinct_and_full(example):
    rules = Task.create(example, "js").rules
    pool = [row[row >= 0] for row in random_pool(rules, 3000, np.random.default_rng(0))]
    assert len(set(map(frozenset, pool))) == 3000
    assert not any(len(rules.legal(summary)) for summary in pool)


def test_a_longer_budget_values_repeats_more_but_still_less_than_firsts(example):
    gram, ratios = example.ngrams.stems.index("wall"), []
    for words in (10, 99, 100, 2000):
        reward = make_reward("concepts-v2").bind(example, words)
        first, second = reward.gains[reward.first_cell[gram] :][:2]
        ratios.append(second / first)
    assert ratios == sorted(ratios)
    assert ratios[1] == pytest.approx(ratios[2], rel=0.02)
    assert ratios[-1] < 1


@pytest.mark.parametrize(("name", "within"), [("concepts-v1", 1e-5), ("concepts-v2", 0.02)])
def test_copies_of_a_document_leave_the_reward_alone(example, name, within):
    texts = [document.text for document in example.documents]
    crowded, reward = Cluster.from_texts(texts + [texts[2]] * 20), make_reward(name)
    assert reward(SUMMARY, crowded) == pytest.approx(reward(SUMMARY, example), rel=within)


@pytest.mark.parametrize("name", ["reader-v2", "concepts-v2", "concepts-v1", "relis"])
def test_models_survive_saving(example, tmp_path, name):
    make_reward(name).save(tmp_path / "model")
    assert make_reward(tmp_path / "model")(SUMMARY, example) == make_reward(name)(SUMMARY, example)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (
            lambda a: a | {"header": json.dumps(json.loads(a["header"].item()) | {"version": 99})},
            "version 99",
        ),
        (lambda a: a | {"native_rough_weights_0": a["native_rough_weights_0"][:, 1:]}, "damaged"),
        (lambda a: a | {"centres": a["centres"] * np.nan}, "not finite"),
        (lambda a: a | {"table": np.array([print], object)}, "damaged"),
        (lambda a: a | {"table": a["table"][1:]}, "damaged"),
        (lambda a: {"header": a["header"]}, "damaged"),
    ],
)
def test_damaged_and_newer_models(relis, tmp_path, damage, cause):
    path = tmp_path / "model.npz"
    make_reward("concepts-v2").save(path)
    np.savez(path, **damage(dict(np.load(path))))
    assert relis("summarize", "--example", "--reward", path).failed_with(cause)


@pytest.mark.parametrize("content", [b"", b"PK\3\4cut", pickle.dumps([1]), b"{}"])
def test_other_files_are_not_models(tmp_path, content):
    (tmp_path / "model").write_bytes(content)
    with pytest.raises(RelisError, match="not a"):
        make_reward(tmp_path / "model")
