"""The agents of the papers, which learn a linear value function of the 205 state features."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from relis_gym.agents.base import Agent
from relis_gym.agents.exploration import boltzmann, probes_for, standardiser
from relis_gym.mdp.rules import TERMINATE, Rules, fill_mask
from relis_gym.mdp.state_features import (
    BIGRAMS,
    StateFeatures,
    extend,
    state_features,
    value_change,
)
from relis_gym.sampling import POOL_SIZE, random_pool
from relis_gym.support.arrays import PADDING, Floats, Ints, scale, unpad
from relis_gym.support.errors import check_choice
from relis_gym.support.jit import kernel
from relis_gym.task import Task


@dataclass(kw_only=True, eq=False)
class _Linear(Agent):
    episodes: int = 3000
    trace_decay: float = 1.0  # λ
    indicators: int = BIGRAMS
    grams: str = "bigrams"  # or "words", Ryang and Abekawa's top words by tf-idf

    def _features(self, task: Task) -> StateFeatures:
        check_choice("grams", self.grams, ("bigrams", "words"))
        return state_features(
            task.cluster, task.rules, self.indicators, words=self.grams == "words"
        )

    def _predict(self, task: Task) -> Sequence[int]:
        features = self._features(task)
        (draft,) = task.rules.empty_drafts(1)
        theta = self._weights("theta", features.size)
        play(task.rules, features, theta, 0.0, np.zeros(len(draft)), draft)
        return unpad(draft)


@dataclass(kw_only=True, eq=False)
class Replaying(Agent):
    """Episodes are drawn from a pool of random summaries, ∝ exp(scaled reward / temperature)."""

    episodes: int = 3000
    pool: int = POOL_SIZE
    temperature: float = 10.0

    def replays(self, task: Task, rng: np.random.Generator) -> tuple[Ints, Floats]:
        """The summaries to replay, and their rewards scaled onto 0..10."""
        pool = random_pool(task.rules, self._affordable(self.pool), rng)
        utilities = task.reward.utilities(pool)
        # If all score alike, a scaled reward of 0 would teach the agent to write nothing.
        rewards = scale(utilities) if np.ptp(utilities) else np.full(len(pool), 10.0)
        chances = np.exp((rewards - rewards.max()) / max(self.temperature, 1e-9))
        drawn = rng.choice(len(pool), self.episodes, p=chances / chances.sum())
        self._record(pool[drawn], utilities[drawn])
        return pool[drawn], rewards[drawn]


@dataclass(kw_only=True, eq=False)
class ReplayTDAgent(_Linear, Replaying):
    """The agent of the RELIS and APRIL code: TD(λ) on replayed random summaries."""

    name = "replay-td"

    rate: float = 0.001

    def _fit(self, task: Task, rng: np.random.Generator) -> None:
        features = self._features(task)
        theta = np.zeros(features.size)
        drafts, rewards = self.replays(task, rng)
        td_updates(features, theta, drafts, rewards, float(self.rate), float(self.trace_decay))
        self.policy = {"theta": theta}


@dataclass(kw_only=True, eq=False)
class LSTDAgent(_Linear, Replaying):
    """The fixed point of `replay-td`, solved for at once: θ = (A + εI)⁻¹ b."""

    name = "lstd"

    ridge: float = 1.0  # ε

    def _fit(self, task: Task, rng: np.random.Generator) -> None:
        features = self._features(task)
        a = self.ridge * np.eye(features.size)
        b = np.zeros(features.size)
        lstd_sums(features, *self.replays(task, rng), float(self.trace_decay), a, b)
        self.policy = {"theta": np.linalg.lstsq(a, b)[0]}


@dataclass(kw_only=True, eq=False)
class LinearTDAgent(_Linear):
    """On-policy TD(λ), as in Ryang and Abekawa (2012) and Rioux et al. (2014)."""

    name = "linear-td"

    episodes: int = 300
    rate: float = 0.001

    def _fit(self, task: Task, rng: np.random.Generator) -> None:
        features = self._features(task)
        z_score = standardiser(task, probes_for(self.evaluations), rng)
        episodes = self._affordable(self.episodes)
        theta = np.zeros(features.size)
        drafts = task.rules.empty_drafts(episodes)
        returns = np.zeros(episodes)
        for k, draft in enumerate(drafts):
            # The published schedule is for 300 episodes; a longer run stretches it.
            age = k * min(1, 300 / episodes)
            rate = 101 * self.rate / (100 + (age + 1) ** 1.1)
            play(task.rules, features, theta, 0.987**age, rng.random(len(draft)), draft)
            returns[k] = task.reward.score_one(unpad(draft))
            reward = np.array([max(5 + 1.5 * z_score(returns[k]), 0.0)])  # about 0..10, as replayed
            td_updates(features, theta, draft[None], reward, rate, float(self.trace_decay))
        self.policy = {"theta": theta}
        self._record(drafts, returns)


# Linear value functions V(draft) = θ·φ(draft) on the paper's state features, with γ = 1.


@kernel
def play(
    rules: Rules,
    features: StateFeatures,
    theta: Floats,
    temperature: float,
    uniforms: Floats,
    draft: Ints,
) -> None:
    """Draw actions ∝ exp(V(s′) / τ). At τ = 0, stop unless a sentence strictly raises V."""
    phi = np.zeros(len(theta))
    held = np.zeros(features.n, np.int32)
    mask = np.empty(len(rules.cost), np.bool_)
    values = np.empty(len(rules.cost) + 1)
    for sentence in rules.kept:
        extend(features, phi, held, sentence)
    for step in range(len(rules.kept), len(draft)):
        fill_mask(rules, draft, mask)
        values[TERMINATE] = 0.0
        for s in range(len(mask)):
            values[s + 1] = value_change(features, theta, phi, held, s) if mask[s] else -np.inf
        action = boltzmann(values, temperature, uniforms[step])
        if action <= TERMINATE:
            return
        draft[step] = action - 1
        extend(features, phi, held, action - 1)


@kernel
def td_updates(
    features: StateFeatures,
    theta: Floats,
    drafts: Ints,
    rewards: Floats,
    rate: float,
    trace_decay: float,
) -> None:
    """Online TD(λ) along each draft and its final stop.

    δ = R + θ·φ(s′) − θ·φ(s);   e ← λe + φ(s);   θ ← θ + ηδe
    """
    phi = np.zeros(len(theta))
    trace = np.zeros(len(theta))
    held = np.zeros(features.n, np.int32)
    for episode in range(len(drafts)):
        phi.fill(0)
        trace.fill(0)
        held.fill(0)
        for step in range(drafts.shape[1] + 1):
            stops = step == drafts.shape[1] or drafts[episode, step] == PADDING
            if stops:
                delta = rewards[episode]
                for j in range(len(theta)):
                    delta -= theta[j] * phi[j]
            else:
                delta = value_change(features, theta, phi, held, drafts[episode, step])
            for j in range(len(theta)):
                trace[j] = trace_decay * trace[j] + phi[j]
                theta[j] += rate * delta * trace[j]
            if stops:
                break
            extend(features, phi, held, drafts[episode, step])


@kernel
def lstd_sums(
    features: StateFeatures, drafts: Ints, rewards: Floats, trace_decay: float, a: Floats, b: Floats
) -> None:
    """A += e (φ(s) − φ(s′))ᵀ and b += e R along each draft and its final stop."""
    for episode in range(len(drafts)):
        phi = np.zeros(len(b))
        trace = np.zeros(len(b))
        held = np.zeros(features.n, np.int32)
        draft = drafts[episode][drafts[episode] != PADDING]
        for step in range(len(draft) + 1):
            trace = trace_decay * trace + phi
            difference = phi.copy()
            if step < len(draft):
                extend(features, phi, held, draft[step])
                difference -= phi
            for i in np.flatnonzero(trace):
                for j in range(len(b)):
                    a[i, j] += trace[i] * difference[j]
        b += trace * rewards[episode]
