"""A table to learn from."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from rulegen.errors import InputError
from rulegen.findings.inputs import InputFile
from rulegen.findings.inspection import ColumnDescription
from rulegen.model import Dataset, Feature, Notice, Ranked, Rows, Schema
from rulegen.model.dataset import Origins
from rulegen.table import limits
from rulegen.table.batches import read_batches
from rulegen.table.cells.ranking import rank_numbers
from rulegen.table.cells.times import rank_times
from rulegen.table.header import Header
from rulegen.table.in_memory import joined_rows
from rulegen.table.io.sources import rereadable
from rulegen.table.labelling.captures import with_captures
from rulegen.table.labelling.names import named_label
from rulegen.table.options import DEFAULT_COLUMNS, DEFAULT_READING, ColumnOptions, Data, ReadOptions
from rulegen.table.reading import describe_inputs
from rulegen.table.survey import leaks, origins
from rulegen.table.survey.labels import Classes, listed_classes
from rulegen.table.survey.scan import Scan
from rulegen.table.survey.table import Survey, declared_texts, survey_table
from rulegen.table.where import parse_tests, with_where

_REASONS_LISTED = 5
_HOW_TO_LABEL = (
    "give each capture a class, as in scan=nmap.log benign=office.log, or label rows with --labels."
)
_BAD_WEIGHTS = "--weight needs a finite number in every row: none negative, and not all zero."


@dataclass(frozen=True)
class TableFacts:
    """What the survey found out about a table to learn from."""

    schema: Schema
    columns: tuple[ColumnDescription, ...]
    notices: tuple[Notice, ...]
    unlabelled: int
    extra: tuple[Feature, ...]
    """The extra features that were asked for, under the table's own names."""
    time: Feature | None
    """The clock time, or what `--time` names."""
    time_problem: str
    """Why no clock of the table is that time."""
    source: Feature | None
    destination: Feature | None
    by: tuple[Feature, ...]
    """What `--by` names. The rows have a column for each."""
    weight: Feature | None
    where: tuple[str, ...]
    """The `--where` tests that the policy keeps. Their columns end `extra`."""

    @classmethod
    def of(cls, survey: Survey, options: ColumnOptions, extra: Sequence[Feature]) -> "TableFacts":
        schema, (time, time_problem) = _schema(survey), origins.time_feature(survey)
        source, destination = origins.host_features(survey)
        where = dict(_kept_where(survey))
        extra = [_resolved(feature, survey, schema) for feature in (*extra, *where.values())]
        read = (survey.named(own.name).typed for own in (*schema.features, *extra))
        seen = {text for column in read for text in column.missing_seen}
        missing_seen = tuple(text for text in schema.missing_spellings if text in seen)
        return cls(
            replace(schema, date=origins.latest_day(survey, time), missing_seen=missing_seen),
            tuple(column.description for column in survey.columns),
            (*survey.notices(), *_where_notices(list(where))),
            survey.unlabelled,
            tuple(extra),
            time,
            time_problem,
            source,
            destination,
            by=tuple(survey.named(name, "for --by").feature for name in options.by),
            weight=_weight(survey),
            where=tuple(where),
        )

    def keeping_where(self, learned: Schema) -> Schema:
        """After learning, since `--where` may test a column that no rule may."""
        tested = self.extra[len(self.extra) - len(self.where) :]
        left_out = [feature for feature in tested if feature.name not in learned.by_name]
        return with_where(learned.with_features(left_out), self.where)

    @property
    def scored_features(self) -> tuple[Feature, ...]:
        return tuple(dict.fromkeys([*self.schema.features, *self.extra, *self.by]))


@dataclass(frozen=True)
class TrainingTable(TableFacts):
    dataset: Dataset
    inputs: tuple[InputFile, ...]
    groups: Ranked | None
    times: Ranked | None


def read_training(
    data: Data,
    reading: ReadOptions = DEFAULT_READING,
    columns: ColumnOptions = DEFAULT_COLUMNS,
    extra: Sequence[Feature] = (),
) -> TrainingTable:
    """`extra` features, such as overrides use, get a column in the rows but are not learnt from."""
    if not reading.labelling.captures:
        data, reading = with_captures(data, reading)
    with rereadable(data) as data:
        survey = survey_table(data, reading, columns)
        assert survey.labelled is not None
        facts = TableFacts.of(survey, columns, extra)
        read = {c.description.name: c.profile.column for c in survey.columns}
        values = {
            feature.name: read[feature.name] for feature in (*facts.schema.features, *facts.by)
        }
        rows = Rows(survey.scan.size - facts.unlabelled, values)
        if unread := [feature for feature in facts.extra if feature.name not in values]:
            batches = read_batches(data, facts.schema, unread, reading)
            more = joined_rows((batch.rows for batch in batches), unread).take(survey.labelled)
            rows = replace(rows, columns={**values, **more.columns})
        inputs = describe_inputs(data, survey.scan.sizes)
    weight = facts.weight
    weights = row_weights(with_stand_in(read[weight.name], weight), weight.name) if weight else None
    by, time = columns.split_by, columns.split_time
    seen = Origins(
        origins.captures(reading.labelling, survey.scan.runs).take(survey.labelled),
        origins.seconds(survey, facts.time) if facts.time else None,
        *(read[host.name] if host else None for host in (facts.source, facts.destination)),
    )
    return TrainingTable(
        **vars(facts),
        dataset=Dataset(facts.schema, rows, read[facts.schema.label], weights, seen),
        inputs=inputs,
        groups=_split_column(survey, by, "--split-by") if by else None,
        times=rank_times(time, _split_column(survey, time, "--split-time")) if time else None,
    )


