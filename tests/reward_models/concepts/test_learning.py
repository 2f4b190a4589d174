from dataclasses import replace

import numpy as np
import pytest

from relis_gym import Cluster, synthetic_cluster
from relis_gym.mdp.rules import make_rules
from relis_gym.reward_models import make_reward
from relis_gym.reward_models.concepts.examples import (
    Evidence,
    Example,
    plain_examples,
    sources_of,
    varied,
)
from relis_gym.reward_models.concepts.grams import Poolable, window_means
from relis_gym.reward_models.concepts.training import RankedPool, shifted
from relis_gym.sampling import random_summaries


@pytest.fixture(scope="module")
def examples():
    return plain_examples(
        [synthetic_cluster(40, documents=5, seed=seed) for seed in range(10)], None
    )


def test_an_example_reads_nothing_of_its_own_references(examples):
    changed = [replace(examples[0], references=examples[1].references), *examples[1:]]
    before, after = (Evidence(part, np.random.default_rng(0)) for part in (examples, changed))
    own = [evidence.entries(examples[0]).measures for evidence in (before, after)]
    np.testing.assert_array_equal(*own)
    assert (before.lexicon().table != after.lexicon().table).any()


def test_clusters_that_share_a_document_are_one_source(examples):
    a, b, c = (each.cluster for each in examples[:3])
    first, second, update, third = sources_of([a, b, b.asked(known=a), c])
    assert first == second == update != third


def test_variations_pose_other_requests_about_the_same_source(examples):
    rng = np.random.default_rng(0)
    made = [variation for each in examples for variation in varied(each, examples, rng)]
    assert any(x.cluster.known for x in made)
    assert any(x.cluster.query and len(x.cluster.documents) > 5 for x in made)
    assert any(len(x.cluster.documents) == 1 for x in made)
    assert len({x.words for x in made}) > 5
    for x in made:
        assert any(
            any(text[:30] in r for r in examples[x.source].references) for text in x.references
        )


def test_fine_tuning_computes_the_values_of_the_model_that_it_gives(example):
    model, rng = make_reward("concepts-v2"), np.random.default_rng(0)
    pool = random_summaries(make_rules(example, 100), 20, rng)
    each, features = Example(example, example.references, 100, 0), model.features(example, 100)
    ranked = RankedPool.of(model, each, features, lambda *_: (pool, np.zeros(len(pool))))
    # A shift downwards, since a share stops at 1.
    for delta in (np.zeros(ranked.hidden.shape[1]), -rng.random(ranked.hidden.shape[1]) / 20):
        expected = shifted(model, delta).bind(example, 100).score(pool)
        np.testing.assert_allclose(ranked.utilities(delta), expected, rtol=0.02)
    assert (ranked.utilities(delta) < 0.95 * ranked.utilities(0 * delta)).all()


@pytest.mark.parametrize("name", ["concepts-v1", "concepts-v2"])
def test_other_languages_are_scored_without_the_lexicon(example, name):
    model, counts = make_reward(name), "sums" if name == "concepts-v1" else "table"
    blank = replace(model.lexicon, **{counts: np.zeros_like(getattr(model.lexicon, counts))})
    forgetful = replace(model, lexicon=blank)
    french = Cluster.from_documents(example.documents, language="fr")
    assert forgetful([0, 11], french) == model([0, 11], french) > 0
    assert forgetful([0, 11], example) != model([0, 11], example)


def test_pooling_equals_a_dense_product(example):
    bags, size = example.ngrams.bags, len(example.ngrams)
    dense = np.zeros((bags.n_rows, size))
    dense[bags.row, bags.item] = bags.uses
    values, rows = np.random.default_rng(0).normal(size=size), np.array([5, 0, 9])
    total, most = Poolable({"x": values}).over(bags, rows)
    np.testing.assert_allclose(total["x"], dense[rows] @ values, atol=1e-4)
    np.testing.assert_allclose(most["x"], ((dense[rows] > 0) * values).max(axis=1), rtol=1e-6)


def test_windows_stay_within_a_document():
    first, end = np.array([0, 0, 0, 3, 3]), np.array([3, 3, 3, 5, 5])
    means = window_means(np.array([1.0, 2, 4, 8, 16]), first, end, 1, 1)
    assert means.tolist() == [1, 2.5, 1, 8, 4]
