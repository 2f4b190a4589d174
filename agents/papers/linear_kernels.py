"""Linear value functions V(draft) = θ·φ(draft) on the paper's state features, with γ = 1."""

import numpy as np

from relis_gym.agents.exploration import boltzmann
from relis_gym.mdp.rules import TERMINATE, Rules, fill_mask
from relis_gym.mdp.state_features import StateFeatures, extend, value_change
from relis_gym.support.arrays import PADDING, Floats, Ints
from relis_gym.support.jit import kernel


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
    phi, held = np.zeros(len(theta)), np.zeros(features.n, np.int32)
    mask, values = np.empty(len(rules.cost), np.bool_), np.empty(len(rules.cost) + 1)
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
    phi, trace = np.zeros(len(theta)), np.zeros(len(theta))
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
        phi, trace, held = np.zeros(len(b)), np.zeros(len(b)), np.zeros(features.n, np.int32)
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
