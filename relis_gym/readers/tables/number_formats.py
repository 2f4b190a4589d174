"""A number as Excel shows it under a format code: 7.5%, not 0.075. Dates are in ISO form."""

import math
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache

import regex
from xlrd.formatting import std_format_strings

from relis_gym.readers.tables.dates import iso_moment
from relis_gym.readers.tables.documents import NumberCell

GENERAL = "General"

# A file leaves the currency of a built-in format to the computer that shows it.
_BUILT_IN = {number: code.replace("$", "") for number, code in std_format_strings.items()}
_BUILT_IN |= dict.fromkeys((*range(27, 37), *range(50, 59)), "yyyy-mm-dd")  # East Asian dates
_LONGEST_CODE = 255
_LITERAL = r'"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]'
_TEXT = r'"(?P<text>[^"]*)"|\\(?P<text>.)|\[\$(?P<text>[^\]-]*)(?:-[^\]]*)?\]'
_STYLE = r"[_*].|\[(?:black|blue|cyan|green|magenta|red|white|yellow|color ?\d+)\]"
_AFFIX = rf"(?:{_TEXT}|{_STYLE}|(?P<text>[\p{{Sc}} ()+-]|(?P<percent>%)))*+"
_DIGITS = r"(?P<whole>[#?0]+(?:,[#?0]+)*)(?:\.(?P<decimals>0*[#?]*))?"
_SECTION = regex.compile(rf"{_AFFIX}(?:{_DIGITS}{_AFFIX})?", regex.I)


def format_code(number: int, stated: str | None) -> str:
    """The code of a format's number. `stated` is the one that the file gives for it, if any."""
    return stated or _BUILT_IN.get(number, GENERAL)


@lru_cache(maxsize=100_000)
def shown_number(value: float, code: str, from_1904: bool) -> str:
    """The plain number, if the code is not understood. `from_1904` is how days are counted."""
    plain = f"{value:.15g}"
    if code in {GENERAL, "@"} or len(code) > _LONGEST_CODE or not math.isfinite(value):
        return plain
    fields = regex.sub(rf"{_LITERAL}|(?<=s\]?)\.0+", "", code.lower())
    if regex.search("[ymdhs]", fields) and not regex.search("[0#?]", fields):
        shown = iso_moment(value, from_1904, is_duration="[" in fields)
    else:
        shown = _by_sections(Decimal(plain), code)
    return plain if shown is None else NumberCell(" ".join(shown.split()))


def _by_sections(value: Decimal, code: str) -> str | None:
    """A code has sections for positive numbers, negative numbers, zero and text."""
    parts = regex.split(rf"(?:{_LITERAL})(*SKIP)(*FAIL)|;", code.removesuffix(";@"))
    sections = [found for part in parts[:3] if (found := _SECTION.fullmatch(part))]
    if len(sections) < len(parts[:3]):
        return None
    if value >= 0:
        return _by_section(value, sections[2 if value == 0 and len(sections) == 3 else 0])
    if len(sections) == 1:
        shown = _by_section(-value, sections[0])
        return shown if shown == _by_section(Decimal(0), sections[0]) else f"-{shown.lstrip()}"
    shown = _by_section(-value, sections[1])
    # A loss that only its colour marks would be read as a gain.
    is_signed = regex.search("[-−(]", shown) and shown != _by_section(-value, sections[0])
    return shown if is_signed or not shown else None


def _by_section(value: Decimal, section: regex.Match[str]) -> str:
    pieces = list(zip(section.starts("text"), section.captures("text"), strict=True))
    whole = section["whole"] or ""
    if whole.strip("?") or (whole and value):  # "??" only pads the dash that stands for zero
        value = value.scaleb(2 * len(section.captures("percent")))
        pieces.append((section.start("whole"), _digits(value, whole, section["decimals"] or "")))
    return "".join(text for _, text in sorted(pieces))


def _digits(value: Decimal, whole: str, decimals: str) -> str:
    rounded = value.scaleb(len(decimals)).to_integral_value(ROUND_HALF_UP)
    units, _, fraction = f"{rounded.scaleb(-len(decimals)):f}".partition(".")
    units = units.zfill(whole.count("0"))
    if "," in whole:
        units = regex.sub(r"\B(?=(?:\d{3})+$)", ",", units)
    fraction = fraction.rstrip("0").ljust(decimals.count("0"), "0")
    return f"{units}.{fraction}" if fraction else units
