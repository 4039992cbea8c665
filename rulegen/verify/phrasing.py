"""From sets of cells back to conditions that a person can read."""

import math
from functools import reduce
from operator import and_

from rulegen.model import Categories, Condition, NumberSet, Range, Rows
from rulegen.verify.bitsets import before, bits_of, lowest, members
from rulegen.verify.columns import MISSING, Column


def expressible(column: Column, cells: int, around: int) -> int:
    """Many of the cells that conditions can state together, keeping those of `around`."""
    if cells == column.everything:
        return cells
    if not column.intervals:
        return _expressible_texts(column, cells, around) if column.patterns else cells
    texts = column.everything ^ column.intervals ^ MISSING
    if around & texts:
        return cells & (texts | MISSING)
    intervals = cells & column.intervals
    if not intervals & ~column.points:
        return cells & ~texts
    # A listed number may be left out of the middle of a range.
    anchor, run = lowest(around & intervals or intervals), intervals | column.points
    start = (before(anchor) & ~run).bit_length()
    stop = anchor + lowest(~run >> anchor)
    found = cells & (MISSING | before(stop) ^ before(start))
    return cells & (MISSING | column.points) if around & intervals & ~found else found


def _expressible_texts(column: Column, cells: int, around: int) -> int:
    """All of them if that can be said; else those that share subnets or suffixes with `around`."""
    places = {cell: column.place(cell) for cell in members(cells & ~MISSING)}
    kept = [places[cell] for cell in members(around & cells & ~MISSING)]
    subnets, suffixes = {subnet for subnet, _ in kept}, {suffix for _, suffix in kept}
    by_subnet = sum(1 << cell for cell, (subnet, _) in places.items() if subnet in subnets)
    by_suffix = sum(1 << cell for cell, (_, suffix) in places.items() if suffix in suffixes)
    for chosen in (cells, by_subnet, by_suffix, by_subnet & by_suffix, cells & ~column.unnamed):
        chosen |= cells & MISSING
        chosen &= _holding(column, conditions(column, chosen))
        if not around & cells & ~chosen and _holding(column, conditions(column, chosen)) == chosen:
            return chosen
    return around & cells


def _holding(column: Column, said: list[Condition]) -> int:
    rows = Rows.of_records([column.as_text], [{column.name: value} for value in column.values])
    return reduce(and_, (bits_of(rows.where(c)) for c in said), column.everything)


def conditions(column: Column, cells: int) -> list[Condition]:
    """The conditions that together hold on an expressible set of cells."""
    missing, present = bool(cells & MISSING), cells & ~MISSING
    if present & column.intervals:
        return _on_numbers(column, present, missing)

    def listing(listed: int, negated: bool) -> Categories:
        values = frozenset(
            str(text)
            for cell in members(listed)
            for text in (column.values[cell], *column.texts[cell][1:])
        )
        return Categories(feature=column.name, values=values, negated=negated, missing=missing)

    if column.intervals or not present & column.unnamed:
        return [listing(present, negated=False)]
    places = {column.place(cell) for cell in members(present & column.unnamed)}
    said = column.patterns.conditions(column.name, places, missing)
    left_out = _holding(column, said) & ~(cells | column.unnamed | MISSING)
    return [*said, listing(left_out, negated=True)] if left_out or not said else said


def _on_numbers(column: Column, present: int, missing: bool) -> list[Condition]:
    fences = [-math.inf, *column.thresholds, math.inf]

    def listing(points: int, negated: bool) -> NumberSet:
        values = tuple(fences[cell] for cell in members(points))
        return NumberSet(feature=column.name, values=values, negated=negated, missing=missing)

    if not present & ~column.points:
        return [listing(present, negated=False)]
    first, stop = lowest(present), present.bit_length()
    above, at_most = fences[first - 1], fences[stop - 1]
    bounds = [column.written[cut] for cut in (above, at_most) if cut in column.written]
    written = (*bounds, *(bound.opposite for bound in bounds))
    span = Range(feature=column.name, gt=above, le=at_most, missing=missing, written=written)
    if not (holes := before(stop) ^ before(first) ^ present):
        return [span]
    others = listing(holes, negated=True)
    return [others] if span.all_values else [span, others]
