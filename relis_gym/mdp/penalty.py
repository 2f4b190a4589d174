"""The penalty for an illegal move teaches the rules only if every legal summary earns more."""

import math
import warnings
from numbers import Real

from relis_gym.support.errors import RelisError


def check_penalty(penalty: float) -> None:
    if not isinstance(penalty, Real) or not math.isfinite(penalty):
        raise RelisError(f"penalty must be a finite number, not {penalty!r}")


class PenaltyWatch:
    """Warns, once, when an environment pays a legal summary less than its penalty."""

    def __init__(self, penalty: float) -> None:
        self._penalty = penalty
        self._warned = False

    def see(self, utility: float) -> None:
        if utility < self._penalty and not self._warned:
            self._warned = True
            # The text is the same for every copy of an environment, so Python shows it once.
            warnings.warn(
                f"a legal summary scored below penalty={self._penalty:g}, so an agent gains by "
                "breaking the rules: pass a penalty below the lowest reward, or add a constant "
                "to the reward",
                stacklevel=2,
            )
