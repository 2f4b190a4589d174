"""What a reward can tell a reader about a query or known documents. It is shown, not searched."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from relis_gym.text.document import Sentence

_LEAST_SHARE = 1e-4


@dataclass(frozen=True, eq=False, kw_only=True)
class Explanation:
    """Where the answer may be, how sure that is, and what comes closest if there is none."""

    # The chance that each candidate is the answer, given that one is. Empty for a broad query.
    shares: Mapping[int, float] = field(default_factory=dict)
    closest: tuple[int, ...] = ()
    is_known: bool = False  # the reader has read all that the documents say of it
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
