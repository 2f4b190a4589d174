import gymnasium as gym
import numpy as np
import pytest

pytest.importorskip("sb3_contrib")

import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import SubprocVecEnv

from relis_gym import RelisError, summarize, synthetic_cluster
from relis_gym.agents import load_agent, make_agent
from relis_gym.agents.base import POLICY
from relis_gym.agents.sb3_policy import SentenceScorer
from relis_gym.envs import Task
from relis_gym.envs.corpus_kernels import Candidates
from relis_gym.sampling import random_summaries
from relis_gym.support.pytorch import repeatable, tensor
from tests.helpers import ENV_ID, play


@pytest.fixture(autouse=True)
def one_thread():
    with repeatable(0):
        yield


@pytest.mark.parametrize("algorithm", [PPO, A2C, DQN])
def test_stock_algorithms_finish_episodes_though_they_repeat_sentences(algorithm):
    options = {"n_steps": 128} if algorithm is PPO else {}
    model = algorithm("MlpPolicy", gym.make(ENV_ID), gamma=1, seed=0, **options).learn(256)
    assert -1 in [episode["r"] for episode in model.ep_info_buffer]


@pytest.mark.filterwarnings("ignore:.*render_mode")  # SB3 always asks for pictures
def test_masks_reach_subprocesses_and_evaluation():
    envs = make_vec_env(f"relis_gym:{ENV_ID}", 2, vec_env_cls=SubprocVecEnv)
    model = MaskablePPO("MlpPolicy", envs, n_steps=64, gamma=1, seed=0).learn(128)
    returns, _ = evaluate_policy(model, envs, 20, deterministic=False, return_episode_rewards=True)
    envs.close()
    assert min(returns) >= 0


def test_stock_maskable_ppo_beats_the_99th_percentile_of_random_play(duc2004):
    env = gym.make(ENV_ID, cluster=duc2004[0])
    task = env.unwrapped.task
    bar = np.percentile(
        task.reward.score(random_summaries(task.rules, 5000, np.random.default_rng(0))), 99
    )
    model = MaskablePPO("MlpPolicy", env, gamma=1, seed=0)
    while model.num_timesteps + 2048 <= 60_000:
        model.learn(2048, reset_num_timesteps=False)
        if evaluate_policy(model, gym.make(ENV_ID, cluster=duc2004[0]), 1, warn=False)[0] > bar:
            return
    pytest.fail("the greedy policy never passed the bar")


@pytest.mark.parametrize("name", ["ppo", "a2c", "dqn", "maskable-ppo"])
def test_sb3_agents_have_the_agent_interface(name, tiny, tmp_path):
    env = gym.make(ENV_ID, cluster=tiny, words=50)
    agent = make_agent(name, steps=3000).fit(env)
    first, last = np.array_split(agent.learning_curve, 4)[::3]
    assert last.mean() > first.mean()
    assert play(env, agent.predict(env))[-1][4]["ending"] == "terminated"
    agent.save(tmp_path / "agent")
    assert load_agent(tmp_path / "agent").predict(env) == agent.predict(env)
    assert 0 < summarize(tiny, words=50, agent=make_agent(name, episodes=20)).words <= 50


def test_the_scorer_shares_its_weights_and_ignores_padding():
    rows, scorer = tensor(Candidates(Task.create()).observe((0,))), SentenceScorer()
    order = torch.randperm(len(rows))
    logits = scorer.forward_actor(rows[None])[0]
    shuffled = scorer.forward_actor(torch.cat([rows[order], 0 * rows])[None])[0]
    torch.testing.assert_close(shuffled[: len(logits)], torch.cat([logits[:1], logits[1:][order]]))


def test_a_cross_input_policy_carries_over_to_larger_unseen_clusters(tmp_path):
    corpus = [synthetic_cluster(30, seed=seed) for seed in range(8)]
    env = gym.make("relis/ExtractiveSummCorpus-v0", corpus=corpus, reward="rouge")
    make_agent("maskable-ppo", steps=5000).fit(env).save(tmp_path / "agent")
    unseen = [Task.create(synthetic_cluster(90, seed=seed), "rouge") for seed in range(10, 15)]
    learnt, random = (
        np.mean([task.reward(agent.predict(task)) for task in unseen])
        for agent in (load_agent(tmp_path / "agent"), make_agent("random"))
    )
    assert learnt > 1.3 * random


class PaysForSentence(gym.Wrapper):
    """Only starting with sentence 4 earns anything."""

    steps = 0

    def step(self, action):
        self.steps += 1
        observation, _, terminated, truncated, info = super().step(action)
        paid = info.get("summary", ())[:1] == (4,)
        return observation, float(paid), terminated, truncated, info


def test_an_sb3_agent_steps_the_users_own_wrappers(tiny, tmp_path):
    paying = PaysForSentence(gym.make(ENV_ID, cluster=tiny, words=50))
    length = gym.spaces.Box(0, 1, (1,))
    env = gym.wrappers.TransformObservation(paying, lambda seen: seen[202:203], length)
    agent = make_agent("maskable-ppo", steps=1536, copies=4, learning_rate=0.01).fit(env)
    assert paying.steps > 1536
    assert set(agent.learning_curve) == {0, 1}
    agent.save(tmp_path / "agent")
    assert agent.predict(env) == load_agent(tmp_path / "agent").predict(env)
    assert agent.predict(env)[0] == 4


