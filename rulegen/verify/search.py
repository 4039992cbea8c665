"""The one question behind every proof: does any record of a region lie outside some boxes?"""

from dataclasses import dataclass

from rulegen.verify.bitsets import lowest
from rulegen.verify.space import Box, Space, common


class OutOfPatienceError(Exception):
    """Only a search that was given a limit ends so; a proof has none."""


@dataclass(slots=True)
class _Split:
    """A column's cells, parted so that each part is searched by itself."""

    column: int
    cells: int
    boxes: int
    covered: Box | None = None
    """Holds the parts that are done, and no record outside the boxes."""


def uncovered(space: Space, region: Box, boxes: int) -> Box | None:
    """A part of the region that none of the boxes meets, or None if they cover all of it."""
    if not all(region.values()):
        return None
    boxes = space.meeting(region, boxes)
    region = space.whole | region
    splits: list[_Split] = []
    while boxes:
        space.patience -= 1
        if space.patience < 0:
            raise OutOfPatienceError
        box, column = _most_promising(space, region, boxes)
        if column is not None:
            splits.append(_Split(column, region[column], boxes))
            region[column] &= box[column]
        elif _back_up(region, splits, box):
            column, boxes = splits[-1].column, splits[-1].boxes
        else:
            return None
        boxes ^= boxes & space.index[column].lacking(region[column])[0]
    return region


def _most_promising(space: Space, region: Box, boxes: int) -> tuple[Box, int | None]:
    """The box nearest to holding the region, and a column on which it falls short, if any."""
    short_on = {}
    once = twice = thrice = 0
    for column, cells in region.items():
        if short := boxes & space.index[column].lacking(cells)[1]:
            short_on[column] = short
            thrice |= twice & short
            twice |= once & short
            once |= short
    if holding := boxes ^ once:
        return space.boxes[lowest(holding)], None
    nearest = once ^ twice or twice ^ thrice or boxes
    column = max(
        (column for column, short in short_on.items() if short & nearest),
        key=lambda column: short_on[column].bit_count(),
    )
    return space.boxes[lowest(short_on[column] & nearest)], column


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
