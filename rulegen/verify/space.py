"""Models laid out as boxes in the space of all records.

A rule or a leaf is a box: some cells of each column. A model is a list of boxes, of which the first
that holds a record gives its verdict. A set of boxes, like a set of cells, is the bits of an `int`.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import accumulate
from operator import xor

from rulegen.model import Condition, Model, Tree, Value
from rulegen.verify.bitsets import before, lowest, members
from rulegen.verify.columns import Reader, columns_of

Box = dict[int, int]
"""Cells by column; a column that is absent is free."""

REFUSED = "(an error: not a number)"
"""Stands for the verdict on a record with text where the model reads a number."""


class OutOfStepsError(Exception):
    """A search ran out of steps. A proof has no such limit."""


class Space:
    def __init__(self, *models: Model) -> None:
        self.columns, self.readers = columns_of(models)
        self.all_cells: Box = {position: c.everything for position, c in enumerate(self.columns)}
        self.boxes: list[Box] = []
        self.verdicts: list[str] = []
        self.conditions: list[tuple[Condition, ...]] = []
        """For each box, those of its rule and of `where`."""
        self.layers = [self._lay_out(*pair) for pair in zip(models, self.readers, strict=True)]
        """The boxes of each model."""
        self.giving: dict[str, int] = defaultdict(int)
        """The boxes with each verdict."""
        self.steps_left = math.inf
        """The steps that searches may still take."""
        by_cells: list[dict[int, int]] = [defaultdict(int) for _ in self.columns]
        self._empty = 0
        for position, (box, verdict) in enumerate(zip(self.boxes, self.verdicts, strict=True)):
            bit = 1 << position
            self.giving[verdict] |= bit
            if not all(box.values()):
                self._empty |= bit
            for column, cells in box.items():
                by_cells[column][cells] |= bit
        self.index = [_Index(by_cells[column], cells) for column, cells in self.all_cells.items()]

    def _lay_out(self, model: Model, readers: Mapping[int, Reader]) -> int:
        start = len(self.boxes)
        tests: dict[Condition, Box] = {}
        for position, reader in readers.items():
            column = self.columns[position]
            tests |= {test: {position: cells} for test, cells in column.answers(reader).items()}
            if refused := column.refused(reader):
                self.boxes.append({position: refused})
                self.verdicts.append(REFUSED)
                self.conditions.append(())
        for box, verdict, conditions in _boxes(model, tests):
            self.conditions.append((*conditions, *model.schema.where))
            self.boxes.append(box)
            self.verdicts.append(verdict)
        return before(len(self.boxes)) ^ before(start)

    def take_step(self) -> None:
        self.steps_left -= 1
        if self.steps_left < 0:
            raise OutOfStepsError

    def layer_of(self, box: int) -> int:
        return next(layer for layer in self.layers if layer >> box & 1)

    def add(self, box: Box) -> int:
        """Add a box that belongs to no model, and return its bit."""
        bit = 1 << len(self.boxes)
        self.boxes.append(box)
        for column, cells in box.items():
            self.index[column].add(bit, cells)
        return bit

    def meeting(self, region: Box, boxes: int) -> int:
        """Those of the boxes that share a record with the region."""
        if not all(region.values()):
            return 0
        boxes ^= boxes & self._empty
        for column, cells in region.items():
            boxes ^= boxes & self.index[column].lacking(cells)[0]
        return boxes

    def holding(self, region: Box, boxes: int) -> int:
        """Those of the boxes that hold every record of the region, if it has any."""
        boxes = self.meeting(region, boxes)
        for column, cells in (self.all_cells | region).items() if boxes else ():
            boxes ^= boxes & self.index[column].lacking(cells)[1]
        return boxes

    def point(self, region: Box) -> Box:
        """One cell of every column, inside the region."""
        return {
            column: 1 << self.columns[column].example(cells)
            for column, cells in (self.all_cells | region).items()
        }

    def record(self, region: Box) -> dict[str, Value]:
        """One record in the region, with a value for every column."""
        return {
            self.columns[column].name: self.columns[column].values[lowest(cell)]
            for column, cell in self.point(region).items()
        }


def _boxes(
    model: Model, tests: Mapping[Condition, Box]
) -> Iterator[tuple[Box, str, tuple[Condition, ...]]]:
    scope = common(*(tests[condition] for condition in model.schema.where))
    if isinstance(model, Tree):
        reaching = {0: scope}
        for position, node in enumerate(model.nodes):
            box = reaching.pop(position)
            reaching |= {b.child: common(box, tests[b.condition]) for b in node.branches}
            if not node.branches:
                yield box, node.verdict, ()
    else:
        for rule in model.rules:
            box = common(scope, *(tests[condition] for condition in rule.conditions))
            yield box, rule.verdict, rule.conditions
    if scope or not isinstance(model, Tree):
        yield {}, model.schema.default, ()


def common(*boxes: Box) -> Box:
    """The records that are in all of the boxes."""
    shared: Box = {}
    for box in boxes:
        for column, cells in box.items():
            shared[column] = shared.get(column, cells) & cells
    return shared


class _Index:
    """Which boxes lack some or all of a set of one column's cells, found for all boxes at once."""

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
