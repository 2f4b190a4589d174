"""A number as Excel shows it under a format code: 7.5%, not 0.075."""

import re
from functools import lru_cache

from xlfmt import format_value
from xlrd.formatting import std_format_strings

from relis_gym.readers.tables.documents import NumberCell

GENERAL = "General"

# A file leaves the currency and the order of a built-in date to the computer that shows it.
_BUILT_IN = {number: code.replace("$", "") for number, code in std_format_strings.items()}
_LOCAL = {
    **dict.fromkeys((14, *range(27, 32), 36, *range(50, 59)), "yyyy-mm-dd"),
    **dict.fromkeys(range(32, 36), "hh:mm:ss"),
    22: "yyyy-mm-dd hh:mm",
}
_LITERAL = r'"[^"]*"|[\\_*].|\[[^\]]*\]'
_NOT_A_FIELD = re.compile(rf"{_LITERAL}|general|e[+-]|(?<=s)\.0+|(?<=s\])\.0+", re.I)
_LANGUAGE = re.compile(r"\[\$-[^\]]*\]")
_FULL_STOP = re.compile(rf"({_LITERAL})|\.(?!0)")
_LAST_DAY = 2_958_465  # of the year 9999
_LONGEST_CODE = 255


def format_code(number: int, stated: str | None) -> str:
    """The code of a format's number. `stated` is the one that the file gives for it, if any."""
    return _LOCAL.get(number) or stated or _BUILT_IN.get(number, GENERAL)


@lru_cache(maxsize=100_000)
def shown_number(value: float, code: str, from_1904: bool) -> str:
    """The plain number, where the code cannot show it. `from_1904` is how days are counted."""
    plain = f"{value:.15g}"
    if code.lower() in {"general", "@"} or len(code) > _LONGEST_CODE:
        return plain
    fields = _NOT_A_FIELD.sub("", code).lower()
    # xlfmt would print a language as "$", and drop the full stops of a date.
    code = _LANGUAGE.sub("", code)
    if re.search("[ymdhseg]", fields):
        if re.search("[0#?]", fields) or not 0 <= value <= _LAST_DAY:
            return plain
        code = _FULL_STOP.sub(lambda found: found[1] or r"\.", code)
    try:
        cell = NumberCell(" ".join(format_value(float(plain), code, from_1904).split()))
        if re.search("[yd]", fields):
            cell.day = str(format_value(value, "yyyy-mm-dd", from_1904))
    except (ArithmeticError, LookupError, ValueError):
        return plain
    return cell
