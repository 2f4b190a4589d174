from itertools import pairwise, permutations

import numpy as np
import pytest

from relis_gym import Cluster
from relis_gym.envs import Task
from relis_gym.reward_models import WeightedSum, make_reward
from relis_gym.reward_models.relis.text_features import (
    ORDER_FEATURE_NAMES,
    TEXT_FEATURE_NAMES,
    describe,
    text_features,
)
from relis_gym.sampling import random_pool
from relis_gym.support.arrays import pad, unpad

TEXT = [
    "A ferry ran aground off Tolvik on Monday, and 40 passengers were taken ashore by lifeboat.",
    "Captain Ilse Varga, who has sailed the ferry for twenty years, blamed thick fog.",
    "The fog had hidden a new buoy, Varga said, and the harbour office had sent no warning.",
    "The office has promised to light every buoy in the sound before winter.",
]


def quality(sentences):
    cluster = Cluster.from_sentences([sentences], language="en")
    return make_reward("quality")(range(len(sentences)), cluster)


def test_the_order_as_written_beats_nearly_all_others():
    better = [order for order in permutations(TEXT) if quality(list(order)) > quality(TEXT)]
    assert len(better) <= 1
    assert quality(TEXT[::-1]) < quality(TEXT) - 0.03


@pytest.mark.parametrize(
    "last",
    [
        "The office has promised to light every buoy in the",
        "office has promised to light every buoy in the sound before winter.",
        "The office has promised &AMP; to light every buoy in the sound before winter.",
        TEXT[0].replace("Monday", "Monday night"),
    ],
)
def test_damage_and_repetition_lower_it(last):
    assert quality([*TEXT[:3], last]) < quality(TEXT)


def test_it_reads_only_its_own_sentences_at_any_budget(example):
    for words in (30, 100, 400):
        task = Task.create(example, "quality", words=words)
        pool = random_pool(task.rules, 8, np.random.default_rng(0))
        alone = [quality([example.sentences[i].text for i in unpad(row)]) for row in pool]
        assert task.reward.score(pool) == pytest.approx(alone)
        assert 0 < min(alone) <= max(alone) < 1


@pytest.mark.parametrize("text", ["渡轮周一搁浅。乘客已上岸。", "The. Of the. And.", "7"])
def test_any_text_has_a_value_and_nothing_has_none(text):
    cluster = Cluster.from_texts([text])
    assert 0 < make_reward("quality")(range(len(cluster.sentences)), cluster) < 1
    assert make_reward("quality")([], cluster) == 0


def test_features_of_order_follow_their_definitions(example):
    described, rng = describe(example), np.random.default_rng(0)
    start, item, _ = described.stems
    summaries = [rng.choice(len(example.sentences), 5, replace=False) for _ in range(20)]
    for summary, row in zip(summaries, text_features(described, pad(summaries)), strict=True):
        found = dict(zip(TEXT_FEATURE_NAMES, row, strict=True))
        stems = [set(item[start[s] : start[s + 1]]) for s in summary]

        def link(a, b, stems=stems):
            return min(sum(1 / (sum(x in s for s in stems) - 1) for x in a & b), 2) ** 0.5

        expected = {
            "links to the sentence before": [link(a, b) for a, b in pairwise(stems)],
            "links to the opening": [link(stems[0], other) for other in stems[1:]],
            "sentences with nothing given": [
                stems[i].isdisjoint(set().union(*stems[:i])) for i in range(1, 5)
            ],
        }
        for name, values in expected.items():
            assert found[name] == pytest.approx(np.mean(values))


def test_the_other_features_ignore_order(example):
    rows = text_features(describe(example), pad([(0, 12, 20, 31), (31, 0, 20, 12)]))
    changed = {TEXT_FEATURE_NAMES[j] for j in np.flatnonzero(abs(rows[0] - rows[1]) > 0.02)}
    assert changed
    assert changed <= set(ORDER_FEATURE_NAMES)


def test_saying_little_does_not_pay(example):
    task = Task.create(example, WeightedSum([(1, "concepts-v2"), (1, "quality")]))
    single = task.reward.score(np.arange(task.n_sentences, dtype=np.int32)[:, None])
    full = task.reward.score(random_pool(task.rules, 200, np.random.default_rng(0)))
    assert single.max() < full.mean()
