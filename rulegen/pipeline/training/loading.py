"""The rows that training works on, on one machine or on a cluster."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import partial
from operator import attrgetter

from rulegen.cluster import Cluster
from rulegen.findings.inputs import InputFile
from rulegen.learn import Inputs, Split, hold_out
from rulegen.model import Feature
from rulegen.model.parts import Parts
from rulegen.numerics.threads import OnePart
from rulegen.pipeline.labelling import labelled
from rulegen.pipeline.spark.loading import (
    LabelledParts,
    read_parts,
    shuffled,
    surveyed,
)
from rulegen.pipeline.training.settings import Settings
from rulegen.rules import estimate_size
from rulegen.table import Data, ReadOptions, read_training
from rulegen.table.in_memory import labelled_rows
from rulegen.table.survey.training import TableFacts


@dataclass(frozen=True)
class Loaded:
    """All that the rest of training needs of the rows, wherever they are."""

    table: TableFacts
    inputs: tuple[InputFile, ...]
    parts: Parts[Split]
    for_learning: Inputs
    cluster: Cluster | None
    reading: ReadOptions
    training_share: float
    """Of any stretch of traffic: under 1 if rows were held out at random."""


def load(
    cluster: Cluster | None, data: Data, settings: Settings, extra: Sequence[Feature]
) -> Loaded:
    run, groups, times = settings.run, None, None
    data, reading = labelled(data, settings.reading, settings.columns.labels)
    if cluster is None:
        found = read_training(data, reading, settings.columns, extra)
        # Only the facts are kept, so that the unsplit rows are freed.
        table = TableFacts(**{own.name: getattr(found, own.name) for own in fields(TableFacts)})
        training = LabelledParts(OnePart(found.dataset), found.inputs)
        groups, times = found.groups, found.times
    else:
        table, training = surveyed(cluster, data, reading, settings.columns, extra)

    def read(other: Data, features: Sequence[Feature]) -> list[LabelledParts]:
        if other is None:
            return []
        other, own = labelled(other, settings.reading, settings.columns.labels)
        rows_of = partial(labelled_rows, schema=table.schema, features=features, reading=own)
        return [read_parts(cluster, other, rows_of)]

    tables = [training, *read(run.test, table.scored_features)]
    validation = read(run.validation, table.schema.features)
    parts: Parts[Split] = (
        OnePart(Split(*(OnePart.content(each.parts) for each in tables)))
        if cluster is None
        else shuffled(cluster, table, tables)
    )
    if run.test is None:
        parts = hold_out(parts, run.test_size, settings.learning.seed, groups, times)
    for_learning = Inputs(
        table.schema,
        parts.map(attrgetter("training")),
        validation[0].parts if validation else None,
        estimate_size,
    )
    inputs = tuple(file for each in tables + validation for file in each.inputs)
    share = 1 if run.test is not None or groups or times else 1 - run.test_size
    return Loaded(table, inputs, parts, for_learning, cluster, settings.reading, share)
