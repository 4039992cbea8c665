"""A table to learn from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulegen.errors import InputError
from rulegen.model import Dataset, Feature, Notice, Ranked, Rows, Schema
from rulegen.model.inputs import InputFile
from rulegen.table import leaks
from rulegen.table.batches import read_ranked
from rulegen.table.columns import scan_features, typed
from rulegen.table.labels import Classes, listed
from rulegen.table.options import AUTOMATIC, PLAIN, ColumnOptions, Data, ReadOptions
from rulegen.table.profile import Profile
from rulegen.table.reading import describe_inputs
from rulegen.table.sources import list_files, rereadable
from rulegen.table.survey import ColumnDescription, Survey, feature_of, survey_table
from rulegen.table.times import rank_times


@dataclass(frozen=True)
class TrainingTable:
    dataset: Dataset
    columns: tuple[ColumnDescription, ...]
    notices: tuple[Notice, ...]
    inputs: tuple[InputFile, ...]
    unlabelled: int
    groups: Ranked | None
    times: Ranked | None
    hosts: Ranked | None
    """The source addresses, if the table has them."""
    extra: tuple[Feature, ...]
    """The extra features that were asked for, under the table's own names."""


def read_training(
    data: Data,
    reading: ReadOptions = PLAIN,
    columns: ColumnOptions = AUTOMATIC,
    extra: Sequence[Feature] = (),
) -> TrainingTable:
    """`extra` features, such as overrides use, get a column in the rows but are not learnt from."""
    with rereadable(data) as data:
        survey = survey_table(data, reading, columns)
        inputs = describe_inputs(data, survey.scan.sizes)
        where = ", ".join(file.name for file in inputs) if list_files(data) else None
        schema = _schema(survey, columns, reading, where)
        values = {c.description.name: c.profile.column for c in survey.having("feature")}
        extra = tuple(_resolved(feature, survey, schema) for feature in extra)
        if unread := [feature for feature in extra if feature.name not in values]:
            rows = read_ranked(data, schema, unread, reading).take(survey.labelled)
        more = rows.columns if unread else {}
    labels = survey.having("label")[0].profile.column
    size = len(labels.ranks)
    weights = _weights(survey.named(columns.weight).profile) if columns.weight else None
    times = survey.named(columns.split_time).profile if columns.split_time else None
    sources = (c for c in survey.columns if leaks.is_source_address(c.profile))
    return TrainingTable(
        Dataset(schema, Rows(size, {**values, **more}), labels, weights),
        tuple(column.description for column in survey.columns),
        survey.notices,
        inputs,
        unlabelled=survey.scan.size - size,
        groups=survey.named(columns.split_by).profile.column if columns.split_by else None,
        times=times and rank_times(times.heading.name, times.column),
        hosts=next((c.profile.column for c in sources if not c.typed.overflowed), None),
        extra=extra,
    )


def _schema(
    survey: Survey, options: ColumnOptions, reading: ReadOptions, where: str | None
) -> Schema:
    classes = _learnable_classes(survey, reading, where)
    features = tuple(column.feature for column in survey.having("feature"))
    if not features:
        reasons = [
            f"{c.description.name!r}, as {c.description.reason}" for c in survey.having("left out")
        ]
        advice = f" Left out: {'; '.join(reasons[:5])}. --keep brings one back." if reasons else ""
        raise InputError(f"There is no column to learn from beside the label.{advice}", path=where)
    return Schema(
        label=survey.having("label")[0].description.name,
        features=features,
        classes=tuple(classes.sizes),
        default=classes.default,
        benign=classes.benign,
        label_aliases=classes.aliases,
        binary=options.binary,
        decimal_comma=survey.scan.numbers.decimal_comma,
    )


def _learnable_classes(survey: Survey, reading: ReadOptions, where: str | None) -> Classes:
    if not survey.scan.size:
        problem = (
            "No row passes --where." if reading.where else "The table is empty: it has no rows."
        )
        raise InputError(problem, path=where)
    if survey.classes is None:
        raise InputError(
            "No column is named like a label, and the last does not look like one. "
            "Name the label column with --label.",
            path=where,
        )
    label = survey.having("label")[0].description.name
    if not survey.classes.sizes:
        raise InputError("No row has a label.", path=where, column=label)
    if len(survey.classes.sizes) == 1:
        raise InputError(
            f"The label has only one class, {listed(survey.classes.sizes)}, and learning needs "
            "two. Add rows of another class, or name another column with --label.",
            path=where,
            column=label,
        )
    return survey.classes


def _resolved(feature: Feature, survey: Survey, schema: Schema) -> Feature:
    header = survey.header
    heading = header.find(feature.source, feature.name) or header.require(
        feature.name, "for the overrides"
    )
    found = survey.named(heading.name).feature
    if found.name in schema.by_name or found.type == feature.type:
        return found
    return replace(feature, name=found.name, source=found.source)


def _weights(profile: Profile) -> NDArray[np.float64]:
    levels = profile.column.levels
    if (
        profile.missing
        or not profile.is_number
        or not 0 <= levels[0] <= levels[-1] < np.inf
        or not levels[-1]
    ):
        raise InputError(
            "--weight needs a finite number in every row: none negative, and not all zero.",
            column=profile.heading.name,
        )
    weights: NDArray[np.float64] = levels[profile.column.ranks]
    return weights


def rank_frame(
    table: Data,
    labels: Sequence[str] | Ranked,
    names: Sequence[str] = (),
    categorical: Sequence[str] = (),
    weights: NDArray[Any] | None = None,
) -> Dataset:
    """Every column of a table in memory as a feature, and labels exactly as they are given."""
    scan = scan_features(table, ReadOptions(names=names), categorical)
    labels = labels if isinstance(labels, Ranked) else Ranked.of_categories(labels)
    if scan.size != len(labels.ranks):
        raise InputError(f"There are {scan.size:,} rows, but {len(labels.ranks):,} labels.")
    features, values, header = [], {}, scan.header
    for heading in header:
        column = typed(scan.columns.pop(heading.key, None), scan.size)
        column.check(heading.name)
        features.append(feature_of(Profile(heading, header, column.values), column))
        values[heading.name] = column.values
    default = labels.levels[np.bincount(labels.ranks).argmax()]
    schema = Schema(
        "label",
        tuple(features),
        tuple(labels.levels),
        default,
        decimal_comma=scan.numbers.decimal_comma,
    )
    return Dataset(schema, Rows(scan.size, values), labels, weights)
