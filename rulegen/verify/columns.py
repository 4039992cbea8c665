"""Each input column as a finite list of cells, within which no model can tell two values apart.

Thresholds cut the number line into intervals, and a condition holds for all of an interval or for
none of it. Categories that the same conditions name are alike, and so are all that none names. So
one value speaks for each cell, and a set of cells is an `int` with a bit for each.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count, pairwise

import numpy as np

from rulegen.model import Categories, Condition, Feature, Model, Range, Rows, Schema, Tree, Value
from rulegen.model.values import PADDING, name_key, number_text, parse_number
from rulegen.verify.bitsets import before, bits_of, lowest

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
        ranges = [condition for condition in conditions if isinstance(condition, Range)]
        self.thresholds = sorted({bound for c in ranges for bound in c.tests.values()})

        spellings = sorted({text for reader in readers for text in _special_spellings(reader)})
        groups = _alike([c for c in conditions if isinstance(c, Categories)], set(spellings))
        taken = {*spellings, *(text for group in groups for text in group)}
        fences = [-math.inf, *self.thresholds, math.inf] if ranges else []
        numbers = [_first_free(_numbers(*interval), taken) for interval in pairwise(fences)]
        if ranges:  # to the model that reads numbers, no two categories need be alike
            groups = [(text,) for group in groups for text in group]
        self.unseen = _first_free((f"unseen{n or ''}" for n in count()), taken)

        candidates: list[tuple[str | None, ...]] = [(None,), *zip(numbers), *groups]
        candidates += zip([*spellings, self.unseen])
        cells: dict[tuple[Value | type[ValueError], ...], tuple[str | None, ...]] = {}
        for texts in candidates:
            readings = tuple(reader.read(texts[0]) for reader in readers)
            if set(readings) != {ValueError}:
                cells.setdefault(readings, texts)
        self._readings, self.texts = list(cells), list(cells.values())
        self.everything = before(len(cells))
        self.intervals = before(len(numbers)) << 1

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
    if isinstance(model, Tree):
        conditions: list[Condition] = [
            branch.condition for node in model.nodes for branch in node.branches
        ]
    else:
        conditions = [condition for rule in model.rules for condition in rule.conditions]
    by_feature = defaultdict(set)
    for condition in conditions:
        by_feature[condition.feature].add(condition)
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


def _alike(conditions: Sequence[Categories], apart: Collection[str]) -> list[tuple[str, ...]]:
    """The named categories that a cell can spell, grouped by the conditions that name them."""
    named_by = defaultdict(list)
    for position, condition in enumerate(conditions):
        for value in condition.values:
            named_by[value].append(position)
    groups = defaultdict(list)
    for value in sorted(named_by):
        if value == value.strip(PADDING) and value not in apart:
            groups[tuple(named_by[value])].append(value)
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
