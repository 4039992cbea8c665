"""A table as training sees it: its label and classes, and each column's type and role."""

from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import polars as pl

from rulegen.findings.inspection import Role
from rulegen.model import Notice, Ranked
from rulegen.model.condition import Mask
from rulegen.table import limits
from rulegen.table.cells.ranking import without_unused_levels
from rulegen.table.header import Header, Heading
from rulegen.table.options import ColumnOptions, Data, ReadOptions
from rulegen.table.survey import leaks
from rulegen.table.survey.columns import TextColumn, TypedColumn
from rulegen.table.survey.label_column import Label, choose_label, header_label
from rulegen.table.survey.labels import Classes, find_classes, listed_classes
from rulegen.table.survey.leaks.addresses import may_be_endpoint
from rulegen.table.survey.leaks.clocks import is_clock_time
from rulegen.table.survey.profile import Profile
from rulegen.table.survey.roles import SurveyedColumn, check_options, described, notices
from rulegen.table.survey.scan import Scan

_SAMPLE_TEXTS = 20_000
"""This many distinct texts are enough to recognise an id or a clock time, and stop reading it."""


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

    def named(self, name: str, purpose: str = "") -> SurveyedColumn:
        header, by_key = self._index
        return by_key[(header.find(name) or header.require(name, purpose, self.scan.path)).key]

    @cached_property
    def _index(self) -> tuple[Header, dict[str, SurveyedColumn]]:
        by_key = {column.profile.heading.key: column for column in self.columns}
        return Header(tuple(column.profile.heading for column in self.columns)), by_key

    def notices(self) -> Iterator[Notice]:
        """This may read the data again."""
        yield from self.scan.reading.labelling.notices(self.scan.taken)
        captures = self.scan.reading.labelling.captures
        for capture in captures if captures[1:] else ():
            if not any(map(self.scan.sizes.get, capture.sources)):
                which = " that passes --where" if self.scan.reading.where else ""
                yield Notice("empty-capture", f"{capture.name} has no row{which}.")
        for column in self.columns:
            yield from notices(column)
        if self.classes is None or not self.classes.sizes:
            return
        if unlabelled := self.unlabelled:
            rows = "1 row that has" if unlabelled == 1 else f"{unlabelled:,} rows that have"
            yield Notice("unlabelled", f"Left out {rows} no label{self.classes.undecided_note}.")
        if self.classes.benign is None:
            message = (
                f"No class is known to be benign ({listed_classes(self.classes.sizes)}), so the "
                "most frequent is only the default verdict. For alerts and false-positive figures, "
                "pass --benign."
            )
            yield Notice("no-benign", message)


def survey_table(
    data: Data, reading: ReadOptions, options: ColumnOptions, count_all: bool = False
) -> Survey:
    """The data may be read twice. `count_all` reads even ids and clock times in full."""
    scan = Scan(data, reading, limits.CATEGORIES if count_all else _SAMPLE_TEXTS, options)
    scan.read(partial(text_keys, options), partial(unread, options))
    header = scan.header
    check_options(header, options, scan.path)
    label = choose_label(scan)
    scan.reread(text_keys(options, header, label), dict(_needed_in_full(scan)))
    classes, all_labels = _labels(scan, label.heading) if label else (None, None)
    labels, labelled = None, np.ones(scan.size, dtype=bool)
    if classes and classes.sizes and all_labels:
        labelled = ~all_labels.is_missing()
        labels = _among(all_labels, labelled)

    def profiled(heading: Heading) -> tuple[Profile, TypedColumn]:
        if all_labels and label and heading == label.heading:
            column = TypedColumn(labels or all_labels)
        else:
            column = scan.take(heading.key)
            column = replace(column, values=_among(column.values, labelled))
        benign = classes.benign if classes else None
        return Profile(heading, header, column.values, labels, benign, column.strays), column

    return Survey(scan, described(scan, label, list(map(profiled, header))), classes, labelled)


def _among(column: Ranked, chosen: Mask) -> Ranked:
    return column if chosen.all() else without_unused_levels(column.take(chosen))


def declared_texts(header: Header, options: ColumnOptions) -> set[str]:
    return header.keys_of(options.categorical) | header.categorical


def text_keys(options: ColumnOptions, header: Header, label: Label | None = None) -> Set[str]:
    """With the label. Until it is chosen, only the header can say which column that is."""
    label = label or header_label(options, header)
    return declared_texts(header, options) | ({label.heading.key} if label else set())


def _whole_keys(header: Header, options: ColumnOptions) -> set[str]:
    """Of the columns that group or order the rows, so that every cell is needed."""
    return header.keys_of([options.split_by, options.split_time, options.time, *options.by])


def unread(options: ColumnOptions, header: Header) -> Set[str]:
    needed = _whole_keys(header, options) | header.keys_of([options.weight])
    return header.keys_of(options.drop) - needed


def _needed_in_full(scan: Scan) -> Iterator[tuple[str, float]]:
    """Each column that a sample will not do for, with the most distinct texts that it may have."""
    header, options = scan.header, scan.options
    whole, kept = _whole_keys(header, options), header.keys_of([*options.keep, *options.only])
    for heading in header:
        column = scan.columns.get(heading.key)
        if heading.key in whole:
            yield heading.key, np.inf
        elif isinstance(column, TextColumn) and column.overflowed:
            profile = scan.profile(heading)
            if heading.key in kept or may_be_endpoint(profile):
                yield heading.key, limits.CATEGORIES
            elif is_clock_time(profile) and column.is_done:
                yield heading.key, np.inf
            elif not (options.only or leaks.leak(profile, leaks.PLAIN_LEAKS)):
                yield heading.key, limits.CATEGORIES


def classes_of(scan: Scan, heading: Heading, counts: Mapping[str, int]) -> Classes:
    options, given = scan.options, scan.reading.labelling.given
    return find_classes(heading.name, counts, options.benign, options.binary, given)


def _labels(scan: Scan, heading: Heading) -> tuple[Classes, Ranked]:
    column = scan.columns.get(heading.key) or TextColumn(0)
    assert isinstance(column, TextColumn)
    if column.overflowed:
        column.typed(scan.size).check(heading.name)
    classes = classes_of(scan, heading, column.counts(scan.size))
    names = pl.Series([classes.of_label.get(text) for text in column.texts], dtype=pl.String)
    return classes, column.ranked(scan.size, names)
