"""A table as training sees it: its label and classes, and each column's type and role."""

from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from rulegen.errors import InputError
from rulegen.findings.inspection import ColumnDescription, Role
from rulegen.model import Feature, Notice, Ranked
from rulegen.model.condition import Mask
from rulegen.model.labels import says_benign
from rulegen.table import limits
from rulegen.table.cells.ranking import without_unused_levels
from rulegen.table.header import Header, Heading
from rulegen.table.options import ColumnOptions, Data, ReadOptions
from rulegen.table.survey import leaks
from rulegen.table.survey.columns import TextColumn, TypedColumn
from rulegen.table.survey.labels import (
    Classes,
    find_classes,
    listed,
    named_label,
    possible_labels,
)
from rulegen.table.survey.profile import Profile
from rulegen.table.survey.roles import LAST_COLUMN, Label, Roles, check_options, notices
from rulegen.table.survey.scan import Scan

_SAMPLE_TEXTS = 20_000
"""This many distinct texts are enough to recognise an id or a clock time, and stop reading it."""

_FEW_CLASSES = 30


@dataclass(frozen=True)
class SurveyedColumn:
    description: ColumnDescription
    profile: Profile
    typed: TypedColumn

    @property
    def feature(self) -> Feature:
        return self.typed.feature(self.profile.heading)

    @property
    def is_readable(self) -> bool:
        return bool(self.profile.distinct) and not (self.typed.overflowed or self.typed.stray)


@dataclass(frozen=True)
class Survey:
    scan: Scan
    columns: tuple[SurveyedColumn, ...]
    classes: Classes | None
    """None for a table with no label."""
    labelled: Mask | None = None
    """Which of the table's rows the columns hold: those with a label, or all if there is none.
    None if the columns hold only summaries."""

    @property
    def unlabelled(self) -> int:
        return self.scan.size - sum(self.classes.sizes.values()) if self.classes else 0

    def having(self, role: Role) -> list[SurveyedColumn]:
        return [column for column in self.columns if column.description.role == role]

    def named(self, name: str, purpose: str) -> SurveyedColumn:
        header = Header(tuple(column.profile.heading for column in self.columns))
        return self.columns[header.headings.index(header.require(name, purpose, self.scan.path))]

    def notices(self) -> Iterator[Notice]:
        for column in self.columns:
            yield from notices(column.description, column.profile, column.typed)
        if unlabelled := self.unlabelled:
            rows = "1 row that has" if unlabelled == 1 else f"{unlabelled:,} rows that have"
            yield Notice("unlabelled", f"Left out {rows} no label.")
        if self.classes and self.classes.sizes and self.classes.benign is None:
            message = (
                f"No class is known to be benign ({listed(self.classes.sizes)}), so the most "
                "frequent is only the default verdict. For false-positive figures, pass --benign."
            )
            yield Notice("no-benign", message)


def survey_table(
    data: Data, reading: ReadOptions, options: ColumnOptions, count_all: bool = False
) -> Survey:
    """The data may be read twice. `count_all` reads even ids and clock times in full."""
    scan = Scan(data, reading, limits.CATEGORIES if count_all else _SAMPLE_TEXTS)
    scan.read(partial(first_texts, options), partial(unread, options))
    header = scan.header
    check_options(header, options, scan.path)
    label = choose_label(scan, options)
    texts = declared_texts(header, options) | ({label.heading.key} if label else set())
    scan.settle(texts, dict(_needed_in_full(scan, options)))
    classes, labels = _take_labels(scan, label.heading, options) if label else (None, None)
    labelled = ~labels.is_missing() if labels else np.ones(scan.size, dtype=bool)
    labels = labels and _among(labels, labelled)

    def profiled(heading: Heading) -> tuple[Profile, TypedColumn]:
        if labels and label and heading == label.heading:
            column = TypedColumn(labels)
        else:
            column = scan.take(heading.key)
            column = replace(column, values=_among(column.values, labelled))
        benign = classes.benign if classes else None
        return Profile(heading, header, column.values, labels, benign), column

    return Survey(scan, described(scan, label, options, map(profiled, header)), classes, labelled)


