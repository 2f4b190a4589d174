import gymnasium as gym
import numpy as np
import pytest

from relis_gym import Cluster, RelisError, synthetic_cluster
from relis_gym.envs.corpus_kernels import COLUMNS
from relis_gym.reward_models import Coverage, Reward, make_reward
from tests.envs.playing import CORPUS_ID, assert_same_play
from tests.helpers import ENV_ID
from tests.mdp.chained import with_context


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


def test_each_cluster_has_its_own_query_known_documents_and_budget(example, tiny):
    def reward(summary, cluster):
        return len(cluster.query or "") + len(cluster.known)

    corpus = [example.asked(query="wall", budget=30), tiny.asked(known=["Read."], budget=70)]
    for make in (gym.make, gym.make_vec):
        tasks = make(CORPUS_ID, corpus=corpus, reward=reward).unwrapped.tasks()
        assert [(task.rules.budget, task.reward([])) for task in tasks] == [(30, 4), (70, 1)]
        tasks = make(CORPUS_ID, corpus=corpus, reward=reward, words=50, query="a").unwrapped.tasks()
        assert [(task.rules.budget, task.reward([])) for task in tasks] == [(50, 1), (50, 2)]
    with pytest.raises(RelisError, match="neither a query"):
        gym.make(CORPUS_ID, corpus=[tiny, *corpus])
    with pytest.raises(RelisError, match="neither a query"):
        gym.make(CORPUS_ID, corpus=[tiny]).reset(options={"cluster": corpus[1]})


@pytest.mark.parametrize("reward", ["default", lambda y, x: float(np.dot(y, range(len(y))))])
def test_the_vector_form_obeys_each_clusters_own_rules_and_reward(example, reward):
    corpus = [
        with_context(synthetic_cluster(12), [1, 2, 5, 11]),
        example.asked(budget=40),
        Cluster.from_texts("It is what it is, and so it was."),
    ]
    options = {"corpus": corpus, "reward": reward}
    native, singles = (
        gym.make_vec(CORPUS_ID, 8, mode, readable=True, max_sentences=60, **options)
        for mode in ("vector_entry_point", "sync")
    )
    assert_same_play(native, singles, steps=150)


def test_some_copies_take_a_cluster_from_outside_the_corpus_while_the_rest_play_on(example, tiny):
    seen = []
    for mode in ("vector_entry_point", "sync"):
        envs = gym.make_vec(CORPUS_ID, 2, mode, corpus=[tiny], max_sentences=60)
        envs.reset(seed=0, options={"cluster": 0})
        envs.step([1, 1])
        _, infos = envs.reset(options={"cluster": example, "reset_mask": np.array([False, True])})
        assert infos["cluster"].tolist() == [None, "example"]
        seen.append([envs.step(actions)[:3] for actions in ([2, 30], [0, 0], [0, 0])])
        assert envs.call("cluster") == (tiny, tiny)
    np.testing.assert_equal(*seen)


def own_columns(draft, cluster):
    return np.column_stack([-cluster.lengths, np.full(len(cluster.sentences), len(draft))])


def test_own_columns_follow_the_built_in_ones_in_both_forms(example, tiny):
    env = gym.make(CORPUS_ID, corpus=[tiny, example], features=own_columns)
    plain = gym.make(CORPUS_ID, corpus=[tiny, example])
    for each in (env, plain):
        each.reset(options={"cluster": 0})
    observation = env.step(1)[0]
    assert observation in env.observation_space
    rows = observation.reshape(-1, len(COLUMNS) + 2)
    np.testing.assert_array_equal(rows[:, :-2].ravel(), plain.step(1)[0])
    assert rows[:9, -2:].tolist() == [[-words, 1] for words in tiny.lengths]
    assert not rows[9:].any()
    assert_same_play(
        *(
            gym.make_vec(CORPUS_ID, 3, mode, corpus=[tiny, example], features=own_columns)
            for mode in ("vector_entry_point", "sync")
        )
    )


@pytest.mark.parametrize(
    ("features", "cause"),
    [
        ("lengths", "must be a function"),
        (lambda draft, cluster: [1.0], "each of the 9 sentences"),
        (lambda draft, cluster: cluster.lengths * np.nan, "finite number"),
        (lambda draft, cluster: np.ones((9, 1 + len(draft))), "1 columns at first, then 2"),
    ],
)
def test_bad_features_are_named(features, cause, tiny):
    def play():
        env = gym.make(CORPUS_ID, corpus=[tiny], features=features)
        env.reset()
        env.step(1)

    with pytest.raises(RelisError, match=cause):
        play()


@pytest.mark.parametrize("name", [CORPUS_ID, ENV_ID])
def test_the_vector_forms_charge_a_tables_costs(name):
    class Charging(Reward):
        def bind(self, cluster, words):
            free = make_reward("reaper").bind(cluster, words)
            return Coverage(free.bags, free.depth, free.gains, cluster.lengths / 1000)

    modes = "vector_entry_point", "sync"
    assert_same_play(*(gym.make_vec(name, 4, mode, reward=Charging()) for mode in modes))
