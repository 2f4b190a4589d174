"""Episodes as a Minari data set, for offline RL."""

import json
import warnings
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

from relis_gym.envs.wrappers import masks_of
from relis_gym.support import extras
from relis_gym.support.arrays import Bools
from relis_gym.support.errors import RelisError, check_count

Policy = Callable[[Any, Bools], Any]


def to_minari(
    env: gym.Env[Any, Any],
    dataset_id: str,
    policy: Policy | None = None,
    *,
    episodes: int = 100,
    seed: int = 0,
    **metadata: Any,
) -> Any:
    """Play `policy(observation, mask)`, or else at random, and store a new local data set.

    Episode i is reset with `seed + i`. Its infos hold the `action_mask` of every observation.
    `metadata`, such as `author`, goes to `minari.create_dataset_from_buffers`.
    """
    extras.require("minari", "to_minari")
    import minari

    check_count("episodes", episodes)
    if not isinstance(env, gym.Env):
        raise RelisError(f"to_minari plays a single environment, not {type(env).__name__}")
    rng = np.random.default_rng(seed)
    act = policy or (lambda _, mask: rng.choice(np.flatnonzero(mask)))
    played = [_play(env, act, seed + number) for number in range(episodes)]
    buffers = [minari.data_collector.EpisodeBuffer(**episode) for episode in played]
    spaces: dict[str, Any] = {
        "observation_space": env.observation_space,
        "action_space": env.action_space,
    }
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* is (set to )?None")  # one for each optional detail
        try:
            return minari.create_dataset_from_buffers(
                dataset_id, buffers, env if _can_be_rebuilt(env) else None, **spaces, **metadata
            )
        except ValueError as error:
            raise RelisError(f"cannot store the data set {dataset_id}: {error}") from error


def _play(env: gym.Env[Any, Any], act: Policy, seed: int) -> dict[str, Any]:
    observation, _ = env.reset(seed=seed)
    observations = [observation]
    masks = [masks_of(env)]
    steps = []
    ended = False
    while not ended:
        action = int(act(observation, masks[-1]))
        observation, reward, terminated, truncated, _ = env.step(action)
        observations.append(observation)
        masks.append(masks_of(env))
        steps.append((action, reward, terminated, truncated))
        ended = terminated or truncated
    names = "actions", "rewards", "terminations", "truncations"
    episode = dict(zip(names, map(list, zip(*steps, strict=True)), strict=True))
    infos = {"action_mask": np.array(masks)}
    return {**episode, "observations": observations, "infos": infos, "seed": seed}


def _can_be_rebuilt(env: gym.Env[Any, Any]) -> bool:
    """Minari keeps an environment's arguments as JSON, and would spell out a cluster's text."""
    if env.spec is None:
        return False
    try:
        json.dumps([env.spec.kwargs, [wrapper.kwargs for wrapper in env.spec.additional_wrappers]])
    except TypeError:
        return False
    return True
