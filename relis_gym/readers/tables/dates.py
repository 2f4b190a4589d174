"""A workbook's dates and times in ISO form, which no order of day and month makes ambiguous."""

from xlrd.xldate import xldate_as_datetime


def iso_moment(days: float, from_1904: bool, is_duration: bool) -> str | None:
    """A count of days as a date, a time or both, or None if it is outside the calendar."""
    if days < 0:
        return None
    try:
        if is_duration or days < 1:
            return clock_time(days * 86_400)
        return str(xldate_as_datetime(days, from_1904)).removesuffix(" 00:00:00")
    except OverflowError:
        return None


def clock_time(seconds: float) -> str:
    """Hours, minutes and seconds. The hours of a duration may pass 24."""
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}".removesuffix(".000")
