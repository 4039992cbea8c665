"""Which of many boxes a rule meets or contains, found for all of them at once."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cache, lru_cache, reduce
from itertools import accumulate
from operator import or_, xor

from rulegen.rules.axes import Axis, NumberAxis
from rulegen.rules.bits import members, span, unions_from
from rulegen.rules.space import Box, Space, Test


class Index:
    """Answers are sets of positions in `boxes`."""

    def __init__(self, space: Space, boxes: Sequence[Box]) -> None:
        self.space, self.boxes = space, boxes
        self.all = span(0, len(boxes))
        # A box leaves out a few long runs of cells, so mark only where those begin and end.
        changes = [0] * space.width
        changes[:1] = [self.all]
        for position, box in enumerate(boxes):
            left_out, bit = space.everything ^ box, 1 << position
            for cell in members(left_out ^ left_out << 1):
                changes[cell] ^= bit
        self._holders = list(accumulate(changes, xor))
        self._sweeps = cache(self._sweep)
        self.failing = cache(self._failing)
        self._passing = cache(self._wholly_passing)
        self.widest = lru_cache(maxsize=1 << 14)(self._widest)

    def meeting(self, box: Box) -> int:
        return self.all ^ reduce(or_, map(self.failing, self.space.tests(box)), 0)

    def within(self, box: Box) -> int:
        found = self.all
        for test in self.space.tests(box):
            found &= self._passing(test)
        return found

    def _widest(self, test: Test, shut_out: int) -> Test:
        """The test, loosened as far as it goes while these boxes, which fail it, still do."""
        axis, mask = test.axis, test.mask
        cells = axis.everything
        if isinstance(axis, NumberAxis):
            cells ^= axis.values
            below, above = self._sweeps(axis)
            edges = range(axis.value_cells + 1)
            stop = bisect_left(edges, True, key=lambda edge: below[edge] & shut_out != 0) - 1
            if stop and not (mask & axis.values) >> stop:
                mask |= span(0, stop)
            else:
                start = bisect_left(edges, True, key=lambda edge: not above[edge] & shut_out)
                mask |= span(start, axis.value_cells)
        offset = self.space.offsets[axis]
        for cell in members(cells & ~mask):
            if not self._holders[offset + cell] & shut_out:
                mask |= 1 << cell
        return self.space.test(axis, mask)

    def _failing(self, test: Test) -> int:
        """The boxes in which no record passes."""
        return self.all ^ self._holding(test.axis, test.mask)

    def _wholly_passing(self, test: Test) -> int:
        return self.all ^ self._holding(test.axis, test.axis.everything ^ test.mask)

    def _holding(self, axis: Axis, mask: int) -> int:
        """The boxes that hold any of a test's cells. A bound's cells run to one end of its axis."""
        found = 0
        if isinstance(axis, NumberAxis):
            below, above = self._sweeps(axis)
            count = (mask & axis.values).bit_count()
            found = below[count] if mask & 1 else above[axis.value_cells - count]
            mask &= ~axis.values
        offset = self.space.offsets[axis]
        for cell in members(mask):
            found |= self._holders[offset + cell]
        return found

    def _sweep(self, axis: NumberAxis) -> tuple[list[int], list[int]]:
        """For each edge between cells, the boxes with a value below it, and with one above."""
        offset = self.space.offsets[axis]
        holders = self._holders[offset : offset + axis.value_cells]
        return list(accumulate(holders, or_, initial=0)), unions_from(holders)
