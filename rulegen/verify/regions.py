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
from rulegen.verify.phrasing import conditions, sayable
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
    survey = _Survey(space, Sample(space, rows), real=rows is not None)
    complete = False
    with suppress(OutOfStepsError):
        complete = survey.run(most)
    regions = sorted(map(survey.describe, survey.found), key=lambda r: (r.rows, r.share))[::-1]
    features = tuple(replace(c.readers[0].feature, name=c.name) for c in space.columns)
    return Regions(tuple(regions[:most]), complete and len(regions) <= most, features)


@dataclass
class _Patch:
    box: Box
    verdicts: tuple[str, str]


class _Survey:
    def __init__(self, space: Space, sample: Sample, real: bool) -> None:
        self.space, self.sample, self.real = space, sample, real
        self.found: list[_Patch] = []
        self._listed = 0
        self._unlisted = sample.disputed()

    def run(self, most: int) -> bool:
        """Find regions, the likely largest first. True if they leave no difference out."""
        for patch in self._patches():
            # The first difference settles the question; only the listing may be cut short.
            self.space.steps_left = min(self.space.steps_left, most * _STEPS_PER_REGION)
            self.found.append(patch)
            self._widen(patch)
            self.found[:-1] = [old for old in self.found[:-1] if not _within(old.box, patch.box)]
            self._listed |= self.space.add(patch.box)
            self._unlisted &= ~self.sample.inside(patch.box)
            if len(self.found) > most:
                return False
        return True

    def _patches(self) -> Iterator[_Patch]:
        """Around the sample's disputed records while any is left, then around any others."""
        pool: list[_Patch] = []
        while self._unlisted:
            length = self._unlisted.bit_length()
            starts = (length * part // _SEEDS_PER_REGION for part in range(_SEEDS_PER_REGION))
            seeds = {start + lowest(self._unlisted >> start) for start in starts}
            pool += [self._around(self.sample.point(seed)) for seed in sorted(seeds)]
            yield max(
                pool, key=lambda patch: (self._unlisted_in(patch.box), self._share(patch.box))
            )
        space = self.space
        for pair in rivals(space):
            shared, earlier = common(*(space.boxes[at] for at in pair)), earlier_than(space, *pair)
            while (rest := uncovered(space, shared, earlier | self._listed)) is not None:
                yield self._around(space.point(rest))

    def _unlisted_in(self, box: Box) -> int:
        return (self._unlisted & self.sample.inside(box)).bit_count()

    def _share(self, box: Box) -> float:
        whole = self.space.whole
        return math.prod(cells.bit_count() / whole[at].bit_count() for at, cells in box.items())

    def _size(self, box: Box) -> tuple[int, float]:
        return self._unlisted_in(box) if self.real else 0, self._share(box)

    def _around(self, point: Box) -> _Patch:
        space = self.space
        old, new = (lowest(space.meeting(point, layer)) for layer in space.layers)
        overruling = 0
        for position, layer in zip((old, new), space.layers, strict=True):
            overruling |= layer & before(position) & ~space.giving[space.verdicts[position]]
        box: Box = {}
        for column, cells in common(space.boxes[old], space.boxes[new]).items():
            box[column] = sayable(space.columns[column], cells, point[column])
        while overruling := space.meeting(box, overruling):
            box = max(self._avoiding(box, space.boxes[lowest(overruling)], point), key=self._size)
        return _Patch(box, (space.verdicts[old], space.verdicts[new]))

    def _avoiding(self, box: Box, obstacle: Box, keep: Box) -> Iterator[Box]:
        """Each way to narrow one column of the box so that it misses the obstacle."""
        for column, cells in obstacle.items():
            if not cells & keep[column]:
                rest = box.get(column, self.space.whole[column]) & ~cells
                yield box | {column: sayable(self.space.columns[column], rest, keep[column])}

    def _widen(self, patch: _Patch) -> None:
        """Drop each condition that is not needed, and then stretch those that are."""
        whole, obstacles = self.space.whole, {}
        for column in sorted(patch.box, key=lambda at: self._share({at: patch.box[at]})):
            beside = patch.box | {column: whole[column] & ~patch.box[column]}
            if (obstacle := self._stray(beside, patch.verdicts)) is None:
                patch.box = {at: cells for at, cells in patch.box.items() if at != column}
            else:
                obstacles[column] = obstacle
        for column, obstacle in obstacles.items():
            held, reach = patch.box[column], whole[column]
            while obstacle is not None:
                reach = sayable(self.space.columns[column], reach & ~obstacle[column], held)
                obstacle = self._stray(patch.box | {column: reach & ~held}, patch.verdicts)
            patch.box = patch.box | {column: reach}

    def _stray(self, box: Box, verdicts: tuple[str, str]) -> Box | None:
        """Some records of the box to which a model gives another verdict than this."""
        space = self.space
        for layer, verdict in zip(space.layers, verdicts, strict=True):
            meeting = space.meeting(box, layer)
            for rival in members(meeting & ~space.giving[verdict]):
                shielding = meeting & space.giving[verdict] & before(rival)
                stray = uncovered(space, common(box, space.boxes[rival]), shielding)
                if stray is not None:
                    return stray
        return None

    def describe(self, patch: _Patch) -> Region:
        space = self.space
        inside = self.sample.inside(patch.box) if self.real else 0
        return Region(
            conditions=tuple(
                condition
                for column, cells in sorted(patch.box.items())
                if cells != space.whole[column]
                for condition in conditions(space.columns[column], cells)
            ),
            old=patch.verdicts[0],
            new=patch.verdicts[1],
            example=self.sample.real_record(lowest(inside)) if inside else space.record(patch.box),
            share=self._share(patch.box),
            rows=inside.bit_count() if self.real else None,
        )


def _within(inner: Box, outer: Box) -> bool:
    return all(column in inner and not inner[column] & ~cells for column, cells in outer.items())
