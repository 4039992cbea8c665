"""Reading for a model that exists: types come from it, and only the columns that it needs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np
import polars as pl

from rulegen.errors import InputError, suggestion
from rulegen.model import Column, Feature, Numbers, Ranked, Rows, Schema
from rulegen.model.values import has_own_spellings
from rulegen.progress import log
from rulegen.table.cells.parsing import NumberReader, as_text, not_a_number
from rulegen.table.cells.ranking import rank_texts
from rulegen.table.chunk import Chunk
from rulegen.table.header import Header, Heading
from rulegen.table.options import DEFAULT_READING, Data, ReadOptions
from rulegen.table.reading import read_chunks
from rulegen.table.survey.labels import LabelReader, find_label

Labels = Literal["required", "optional", "ignored"]

_MOST_ROWS_WITHOUT_A_KNOWN_KEY = 100_000
_ROWS_TO_WAIT_IN_A_PIPE = 1000


@dataclass(frozen=True)
class Batch:
    rows: Rows
    labels: Ranked | None
    """A row without a label is missing here. None if labels are ignored, or the table has none."""
    kept: Mapping[str, pl.Series]
    """The text of the columns to keep, by the names that they were asked for under."""
    source: str


def read_batches(
    data: Data,
    schema: Schema,
    features: Sequence[Feature],
    reading: ReadOptions = DEFAULT_READING,
    labels: Labels = "ignored",
    keep: Sequence[str] = (),
) -> Iterator[Batch]:
    """Every row, in order, as soon as it can be had. No batch is empty."""
    reader = _BatchReader(schema, features, reading, labels, keep)
    held: list[Batch] = []
    for source, chunk in read_chunks(data, _by_position(data, schema, reading), reader.wanted):
        reader.check(chunk)
        if chunk.size:
            held.append(reader.batch(chunk, source))
        # Hold rows back until one has a key that the model knows: this may be the wrong log.
        if reader.knows_a_column:
            yield from held
            held.clear()
        elif sum(batch.rows.size for batch in held) > _MOST_ROWS_WITHOUT_A_KNOWN_KEY:
            break
    reader.check_keys()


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
    label: Heading | None


class _BatchReader:
    def __init__(
        self,
        schema: Schema,
        features: Sequence[Feature],
        reading: ReadOptions,
        labels: Labels,
        keep: Sequence[str],
    ) -> None:
        self._schema, self._features, self._labels, self._keep = schema, features, labels, keep
        decimal_comma = schema.decimal_comma or reading.decimal_comma
        self._numbers = NumberReader(schema.missing_spellings, decimal_comma)
        self._class_of = LabelReader(schema)
        self._latest: tuple[Header, _Found] | None = None
        self._last_chunk: Chunk | None = None
        self._seen: set[str] = set()
        self._rows = 0
        self.knows_a_column = not features

    def _find(self, header: Header) -> _Found:
        if self._latest is None or self._latest[0] is not header:
            found = _Found(
                {f.name: header.find(f.source, f.name) for f in self._features},
                {name: header.find(name) for name in self._keep},
                None if self._labels == "ignored" else find_label(header, self._schema),
            )
            self._latest = header, found
        return self._latest[1]

    def wanted(self, header: Header) -> Mapping[str, bool]:
        found = self._find(header)
        own_spellings = has_own_spellings(self._schema.missing_spellings)
        wanted = {
            heading.key: feature.type == "category" or own_spellings
            for feature in self._features
            if (heading := found.features[feature.name])
        }
        return wanted | {h.key: True for h in (*found.kept.values(), found.label) if h}

    def _needs(self, header: Header) -> Iterator[tuple[str, str, Heading | None]]:
        found = self._find(header)
        if self._labels == "required":
            yield self._schema.label, "with the labels", found.label
        yield from ((name, "for --keep", heading) for name, heading in found.kept.items())
        yield from ((name, "for the rules", heading) for name, heading in found.features.items())

    def check(self, chunk: Chunk) -> None:
        self._last_chunk = replace(chunk, columns={})
        for name, purpose, heading in self._needs(chunk.header):
            if heading is not None:
                self._seen.add(name)
            elif not chunk.header.sparse:
                chunk.header.require(name, purpose, chunk.path)
        self.knows_a_column = self.knows_a_column or any(
            chunk.header.find(f.source, f.name) for f in (*self._features, *self._schema.features)
        )
        before, self._rows = self._rows, self._rows + chunk.size
        may_never_end = chunk.has_lines and chunk.share_read is None
        if may_never_end and before < _ROWS_TO_WAIT_IN_A_PIPE <= self._rows:
            for name, _, advice in self._unseen(chunk.header):
                log.warning(f"No record so far has the key {name!r}, so it is missing.{advice}")

    def _unseen(self, header: Header) -> Iterator[tuple[str, str, str]]:
        """Each key that is needed and has not come, with its purpose and the nearest name."""
        for name, purpose, _ in self._needs(header):
            if name not in self._seen:
                yield name, purpose, suggestion(name, [heading.name for heading in header])

    def check_keys(self) -> None:
        """Report keys that no record had. JSON leaves out unset keys, so only the end shows it."""
        if self._last_chunk is None:
            return
        header, path = self._last_chunk.header, self._last_chunk.path
        for name, purpose, advice in self._unseen(header):
            if not self.knows_a_column:
                problem = (
                    f"No record has any of the policy's keys, such as {self._features[0].name!r}."
                )
                raise InputError(problem + advice, path=path)
            if name == self._schema.label:
                header.require(name, purpose, path)
            log.warning(f"No record has the key {name!r}, so it was always missing.{advice}")

    def batch(self, chunk: Chunk, source: str) -> Batch:
        found = self._find(chunk.header)

        def cells(heading: Heading | None) -> pl.Series:
            if heading is None:
                return pl.Series(dtype=pl.String).extend_constant(None, chunk.size)
            return chunk.columns[heading.key]

        columns: dict[str, Column] = {}
        for feature in self._features:
            heading = found.features[feature.name]
            if feature.type == "category":
                meaning = partial(self._schema.category, feature)
                columns[feature.name] = rank_texts(cells(heading), meaning)
            else:
                columns[feature.name] = self._number_column(chunk, heading)
        has_labels = found.label is not None or self._labels == "required"
        return Batch(
            Rows(chunk.size, columns),
            rank_texts(cells(found.label), self._class_of) if has_labels else None,
            {name: as_text(cells(heading)) for name, heading in found.kept.items()},
            source,
        )

    def _number_column(self, chunk: Chunk, heading: Heading | None) -> Numbers:
        if heading is None:
            return Numbers(np.full(chunk.size, np.nan))
        parsed = self._numbers.parse(chunk, heading.key)
        if len(parsed.words):
            raise not_a_number(chunk, heading.key, int(parsed.words[0]))
        return Numbers(parsed.values)
