"""Reading for a model that exists: types come from it, and only the columns that it needs."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rulegen.errors import InputError, suggestion
from rulegen.model import Column, Feature, Numbers, Ranked, Rows, Schema
from rulegen.model.condition import Mask
from rulegen.progress import log
from rulegen.table.cells.features import FeatureReader
from rulegen.table.cells.parsing import as_keys, as_text
from rulegen.table.cells.ranking import rank_texts
from rulegen.table.chunk import TEXT, Chunk
from rulegen.table.header import Header, Heading
from rulegen.table.labelling.chunks import labelled_chunks
from rulegen.table.options import DEFAULT_READING, Data, ReadOptions
from rulegen.table.reading import read_chunks
from rulegen.table.survey.labels import LabelReader, find_label
from rulegen.table.where import values_found, where_texts

Labels = Literal["required", "optional", "ignored"]

_LATEST_ALERT = 253_402_300_799  # the end of the year 9999
_MOST_ROWS_HELD_FROM_A_PIPE = 100_000
_ROWS_TO_WAIT_IN_A_PIPE = 1000


@dataclass(frozen=True)
class AlertColumns:
    """The columns that alerts are counted by. They need not be features."""

    time: str
    keys: Sequence[str]
    required: bool = True
    """If not, a batch that lacks one, or has a cell that is no time, merely has no `time`."""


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
    columns = _Columns(schema, features, labels, keep, alerts, cells)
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
        if not columns.has_a_tested_one and reader.included > most:
            break
        if columns.has_a_tested_one if reader.included else columns.rows > most:
            yield from held
            held.clear()
    if reader.included or not columns.rows:
        columns.check_keys()
    elif not may_exclude_all:
        raise InputError(reader.all_excluded(), path=columns.path)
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


@dataclass(frozen=True)
class _Found:
    """Where a header has each column that is needed; None where it lacks one."""

    features: Mapping[str, Heading | None]
    kept: Mapping[str, Heading | None]
    for_alerts: Mapping[str, Heading | None]
    label: Heading | None


class _Columns:
    """The columns that a run needs, and whether the input has them."""

    def __init__(
        self,
        schema: Schema,
        features: Sequence[Feature],
        labels: Labels,
        keep: Sequence[str],
        alerts: AlertColumns | None,
        cells: FeatureReader,
    ) -> None:
        self._schema, self._keep, self._cells = schema, keep, cells
        self._for_alerts = (alerts.time, *alerts.keys) if alerts else ()
        self.features, self.labels, self.alerts = features, labels, alerts
        names, in_where = [f.name for f in features], {c.feature for c in schema.where}
        self.where = schema.where if in_where.issubset(names) else ()
        self._tested = [name for name in names if name not in in_where] or names
        self._latest: tuple[Header, _Found] | None = None
        self.path: str | None = None
        self.seen: set[str] = set()
        self.rows = 0

    @property
    def has_a_tested_one(self) -> bool:
        return not self._tested or not self.seen.isdisjoint(self._tested)

    def find(self, header: Header) -> _Found:
        if self._latest is None or self._latest[0] is not header:
            found = _Found(
                {f.name: header.find(f.source, f.name) for f in self.features},
                {name: header.find(name) for name in self._keep},
                {name: header.find(name) for name in self._for_alerts},
                None if self.labels == "ignored" else find_label(header, self._schema),
            )
            self._latest = header, found
        return self._latest[1]

    @property
    def names(self) -> tuple[str, ...]:
        spellings = (name for f in self.features for name in (f.name, f.source) if name)
        return (*spellings, *self._keep, *self._for_alerts)

    def wanted(self, header: Header) -> Mapping[str, int]:
        found = self.find(header)
        needs = [(found.features[f.name], self._cells.need(f)) for f in self.features]
        texts = [*found.kept.values(), found.label]
        if self.alerts:
            time = self._cells.need(Feature(self.alerts.time, "time"))
            needs.insert(0, (found.for_alerts[self.alerts.time], time))
            texts += [found.for_alerts[name] for name in self.alerts.keys]
        return {h.key: need for h, need in needs if h} | {h.key: TEXT for h in texts if h}

    def _needs(self, header: Header) -> Iterator[tuple[str, str, Heading | None]]:
        found = self.find(header)
        if self.labels == "required":
            yield self._schema.label, "with the labels", found.label
        yield from ((name, "for --keep", heading) for name, heading in found.kept.items())
        yield from ((name, "for the rules", heading) for name, heading in found.features.items())
        if self.alerts and self.alerts.required:
            yield from ((name, "for the alerts", h) for name, h in found.for_alerts.items())

    def check(self, chunk: Chunk) -> None:
        self.path = chunk.path
        for name, purpose, heading in self._needs(chunk.header):
            if heading is not None:
                self.seen.add(name)
            elif not chunk.header.sparse:
                chunk.header.require(name, purpose, chunk.path)
        before, self.rows = self.rows, self.rows + chunk.size
        if chunk.may_never_end and before < _ROWS_TO_WAIT_IN_A_PIPE <= self.rows:
            for name, _, advice in self._unseen(chunk.header):
                log.warning(f"No record so far has the key {name!r}, so it is missing.{advice}")

    def _unseen(self, header: Header) -> Iterator[tuple[str, str, str]]:
        """Each key that is needed and has not come, with its purpose and the nearest name."""
        for name, purpose, _ in self._needs(header):
            if name not in self.seen:
                yield name, purpose, suggestion(name, [heading.name for heading in header])

    def check_keys(self) -> None:
        """Report keys that no record had. JSON leaves out unset keys, so only the end shows it."""
        if self._latest is None or not self.rows:
            return
        header = self._latest[0]
        if not self.has_a_tested_one:
            name = self._tested[0]
            advice = suggestion(name, [heading.name for heading in header])
            problem = f"No record has any of the policy's keys, such as {name!r}.{advice}"
            raise InputError(problem, path=self.path)
        for name, purpose, advice in self._unseen(header):
            if name == self._schema.label:
                header.require(name, purpose, self.path)
            log.warning(f"No record has the key {name!r}, so it was always missing.{advice}")


class _BatchReader:
    """Types the cells, but for those of rows that the policy's `where` excludes."""

    def __init__(
        self, schema: Schema, columns: _Columns, cells: FeatureReader, class_of: LabelReader
    ) -> None:
        self._schema, self._columns, self._cells = schema, columns, cells
        self._class_of = class_of
        self._values: dict[str, Counter[str | None]] = {c.feature: Counter() for c in columns.where}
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
        if not self.included:
            self._note_values(chunk, found)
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

    def _note_values(self, chunk: Chunk, found: _Found) -> None:
        for name, values in self._values.items():
            if values.total() < _ROWS_TO_WAIT_IN_A_PIPE:
                values.update(as_keys(chunk.cells(found.features[name])[:_ROWS_TO_WAIT_IN_A_PIPE]))

    def all_excluded(self) -> str:
        tests = " and ".join(where_texts(self._schema))
        found = " ".join(values_found(*column) for column in self._values.items())
        return (
            f"The policy is only for rows with {tests or 'certain values'}, and no row has that. "
            f"{found} Give --where to pick other rows."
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
