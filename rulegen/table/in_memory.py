"""A whole table, read for a model that exists."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rulegen.errors import InputError
from rulegen.findings.inputs import InputFile
from rulegen.model import Column, Dataset, Feature, Numbers, Ranked, Rows, Schema
from rulegen.progress import log
from rulegen.table.batches import read_batches
from rulegen.table.cells.ranking import rank_numbers, stack
from rulegen.table.io.sources import rereadable
from rulegen.table.options import DEFAULT_READING, Data, ReadOptions
from rulegen.table.reading import describe_inputs


def read_rows(
    data: Data, schema: Schema, features: Sequence[Feature], reading: ReadOptions = DEFAULT_READING
) -> Rows:
    """A table in memory comes as one batch, and then its numbers are neither ranked nor copied."""
    parts = [batch.rows for batch in read_batches(data, schema, features, reading)]
    return parts[0] if len(parts) == 1 else joined_rows(parts, features)


def retyped(rows: Rows, schema: Schema, features: Sequence[Feature]) -> Rows:
    """Rows that were read for one model, as another would type them."""
    if not features:
        return Rows(rows.size, {})
    frame = {
        name: pl.Series([*column.levels.tolist(), None]).gather(column.ranks)
        for name, column in rows.columns.items()
        if isinstance(column, Ranked)
    }
    return read_rows(pl.DataFrame(frame), schema, features)


def read_labelled(
    data: Data, schema: Schema, features: Sequence[Feature], reading: ReadOptions = DEFAULT_READING
) -> tuple[Dataset, tuple[InputFile, ...]]:
    """The rows that have a label. The labels' levels include classes that training never saw."""
    with rereadable(data) as data:
        dataset, sizes = labelled_rows(data, schema, features, reading)
        inputs = describe_inputs(data, sizes)
    check_labelled(len(dataset), inputs)
    return dataset, inputs


def labelled_rows(
    data: Data, schema: Schema, features: Sequence[Feature], reading: ReadOptions
) -> tuple[Dataset, Counter[str]]:
    """There may be none. With them comes each source's count of rows, labelled or not."""
    parts, sizes = [], Counter[str]()
    label_parts = [Ranked.of_categories(schema.classes).take(slice(0))]
    for batch in read_batches(data, schema, features, reading, labels="required"):
        assert batch.labels is not None
        parts.append(ranked_rows(batch.rows))
        label_parts.append(batch.labels)
        sizes[batch.source] += batch.rows.size
    rows = joined_rows(parts or [Rows.of_records(features, [])], features)
    dataset = Dataset(schema, rows, _end_to_end(label_parts))
    unlabelled = dataset.labels.is_missing()
    return dataset.take(~unlabelled) if unlabelled.any() else dataset, sizes


def check_labelled(labelled: int, inputs: Sequence[InputFile]) -> None:
    where = ", ".join(file.name for file in inputs)
    if not labelled:
        raise InputError("The table has no labelled row.", path=where)
    if left_out := sum(file.rows for file in inputs) - labelled:
        log.warning(f"{where}: Left out {left_out:,} of its rows, which have no label.")


def excerpt(dataset: Dataset, rows: NDArray[np.intp]) -> Dataset:
    """Some rows to send elsewhere, without levels that would outweigh them."""

    def trimmed(column: Ranked) -> Ranked:
        if len(column.levels) <= len(rows):
            return column
        used, ranks = np.unique(column.ranks, return_inverse=True)
        return Ranked(
            column.levels[used[used < len(column.levels)]], ranks.astype(column.ranks.dtype)
        )

    columns = {name: trimmed(dataset.ranked(name).take(rows)) for name in dataset.rows.columns}
    return Dataset(dataset.schema, Rows(len(rows), columns), dataset.labels.take(rows))


def joined(parts: Sequence[Dataset]) -> Dataset:
    """At least one part, all with the same columns, and no weights."""
    names, labels = parts[0].rows.columns, _end_to_end([part.labels for part in parts])
    columns = {name: _end_to_end([part.ranked(name) for part in parts]) for name in names}
    return Dataset(parts[0].schema, Rows(len(labels.ranks), columns), labels)


def ranked_rows(rows: Rows) -> Rows:
    return Rows(rows.size, {name: _ranked(column) for name, column in rows.columns.items()})


def _ranked(column: Column) -> Ranked:
    return rank_numbers(column.values) if isinstance(column, Numbers) else column


def joined_rows(parts: Iterable[Rows], features: Sequence[Feature]) -> Rows:
    ranked = list(map(ranked_rows, parts))
    columns = {f.name: _end_to_end([part.columns[f.name] for part in ranked]) for f in features}
    return Rows(sum(part.size for part in ranked), columns)


def _end_to_end(columns: Sequence[Column]) -> Ranked:
    parts = list(map(_ranked, columns))
    *starts, size = accumulate((len(part.ranks) for part in parts), initial=0)
    return stack(list(zip(starts, parts, strict=True)), size)
