import pickle
import warnings
from copy import deepcopy

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode

from relis_gym import Cluster, RelisError
from relis_gym.envs import DenseReward
from relis_gym.envs.candidates import COLUMNS
from relis_gym.experiments.speed.plain_replay import PlainFeatures
from tests.helpers import ENV_ID, STORY, play, run_python

IDS = [name for name in gym.registry if name.startswith("relis/")]
CORPUS_ID = "relis/ExtractiveSummCorpus-v0"


def masks(env):
    return env.get_wrapper_attr("action_masks")()


def rollout(env, seed, steps=60):
    """Mostly legal play, over several episodes."""
    rng, seen = np.random.default_rng(seed), []
    for _ in range(steps):
        legal = np.flatnonzero(masks(env)) if rng.random() < 0.9 else env.action_space.n
        seen.append(env.step(rng.choice(legal)))
        assert seen[-1][0] in env.observation_space
        if seen[-1][2]:
            seen.append(env.reset())
    return seen


@pytest.mark.parametrize("name", IDS)
def test_gymnasiums_checker_has_no_warning(name):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(gym.make(name).unwrapped)


@pytest.mark.parametrize("name", IDS)
def test_sb3s_checker_has_no_warning(name):
    checker = pytest.importorskip("stable_baselines3.common.env_checker")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        checker.check_env(gym.make(name))


@pytest.mark.parametrize("name", IDS)
def test_whole_episodes_are_deterministic(name):
    first, second = gym.make(name), gym.make(name)
    assert data_equivalence(first.reset(seed=1), second.reset(seed=1), exact=True)
    assert data_equivalence(rollout(first, 0), rollout(second, 0), exact=True)


@pytest.mark.parametrize("name", IDS)
@pytest.mark.parametrize("clone", [deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_keeps_the_episode_and_the_random_state(name, clone):
    env = gym.make(name)
    env.reset(seed=1)
    env.step(2)
    copy = clone(env)
    assert copy.unwrapped.draft == (1,)
    assert data_equivalence(rollout(env, 0), rollout(copy, 0), exact=True)


@pytest.mark.parametrize("name", IDS)
@pytest.mark.parametrize("readable", [False, True])
def test_masks_say_exactly_which_actions_avoid_the_penalty(name, readable):
    env, rng = gym.make(name, readable=readable).unwrapped, np.random.default_rng(0)
    env.reset(seed=0)
    while True:
        mask = env.action_masks()
        assert mask.tolist() == [deepcopy(env).step(a)[1] != -1 for a in range(len(mask))]
        if mask.sum() == 1:
            break
        env.step(rng.choice(np.flatnonzero(mask)[1:]))
    env.step(0)
    assert env.action_masks().any()


@pytest.mark.parametrize("name", IDS)
def test_dense_returns_equal_sparse_ones(name):
    sparse, dense = gym.make(name), DenseReward(gym.make(name))
    for env in (sparse, dense):
        env.reset(seed=0)
    pairs = [
        (a, b)
        for a, b in zip(rollout(sparse, 0, 200), rollout(dense, 0, 200), strict=True)
        if len(a) == 5
    ]
    owed = np.cumsum([a[1] - b[1] for a, b in pairs])
    ends = np.array([a[2] for a, _ in pairs])
    assert {a[4].get("ending") for a, _ in pairs} > {None, "terminated"}
    np.testing.assert_allclose(owed[ends], 0, atol=1e-9)
    assert (owed[~ends] < 0).all()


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


@pytest.mark.parametrize("name", IDS)
@pytest.mark.parametrize("action", [-1, 10**6, 1.5, None])
def test_an_action_out_of_range(name, action):
    env = gym.make(name).unwrapped
    env.reset()
    with pytest.raises(RelisError, match="out of range"):
        env.step(action)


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


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
@pytest.mark.parametrize(
    "options",
    [{}, {"reward": lambda y, x: sum(y), "observation": "full", "readable": True, "words": 40}],
)
def test_the_vector_environment_follows_the_single_one(mode, options):
    native = gym.make_vec(ENV_ID, 8, autoreset_mode=mode, **options)
    singles = gym.make_vec(ENV_ID, 8, "sync", {"autoreset_mode": mode}, **options)
    rng = np.random.default_rng(0)
    seen = [(native.reset(seed=0), singles.reset(seed=0))]
    for _ in range(100):
        legal = native.action_masks()
        np.testing.assert_array_equal(legal, singles.call("action_masks"))
        actions = (rng.random(legal.shape) + 0.05 * legal).argmax(axis=1)
        seen.append((native.step(actions), singles.step(actions)))
    for ours, theirs in seen:  # compared afterwards, which a reused buffer would not survive
        np.testing.assert_equal(ours[:-1], theirs[:-1])
        np.testing.assert_equal(listed(ours[-1]), listed(theirs[-1]))


def listed(infos):
    return {key: listed(v) if isinstance(v, dict) else list(v) for key, v in infos.items()}


@pytest.mark.parametrize("actions", [[0], [0, -1], [0, 10**6], [0.0, 1.0]])
def test_the_vector_environment_checks_actions(actions):
    env = gym.make_vec(ENV_ID, 2)
    env.reset()
    with pytest.raises(RelisError, match="action"):
        env.step(actions)


def test_the_corpus_observation_ignores_references_and_pads(example, tiny):
    other = Cluster.from_documents(example.documents, ["Otters and herons came back."])
    env = gym.make(CORPUS_ID, corpus=[example, tiny], reward="rouge")
    seen = []
    for cluster in (0, other):
        env.reset(options={"cluster": cluster})
        seen.append((env.step(1)[0], env.step(0)[1]))
    np.testing.assert_array_equal(seen[0][0], seen[1][0])
    assert seen[0][1] != seen[1][1]
    rows = env.reset(options={"cluster": 1})[0].reshape(-1, len(COLUMNS))
    assert rows[:9].any(axis=1).all()
    assert not rows[9:].any()
    assert env.step(10)[4]["ending"] == "invalid"
    assert {env.reset(seed=seed)[1]["cluster"] for seed in range(9)} == {example.id, tiny.id}
    with pytest.raises(RelisError, match="max_sentences"):
        gym.make(CORPUS_ID, corpus=[tiny]).reset(options={"cluster": example})
