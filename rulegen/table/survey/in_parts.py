"""The survey of a table that lies in pieces, made from their summaries alone."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import polars as pl

from rulegen.model.parts import Parts
from rulegen.table import limits
from rulegen.table.header import Heading
from rulegen.table.options import ColumnOptions, Data, ReadOptions
from rulegen.table.survey.column_summary import ColumnSummary
from rulegen.table.survey.columns import NumberColumn, TextColumn, TypedColumn, total
from rulegen.table.survey.label_column import Label, choose_label, header_label
from rulegen.table.survey.labels import Classes
from rulegen.table.survey.profile import Profile
from rulegen.table.survey.roles import check_options, described
from rulegen.table.survey.scan import Scan
from rulegen.table.survey.table import Survey, classes_of, declared_texts, text_keys, unread
from rulegen.table.where import one_of_several_pieces

_NO_VALUES = ColumnSummary(
    pl.DataFrame(schema={"value": pl.Float64, "label": pl.String, "rows": pl.Int64}), Counter()
)


@dataclass(frozen=True)
class _Plan:
    """What is settled for all pieces. Each guesses the rest from its own header and cells."""

    reading: ReadOptions
    options: ColumnOptions
    is_text: dict[str, bool] = field(default_factory=dict)
    label: str | None = None


class _SummaryScan(Scan):
    def __init__(self, data: Data, plan: _Plan) -> None:
        super().__init__(data, plan.reading, limits.CATEGORIES, plan.options)
        self.summaries: dict[str, ColumnSummary] = {}
        self.label_sizes: Counter[str] = Counter()
        self.label_keys: set[str | None] = set()
        """Of the columns that the pieces took for the label."""

    def __add__(self, other: _SummaryScan) -> _SummaryScan:
        self.merge(other)
        for key, summary in other.summaries.items():
            self.summaries[key] = self.summaries[key] + summary if self.has(key) else summary
        self.label_sizes += other.label_sizes
        self.label_keys |= other.label_keys
        return self

    def has(self, key: str) -> bool:
        return key in self.summaries

    def texts(self, heading: Heading) -> Sequence[str]:
        profile = self.profile(heading)
        return [] if profile.is_number else profile.column.levels.tolist()

    def profile(self, heading: Heading) -> Profile:
        every_row = dict.fromkeys(self.label_sizes, "")
        return replace(self.profiled(heading, every_row, None)[0], labels=None)

    def profiled(
        self, heading: Heading, class_of: dict[str, str], benign: str | None
    ) -> tuple[Profile, TypedColumn]:
        summary = self.summaries.get(heading.key, _NO_VALUES)
        return summary.profiled(heading, self.header, self.label_sizes, class_of, benign)

    def with_types(self, plan: _Plan) -> _Plan:
        """The plan, with every column's type as all the pieces together show it."""
        texts = declared_texts(self.header, plan.options) | self.label_keys
        is_text = {
            k: k in texts or total(s.typed.by_file).says_categories
            for k, s in self.summaries.items()
        }
        reading = replace(plan.reading, decimal_comma=self.numbers.decimal_comma)
        return replace(plan, reading=reading, is_text=is_text)


def survey_pieces(
    pieces: Parts[Data], data: Data, reading: ReadOptions, options: ColumnOptions
) -> Survey:
    """One pass, and another if the pieces guessed a type wrongly or the header names no label."""

    def read(plan: _Plan) -> _SummaryScan:
        scan = _SummaryScan(data, plan) + pieces.total(partial(_summarised, plan))
        scan.close_header()
        return scan

    scan = read(plan := _Plan(reading, options))
    check_options(scan.header, options, scan.path)
    plan = scan.with_types(plan)
    guessed = {key: summary.is_text for key, summary in scan.summaries.items()}
    if (plan.reading, plan.is_text) != (reading, guessed):
        scan = read(plan)
    label = choose_label(scan)
    if label is not None and scan.label_keys != {key := label.heading.key}:
        scan = read(replace(plan, label=key, is_text=plan.is_text | {key: True}))
    return _survey(scan, label)


def _survey(scan: _SummaryScan, label: Label | None) -> Survey:
    sizes, classes = scan.label_sizes, None
    class_of = dict.fromkeys(sizes, "")
    if label is not None:
        classes = classes_of(scan, label.heading, sizes)
        class_of = dict(classes.of_label)
        scan.summaries[label.heading.key] = _label_summary(classes, sizes)
    benign = classes.benign if classes else None
    profiled = [scan.profiled(heading, class_of, benign) for heading in scan.header]
    return Survey(scan, described(scan, label, profiled), classes)


def _label_summary(classes: Classes, sizes: Counter[str]) -> ColumnSummary:
    rows = [(name, text, sizes[text]) for text, name in classes.of_label.items()]
    schema = {"value": pl.String, "label": pl.String, "rows": pl.Int64}
    return ColumnSummary(pl.DataFrame(rows, schema, orient="row"), sizes)


def _summarised(plan: _Plan, pieces: Data) -> _SummaryScan:
    summed = _SummaryScan(None, plan)
    scan = Scan(pieces, plan.reading, limits.CATEGORIES, plan.options)
    for key, is_text in plan.is_text.items():
        scan.columns[key] = TextColumn(limits.CATEGORIES) if is_text else NumberColumn(scan.numbers)
    with one_of_several_pieces():
        scan.gather(partial(text_keys, plan.options), partial(unread, plan.options))
    if not scan.size:
        return summed
    scan.close_header()
    named = header_label(plan.options, scan.header)
    label = plan.label or (named.heading.key if named else None)
    column = scan.columns.get(label or "")
    column = column if isinstance(column, TextColumn) else TextColumn(0)
    labels = column.ranked(scan.size, column.texts)
    summed.merge(scan)
    summed.label_keys = {label}
    summed.label_sizes.update(dict(zip(labels.levels, labels.level_counts().tolist(), strict=True)))
    summed.summaries = {k: ColumnSummary.of(c, labels) for k, c in scan.columns.items()}
    return summed
