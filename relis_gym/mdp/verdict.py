"""What a reward has found out about a request, beyond the utility of each summary."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from relis_gym.text.document import Sentence

_LEAST_SHARE = 1e-4


@dataclass(frozen=True, eq=False, kw_only=True)
class Verdict:
    answered: bool
    # The sentences of the answer, in the order to read them. They are admitted however they read.
    answers: tuple[int, ...] = ()
    # The chance that each candidate is the answer, given that one is.
    shares: Mapping[int, float] = field(default_factory=dict)
    closest: tuple[int, ...] = ()
    stops: bool = False  # the summary is an answer and no more, and so needs no arranging
    is_known: bool = False  # what the documents say of it, the reader has read already
    known_answer: Sentence | None = None  # where the reader has read it
    # Log-odds of an answer in a summary = intercept + slope × log(the share that it holds).
    intercept: float = -np.inf
    slope: float = 0.0
    encoder: str | None = None  # the identity of the one that was used

    def confidence(self, summary: Iterable[int]) -> float:
        """The chance that the summary holds an answer."""
        held = sum(self.shares.get(sentence, 0.0) for sentence in summary)
        log_odds = self.intercept + self.slope * np.log(max(held, _LEAST_SHARE))
        return float(np.exp(-np.logaddexp(0, -log_odds)))
