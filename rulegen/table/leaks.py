"""Columns that would let a tree memorise the capture, told by their names and values together.

Names are matched whole, as their words run together: `Src Port` and `src_port` are `srcport`. So
a count such as `ct_src_dport_ltm` or `dst_host_same_src_port_rate` matches nothing here.
"""

import re
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from rulegen.table.labels import BENIGN_WORDS, label_key, says_benign
from rulegen.table.profile import Profile

_SOURCE = "(src|source|orig|origin|client|sender|local|s)"
_DESTINATION = "(dst|dest|destination|resp|server|receiver|remote|target|d)"
_LAYER = "(id|ip|ipv4|ipv6|eth|arp|l2|l3|l4|tcp|udp|nat|post|napt|tran|xlate|flow|conn|net|outer)*"
_ADDRESS = "(ip(v[46])?|addr(ess)?|mac|host(name)?|h|l2|hw|int|num|dec|numeric)+"
_PORT = "(transport|tcp|udp|nat|l4)?(port|pt|p)(num|number|no)?"

_SOURCE_ADDRESS_NAME = f"{_LAYER}({_SOURCE}{_ADDRESS}|(ip|ipv4|ipv6|eth|mac|addr)(src|source)(host)?)|源ip|源地址|源ip地址"
_ADDRESS_NAME = (
    f"{_SOURCE_ADDRESS_NAME}|{_LAYER}({_DESTINATION}{_ADDRESS}|(ip|ipv4|ipv6|eth|mac|addr)(dst|dest)"
    "(host)?)|ip|ipaddr(ess)?|macaddr(ess)?|目的ip|目的地址|目的ip地址"
)
_SOURCE_PORT_NAME = f"{_LAYER}({_SOURCE}{_PORT}|port(src|source|orig))|源端口"
_ROW_NAME = (
    "(flow|row|record|event|pkseq|community|connection|conn|sample|packet|serial)"
    "(id|uid|no|num|number|index)|id|uid|uuid|guid|index|idx|row|no|unnamed[0-9]+|indexlevel0"
    "|pcapcnt|framenumber|(tcp|udp)stream|编号|序号"
)
_CLOCK_NAME = (
    "(flow|event|frame|packet|pkt|log|capture|record)?"
    "(ts|timestamp|datetime|date|epoch|timeepoch|timerelative|[sl]time|(start|end|last)time"
    "|(first|last)(seen|switched))|时间|时间戳|日期"
)
_TIME_WORDS = r"time|stamp|date|epoch|start|end|first|last|seen|created|received|^t[ser]|ts$"
_SPAN_WORDS = "dur|elapsed|age$|rtt|iat|delta|idle|active|timeout|latency|uptime|runtime"
_LABEL_NAME = (
    "(is|sub|detailed|binary|multi|true|orig|original|traffic|encoded|main)*"
    "(labels?|class(es|ification)?|attacks?|malicious|malware|anomaly|intrusion|threat|benign"
    "|groundtruth|target|verdict|subcategory|标签|类别)+"
    "(cat|category|subcategory|type|subtype|name|id|family|class|flag|code|description|tactic"
    "|technique|binary|bin|multi|num|enc|encoded|detail|detailed|map|detected|[0-9]+|column[0-9]+)*"
    "|alert(signature|signatureid|category|severity)|flowalerted"
)
_POSSIBLE_LABEL_NAME = "(sub|traffic)?(category|type|family)|action|result|outcome|stage|activity|y"

_IPV4 = r"([0-9]{1,3}\.){3}[0-9]{1,3}"
_IPV6 = r"[0-9a-f:]*::[0-9a-f:.]*(%\w+)?|([0-9a-f]{1,4}:){7}[0-9a-f]{1,4}"
_MAC = r"([0-9a-f]{2}[:-]){5}[0-9a-f]{2}"
_ADDRESS_VALUE = rf"{_IPV4}([:./][0-9]+)?|\[?({_IPV6})(\]:[0-9]+)?|{_MAC}"
_TIME_OF_DAY = r"[0-9]{1,2}:[0-9]{2}(:[0-9]{2})?([.,][0-9]+)?( ?[ap]m)?"
_DATE = r"[0-9]{4}[-/.][0-9]{1,2}[-/.][0-9]{1,2}|[0-9]{1,2}[-/][0-9a-z]{1,3}[-/][0-9]{2,4}|[0-9]{1,2}\.[0-9]{1,2}\.[0-9]{4}"
_MONTH = (
    r"(\w{3},? )?([0-9]{1,2} )?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w* +[0-9]{1,4}"
)
_CLOCK_VALUE = f"({_DATE}|{_MONTH})([ t_,:-].*)?"
# Unix times from 1995 on, in seconds down to nanoseconds; Excel's days; and dates as yyyymmdd.
_CLOCK_RANGES = (*((8e8 * 1000**n, 4.2e9 * 1000**n) for n in range(4)),)
_DATE_RANGES = ((35_000, 60_000), (19_950_101, 21_000_101))

