"""Delimited records: parsed by Polars where a block is regular, and by `csv` where it is not.

Polars is many times faster, but it pads short rows, overlooks long ones, and knows nothing of
empty lines, comments and repeated headers.
"""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rulegen.model.values import name_key
from rulegen.table import limits
from rulegen.table.chunk import Chunk, Wanted
from rulegen.table.formats.layout import Row, filled
from rulegen.table.header import Header
from rulegen.table.lines import Lines

if TYPE_CHECKING:
    from _csv import Reader

_NEWLINE, _RETURN = b"\n\r"
_ROWS_TO_TRY = 50
_CELLS_PER_CHUNK = 1_000_000

csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_BYTES))


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str | None = '"'
    escape: str | None = None
    comment: str | None = None

    def rows(self, lines: Iterator[str], sample: str) -> "Reader":
        """Padding stays, as part of a name's spelling, unless the sample shows it hides quotes."""
        padded_quote = re.search(f"{re.escape(self.separator)} +{self.quote}", sample)
        return csv.reader(
            lines,
            delimiter=self.separator,
            quotechar=self.quote,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            escapechar=self.escape,
            skipinitialspace=self.separator == " " or bool(padded_quote),
        )


class Records:
    """Reads the rows under a header, and takes a new header if one turns up among them."""

    def __init__(
        self,
        lines: Lines,
        dialect: Dialect,
        header: Header,
        wanted: Wanted,
        titles: Sequence[Row] = (),
    ) -> None:
        self._lines, self._dialect, self._wanted, self._titles = lines, dialect, wanted, titles
        self._with_words: set[int] = set()
        self._use(header)

    def _use(self, header: Header) -> None:
        self._header = header
        self._name_keys = {name_key(heading.spelling) for heading in header} - {""}

    def to_the_end(self) -> Iterator[Chunk]:
        yield self.chunk_of([], [])  # so that even a table with no rows shows its header
        while self._lines.peek():
            first_line = self._lines.number
            yield from self.of_block(self._lines.take(), first_line)

    def of_block(self, block: bytes, first_line: int) -> Iterator[Chunk]:
        ends_empty = block.endswith((b"\n\n", b"\n\r\n"))
        trimmed = block.rstrip(b"\r\n") + b"\n" if ends_empty else block
        if trimmed.isspace() and len(self._header) > 1 and self._dialect.separator != "\t":
            return
        if chunk := self._regular(trimmed, first_line):
            yield chunk
        else:
            yield from self._irregular(block, first_line)

    def _positions(self) -> dict[int, bool]:
        wanted = self._wanted(self._header)
        return {i: wanted[h.key] for i, h in enumerate(self._header) if h.key in wanted}

    def _chunk(self, columns: dict[int, pl.Series], places: range | NDArray[np.integer]) -> Chunk:
        by_key = {self._header.headings[i].key: column for i, column in columns.items()}
        return Chunk(self._header, by_key, places, self._lines.path)

    def chunk_of(self, rows: Sequence[Row], places: Sequence[int]) -> Chunk:
        columns = {
            i: pl.Series([row[i] for row in rows], dtype=pl.String) for i in self._positions()
        }
        return self._chunk(columns, np.array(places, dtype=np.int64))

    def _regular(self, block: bytes, first_line: int) -> Chunk | None:
        shape = _shape(block, self._dialect)
        if shape is None or shape.width < len(self._header):
            return None
        wanted = self._positions()
        surplus = range(len(self._header), shape.width)
        needs_text = dict.fromkeys(surplus, True) | (wanted or {0: True})
        try:
            columns = self._parse(block, shape, needs_text)
        except pl.exceptions.PolarsError:
            return None
        if any((columns[i].str.strip_chars() != "").any() for i in surplus):
            return None
        if len(next(iter(columns.values()))) != len(shape.lines) or self._may_hold_header(columns):
            return None
        return self._chunk({i: columns[i] for i in wanted}, shape.lines + first_line)

    def _parse(
        self, block: bytes, shape: "_Shape", needs_text: dict[int, bool]
    ) -> dict[int, pl.Series]:
        def read(lines: bytes, numbers: set[int]) -> dict[int, pl.Series]:
            frame = pl.read_csv(
                lines,
                has_header=False,
                separator=self._dialect.separator,
                quote_char=self._dialect.quote,
                schema={
                    str(i): pl.Float64 if i in numbers else pl.String for i in range(shape.width)
                },
                columns=sorted(needs_text),
            )
            return {int(column.name): column for column in frame}

        def note_words(columns: dict[int, pl.Series]) -> dict[int, pl.Series]:
            tried = pl.DataFrame([columns[i] for i in maybe_numbers - self._with_words])
            failed = tried.cast(pl.Float64, strict=False).null_count() != tried.null_count()
            self._with_words.update(int(column.name) for column in failed if column[0])
            return columns

        maybe_numbers = {i for i, text in needs_text.items() if not text}
        # Polars would skip a tab before a number, which is not padding.
        if len(shape.lines) <= _ROWS_TO_TRY or (self._dialect.separator != "\t" and b"\t" in block):
            return read(block, set())
        note_words(read(block[: shape.ends[_ROWS_TO_TRY] + 1], set()))
        try:
            return read(block, maybe_numbers - self._with_words)
        except pl.exceptions.ComputeError:
            return note_words(read(block, set()))

    def _may_hold_header(self, columns: dict[int, pl.Series]) -> bool:
        if any(column.dtype != pl.String for column in columns.values()):
            return False  # a name would not have parsed as a number
        cells = columns[min(columns)].unique().drop_nulls().str.replace("\ufeff", "")
        names = [heading.spelling.strip().lower() for heading in self._header]
        return cells.str.strip_chars().str.to_lowercase().is_in(names).any()

    def _irregular(self, block: bytes, first_line: int) -> Iterator[Chunk]:
        rows: list[Row] = []
        places: list[int] = []
        for line, row in self._rows(self._lines.decode(block, first_line), first_line):
            is_header = self._is_header(row)
            if rows and (is_header or len(rows) * len(row) > _CELLS_PER_CHUNK):
                yield self.chunk_of(rows, places)
                rows, places = [], []
            if is_header:
                self._change_header(row)
            elif self._is_record(row, line):
                rows.append(row)
                places.append(line)
        yield self.chunk_of(rows, places)

    def _rows(self, text: str, first_line: int) -> Iterator[tuple[int, list[str]]]:
        """Each row with its line. A row that the block ends inside is read on to its own end."""
        start = line = first_line

        def lines() -> Iterator[str]:
            nonlocal start, line
            block = text
            while block:
                for piece in io.StringIO(block, newline="\n"):
                    line += 1
                    comment = self._dialect.comment
                    if comment and start == line - 1 and piece.lstrip().startswith(comment):
                        start = line
                    else:
                        yield piece
                if start == line:
                    return
                block = self._lines.take_text()
            raise self._lines.error("A quote opens here and never closes.", start)

        try:
            for row in self._dialect.rows(lines(), text):
                yield start, row
                start = line
        except csv.Error as error:
            problem = str(error).partition(" - ")[0]
            raise self._lines.error(f"The row cannot be read: {problem}.", start) from error

    def _is_header(self, row: Row) -> bool:
        if not any(name_key(cell) in self._name_keys for cell in row[:3]):
            return False
        known = self._name_keys.intersection(map(name_key, row))
        return len(known) > max(len(self._name_keys), filled(row)) / 2

    def _change_header(self, row: Row) -> None:
        last = max(position for position, cell in enumerate(row) if cell.strip())
        if [name_key(c) for c in row[: len(self._header)]] != [
            name_key(h.spelling) for h in self._header
        ] or last >= len(self._header):
            header = Header.of(row[: last + 1], self._lines.path)
            self._use(replace(header, categorical=self._header.categorical))
            self._with_words.clear()

    def _is_record(self, row: Row, line: int) -> bool:
        width = len(self._header)
        if row in self._titles:
            return False
        if len(row) == width or (len(row) > width and not filled(row[width:])):
            return True
        if not filled(row) or row[0].lstrip().startswith("#"):
            return False
        raise self._lines.error(
            f"The row has {len(row)} cells, but the table has {width} columns. "
            "Mend or remove the row; a cell that holds the separator needs quotes.",
            line,
        )