@pytest.mark.parametrize("name", ["ppo", "a2c", "dqn", "maskable-ppo"])
def test_sb3_agents_obey_vector_wrappers(name, tiny):
    envs = gym.make_vec(ENV_ID, 4, cluster=tiny, words=50)
    envs = gym.wrappers.vector.TransformReward(envs, lambda rewards: 0 * rewards + 7)
    curve = make_agent(name, episodes=10).fit(envs).learning_curve
    assert (curve % 7 == 0).all()
    assert curve.min() >= 7


def test_a_cross_input_policy_obeys_a_reward_wrapper_and_refuses_what_it_could_not_keep(tiny):
    env = gym.make("relis/ExtractiveSummCorpus-v0", corpus=[tiny])
    agent = make_agent("maskable-ppo", episodes=5)
    assert agent.fit(gym.wrappers.TransformReward(env, lambda _: -3)).learning_curve.max() <= -3
    with pytest.raises(RelisError, match=r"cannot obey NormalizeObservation.*features="):
        agent.fit(gym.wrappers.NormalizeObservation(env))
    with pytest.raises(RelisError, match=r"cannot obey TimeLimit.*use maskable-ppo"):
        make_agent("ppo").fit(gym.wrappers.TimeLimit(env, 3))


def test_a_cross_input_policy_learns_from_ones_own_column(tiny):
    def marked(draft, cluster):
        return np.arange(len(cluster.sentences)) == 4

    settings = {"features": marked, "reward": lambda y, x: float(y == (4,)), "words": 50}
    name = "relis/ExtractiveSummCorpus-v0"
    agent = make_agent("maskable-ppo", steps=2048, learning_rate=0.01)
    agent.fit(gym.make_vec(name, 16, corpus=[tiny], **settings))
    assert agent.predict(gym.make(name, corpus=[synthetic_cluster(12)], **settings))[0] == 4
    with pytest.raises(RelisError, match="reads 9 columns"):
        agent.predict(Task.create(tiny))


@pytest.mark.filterwarnings("ignore:.*mini-batch")  # three copies do not fill the last one
@pytest.mark.parametrize("evaluations", [3, 40])
@pytest.mark.parametrize("wrap", [lambda env: env, gym.wrappers.RecordEpisodeStatistics])
@pytest.mark.parametrize("name", ["maskable-ppo", "ppo"])
def test_an_sb3_agent_keeps_to_its_evaluations(name, evaluations, wrap, tiny):
    calls = []
    env = gym.make(ENV_ID, cluster=tiny, reward=lambda y, x: calls.append(y) or 0.0, words=50)
    agent = make_agent(name, evaluations=evaluations).fit(wrap(env))
    agent.predict(env)
    assert 0 < len(calls) == agent.evaluations_used <= evaluations


@pytest.mark.parametrize("name", ["ppo", "a2c", "dqn"])
@pytest.mark.parametrize("wrap", [lambda env: env, gym.wrappers.RecordEpisodeStatistics])
def test_agents_without_masks_meet_the_penalty_only_on_request(name, wrap, tiny):
    env = wrap(gym.make(ENV_ID, cluster=tiny, words=50))
    assert make_agent(name, episodes=30).fit(env).learning_curve.min() >= 0
    assert make_agent(name, episodes=30, legal_actions=False).fit(env).learning_curve.min() == -1


def test_actions_that_a_wrapper_translates_are_not_replaced(tiny):
    plain = gym.make(ENV_ID, cluster=tiny, words=50)
    env = gym.wrappers.TransformAction(plain, lambda _: 1, gym.spaces.Discrete(2))
    assert set(make_agent("ppo", episodes=5).fit(env).learning_curve) == {-1}


def test_dqn_learns_from_an_observation_in_parts(tiny):
    plain = gym.make(ENV_ID, cluster=tiny, words=50)
    space = gym.spaces.Dict(seen=plain.observation_space)
    env = gym.wrappers.TransformObservation(plain, lambda seen: {"seen": seen}, space)
    assert len(make_agent("dqn", episodes=50).fit(env).learning_curve) == 50


def test_a_policy_saved_without_the_setting_plays_without_the_wrapper(tmp_path):
    task = Task.create(reward="concepts-v1")
    path = tmp_path / "agent"
    agent = make_agent("ppo", episodes=1).fit(task)
    agent.policy["action_net.bias"][1] = 100  # it always asks for the first sentence
    agent.save(path)
    assert load_agent(path).play(task)["summary"][:2] == (0, 1)
    header, arrays = POLICY.load_arrays(path)
    del header["settings"]["legal_actions"]
    POLICY.save_arrays(path, header, arrays)
    assert load_agent(path).play(task)["ending"] == "invalid"
