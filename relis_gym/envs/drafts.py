"""The dynamics that the environments share."""

import operator
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded

from relis_gym.mdp.rules import ADDED, ENDINGS, TERMINATE, TERMINATED, Rules, judge
from relis_gym.mdp.state_features import EXTRAS, LENGTH, POSITION, StateFeatures, extend
from relis_gym.mdp.task import Task
from relis_gym.support.arrays import PADDING, Floats, Ints
from relis_gym.support.errors import RelisError, check_choice
from relis_gym.support.jit import lean_kernel
from relis_gym.text.display import printable

OBSERVATIONS = ("paper", "full")


class Drafts(NamedTuple):
    """The state of a batch of episodes, one to a row."""

    chosen: Ints  # (episodes, most sentences) padded
    held: Ints  # (episodes, frequent bigrams)
    observed: Floats  # (episodes, observation size)


def make_drafts(task: Task, features: StateFeatures, space: spaces.Box, n: int) -> Drafts:
    held = np.zeros((n, features.n), np.int8)
    return Drafts(task.rules.empty_drafts(n), held, np.zeros((n, *space.shape), np.float32))


def observation_space(task: Task, features: StateFeatures, observation: str) -> spaces.Box:
    check_choice("observation", observation, OBSERVATIONS)
    high = np.ones(features.size + task.n_sentences * (observation == "full"), np.float32)
    high[features.n + POSITION] = task.rules.most_sentences
    return spaces.Box(np.zeros_like(high), high)


def bad_action(action: Any, n_actions: int) -> RelisError:
    return RelisError(
        f"action {action!r} is out of range: 0 terminates, "
        f"and the whole numbers 1 to {n_actions - 1} add a sentence"
    )


def checked_action(action: Any, n_actions: int, playing: bool) -> int:
    try:
        index = operator.index(action)
    except TypeError:
        index = -1
    if not 0 <= index < n_actions:
        raise bad_action(action, n_actions)
    if not playing:
        raise ResetNeeded("no episode is running: call reset() first")
    return index


def last_step(task: Task, draft: tuple[int, ...], outcome: int) -> tuple[float, dict[str, Any]]:
    """The reward and the info that end an episode."""
    reward = task.reward.score_one(draft) if outcome == TERMINATED else task.penalty
    return reward, {"summary": draft, "ending": ENDINGS[outcome]}


def render(task: Task, draft: tuple[int, ...], mode: str | None) -> str | None:
    sentences = task.cluster.sentences
    words = task.cluster.lengths[list(draft)].sum()
    lines = [f"[{index}] {printable(sentences[index].text)}" for index in draft]
    text = "\n".join([f"Draft: {len(draft)} sentences, {words} words", *lines, ""])
    if mode == "human":
        print(text)
    return text if mode == "ansi" else None


@lean_kernel
def advance(
    rules: Rules, features: StateFeatures, chosen: Ints, held: Ints, observed: Floats, action: int
) -> int:
    """Apply an action to one episode's rows, and return what it led to."""
    if action == TERMINATE:
        return TERMINATED
    sentence = action - 1
    outcome = judge(rules, chosen, sentence)
    if outcome == ADDED:
        size = 0
        while chosen[size] != PADDING:
            size += 1
        chosen[size] = sentence
        extend(features, observed, held, sentence)
        # Rounding must not carry a full draft's length outside the observation space.
        observed[features.n + LENGTH] = min(observed[features.n + LENGTH], 1)
        if len(observed) > features.n + EXTRAS:
            observed[features.n + EXTRAS + sentence] = 1
    return outcome


@lean_kernel
def clear(chosen: Ints, held: Ints, observed: Floats) -> None:
    chosen.fill(PADDING)
    held.fill(0)
    observed.fill(0)
