"""How a cell becomes Unix seconds. A time with no zone is UTC."""

import math
import re
from collections.abc import Collection
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from rulegen.model.values import MISSING_SPELLINGS, PADDING, parse_number

ISO_PATTERN = (
    r"[0-9]{4}-[0-9]{2}-[0-9]{2}"
    r"([T ][0-9]{2}:[0-9]{2}(:[0-9]{2}(\.[0-9]+)?)?(Z|[+-][0-9]{2}(:?[0-9]{2})?)?)?"
)
"""The dates that every export must read."""

FINER_UNITS = ((1e11, 1e14, 1e3), (1e14, 1e17, 1e6), (1e17, 1e20, 1e9))
"""(from, below, ticks a second). As seconds, such a number would be past the year 5000."""

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DATES = (
    r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
    r"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{4})",
    r"(?P<first>\d\d?)[-/](?P<second>\d\d?)[-/](?P<year>\d{4}|\d\d)",
    r"(?P<day>\d\d?)[-/ ](?P<month>[a-z]{3,9})[-/ ](?P<year>\d{4}|\d\d)",
    r"(?P<month>[a-z]{3,9}) +(?P<day>\d\d?),? (?P<year>\d{4})",
)
_WEEKDAY = r"((mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_CLOCK = (
    r"((,? +|[T_:-]| @ )(?P<hour>\d\d?):(?P<minute>\d\d)(:(?P<seconds>([0-5]\d|60)([.,]\d+)?))?"
    r"( ?(?P<half>[ap]m))?( ?(Z|UTC|GMT))?"
    r"( ?(?P<sign>[+-])(?P<zone_hour>[01]\d|2[0-3])(:?(?P<zone_minute>[0-5]\d))?)?)?"
)


class DayOrderError(ValueError):
    """A date such as 01/02/2024, which may have the day or the month first."""


def parse_time(
    text: str, missing: Collection[str] = MISSING_SPELLINGS, day_first: bool | None = None
) -> float:
    """The time that a cell spells, NaN if it is missing; ValueError for any other text."""
    with suppress(ValueError):
        number = parse_number(text, missing)
        return number / next((ticks for low, high, ticks in FINER_UNITS if low <= number < high), 1)
    return parse_date(text, day_first)


def parse_date(text: str, day_first: bool | None = None) -> float:
    """Without `day_first`, a date that could be read either way is a `DayOrderError`."""
    text = text.strip(PADDING)
    for date in _DATES:
        if found := re.fullmatch(_WEEKDAY + date + _CLOCK, text, re.IGNORECASE | re.ASCII):
            return _seconds(found.groupdict(""), day_first)
    raise ValueError(f"{text!r} is not a time")


def _seconds(parts: dict[str, str], day_first: bool | None) -> float:
    year, hour = int(parts["year"]), int(parts["hour"] or 0)
    if len(parts["year"]) == 2:
        year += 2000 if year < 69 else 1900
    if parts["half"] and hour <= 12:
        hour = hour % 12 + 12 * (parts["half"].lower() == "pm")
    month, day = _month_and_day(parts, day_first)
    minute = datetime(year, month, day, hour, int(parts["minute"] or 0), tzinfo=UTC).timestamp()
    zone = 3600 * int(parts["zone_hour"] or 0) + 60 * int(parts["zone_minute"] or 0)
    minute += zone if parts["sign"] == "-" else -zone
    return minute + float(parts["seconds"].replace(",", ".") or 0)


def _month_and_day(parts: dict[str, str], day_first: bool | None) -> tuple[int, int]:
    if month := parts.get("month"):
        number = int(month) if month.isdigit() else _MONTHS.index(month[:3].lower()) + 1
        return number, int(parts["day"])
    first, second = int(parts["first"]), int(parts["second"])
    if day_first is None and first != second and max(first, second) <= 12:
        raise DayOrderError("the day or the month may come first")
    return (second, first) if (first > 12 if day_first is None else day_first) else (first, second)


def time_text(seconds: float) -> str:
    """In ISO 8601, to the microsecond; as a number if it is past the calendar."""
    if not (math.isfinite(seconds) and -1e10 < seconds < 1e11):
        return repr(seconds)
    time = datetime.fromtimestamp(0, UTC) + timedelta(seconds=seconds)
    return time.isoformat().replace("+00:00", "Z")
