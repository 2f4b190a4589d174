from itertools import combinations

import numpy as np
import pytest

from relis_gym import Cluster, RelisError, summarize, synthetic_cluster
from relis_gym.envs import Task
from relis_gym.mdp.rules import ADDED, judge
from relis_gym.sampling import random_summaries
from relis_gym.support.arrays import unpad
from relis_gym.task import PenaltyWatch
from tests.mdp.chained import chained_task, legal_sets, with_context


def passes(rules, summary):
    try:
        rules.check(summary)
    except RelisError:
        return False
    return True


@pytest.mark.parametrize("seed", range(12))
def test_every_view_of_the_rules_agrees_with_brute_force(seed):
    task = chained_task(seed)
    rules, legal = task.rules, legal_sets(task)
    assert set(task.request.keep) <= set(rules.kept)
    assert sorted(tuple(sorted(y)) for y in task.all_summaries()) == sorted(legal)
    assert set(rules.usable) == {s for y in legal for s in y}
    assert rules.most_sentences >= max(map(len, legal))
    small = [y for size in range(5) for y in combinations(range(11), size)]
    assert {y for y in small if passes(rules, y)} == legal & set(small)
    for y in legal:
        addable = [s for s in range(11) if s not in y and tuple(sorted((*y, s))) in legal]
        judged = [s for s in range(11) if judge(rules, np.array(y, np.int32), s) == ADDED]
        assert task.legal(y).tolist() == judged == addable
    rng = np.random.default_rng(seed)
    drawn = [*map(unpad, random_summaries(rules, 30, rng)), rules.in_order(rng.permutation(11))]
    assert {tuple(sorted(y)) for y in drawn} <= legal


@pytest.mark.parametrize("seed", range(6))
def test_restricted_rules_allow_the_legal_sets_of_their_sentences(seed):
    task = chained_task(seed)
    some = np.union1d(task.rules.kept, np.random.default_rng(seed).permutation(11)[:8])
    rules = task.rules.restricted(some)
    subsets = (y for size in range(len(some) + 1) for y in combinations(range(len(some)), size))
    allowed = {tuple(some[list(y)]) for y in subsets if passes(rules, y)}
    assert allowed == {y for y in legal_sets(task) if set(y) <= set(some)}


@pytest.fixture
def chain():
    """Sentences 1 and 2 depend on sentence 0."""
    lines = [sentence.text for sentence in synthetic_cluster(6, seed=1).sentences]
    return with_context(Cluster.from_texts("\n\n".join(lines), language="en"), [1, 2])


def test_where_order_matters_a_sentence_directly_follows_what_it_needs(chain):
    ordered = Task.create(chain, lambda y, x: len(y), words=200, readable=True)
    free = Task.create(chain, "icsi", words=200, readable=True)
    assert 1 in free.legal([0, 4])
    assert 1 not in ordered.legal([0, 4])
    assert 1 in ordered.legal([4, 0])
    assert judge(ordered.rules, np.array([0, 4], np.int32), 1) != ADDED
    with pytest.raises(RelisError, match="directly after sentence 0"):
        ordered.rules.check([0, 4, 1])
    assert ordered.rules.runs([2, 0, 4, 1]) == [[0, 1, 2], [4]]


def test_keeping_brings_what_is_needed_if_it_can(chain):
    def kept(**asked):
        return Task.create(chain, "icsi", readable=True, keep=[2], **asked).rules.kept.tolist()

    assert kept() == [0, 1, 2]
    assert kept(drop=[0]) == [2]
    assert kept(words=int(chain.lengths[:3].sum()) - 1) == [2]


def test_dropping_bars_the_dependants(chain):
    assert Task.create(chain, "icsi", readable=True, drop=[0]).rules.usable.tolist() == [3, 4, 5]


def test_keep_and_drop_apply_to_copies_of_the_text():
    line = "The ferry sailed again on Monday morning."
    texts = [f"{line} Harbour dues will rise by a tenth next year.", line]
    assert sorted(summarize(texts, keep=[2]).indices) == [1, 2]
    assert summarize(texts, drop=[2]).indices == (1,)
    assert 2 in summarize(texts, keep=[2], readable=False).indices


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({"keep": [9]}, "index 9 in keep is out of range 0..8"),
        ({"drop": [-1]}, "index -1 in drop is out of range"),
        ({"keep": range(9), "words": 50}, r"keep asks for \d+ words, over the budget of 50"),
        ({"keep": [0, 1], "sentences": 1}, "keep asks for 2 sentences"),
        ({"drop": range(9)}, "every sentence is in drop"),
        ({"keep": [1], "drop": [1]}, "both keep and drop"),
        ({"wrods": 50}, "unknown option 'wrods'"),
        ({"request": {"words": 5}}, "must be a Request"),
    ],
)
def test_an_impossible_request_names_its_cause(tiny, asked, cause):
    with pytest.raises(RelisError, match=cause):
        summarize(tiny, **asked)


def test_a_penalty_above_a_legal_summary_is_reported_once(recwarn):
    watch = PenaltyWatch(-1.0)
    watch.see(-1.0)
    assert not recwarn
    watch.see(-4.5)
    watch.see(-4.0)
    assert ["pass a penalty below" in str(warning.message) for warning in recwarn] == [True]
