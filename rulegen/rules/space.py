"""Rules as boxes: the masks of all the features side by side in one integer.

`a & b` is then the intersection of two boxes, and `a | b` stands for the smallest box around both.
After each feature's mask comes a spare bit. Adding all ones to a mask carries into that bit unless
the mask is empty, so one addition asks the question of every feature at once.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial, reduce
from itertools import zip_longest
from operator import and_

from rulegen.model import Condition, Schema
from rulegen.rules.axes import AXES, Axis
from rulegen.rules.bits import members, set_of

Box = int

_MOST_CUTS = 40
"""Deciding whether boxes cover a box can take exponential time. Past this, assume they do not."""


@dataclass(frozen=True, slots=True, eq=False)
class Test:
    """One unit of a rule's size: a bound, a category list or a bare test for missing."""

    axis: Axis
    mask: int
    passed: Box
    failed: Box


class Space:
    """Every record, as finely as the conditions of these regions tell records apart."""

    def __init__(self, schema: Schema, regions: Sequence[Sequence[Condition]]) -> None:
        by_feature: dict[str, dict[Condition, None]] = defaultdict(dict)
        # Features nearer the root come first, which is the order in which rules will read.
        for at_one_depth in zip_longest(*regions):
            for condition in filter(None, at_one_depth):
                by_feature[condition.feature][condition] = None
        self.offsets: dict[Axis, int] = {}
        self._axis_before: dict[int, Axis] = {}
        # A first mask of one cell, with its spare bit, keeps every box above 0 even with no axis.
        self.width = 2
        for name, conditions in by_feature.items():
            feature = schema.by_name[name]
            axis = AXES[feature.type](feature, conditions)
            self.offsets[axis] = self.width
            self.width += axis.width + 1
            self._axis_before[self.width - 1] = axis
        self.everything = 1 + sum(axis.everything << at for axis, at in self.offsets.items())
        self._spare = set_of(self._axis_before)
        self._box_of = {
            condition: self.slab(axis, axis.mask(condition))
            for axis in self.offsets
            for condition in by_feature[axis.name]
        }
        self.test = cache(self._test)
        self.tests = cache(self._tests)
        self._axis_tests = cache(lambda axis, mask: [self.test(axis, m) for m in axis.tests(mask)])

    def box(self, conditions: Iterable[Condition]) -> Box:
        return reduce(and_, map(self._box_of.__getitem__, conditions), self.everything)

    def conditions(self, box: Box) -> tuple[Condition, ...]:
        return tuple(axis.condition(self.mask(box, axis)) for axis in self._limited_axes(box))

    def slab(self, axis: Axis, mask: int) -> Box:
        """The box that limits only this feature."""
        return self.everything ^ (axis.everything ^ mask) << self.offsets[axis]

    def mask(self, box: Box, axis: Axis) -> int:
        return box >> self.offsets[axis] & axis.everything

    def meets(self, box: Box, other: Box) -> bool:
        return (box & other) + self.everything & self._spare == self._spare

    def passing(self, tests: Iterable[Test]) -> Box:
        box = self.everything
        for test in tests:
            box &= test.passed
        return box

    def around(self, cells: int) -> Box:
        """The smallest box that holds these cells; 0 for none."""
        return self.passing(self.tests(cells)) if cells else 0

    def uncovered(self, box: Box, others: list[Box], known: int = 0) -> Iterator[int]:
        """The cells of the parts of the box that the others leave out, each cell once.

        Cells that are already known are not looked for.
        """
        stack, cuts = [(box, others)], 0
        while stack:
            part, others = stack.pop()
            if not part & ~known:
                continue
            others = self.meeting(part, others)
            if others and cuts < _MOST_CUTS:
                cuts += 1
                closest = min(others, key=partial(self.overhang, part))
                stack += [(rest, others) for rest in self.minus(part, closest)]
            else:
                yield part & ~known
                known |= part

    def _test(self, axis: Axis, mask: int) -> Test:
        return Test(axis, mask, self.slab(axis, mask), self.slab(axis, axis.everything ^ mask))

    def _tests(self, box: Box) -> list[Test]:
        axes = self._limited_axes(box)
        return [test for axis in axes for test in self._axis_tests(axis, self.mask(box, axis))]

    def meeting(self, box: Box, others: Iterable[Box]) -> list[Box]:
        """Those of the others that share a record with the box."""
        everything, spare = self.everything, self._spare
        return [other for other in others if (box & other) + everything & spare == spare]

    def overhang(self, box: Box, other: Box) -> int:
        """On how many features the box reaches outside the other."""
        return ((box & ~other) + self.everything & self._spare).bit_count()

    def minus(self, box: Box, other: Box) -> Iterator[Box]:
        """Disjoint boxes that make up what lies outside the other, which the box must meet."""
        for test in self.tests(other):
            if (inside := box & test.passed) != box:
                yield box & test.failed
                box = inside

    def _limited_axes(self, box: Box) -> list[Axis]:
        limited = (self.everything ^ box) + self.everything & self._spare
        return [self._axis_before[spare] for spare in members(limited)]
