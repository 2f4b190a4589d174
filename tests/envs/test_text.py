import pickle
import re
import warnings
from itertools import combinations

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from relis_gym import Cluster, RelisError
from relis_gym.agents import make_agent
from relis_gym.envs import to_trl
from relis_gym.envs.prompts import named_in
from relis_gym.envs.text import HARDEST
from tests.helpers import ENV_ID

TEXT_ID = "relis/TextSumm-v0"


def listed(prompt):
    return {int(n): text for n, text in re.findall(r"^\[(\d+)\] (.*)", prompt, re.M)}


def reply(sentences):
    return ", ".join(str(sentence + 1) for sentence in sentences) or "none"


@pytest.mark.parametrize("options", [{}, {"cluster": ["Le café ferme à midi. 北京很大。"]}])
def test_gymnasiums_checker_has_no_warning(options):
    with warnings.catch_warnings(action="error"):
        check_env(gym.make(TEXT_ID, **options).unwrapped)


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("3", [3]),
        ("2, 5 and 11.", [2, 5, 11]),
        ("[4, 1]", [4, 1]),
        ("[2], [3]", [2, 3]),
        ("**Answer:** 7, 8", [7, 8]),
        ('```json\n["2"]\n```', [2]),
        ("Sentence [9] is filler, and 2019 is old.\nFinal answer: 1, 2", [1, 2]),
        ("<think>Perhaps [1]?\n4</think>\n<answer>6</answer>", [6]),
        ("[3] The toll rose to 12.", [3]),
        ("None.", []),
        ("The toll rose to 12.", None),
        ("It opens at 9:30", None),
        ("3-5", None),
        ("1.5", None),
        ("<think>1, 2", None),
        ("I cannot help with that.", None),
        ("", None),
        ("1 " * 5000 + "x", None),
    ],
    ids=range(18),
)
def test_what_a_reply_names(text, numbers):
    assert named_in(text) == (numbers and [number - 1 for number in numbers])


@pytest.mark.parametrize("options", [{}, {"readable": True, "keep": [3]}, {"sentences": 2}])
def test_a_reply_earns_what_the_same_actions_do(example, options):
    options |= {"cluster": example, "reward": "concepts-v2", "penalty": -2}
    text = gym.make(TEXT_ID, proof_seconds=0, **options)
    steps = gym.make(ENV_ID, **options)
    rng = np.random.default_rng(0)
    endings = set()
    for _ in range(200):
        named = rng.choice(np.arange(4, len(example.sentences)), rng.integers(9)).tolist()
        steps.reset()
        for action in [*(sentence + 1 for sentence in named), 0]:
            _, expected, is_over, _, last = steps.step(action)
            if is_over:
                break
        text.reset()
        assert text.step(reply(named))[1:] == (expected, True, False, last)
        endings.add(last["ending"])
    assert endings == {"terminated", "over_length", "invalid"}


@pytest.mark.parametrize(
    ("text", "ending"), [("0", "invalid"), ("99", "invalid"), ("Hm", "unreadable")]
)
def test_a_reply_that_names_no_sentence_gets_the_penalty(text, ending):
    env = gym.make(TEXT_ID)
    env.reset(seed=0)
    _, reward, _, _, info = env.step(text)
    assert (reward, info["ending"], info["share_of_optimum"]) == (-1, ending, 0)


@pytest.mark.parametrize("difficulty", [1, 2, 3])
@pytest.mark.parametrize("seed", range(3))
def test_the_reward_of_a_generated_instance_can_be_read_in_its_prompt(difficulty, seed):
    env = gym.make(TEXT_ID, difficulty=difficulty)
    texts = listed(env.reset(seed=seed)[0])
    facts = {n: set(re.findall(r"the \w+ is \w+", text.lower())) for n, text in texts.items()}
    everything = set().union(*facts.values())
    shares = []
    for numbers in combinations(texts, difficulty):
        shares.append(len(set().union(*map(facts.get, numbers))) / len(everything))
        assert env.unwrapped.task.reward([n - 1 for n in numbers]) == pytest.approx(shares[-1])
    assert max(shares) == 1 > min(shares)
    assert env.step("1")[4]["optimum"] == pytest.approx(1)


