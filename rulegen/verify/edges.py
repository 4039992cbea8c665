"""Made-up records that sit where an export is most likely to go wrong."""

import math
import random
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from itertools import chain, islice, zip_longest
from textwrap import wrap
from typing import NamedTuple

from rulegen.model import Model, Record, Subnets, Suffixes, Value
from rulegen.model.condition.addresses import IPV4, LAST_ADDRESS, address_text, subnet
from rulegen.model.values import number_text
from rulegen.verify.bitsets import before, members
from rulegen.verify.columns import MISSING, Column
from rulegen.verify.search import uncovered
from rulegen.verify.space import Box, OutOfStepsError, Space, common

EDGE_RECORD_LIMIT = 20_000

# Finding a record whose verdict depends on an edge takes a search, so only this many get one.
_RECORDS_SOUGHT = 5_000
_STEPS_PER_RECORD = 40
_PATTERNS_TRIED = 40
"""Of a longer list of subnets or suffixes, about this many get edges."""


class _Edge(NamedTuple):
    column: int
    value: Value
    cell: int


def edge_records(*models: Model, limit: int = EDGE_RECORD_LIMIT) -> list[Record]:
    """For each rule or leaf, records that meet it but for one value, which sits on an edge.

    The edges are each threshold and the doubles beside it, both infinities, missing, the named
    categories, those in another letter case, an unseen one, each subnet's first and last address
    and their neighbours, and near misses of addresses and suffixes. The first is all missing.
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
    edges = cache(partial(_edges, space))
    by_value: dict[tuple[int, Value], list[tuple[int, _Edge]]] = defaultdict(list)
    for position, box in enumerate(space.boxes):
        for column, cells in box.items():
            name = space.columns[column].name
            own = (c for c in space.conditions[position] if c.feature == name)
            for edge in edges(
                column, cells, *(c for c in own if isinstance(c, Subnets | Suffixes))
            ):
                by_value[column, edge.value].append((position, edge))
    rng = random.Random(0)
    turns = [rng.sample(moves, len(moves)) for moves in by_value.values()]
    rng.shuffle(turns)
    return filter(None, chain.from_iterable(zip_longest(*turns)))


def _edges(space: Space, position: int, cells: int, *lists: Subnets | Suffixes) -> list[_Edge]:
    column = space.columns[position]
    texts = _number_edges(column, cells) if column.intervals else _text_edges(column, cells, lists)
    # As the models read them, since a text such as `-1` may be a spelling of missing.
    values = {column.readers[0].read(text): cell for text, cell in texts} | {None: 0}
    return [_Edge(position, v, cell) for v, cell in values.items() if not isinstance(v, type)]


def _number_edges(column: Column, cells: int) -> Iterator[tuple[str, int]]:
    numbers = [-math.inf, 0.0, math.inf]
    for cell in members((cells ^ cells >> 1) & column.intervals & column.intervals >> 1):
        threshold = column.thresholds[cell - 1]
        numbers += [math.nextafter(threshold, to) for to in (-math.inf, threshold, math.inf)]
    return ((number_text(number), column.interval_of(number)) for number in numbers)


def _text_edges(
    column: Column, cells: int, lists: Iterable[Subnets | Suffixes]
) -> Iterator[tuple[str, int]]:
    texts = [column.unseen]
    named = column.everything & ~cells if cells >> len(column.texts) - 1 else cells
    for cell in members(named & ~MISSING):
        texts += (t for text in filter(None, column.texts[cell]) for t in (text.swapcase(), text))
    for listed in lists:
        near = _near_subnet if isinstance(listed, Subnets) else _near_suffix
        for value in listed.values[:: 1 + len(listed.values) // _PATTERNS_TRIED]:
            texts += near(value)
    reader = column.readers[0]
    return (
        (text, column.cell_of(reader, reader.schema.category(reader.feature, text)))
        for text in texts
    )


def _near_subnet(text: str) -> Iterator[str]:
    first, last = subnet(text)
    for point in (first - 1, first, last, last + 1):
        if 0 <= point <= LAST_ADDRESS:
            yield (plain := address_text(point))
            yield ":".join(wrap(f"{point:032X}", 4))
            if IPV4[0] <= point <= IPV4[1]:
                yield f"::ffff:{plain}"
    inside = address_text(last)
    if ":" in inside:
        yield from (f"[{inside}]", f"{inside}%eth0", f"{inside}:::", f"{inside}g")
    else:
        start = inside.rpartition(".")[0]
        yield from (f"::{inside}", f"{inside}:80", f"{inside}.1", f"0{inside}", f"{inside}x")
        yield from (start, f"{start}.", f"{start}.256", f"{start}.01", f"{start}.-1")
    yield f"{inside}/32"


def _near_suffix(suffix: str) -> Iterator[str]:
    yield from (suffix, f"x{suffix}", f"{suffix}x", f"x{suffix[1:]}", f"x{suffix.swapcase()}")
    # What a LIKE, a wildcard or a regular expression would let through.
    for wildcard in "_%.*?\\":
        yield from (f"x{suffix.replace(wildcard, other)}" for other in ("q", ""))
