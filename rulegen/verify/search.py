"""The one question behind every proof: does any record of a region lie outside some boxes?"""

from collections.abc import Iterable
from dataclasses import dataclass

from rulegen.verify.bitsets import lowest
from rulegen.verify.space import Box, Space, common


@dataclass(slots=True)
class _Split:
    """A column's cells, split so that each part is searched by itself."""

    column: int
    cells: int
    boxes: int
    columns: Iterable[int]
    """Those on which any of the boxes still falls short of the region."""
    covered: Box | None
    """Holds the parts that are done, and no record outside the boxes."""


def uncovered(space: Space, region: Box, boxes: int) -> Box | None:
    """A part of the region that none of the boxes meets, or None if they cover all of it."""
    if not all(region.values()):
        return None
    boxes = space.meeting(region, boxes)
    region = space.all_cells | region
    splits: list[_Split] = []
    while boxes:
        space.take_step()
        short_on = _short_on(space, region, boxes, splits[-1].columns if splits else region)
        nearest, gaps = _nearest(boxes, short_on.values())
        if gaps:
            # Step around one of those boxes, on the column that may shake off the most others.
            column = max(
                (column for column, short in short_on.items() if short & nearest),
                key=lambda column: short_on[column].bit_count(),
            )
            box = space.boxes[lowest(short_on[column] & nearest)]
            splits.append(
                _Split(column, region[column], boxes, short_on, box if gaps == 1 else None)
            )
            region[column] &= ~box[column]
        elif _back_up(region, splits, space.boxes[lowest(nearest)]):
            column, boxes = splits[-1].column, splits[-1].boxes
        else:
            return None
        boxes ^= boxes & space.index[column].lacking(region[column])[0]
    return region


def _short_on(space: Space, region: Box, boxes: int, columns: Iterable[int]) -> dict[int, int]:
    """By column, the boxes that lack some of the region's cells in it."""
    return {
        column: short
        for column in columns
        if (short := boxes & space.index[column].lacking(region[column])[1])
    }


def _nearest(boxes: int, short_on: Iterable[int]) -> tuple[int, int]:
    """The boxes that fall short on the fewest columns, and that number, counted up to three."""
    once = twice = thrice = 0
    for short in short_on:
        thrice |= twice & short
        twice |= once & short
        once |= short
    by_gaps = (boxes ^ once, once ^ twice, twice ^ thrice, thrice)
    return next((nearest, gaps) for gaps, nearest in enumerate(by_gaps) if nearest)


def _back_up(region: Box, splits: list[_Split], covered: Box) -> bool:
    """The region lies in `covered`: move it to the next part that may not. False if none is left.

    Each finished split hands its parent a covered box as large as the reasons allow, so a split
    that played no part in them is never searched a second time.
    """
    while splits:
        split = splits[-1]
        column = split.column
        if split.covered is not None and split.cells & ~covered.get(column, -1):
            either = covered[column] | split.covered[column]
            covered = common(covered, split.covered) | {column: either}
        if rest := split.cells & ~covered.get(column, -1):
            split.covered, region[column] = covered, rest
            return True
        region[column] = splits.pop().cells
    return False
