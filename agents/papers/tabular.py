"""Tabular TD over sets of sentences. It reaches the optimum where every set can be visited."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from relis_gym.agents.base import Agent
from relis_gym.mdp.rules import TERMINATE, Rules, fill_mask
from relis_gym.support.arrays import Floats, Ints, unpad
from relis_gym.support.errors import RelisError
from relis_gym.support.jit import kernel
from relis_gym.task import Task

_FREE = 0


class _HashTable(NamedTuple):
    """A hash table of afterstates. A set's key is the XOR of its actions' codes, in any order."""

    codes: Ints  # (actions,)
    keys: Ints
    values: Floats


@kernel
def _slot(table: _HashTable, key: int) -> int:
    slot = key % len(table.keys)
    while table.keys[slot] != key and table.keys[slot] != _FREE:
        slot = (slot + 1) % len(table.keys)
    return slot


@kernel
def _options(rules: Rules, table: _HashTable, draft: Ints, key: int) -> tuple[Ints, Floats]:
    """The legal actions and their afterstates' values, which are -inf until visited."""
    mask = np.ones(len(table.codes), np.bool_)
    fill_mask(rules, draft, mask[1:])
    actions = np.flatnonzero(mask)
    values = np.full(len(actions), -np.inf)
    for i, action in enumerate(actions):
        slot = _slot(table, key ^ table.codes[action])
        if table.keys[slot] != _FREE:
            values[i] = table.values[slot]
    return actions, values


@kernel
def _play(rules: Rules, table: _HashTable, epsilon: float, uniforms: Floats, draft: Ints) -> None:
    key = 0
    for sentence in rules.kept:
        key ^= table.codes[sentence + 1]
    for step in range(len(rules.kept), len(draft)):
        actions, values = _options(rules, table, draft, key)
        explores = uniforms[step, 0] < epsilon or values.max() == -np.inf
        action = actions[int(uniforms[step, 1] * len(actions)) if explores else values.argmax()]
        if action == TERMINATE:
            return
        draft[step] = action - 1
        key ^= table.codes[action]


@kernel
def _learn(table: _HashTable, key: int, target: float, rate: float) -> None:
    slot = _slot(table, key)
    if table.keys[slot] == _FREE:
        table.keys[slot] = key
        table.values[slot] = target
    table.values[slot] += rate * (target - table.values[slot])


@kernel
def _update(rules: Rules, table: _HashTable, draft: Ints, reward: float, rate: float) -> None:
    """Off-policy TD(0), last step first: V(y) ← V(y) + η (max over a of V(y + a) − V(y))."""
    key = 0
    for sentence in draft:
        key ^= table.codes[sentence + 1]
    _learn(table, key ^ table.codes[TERMINATE], reward, rate)
    for size in range(len(draft), 0, -1):
        _learn(table, key, _options(rules, table, draft[:size], key)[1].max(), rate)
        key ^= table.codes[draft[size - 1] + 1]


@dataclass(kw_only=True, eq=False)
class TabularTDAgent(Agent):
    name = "tabular-td"

    episodes: int = 3000
    rate: float = 1.0  # right for a reward without noise
    last_epsilon: float = 0.2  # exploration falls to this from 1

    def _fit(self, task: Task, rng: np.random.Generator) -> None:
        episodes = self._affordable(self.episodes)
        drafts = task.rules.empty_drafts(episodes)
        returns = np.zeros(episodes)
        slots = 2 * (drafts.size + episodes)  # at least half stay free
        codes = rng.integers(1, 2**63, task.n_sentences + 1)
        table = _HashTable(codes, np.zeros(slots, np.int64), np.zeros(slots))
        epsilons = np.linspace(1, self.last_epsilon, episodes)
        for episode, draft in enumerate(drafts):
            _play(task.rules, table, epsilons[episode], rng.random((len(draft), 2)), draft)
            summary = unpad(draft)
            returns[episode] = task.reward.score_one(summary)
            _update(task.rules, table, draft[: len(summary)], returns[episode], float(self.rate))
        self.policy = table._asdict()
        self._record(drafts, returns)

    def _predict(self, task: Task) -> Sequence[int]:
        keys = self._weights("keys", dtype=int)
        if keys.all():
            raise RelisError("the policy is damaged: its table has no free slot")
        codes = self._weights("codes", task.n_sentences + 1, int)
        values = self._weights("values", len(keys))
        (draft,) = task.rules.empty_drafts(1)
        _play(task.rules, _HashTable(codes, keys, values), 0.0, np.zeros((len(draft), 2)), draft)
        return unpad(draft)
