"""Dates that can be read in one way only: 03/04/2025 is none of them."""

import re
from contextlib import suppress
from datetime import date

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<year>(?:19|20)\d\d)"
_LABEL = r"^ *(?:(?:date|sent|published|updated):? +)?(?:[a-z]{3,9},? )?"
_DATE_LINES = [
    re.compile(rf"{_LABEL}{form}\b[^\n]{{0,20}}(?<!\.)$", re.I | re.M)
    for form in (
        rf"{_YEAR}-(?P<month>\d\d)-(?P<day>\d\d)",
        rf"{_DAY} {_MONTH},? {_YEAR}",
        rf"{_MONTH} {_DAY},? {_YEAR}",
    )
]
_IN_NAME = re.compile(rf"(?<!\d){_YEAR}([-_.]?)(?P<month>\d\d)\2(?P<day>\d\d)(?!\d)[^/\\]*$")
_ANY_YEAR = re.compile(_YEAR)
_OPENING = 400  # characters


def date_in_opening(text: str) -> str | None:
    """A date that has one of the first lines to itself, in ISO form."""
    if not _ANY_YEAR.search(text, 0, _OPENING):
        return None
    lines = text[: text.rfind("\n", 0, _OPENING) + 1]
    return next(filter(None, (_iso(form.search(lines)) for form in _DATE_LINES)), None)


def date_in_name(source: str) -> str | None:
    """As in `minutes-2025-03-04.txt`, or a wire story's `XYZ20250304.0001`."""
    return _iso(_IN_NAME.search(source))


def _iso(match: re.Match[str] | None) -> str | None:
    if match is not None:
        month = match["month"].lower()
        number = int(month) if month.isdigit() else _MONTHS.index(month) + 1
        with suppress(ValueError):  # no such day
            return date(int(match["year"]), number, int(match["day"])).isoformat()
    return None
