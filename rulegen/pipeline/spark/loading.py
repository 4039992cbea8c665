"""The rows that training works on, read and kept on a cluster."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from rulegen.cluster import Cluster, Spread
from rulegen.findings.inputs import InputFile
from rulegen.learn import Learned
from rulegen.learn.data.in_parts import hold_out_rule
from rulegen.learn.learner import learn_in_parts
from rulegen.model import Dataset, Feature, RuleSet, Tally
from rulegen.model.condition import Mask
from rulegen.numerics.hashing import row_hashes
from rulegen.pipeline.spark.reading import Sources, local, read
from rulegen.pipeline.training.loading import Loaded, streamed_tally
from rulegen.pipeline.training.measures import Split
from rulegen.pipeline.training.settings import Settings
from rulegen.progress import step
from rulegen.rules import estimate_size
from rulegen.scoring import add
from rulegen.table import Data, ReadOptions
from rulegen.table.in_memory import check_labelled, excerpt, joined, labelled_rows
from rulegen.table.survey.in_parts import survey_pieces
from rulegen.table.survey.training import TableFacts, row_weights

_ROWS_A_PARTITION = 2_000_000


class _Read(NamedTuple):
    """One table's pieces, typed."""

    parts: Spread[_Piece]
    inputs: tuple[InputFile, ...]
    size: int


@dataclass(frozen=True)
class _Piece:
    role: str
    """The field of `Split` that its rows are for."""
    rows: Dataset
    sources: Sources


def load(cluster: Cluster, data: Data, settings: Settings, extra: Sequence[Feature]) -> Loaded:
    run, reading = settings.run, settings.reading
    table, training = read(cluster, data, partial(_surveyed, data, settings, extra))
    tables = {"training": training}
    for role, other in (("held_out", run.test), ("validation", run.validation)):
        if other is not None:
            tables[role] = read(cluster, other, partial(_typed, table, reading, role))
            check_labelled(tables[role].size, tables[role].inputs)

    step("Dealing out the rows")
    count = max(cluster.cores, sum(each.size for each in tables.values()) // _ROWS_A_PARTITION)
    sources = [each.parts for each in tables.values()]
    parts = cluster.regrouped(sources, partial(_addressed, count), count)
    splits = parts.moved(partial(_split, table))
    if run.test is None and run.test_size:
        splits = _with_held_out(splits, run.test_size, settings.learning.seed)

    def learn() -> Learned:
        growing = splits.moved(attrgetter("training"))
        validation = None if run.validation is None else splits.moved(attrgetter("validation"))
        return learn_in_parts(table.schema, growing, settings.learning, validation, estimate_size)

    def tally_on(rules: RuleSet, other: Data) -> tuple[Tally, tuple[InputFile, ...]]:
        measure = partial(_tallied, rules, reading)
        counts, sources = read(cluster, other, lambda pieces: pieces.total(measure, _add_tallied))
        return counts, sources.files

    inputs = tuple(file for each in tables.values() for file in each.inputs)
    return Loaded(table, inputs, splits, learn, tally_on)


def _surveyed(
    data: Data, settings: Settings, extra: Sequence[Feature], pieces: Spread[Data]
) -> tuple[TableFacts, _Read]:
    survey = survey_pieces(pieces, local(data), settings.reading, settings.columns)
    table = TableFacts.of(survey, settings.columns, extra)
    return table, _typed(table, settings.reading, "training", pieces)


def _typed(table: TableFacts, reading: ReadOptions, role: str, pieces: Spread[Data]) -> _Read:
    parts = pieces.moved(partial(_read_piece, table, reading, role))
    size, sources = parts.total(_extent, _add_extents)
    return _Read(parts, sources.files, size)


def _read_piece(table: TableFacts, reading: ReadOptions, role: str, data: Data) -> _Piece:
    features = {
        "training": (*table.scored_features, table.source_address, table.weight),
        "held_out": table.scored_features,
        "validation": table.schema.features,
    }[role]
    by_name = {feature.name: feature for feature in reversed(features) if feature}
    rows, sizes = labelled_rows(data, table.schema, list(by_name.values()), reading)
    if role == "training" and table.weight:
        row_weights(rows.ranked(table.weight.name), table.weight.name)
    return _Piece(role, rows, Sources.of(data, sizes))


def _extent(piece: _Piece) -> tuple[int, Sources]:
    return len(piece.rows), piece.sources


def _add_extents(one: tuple[int, Sources], other: tuple[int, Sources]) -> tuple[int, Sources]:
    return one[0] + other[0], one[1] + other[1]


def _addressed(count: int, piece: _Piece) -> Iterator[tuple[int, tuple[str, Dataset]]]:
    """By content, so that all the copies of a row meet. Each partition gets some rows or none."""
    address = (row_hashes(piece.rows) % np.uint64(count)).astype(np.min_scalar_type(count))
    order = address.argsort(kind="stable")
    for partition, rows in enumerate(np.split(order, address[order].searchsorted(range(1, count)))):
        yield partition, (piece.role, excerpt(piece.rows, rows))


def _split(table: TableFacts, received: list[tuple[str, Dataset]]) -> Split:
    roles = {role for role, _ in received}
    rows = {role: joined([own for kind, own in received if kind == role]) for role in roles}
    training, source, weight = rows.pop("training"), table.source_address, table.weight
    if weight:
        training = replace(training, weights=row_weights(training.ranked(weight.name), weight.name))
    return Split(training, training.ranked(source.name) if source else None, **rows)


def _with_held_out(splits: Spread[Split], share: float, seed: int) -> Spread[Split]:
    rule = hold_out_rule(splits.moved(attrgetter("training")), share, seed)
    return splits if rule is None else splits.moved(partial(_holding_out, rule))


def _holding_out(rule: Callable[[Dataset], Mask], split: Split) -> Split:
    return split.holding_out(rule(split.training))


def _tallied(rules: RuleSet, reading: ReadOptions, data: Data) -> tuple[Tally, Sources]:
    return streamed_tally(rules, reading, data), Sources.of(data, Counter())


def _add_tallied(one: tuple[Tally, Sources], other: tuple[Tally, Sources]) -> tuple[Tally, Sources]:
    return add(one[0], other[0]), one[1] + other[1]
