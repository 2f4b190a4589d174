"""English sentences that report how an amount changed, as readers of results want to know."""

import re

# As one pattern, these two would be searched for three times as slowly.
_MONEY = re.compile(r"[$€£¥] ?\d")
_MEASURE = re.compile(r"\d ?(?:%|percent|per cent|[mb]illion|bn\b|points?\b|times\b)")
_CHANGE = re.compile(
    r"\b(?:rose|fell|grew|(?:up|down)(?: by| from)? [$€£¥]?\d|increas|decreas|declin|improv|reduc"
    r"|outperform|record |cut |compared (?:to|with)|versus|gain|drop|growth)"
)


def reports_a_change(text: str) -> bool:
    return bool((_MEASURE.search(text) or _MONEY.search(text)) and _CHANGE.search(text))
