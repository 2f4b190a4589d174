"""English sentences that report how an amount changed, as readers of results want to know."""

import re

_AMOUNT = re.compile(r"[$€£¥] ?\d|\d ?(?:%|percent|per cent|[mb]illion|bn\b|points?\b|times\b)")
_CHANGE = re.compile(
    r"\b(?:rose|fell|grew|(?:up|down)(?: by| from)? [$€£¥]?\d|increas|decreas|declin|improv|reduc"
    r"|outperform|record |cut |compared (?:to|with)|versus|gain|drop|growth)"
)


def reports_a_change(text: str) -> bool:
    return bool(_AMOUNT.search(text) and _CHANGE.search(text))
