"""A table as training sees it: its label and classes, and each column's type and role."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import polars as pl

from rulegen.errors import InputError
from rulegen.model import Feature, Notice, Ranked
from rulegen.model.condition import Mask
from rulegen.table import leaks, limits
from rulegen.table.columns import TypedColumn, keys_of, scan_columns, typed
from rulegen.table.header import Header, Heading
from rulegen.table.labels import Classes, find_classes, listed, named_label, possible_labels
from rulegen.table.options import ColumnOptions, Data, ReadOptions
from rulegen.table.profile import Profile
from rulegen.table.ranking import without_unused_levels
from rulegen.table.scan import Scan, TextColumn

Role = Literal["feature", "label", "left out", "weight", "group", "time"]

_DROPPED = "it was named with --drop"


@dataclass(frozen=True)
class ColumnDescription:
    name: str
    type: Literal["number", "category"] | None
    """None if it was not read, or has no values."""
    role: Role
    reason: str | None = None
    """Why it is left out, or why it was taken as the label."""
    missing: float | None = None
    """The share of rows."""
    distinct: int | None = None
    shortcut: str | None = None
    """Why rules that lean on it may not hold on another network."""


@dataclass(frozen=True)
class SurveyedColumn:
    description: ColumnDescription
    profile: Profile
    typed: TypedColumn

    @property
    def feature(self) -> Feature:
        return feature_of(self.profile, self.typed)


def feature_of(profile: Profile, column: TypedColumn) -> Feature:
    heading = profile.heading
    return Feature(
        heading.name,
        "number" if profile.is_number else "category",
        source=None if heading.hidden or heading.spelling == heading.name else heading.spelling,
        whole=profile.is_whole,
        booleans=column.booleans,
    )


@dataclass(frozen=True)
class Survey:
    scan: Scan
    header: Header
    columns: tuple[SurveyedColumn, ...]
    classes: Classes | None
    """None for a table with no label."""
    labelled: Mask
    """Which of the table's rows the columns hold: those with a label, or all if none has one."""
    notices: tuple[Notice, ...]

    def having(self, role: Role) -> list[SurveyedColumn]:
        return [column for column in self.columns if column.description.role == role]

    def named(self, name: str) -> SurveyedColumn:
        return self.columns[self.header.headings.index(self.header.require(name, "to read"))]


def survey_table(data: Data, reading: ReadOptions, options: ColumnOptions) -> Survey:
    """The data must bear reading twice."""
    scan, label = scan_columns(data, reading, options)
    header = scan.header
    _check_options(header, label, options, next(iter(scan.sizes), None))
    if (
        label is not None
        and _label_reason(header, label, options) == _LAST
        and not _may_be_label(scan, header, label)
    ):
        label = None
    classes, labels = _read_labels(scan, label, options) if label else (None, None)
    labelled = np.ones(scan.size, dtype=bool) if labels is None else ~labels.is_missing()
    every_row = bool(labelled.all())
    if labels is not None and not every_row:
        labels = labels.take(labelled)
    declared = keys_of(header, options.categorical) | header.categorical
    roles = _Roles(scan, header, label, options)
    columns = []
    for heading in header:
        if heading == label and labels is not None:
            column = TypedColumn(labels)
        else:
            column = typed(scan.columns.pop(heading.key, None), scan.size, heading.key in declared)
            if not every_row:
                column = replace(column, values=without_unused_levels(column.values.take(labelled)))
        profile = Profile(heading, header, column.values, labels, classes and classes.benign)
        if profile.distinct or not header.sparse or roles.is_named(heading):
            columns.append(SurveyedColumn(roles.describe(profile, column), profile, column))
    header = replace(header, headings=tuple(column.profile.heading for column in columns))
    notices = tuple(notice for column in columns for notice in _notices(column))
    notices += tuple(_label_notices(classes, labelled)) if classes else ()
    return Survey(scan, header, tuple(columns), classes, labelled, notices)


def _check_options(
    header: Header, label: Heading | None, options: ColumnOptions, path: str | None
) -> None:
    given = {
        "--drop": options.drop,
        "--keep": options.keep,
        "--categorical": options.categorical,
        "--weight": [options.weight],
        "--split-by": [options.split_by],
        "--split-time": [options.split_time],
    }
    for option, names in given.items():
        for name in filter(None, names):
            if header.require(name, f"for {option}", path) == label and option != "--categorical":
                raise InputError(f"It is the label, so it cannot go with {option}.", column=name)
    for name in options.keep:
        if keys_of(header, [name]) & keys_of(header, options.drop):
            raise InputError("It is named with both --keep and --drop.", column=name)


_LAST = "it is the last column, and none is named like a label"


def _label_reason(header: Header, label: Heading, options: ColumnOptions) -> str:
    if options.label:
        return "it was named with --label"
    only = Header((label,))
    return "its name says so" if named_label(only) or possible_labels(only) else _LAST