_SHORTCUTS = {
    r"ttl|timetolive|hoplimit|hlim|^[sd]hops$": "a TTL tells the sender's system and distance",
    r"^[sd]win$|initwin|init[fb]wdwin|initwindow|tcpwin|winsize|windowsize|^(src|dst)?win(dow)?$"
    r"|winbytes|win(max|min)": "a TCP window tells the host's system and settings",
    r"^(tcp)?(seq|ack)(raw|num|number|no)?$|^[sd]tcpb$|tcpbase|^sequence(num|number)?$"
    r"|^(ip|[sd]ip)id$": "a sequence number is arbitrary, and follows the capture",
    r"^(hour|hourofday|day|weekday|dayofweek|month|time)$": "it may tell when the capture was made",
}

_MANY_VALUES = 100
_ROWS_TO_SCREEN = 2000


def _is_named(profile: Profile, pattern: str) -> bool:
    return re.fullmatch(pattern, "".join(profile.words)) is not None


def _name_has(profile: Profile, pattern: str) -> bool:
    return re.search(pattern, "".join(profile.words)) is not None


def _is_identifier(profile: Profile) -> bool:
    if profile.is_number and not profile.is_whole:
        return False
    if profile.header.numbered and profile.heading == profile.header.headings[0]:
        levels = profile.column.levels
        return profile.is_whole and levels[-1] - levels[0] + 1 == profile.distinct == profile.rows
    mostly_distinct = profile.distinct > (profile.rows - profile.missing) / 2
    if _is_named(profile, _ROW_NAME):
        # Joined files count from 1 again, and a flow's id comes again with its five-tuple.
        repeats = _is_named(profile, "eventid") or profile.distinct <= _MANY_VALUES
        return mostly_distinct or not repeats or profile.values_match(f".*{_IPV4}.*")
    return mostly_distinct and profile.words[-1:] in (["id"], ["uid"], ["uuid"], ["guid"])


def is_address(profile: Profile) -> bool:
    if profile.values_match(_ADDRESS_VALUE):
        return not _name_has(profile, "version|mask")
    if not _is_named(profile, _ADDRESS_NAME):
        return False
    # A number with such a name may be a count of hosts, unless the name says that it is an address.
    numbered = profile.is_whole and profile.distinct > 2 and _name_has(profile, "ip|addr|mac")
    return numbered or not profile.is_number


def is_source_address(profile: Profile) -> bool:
    named = _is_named(profile, f"{_SOURCE_ADDRESS_NAME}|src|source|sa")
    return named and is_address(profile)


def _is_source_port(profile: Profile) -> bool:
    if not _is_named(profile, _SOURCE_PORT_NAME):
        return False
    return profile.is_number or profile.values_match("[0-9]+|0x[0-9a-f]+", share=0.5)


def _is_clock_time(profile: Profile) -> bool:
    if profile.values_match(_CLOCK_VALUE):
        return True
    if _name_has(profile, _SPAN_WORDS) or not _name_has(profile, f"{_TIME_WORDS}|{_CLOCK_NAME}"):
        return False
    if _is_named(profile, _CLOCK_NAME):
        return profile.distinct > 2 or profile.values_between(1000, np.inf)
    ranges = _CLOCK_RANGES + (_DATE_RANGES if _name_has(profile, "date|^time$") else ())
    if profile.values_match(_TIME_OF_DAY) or any(profile.values_between(*r) for r in ranges):
        return True
    # A bare `time` beside a duration or a packet number counts from the capture's start.
    beside = (heading.name.lower() for heading in profile.header)
    return _is_named(profile, "time") and any(re.search(r"dur|^no\.?$", name) for name in beside)


