"""The columns that say when each row was seen, and between which hosts."""

from collections.abc import Sequence

from rulegen.table.survey import leaks
from rulegen.table.survey.profile import Profile

_END_WORDS = "end|last|^ltime$|^te$|stop|receive|ingest|created"
_TRANSLATED_WORDS = "nat(?!ion)|napt|xlate|tran(?!sport)|tunnel|arp"


def clock_time(profiles: Sequence[Profile]) -> Profile | None:
    """Of several: one that is not just the day, is seldom missing, and is the flow's start."""

    def rank(profile: Profile) -> tuple[bool, float, bool]:
        return leaks.is_coarse_time(profile), _missing_share(profile), profile.name_has(_END_WORDS)

    return min(filter(leaks.is_clock_time, profiles), key=rank, default=None)


def endpoints(profiles: Sequence[Profile]) -> tuple[Profile | None, Profile | None]:
    """The source and destination address: by name, or else the first two columns of IP addresses.

    Of several pairs: IP before MAC, the sender's own before a translated one, the fullest.
    """

    def rank(profile: Profile) -> tuple[bool, bool, float]:
        return leaks.is_mac(profile), profile.name_has(_TRANSLATED_WORDS), _missing_share(profile)

    addresses = list(filter(leaks.is_address, profiles))
    source = min(filter(leaks.names_source, addresses), key=rank, default=None)
    destination = min(filter(leaks.names_destination, addresses), key=rank, default=None)
    if source or destination or len(in_order := list(filter(leaks.is_ip, addresses))) < 2:
        return source, destination
    return in_order[0], in_order[1]


def _missing_share(profile: Profile) -> float:
    return round(profile.missing / profile.rows, 1)
