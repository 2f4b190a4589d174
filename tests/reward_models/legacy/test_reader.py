"""A model that a user trained from labels with release 0.3, to which a "greenlight" decides."""

from dataclasses import replace

import numpy as np
import pytest

from relis_gym import Cluster, RelisError, brief, summarize
from relis_gym.reward_models import make_reward
from relis_gym.reward_models.legacy.reader import (
    DECISION,
    DETAIL,
    FILLER,
    N_OUTPUTS,
    PairHeads,
    Pairs,
)
from relis_gym.tuning import Tuner
from tests.helpers import ROOT

RELEASE = ROOT / "tests" / "stored" / "release-0.3"
FILE = RELEASE / "reward-reader.npz"
# Sentences of the documents.
GREENLIGHT = 4
FIRST_COUNT = 13
SECOND_COUNT = 17


@pytest.fixture(scope="module")
def model():
    return make_reward(FILE)


@pytest.fixture(scope="module")
def club():
    return Cluster.from_paths(RELEASE / "documents")


def worth(model, cluster):
    return model.bind(cluster, 50).gains_after([])


def sure_of(model, role, *, alone=True):
    """The same vocabulary, with heads that say the same of each sentence and nothing of pairs."""
    heads = model.of_sentences
    weights = np.zeros_like(heads.weights)
    constant = weights[heads.vocabulary.n_terms]
    constant[role] = 20
    constant[N_OUTPUTS - 1] = 20 if alone else -20
    same, replaces = (np.zeros(shape) for shape in PairHeads.SHAPES)
    same[0] = replaces[0] = -20
    return replace(
        model, of_sentences=replace(heads, weights=weights), of_pairs=PairHeads(same, replaces)
    )


def test_the_heads_give_the_probabilities_of_their_release(model, club):
    expected = np.load(RELEASE / "expected-heads.npz")
    judged = model.of_sentences(club)
    np.testing.assert_allclose(judged.role, expected["role"], atol=1e-4)
    np.testing.assert_allclose(judged.alone, expected["alone"], atol=1e-4)
    first, second = np.argwhere(~np.eye(len(club.sentences), dtype=bool)).T.copy()
    same, replaces = model.of_pairs(Pairs(club, judged), first, second)
    np.testing.assert_allclose(same, expected["same"][first, second], atol=1e-4)
    np.testing.assert_allclose(replaces, expected["replaces"][first, second], atol=1e-4)


def test_it_is_saved_again_whole(model, tmp_path):
    model.save(tmp_path / "again.npz")
    np.testing.assert_equal(dict(np.load(tmp_path / "again.npz")), dict(np.load(FILE)))


def test_the_users_word_makes_a_decision(model, club):
    chances = model.item_chances(club)
    assert chances.shape == (len(club.sentences), 3)
    assert chances[[GREENLIGHT, 6, 7]].argmax(axis=1).tolist() == [0, 1, 2]
    assert GREENLIGHT in brief(club, by="minutes", reward=model)[0].indices


def test_the_sentence_heads_decide_the_scores(model, club):
    plain = worth(sure_of(model, DETAIL), club)
    assert worth(sure_of(model, DECISION), club).sum() > 1.1 * plain.sum()
    for faulty in (sure_of(model, FILLER), sure_of(model, DETAIL, alone=False)):
        np.testing.assert_allclose(worth(faulty, club), plain / 10, rtol=1e-3)


@pytest.mark.parametrize("head", ["same", "replaces"])
def test_each_pair_head_makes_one_of_two_counts_redundant(model, club, head):
    plain = sure_of(model, DETAIL)
    sure = replace(plain.of_pairs, **{head: -getattr(plain.of_pairs, head)})
    counts = [FIRST_COUNT, SECOND_COUNT]
    before = worth(plain, club)[counts]
    after = worth(replace(plain, of_pairs=sure), club)[counts]
    loser = before.argmin() if head == "same" else 0
    assert after[loser] == pytest.approx(before[loser] / 10, rel=1e-3)


def test_it_summarises_and_can_be_tuned(example):
    assert 70 < summarize(example, reward=FILE).words <= 100
    tuner = Tuner(example, reward=FILE)
    tuner.answer("a")
    assert 70 < tuner.summary().words <= 100


def test_a_single_sentence_is_its_own_summary():
    assert summarize("The mill closed on Friday.", reward=FILE).indices == (0,)


def test_another_language_is_left_to_concepts(model, example):
    french = Cluster.from_documents(example.documents, language="fr")
    assert model([0, 5], french) == make_reward("concepts-v2")([0, 5], french)


@pytest.mark.parametrize("name", ["sentences", "same", "replaces"])
def test_a_model_with_a_cut_array_is_refused(tmp_path, name):
    arrays = dict(np.load(FILE))
    np.savez(tmp_path / "model.npz", **arrays | {name: arrays[name][1:]})
    with pytest.raises(RelisError, match="damaged"):
        make_reward(tmp_path / "model.npz")
