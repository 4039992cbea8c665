"""Columns that would let a tree memorise the capture, told by their names and values together.

Names are matched whole, with their words run together: `Src Port` and `src_port` are `srcport`.
So a count such as `ct_src_dport_ltm` or `dst_host_same_src_port_rate` matches nothing here.
"""

import re
from collections.abc import Callable

import numpy as np

from rulegen.table.survey.profile import Profile
from rulegen.table.survey.second_labels import is_second_label

_SOURCE = "(src|source|orig|origin|client|sender|local|s)"
_DESTINATION = "(dst|dest|destination|resp|server|receiver|remote|target|d)"
_LAYER = (
    "(id|ip|ipv4|ipv6|eth|arp|l2|l3|l4|tcp|udp|nat|post|napt|tran|xlate|flow|conn|net|network|data)"
    "{0,3}"
)
_ADDRESS = "(ip|ipv4|ipv6|addr|address|mac|host|hostname|h|l2|hw|proto|int|num|dec|numeric){1,3}"
_PROTOCOL = "(ip|ipv4|ipv6|eth|mac|addr)"

_SOURCE_ADDRESS_NAME = f"{_LAYER}({_SOURCE}{_ADDRESS}|{_PROTOCOL}(src|source)(host)?)|源(ip|地址)+"
_DESTINATION_ADDRESS_NAME = (
    f"{_LAYER}({_DESTINATION}{_ADDRESS}|{_PROTOCOL}(dst|dest)(host)?)|目的(ip|地址)+"
)
_OTHER_ADDRESS_NAME = f"{_DESTINATION_ADDRESS_NAME}|ip|(ip|mac)addr(ess)?"
_SOURCE_PORT_NAME = (
    f"{_LAYER}({_SOURCE}(transport|tcp|udp|nat|l4|tran)?(port|pt|p)(num|number|no)?"
    "|port(src|source|orig))|源端口"
)
_ROW_NAME = (
    "(flow|row|record|pkseq|community|connection|conn|sample|packet|serial)"
    "(id|uid|no|num|number|index)|id|uid|uuid|guid|index|idx|row|no|unnamed[0-9]+|indexlevel0"
    "|pcapcnt|framenumber|(tcp|udp)stream|编号|序号"
)
_POSSIBLE_ROW_NAME = "rec|record|counter|entry|line|serial|(s|sr|sl|seq|line|rec)(no|num|number)"
_CLOCK_NAME = (
    "(flow|event|frame|packet|pkt|log|capture|record)?"
    "(ts|timestamp|datetime|date|epoch|timeepoch|[sl]time|(start|end|last)time"
    "|(first|last)(seen|switched))|frametimerelative|时间戳|日期"
)
_TIME_WORDS = "time|stamp|date|epoch|start|end|first|last|seen|created|received|^t[ser]?$|时间"
_SPAN_WORDS = "dur|elapsed|age$|rtt|iat|delta|idle|active|timeout|latency|uptime|runtime|byte"

_IPV4 = r"([0-9]{1,3}\.){3}[0-9]{1,3}"
_IPV6 = r"[0-9a-f:]*::[0-9a-f:.]*(%\w+)?|([0-9a-f]{1,4}:){7}[0-9a-f]{1,4}"
_MAC = r"([0-9a-f]{2}[:-]){5}[0-9a-f]{2}"
_ADDRESS_VALUE = rf"{_IPV4}([:./][0-9]+)?|\[?({_IPV6})(\]:[0-9]+)?|{_MAC}"
_FLOW_ID_VALUE = f".*{_IPV4}[^0-9].*{_IPV4}.*"
_TIME_OF_DAY = r"[0-9]{1,2}:[0-9]{2}(:[0-9]{2})?([.,][0-9]+)?( ?[ap]m)?"
_DATES = (
    r"[0-9]{4}[-/.][0-9]{1,2}[-/.][0-9]{1,2}",
    r"[0-9]{1,2}[-/][0-9a-z]{1,3}[-/][0-9]{2,4}",
    r"[0-9]{1,2}\.[0-9]{1,2}\.[0-9]{4}",
    r"(\w{3},? )?([0-9]{1,2} )?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w* +[0-9]{1,4}",
)
_CLOCK_VALUE = f"({'|'.join(_DATES)})([ t_,:-].*)?"
_UNIX_TIMES = tuple((8e8 * 1000**power, 4.2e9 * 1000**power) for power in range(4))
"""From 1995 to 2103, in seconds, milliseconds, microseconds and nanoseconds."""
_NUMBERED_DAYS = ((35_000, 60_000), (19_950_101, 21_000_101))
"""As Excel counts them, and as yyyymmdd."""

