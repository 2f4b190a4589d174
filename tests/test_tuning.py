from dataclasses import replace

import numpy as np
import pytest

from relis_gym import Cluster, RelisError, summarize
from relis_gym.envs import Task
from relis_gym.reward_models import RougeReward, WeightedSum, make_reward
from relis_gym.reward_models.preferences import Answer, SimulatedUser
from relis_gym.reward_models.preferences.posterior import Posterior
from relis_gym.tuning import Tuner
from tests.mdp.chained import with_context

MIXED = WeightedSum([(0.7, "concepts-v1"), (0.3, "reaper")])


@pytest.mark.parametrize("reward", ["concepts-v1", "reaper", MIXED], ids=str)
def test_tuning_moves_towards_the_reader(example, reward):
    utility = RougeReward().bind(replace(example, references=example.references[1:]), 100)
    tuner, user = Tuner(example, reward=reward), SimulatedUser(utility, np.random.default_rng(0))
    before = utility(tuner.summary().indices)
    for _ in range(20):
        tuner.answer(user(*(summary.indices for summary in tuner.question())))
    assert utility(tuner.summary().indices) > 1.1 * before
    assert summarize(example, reward=tuner.reward()).indices == tuner.summary().indices


@pytest.mark.parametrize("name", ["concepts-v1", "icsi"])
def test_the_scale_of_a_reward_changes_nothing(example, name):
    answers = [Answer((0, 1), (2, 3), "b"), Answer((0, 9), (12,), "a")]
    plain, scaled = (
        Posterior(Task.create(example, reward).reward, answers)
        for reward in (name, WeightedSum([(64, name)]))
    )
    assert not np.allclose(plain.mean, plain.prior.gains)
    np.testing.assert_allclose(scaled.mean, 64 * plain.mean, atol=1e-8)


@pytest.mark.parametrize("reward", ["js", "rouge", lambda y, x: len(y)])
def test_an_unsuitable_reward_is_refused_before_a_file_is_made(example, reward, tmp_path):
    with pytest.raises(RelisError, match="exactly in coverage form"):
        Tuner(example, reward=reward, save=tmp_path / "mine.json")
    assert not list(tmp_path.iterdir())


def test_every_summary_that_is_shown_obeys_the_request():
    cluster = with_context(Cluster.example(), [1, 2, 8, 14, 20])  # its own, as this changes it
    tuner = Tuner(cluster, words=70, keep=[13], drop=[0])
    for choice in "abab":
        for summary in (*tuner.question(), tuner.summary()):
            assert tuner.task.rules.check(summary.indices)
            assert (13 in summary.indices, 0 in summary.indices) == (True, False)
        tuner.answer(choice)


def test_kept_sentences_that_fill_the_budget_leave_nothing_to_ask(example):
    tuner = Tuner(example, words=int(example.lengths[0]), keep=[0])
    assert tuner.question() is None
    assert tuner.summary().indices == (0,)


def test_answers_hold_for_their_own_query(example, tmp_path, caplog):
    save, options = tmp_path / "mine.json", {"reward": "concepts-v2", "query": "The new wall?"}
    Tuner(example, save=save, **options).answer("b")
    other = Tuner(example, save=save, query="the shelter")
    other.undo()
    assert (other.answers, len(Tuner(example, save=save, query="the new wall").answers)) == ([], 1)
    assert (
        summarize(example, reward=save).utility == summarize(example, reward="concepts-v2").utility
    )
    assert "given for the query 'the new wall'" in caplog.text


def test_answers_record_their_encoder(example, tmp_path, caplog, models):
    save, query = tmp_path / "mine.json", "Describe the flood and the response"
    tuner = Tuner(example, save=save, query=query, encoder="words")
    tuner.answer("b")
    assert (
        summarize(example, reward=save, query=query, encoder="words").text == tuner.summary().text
    )
    assert not caplog.records
    assert summarize(example, reward=save, query=query).answered
    assert "given with the encoder words" in caplog.text


def test_preferences_as_the_reward_are_carried_on(example, tmp_path):
    first = Tuner(example, reward="icsi", save=tmp_path / "first.json")
    first.answer("b")
    second = Tuner(example, reward=tmp_path / "first.json", save=tmp_path / "second.json")
    assert [s.indices for s in second.question()] == [s.indices for s in first.question()]
    assert make_reward(tmp_path / "second.json").base == "icsi"
