"""Labelled rows in parts: read where their pieces are, and shuffled so that equal rows meet."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from rulegen.cluster import Cluster
from rulegen.findings.inputs import InputFile
from rulegen.learn import Split
from rulegen.model import Dataset, Feature, Numbers, Origins, Ranked, Rows
from rulegen.model.parts import Parts
from rulegen.numerics.hashing import row_hashes
from rulegen.numerics.threads import OnePart
from rulegen.pipeline.spark.reading import Measure, local, read, summed, with_files
from rulegen.progress import step
from rulegen.table import ColumnOptions, Data, ReadOptions, rereadable
from rulegen.table.in_memory import check_labelled, excerpt, joined
from rulegen.table.survey.training import TableFacts, row_weights
from rulegen.table.where import one_of_several_pieces

_ROWS_A_PARTITION = 2_000_000
_ORIGIN = "\0origin "


class LabelledParts(NamedTuple):
    parts: Parts[Dataset]
    inputs: tuple[InputFile, ...]
    size: int = 0


def read_parts(cluster: Cluster | None, data: Data, rows_of: Measure[Dataset]) -> LabelledParts:
    with nullcontext(data) if cluster else rereadable(data) as data:
        found = read(cluster, data, partial(_labelled_parts, rows_of))
    check_labelled(found.size, found.inputs)
    return found


def surveyed(
    cluster: Cluster,
    data: Data,
    reading: ReadOptions,
    columns: ColumnOptions,
    extra: Sequence[Feature],
) -> tuple[TableFacts, LabelledParts]:
    """What `read_training` gives on one machine."""
    from rulegen.table.survey.in_parts import survey_pieces
    from rulegen.table.survey.piece import read_piece

    def work(pieces: Parts[Data]) -> tuple[TableFacts, LabelledParts]:
        table = TableFacts.of(survey_pieces(pieces, local(data), reading, columns), columns, extra)
        return table, _labelled_parts(partial(read_piece, table, reading=reading), pieces)

    return read(cluster, data, work)


def shuffled(cluster: Cluster, table: TableFacts, tables: Sequence[LabelledParts]) -> Parts[Split]:
    """The training rows and any test rows, partitioned by content, so that a row's copies meet."""
    step("Shuffling the rows")
    count = max(cluster.cores, sum(each.size for each in tables) // _ROWS_A_PARTITION)
    sources = [(each.parts, partial(_addressed, count, at)) for at, each in enumerate(tables)]
    return cluster.shuffled(sources, count).map(partial(_split, table, len(tables)))


def _leniently(rows_of: Measure[Dataset], data: Data) -> tuple[Dataset, Mapping[str, int]]:
    with one_of_several_pieces():
        return rows_of(data)


def _labelled_parts(rows_of: Measure[Dataset], pieces: Parts[Data]) -> LabelledParts:
    alone = isinstance(pieces, OnePart)
    parts = pieces.map(partial(with_files, rows_of if alone else partial(_leniently, rows_of)))
    size, inputs = summed(parts, _size)
    return LabelledParts(parts.map(itemgetter(0)), inputs, size)


def _size(piece: tuple[Dataset, tuple[InputFile, ...]]) -> tuple[int, tuple[InputFile, ...]]:
    return len(piece[0]), piece[1]


def _addressed(count: int, table: int, rows: Dataset) -> Iterator[tuple[int, tuple[int, Dataset]]]:
    """Every partition gets an excerpt, even one with no rows."""
    address = (row_hashes(rows) % np.uint64(count)).astype(np.min_scalar_type(count))
    rows = _origins_as_columns(rows)
    order = address.argsort(kind="stable")
    for partition, own in enumerate(np.split(order, address[order].searchsorted(range(1, count)))):
        yield partition, (table, excerpt(rows, own))


def _split(table: TableFacts, tables: int, received: list[tuple[int, Dataset]]) -> Split:
    joins = (joined([own for at, own in received if at == k]) for k in range(tables))
    rows, *test = map(_origins_from_columns, joins)
    if weight := table.weight:
        rows = replace(rows, weights=row_weights(rows.ranked(weight.name), weight.name))
    return Split(rows, *test)


def _origins_as_columns(dataset: Dataset) -> Dataset:
    """Only columns and labels go through the shuffle."""
    more = {
        _ORIGIN + name: Ranked.of_numbers(own.values) if isinstance(own, Numbers) else own
        for name, own in (vars(dataset.origins) if dataset.origins else {}).items()
        if own is not None
    }
    return replace(dataset, rows=Rows(len(dataset), {**dataset.rows.columns, **more}))


def _origins_from_columns(dataset: Dataset) -> Dataset:
    columns = {name: dataset.ranked(name) for name in dataset.rows.columns}
    found: dict[str, Any] = {
        name.removeprefix(_ORIGIN): columns.pop(name)
        for name in dataset.rows.columns
        if name.startswith(_ORIGIN)
    }
    if time := found.get("time"):
        found["time"] = Numbers(np.append(time.levels, np.nan)[time.ranks])
    origins = Origins(**found) if found else None
    return replace(dataset, rows=Rows(len(dataset), columns), origins=origins)