_SHORTCUTS = {
    r"\b(([sd]|ip|src|dst|min|max)?ttls?|time to live|hop ?limit|hlim|[sd] ?hops)\b": (
        "a TTL tells the sender's system and its distance"
    ),
    r"^([sd]|src|dst)? ?win(dow)?$|\b(init( [fb]wd)?|tcp) ?win|\bwin(dow)? ?(size|bytes)": (
        "a TCP window tells the host's system and its settings"
    ),
    r"^(tcp )?(seq|sequence|ack) ?(raw|num|number|no)?$|^[sd]tcpb$|tcp ?base|^[sd]? ?ip ?id$": (
        "a sequence number is arbitrary, and follows the capture"
    ),
    r"^(time|hour( of day)?|day( of week)?|weekday|month)$": "it may date the capture",
}
"""By the words of a name, with a space between them."""

_MANY_VALUES = 100
_ROWS_TO_SCREEN = 2000


def _is_identifier(profile: Profile) -> bool:
    if profile.is_number and not profile.is_whole:
        return False
    if profile.header.numbered:
        return _is_unnamed_counter(profile)
    if profile.is_named(_POSSIBLE_ROW_NAME) and profile.counts_the_rows:
        return True
    mostly_distinct = profile.distinct > (profile.rows - profile.missing) / 2
    if profile.is_named(_ROW_NAME):
        # Joined files count from 1 again, and a flow's id comes again with its five-tuple.
        return (
            mostly_distinct
            or profile.distinct > _MANY_VALUES
            or profile.values_match(_FLOW_ID_VALUE)
        )
    return mostly_distinct and profile.words[-1:] in (["id"], ["uid"], ["uuid"], ["guid"])


def _is_unnamed_counter(profile: Profile) -> bool:
    is_first_of_several = profile.heading == profile.header.headings[0] and len(profile.header) > 2
    return is_first_of_several and profile.counts_the_rows


def is_address(profile: Profile) -> bool:
    if profile.values_match(_ADDRESS_VALUE) or profile.values_match(_FLOW_ID_VALUE):
        return not profile.name_has("version|mask|agent")
    if not profile.ends_as(f"{_SOURCE_ADDRESS_NAME}|{_OTHER_ADDRESS_NAME}"):
        return False
    if profile.is_number:
        # With no such word in its name, `src_host` may be a count; with two values, a flag.
        return profile.is_whole and profile.distinct > 2 and profile.name_has("ip|addr|mac")
    return profile.name_has("ip|addr|mac|host|h$")


def names_source(profile: Profile) -> bool:
    return profile.ends_as(f"{_SOURCE_ADDRESS_NAME}|src|source|sa|client")


def names_destination(profile: Profile) -> bool:
    return profile.ends_as(f"{_DESTINATION_ADDRESS_NAME}|dst|dest|destination|da|server")


def is_ip(profile: Profile) -> bool:
    return profile.values_match(f"{_IPV4}|{_IPV6}")


def is_mac(profile: Profile) -> bool:
    return profile.values_match(_MAC) or profile.name_has("mac|l2|eth|hw")


