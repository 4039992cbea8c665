"""Reading for a model that exists: types come from it, and only the columns that it needs."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rulegen.errors import InputError, suggestion
from rulegen.model import Column, Feature, Numbers, Ranked, Rows, Schema
from rulegen.model.values import has_own_spellings
from rulegen.progress import log
from rulegen.table.cells.parsing import NumberReader, as_keys, as_text, not_a_number
from rulegen.table.cells.ranking import rank_texts
from rulegen.table.cells.times import TimeReader, not_a_time
from rulegen.table.chunk import Chunk
from rulegen.table.header import Header, Heading
from rulegen.table.options import DEFAULT_READING, Data, ReadOptions
from rulegen.table.reading import read_chunks
from rulegen.table.survey.labels import LabelReader, find_label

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
) -> Iterator[Batch]:
    """Every row, in order, as soon as it can be had. No batch is empty."""
    columns = _Columns(schema, features, labels, keep, alerts)
    reader = _BatchReader(schema, columns, reading)
    held: list[Batch] = []
    for source, chunk in read_chunks(data, _by_position(data, schema, reading), columns.wanted):
        columns.check(chunk)
        if chunk.size:
            held.append(reader.batch(chunk, source))
        # Hold rows back until one has a key that the rules test: this may be the wrong log.
        if columns.has_a_tested_one:
            yield from held
            held.clear()
        elif chunk.may_never_end and columns.rows > _MOST_ROWS_HELD_FROM_A_PIPE:
            break
    columns.check_keys()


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
    ) -> None:
        self._schema, self._keep = schema, keep
        self.features, self.labels, self.alerts = features, labels, alerts
        self._tested = [feature.name for feature in features]
        self._latest: tuple[Header, _Found] | None = None
        self._path: str | None = None
        self.seen: set[str] = set()
        self.rows = 0

    @property
    def has_a_tested_one(self) -> bool:
        return not self._tested or not self.seen.isdisjoint(self._tested)

    def find(self, header: Header) -> _Found:
        if self._latest is None or self._latest[0] is not header:
            for_alerts = (self.alerts.time, *self.alerts.keys) if self.alerts else ()
            found = _Found(
                {f.name: header.find(f.source, f.name) for f in self.features},
                {name: header.find(name) for name in self._keep},
                {name: header.find(name) for name in for_alerts},
                None if self.labels == "ignored" else find_label(header, self._schema),
            )
            self._latest = header, found
        return self._latest[1]

    def wanted(self, header: Header) -> Mapping[str, bool]:
        found = self.find(header)
        own_spellings = has_own_spellings(self._schema.missing_spellings)
        texts = [*found.kept.values(), found.label]
        texts += [found.features[f.name] for f in self.features if f.type == "category"]
        texts += [found.for_alerts[name] for name in (self.alerts.keys if self.alerts else ())]
        others = (*found.features.values(), *found.for_alerts.values())
        return {h.key: own_spellings for h in others if h} | {h.key: True for h in texts if h}

    def _needs(self, header: Header) -> Iterator[tuple[str, str, Heading | None]]:
        found = self.find(header)
        if self.labels == "required":
            yield self._schema.label, "with the labels", found.label
        yield from ((name, "for --keep", heading) for name, heading in found.kept.items())
        yield from ((name, "for the rules", heading) for name, heading in found.features.items())
        if self.alerts and self.alerts.required:
            yield from ((name, "for the alerts", h) for name, h in found.for_alerts.items())

    def check(self, chunk: Chunk) -> None:
        self._path = chunk.path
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
            raise InputError(problem, path=self._path)
        for name, purpose, advice in self._unseen(header):
            if name == self._schema.label:
                header.require(name, purpose, self._path)
            log.warning(f"No record has the key {name!r}, so it was always missing.{advice}")


class _BatchReader:
    """Types the cells."""

    def __init__(self, schema: Schema, columns: _Columns, reading: ReadOptions) -> None:
        self._schema, self._columns = schema, columns
        decimal_comma = schema.decimal_comma or reading.decimal_comma
        self._numbers = NumberReader(schema.missing_spellings, decimal_comma)
        self._times: dict[tuple[str | None, str], TimeReader] = defaultdict(
            lambda: TimeReader(schema.missing_spellings)
        )
        self._class_of = LabelReader(schema)

    def batch(self, chunk: Chunk, source: str) -> Batch:
        found = self._columns.find(chunk.header)
        columns = {
            feature.name: self._column(chunk, feature, found.features[feature.name])
            for feature in self._columns.features
        }
        has_labels = found.label is not None or self._columns.labels == "required"
        return Batch(
            Rows(chunk.size, columns),
            rank_texts(chunk.cells(found.label), self._class_of) if has_labels else None,
            {name: as_text(chunk.cells(heading)) for name, heading in found.kept.items()},
            source,
            chunk.places,
            *self._time_and_keys(chunk, found.for_alerts),
        )

    def _column(self, chunk: Chunk, feature: Feature, heading: Heading | None) -> Column:
        if feature.type == "category":
            return rank_texts(chunk.cells(heading), partial(self._schema.category, feature))
        if heading is None or feature.type != "number":
            return self._time(chunk, heading)
        parsed = self._numbers.parse(chunk, heading.key)
        if len(parsed.words):
            raise not_a_number(chunk, heading.key, int(parsed.words[0]))
        return Numbers(parsed.values)

    def _time(self, chunk: Chunk, heading: Heading | None, latest: float = np.inf) -> Numbers:
        if heading is None:
            return Numbers(np.broadcast_to(np.nan, chunk.size))
        parsed = self._times[chunk.path, heading.key].parse(chunk.cells(heading))
        if len(odd := np.append(parsed.words, np.flatnonzero(abs(parsed.values) > latest))):
            row = int(odd.min())
            raise chunk.error(not_a_time(as_text(chunk.cells(heading))[row]), row, heading.key)
        return Numbers(parsed.values)

    def _time_and_keys(
        self, chunk: Chunk, headings: Mapping[str, Heading | None]
    ) -> tuple[Numbers | None, dict[str, pl.Series]]:
        alerts = self._columns.alerts
        if alerts is None or not (alerts.required or all(headings.values())):
            return None, {}
        try:
            time = self._time(chunk, headings[alerts.time], _LATEST_ALERT)
        except InputError:
            if alerts.required:
                raise
            return None, {}
        missing = self._schema.missing_spellings
        return time, {name: as_keys(chunk.cells(headings[name]), missing) for name in alerts.keys}
