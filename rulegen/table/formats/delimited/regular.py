"""The fast path for delimited text: Polars, on a block that is shown to be regular.

Polars pads a short row, overlooks a long one, and knows nothing of empty lines, comments or a
repeated header. So it gets only blocks that have none of those.
"""

from collections.abc import Mapping, Set
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rulegen.model.condition import Mask
from rulegen.table.chunk import NUMBERS, TEXT, WHOLE_NUMBERS
from rulegen.table.formats.delimited.dialect import Dialect
from rulegen.table.header import Header

Columns = dict[int, pl.Series]

FEW_ROWS = 50
"""A block with no more rows is left to `csv`. As many are sampled to find the number columns."""

_LINE_FEED, _RETURN = b"\n\r"
_NUMBER_TYPES = {NUMBERS: pl.Float64, WHOLE_NUMBERS: pl.Int64}


@dataclass(frozen=True)
class _Shape:
    width: int
    ends: NDArray[np.intp]
    """Where in the block each record ends."""
    lines: NDArray[np.intp]
    """How many lines come before each record."""


class RegularParser:
    def __init__(self, dialect: Dialect, header: Header) -> None:
        self._dialect, self._header = dialect, header
        self._with_words: set[int] = set()

    def parse(
        self, block: bytes, needs: Mapping[int, int]
    ) -> tuple[Columns, NDArray[np.intp]] | None:
        """Columns by position, and the lines before each row; None if the block is not regular."""
        shape = _shape(block, self._dialect)
        if shape is None or shape.width < len(self._header) or len(shape.ends) <= FEW_ROWS:
            return None
        surplus = range(len(self._header), shape.width)  # what a trailing separator leaves
        try:
            columns = self._columns(
                block, shape, {**(needs or {0: TEXT}), **dict.fromkeys(surplus, TEXT)}
            )
        except pl.exceptions.PolarsError:
            return None
        if any((columns[position].str.strip_chars() != "").any() for position in surplus):
            return None
        if len(columns[min(columns)]) != len(shape.ends) or self._may_hold_header(columns):
            return None
        return {position: columns[position] for position in needs}, shape.lines

    def _columns(self, block: bytes, shape: _Shape, needs: Mapping[int, int]) -> Columns:
        """Numbers are parsed in the same pass, where the first rows and earlier blocks allow."""

        def read(lines: bytes, numbers: Set[int] = frozenset()) -> Columns:
            types = {i: _NUMBER_TYPES[needs[i]] for i in numbers}
            frame = pl.read_csv(
                lines,
                has_header=False,
                separator=self._dialect.separator,
                quote_char=self._dialect.quote,
                schema={str(i): types.get(i, pl.String) for i in range(shape.width)},
                columns=sorted(needs),
            )
            return {int(column.name): column for column in frame}

        def note_words(columns: Columns) -> None:
            for position in free - self._with_words:
                cells, dtype = columns[position], _NUMBER_TYPES[needs[position]]
                if cells.cast(dtype, strict=False).null_count() > cells.null_count():
                    self._with_words.add(position)

        free = {position for position, need in needs.items() if need != TEXT}
        note_words(read(block[: shape.ends[FEW_ROWS] + 1]))
        try:
            return read(block, free - self._with_words)
        except pl.exceptions.ComputeError:
            note_words(columns := read(block))
            return columns

    def _may_hold_header(self, columns: Columns) -> bool:
        if any(column.dtype != pl.String for column in columns.values()):
            return False  # a name would not have parsed as a number
        names = [heading.spelling.strip().lower() for heading in self._header]
        distinct = pl.concat([column.unique() for column in list(columns.values())[:2]])
        return distinct.str.strip_chars(" \ufeff").str.to_lowercase().is_in(names).any()


def _shape(block: bytes, dialect: Dialect) -> _Shape | None:
    """None unless every record has the same width and is quoted as RFC 4180 says."""
    if block.endswith(b"\r\r\n") or (dialect.separator == " " and b"  " in block):
        return None
    data = np.frombuffer(block, np.uint8)
    ends = np.flatnonzero(mask := data == _LINE_FEED)
    last_lines = np.arange(len(ends))
    separators = np.equal(data, ord(dialect.separator), out=mask)  # fresh memory is slow
    if dialect.quote and dialect.quote.encode() in block:
        quotes = data == ord(dialect.quote)
        if not _well_quoted(data, np.flatnonzero(quotes), dialect):
            return None
        unquoted = ~np.logical_xor.accumulate(quotes)
        last_lines = last_lines[unquoted[ends]]
        if len(last_lines) < len(ends) and _may_swallow_rows(separators, unquoted, ends):
            return None
        separators &= unquoted
        ends = ends[last_lines]
    starts = np.append(0, ends[:-1] + 1)
    # Counting in single bytes is fastest. A count that wraps round shows in the total.
    counts = np.add.reduceat(separators.view(np.uint8), starts, dtype=np.uint8)
    each, left_over = divmod(int(np.count_nonzero(separators)), len(ends))
    if left_over or (counts != each % 256).any():
        return None
    if not each and np.isin(data[starts], (_LINE_FEED, _RETURN)).any():
        return None
    return _Shape(each + 1, ends, np.append(0, last_lines[:-1] + 1))


def _may_swallow_rows(separators: Mask, unquoted: Mask, ends: NDArray[np.intp]) -> bool:
    """A line that ends inside quotes is as wide as a row, and the next is too, or is empty."""
    least = np.count_nonzero(separators & unquoted) // np.count_nonzero(unquoted[ends])
    is_wide = np.diff(np.flatnonzero(separators).searchsorted(ends), prepend=0) >= least
    next_may_be_row = is_wide[1:] | (np.diff(ends) <= len(b"\r\n"))
    return bool((~unquoted[ends[:-1]] & is_wide[:-1] & next_may_be_row).any())


def _well_quoted(data: NDArray[np.uint8], quotes: NDArray[np.intp], dialect: Dialect) -> bool:
    borders = list(f"{dialect.separator}{dialect.quote}\n".encode())
    # Before the first byte comes, by wrapping round, the block's last line feed.
    return bool(
        len(quotes) % 2 == 0
        and np.isin(data[quotes[0::2] - 1], borders).all()
        and np.isin(data[quotes[1::2] + 1], [*borders, _RETURN]).all()
    )
