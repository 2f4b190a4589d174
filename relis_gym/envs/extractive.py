"""`relis/ExtractiveSumm`: build a summary of one cluster, a sentence at a time."""

from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode

from relis_gym.data.cluster import Cluster
from relis_gym.envs.base import V0_REWARD, Documents, DraftEnv, task_from
from relis_gym.envs.vector import DraftVectorEnv, Infos
from relis_gym.mdp.rules import ADDED, TERMINATE, TERMINATED, Rules, fill_action_masks, judge
from relis_gym.mdp.state_features import (
    BIAS,
    BIGRAMS,
    COVERAGE,
    EXTRAS,
    LENGTH,
    POSITION,
    REDUNDANCY,
    StateFeatures,
    state_features,
)
from relis_gym.reward_models import RewardSpec, WeightedSum
from relis_gym.support.arrays import PADDING, Bags, Bools, Floats, Ints
from relis_gym.support.errors import check_choice
from relis_gym.support.jit import lean_kernel, unsigned, with_fixed_types
from relis_gym.task import Task

# Episodes on one cluster, one to a row, and the kernels that change and observe them.
#
# An observation is φ; then, unless it is "paper", a flag for each sentence that is taken; then, if
# it is "ordered", each sentence's place in the draft, from 1, over the most that a draft can hold.
# Sets of bigrams are held as bits, so that adding a sentence takes no branch, and the state of many
# copies stays in the processor's cache.

OBSERVATIONS = ("paper", "full", "ordered")  # each has one more column per sentence

