"""Reading for a model that exists: types come from it, and only the columns that it needs."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rulegen.errors import InputError
from rulegen.model import Column, Feature, Numbers, Ranked, Rows, Schema
from rulegen.model.condition import Mask
from rulegen.table.cells.features import FeatureReader
from rulegen.table.cells.parsing import as_keys, as_text
from rulegen.table.cells.ranking import rank_texts
from rulegen.table.chunk import Chunk
from rulegen.table.header import Heading
from rulegen.table.labelling.chunks import labelled_chunks
from rulegen.table.labelling.names import find_label
from rulegen.table.needed import AlertColumns, Labels, NeededColumns
from rulegen.table.options import DEFAULT_READING, Data, ReadOptions
from rulegen.table.reading import read_chunks
from rulegen.table.survey.labels import LabelReader
from rulegen.table.where import ValuesSeen, no_row_to_use, where_texts

_LATEST_ALERT = 253_402_300_799  # the end of the year 9999
_MOST_ROWS_HELD_FROM_A_PIPE = 100_000

__all__ = ["AlertColumns", "Batch", "Labels", "read_batches"]


@dataclass(frozen=True)
class Batch:
    rows: Rows
    labels: Ranked | None
    """A row without a label is missing here. None if labels are ignored, or the table has none."""
    kept: Mapping[str, pl.Series]
    """The text of the columns to keep, by the names that they were asked for under."""
    source: str
    places: range | NDArray[np.integer]
    """Each row's line in its file or, in a format that has no lines, its number."""
    included: Mask | None
    """If the policy has a `where`, the rows that pass it. The others' features read as missing."""
    taken: Counter[int]
    """The rows that each label rule took."""
    time: Numbers | None
    """For alerts, in Unix seconds."""
    keys: Mapping[str, pl.Series]
    """For alerts, each cell as `key_text` gives it."""


def read_batches(
    data: Data,
    schema: Schema,
    features: Sequence[Feature],
    reading: ReadOptions = DEFAULT_READING,
    labels: Labels = "ignored",
    keep: Sequence[str] = (),
    alerts: AlertColumns | None = None,
    may_exclude_all: bool = False,
) -> Iterator[Batch]:
    """Every row, in order, as soon as it can be had. No batch is empty."""
    cells = FeatureReader(schema, reading.decimal_comma)
    columns = NeededColumns(schema, features, labels, keep, alerts, cells)
    reader = _BatchReader(schema, columns, cells, LabelReader(schema, reading.labelling.given))
    reading = replace(
        _by_position(data, schema, reading),
        policy_where=tuple(where_texts(schema)) if columns.where else (),
        needed=columns.names if labels == "ignored" else (),
    )
    held: list[Batch] = []
    chunks = (
        read_chunks(data, reading, columns.wanted)
        if labels == "ignored"
        else labelled_chunks(
            data, reading, columns.wanted, partial(find_label, schema=schema), schema.label
        )
    )
    for source, chunk in chunks:
        columns.check(chunk)
        if chunk.size:
            held.append(reader.batch(chunk, source))
        # Hold rows back until the rules can apply to one: this may be the wrong log.
        most = _MOST_ROWS_HELD_FROM_A_PIPE if chunk.may_never_end else np.inf
        if not columns.has_tested_keys and reader.included > most:
            break
        if columns.has_tested_keys if reader.included else columns.rows > most:
            yield from held
            held.clear()
    if reader.included or not columns.rows:
        columns.check_keys()
    elif not may_exclude_all:
        no_row_to_use(InputError(reader.all_excluded(), path=columns.path))
    yield from held


def _by_position(data: Data, schema: Schema, reading: ReadOptions) -> ReadOptions:
    """An array has no names, so its columns are the model's features, in their order."""
    is_array = isinstance(data, np.ndarray) and not data.dtype.names
    is_nested = isinstance(data, list | tuple) and data and isinstance(data[0], list | tuple)
    if not (is_array or is_nested) or reading.names:
        return reading
    numbered = all(feature.name.startswith("column_") for feature in schema.features)
    if numbered and np.shape(data[:1])[-1] != len(schema.features):
        return reading
    return replace(reading, names=[feature.name for feature in schema.features])


class _BatchReader:
    """Types the cells, but for those of rows that the policy's `where` excludes."""

    def __init__(
        self, schema: Schema, columns: NeededColumns, cells: FeatureReader, class_of: LabelReader
    ) -> None:
        self._schema, self._columns, self._cells = schema, columns, cells
        self._class_of = class_of
        self._values = ValuesSeen({condition.feature: Counter() for condition in columns.where})
        self.included = 0

    def batch(self, chunk: Chunk, source: str) -> Batch:
        found = self._columns.find(chunk.header)

        def typed(chunk: Chunk, in_where: bool) -> dict[str, Column]:
            return {
                feature.name: self._cells.column(chunk, feature, found.features[feature.name])
                for feature in self._columns.features
                if (feature.name in self._values) == in_where
            }

        columns, included, readable = typed(chunk, in_where=True), None, chunk
        if self._columns.where:
            included = Rows(chunk.size, columns).meeting(self._columns.where)
            readable = chunk if included.all() else chunk.blanked(included)
        self.included += chunk.size if included is None else int(included.sum())
        for name in () if self.included else self._values:
            self._values.note(name, chunk.cells(found.features[name]))
        has_labels = found.label is not None or self._columns.labels == "required"
        return Batch(
            Rows(chunk.size, columns | typed(readable, in_where=False)),
            rank_texts(chunk.cells(found.label), self._class_of) if has_labels else None,
            {name: as_text(chunk.cells(heading)) for name, heading in found.kept.items()},
            source,
            chunk.places,
            included,
            chunk.taken,
            *self._time_and_keys(readable, found.for_alerts),
        )

    def all_excluded(self) -> str:
        tests = " and ".join(where_texts(self._schema))
        return (
            f"The policy is only for rows with {tests or 'certain values'}, and no row has that. "
            f"{self._values} Give --where to pick other rows."
        )

    def _time_and_keys(
        self, chunk: Chunk, headings: Mapping[str, Heading | None]
    ) -> tuple[Numbers | None, dict[str, pl.Series]]:
        alerts = self._columns.alerts
        if alerts is None or not (alerts.required or all(headings.values())):
            return None, {}
        try:
            time = self._cells.time(chunk, headings[alerts.time], _LATEST_ALERT)
        except InputError:
            if alerts.required:
                raise
            return None, {}
        missing = self._schema.missing_spellings
        return time, {name: as_keys(chunk.cells(headings[name]), missing) for name in alerts.keys}
