"""Users' text on its way to a terminal, where it must stay text."""

import json
import re
from typing import Any

# Control characters, marks that reverse the text after them, and halves of a character.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """`text` on one line, with U+FFFD for whatever could steer a terminal."""
    return _UNSAFE.sub(lambda found: " " if found[0] in "\n\t" else "\ufffd", text)


def json_line(value: Any) -> str:
    """JSON that loses nothing, is readable in any script, and is safe to print."""
    text = json.dumps(value, ensure_ascii=False, allow_nan=False)
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
