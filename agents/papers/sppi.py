"""SPPI: a Gibbs policy learnt straight from preferences, with the APRIL supplement's gradient."""

from collections.abc import Sequence

import numpy as np

from relis_gym.agents.exploration import boltzmann
from relis_gym.mdp.rules import Rules, fill_mask
from relis_gym.mdp.state_features import StateFeatures, extend, state_features, value_change
from relis_gym.reward_models.preferences import Answer, Pair
from relis_gym.support.arrays import Floats, Ints, unpad
from relis_gym.support.jit import kernel
from relis_gym.task import Task


@kernel
def _logits(
    rules: Rules, features: StateFeatures, w: Floats, phi: Floats, held: Ints, draft: Ints
) -> Floats:
    mask = np.empty(len(rules.cost), np.bool_)
    logits = np.full(len(rules.cost), -np.inf)
    fill_mask(rules, draft, mask)
    for sentence in np.flatnonzero(mask):
        logits[sentence] = value_change(features, w, phi, held, int(sentence))
    return logits


@kernel
def sample(
    rules: Rules,
    features: StateFeatures,
    w: Floats,
    temperature: float,
    uniforms: Floats,
    draft: Ints,
) -> None:
    """Append sentence q with probability ∝ exp(w·φ(draft + q)) until none fits."""
    phi = np.zeros(len(w))
    held = np.zeros(features.n, np.int32)
    for sentence in rules.kept:
        extend(features, phi, held, sentence)
    for k in range(len(rules.kept), len(draft)):
        chosen = boltzmann(_logits(rules, features, w, phi, held, draft), temperature, uniforms[k])
        if chosen < 0:
            return
        draft[k] = chosen
        extend(features, phi, held, chosen)


@kernel
def log_gradient(rules: Rules, features: StateFeatures, w: Floats, summary: Ints) -> Floats:
    """∇ log p_w(y) = Σₖ [φ(first k sentences) − E over q of φ(first k − 1 sentences + q)]."""
    gradient = np.zeros(len(w))
    phi = np.zeros(len(w))
    held = np.zeros(features.n, np.int32)
    for sentence in summary[: len(rules.kept)]:
        extend(features, phi, held, sentence)
    for k in range(len(rules.kept), len(summary)):
        logits = _logits(rules, features, w, phi, held, summary[:k])
        chances = np.exp(logits - logits.max())
        chances /= chances.sum()
        for q in np.flatnonzero(chances):
            after = phi.copy()
            extend(features, after, held.copy(), int(q))
            for j in range(len(w)):
                gradient[j] -= chances[q] * after[j]
        extend(features, phi, held, summary[k])
        gradient += phi
    return gradient


class SPPI:
    """Both the querier and the learner: it asks about y₁ from p_w and y₂ from p₋w."""

    def __init__(self, task: Task, rng: np.random.Generator, *, rate: float = 0.1) -> None:
        self._rules = task.rules
        self._rng = rng
        self._rate = rate
        self._features = state_features(task.cluster, task.rules)
        self.weights = np.zeros(self._features.size)

    def _draw(self, sign: float, temperature: float) -> tuple[int, ...]:
        (draft,) = self._rules.empty_drafts(1)
        uniforms = self._rng.random(len(draft))
        sample(self._rules, self._features, sign * self.weights, temperature, uniforms, draft)
        return unpad(draft)

    def __call__(self, answers: Sequence[Answer]) -> Pair:
        return self._draw(1, 1.0), self._draw(-1, 1.0)

    def pair_gradient(self, a: Sequence[int], b: Sequence[int]) -> Floats:
        """∇ log (p_w(a) p₋w(b))."""
        first, second = (
            log_gradient(self._rules, self._features, sign * self.weights, np.array(y, np.int32))
            for sign, y in ((1, a), (-1, b))
        )
        return first - second

    def learn(self, answer: Answer) -> None:
        """The loss is 1 when the user prefers y₂, so make such a pair less likely."""
        if answer.choice == "b":
            self.weights -= self._rate * self.pair_gradient(answer.a, answer.b)

    def summary(self) -> tuple[int, ...]:
        return self._draw(1, 0.0)