@dataclass(frozen=True)
class _Shape:
    width: int
    ends: NDArray[np.intp]
    """Where each record ends."""
    lines: NDArray[np.intp]
    """How many lines come before each record."""


def _shape(block: bytes, dialect: Dialect) -> _Shape | None:
    """None unless every record has the same width and is quoted by the book."""
    special = [dialect.escape, dialect.comment, "  " if dialect.separator == " " else None]
    if any(text and text.encode() in block for text in special):
        return None
    data = np.frombuffer(block, np.uint8)
    separators = data == ord(dialect.separator)
    ends = np.flatnonzero(data == _NEWLINE)
    last_lines = np.arange(len(ends))
    if dialect.quote and dialect.quote.encode() in block:
        quotes = data == ord(dialect.quote)
        if not _well_quoted(data, np.flatnonzero(quotes), dialect):
            return None
        outside = ~np.logical_xor.accumulate(quotes)
        separators &= outside
        last_lines = last_lines[outside[ends]]
        ends = ends[last_lines]
    starts = np.append(0, ends[:-1] + 1)
    # Counting in bytes is fastest. A count that wraps round shows in the total.
    counts = np.add.reduceat(separators.view(np.uint8), starts, dtype=np.uint8)
    each, surplus = divmod(np.count_nonzero(separators), len(ends))
    if surplus or (counts != each % 256).any():
        return None
    if not each and np.isin(data[starts], (_NEWLINE, _RETURN)).any():
        return None
    return _Shape(int(each) + 1, ends, np.append(0, last_lines[:-1] + 1))


def _well_quoted(data: NDArray[np.uint8], quotes: NDArray[np.intp], dialect: Dialect) -> bool:
    borders = list(f"{dialect.separator}{dialect.quote}\n".encode())
    # Before the first byte comes, by wrapping round, the block's last line feed.
    return bool(
        len(quotes) % 2 == 0
        and np.isin(data[quotes[0::2] - 1], borders).all()
        and np.isin(data[quotes[1::2] + 1], [*borders, _RETURN]).all()
    )
