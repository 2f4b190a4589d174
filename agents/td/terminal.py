"""TD(λ) for a reward that can only score a finished summary: play, score once, update.

With x = left / budget, and θ split into w, a and b:

    V(y, left)  = sum of w[s] over s in y  +  a · (1, x, x²)     while the episode goes on
    V(y, ended) = sum of w[s] over s in y  +  b · (1, x, x²)
"""

import numpy as np

from relis_gym.agents.exploration import boltzmann, standardiser
from relis_gym.mdp.rules import TERMINATE, Rules, fill_mask
from relis_gym.mdp.task import Task
from relis_gym.support.arrays import Floats, Ints, unpad
from relis_gym.support.jit import kernel

_GOING_ON, _ENDED = -6, -3  # where a and b start in θ
_STEP = 0.3
_TEMPERATURE_UNIT = 4.5  # the unit of temperature, in standard deviations of random summaries
_CLIP = 8.0  # of such deviations; an empty summary's score would swamp the rest


def size(task: Task) -> int:
    return task.n_sentences + 6


@kernel
def _budget_term(theta: Floats, at: int, x: float) -> float:
    return theta[at] + theta[at + 1] * x + theta[at + 2] * x * x


@kernel
def _play(rules: Rules, theta: Floats, temperature: float, uniforms: Floats, draft: Ints) -> None:
    mask, values = np.empty(len(rules.cost), np.bool_), np.empty(len(rules.cost) + 1)
    left = rules.budget - rules.cost[rules.kept].sum()
    for step in range(len(rules.kept), len(draft)):
        fill_mask(rules, draft, mask)
        values[TERMINATE] = _budget_term(theta, _ENDED, left / rules.budget)
        for s in range(len(mask)):
            x = (left - rules.cost[s]) / rules.budget
            values[s + 1] = theta[s] + _budget_term(theta, _GOING_ON, x) if mask[s] else -np.inf
        action = boltzmann(values, temperature, uniforms[step])
        if action <= TERMINATE:
            return
        draft[step] = action - 1
        left -= rules.cost[action - 1]


@kernel
def _update(rules: Rules, theta: Floats, draft: Ints, reward: float, trace_decay: float) -> None:
    """From the end backwards, move each afterstate's value towards its λ-return."""
    target = reward
    for t in range(len(draft) + 1, 0, -1):
        taken, at = draft[:t], _ENDED if t > len(draft) else _GOING_ON
        x = 1 - rules.cost[taken].sum() / rules.budget
        value = theta[taken].sum() + _budget_term(theta, at, x)
        step = _STEP * (target - value) / (len(taken) + 1 + x**2 + x**4)
        # Only an ending says what the sentences are worth; the states before it learn the rest.
        if at == _ENDED:
            theta[taken] += step
        for power in range(3):
            theta[at + power] += step * x**power
        target = (1 - trace_decay) * value + trace_decay * target


def learn(
    task: Task, temperatures: Floats, trace_decay: float, rng: np.random.Generator
) -> tuple[Floats, Ints, Floats]:
    """θ, and every episode's draft and return."""
    z_score = standardiser(task, rng)
    theta, drafts = np.zeros(size(task)), task.rules.empty_drafts(len(temperatures))
    returns = np.zeros(len(drafts))
    for episode, (draft, temperature) in enumerate(zip(drafts, temperatures, strict=True)):
        _play(task.rules, theta, _TEMPERATURE_UNIT * temperature, rng.random(len(draft)), draft)
        summary = unpad(draft)
        returns[episode] = task.reward.score_one(summary)
        reward = max(z_score(returns[episode]), -_CLIP)
        _update(task.rules, theta, draft[: len(summary)], reward, float(trace_decay))
    return theta, drafts, returns


def decode(task: Task, theta: Floats) -> tuple[int, ...]:
    (draft,) = task.rules.empty_drafts(1)
    _play(task.rules, theta, 0.0, np.zeros(len(draft)), draft)
    return unpad(draft)
