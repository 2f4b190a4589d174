"""The error that every mistake in input or settings raises."""

from collections.abc import Collection
from numbers import Integral


class RelisError(ValueError):
    """Input or settings that cannot be used. The message names the cause."""


class TrainedOnWarning(UserWarning):
    """A shipped reward is scored on a cluster that it was trained on."""


def check_count(name: str, value: object, minimum: int = 1) -> None:
    """Refuse anything but a whole number from `minimum`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise RelisError(f"{name} must be a whole number of at least {minimum}, not {value!r}")


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    """Refuse anything but one of the choices, and list them."""
    if not isinstance(value, str) or value not in choices:
        raise RelisError(f"unknown {name} {value!r}: choose from {', '.join(choices)}")
