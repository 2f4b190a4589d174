"""Comparing pairs on a page, where an answer may come late, twice or from another tab."""

import json
from typing import Any

from flask import abort

from relis_gym.pages.rendering import key
from relis_gym.reward_models.answers import CHOICES
from relis_gym.summarizing.summary import Summary
from relis_gym.support.errors import RelisError
from relis_gym.tuning import Tuner

_STALE = "the question had changed, in another tab or since a restart, and this is the present one"


def checked_choice(choice: str | None, *others: str) -> str:
    allowed = (*CHOICES, "undo", *others)
    if choice not in allowed:
        abort(400, f"choice must be {', '.join(allowed[:-1])} or {allowed[-1]}")
    return str(choice)


class Comparison:
    """A tuner's present question. `rounds` limits the number of answers, if it is given."""

    def __init__(self, tuner: Tuner, rounds: int | None = None) -> None:
        self._tuner, self._rounds = tuner, rounds

    @property
    def _has_rounds_left(self) -> bool:
        return self._rounds is None or len(self._tuner.answers) < self._rounds

    @property
    def _pair(self) -> tuple[Summary, Summary] | None:
        return self._tuner.question() if self._has_rounds_left else None

    @property
    def token(self) -> str:
        """Names the pair and the answers before it, by their content: a restart leaves it alone."""
        pair = [summary.text for summary in self._pair or ()]
        return f"{key(json.dumps(pair))}-{key(json.dumps(self._tuner.written))}"

    def check(self, choice: str, token: str) -> None:
        """Refuse a choice that was made about something else than what is present."""
        present = self.token
        same_pair = token.partition("-")[0] == present.partition("-")[0]
        if token != present and not (same_pair and choice in CHOICES):
            raise RelisError(_STALE)

    def apply(self, choice: str) -> None:
        if choice == "undo":
            self._tuner.undo()
        elif self._has_rounds_left:
            self._tuner.answer(choice)

    def context(self) -> tuple[dict[str, Any], list[int]]:
        """What the template needs, and the sentences that it shows."""
        pair, best = self._pair, self._tuner.summary()
        context = {"pair": pair, "best": best, "token": self.token, "rounds": self._rounds}
        shown = [index for summary in (best, *(pair or ())) for index in summary.indices]
        return context | {"answered": len(self._tuner.answers)}, shown
