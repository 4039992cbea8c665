"""Which boxes lack some or all of a set of one column's cells, found for all boxes at once."""

from collections.abc import Mapping
from itertools import accumulate
from operator import xor

from rulegen.verify.bitsets import members


class Index:
    def __init__(self, boxes_by_cells: Mapping[int, int], everything: int) -> None:
        self._original = list(boxes_by_cells.items())
        self._added: list[tuple[int, int]] = []
        # A box is switched on where a run of cells that it lacks starts, and off where it ends.
        switches = [0] * (everything.bit_length() + 1)
        for cells, boxes in self._original:
            for end in members(_ends(cells ^ everything)):
                switches[end] ^= boxes
        by_cell = accumulate(switches, xor)
        self._by_run = {(cell, cell): (boxes, boxes) for cell, boxes in enumerate(by_cell)}
        self._by_cells: dict[int, tuple[int, int]] = {}

    def add(self, box: int, cells: int) -> None:
        self._added.append((cells, box))
        self._by_cells.clear()

    def lacking(self, cells: int) -> tuple[int, int]:
        """The boxes that lack all of the cells, and those that lack any."""
        if (known := self._by_cells.get(cells)) is None:
            known = self._by_cells[cells] = self._find_lacking(cells)
        return known

    def _find_lacking(self, cells: int) -> tuple[int, int]:
        # Intervals make a run or two. Categories can make more runs than there are boxes to ask.
        if _ends(cells).bit_count() <= len(self._original):
            lack_all, lack_any, to_ask = -1, 0, self._added
            ends = members(_ends(cells))
            for start, stop in zip(ends, ends, strict=True):
                in_all, in_any = self._lacking_run(start, stop - 1)
                lack_all, lack_any = lack_all & in_all, lack_any | in_any
        else:
            lack_all, lack_any, to_ask = 0, 0, self._original + self._added
        for held, boxes in to_ask:
            if (shared := cells & held) != cells:
                lack_all, lack_any = lack_all if shared else lack_all | boxes, lack_any | boxes
        return lack_all, lack_any

    def _lacking_run(self, first: int, last: int) -> tuple[int, int]:
        if (first, last) not in self._by_run:
            # Halving at a power of two makes most halves ones that were asked for before.
            width = (first ^ last).bit_length() - 1
            middle = last >> width << width
            below, above = self._lacking_run(first, middle - 1), self._lacking_run(middle, last)
            self._by_run[first, last] = below[0] & above[0], below[1] | above[1]
        return self._by_run[first, last]


def _ends(cells: int) -> int:
    """The first cell of each run, and the cell after its last."""
    return cells ^ cells << 1
