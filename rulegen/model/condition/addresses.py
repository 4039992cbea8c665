"""IP addresses as points on one line, and subnets as spans of it.

An IPv4 address stands where its `::ffff:` form does, so the two spellings are one address.
"""

import re
from collections.abc import Iterable
from operator import itemgetter
from socket import AF_INET, AF_INET6, inet_ntop, inet_pton
from typing import Any

import numpy as np
from numpy.typing import NDArray

Span = tuple[int, int]
"""The first and the last address."""

IPV4: Span = (0xFFFF << 32, (0x10000 << 32) - 1)
LAST_ADDRESS = (1 << 128) - 1

_OCTET = r"(?:25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])"
IPV4_PATTERN = rf"(?:{_OCTET}\.){{3}}{_OCTET}"
# Systems differ on leading zeros and on zones (`%eth0`), so neither reaches `inet_pton`.
_is_ipv4 = re.compile(IPV4_PATTERN).fullmatch
_may_be_ipv6 = re.compile(
    rf"(?:[0-9a-fA-F]{{0,4}}:)+(?:[0-9a-fA-F]{{0,4}}|{IPV4_PATTERN})"
).fullmatch
_PREFIXES = {str(length): length for length in range(129)}
_MAPPED = IPV4[0].to_bytes(16)[:12]


def _packed(text: str) -> bytes:
    """Sixteen bytes, or none for text that is no address."""
    if _is_ipv4(text):
        return _MAPPED + inet_pton(AF_INET, text)
    try:
        return inet_pton(AF_INET6, text) if _may_be_ipv6(text) else b""
    except OSError:
        return b""


def address(text: str) -> int | None:
    packed = _packed(text)
    return int.from_bytes(packed) if packed else None


def address_text(point: int) -> str:
    packed = point.to_bytes(16)
    is_ipv4 = packed.startswith(_MAPPED)
    return inet_ntop(AF_INET, packed[12:]) if is_ipv4 else inet_ntop(AF_INET6, packed)


def subnet(text: str) -> Span:
    """A bare address is a subnet of one. The ValueError says what is wrong, and the fix."""
    start, slash, prefix = text.partition("/")
    packed, width = _packed(start), 128 if ":" in start else 32
    free = width - _PREFIXES.get(prefix, 129) if slash else 0
    if not packed or free < 0:
        raise ValueError(f"{text!r} is not a subnet. Write one like 10.0.0.0/8 or 2001:db8::/32.")
    first, hosts = int.from_bytes(packed), (1 << free) - 1
    if first & hosts:
        raise ValueError(
            f"{text!r} does not start its subnet. Write {subnet_text(first & ~hosts, free)}, "
            f"or {start} for that address alone."
        )
    return first, first | hosts


def subnet_text(first: int, free_bits: int) -> str:
    start = address_text(first)
    return f"{start}/{(128 if ':' in start else 32) - free_bits}"


def is_subnet(text: str) -> bool:
    """Whether it stands for many addresses: 10.0.0.0/8, 10.0.0.1-10.0.0.9 or 10.0.0.*."""
    if "*" in text:
        return bool(_is_ipv4(text.replace("*", "0")))
    start, mark, rest = text.partition("/" if "/" in text else "-")
    is_prefix = mark == "/" and rest in _PREFIXES
    return bool((is_prefix or (rest and _packed(rest.strip()))) and _packed(start.strip()))


def spans(subnets: list[Span]) -> list[Span]:
    """Their addresses, merged. `::/0` holds no IPv4 address."""
    start, end = IPV4
    if wide := {(first, last) for first, last in subnets if first < start <= last}:
        subnets = [span for span in subnets if span not in wide]
        subnets += [(first, start - 1) for first, _ in wide]
        subnets += [(end + 1, last) for _, last in wide if last > end]
    return merged(subnets)


def merged(spans: Iterable[Span]) -> list[Span]:
    """The same addresses, as spans that ascend and never touch."""
    joined: list[Span] = []
    reach = -2
    for span in sorted(spans, key=itemgetter(0)):
        first, last = span
        if first > reach + 1:
            joined.append(span)
            reach = last
        elif last > reach:
            joined[-1], reach = (joined[-1][0], last), last
    return joined


def address_keys(texts: Iterable[str]) -> NDArray[Any]:
    """Bytes that sort as the addresses do, after those of any text that is no address."""
    return np.array([packed and b"\1" + packed for packed in map(_packed, texts)], dtype="S17")


def edge_keys(spans: Iterable[Span]) -> NDArray[Any]:
    """The key of each span's first address, and of the one after its last."""
    flag = 1 << 128
    edges = [(flag + end).to_bytes(17) for first, last in spans for end in (first, last + 1)]
    return np.array(edges, dtype="S17")