def is_coarse_time(profile: Profile) -> bool:
    """A day with no time, or a time with no day."""
    is_day = any(profile.values_between(*days) for days in _NUMBERED_DAYS)
    return is_day or profile.values_match("|".join([*_DATES, _TIME_OF_DAY]))


def _is_source_port(profile: Profile) -> bool:
    if not profile.ends_as(_SOURCE_PORT_NAME):
        return False
    return profile.is_number or profile.values_match("[0-9]+|0x[0-9a-f]+", share=0.5)


def is_clock_time(profile: Profile) -> bool:
    if profile.values_match(_CLOCK_VALUE):
        return not profile.name_has("version")
    if profile.is_named(_CLOCK_NAME):
        return profile.distinct > 2 or profile.values_between(*_UNIX_TIMES[0])
    if profile.name_has(_SPAN_WORDS) or not (
        profile.name_has(_TIME_WORDS) or "ts" in profile.words
    ):
        return False
    ranges = _UNIX_TIMES + (_NUMBERED_DAYS if "date" in profile.words else ())
    if profile.values_match(_TIME_OF_DAY) or any(profile.values_between(*r) for r in ranges):
        return True
    # A bare `time` beside a duration or a packet number counts from the capture's start.
    beside = (heading.name.lower() for heading in profile.header)
    return profile.is_named("time") and any(re.search(r"dur|^no\.?$", name) for name in beside)


def _is_free_text(profile: Profile) -> bool:
    if profile.is_number or profile.distinct < _MANY_VALUES / 2:
        return False
    return profile.singletons > profile.rows / 2


Leak = tuple[Callable[[Profile], bool], str]

PLAIN_LEAKS: tuple[Leak, ...] = (
    (_is_identifier, "it is a row counter or unique id"),
    (is_address, "it is an address, which would memorise the capture's hosts"),
    (_is_source_port, "it is a source port, which is random and dates the capture"),
    (is_clock_time, "it is a clock time, which would memorise the capture"),
)
"""The leaks that show in a column's first rows, without the labels."""

LEAKS: tuple[Leak, ...] = (
    *PLAIN_LEAKS,
    (is_second_label, "it is a second label, which new traffic will not have"),
    (_is_free_text, "it is free text or an id: most rows have a value of their own"),
)


def leak(profile: Profile, kinds: tuple[Leak, ...] = LEAKS) -> str | None:
    """Why the column must not be learnt from, if there is a reason."""
    return next((why for applies, why in kinds if profile.distinct and applies(profile)), None)


def shortcut(profile: Profile) -> str | None:
    """Why rules that lean on the column may not hold on another network, if there is a reason."""
    if profile.is_named("(tcp)?ack") and not profile.values_between(256, np.inf):
        return None  # a flag, or a count of flags
    name = " ".join(profile.words)
    return next((why for pattern, why in _SHORTCUTS.items() if re.search(pattern, name)), None)


def decides_alone(profile: Profile) -> bool:
    """Whether a few of the column's values, or ranges of them, tell nearly every row's class."""
    sample_step = profile.rows // _ROWS_TO_SCREEN + 1
    # The sample, with room for chance, settles it cheaply for nearly every column.
    return _decides(profile, sample_step, tolerance=0.2) and _decides(profile, 1, tolerance=0.01)


def _decides(profile: Profile, step: int, tolerance: float) -> bool:
    ranks, labels, rows = profile.against_labels(step)
    order = np.lexsort((rows, ranks))
    commonest = order[np.append(np.diff(ranks[order]) > 0, True)]
    class_sizes = np.bincount(labels, rows)
    if rows.sum() - rows[commonest].sum() > tolerance * (rows.sum() - class_sizes.max()):
        return False
    if profile.is_number:
        return bool(np.count_nonzero(np.diff(labels[commonest])) <= len(class_sizes))
    return len(commonest) <= profile.rows / 2
