"""Made-up records that sit where an export is most likely to go wrong."""

import math
import random
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from rulegen.model import Model, Record, Value
from rulegen.model.values import number_text
from rulegen.verify.bitsets import before, members
from rulegen.verify.columns import MISSING, Column
from rulegen.verify.search import uncovered
from rulegen.verify.space import Box, OutOfStepsError, Space, common

EDGE_RECORD_LIMIT = 20_000

# Finding a record whose verdict depends on an edge takes a search, so only this many get one.
_RECORDS_SOUGHT = 5_000
_STEPS_PER_RECORD = 40


class _Edge(NamedTuple):
    column: int
    value: Value
    cell: int


def edge_records(*models: Model, limit: int = EDGE_RECORD_LIMIT) -> list[Record]:
    """For each rule or leaf, records that meet it but for one value, which sits on an edge.

    The edges are each threshold and the doubles beside it, both infinities, missing, the named
    categories, those in another letter case, and an unseen one. The first record is all missing.
    Under the limit, each value gets a turn before any gets a second. The models share a schema.
    """
    space = Space(*models)

    @cache
    def decided(box: int) -> Record:
        earlier = space.layer_of(box) & before(box)
        return space.record(uncovered(space, space.boxes[box], earlier) or {})

    @cache
    def deciding(box: int, column: int, cell: int) -> Record:
        region = _decisive_part(space, box, space.boxes[box] | {column: 1 << cell})
        return decided(box) if region is None else space.record(region)

    def moved() -> Iterator[Record]:
        for turn, (box, edge) in enumerate(_in_turns(space)):
            base = deciding(box, edge.column, edge.cell) if turn < _RECORDS_SOUGHT else decided(box)
            yield {**base, space.columns[edge.column].name: edge.value}

    all_missing: Record = {column.name: None for column in space.columns}
    records = chain([all_missing], moved(), map(decided, range(len(space.boxes))))
    return list({tuple(record.values()): record for record in islice(records, limit)}.values())


def _decisive_part(space: Space, box: int, region: Box) -> Box | None:
    """Records of the region whose verdict depends on being in the box, if they are easily found."""
    others = space.meeting(region, space.layer_of(box) ^ 1 << box)
    space.steps_left = _STEPS_PER_RECORD
    found = None
    with suppress(OutOfStepsError):
        for rival in members(others & ~space.giving[space.verdicts[box]] & ~before(box)):
            found = uncovered(space, common(region, space.boxes[rival]), others & before(rival))
            if found is not None:
                break
    space.steps_left = math.inf
    return found


def _in_turns(space: Space) -> Iterator[tuple[int, _Edge]]:
    """Each box with each of its edges, taking one for every value before a second for any."""
    edges = cache(lambda column, cells: _edges(space, column, cells))
    by_value: dict[tuple[int, Value], list[tuple[int, _Edge]]] = defaultdict(list)
    for position, box in enumerate(space.boxes):
        for column, cells in box.items():
            for edge in edges(column, cells):
                by_value[column, edge.value].append((position, edge))
    rng = random.Random(0)
    turns = [rng.sample(moves, len(moves)) for moves in by_value.values()]
    rng.shuffle(turns)
    return filter(None, chain.from_iterable(zip_longest(*turns)))


def _edges(space: Space, position: int, cells: int) -> list[_Edge]:
    column = space.columns[position]
    texts = _number_edges(column, cells) if column.intervals else _category_edges(column, cells)
    # As the models read them, since a text such as `-1` may be a spelling of missing.
    values = {column.readers[0].read(text): cell for text, cell in texts} | {None: 0}
    return [_Edge(position, v, cell) for v, cell in values.items() if not isinstance(v, type)]


def _number_edges(column: Column, cells: int) -> Iterator[tuple[str, int]]:
    numbers = [-math.inf, 0.0, math.inf]
    for cell in members((cells ^ cells >> 1) & column.intervals & column.intervals >> 1):
        threshold = column.thresholds[cell - 1]
        numbers += [math.nextafter(threshold, to) for to in (-math.inf, threshold, math.inf)]
    return ((number_text(number), 1 + bisect_left(column.thresholds, number)) for number in numbers)


def _category_edges(column: Column, cells: int) -> Iterator[tuple[str, int]]:
    unseen = len(column.texts) - 1
    yield column.unseen, unseen
    named = column.everything & ~cells if cells >> unseen else cells
    for cell in members(named & ~MISSING):
        for text in filter(None, column.texts[cell]):
            yield from ((text.swapcase(), unseen), (text, cell))
