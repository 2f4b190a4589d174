import gymnasium as gym
import numpy as np

from relis_gym.registration import ENVIRONMENTS

IDS = list(ENVIRONMENTS)
CORPUS_ID, ANSWER_ID = "relis/ExtractiveSummCorpus-v0", "relis/AnswerSumm-v0"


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


def listed(infos):
    return {key: listed(v) if isinstance(v, dict) else list(v) for key, v in infos.items()}


def assert_same_play(native, singles, steps=60):
    """Two vector environments answer mostly legal play alike, and are reset in part on the way."""
    rng = np.random.default_rng(0)
    seen = [(native.reset(seed=3), singles.reset(seed=3))]
    for step in range(steps):
        legal = native.action_masks()
        np.testing.assert_array_equal(legal, singles.unwrapped.call("action_masks"))
        np.testing.assert_array_equal(legal, native.call("action_masks"))
        assert native.call("draft") == singles.unwrapped.call("draft")
        choice = rng.random(legal.shape) + 0.05 * legal
        choice[:, 0] += rng.random(len(legal)) < 0.2
        actions = choice.argmax(axis=1)
        seen.append((native.step(actions), singles.step(actions)))
        wanted = np.arange(len(legal)) % 2 == step % 40 - 19
        if native.metadata["autoreset_mode"] is gym.vector.AutoresetMode.DISABLED:
            wanted |= seen[-1][0][2] | seen[-1][0][3]
        if wanted.any():
            seen.append([env.reset(options={"reset_mask": wanted}) for env in (native, singles)])
    for ours, theirs in seen:  # compared afterwards, which a reused buffer would not survive
        np.testing.assert_array_equal(ours[0], theirs[0], strict=True)
        np.testing.assert_allclose(ours[1:-1], theirs[1:-1], rtol=0, atol=1e-12)
        np.testing.assert_equal(listed(ours[-1]), listed(theirs[-1]))
