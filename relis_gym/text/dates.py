"""Dates that can be read in one way only: 03/04/2025 is none of them."""

import re
from contextlib import suppress
from datetime import date

_MONTH = r"(?P<month>jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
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
# How the months begin in the languages whose mail we know. Finnish "marraskuu" is November.
_MONTH_OPENINGS = (
    "jan|ene|gen|tammi|sty|led|янв",
    "feb|fév|fev|helmi|lut|úno|фев",
    "mar(?!ras)|mär|mrt|maa|bře|мар",
    "apr|avr|abr|huhti|kwi|dub|апр",
    "ma[yijg]|mei|touko|kvě|ма[йя]",
    "jun|juin|giu|kesä|cze|červn|июн",
    "jul|juil|lug|heinä|lip|červenc|июл",
    "aug|aoû|ago|elo|sie|srp|авг",
    "se[pt]|syys|wrz|zář|сен",
    "o[ckut]t|loka|paź|říj|окт",
    "nov|marras|lis|ноя",
    "de[cz]|déc|dic|joulu|gru|pro|дек",
)
_NAMED_MONTH = r"(?P<month>[^\W\d]{3,})\.?"
_HEADER_DATES = [
    re.compile(rf"(?<![\d:.]){form}(?!\d)")
    for form in (
        rf"{_YEAR}[-/.年년] ?(?P<month>\d\d?)[-/.月월] ?(?P<day>\d\d?)",
        rf"{_DAY}\.?[ -](?:de )?{_NAMED_MONTH},?[ -](?:de )?{_YEAR}",
        rf"\b{_NAMED_MONTH} {_DAY},? {_YEAR}",
        rf"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?{_YEAR}",  # with full stops, the day comes first
        rf"(?P<day>1[3-9]|[23]\d)[/-](?P<month>\d\d?)[/-]{_YEAR}",
        rf"(?P<month>\d\d?)/(?P<day>1[3-9]|[23]\d)/{_YEAR}",
    )
]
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


def date_in_header(text: str) -> str | None:
    """As mail programs write it for people, such as "man. 11. mar. 2024 kl. 14.02"."""
    text = " ".join(text.split())
    return next(filter(None, (_iso(form.search(text)) for form in _HEADER_DATES)), None)


def _month_number(month: str) -> int:
    """From 1, or 0 for a word that is no month."""
    if month.isdecimal():
        return int(month)
    named = (n for n, opening in enumerate(_MONTH_OPENINGS, 1) if re.match(opening, month.lower()))
    return next(named, 0)


def _iso(match: re.Match[str] | None) -> str | None:
    if match is not None:
        number = _month_number(match["month"])
        with suppress(ValueError):  # no such day
            return date(int(match["year"]), number, int(match["day"])).isoformat()
    return None
