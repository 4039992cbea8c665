"""A feature's values in the steps by which an exception may be drawn."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rulegen.findings.ports import is_port
from rulegen.model import Categories, Feature, Range, Ranked, TreeCondition
from rulegen.numerics.kernel import Floats, Ints
from rulegen.numerics.threshold import threshold_between

_ROUND = [float(f"{digit}e{power}") for power in range(-9, 16) for digit in (1, 2, 5)]
_ROUND_NUMBERS = np.array([-math.inf, *np.negative(_ROUND[::-1]), 0, *_ROUND, math.inf])
_FEW_VALUES = 16


@dataclass(frozen=True, eq=False)
class Scale:
    """Cells in ascending order, and then one for missing.

    A port or a category is a cell of its own. An amount goes by round numbers unless `exact`,
    since the next false alarm will not last the same 0.0137 seconds.
    """

    feature: Feature
    column: Ranked
    exact: bool

    @cached_property
    def is_amount(self) -> bool:
        is_name = self.feature.type == "category" or is_port(self.feature)
        return not is_name and len(self.column.levels) > _FEW_VALUES

    @cached_property
    def _steps(self) -> Ints | None:
        if self.exact or not self.is_amount:
            return None
        return _ROUND_NUMBERS.searchsorted(self.column.levels).clip(min=1)

    @cached_property
    def cell_of_rank(self) -> Ints:
        if self._steps is None:
            return np.arange(len(self.column.levels) + 1)
        cells = np.unique(self._steps, return_inverse=True)[1]
        return np.append(cells, cells[-1] + 1)

    @property
    def missing(self) -> int:
        return int(self.cell_of_rank[-1])

    def cells(self, rows: Ints) -> Ints:
        ranks = self.column.ranks[rows]
        return ranks.astype(np.intp) if self._steps is None else self.cell_of_rank[ranks]

    def totals(self, cells: Ints, amounts: Floats) -> Floats:
        return np.bincount(cells, amounts, self.missing + 1).astype(np.float64)

    def around(self, row: int) -> TreeCondition:
        """The row's own cell."""
        (cell,) = cells = self.cells(np.array([row]))
        if self.feature.type == "category":
            return self.listing(cells)
        is_missing = cell == self.missing
        return Range.only_missing(self.feature.name) if is_missing else self.between(cell, cell)

    def listing(self, cells: Ints) -> TreeCondition:
        values = frozenset(self.column.levels[cells[cells < self.missing]])
        missing = self.missing in cells or self.feature.stand_in in values
        return Categories(feature=self.feature.name, values=values, missing=missing)

    def between(self, first: int | None, last: int | None) -> TreeCondition:
        """Of these cells, and no wider. None leaves that end open."""
        gt = -math.inf if first is None else self._edge(first, above=False)
        le = math.inf if last is None else self._edge(last, above=True)
        stand_in = self.feature.stand_in
        missing = isinstance(stand_in, float | int) and gt < stand_in <= le
        return Range(feature=self.feature.name, gt=gt, le=le, missing=missing)

    def _edge(self, cell: int, above: bool) -> float:
        levels, rank = self.column.levels, int(self.cell_of_rank.searchsorted(cell))
        if self._steps is not None:
            return float(_ROUND_NUMBERS[self._steps[rank] - (not above)])
        value, side = float(levels[rank]), 1 if above else -1
        if self.feature.whole and abs(value) < 2**52:
            return value + side / 2
        beside = float(levels[rank + side]) if 0 <= rank + side < len(levels) else side * math.inf
        return beside if beside == value else threshold_between(*sorted((value, beside)))
