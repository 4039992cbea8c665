"""From sets of cells back to conditions that a person can read."""

import math

from rulegen.model import Categories, Condition, Range
from rulegen.verify.bitsets import before, lowest, members
from rulegen.verify.columns import MISSING, Column


def sayable(column: Column, cells: int, around: int) -> int:
    """The most of the cells that one condition can state, keeping those of `around`."""
    if not column.intervals or cells == column.everything:
        return cells
    texts = column.everything ^ column.intervals ^ MISSING
    if around & texts:
        return cells & (texts | MISSING)
    intervals = cells & column.intervals
    if not intervals:
        return cells & MISSING
    anchor = lowest(around & intervals or intervals)
    start = (before(anchor) & ~intervals).bit_length()
    stop = anchor + lowest(~intervals >> anchor)
    return cells & MISSING | before(stop) ^ before(start)


def condition(column: Column, cells: int) -> Condition:
    """The condition that holds on a sayable set of cells."""
    missing, present = bool(cells & MISSING), cells & ~MISSING
    if present & column.intervals:
        fences = [-math.inf, *column.thresholds, math.inf]
        above, at_most = fences[lowest(present) - 1], fences[present.bit_length() - 1]
        return Range(feature=column.name, gt=above, le=at_most, missing=missing)
    negated = not column.intervals and present.bit_length() == len(column.texts)
    listed = column.everything ^ MISSING ^ present if negated else present
    values = frozenset(
        str(text)
        for cell in members(listed)
        for text in (column.values[cell], *column.texts[cell][1:])
    )
    return Categories(feature=column.name, values=values, negated=negated, missing=missing)
