"""Which of many boxes a rule meets or contains, found for all of them at once."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cache, lru_cache, reduce
from itertools import accumulate
from operator import and_, or_, xor

from rulegen.rules.axes import Axis, NumberAxis
from rulegen.rules.bits import members, picked, set_where, span, unions_from
from rulegen.rules.space import Box, Space, Test


class Index:
    """Answers are sets of positions in the list of boxes."""

    def __init__(self, space: Space, boxes: Sequence[Box]) -> None:
        self._space = space
        self.all = span(0, len(boxes))
        # A box leaves out a few long runs of cells, so mark only where those begin and end.
        changes = [self.all] + [0] * space.width
        for position, box in enumerate(boxes):
            left_out, bit = space.everything ^ box, 1 << position
            for cell in members(left_out ^ left_out << 1):
                changes[cell] ^= bit
        holders = list(accumulate(changes, xor))
        self._holders = {axis: holders[at : at + axis.width] for axis, at in space.offsets.items()}
        self._sweeps = cache(self._sweep)
        self._passing = cache(self._wholly_passing)
        self.failing = cache(self._wholly_failing)
        self.widest = lru_cache(maxsize=1 << 14)(self._widest)

    def meeting(self, box: Box) -> int:
        return self.all ^ reduce(or_, map(self.failing, self._space.tests(box)), 0)

    def within(self, box: Box) -> int:
        return reduce(and_, map(self._passing, self._space.tests(box)), self.all)

    def _wholly_failing(self, test: Test) -> int:
        return self.all ^ self._holding(test.axis, test.mask)

    def _wholly_passing(self, test: Test) -> int:
        return self.all ^ self._holding(test.axis, test.axis.everything ^ test.mask)

    def _widest(self, test: Test, shut_out: int) -> Test:
        """The test, loosened as far as it goes while these boxes, which fail it, still do."""
        axis, holders = test.axis, self._holders[test.axis]
        if not isinstance(axis, NumberAxis):
            return self._space.test(axis, set_where([not held & shut_out for held in holders]))
        below, above = self._sweeps(axis)
        stop = bisect_left(below, True, key=lambda boxes: boxes & shut_out != 0) - 1
        if stop and not (test.mask & axis.values) >> stop:
            mask = span(0, stop)
        else:
            start = bisect_left(above, True, key=lambda boxes: not boxes & shut_out)
            mask = span(start, axis.value_cells)
        if axis.missing > axis.values and not holders[-1] & shut_out:
            mask |= axis.missing
        return self._space.test(axis, mask)

    def _holding(self, axis: Axis, mask: int) -> int:
        """The boxes that hold any of a test's cells. A bound's cells run to one end of its axis."""
        holders = self._holders[axis]
        if not isinstance(axis, NumberAxis):
            return reduce(or_, picked(holders, mask), 0)
        below, above = self._sweeps(axis)
        count = (mask & axis.values).bit_count()
        found = below[count] if mask & 1 else above[axis.value_cells - count]
        return found | holders[-1] if mask > axis.values else found

    def _sweep(self, axis: NumberAxis) -> tuple[list[int], list[int]]:
        """For each edge between cells, the boxes with a value below it, and with one above."""
        holders = self._holders[axis][: axis.value_cells]
        return list(accumulate(holders, or_, initial=0)), unions_from(holders)
