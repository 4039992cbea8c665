"""Sets of positions, held as the bits of an `int`. Not shared with `rules`, which this checks."""

from collections.abc import Iterator

import numpy as np

from rulegen.model.condition import Mask


def bits_of(mask: Mask) -> int:
    return int.from_bytes(np.packbits(mask, bitorder="little").tobytes(), "little")


def lowest(bits: int) -> int:
    return (bits & -bits).bit_length() - 1


def members(bits: int) -> Iterator[int]:
    """The position of each set bit, lowest first."""
    digits, position = f"{bits:b}"[::-1], -1
    while (position := digits.find("1", position + 1)) >= 0:
        yield position


def before(position: int) -> int:
    """Every position below this one."""
    return (1 << position) - 1
