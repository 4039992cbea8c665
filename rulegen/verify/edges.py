"""Made-up records that sit where an export is most likely to go wrong."""

import math
import random
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import chain, islice, zip_longest

from rulegen.model import Model, Record, Value
from rulegen.model.values import number_text
from rulegen.verify.bitsets import before, members
from rulegen.verify.columns import MISSING, Column
from rulegen.verify.search import uncovered
from rulegen.verify.space import Space

EDGE_RECORD_LIMIT = 20_000


def edge_records(*models: Model, limit: int = EDGE_RECORD_LIMIT) -> list[Record]:
    """A record that each rule or leaf decides, with one value at a time moved to an edge.

    The edges are each threshold and the doubles beside it, both infinities, missing, the named
    categories, those in another letter case, and an unseen one. The first record is all missing.
    Under the limit, each value gets a turn before any gets a second. The models share a schema.
    """
    space = Space(*models)
    edges = cache(lambda column, cells: dict.fromkeys(_edges(space.columns[column], cells)))
    users = defaultdict(list)
    for position, box in enumerate(space.boxes):
        for column, cells in box.items():
            for value in edges(column, cells):
                users[space.columns[column].name, value].append(position)

    @cache
    def decided(position: int) -> Record:
        layer = next(layer for layer in space.layers if layer >> position & 1)
        return space.record(uncovered(space, space.boxes[position], layer & before(position)) or {})

    rng = random.Random(0)
    turns = [[(at, name, value) for at in boxes] for (name, value), boxes in users.items()]
    for turn in (*turns, turns):
        rng.shuffle(turn)
    moves = filter(None, chain.from_iterable(zip_longest(*turns)))
    records = chain(
        [{column.name: None for column in space.columns}],
        ({**decided(position), name: value} for position, name, value in moves),
        map(decided, range(len(space.boxes))),
    )
    return list({tuple(record.values()): record for record in islice(records, limit)}.values())


def _edges(column: Column, cells: int) -> Iterator[Value]:
    """As the models read them, since a text such as `-1` may be a spelling of missing."""
    texts = _number_edges(column, cells) if column.intervals else _category_edges(column, cells)
    values = map(column.readers[0].read, [None, *texts])
    return (value for value in values if not isinstance(value, type))


def _number_edges(column: Column, cells: int) -> Iterator[str]:
    yield from ("-inf", "inf", "0")
    for cell in members((cells ^ cells >> 1) & column.intervals & column.intervals >> 1):
        threshold = column.thresholds[cell - 1]
        for towards in (-math.inf, threshold, math.inf):
            yield number_text(math.nextafter(threshold, towards))


def _category_edges(column: Column, cells: int) -> Iterator[str]:
    yield column.unseen
    named = min(cells & ~MISSING, column.everything & ~(cells | MISSING), key=int.bit_count)
    for text in filter(None, chain.from_iterable(column.texts[cell] for cell in members(named))):
        yield from (text, text.swapcase())
