"""A whole table, read for a model that exists."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate

from rulegen.errors import InputError
from rulegen.findings.inputs import InputFile
from rulegen.model import Column, Dataset, Feature, Numbers, Ranked, Rows, Schema
from rulegen.progress import log
from rulegen.table.batches import read_batches
from rulegen.table.options import DEFAULT_READING, Data, ReadOptions
from rulegen.table.ranking import rank_numbers, stack
from rulegen.table.reading import describe_inputs
from rulegen.table.sources import rereadable


def read_rows(
    data: Data, schema: Schema, features: Sequence[Feature], reading: ReadOptions = DEFAULT_READING
) -> Rows:
    """A table in memory comes as one batch, and then its numbers are neither ranked nor copied."""
    parts = [batch.rows for batch in read_batches(data, schema, features, reading)]
    return parts[0] if len(parts) == 1 else _joined(parts, features)


def read_ranked(
    data: Data, schema: Schema, features: Sequence[Feature], reading: ReadOptions = DEFAULT_READING
) -> Rows:
    """As `read_rows`, with every column `Ranked`."""
    return _joined((b.rows for b in read_batches(data, schema, features, reading)), features)


def read_labelled(
    data: Data, schema: Schema, features: Sequence[Feature], reading: ReadOptions = DEFAULT_READING
) -> tuple[Dataset, tuple[InputFile, ...]]:
    """The rows that have a label. The labels' levels include classes that training never saw."""
    parts, sizes = [], Counter[str]()
    label_parts = [Ranked.of_categories(schema.classes).take(slice(0))]
    with rereadable(data) as data:
        for batch in read_batches(data, schema, features, reading, labels="required"):
            assert batch.labels is not None
            parts.append(_ranked_rows(batch.rows))
            label_parts.append(batch.labels)
            sizes[batch.source] += batch.rows.size
        inputs = describe_inputs(data, sizes)
    dataset = Dataset(schema, _joined(parts, features), _end_to_end(label_parts))
    unlabelled, where = dataset.labels.is_missing(), ", ".join(file.name for file in inputs)
    if unlabelled.all():
        raise InputError("The table has no labelled row.", path=where)
    if unlabelled.any():
        log.warning(f"{where}: Left out {unlabelled.sum():,} of its rows, which have no label.")
        dataset = dataset.take(~unlabelled)
    return dataset, inputs


def _ranked(column: Column) -> Ranked:
    return rank_numbers(column.values) if isinstance(column, Numbers) else column


def _ranked_rows(rows: Rows) -> Rows:
    return Rows(rows.size, {name: _ranked(column) for name, column in rows.columns.items()})


def _joined(parts: Iterable[Rows], features: Sequence[Feature]) -> Rows:
    ranked = list(map(_ranked_rows, parts))
    columns = {f.name: _end_to_end([part.columns[f.name] for part in ranked]) for f in features}
    return Rows(sum(part.size for part in ranked), columns)


def _end_to_end(columns: Sequence[Column]) -> Ranked:
    parts = list(map(_ranked, columns))
    *starts, size = accumulate((len(part.ranks) for part in parts), initial=0)
    return stack(list(zip(starts, parts, strict=True)), size)
