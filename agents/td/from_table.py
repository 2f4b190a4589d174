"""`td` for a reward that is exactly a coverage table. `kernels` has the equations."""

import numpy as np

from relis_gym.agents.td.candidates import Candidates
from relis_gym.agents.td.kernels import Scratch, Steps, Weights, train
from relis_gym.mdp.coverage import Coverage
from relis_gym.mdp.rules import Rules
from relis_gym.support.arrays import PADDING, Floats, Ints, offsets

_TYPICAL_SENTENCES = 5


def pace_for(sentences: float) -> float:
    """The settings suit five sentences. More of them share the blame for each return."""
    return min(1.0, _TYPICAL_SENTENCES / sentences)


def running_utility(reward: Coverage, summary: list[int]) -> Floats:
    """The table's value of each beginning of `summary`, from the empty one to the whole."""
    sentences = np.array(summary, np.int32)
    beginnings = np.where(np.tri(len(summary) + 1, len(summary), -1, bool), sentences, PADDING)
    return Coverage.score(reward, beginnings)


def initial_values(rules: Rules, guess: list[int], earned: Floats) -> Floats:
    """The value of each remaining budget, judged by how the first guess spent its own.

    Over a few sentences that is the mean gain per word. Over many, gains have time to diminish.
    """
    spent, pace = offsets(rules.cost[guess]), pace_for(len(guess))
    left = np.linspace(0, 1, rules.budget + 1)
    diminishing = earned[-1] - np.interp(1 - left, spent / spent[-1], earned)
    values = pace * left * earned[-1] + (1 - pace) * diminishing
    # A guess that leaves words unspent would otherwise undervalue each of them.
    return values * rules.budget / spent[-1]


def play(
    candidates: Candidates, weights: Weights, steps: Steps, temperatures: Floats, uniforms: Floats
) -> tuple[Ints, Floats]:
    """Play and learn from one episode per temperature. Returns their summaries and gains."""
    knapsack, drafts = candidates.knapsack, candidates.empty_drafts(len(temperatures))
    gains = np.zeros(len(drafts))
    train(knapsack, weights, Scratch.of(knapsack), steps, temperatures, uniforms, drafts, gains)
    return candidates.summaries(drafts), gains


def decode(candidates: Candidates, weights: Weights) -> Ints:
    """The greedy policy's episode, which teaches nothing."""
    unused = np.zeros((1, candidates.most + 1))
    return play(candidates, weights, Steps(1.0, 0.0, 0.0), np.zeros(1), unused)[0][0]