def test_greedy_choice_fails_more_often_as_the_difficulty_grows():
    def solved(difficulty):
        env = gym.make(TEXT_ID, difficulty=difficulty).unwrapped
        tasks = [env.problem(number).task for number in range(20)]
        return sum(t.reward(make_agent("greedy").fit(t).predict(t)) > 0.999 for t in tasks)

    assert solved(1) == 20 > solved(5) > solved(HARDEST)


def test_the_share_of_the_optimum_agrees_with_brute_force(tiny):
    env = gym.make(TEXT_ID, cluster=tiny, words=50)
    task = env.unwrapped.task
    best = max(task.all_summaries(), key=task.reward)
    env.reset()
    assert env.step(reply(best))[4]["share_of_optimum"] == pytest.approx(1)
    env.reset()
    share = env.step(reply(best[:1]))[4]["share_of_optimum"]
    assert share == pytest.approx(task.reward(best[:1]) / task.reward(best))


def test_a_reward_of_ones_own_has_no_proven_optimum(tiny):
    env = gym.make(TEXT_ID, cluster=tiny, reward=lambda summary, cluster: len(summary))
    env.reset()
    assert env.step("2, 1")[1:] == (2, True, False, {"summary": (1, 0), "ending": "terminated"})


def test_the_prompt_has_the_sentences_the_budget_and_the_question():
    rows = [
        {
            "id": "mill",
            "documents": ["The mill closed in May. It had nine staff."],
            "query": "When?",
        }
    ]
    prompt, info = gym.make(TEXT_ID, corpus=iter(rows), words=6).reset()
    assert listed(prompt) == {
        1: "The mill closed in May. (5 words)",
        2: "It had nine staff. (4 words)",
    }
    assert "Question: When?" in prompt
    assert "at most 6 words" in prompt
    assert info == {"cluster": "mill"}


def test_copies_and_vectors_draw_the_same_prompts():
    env = gym.make(TEXT_ID)
    first, _ = env.reset(seed=4)
    assert pickle.loads(pickle.dumps(env)).reset()[0] == env.reset()[0] != first
    envs = gym.make_vec(TEXT_ID, 2)
    assert envs.reset(seed=4)[0][0] == first
    assert envs.step(("1", "what?"))[1][1] == -1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"difficulty": 0}, "difficulty"),
        ({"difficulty": HARDEST + 1}, "from 1 to"),
        ({"difficulty": 2, "cluster": Cluster.example()}, "only one of"),
        ({"proof_seconds": -1}, "proof_seconds"),
    ],
)
def test_bad_arguments(options, cause):
    with pytest.raises(RelisError, match=cause):
        gym.make(TEXT_ID, **options)


def test_trl_gets_the_prompts_and_rewards_of_the_environment():
    pytest.importorskip("trl")
    env = gym.make(TEXT_ID, difficulty=2)
    dataset, reward = to_trl(env, range(5, 9))
    rows = dataset[:]
    replies = ["1, 2", "3", "1, 2, 3", "Sorry"]
    chats = [[{"role": "assistant", "content": text}] for text in replies]
    paid = reward(prompts=rows["prompt"], completions=chats, cluster=rows["cluster"])
    for row, text, amount in zip(dataset, replies, paid, strict=True):
        assert env.reset(options=row)[0] == row["prompt"][0]["content"]
        assert env.step(text)[1] == amount
    assert paid[2:] == [-1, -1]


def test_a_hugging_face_data_set_is_a_corpus():
    datasets = pytest.importorskip("datasets")
    rows = {"article": ["The mill closed. Nine lost work."], "highlights": ["The mill closed."]}
    env = gym.make(TEXT_ID, corpus=datasets.Dataset.from_dict(rows), reward="rouge")
    env.reset()
    whole = env.step("1")[1]
    env.reset()
    assert whole > env.step("2")[1] == 0
