"""Users' text on its way to a terminal or a page, where it must stay text."""

import json
import re
import unicodedata
from typing import Any

_CONTROLS = "\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff"  # with halves of a character
_DIRECTION_MARKS = "\u202a-\u202e\u2066-\u2069"
_OVERRIDES = "\u202d\u202e"  # the two marks that can make letters read backwards
_LINE_ENDS = "\n\v\f\r\x85\u2028\u2029"
_UNSAFE = re.compile(f"[{_CONTROLS}{_DIRECTION_MARKS}]")

_FIGURE = r"[$£€¥]?[\d.,]*(?: ?[%€])?(?:$| ±)"
_FORMULA = re.compile(rf"^(?=\s*(?:[=@]|[+-](?!{_FIGURE})))")  # a signed figure is none


def printable(text: str) -> str:
    """`text` on one line, without direction marks, and with U+FFFD for what steers a terminal."""

    def shown(found: re.Match[str]) -> str:
        if found[0] in f"\t{_LINE_ENDS}":
            return " "
        return "" if _is_mark(found[0]) else "\ufffd"

    return _UNSAFE.sub(shown, text)


def displayable(text: str) -> str:
    """`text` for a page, which keeps its lines and confines direction marks to their element."""

    def shown(found: re.Match[str]) -> str:
        if found[0] in _LINE_ENDS:
            return "\n"
        if found[0] in _OVERRIDES:
            return ""
        return found[0] if found[0] == "\t" or _is_mark(found[0]) else "\ufffd"

    return _UNSAFE.sub(shown, text)


def _is_mark(character: str) -> bool:
    return unicodedata.category(character) == "Cf"


def json_line(value: Any) -> str:
    """JSON that loses nothing, is readable in any script, and is safe to print."""
    text = json.dumps(value, ensure_ascii=False, allow_nan=False)
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def spreadsheet_cell(value: object) -> object:
    """A spreadsheet would run a text as a formula if it began like one."""
    return _FORMULA.sub("'", printable(value)) if isinstance(value, str) else value
