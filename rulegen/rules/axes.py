"""One feature's values, cut into the cells that a tree's conditions cannot tell apart.

A set of cells is a mask with a bit for each. Missing has the cell after the last value, unless
every condition treats it as the feature's stand-in: then it is part of the stand-in's cell.
"""

import math
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import chain

from rulegen.model import Categories, Condition, Feature, Range, TreeCondition, Value
from rulegen.rules.bits import members, picked, set_of, span


class Axis(ABC):
    def __init__(self, feature: Feature, conditions: Collection[Condition], cells: int) -> None:
        self.name = feature.name
        self.value_cells = cells
        self.values = span(0, cells)
        stands_in = feature.stand_in is not None and all(
            condition.missing == condition.holds(feature.stand_in) for condition in conditions
        )
        self.missing = 1 << (self._cell(feature.stand_in) if stands_in else cells)
        self.everything = self.values | self.missing
        self.width = self.everything.bit_length()

    def mask(self, condition: Condition) -> int:
        return self._value_mask(condition) | (self.missing if condition.missing else 0)

    @abstractmethod
    def condition(self, mask: int) -> TreeCondition:
        """The narrowest condition that holds on all these cells."""

    @abstractmethod
    def tests(self, mask: int) -> list[int]:
        """That condition, as a mask for each part of it that counts towards a rule's size."""

    @abstractmethod
    def _cell(self, value: Value) -> int: ...

    @abstractmethod
    def _value_mask(self, condition: Condition) -> int: ...


class NumberAxis(Axis):
    """The cells are the intervals between thresholds, in ascending order."""

    def __init__(self, feature: Feature, conditions: Collection[Condition]) -> None:
        bounds = {bound for condition in conditions for bound in condition.tests.values()}
        self._edges: list[float] = [-math.inf, *sorted(bounds), math.inf]
        super().__init__(feature, conditions, len(bounds) + 1)

    def condition(self, mask: int) -> Range:
        start, stop = self._extent(mask)
        gt, le = self._edges[start], self._edges[stop]
        return Range(feature=self.name, gt=gt, le=le, missing=bool(mask & self.missing))

    def tests(self, mask: int) -> list[int]:
        if not mask & self.values:
            return [mask]
        start, stop = self._extent(mask)
        halves = (span(start, self.value_cells), span(0, stop))
        bounds = [half for half in halves if half != self.values] or [self.values]
        tests = (bound | mask & ~self.values for bound in bounds)
        return [test for test in tests if test != self.everything]

    def _extent(self, mask: int) -> tuple[int, int]:
        values = mask & self.values
        return next(members(values), 0), values.bit_length()

    def _cell(self, value: Value) -> int:
        return bisect_left(self._edges, value, lo=1) - 1  # type: ignore[type-var]

    def _value_mask(self, condition: Condition) -> int:
        assert isinstance(condition, Range)
        if condition.no_values:
            return 0
        return span(bisect_left(self._edges, condition.gt), bisect_left(self._edges, condition.le))


class CategoryAxis(Axis):
    """A cell holds the categories that are in the same lists; the first, those in no list."""

    _UNLISTED = 0

    def __init__(self, feature: Feature, conditions: Collection[Condition]) -> None:
        lists_of = defaultdict(list)
        lists = dict.fromkeys(c.values for c in conditions if isinstance(c, Categories))
        for number, values in enumerate(lists):
            for value in values:
                lists_of[value].append(number)
        alike = defaultdict(list)
        for value, numbers in lists_of.items():
            alike[tuple(numbers)].append(value)
        self._groups = [[], *(alike[numbers] for numbers in sorted(alike))]
        self._cell_of: dict[Value, int] = {
            value: cell for cell, group in enumerate(self._groups) for value in group
        }
        super().__init__(feature, conditions, len(self._groups))

    def condition(self, mask: int) -> Categories:
        values = frozenset(chain.from_iterable(self._listed(mask)))
        negated, missing = self.negated(mask), bool(mask & self.missing)
        return Categories(feature=self.name, values=values, negated=negated, missing=missing)

    def tests(self, mask: int) -> list[int]:
        return [] if mask == self.everything else [mask]

    def list_length(self, mask: int) -> int:
        """How many categories the condition has to name."""
        return sum(map(len, self._listed(mask)))

    def negated(self, mask: int) -> bool:
        return bool(mask >> self._UNLISTED & 1)

    def _listed(self, mask: int) -> Iterator[list[str]]:
        cells = self.values & (~mask if self.negated(mask) else mask)
        return picked(self._groups, cells)

    def _cell(self, value: Value) -> int:
        return self._cell_of.get(value, self._UNLISTED)

    def _value_mask(self, condition: Condition) -> int:
        assert isinstance(condition, Categories)
        listed = set_of({self._cell_of[value] for value in condition.values})
        return self.values ^ listed if condition.negated else listed


AXES: dict[str, type[NumberAxis | CategoryAxis]] = {"number": NumberAxis, "category": CategoryAxis}
