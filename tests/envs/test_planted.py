import gymnasium as gym
import numpy as np
import pytest
from scipy import stats

from relis_gym import RelisError
from relis_gym.agents import make_agent
from tests.helpers import best_utility, play

PLANTED_ID = "relis/PlantedSumm-v0"


@pytest.fixture(scope="module")
def instances():
    return [gym.make(PLANTED_ID, instance=instance) for instance in range(20)]


def share_of_optimum(env, summary):
    return play(env, summary)[-1][1] / env.unwrapped.optimum


def test_playing_the_planted_sentences_earns_the_optimum(instances):
    for env in instances:
        assert share_of_optimum(env, env.unwrapped.planted) == 1
        assert env.unwrapped.optimum == pytest.approx(1)


@pytest.mark.parametrize("instance", range(3))
def test_enumeration_and_the_integer_program_confirm_the_optimum(instance, instances):
    small = gym.make(PLANTED_ID, instance=instance, topics=1).unwrapped
    assert best_utility(small.task) == small.optimum
    env = instances[instance]
    assert make_agent("exact").fit(env).bound == pytest.approx(env.unwrapped.optimum)


def test_greedy_choice_is_misled(instances):
    shares = [share_of_optimum(env, make_agent("greedy").predict(env)) for env in instances]
    assert np.mean(shares) <= 0.85


def test_learning_beats_the_same_search_without_it(instances):
    learnt, unlearnt = (
        [share_of_optimum(env, agent.fit(env).predict(env)) for env in instances]
        for agent in (make_agent("td"), make_agent("td", step_up=0, step_down=0))
    )
    assert stats.ttest_rel(learnt, unlearnt, alternative="greater").pvalue < 0.01


def test_instances_follow_their_number_and_share_their_spaces(instances):
    prints = [env.unwrapped.task.cluster.fingerprint for env in instances]
    assert len(set(prints)) == len(prints)
    assert gym.make(PLANTED_ID, instance=3).unwrapped.task.cluster.fingerprint == prints[3]
    assert {(env.action_space.n, env.observation_space.shape) for env in instances} == {
        (61, (265,))
    }


def test_the_first_instance_never_changes(instances):
    """NumPy may change a distribution's stream, and the id's returns would change with it."""
    env = instances[0].unwrapped
    assert env.planted == (1, 9, 17, 31, 32, 41, 44, 47, 50)
    assert env.task.reward([0, 1, 2]) == pytest.approx(0.182496320)


def test_no_optimum_is_claimed_once_the_planted_summary_is_barred():
    with pytest.raises(RelisError, match=r"optimum is not known.*over the budget"):
        _ = gym.make(PLANTED_ID, words=50).unwrapped.optimum


@pytest.mark.parametrize("name", ["instance", "topics", "reward"])
def test_bad_arguments_are_named(name):
    with pytest.raises(RelisError, match=name):
        gym.make(PLANTED_ID, **{name: -1})
