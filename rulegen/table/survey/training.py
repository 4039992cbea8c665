"""A table to learn from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rulegen.errors import InputError
from rulegen.findings.inputs import InputFile
from rulegen.findings.inspection import ColumnDescription
from rulegen.model import Dataset, Feature, Notice, Numbers, Ranked, Rows, Schema
from rulegen.model.dataset import Origins
from rulegen.table import limits
from rulegen.table.cells.times import TimeReader, rank_times
from rulegen.table.in_memory import read_ranked
from rulegen.table.io.sources import rereadable
from rulegen.table.labelling.captures import Capture, as_captures
from rulegen.table.options import DEFAULT_COLUMNS, DEFAULT_READING, ColumnOptions, Data, ReadOptions
from rulegen.table.reading import describe_inputs
from rulegen.table.survey import origins
from rulegen.table.survey.labels import Classes, listed
from rulegen.table.survey.scan import Scan
from rulegen.table.survey.table import Survey, survey_table

_REASONS_LISTED = 5
_BAD_WEIGHTS = "--weight needs a finite number in every row: none negative, and not all zero."


@dataclass(frozen=True)
class TableFacts:
    """What a survey settles about a table to learn from."""

    schema: Schema
    columns: tuple[ColumnDescription, ...]
    notices: tuple[Notice, ...]
    unlabelled: int
    extra: tuple[Feature, ...]
    """The extra features that were asked for, under the table's own names."""
    time: Feature | None
    """The clock time, or what `--time` names."""
    source: Feature | None
    destination: Feature | None
    by: tuple[Feature, ...]
    """What `--by` names. The rows have a column for each."""
    weight: Feature | None

    @classmethod
    def of(cls, survey: Survey, options: ColumnOptions, extra: Sequence[Feature]) -> "TableFacts":
        schema = _schema(survey, options.binary)
        readable = [c.profile for c in survey.columns if c.is_readable]
        time = survey.named(options.time, "for --time").profile if options.time else None
        found = (time or origins.clock_time(readable), *origins.endpoints(readable))
        features = {column.profile.heading: column.feature for column in survey.columns}
        time_, source, destination = (own and features[own.heading] for own in found)
        return cls(
            schema,
            tuple(column.description for column in survey.columns),
            tuple(survey.notices()),
            survey.unlabelled,
            tuple(_resolved(feature, survey, schema) for feature in extra),
            *(time_, source, destination),
            by=tuple(survey.named(name, "for --by").feature for name in options.by),
            weight=_weight(survey, options.weight) if options.weight else None,
        )

    @property
    def scored_features(self) -> tuple[Feature, ...]:
        return tuple(dict.fromkeys([*self.schema.features, *self.extra, *self.by]))

    @property
    def source_address(self) -> Feature | None:
        return self.source


@dataclass(frozen=True)
class TrainingTable(TableFacts):
    dataset: Dataset
    inputs: tuple[InputFile, ...]
    groups: Ranked | None
    times: Ranked | None
    hosts: Ranked | None
    """The source addresses, if the table has them."""


def read_training(
    data: Data,
    reading: ReadOptions = DEFAULT_READING,
    columns: ColumnOptions = DEFAULT_COLUMNS,
    extra: Sequence[Feature] = (),
) -> TrainingTable:
    """`extra` features, such as overrides use, get a column in the rows but are not learnt from."""
    data, captures = as_captures(data)
    with rereadable(data) as data:
        survey = survey_table(data, reading, columns)
        facts = TableFacts.of(survey, columns, extra)
        read = {c.description.name: c.profile.column for c in survey.columns}
        values = {
            feature.name: read[feature.name] for feature in (*facts.schema.features, *facts.by)
        }
        rows = Rows(survey.scan.size - facts.unlabelled, values)
        if unread := [feature for feature in facts.extra if feature.name not in values]:
            assert survey.labelled is not None
            more = read_ranked(data, facts.schema, unread, reading).take(survey.labelled)
            rows = replace(rows, columns={**values, **more.columns})
        inputs = describe_inputs(data, survey.scan.sizes)
    weights = row_weights(read[facts.weight.name], facts.weight.name) if facts.weight else None
    by, time = columns.split_by, columns.split_time
    assert survey.labelled is not None
    seen = Origins(
        _capture_column(captures, survey.scan.runs).take(survey.labelled),
        facts.time and _seconds(read[facts.time.name]),
        *(feature and read[feature.name] for feature in (facts.source, facts.destination)),
    )
    return TrainingTable(
        **vars(facts),
        dataset=Dataset(facts.schema, rows, read[facts.schema.label], weights, seen),
        inputs=inputs,
        groups=_split_column(survey, by, "--split-by") if by else None,
        times=rank_times(time, _split_column(survey, time, "--split-time")) if time else None,
        hosts=seen.source,
    )


