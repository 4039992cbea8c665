"""Labelled rows in parts: read where their pieces are, and shuffled so that equal rows meet."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from rulegen.cluster import Cluster
from rulegen.findings.inputs import InputFile
from rulegen.learn import Split
from rulegen.model import Dataset, Feature, Origins, Ranked, Schema
from rulegen.model.parts import Parts
from rulegen.numerics.hashing import row_hashes
from rulegen.pipeline.spark.reading import local, read, summed, with_files
from rulegen.pipeline.training.settings import Settings
from rulegen.progress import step
from rulegen.table import Data, ReadOptions, rereadable
from rulegen.table.in_memory import check_labelled, excerpt, joined, labelled_rows
from rulegen.table.survey.training import TableFacts, row_weights

_ROWS_A_PARTITION = 2_000_000


class LabelledParts(NamedTuple):
    parts: Parts[Dataset]
    inputs: tuple[InputFile, ...]
    size: int = 0


def read_parts(
    cluster: Cluster | None,
    data: Data,
    schema: Schema,
    features: Sequence[Feature],
    reading: ReadOptions,
) -> LabelledParts:
    """The rows that have a label."""
    found = read(cluster, data, partial(_typed, schema, features, reading))
    check_labelled(found.size, found.inputs)
    return found


def surveyed(
    cluster: Cluster, data: Data, settings: Settings, extra: Sequence[Feature]
) -> tuple[TableFacts, LabelledParts]:
    """What `read_training` gives on one machine."""
    from rulegen.table.survey.in_parts import survey_pieces

    def work(pieces: Parts[Data]) -> tuple[TableFacts, LabelledParts]:
        survey = survey_pieces(pieces, local(data), settings.reading, settings.columns)
        table = TableFacts.of(survey, settings.columns, extra)
        wanted = (table.weight, table.source_address, *table.scored_features)
        features = list({feature.name: feature for feature in wanted if feature}.values())
        return table, _typed(table.schema, features, settings.reading, pieces)

    return read(cluster, data, work)


def shuffled(cluster: Cluster, table: TableFacts, tables: Sequence[LabelledParts]) -> Parts[Split]:
    """The training rows and any test rows, partitioned by content, so that a row's copies meet."""
    step("Shuffling the rows")
    count = max(cluster.cores, sum(each.size for each in tables) // _ROWS_A_PARTITION)
    sources = [(each.parts, partial(_addressed, count, at)) for at, each in enumerate(tables)]
    return cluster.shuffled(sources, count).map(partial(_split, table, len(tables)))


def with_origins(dataset: Dataset, source: Ranked | None) -> Dataset:
    capture = Ranked.of_categories([""]).take(np.zeros(len(dataset), dtype=np.intp))
    return replace(dataset, origins=Origins(capture, source=source))


def _typed(
    schema: Schema, features: Sequence[Feature], reading: ReadOptions, pieces: Parts[Data]
) -> LabelledParts:
    parts = pieces.map(partial(_read_piece, schema, features, reading))
    size, inputs = summed(parts, _size)
    return LabelledParts(parts.map(itemgetter(0)), inputs, size)


def _read_piece(
    schema: Schema, features: Sequence[Feature], reading: ReadOptions, data: Data
) -> tuple[Dataset, tuple[InputFile, ...]]:
    with rereadable(data) as data:
        return with_files(lambda own: labelled_rows(own, schema, features, reading), data)


def _size(piece: tuple[Dataset, tuple[InputFile, ...]]) -> tuple[int, tuple[InputFile, ...]]:
    return len(piece[0]), piece[1]


def _addressed(count: int, table: int, rows: Dataset) -> Iterator[tuple[int, tuple[int, Dataset]]]:
    """Every partition gets an excerpt, even one with no rows."""
    address = (row_hashes(rows) % np.uint64(count)).astype(np.min_scalar_type(count))
    order = address.argsort(kind="stable")
    for partition, own in enumerate(np.split(order, address[order].searchsorted(range(1, count)))):
        yield partition, (table, excerpt(rows, own))


def _split(table: TableFacts, tables: int, received: list[tuple[int, Dataset]]) -> Split:
    rows, *test = (joined([own for at, own in received if at == k]) for k in range(tables))
    source, weight = table.source_address, table.weight
    if weight:
        rows = replace(rows, weights=row_weights(rows.ranked(weight.name), weight.name))
    return Split(with_origins(rows, rows.ranked(source.name) if source else None), *test)
