"""The parts of preference learning, each replaceable: asking, answering, storing and fitting."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from relis_gym.mdp.reward import BoundReward

Pair = tuple[tuple[int, ...], tuple[int, ...]]
CHOICES = ("a", "b", "skip")


class Answer(NamedTuple):
    a: tuple[int, ...]
    b: tuple[int, ...]
    choice: str  # one of CHOICES

    @property
    def sign(self) -> int:
        return {"a": 1, "b": -1, "skip": 0}[self.choice]


Querier = Callable[[Sequence[Answer]], Pair | None]  # None when nothing is left to ask
User = Callable[[tuple[int, ...], tuple[int, ...]], str]


class Learner(Protocol):
    def learn(self, answer: Answer) -> None: ...


def pair_key(a: Sequence[int], b: Sequence[int]) -> frozenset[frozenset[int]]:
    """Equal for two questions that differ in order only."""
    return frozenset((frozenset(a), frozenset(b)))


def interact(
    querier: Querier, user: User, learner: Learner, rounds: int, answers: list[Answer]
) -> None:
    """Ask, store and learn until `answers` holds `rounds` of them."""
    while len(answers) < rounds and (pair := querier(answers)):
        answers.append(Answer(*pair, user(*pair)))
        learner.learn(answers[-1])


@dataclass(frozen=True, eq=False)
class SimulatedUser:
    """APRIL's users: perfect (PO), random with chance `lapse` (CNO), or logistic (LNO).

    `temperature` is in the units of `utility`.
    """

    utility: BoundReward
    rng: np.random.Generator
    lapse: float = 0.0
    temperature: float = 0.0

    def __call__(self, a: tuple[int, ...], b: tuple[int, ...]) -> str:
        lead = self.utility.score_one(a) - self.utility.score_one(b)
        margin = np.tanh(lead / self.temperature / 2) if self.temperature else np.sign(lead)
        return "a" if self.rng.random() < (1 + (1 - self.lapse) * margin) / 2 else "b"