_BITS = 64  # in a word
_WORDS = -(-BIGRAMS // _BITS)
_ONCE, _TWICE = range(2)
_BITS_OF_BYTE = (np.arange(256)[:, None] >> np.arange(8) & 1).astype(np.float32)


class Drafts(NamedTuple):
    size: Ints  # (episodes,)
    chosen: Ints  # (episodes, most sentences) padded
    held: Ints  # (episodes, 2, words of bits) the frequent bigrams used at least once, and twice
    extras: Floats  # (episodes, 5) the end of φ


class Sentences(NamedTuple):
    """`StateFeatures`, with each sentence's bigrams in the form of `Drafts.held`."""

    held: Ints
    length: Floats
    earliness: Floats

    @classmethod
    def of(cls, features: StateFeatures) -> "Sentences":
        bags = Bags(features.start, features.bigram, features.uses)
        held = np.zeros((bags.n_rows, 2, _WORDS), np.uint64)
        word, bit = np.divmod(bags.item.astype(np.uint64), _BITS)
        np.bitwise_or.at(held[:, _ONCE], (bags.row, word), 1 << bit)
        np.bitwise_or.at(held[:, _TWICE], (bags.row, word), (bags.uses > 1) << bit)
        return cls(held, features.length, features.earliness)


def observation_space(rules: Rules, features: StateFeatures, observation: str) -> spaces.Box:
    """The bounds of φ, and of the columns that `observation` adds for each sentence."""
    check_choice("observation", observation, OBSERVATIONS)
    high = np.ones(features.size + len(rules.cost) * OBSERVATIONS.index(observation), np.float32)
    high[features.n + POSITION] = rules.most_sentences
    return spaces.Box(np.zeros_like(high), high)


def make_drafts(rules: Rules, n: int) -> Drafts:
    """Room for n episodes."""
    return Drafts(
        size=np.zeros(n, np.int64),
        chosen=np.full((n, rules.most_sentences), PADDING, np.int32),
        held=np.zeros((n, 2, _WORDS), np.uint64),
        extras=np.zeros((n, EXTRAS)),
    )


@lean_kernel
def restart(kept: Ints, sentences: Sentences, drafts: Drafts, i: int) -> None:
    """Empty the draft of episode i, and add the kept sentences."""
    size, chosen, held, extras = drafts
    for step in range(chosen.shape[1]):
        chosen[i, step] = PADDING
    for word in range(_WORDS):
        held[i, _ONCE, word] = held[i, _TWICE, word] = 0
    for extra in range(EXTRAS):
        extras[i, extra] = 0
    size[i] = 0
    for sentence in kept:
        _add(sentences, drafts, unsigned(i), unsigned(sentence))


@lean_kernel
def advance(rules: Rules, sentences: Sentences, drafts: Drafts, i: int, action: int) -> int:
    """Apply an action to episode i, and return what it led to."""
    if action == TERMINATE:
        return TERMINATED
    outcome = judge(rules, drafts.chosen[i], action - 1)
    if outcome == ADDED:
        _add(sentences, drafts, unsigned(i), unsigned(action - 1))
    return outcome


@lean_kernel
def _add(sentences: Sentences, drafts: Drafts, i: int, sentence: int) -> None:
    """`state_features.extend` on the compact state."""
    size, chosen, held, extras = drafts
    chosen[i, size[i]] = sentence
    size[i] += 1
    own = sentences.held[sentence]
    new = 0
    repeated = 0
    for word in range(_WORDS):
        once = held[i, _ONCE, word]
        twice = held[i, _TWICE, word]
        own_once = own[_ONCE, word]
        own_twice = own[_TWICE, word]
        now_twice = own_twice | (once & own_once)
        new += _count_bits(own_once & ~once)
        repeated += _count_bits(now_twice & ~twice)
        held[i, _ONCE, word] = once | own_once
        held[i, _TWICE, word] = twice | now_twice
    extras[i, COVERAGE] += new / (BIGRAMS + EXTRAS)
    extras[i, REDUNDANCY] += repeated / (BIGRAMS + EXTRAS)
    extras[i, LENGTH] += sentences.length[sentence]
    extras[i, POSITION] += sentences.earliness[sentence]
    extras[i, BIAS] = 1


@lean_kernel
def _count_bits(bits: int) -> int:
    """LLVM makes one instruction of this."""
    count = 0
    while bits:
        bits &= bits - unsigned(1)
        count += 1
    return count


@lean_kernel
def observe(sentences: Sentences, drafts: Drafts, i: int, observed: Floats) -> None:
    """Write the observation of episode i."""
    size, chosen, held, extras = drafts
    n_sentences = len(sentences.length)
    for byte in range(BIGRAMS // 8):
        word = byte // 8
        shift = unsigned(8 * (byte % 8))
        bits = held[i, _ONCE, word] >> shift & unsigned(255)
        for bit in range(8):
            observed[8 * byte + bit] = _BITS_OF_BYTE[bits, bit]
    for extra in range(EXTRAS):
        observed[BIGRAMS + extra] = extras[i, extra]
    flags = observed[BIGRAMS + EXTRAS :]
    if len(flags):
        for column in range(len(flags)):
            flags[column] = 0
        for step in range(size[i]):
            flags[chosen[i, step]] = 1
            if len(flags) > n_sentences:
                flags[n_sentences + chosen[i, step]] = (step + 1) / chosen.shape[1]


# Many copies of `relis/ExtractiveSumm`, stepped by one compiled call.


class ExtractiveSummVectorEnv(DraftVectorEnv):
    """Takes the arguments of `ExtractiveSummEnv`, and gives the same trajectories."""

    def __init__(
        self,
        num_envs: int = 1,
        cluster: Documents | None = None,
        reward: RewardSpec = V0_REWARD,
        *,
        observation: str = "paper",
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        task: Task | None = None,
        **settings: Any,
    ) -> None:
        self.task = task = task_from(cluster, reward, task, settings)
        self._reward = task.reward.for_episodes()
        features = state_features(task.cluster, task.rules)
        self._rules = task.rules
        self._sentences = Sentences.of(features)
        space = observation_space(task.rules, features, observation)
        modes = autoreset_mode, max_episode_steps, render_mode
        super().__init__(num_envs, space, task.n_sentences + 1, task.penalty, *modes)
        self._drafts = make_drafts(task.rules, num_envs)
        self._sizes = self._drafts.size
        self._chosen = self._drafts.chosen
        self._width = space.shape[0]
        self._restart_all = with_fixed_types(_restart_all)
        self._advance_all = with_fixed_types(_advance_all)
        self._observe_all = with_fixed_types(_observe_all)
        self._restart(np.ones(num_envs, bool), {})

    @property
    def cluster(self) -> Cluster:
        return self.task.cluster

    def action_masks(self) -> Bools:
        masks = np.empty((self.num_envs, self._n_actions), bool)
        fill_action_masks(self._rules, self._chosen, masks)
        return masks

    def _task_of(self, copy: int) -> Task:
        return self.task

    def _restart(self, wanted: Bools, options: dict[str, Any]) -> Infos:
        self._restart_all(self._rules.kept, self._sentences, self._drafts, wanted)
        return {}

    def _advance(self, actions: Ints, skipped: Bools, outcomes: Ints) -> None:
        self._advance_all(self._rules, self._sentences, self._drafts, actions, skipped, outcomes)

    def _observe(self, copies: Ints) -> Floats:
        observations = np.empty((len(copies), self._width), np.float32)
        self._observe_all(self._sentences, self._drafts, copies, observations)
        return observations

    def _score(self, copies: Ints) -> Floats:
        return self._reward.utilities(self._chosen.take(copies, axis=0))


@lean_kernel
def _advance_all(
    rules: Rules,
    sentences: Sentences,
    drafts: Drafts,
    actions: Ints,
    skipped: Bools,
    outcomes: Ints,
) -> None:
    for i in range(len(actions)):
        if not skipped[i]:
            outcomes[i] = advance(rules, sentences, drafts, i, actions[i])


@lean_kernel
def _restart_all(kept: Ints, sentences: Sentences, drafts: Drafts, wanted: Bools) -> None:
    for i in range(len(wanted)):
        if wanted[i]:
            restart(kept, sentences, drafts, i)


@lean_kernel
def _observe_all(sentences: Sentences, drafts: Drafts, copies: Ints, observed: Floats) -> None:
    for row in range(len(copies)):
        observe(sentences, drafts, copies[row], observed[row])


# The single environment.


class ExtractiveSummEnv(DraftEnv):
    """The MDP of Gao et al. (2019). docs/environments/extractive-summ.md is its manual.

    Action 0 terminates and earns the reward of the draft; action i + 1 adds sentence i and earns
    0. A draft over the limit, or a repeated or ineligible sentence, ends the episode with
    `penalty`. `settings` are that, and a `request` or its fields, as in `Task.create`. A ready
    `task` takes the place of the arguments that describe one.
    """

    def __init__(
        self,
        cluster: Documents | None = None,
        reward: RewardSpec = V0_REWARD,
        *,
        observation: str = "paper",
        render_mode: str | None = None,
        task: Task | None = None,
        **settings: Any,
    ) -> None:
        self.task = task = task_from(cluster, reward, task, settings)
        super().__init__(task.n_sentences + 1, task.penalty, render_mode)
        features = state_features(task.cluster, task.rules)
        self._rules = task.rules
        self._sentences = Sentences.of(features)
        self.observation_space = space = observation_space(task.rules, features, observation)
        self._drafts = make_drafts(task.rules, 1)
        self._observed = np.zeros(space.shape, np.float32)
        self._advance_and_observe = with_fixed_types(_advance_and_observe)
        self._restart_and_observe = with_fixed_types(_restart_and_observe)
        self._restart({})

    def action_masks(self) -> Bools:
        masks = np.empty((1, self._n_actions), bool)
        fill_action_masks(self._rules, self._drafts.chosen, masks)
        return masks[0]

    def _restart(self, options: dict[str, Any]) -> dict[str, Any]:
        self._restart_and_observe(self._rules.kept, self._sentences, self._drafts, self._observed)
        return {}

    def _advance(self, action: int) -> int:
        rules = self._rules
        sentences = self._sentences
        return self._advance_and_observe(rules, sentences, self._drafts, action, self._observed)

    def _observe(self) -> Floats:
        return self._observed.copy()


# Calling a kernel costs more than its work on one episode, so a step makes one call.
@lean_kernel
def _advance_and_observe(
    rules: Rules, sentences: Sentences, drafts: Drafts, action: int, observed: Floats
) -> int:
    outcome = advance(rules, sentences, drafts, 0, action)
    observe(sentences, drafts, 0, observed)
    return outcome


@lean_kernel
def _restart_and_observe(
    kept: Ints, sentences: Sentences, drafts: Drafts, observed: Floats
) -> None:
    restart(kept, sentences, drafts, 0)
    observe(sentences, drafts, 0, observed)


# `relis/OrderedSumm-v0`. docs/environments/extractive-summ.md is its manual.

# What "default" and "quality" mean in this release, by the names that keep their values.
_TERMS = ((1.0, "concepts-v2"), (1.0, "quality-v1"))


def _with_defaults(options: dict[str, Any]) -> dict[str, Any]:
    return {"reward": WeightedSum(_TERMS), "observation": "ordered"} | options


class OrderedSummEnv(ExtractiveSummEnv):
    """The reward is content plus linguistic quality, so the order of the sentences matters."""

    def __init__(self, cluster: Documents | None = None, **options: Any) -> None:
        super().__init__(cluster, **_with_defaults(options))


class OrderedSummVectorEnv(ExtractiveSummVectorEnv):
    """Many copies of `OrderedSummEnv`."""

    def __init__(self, num_envs: int = 1, cluster: Documents | None = None, **options: Any) -> None:
        super().__init__(num_envs, cluster, **_with_defaults(options))
