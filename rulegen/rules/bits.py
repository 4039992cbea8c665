"""Sets of small numbers, held as the bits of a Python integer.

`verify/bitsets.py` repeats a little of this on purpose: the proof shares no code with this package.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, compress
from operator import or_
from typing import TypeVar

Item = TypeVar("Item")

_FLAGS = bytes.maketrans(b"01", b"\0\1")
_DIGITS = bytes.maketrans(b"\0\1", b"01")


def members(bits: int) -> Iterator[int]:
    """In ascending order."""
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest


def set_of(numbers: Iterable[int]) -> int:
    """The numbers must be distinct."""
    return sum(1 << number for number in numbers)


def picked(items: Iterable[Item], bits: int) -> Iterator[Item]:
    """The items at these positions. For a large set, it is much faster than using `members`."""
    return compress(items, f"{bits:b}".encode().translate(_FLAGS)[::-1])


def set_where(flags: Sequence[bool]) -> int:
    return int(bytes(flags).translate(_DIGITS)[::-1], 2)


def span(start: int, stop: int) -> int:
    return (1 << stop) - (1 << start)


def unions_from(sets: Sequence[int]) -> list[int]:
    """For each position, and one past the last, the union of the sets from there on."""
    return list(accumulate(reversed(sets), or_, initial=0))[::-1]


def once_and_twice(sets: Iterable[int]) -> tuple[int, int]:
    """What is in at least one of the sets, and what is in at least two."""
    once = twice = 0
    for bits in sets:
        twice |= once & bits
        once |= bits
    return once, twice