def _capture_column(captures: Sequence[Capture], runs: Sequence[tuple[str, int]]) -> Ranked:
    capture_of = {source: capture.name for capture in captures for source in capture.sources}
    by_run = Ranked.of_categories([capture_of[source] for source, _ in runs])
    return Ranked(by_run.levels, by_run.ranks.repeat([size for _, size in runs]))


def _seconds(column: Ranked) -> Numbers | None:
    """None if some cell is no time, for alerts would stop at it."""
    parsed = TimeReader().parse(pl.Series(column.levels.tolist()))
    return None if len(parsed.words) else Numbers(np.append(parsed.values, np.nan)[column.ranks])


def _schema(survey: Survey, binary: bool) -> Schema:
    classes = _learnable_classes(survey)
    features = tuple(column.feature for column in survey.having("feature"))
    if not features:
        left_out = [column.description for column in survey.having("left out")]
        reasons = "; ".join(f"{d.name!r}, as {d.reason}" for d in left_out[:_REASONS_LISTED])
        advice = f" Left out: {reasons}. See --keep." if reasons else ""
        problem = f"There is no column to learn from beside the label.{advice}"
        raise InputError(problem, path=survey.scan.path)
    return Schema(
        label=survey.having("label")[0].description.name,
        features=features,
        classes=tuple(classes.sizes),
        default=classes.default,
        benign=classes.benign,
        label_aliases=classes.aliases,
        binary=binary,
        decimal_comma=survey.scan.numbers.decimal_comma,
    )


def _learnable_classes(survey: Survey) -> Classes:
    path = survey.scan.path
    if survey.classes is None:
        last = survey.columns[-1].description if survey.columns else None
        is_constant = last and last.distinct == 1 and not last.missing
        fault = "has only one class" if is_constant else "does not look like one"
        raise InputError(
            f"No column is named like a label, and the last {fault}. Name the label with --label.",
            path=path,
        )
    label = survey.having("label")[0].description.name
    if not survey.classes.sizes:
        raise InputError("No row has a label.", path=path, column=label)
    if len(survey.classes.sizes) == 1:
        raise InputError(
            f"The label has only one class, {listed(survey.classes.sizes)}, and learning needs "
            "two. Add rows of another class, or name another column with --label.",
            path=path,
            column=label,
        )
    return survey.classes


def _resolved(feature: Feature, survey: Survey, schema: Schema) -> Feature:
    heading = survey.scan.header.find(feature.source, feature.name)
    name = heading.name if heading else feature.name
    found = survey.named(name, "for --overrides or --baseline").feature
    if found.name in schema.by_name or found.type == feature.type:
        return found
    return replace(feature, name=found.name, source=found.source)


def _split_column(survey: Survey, name: str, option: str) -> Ranked:
    profile = survey.named(name, f"for {option}").profile
    if not profile.distinct:
        raise InputError(f"It has no values for {option}.", path=survey.scan.path, column=name)
    return profile.column


def _weight(survey: Survey, name: str) -> Feature:
    column = survey.named(name, "for --weight")
    if not row_weights(column.profile.column, name, survey.scan.path).any():
        raise InputError(_BAD_WEIGHTS, path=survey.scan.path, column=name)
    return column.feature


def row_weights(column: Ranked, name: str, path: str | None = None) -> NDArray[np.float64]:
    if column.levels.dtype != object and not column.is_missing().any():
        weights: NDArray[np.float64] = column.levels[column.ranks]
        if ((weights >= 0) & (weights < np.inf)).all():
            return weights
    raise InputError(_BAD_WEIGHTS, path=path, column=name)


def rank_frame(
    table: Data,
    labels: Sequence[str] | Ranked,
    names: Sequence[str] = (),
    weights: NDArray[np.float64] | None = None,
) -> Dataset:
    """Every column of a table in memory as a feature, and its labels exactly as they are given."""
    scan = Scan(table, ReadOptions(names=names), limits.CATEGORIES)
    scan.read(lambda header: header.categorical, skipped=lambda _: set())
    scan.settle(scan.header.categorical, in_full={})
    labels = labels if isinstance(labels, Ranked) else Ranked.of_categories(labels)
    if scan.size != len(labels.ranks):
        raise InputError(f"There are {scan.size:,} rows, but {len(labels.ranks):,} labels.")
    columns = {heading: scan.take(heading.key) for heading in scan.header}
    for heading, column in columns.items():
        column.check(heading.name)
    schema = Schema(
        label="label",
        features=tuple(column.feature(heading) for heading, column in columns.items()),
        classes=tuple(labels.levels),
        default=labels.levels[labels.level_counts().argmax()],
        decimal_comma=scan.numbers.decimal_comma,
    )
    values = {heading.name: column.values for heading, column in columns.items()}
    return Dataset(schema, Rows(scan.size, values), labels, weights)