def _may_be_label(scan: Scan, header: Header, heading: Heading) -> bool:
    """The last column of an unlabelled table is a measurement, an address or the like."""
    column = typed(scan.columns.get(heading.key), scan.size)
    profile = Profile(heading, header, column.values)
    many = profile.distinct > min(limits.CLASSES, max(20, (profile.rows - profile.missing) / 5))
    mostly_missing = profile.missing > 0.9 * profile.rows
    return not (
        many
        or mostly_missing
        or leaks.leak(profile)
        or profile.values_match(r".*\.[0-9]*[1-9].*", 0.5)
    )


def _read_labels(scan: Scan, label: Heading, options: ColumnOptions) -> tuple[Classes, Ranked]:
    if path := scan.lacking(label.key):
        raise InputError(f"The file lacks the label column {label.name!r}.", path=path)
    column = scan.columns.get(label.key) or TextColumn()
    assert isinstance(column, TextColumn)
    classes = find_classes(label.name, column.counts(scan.size), options.benign, options.binary)

    def class_names(texts: pl.Series) -> pl.Series:
        return pl.Series([classes.of_label.get(text) for text in texts], dtype=pl.String)

    return classes, column.ranked(scan.size, class_names)


class _Roles:
    def __init__(
        self, scan: Scan, header: Header, label: Heading | None, options: ColumnOptions
    ) -> None:
        self._scan = scan
        self._kept = keys_of(header, options.keep)
        parts: Mapping[Role, list[str | None]] = {
            "left out": list(options.drop),
            "weight": [options.weight],
            "group": [options.split_by],
            "time": [options.split_time],
        }
        self._given: dict[str, tuple[Role, str | None]] = {
            key: (role, _DROPPED if role == "left out" else None)
            for role, names in parts.items()
            for key in keys_of(header, names) - self._kept
        }
        if label is not None:
            self._given[label.key] = "label", _label_reason(header, label, options)

    def is_named(self, heading: Heading) -> bool:
        return heading.key in self._given or heading.key in self._kept

    def describe(self, profile: Profile, column: TypedColumn) -> ColumnDescription:
        name = profile.heading.name
        role, reason = self._given.get(profile.heading.key) or self._decide(profile, column)
        if reason == _DROPPED:
            return ColumnDescription(name, None, role, reason)
        if role != "left out":
            column.check(name)
        return ColumnDescription(
            name,
            feature_of(profile, column).type if profile.distinct else None,
            role,
            reason,
            missing=None if column.overflowed else profile.missing / max(profile.rows, 1),
            distinct=None if column.overflowed else profile.distinct,
            shortcut=leaks.shortcut(profile) or self._kept_leak(profile)
            if role == "feature"
            else None,
        )

    def _kept_leak(self, profile: Profile) -> str | None:
        return leaks.leak(profile) if profile.heading.key in self._kept else None

    def _decide(self, profile: Profile, column: TypedColumn) -> tuple[Role, str | None]:
        kept = profile.heading.key in self._kept
        reason = None if kept else self._reason_to_leave_out(profile, column)
        return ("left out", reason) if reason else ("feature", None)

    def _reason_to_leave_out(self, profile: Profile, column: TypedColumn) -> str | None:
        heading = profile.heading
        if not profile.distinct and not column.stray:
            return "it has no values"
        if heading.hidden and heading.spelling.strip():
            return "a later column has the same name, and a script sees only that one"
        if heading.hidden:
            return "it has no name" + (", like a row counter" if profile.is_whole else "")
        if path := self._scan.lacking(heading.key):
            return f"{path} lacks it, so it would tell the files apart"
        too_many = f"it has more than {limits.CATEGORIES:,} categories"
        return leaks.leak(profile) or (too_many if column.overflowed else None)


def _notices(column: SurveyedColumn) -> Iterator[Notice]:
    name, role, reason = column.description.name, column.description.role, column.description.reason
    if role == "label" and reason == _LAST:
        message = f"Took {name!r} as the label: {reason}. Name another with --label."
        yield Notice("label-guessed", message, name)
    if role == "left out" and reason != _DROPPED:
        yield Notice("left-out", f"Left out {name!r}: {reason}. --keep brings it back.", name)
    if role != "feature":
        return
    if column.typed.mostly_numbers:
        message = f"Read {name!r} as categories: most of its cells are numbers, but many are not."
        yield Notice("mixed-column", message, name)
    labels = column.profile.labels
    if labels is not None and len(labels.levels) > 1 and leaks.decides_alone(column.profile):
        message = (
            f"{name!r} alone decides the label. It is kept, but if it would not be known when a "
            "flow is judged, leave it out with --drop."
        )
        yield Notice("decides-alone", message, name)


def _label_notices(classes: Classes, labelled: Mask) -> Iterator[Notice]:
    if unlabelled := int(np.count_nonzero(~labelled)):
        rows = "1 row that has" if unlabelled == 1 else f"{unlabelled:,} rows that have"
        yield Notice("unlabelled", f"Left out {rows} no label.")
    if classes.sizes and classes.benign is None:
        message = (
            f"No class is known to be benign ({listed(classes.sizes)}), so the most frequent is "
            "only the default verdict. For false-positive figures, pass --benign."
        )
        yield Notice("no-benign", message)
