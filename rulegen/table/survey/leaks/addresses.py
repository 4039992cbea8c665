"""Addresses and source ports, and which addresses are a flow's two hosts."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from rulegen.table.header import Heading
from rulegen.table.survey.profile import Profile

_SOURCE = "(src|source|orig|origin|client|sender|local|s)"
_DESTINATION = "(dst|dest|destination|resp|server|receiver|remote|target|d)"
_LAYER = (
    "(id|ip|ipv4|ipv6|eth|arp|l2|l3|l4|tcp|udp|nat|post|napt|tran|xlate|flow|conn|net|network|data)"
    "{0,3}"
)
_ADDRESS = "(ip|ipv4|ipv6|addr|address|mac|host|hostname|h|l2|hw|proto|int|num|dec|numeric){1,3}"
_PROTOCOL = "(ip|ipv4|ipv6|eth|mac|addr)"

_SOURCE_NAME = f"{_LAYER}({_SOURCE}{_ADDRESS}|{_PROTOCOL}(src|source)(host)?)|源(ip|地址)+"
_DESTINATION_NAME = (
    f"{_LAYER}({_DESTINATION}{_ADDRESS}|{_PROTOCOL}(dst|dest)(host)?)|目的(ip|地址)+"
)
_ADDRESS_NAME = (
    f"{_SOURCE_NAME}|{_DESTINATION_NAME}|(src|dst)name|ip|mac|bssid|wlan[sdtr]a|(ip|mac)addr(ess)?"
)
_PART_NAME = (
    f"{_LAYER}({_SOURCE}|{_DESTINATION}|{_PROTOCOL})({_ADDRESS})?"
    "(oui|subnet[0-9]*|oct(et)?[1-4]|(first|second|third|last)octet)"
)
_NETWORK_NAME = f"{_LAYER}({_SOURCE}|{_DESTINATION}|{_PROTOCOL})(ip)?(net|network|prefix)[0-9]*"
_TRANSLATED_WORDS = "(?<!desti)nat|napt|xlate|tran(?!sport)|tunnel|arp"
_SOURCE_PORT_NAME = (
    f"{_LAYER}({_SOURCE}(transport|tcp|udp|nat|l4|tran)?(port|pt|p)(num|number|no)?"
    "|port(src|source|orig))|源端口"
)

_IPV4 = r"([0-9]{1,3}\.){3}[0-9]{1,3}"
_IP = rf"{_IPV4}|[0-9a-f:]*::[0-9a-f:.]*(%\w+)?|([0-9a-f]{{1,4}}:){{7}}[0-9a-f]{{1,4}}"
# iptables writes both of a frame's, and its type.
_MAC = r"([0-9a-f]{2}[:-]){5}[0-9a-f]{2}((:[0-9a-f]{2}){8})?|([0-9a-f]{4}\.){2}[0-9a-f]{4}"
_ONE_ADDRESS = rf"({_IP}|{_MAC})(\]?[:./][0-9]+(:[\w:.-]*)?)?"  # and a port, an interface
_PUNCTUATION = r"""[][(){}<>'", ;|]"""
# Only the first of a list is looked at, since a long one is cut short.
_ADDRESSES = rf"{_PUNCTUATION}*{_ONE_ADDRESS}({_PUNCTUATION}.*)?"
FLOW_ID = f".*{_IPV4}[^0-9].*{_IPV4}.*"
_OUI = r"([0-9a-f]{2}:){2}[0-9a-f]{2}|([0-9a-f]{2}-){2}[0-9a-f]{2}"
_NETWORK = r"[0-9]{1,3}(\.[0-9]{1,3}){1,2}(\.[x*]+){1,2}|(10\.[0-9]{1,3}|192\.168)\.[0-9]{1,3}\.?"
_THREE_OCTETS = r"([0-9]{1,3}\.){2}[0-9]{1,3}\.?"

_PORTS, _FIRST_UNPRIVILEGED = 65_535, 1024
_ROOM_FOR_OTHER_COLUMNS = 3  # a protocol, or two more addresses
_USUAL_PORTS = (22, 23, 25, 53, 80, 123, 443, 445, 3389, 8080)


def is_address(profile: Profile) -> bool:
    """Whole, in a list, or in part."""
    if profile.values_match(f"{_ADDRESSES}|{FLOW_ID}|{_NETWORK}") or _is_part(profile):
        is_flow_id = profile.words[-1:] == ["id"] and not profile.values_match(_ADDRESSES)
        return not (is_flow_id or profile.name_has("version|firmware|mask|agent|browser|oid$"))
    if profile.is_whole and profile.ends_as("src|dst|source|dest(ination)?|(orig|resp)h"):
        return profile.values_between(2**24, 2**32)
    if not profile.ends_as(_ADDRESS_NAME):
        return False
    if profile.is_number:
        # With no such word in its name, `src_host` may be a count; with two values, a flag.
        return profile.is_whole and profile.distinct > 2 and profile.name_has("ip|addr|mac")
    return profile.name_has("ip|addr|mac|host|h$|bssid|wlan|name")


def _is_part(profile: Profile) -> bool:
    if profile.ends_as(_PART_NAME):
        return True
    if profile.ends_as(_NETWORK_NAME):  # a number that is whole is the prefix's length
        return not profile.is_whole and (profile.is_number or profile.values_match(r"\w+[.:].*"))
    if profile.values_match(_OUI):  # with no letter, it may be a span of time
        return profile.values_match(".*[a-f].*", share=0.01) or profile.name_has("oui|mac|vendor")
    return profile.values_match(_THREE_OCTETS) and profile.name_has("src|dst|ip|net|prefix|addr")


def endpoints(profiles: Sequence[Profile]) -> tuple[Profile | None, Profile | None]:
    """The source and destination address: by name, or else the first two columns of IP addresses.

    Of several pairs: IP before MAC, the sender's own before a translated one, then the fullest.
    """

    def rank(profile: Profile) -> tuple[bool, bool, float]:
        is_mac = profile.values_match(_MAC) or profile.name_has("mac|l2|eth|hw")
        return is_mac, profile.name_has(_TRANSLATED_WORDS), round(profile.missing_share, 1)

    def best(name: str) -> Profile | None:
        return min(
            (p for p in profiles if p.ends_as(name) and is_address(p)), key=rank, default=None
        )

    source = best(f"{_SOURCE_NAME}|src|source|sa|client")
    destination = best(f"{_DESTINATION_NAME}|dst|dest|destination|da|server")
    if source or destination or len(in_order := list(filter(_is_ip, profiles))) < 2:
        return source, destination
    return in_order[0], in_order[1]


def may_be_endpoint(profile: Profile) -> bool:
    return is_address(profile) and not profile.values_match(FLOW_ID)


def _is_ip(profile: Profile) -> bool:
    return profile.values_match(_IP)


def is_source_port(profile: Profile) -> bool:
    if not profile.ends_as(_SOURCE_PORT_NAME):
        return False
    return profile.is_number or profile.values_match(r"[0-9]+(\.0)?|0x[0-9a-f]+", share=0.3)


def source_port_by_place(profiles: Sequence[Profile]) -> Iterator[Heading]:
    """It stands between the two addresses, or is the first of two ports after them."""
    places = [place for place, profile in enumerate(profiles) if _is_ip(profile)]
    if len(places) < 2:
        return
    first, second = places[:2]
    sender, port = profiles[first : first + 2]
    if not sender.header.numbered and not (_is_neutral(sender) and _is_neutral(port)):
        return
    if first + 1 < second <= first + 3 and _may_be_port(port):
        if port.column.levels[-1] >= _FIRST_UNPRIVILEGED:
            yield port.heading
        return
    for gap, (port, other) in enumerate(pairwise(profiles[second + 1 :])):
        if gap > _ROOM_FOR_OTHER_COLUMNS and not _has_usual_ports(other):
            continue
        is_ephemeral = port.distinct > 2 and port.values_between(_FIRST_UNPRIVILEGED, _PORTS, 0.8)
        if is_ephemeral and _is_neutral(port) and _may_be_port(port) and _may_be_port(other):
            yield port.heading
            return


def _is_neutral(profile: Profile) -> bool:
    """As `column_2` or `Port A`: the name gives neither a side nor another meaning."""
    return profile.is_named("(column|col|field|ip|addr|address|host|port)([0-9]*|[ab])")


def _has_usual_ports(profile: Profile) -> bool:
    if not _may_be_port(profile):
        return False
    is_usual = np.isin(profile.column.levels, _USUAL_PORTS)
    return bool(profile.level_rows[is_usual].sum() > profile.present / 2)


def _may_be_port(profile: Profile) -> bool:
    return profile.is_whole and profile.values_between(0, _PORTS)
