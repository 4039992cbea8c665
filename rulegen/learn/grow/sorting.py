"""A stable sort for kernels, which sort a great many short arrays of small integers."""

from typing import NamedTuple

import numpy as np

from rulegen.numerics.kernel import Ints, helper

_FEW = 32
_DIGIT_BITS = 8
_DIGITS = 1 << _DIGIT_BITS


class Pairs(NamedTuple):
    """Keys with an item each, and the room that it takes to sort them."""

    keys: Ints
    items: Ints
    spare_keys: Ints
    spare_items: Ints
    digit_starts: Ints

    @classmethod
    def with_room(cls, size: int) -> "Pairs":
        keys, items, spare_keys, spare_items = np.empty((4, size), dtype=np.int64)
        return cls(keys, items, spare_keys, spare_items, np.empty(_DIGITS, dtype=np.int64))


@helper
def sort_pairs(pairs: Pairs, count: int, least: int, most: int) -> None:
    """Sort the first `count` pairs, whose keys lie from `least` to `most`."""
    if count <= _FEW:
        _insertion_sort(pairs, count)
        return
    shift = 0
    while (most - least) >> shift:
        _sort_by_digit(pairs, count, least, shift)
        shift += _DIGIT_BITS


@helper
def _insertion_sort(pairs: Pairs, count: int) -> None:
    keys, items = pairs.keys, pairs.items
    for i in range(1, count):
        key, item, at = keys[i], items[i], i
        while at > 0 and keys[at - 1] > key:
            keys[at], items[at] = keys[at - 1], items[at - 1]
            at -= 1
        keys[at], items[at] = key, item


@helper
def _sort_by_digit(pairs: Pairs, count: int, least: int, shift: int) -> None:
    keys, items, spare_keys, spare_items, starts = pairs
    for digit in range(_DIGITS):
        starts[digit] = 0
    for i in range(count):
        spare_keys[i], spare_items[i] = keys[i], items[i]
        starts[((keys[i] - least) >> shift) & (_DIGITS - 1)] += 1
    start = 0
    for digit in range(_DIGITS):
        starts[digit], start = start, start + starts[digit]
    for i in range(count):
        digit = ((spare_keys[i] - least) >> shift) & (_DIGITS - 1)
        at = np.uint64(starts[digit])
        keys[at], items[at] = spare_keys[i], spare_items[i]
        starts[digit] += 1
