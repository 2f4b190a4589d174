import gymnasium as gym
import numpy as np
import pytest

from relis_gym import Cluster, ExtractiveSummEnv, RelisError, Request
from relis_gym.envs import ExtractiveSummCorpusEnv, Task
from relis_gym.experiments.speed.plain_replay import PlainFeatures
from relis_gym.reward_models import registry
from tests.envs.playing import CORPUS_ID
from tests.helpers import ENV_ID, FLOOD, STORY, play, run_python

FIRST_REPORT = (FLOOD / "fictional-1-flood.txt").read_text("utf-8")


@pytest.mark.parametrize(
    ("actions", "reward", "ending", "summary"),
    [
        ([3, 1, 0], 2.0, "terminated", (2, 0)),
        ([0], 0.0, "terminated", ()),
        ([1, 1], -5.0, "invalid", (0,)),
        ([1, 2, 3], -5.0, "over_length", (0, 1)),
    ],
)
def test_endings(actions, reward, ending, summary):
    env = gym.make(
        ENV_ID, cluster=Cluster.from_texts(STORY), reward=lambda y, x: len(y), words=25, penalty=-5
    )
    env.reset()
    *early, last = [env.step(action)[1:] for action in actions]
    assert early == [(0.0, False, False, {})] * len(early)
    assert last == (reward, True, False, {"summary": summary, "ending": ending})
    with pytest.raises(gym.error.ResetNeeded):
        env.step(0)


def test_observations_are_the_papers_features(example):
    summary, plain = [0, 11, 22, 12], PlainFeatures(example, 100)
    steps = play(gym.make(ENV_ID, cluster=example, observation="full"), summary)
    for size, (observation, *_) in enumerate(steps[:-1], 1):
        np.testing.assert_allclose(observation[:205], plain(summary[:size]), rtol=1e-6)
        assert set(np.flatnonzero(observation[205:])) == set(summary[:size])


def test_bind_is_called_once_and_may_return_nothing(example):
    class Prepared:
        calls = ()

        def bind(self, cluster, words):
            self.calls += ((cluster, words),)

        def __call__(self, summary, cluster):
            return len(self.calls)

    env = gym.make(ENV_ID, cluster=example, reward=Prepared(), words=70)
    assert [play(env, [0])[-1][1] for _ in range(2)] == [1, 1]


@pytest.mark.parametrize(("value", "shown"), [(np.nan, "NaN"), (np.inf, "inf"), (None, "None")])
def test_a_reward_that_is_no_number(value, shown):
    with pytest.raises(RelisError, match=f"reward returned {shown}"):
        play(gym.make(ENV_ID, reward=lambda y, x: value), [0])


def test_rendering_shows_the_draft(example):
    env = gym.make(ENV_ID, render_mode="ansi")
    play(env, [3])
    assert example.sentences[3].text in env.render()


def test_reading_the_spec_copies_no_cluster(example):
    assert gym.make(ENV_ID, cluster=example).spec.kwargs["cluster"] is example


def test_the_module_prefix_registers_the_id():
    code = f"import gymnasium; print(gymnasium.make('relis_gym:{ENV_ID}').observation_space.shape)"
    assert run_python(code) == "(205,)"


@pytest.mark.parametrize(
    "make",
    [
        ExtractiveSummEnv,
        ExtractiveSummCorpusEnv,
        lambda: gym.make(ENV_ID),
        lambda: gym.make("ExtractiveSummEnv-v0"),
        lambda: gym.make_vec(ENV_ID, 1),
        lambda: gym.make_vec(CORPUS_ID, 1),
    ],
)
def test_an_omitted_reward_stays_when_the_default_moves(make, example, monkeypatch):
    monkeypatch.setitem(registry._ALIASES, "default", "icsi")
    env = make().unwrapped
    task = env.tasks()[0] if hasattr(env, "tasks") else env.task
    assert task.reward([0, 7]) == Task.create(example, "concepts-v1").reward([0, 7])


@pytest.mark.parametrize("make", [gym.make, gym.make_vec])
@pytest.mark.parametrize("name", [ENV_ID, CORPUS_ID])
@pytest.mark.parametrize("asked", [{"query": "the wall"}, {"known": [FIRST_REPORT]}])
def test_a_question_is_refused_unless_the_reward_reads_it(make, name, asked, example, models):
    for options in ({}, {"reward": "js"}):
        with pytest.raises(RelisError, match="neither a query nor known documents: use reward="):
            make(name, **asked, **options)
    env = make(name, reward="default", **asked).unwrapped
    paid = (env.tasks()[0] if hasattr(env, "tasks") else env.task).reward([0, 7])
    assert paid == Task.create(example, "default", **asked).reward([0, 7])
    assert paid != Task.create(example, "default").reward([0, 7])


def test_the_reward_sees_the_request():
    def reward(summary, cluster):
        return len(cluster.query) + len(cluster.known)

    env = gym.make(ENV_ID, reward=reward, request=Request(query="wall", words=30), known=["Read."])
    assert play(env, [])[-1][1] == 5
    assert env.unwrapped.task.rules.budget == 30


def test_settings_beside_a_ready_task_are_pointed_out():
    with pytest.warns(UserWarning, match="ignores words"):
        ExtractiveSummEnv(task=Task.create(), words=30)


@pytest.mark.parametrize("make", [gym.make, gym.make_vec])
def test_a_penalty_above_a_legal_summary_warns_once(make, recwarn):
    env = make(ENV_ID, reward=lambda y, x: -5)
    for _ in range(2):
        env.reset()
        env.step(0 * env.action_space.sample())
    assert sum("below penalty" in str(warning.message) for warning in recwarn) == 1


def test_only_the_ordered_observation_tells_two_orders_apart():
    for observation in ("full", "ordered"):
        env = gym.make(ENV_ID, observation=observation)
        forwards, backwards = (play(env, order)[-1][0] for order in ([3, 9], [9, 3]))
        assert np.allclose(forwards, backwards) == (observation == "full")
    places = backwards[-env.unwrapped.task.n_sentences :]
    assert np.argsort(places)[-2:].tolist() == [9, 3]
