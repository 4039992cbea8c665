"""A table's columns, each with its type settled by all of its cells, and its label found."""

from collections.abc import Callable, Collection, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from rulegen.errors import InputError
from rulegen.model import Ranked
from rulegen.model.values import FALSE_SPELLINGS, MISSING_SPELLINGS, PADDING, TRUE_SPELLINGS
from rulegen.table import limits
from rulegen.table.cells import NumberReader
from rulegen.table.header import Header, Heading
from rulegen.table.labels import named_label, possible_labels, says_benign
from rulegen.table.options import ColumnOptions, Data, ReadOptions
from rulegen.table.ranking import relabel
from rulegen.table.scan import NumberColumn, Scan, ScannedColumn, TextColumn, scan_table

Maker = Callable[[NumberReader], ScannedColumn]


@dataclass(frozen=True)
class TypedColumn:
    values: Ranked
    booleans: tuple[str, str] | None = None
    stray: Exception | None = None
    """To be raised if the column is used: it holds numbers, but not only numbers."""
    overflowed: bool = False
    mostly_numbers: bool = False
    """It holds categories, though most of its cells are numbers."""

    def check(self, name: str) -> None:
        """Raise what stands in the way of using the column."""
        if self.stray:
            raise self.stray
        if self.overflowed:
            problem = f"It has more than {limits.CATEGORIES:,} categories, which is the limit."
            raise InputError(problem, column=name)


def scan_columns(
    data: Data, reading: ReadOptions, options: ColumnOptions
) -> tuple[Scan, Heading | None]:
    """The scanned table, and the column that is its label if it has one."""
    scan = scan_table(data, reading, partial(_first_plan, options))
    label = _choose_label(scan, options)
    texts = _text_keys(scan.header, options) | ({label.key} if label else set())
    _rescan(scan, data, reading, texts, unlimited=_split_keys(scan.header, options))
    return scan, label


def scan_features(data: Data, reading: ReadOptions, categorical: Sequence[str]) -> Scan:
    """For a table that has no label."""
    options = ColumnOptions(categorical=categorical)
    scan = scan_table(data, reading, lambda header: _plan(header, _text_keys(header, options)))
    _rescan(scan, data, reading, _text_keys(scan.header, options))
    return scan


def _rescan(
    scan: Scan, data: Data, reading: ReadOptions, texts: Set[str], unlimited: Set[str] = frozenset()
) -> None:
    """Read again any column whose first cells misled, so that the order of rows never matters."""
    again: dict[str, Maker] = {}
    for key, column in scan.columns.items():
        census = column.census
        if key in texts or (census.words and not census.says_numbers):
            if isinstance(column, NumberColumn) or (column.overflowed and key in unlimited):
                again[key] = _text_maker(key in unlimited)
        elif isinstance(column, TextColumn):
            again[key] = NumberColumn
    if again:
        second = scan_table(
            data, reading, lambda h: {c.key: again[c.key] for c in h if c.key in again}
        )
        scan.columns.update(second.columns)
        scan.numbers.decimal_comma |= second.numbers.decimal_comma


def keys_of(header: Header, names: Collection[str | None]) -> set[str]:
    return {heading.key for name in names if (heading := header.find(name))}


def _text_keys(header: Header, options: ColumnOptions) -> set[str]:
    return keys_of(header, options.categorical) | header.categorical


def _split_keys(header: Header, options: ColumnOptions) -> set[str]:
    return keys_of(header, (options.split_by, options.split_time))


def _text_maker(unlimited: bool = False) -> Maker:
    return lambda _: TextColumn(unlimited)


def _first_plan(options: ColumnOptions, header: Header) -> Mapping[str, Maker | None]:
    label = header.find(options.label) if options.label else _guess_label(header, options)
    texts = _text_keys(header, options) | ({label.key} if label else set())
    needed = _split_keys(header, options) | keys_of(header, (options.label, options.weight))
    return _plan(header, texts, dropped=keys_of(header, options.drop) - needed)


def _plan(
    header: Header, texts: Set[str], dropped: Set[str] = frozenset()
) -> Mapping[str, Maker | None]:
    return {
        h.key: _text_maker() if h.key in texts else None for h in header if h.key not in dropped
    }


def _free_columns(header: Header, options: ColumnOptions) -> Header:
    """Those that the options have not given another part."""
    taken = keys_of(header, (*options.drop, options.weight, options.split_by, options.split_time))
    return Header(tuple(heading for heading in header if heading.key not in taken))


def _guess_label(header: Header, options: ColumnOptions) -> Heading | None:
    free = _free_columns(header, options)
    return named_label(free) or (free.headings[-1] if free.headings else None)


def _choose_label(scan: Scan, options: ColumnOptions) -> Heading | None:
    header = scan.header
    if options.label:
        return header.require(options.label, "for --label", next(iter(scan.sizes), None))
    free = _free_columns(header, options)
    for heading in [] if named_label(free) else possible_labels(free):
        column = scan.columns.get(heading.key)
        if isinstance(column, TextColumn):
            texts = [text for text in column.counts(scan.size) if text]
            if len(texts) > 1 and any(map(says_benign, texts)):
                return heading
    return _guess_label(header, options)


def typed(column: ScannedColumn | None, size: int, declared: bool = False) -> TypedColumn:
    """A scanned column's values. `declared` says that it was asked for as categories."""
    if column is None:
        return TypedColumn(Ranked(np.empty(0), np.zeros(size, dtype=np.uint8)))
    if isinstance(column, NumberColumn):
        return TypedColumn(column.ranked(size), stray=column.stray)
    values = column.ranked(size, _categories)
    if booleans := _booleans(values.levels):
        of_spelling = dict.fromkeys(FALSE_SPELLINGS, booleans[0]) | dict.fromkeys(
            TRUE_SPELLINGS, booleans[1]
        )
        values = relabel(values, of_spelling.get)
    census = column.census
    mostly_numbers = census.numbers > census.words and not declared
    return TypedColumn(
        values, booleans, overflowed=column.overflowed, mostly_numbers=mostly_numbers
    )


def _categories(texts: pl.Series) -> pl.Series:
    trimmed = texts.str.strip_chars(PADDING)
    return trimmed.set(trimmed.is_in(MISSING_SPELLINGS), None)


def _booleans(levels: Collection[str]) -> tuple[str, str] | None:
    """How a true/false column spells them; None for any other, such as Zeek's `F` beside `f`."""
    pairs = [pair for pair in zip(FALSE_SPELLINGS, TRUE_SPELLINGS, strict=True) if pair[0] != "0"]
    spellings = {text for pair in pairs for text in pair}
    if not 0 < len(levels) <= len(spellings) or not (seen := set(levels)) <= spellings:
        return None
    if seen & {"F", "T"} and seen & {"f", "t"}:
        return None
    return next(pair for pair in pairs if seen.intersection(pair))
