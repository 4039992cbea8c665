"""Finding an address by how its text ends, for columns that have both subnets and suffixes."""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from itertools import product

from rulegen.model.condition.addresses import Span, address, address_text

_CHARACTERS = "0123456789.:abcdefABCDEF"
_LONGEST = len("0000:" * 6 + "255.255.255.255")


def may_end_address(tail: str) -> bool:
    return len(tail) <= _LONGEST and not tail.strip(_CHARACTERS)


def find_spelling(
    span: Span, tail: str, wanted: Callable[[str], bool], barred: Callable[[str], bool]
) -> str | None:
    """A wanted text for an address in the span that ends in `tail`; None proves there is none.

    No text that has a `barred` ending, longer than `tail`, may be wanted.
    """
    if (text := _any_spelling(span, tail)) is None or wanted(text):
        return text
    if (point := address(tail)) is not None and span[0] <= point <= span[1] and wanted(tail):
        return tail
    longer = (character + tail for character in _CHARACTERS if not barred(character + tail))
    return next(filter(None, (find_spelling(span, end, wanted, barred) for end in longer)), None)


def _any_spelling(span: Span, tail: str) -> str | None:
    first, last = span
    if (plain := address_text(first)).endswith(tail):
        return plain
    for head, lowest, step in _heads(tail):
        if (point := first + (lowest - first) % step) <= last:
            plain = address_text(point)
            full = head.format(*f"{point:032x}", *point.to_bytes(16)[12:]) + tail
            return plain if plain.endswith(tail) else full
    return None


@lru_cache(maxsize=4096)
def _heads(tail: str) -> list[tuple[str, int, int]]:
    """Each way to begin an address that ends so, with the lowest such address and their step.

    A head has a field for each of the leading hex digits, and then octets, that are left free.
    """
    if not may_end_address(tail):
        return []
    # Every address can be spelt in full, with four digits to a group and no `::` before the tail.
    lacking = max(4 - len(re.split("[:.]", tail)[0]), 0)
    heads = [(_in_hex(g, d), 16 * g + 4 * d) for g, d in product(range(8), {0, lacking})]
    for octets, start in product(range(4), ("", *map(str, range(256)))):
        free_octets = "".join(f"{{{32 + at}}}." for at in range(octets))
        heads.append((_in_hex(6, 0) + free_octets + start, 96 + 8 * octets))
    found = ((head, address(head.format(*[0] * 36) + tail), free) for head, free in heads)
    return [(head, lowest, 1 << 128 - free) for head, lowest, free in found if lowest is not None]


@cache
def _in_hex(groups: int, digits: int) -> str:
    return "".join(
        f"{{{at}}}" + ":" * (at % 4 == 3 and at < 4 * groups) for at in range(4 * groups + digits)
    )
