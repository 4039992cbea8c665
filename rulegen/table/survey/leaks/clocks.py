"""Clock times, and which of a table's several says when a flow began."""

import re
from collections.abc import Sequence

import numpy as np

from rulegen.table.header import TIMESTAMP
from rulegen.table.survey.profile import Profile

_CLOCK_NAME = (
    "(flow|event|frame|packet|pkt|log|capture|record)?"
    "(ts|timestamp|datetime|date|epoch|timeepoch|[sl]time|(start|end|last)time"
    "|(first|last)(seen|switched))|frametime|时间戳|日期"
)
_ADDED_NAME = f"year|month|week|day|hour|minute|dt|{TIMESTAMP}"
_FROM_THE_START = "(rel|relative|offset|since(start|boot|capture|reference.*))"
_UNIT = "(in)?(s|secs?|seconds|ms|millis|milliseconds|us|ns)?"
_RUNNING_CLOCK_NAME = (
    f"(frame|flow|capture)?((t|time|ts|timestamp){_FROM_THE_START}|{_FROM_THE_START}(time|ts|start)"
    f"|(start|end)?sysuptime){_UNIT}"
)
_POSSIBLE_CLOCK_NAME = (
    "(sim|simulation|event|capture|wall|abs|log)?"
    f"(time(stamp)?|ts|clock|start|end|first|last){_UNIT}"
)
_TIME_WORDS = (
    "time|clock|stamp|date|epoch|start|end|first|last|seen|created|received|^t[ser]?$|时间"
)
_SPAN_WORDS = (
    r"dur|elapsed|\bage$|(rtt|iat)(\b|m(in|ax|ean)|std|tot|avg)|delta|idle|active|time ?out"
    r"|latency|(up|run) ?time|byte|tcpb|seq"
)
_END_WORDS = "end|last|^ltime$|^te$|stop|receive|ingest|created"

_TIME_OF_DAY = r"[0-9]{1,2}:[0-9]{2}(:[0-9]{2})?([.,][0-9]+)?( ?[ap]m)?"
_MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_DATE = "|".join(
    (
        r"[0-9]{4}[-/.][0-9]{1,2}[-/.][0-9]{1,2}",
        r"[0-9]{1,2}[-/][0-9a-z]{1,3}[-/][0-9]{2,4}",
        r"[0-9]{1,2}\.[0-9]{1,2}\.[0-9]{4}",
        rf"(\w{{3}},? )?([0-9]{{1,2}} )?({_MONTH})\w* +[0-9]{{1,4}}",
    )
)
_PACKED_DAY = "(199|20[0-9])[0-9](0[1-9]|1[0-2])(0[1-9]|[12][0-9]|3[01])"
_PACKED_TIME = f"{_PACKED_DAY}(([01][0-9]|2[0-3])([0-5][0-9]([0-5][0-9]([0-9]{{3}})?)?)?)?"
CLOCK_TEXT = (
    rf"\[?({_DATE})([ t_,:-].*)?|{_PACKED_DAY}[t_ -][0-9:]{{4}}.*"
    r"|(.* )?(19|20)[0-9]{2} [0-9]{1,2}:[0-9]{2}:[0-9]{2}.*"
)

_SCALES = (1, 1e3, 1e6, 1e9)
_UNIX_TIMES = (8e8, 4.2e9)
"""From 1995 to 2103."""
_RECENT_TIMES = (1.1e9, 2.1e9)
"""From 2004 to 2036, for a column whose name says nothing."""
_LONGEST_CAPTURE = 2e8  # six years
_EXCEL_DAYS = (35_000, 60_000)
_ENOUGH_VALUES = 20


def is_clock_time(profile: Profile) -> bool:
    if profile.values_match(CLOCK_TEXT):
        return not profile.name_has("version")
    if profile.heading.added and profile.is_named(_ADDED_NAME):
        return True
    if profile.is_named(f"{_CLOCK_NAME}|{_RUNNING_CLOCK_NAME}"):
        return profile.distinct > 2 or profile.values_between(*_UNIX_TIMES)
    if profile.words_have(_SPAN_WORDS):
        return False
    if profile.name_has(_TIME_WORDS) or "ts" in profile.words:
        return _could_be_times(profile) or _is_running_clock(profile)
    if profile.distinct < _ENOUGH_VALUES or not profile.may_be_judged_by_values:
        return False
    return profile.values_match(_TIME_OF_DAY) or _is_packed(profile) or _is_recent(profile)


def _could_be_times(profile: Profile) -> bool:
    return (
        profile.values_match(_TIME_OF_DAY)
        or _is_unix(profile)
        or _is_packed(profile)
        or ("date" in profile.words and profile.values_between(*_EXCEL_DAYS))
    )


def _is_unix(profile: Profile) -> bool:
    low, high = _UNIX_TIMES
    return any(profile.values_between(low * scale, high * scale) for scale in _SCALES)


def _is_packed(profile: Profile) -> bool:
    """Digits that read as yyyymmddHHMMSS, or as the start of that."""
    is_large = profile.is_whole and profile.values_between(19_900_101, 3e16)
    return is_large and profile.digits_match(_PACKED_TIME)


def _is_recent(profile: Profile) -> bool:
    low, high = _RECENT_TIMES
    for scale in _SCALES:
        if profile.values_between(low * scale, high * scale):
            first, last = np.quantile(profile.column.levels, (0.1, 0.9), method="nearest")
            return bool(last - first < _LONGEST_CAPTURE * scale)
    return False


def _is_running_clock(profile: Profile) -> bool:
    """A bare `time` is a clock if another column is the duration, or if it is spread evenly."""
    is_varied = profile.is_number and profile.distinct > min(_ENOUGH_VALUES, profile.rows / 2)
    if not (is_varied and profile.is_named(_POSSIBLE_CLOCK_NAME)):
        return False
    if any(re.search(r"dur|^no\.?$", heading.name.lower()) for heading in profile.header):
        return True
    if profile.distinct < max(5 * _ENOUGH_VALUES, profile.rows / 2):
        return False
    low, middle, high = np.quantile(profile.column.levels, (0.05, 0.5, 0.95), method="nearest")
    return bool(middle - low > 0.4 * (high - low))


def by_preference(clocks: Sequence[Profile]) -> list[Profile]:
    """Those that can time an alert: first the seldom missing, and then the flow's start."""

    def rank(profile: Profile) -> tuple[float, bool]:
        return round(profile.missing_share, 1), profile.name_has(_END_WORDS)

    return sorted(filter(_tells_the_second, clocks), key=rank)


def _tells_the_second(profile: Profile) -> bool:
    """Not just the day, nor a number that would be misread as Unix seconds."""
    if not profile.is_number:
        return not profile.values_match(_DATE)
    if _is_packed(profile):
        return False
    return _is_unix(profile) or not profile.name_has("date$|switched|uptime|milli|[mnu]s$")