def _is_second_label(profile: Profile) -> bool:
    if profile.labels is None:
        return False
    if _name_has(profile, "^difficulty") or _is_kdd_difficulty(profile):
        return True
    if _is_named(profile, _LABEL_NAME):
        return _shared_information(profile) > 0.3
    if profile.is_number or profile.distinct > _MANY_VALUES:
        return False
    values = {label_key(value) for value in profile.column.levels}
    repeats_classes = len(values & set(map(label_key, profile.labels.levels))) > 1
    speaks_of_benign = any(says_benign(value, BENIGN_WORDS) for value in values)
    if _is_named(profile, _POSSIBLE_LABEL_NAME) and any(map(says_benign, values)):
        return _shared_information(profile) > 0.8
    return (repeats_classes or speaks_of_benign) and _shared_information(profile) > 0.95


def _is_kdd_difficulty(profile: Profile) -> bool:
    """NSL-KDD's last column, under whatever name: how many of 21 learners got the row right."""
    is_last = profile.heading == profile.header.headings[-1] and len(profile.header) == 43
    return is_last and profile.is_whole and profile.values_between(0, 21) and profile.distinct > 10


def _is_free_text(profile: Profile) -> bool:
    if profile.is_number or profile.distinct < _MANY_VALUES / 2:
        return False
    return bool(np.count_nonzero(profile.counts == 1) > profile.rows / 2)


LEAKS: tuple[tuple[Callable[[Profile], bool], str], ...] = (
    (_is_identifier, "it is a row counter or unique id"),
    (is_address, "it is an address, which would memorise the capture's hosts"),
    (_is_source_port, "it is a source port, which is random and dates the capture"),
    (_is_clock_time, "it is a clock time, which would memorise the capture"),
    (_is_second_label, "it is a second label, which new traffic will not have"),
    (_is_free_text, "it is free text or an id: most rows have a value of their own"),
)


def leak(profile: Profile) -> str | None:
    """Why the column must not be learnt from, if there is a reason."""
    return next((reason for applies, reason in LEAKS if applies(profile)), None)


def shortcut(profile: Profile) -> str | None:
    """Why rules that lean on the column may not hold on another network, if there is a reason."""
    return next((why for name, why in _SHORTCUTS.items() if _name_has(profile, name)), None)


def decides_alone(profile: Profile) -> bool:
    """Whether a few of the column's values, or ranges of them, tell nearly every row's class."""
    assert profile.labels is not None
    most_parts = 2 * len(profile.labels.levels) if profile.is_number else profile.rows / 4
    # A sample settles it cheaply for nearly every column.
    for step, tolerance in ((profile.rows // _ROWS_TO_SCREEN + 1, 0.2), (1, 0.01)):
        ranks, labels, rows = profile.against_labels(step)
        order = np.lexsort((rows, ranks))
        commonest = order[np.append(np.diff(ranks[order]) > 0, True)]
        parts = (
            np.count_nonzero(np.diff(labels[commonest])) if profile.is_number else len(commonest)
        )
        errors_without = rows.sum() - np.bincount(labels, rows).max()
        if parts > most_parts or rows.sum() - rows[commonest].sum() > tolerance * errors_without:
            return False
    return True


def _shared_information(profile: Profile) -> float:
    """From 0, for a column that is unrelated to the label, to 1, if either determines the other."""
    assert profile.labels is not None
    ranks, labels, rows = profile.against_labels()
    sides = [labels]
    if profile.benign is not None:
        sides.append(profile.labels.levels[labels] == profile.benign)
    shares = [0.0]
    for side in sides:
        own, other = _entropy(ranks, rows), _entropy(side, rows)
        both = _entropy(ranks * len(profile.labels.levels) + side, rows)
        if min(own, other) > 0:
            shares.append((own + other - both) / min(own, other))
    return max(shares)


def _entropy(values: NDArray[np.intp], rows: NDArray[np.intp]) -> float:
    shares = np.bincount(np.unique(values, return_inverse=True)[1], rows) / rows.sum()
    return float(-(shares * np.log2(shares)).sum())
