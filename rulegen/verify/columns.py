"""Each input column as a finite list of cells, within which no model can tell two values apart.

Thresholds cut the number line into intervals, and a condition holds for all of an interval or for
none of it. Categories that the same conditions name are alike, and so are all that none names,
but for subnets and suffixes (see `patterns`). So one value speaks for each cell, and a set of cells
is an `int` with a bit for each.
"""

from __future__ import annotations

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count, pairwise
from typing import assert_never

import numpy as np

from rulegen.model import (
    Bound,
    Categories,
    Condition,
    Feature,
    Model,
    NumberSet,
    Range,
    Rows,
    Schema,
    Subnets,
    Suffixes,
    Value,
)
from rulegen.model.values import PADDING, name_key, number_text, parse_number
from rulegen.verify.bitsets import before, bits_of, lowest, members
from rulegen.verify.patterns import Patterns, Place

MISSING = 1
"""The first cell of every column."""


@dataclass(frozen=True, eq=False)
class Reader:
    """How one model reads one column, and what it asks of it."""

    schema: Schema
    feature: Feature
    conditions: Collection[Condition]

    def read(self, text: str | None) -> Value | type[ValueError]:
        if text is None:
            return None
        if self.feature.type == "category":
            return self.schema.category(self.feature, text)
        try:
            number = parse_number(text, self.schema.missing_spellings)
        except ValueError:
            return ValueError
        return None if math.isnan(number) else number


class Column:
    """Missing comes first, then the intervals in order, then texts, with the unseen category last.

    Cells start as text, since two models may read one text differently: as a number and as a
    category, as missing and as present, or not at all.
    """

    def __init__(self, name: str, readers: Sequence[Reader]) -> None:
        self.name, self.readers = name, readers
        conditions = [condition for reader in readers for condition in reader.conditions]
        self.written: dict[float, Bound] = {}
        """A bound for each threshold."""
        lists, listed_numbers = [], set[float]()
        for condition in conditions:
            match condition:
                case Range():
                    self.written |= {bound.cut: bound for bound in condition.bounds}
                case NumberSet():
                    listed_numbers.update(condition.values)
                case Categories():
                    lists.append(condition)
                case Subnets() | Suffixes():
                    pass
                case _:
                    assert_never(condition)
        around = (Bound(key, number) for number in listed_numbers for key in ("ge", "le"))
        self.written = {bound.cut: bound for bound in around} | self.written
        self.thresholds = sorted(self.written)
        self.patterns = Patterns(conditions)

        spellings = sorted({text for reader in readers for text in _special_spellings(reader)})
        groups = _alike(lists, set(spellings), self.patterns)
        taken = {*spellings, *(text for group in groups for text in group)}
        unnamed = list(self.patterns.examples(taken))
        self.unseen = self.patterns.unseen(taken)
        is_number = any(reader.feature.type != "category" for reader in readers)
        fences = [-math.inf, *self.thresholds, math.inf] if is_number else []
        avoided = {*taken, *unnamed}
        numbers = [_first_free(_numbers(*interval), avoided) for interval in pairwise(fences)]
        if is_number:  # to the model that reads numbers, no two categories need be alike
            groups = [(text,) for group in groups for text in group]

        candidates: list[tuple[str | None, ...]] = [(None,), *zip(numbers), *groups]
        candidates += zip([*spellings, *unnamed, self.unseen])
        cells: dict[tuple[Value | type[ValueError], ...], tuple[str | None, ...]] = {}
        for texts in candidates:
            readings = tuple(reader.read(texts[0]) for reader in readers)
            if set(readings) != {ValueError}:
                cells.setdefault(readings, texts)
        self._readings, self.texts = list(cells), list(cells.values())
        self.everything = before(len(cells))
        self.intervals = before(len(numbers)) << 1
        self.points = sum(1 << self.interval_of(number) for number in listed_numbers)
        """The intervals that hold just one number, which a condition lists."""
        others = {self.unseen, *unnamed}
        self._unnamed = {
            self.place(cell): cell for cell, (text, *_) in enumerate(self.texts) if text in others
        }
        self.unnamed = sum(1 << cell for cell in self._unnamed.values())
        """The cells of the texts that no condition lists."""

    @property
    def as_text(self) -> Feature:
        return Feature(self.name, "category")

    def interval_of(self, number: float) -> int:
        return 1 + bisect_left(self.thresholds, number)

    def place(self, cell: int) -> Place:
        return self.patterns.place(self.texts[cell][0] or "")

    def cell_of(self, reader: Reader, category: Value) -> int:
        """For a model that reads categories: a cell that it cannot tell from this one."""
        cell = self._named[reader].get(category)
        return self._unnamed[self.patterns.place(str(category))] if cell is None else cell

    @cached_property
    def _named(self) -> dict[Reader, dict[object, int]]:
        texts = [
            (t, cell)
            for cell in members(self.everything ^ self.intervals)
            for t in self.texts[cell]
        ]
        return {
            reader: {reader.read(text): cell for text, cell in texts} for reader in self.readers
        }

    def read_by(self, reader: Reader) -> list[Value]:
        """Each cell as one model reads it, with None for those that it refuses."""
        position = self.readers.index(reader)
        return [None if isinstance(v := read[position], type) else v for read in self._readings]

    def refused(self, reader: Reader) -> int:
        """The cells that are no number to a model which needs one, though another reads them."""
        position = self.readers.index(reader)
        return bits_of(np.array([read[position] is ValueError for read in self._readings]))

    def answers(self, reader: Reader) -> dict[Condition, int]:
        """The cells on which each of a model's conditions holds."""
        records = [{reader.feature.name: value} for value in self.read_by(reader)]
        rows = Rows.of_records([reader.feature], records)
        return {condition: bits_of(rows.where(condition)) for condition in reader.conditions}

    @cached_property
    def values(self) -> list[Value]:
        """A value in each cell: typed if that reads back the same to all, else as it is written."""
        values: list[Value] = []
        for (value, *others), (text, *_) in zip(self._readings, self.texts, strict=True):
            plainly_spelt = not isinstance(value, float) or number_text(value) == text
            alike = plainly_spelt and all(other == value for other in others)
            values.append(value if alike and not isinstance(value, type) else text)
        return values

    @cached_property
    def _ordinary(self) -> int:
        whole = all(reader.feature.whole for reader in self.readers)
        odd = [
            value is None or (whole and isinstance(value, float) and not value.is_integer())
            for value in self.values
        ]
        return bits_of(~np.array(odd))

    def example(self, cells: int) -> int:
        """The position of the cell among these that looks most like real traffic."""
        return lowest(cells & self._ordinary or cells & ~MISSING or cells)