def described(
    scan: Scan,
    label: Label | None,
    options: ColumnOptions,
    columns: Iterable[tuple[Profile, TypedColumn]],
) -> tuple[SurveyedColumn, ...]:
    roles, sparse = Roles(scan.header, label, options, scan.lacking), scan.header.sparse
    return tuple(
        SurveyedColumn(roles.describe(profile, column), profile, column)
        for profile, column in columns
        # A key that only other kinds of event have is no column of this table.
        if profile.distinct or column.stray or not sparse or roles.is_named(profile.heading)
    )


def _among(column: Ranked, chosen: Mask) -> Ranked:
    return column if chosen.all() else without_unused_levels(column.take(chosen))


def declared_texts(header: Header, options: ColumnOptions) -> set[str]:
    return header.keys_of(options.categorical) | header.categorical


def header_label(options: ColumnOptions, header: Header) -> Heading | None:
    return header.find(options.label) or named_label(_unassigned(header, options))


def first_texts(options: ColumnOptions, header: Header) -> Set[str]:
    """The label is read as text, and for now only the header can say which column it is."""
    label = header_label(options, header)
    return declared_texts(header, options) | ({label.key} if label else set())


def _split_keys(header: Header, options: ColumnOptions) -> set[str]:
    return header.keys_of([options.split_by, options.split_time, options.time, *options.by])


def unread(options: ColumnOptions, header: Header) -> Set[str]:
    return (
        header.keys_of(options.drop)
        - _split_keys(header, options)
        - header.keys_of([options.weight])
    )


def _unassigned(header: Header, options: ColumnOptions) -> Header:
    assigned = header.keys_of([*options.drop, options.weight]) | _split_keys(header, options)
    return Header(tuple(heading for heading in header if heading.key not in assigned))


def _needed_in_full(scan: Scan, options: ColumnOptions) -> Iterator[tuple[str, float]]:
    """Each column that a sample will not do for, with the most distinct texts that it may have."""
    header = scan.header
    splits, kept = _split_keys(header, options), header.keys_of(options.keep)
    for heading in header:
        column = scan.columns.get(heading.key)
        if heading.key in splits:
            yield heading.key, np.inf
        elif isinstance(column, TextColumn) and column.overflowed:
            profile = scan.glance(heading)
            is_leak = leaks.leak(profile, leaks.PLAIN_LEAKS) and heading.key not in kept
            if leaks.is_clock_time(profile):
                yield heading.key, np.inf
            elif (
                not is_leak
                or leaks.names_source(profile)
                or leaks.names_destination(profile)
                or leaks.is_ip(profile)
            ):
                yield heading.key, limits.CATEGORIES


def choose_label(scan: Scan, options: ColumnOptions) -> Label | None:
    if heading := scan.header.find(options.label):
        return Label(heading, "it was named with --label")
    free = _unassigned(scan.header, options)
    if heading := named_label(free):
        return Label(heading, "its name says so")
    for heading in possible_labels(free):
        if len(texts := scan.texts(heading)) > 1 and any(map(says_benign, texts)):
            return Label(heading, "its name and its values say so")
    present = [h for h in free if scan.has(h.key) or not scan.header.sparse]
    last = present[-1] if present else None
    return Label(last, LAST_COLUMN) if last and _may_be_label(scan, last) else None


def _may_be_label(scan: Scan, heading: Heading) -> bool:
    """The last column of an unlabelled table is a measurement, an address or a constant."""
    if not scan.has(heading.key):
        return False
    profile = scan.glance(heading)
    present = profile.rows - profile.missing
    most = min(limits.CLASSES, max(_FEW_CLASSES, present / 2))
    if not 1 < profile.distinct <= most or present < profile.rows / 10 or leaks.leak(profile):
        return False
    are_codes = profile.is_whole and (profile.distinct <= _FEW_CLASSES or profile.is_consecutive)
    return are_codes or not profile.is_number


def check_has_label(scan: Scan, heading: Heading) -> None:
    if path := scan.lacking(heading.key):
        raise InputError(f"The file lacks the label column {heading.name!r}.", path=path)


def _take_labels(scan: Scan, heading: Heading, options: ColumnOptions) -> tuple[Classes, Ranked]:
    check_has_label(scan, heading)
    column = scan.columns.pop(heading.key, None) or TextColumn(0)
    assert isinstance(column, TextColumn)
    if column.overflowed:
        column.typed(scan.size).check(heading.name)
    classes = find_classes(heading.name, column.counts(scan.size), options.benign, options.binary)
    names = pl.Series([classes.of_label.get(text) for text in column.texts], dtype=pl.String)
    return classes, column.ranked(scan.size, names)