def _schema(survey: Survey) -> Schema:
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
        binary=survey.scan.options.binary,
        decimal_comma=survey.scan.numbers.decimal_comma,
        logsource=survey.scan.header.logsource,
    )


def _kept_where(survey: Survey) -> Iterator[tuple[str, Feature]]:
    """Each test with its column. New traffic has no label to test, first or second."""
    for text in survey.scan.reading.where:
        column = survey.named(parse_tests([text])[0].name, "for --where")
        found = column.description
        alone = Header((column.profile.heading,))
        is_label = found.role == "label" or named_label(alone, beyond_doubt=True)
        if found.role == "feature" or not (is_label or found.reason == leaks.SECOND_LABEL):
            is_read = found.type and not column.typed.stray
            yield text, column.feature if is_read else Feature(found.name, "category")


def _where_notices(where: Sequence[str]) -> Iterator[Notice]:
    if where:
        message = (
            f"The policy keeps {' '.join(f'--where {text}' for text in where)}: other rows get the "
            "default verdict. A --where given later replaces it."
        )
        yield Notice("where-kept", message)


def _learnable_classes(survey: Survey) -> Classes:
    path, labelling = survey.scan.path, survey.scan.reading.labelling
    if survey.classes is None:
        last = survey.columns[-1].description if survey.columns else None
        is_constant = last and last.distinct == 1 and not last.missing
        fault = "has only one class" if is_constant else "does not look like one"
        raise InputError(
            f"No column is named like a label, and the last {fault}. Name the label with --label. "
            f"If there is none, {_HOW_TO_LABEL}",
            path=path,
        )
    if not survey.classes.sizes:
        advice = labelling.unused({}) or f"Fill in the label column, or {_HOW_TO_LABEL}"
        raise InputError(f"No row has a label{survey.classes.undecided_note}. {advice}", path=path)
    label = survey.having("label")[0].description.name
    if len(survey.classes.sizes) == 1:
        advice = "name another column with --label."
        if labelling.files and labelling.default is None and survey.unlabelled:
            advice = "label the rest with `default: benign` in the --labels file."
        elif labelling.given:
            advice = "another capture, as in benign=office.log."
        unused = labelling.unused(survey.scan.taken)
        raise InputError(
            f"The label has only one class, {listed_classes(survey.classes.sizes)}, and learning "
            f"needs two. Add rows of another class, or {advice} {unused}".rstrip(),
            path=path,
            column=label,
        )
    return survey.classes


def _resolved(feature: Feature, survey: Survey, schema: Schema) -> Feature:
    heading = survey.scan.header.find(feature.source, feature.name)
    name = heading.name if heading else feature.name
    column = survey.named(name, "for --overrides, --baseline or --update")
    found, has_words = column.feature, column.description.type == "category"
    if (
        found.name in schema.by_name
        or found.type == feature.type
        or (has_words and feature.type == "number")
    ):
        return found
    return replace(feature, name=found.name, source=found.source)


def _split_column(survey: Survey, name: str, option: str) -> Ranked:
    profile = survey.named(name, f"for {option}").profile
    if not profile.distinct:
        raise InputError(f"It has no values for {option}.", path=survey.scan.path, column=name)
    return profile.column


def _weight(survey: Survey) -> Feature | None:
    """What `--weight` names, or else the format's own weights, which a row need not have."""
    scan = survey.scan
    if name := scan.options.weight or scan.header.weights:
        column = survey.named(name, "for --weight")
        is_own = column.profile.heading.key == scan.header.weights
        weight = replace(column.feature, stand_in=1.0 if is_own else None)
        if column.description.role == "left out" and not scan.options.weight:
            return None
        if not row_weights(with_stand_in(column.profile.column, weight), name, scan.path).any():
            raise InputError(_BAD_WEIGHTS, path=scan.path, column=name)
        return weight
    return None


def with_stand_in(column: Ranked, feature: Feature) -> Ranked:
    if feature.stand_in is None:
        return column
    return rank_numbers(np.append(column.levels, feature.stand_in).take(column.ranks))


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
    categorical: Collection[str] = (),
) -> Dataset:
    """Every column of a table in memory as a feature, and its labels exactly as they are given."""
    scan = Scan(table, ReadOptions(names=names), limits.CATEGORIES)
    texts = partial(declared_texts, options=ColumnOptions(categorical=tuple(categorical)))
    scan.read(texts, skipped=lambda _: set())
    scan.reread(texts(scan.header), in_full={})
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
