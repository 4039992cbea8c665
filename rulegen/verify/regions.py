"""Where two models differ, as a few large regions that each read like a rule.

A region starts as one disputed record. It grows to what the two deciding boxes share, less the
earlier boxes that would overrule them, and then as far as both verdicts stay the same.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from rulegen.findings.difference import Region, Regions
from rulegen.model import Model, Rows
from rulegen.verify.bitsets import before, lowest, members
from rulegen.verify.phrasing import conditions, expressible
from rulegen.verify.proof import earlier_than, rivals
from rulegen.verify.sample import Sample
from rulegen.verify.search import uncovered
from rulegen.verify.space import Box, OutOfStepsError, Space, common

_SEEDS_PER_REGION = 6
_STEPS_PER_REGION = 5_000


def differing_regions(
    old: Model, new: Model, most: int, rows: Sequence[Rows] | None = None
) -> Regions:
    """`rows` are real rows as each model reads them; regions are then sized by those."""
    space = Space(old, new)
    search = _RegionSearch(space, Sample(space, rows), real=rows is not None)
    complete = False
    with suppress(OutOfStepsError):
        complete = search.run(most)
    regions = sorted(map(search.describe, search.found), key=lambda r: (r.rows, r.share))[::-1]
    features = tuple(replace(c.readers[0].feature, name=c.name) for c in space.columns)
    return Regions(tuple(regions[:most]), complete and len(regions) <= most, features)


@dataclass
class _Disagreement:
    box: Box
    verdicts: tuple[str, str]


class _RegionSearch:
    def __init__(self, space: Space, sample: Sample, real: bool) -> None:
        self.space, self.sample, self.real = space, sample, real
        self.found: list[_Disagreement] = []
        self._listed = 0
        self._unlisted = sample.disputed()

    def run(self, most: int) -> bool:
        """Find regions, the likely largest first. True if they leave no difference out."""
        for area in self._disagreements():
            # The first difference settles the question; only the listing may be cut short.
            self.space.steps_left = min(self.space.steps_left, most * _STEPS_PER_REGION)
            self.found.append(area)
            self._widen(area)
            self.found[:-1] = [old for old in self.found[:-1] if not _within(old.box, area.box)]
            self._listed |= self.space.add(area.box)
            self._unlisted &= ~self.sample.inside(area.box)
            if len(self.found) > most:
                return False
        return True

    def _disagreements(self) -> Iterator[_Disagreement]:
        """Around the sample's disputed records while any is left, then around any others."""
        pool: list[_Disagreement] = []
        while self._unlisted:
            length = self._unlisted.bit_length()
            starts = (length * part // _SEEDS_PER_REGION for part in range(_SEEDS_PER_REGION))
            seeds = {start + lowest(self._unlisted >> start) for start in starts}
            pool += [self._around(self.sample.point(seed)) for seed in sorted(seeds)]
            yield max(pool, key=lambda area: (self._unlisted_in(area.box), self._share(area.box)))
        space = self.space
        for pair in rivals(space):
            shared, earlier = common(*(space.boxes[at] for at in pair)), earlier_than(space, *pair)
            while (rest := uncovered(space, shared, earlier | self._listed)) is not None:
                yield self._around(space.point(rest))

    def _unlisted_in(self, box: Box) -> int:
        return (self._unlisted & self.sample.inside(box)).bit_count()

    def _share(self, box: Box) -> float:
        all_cells = self.space.all_cells
        return math.prod(cells.bit_count() / all_cells[at].bit_count() for at, cells in box.items())

    def _size(self, box: Box) -> tuple[int, float]:
        return self._unlisted_in(box) if self.real else 0, self._share(box)

    def _around(self, point: Box) -> _Disagreement:
        space = self.space
        old, new = (lowest(space.meeting(point, layer)) for layer in space.layers)
        overruling = 0
        for position, layer in zip((old, new), space.layers, strict=True):
            overruling |= layer & before(position) & ~space.giving[space.verdicts[position]]
        box: Box = {}
        for column, cells in common(space.boxes[old], space.boxes[new]).items():
            box[column] = expressible(space.columns[column], cells, point[column])
        while overruling := space.meeting(box, overruling):
            box = max(self._avoiding(box, space.boxes[lowest(overruling)], point), key=self._size)
        return _Disagreement(box, (space.verdicts[old], space.verdicts[new]))

    def _avoiding(self, box: Box, obstacle: Box, keep: Box) -> Iterator[Box]:
        """Each way to narrow one column of the box so that it misses the obstacle."""
        for column, cells in obstacle.items():
            if not cells & keep[column]:
                rest = box.get(column, self.space.all_cells[column]) & ~cells
                yield box | {column: expressible(self.space.columns[column], rest, keep[column])}

    def _widen(self, area: _Disagreement) -> None:
        """Drop each condition that is not needed, and then stretch those that are."""
        all_cells, obstacles = self.space.all_cells, {}
        for column in sorted(area.box, key=lambda at: self._share({at: area.box[at]})):
            beside = area.box | {column: all_cells[column] & ~area.box[column]}
            if (obstacle := self._exception(beside, area.verdicts)) is None:
                area.box = {at: cells for at, cells in area.box.items() if at != column}
            else:
                obstacles[column] = obstacle
        for column, obstacle in obstacles.items():
            held, reach = area.box[column], all_cells[column]
            while obstacle is not None:
                reach = expressible(self.space.columns[column], reach & ~obstacle[column], held)
                obstacle = self._exception(area.box | {column: reach & ~held}, area.verdicts)
            area.box = area.box | {column: reach}

    def _exception(self, box: Box, verdicts: tuple[str, str]) -> Box | None:
        """Some records of the box to which a model gives another verdict than this."""
        space = self.space
        for layer, verdict in zip(space.layers, verdicts, strict=True):
            meeting = space.meeting(box, layer)
            for rival in members(meeting & ~space.giving[verdict]):
                shielding = meeting & space.giving[verdict] & before(rival)
                exception = uncovered(space, common(box, space.boxes[rival]), shielding)
                if exception is not None:
                    return exception
        return None

    def describe(self, area: _Disagreement) -> Region:
        space = self.space
        inside = self.sample.inside(area.box) if self.real else 0
        return Region(
            conditions=tuple(
                condition
                for column, cells in sorted(area.box.items())
                if cells != space.all_cells[column]
                for condition in conditions(space.columns[column], cells)
            ),
            old=area.verdicts[0],
            new=area.verdicts[1],
            example=self.sample.real_record(lowest(inside)) if inside else space.record(area.box),
            share=self._share(area.box),
            rows=inside.bit_count() if self.real else None,
        )


def _within(inner: Box, outer: Box) -> bool:
    return all(column in inner and not inner[column] & ~cells for column, cells in outer.items())