def columns_of(models: Sequence[Model]) -> tuple[list[Column], list[dict[int, Reader]]]:
    """The columns that any of the models uses and, for each model, its readers by column."""
    headers = [Counter(map(_header, model.schema.features)) for model in models]
    repeated = {header for counts in headers for header in counts if counts[header] > 1}
    by_model = [_readers(model, repeated) for model in models]
    keys = list(dict.fromkeys(key for readers in by_model for key in readers))
    shared = [[readers[key] for readers in by_model if key in readers] for key in keys]
    names = Counter(name for readers in shared for name in {r.feature.name for r in readers})
    columns = []
    for readers in shared:
        first = readers[0].feature
        agreed = names[first.name] == 1 and all(r.feature.name == first.name for r in readers)
        columns.append(Column(first.name if agreed else first.source or first.name, readers))
    positions = {key: position for position, key in enumerate(keys)}
    return columns, [{positions[key]: r for key, r in readers.items()} for readers in by_model]


def _readers(model: Model, repeated: Collection[str]) -> dict[tuple[str, str], Reader]:
    """By header and, where a model has several features with one header, by name."""
    by_feature: dict[str, dict[Condition, None]] = defaultdict(dict)
    for condition in (*model.conditions, *model.schema.where):
        by_feature[condition.feature][condition] = None
    readers = {}
    for feature in model.used_features:
        header = _header(feature)
        key = header, feature.name if header in repeated else ""
        readers[key] = Reader(model.schema, feature, by_feature[feature.name])
    return readers


def _header(feature: Feature) -> str:
    return name_key(feature.source or feature.name)


def _special_spellings(reader: Reader) -> Iterator[str]:
    yield from reader.schema.missing_spellings
    for category in reader.feature.booleans or ():
        yield from (category, *reader.feature.spellings(category))


def _alike(
    conditions: Sequence[Categories], apart: Collection[str], patterns: Patterns
) -> list[tuple[str, ...]]:
    """The named categories that a cell can spell, grouped by the conditions that hold on them."""
    named_by = defaultdict(list)
    for position, condition in enumerate(conditions):
        for value in condition.values:
            named_by[value].append(position)
    groups = defaultdict(list)
    for value in sorted(named_by):
        if value == value.strip(PADDING) and value not in apart:
            groups[*named_by[value], patterns.place(value)].append(value)
    return [tuple(group) for group in groups.values()]


def _numbers(above: float, at_most: float) -> Iterator[str]:
    """Endless texts for numbers in `above < x <= at_most`, a whole one first if there is one."""
    if at_most < math.inf:
        choices = [math.floor(at_most), at_most]
    elif above > -math.inf:
        choices = [math.floor(above) + 1, math.floor(above) + 2, math.nextafter(above, math.inf)]
    else:
        choices = [0, 1]
    inside = [number for number in map(float, choices) if number > above]
    yield from map(number_text, inside)
    sign, digits = "-" * (inside[0] < 0), number_text(abs(inside[0])).replace("inf", "1e999")
    yield from (sign + "0" * zeros + digits for zeros in count())


def _first_free(texts: Iterable[str], taken: Collection[str]) -> str:
    return next(text for text in texts if text not in taken)
