"""The rows under a header, in any delimited text."""

import csv
import io
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rulegen.model.values import name_key
from rulegen.phrases import counted
from rulegen.table.chunk import Chunk, Wanted
from rulegen.table.formats.dialect import Dialect
from rulegen.table.formats.layout import Row, extent, is_number
from rulegen.table.formats.regular import Columns, RegularParser
from rulegen.table.header import Header
from rulegen.table.io.lines import Lines

_CELLS_PER_CHUNK = 1_000_000


class Records:
    """Skips blank lines and comments, refuses a ragged row, and follows a new header."""

    def __init__(
        self,
        lines: Lines,
        dialect: Dialect,
        header: Header,
        wanted: Wanted,
        titles: Sequence[Row] = (),
    ) -> None:
        self._lines, self._dialect, self._wanted = lines, dialect, wanted
        self._titles = [list(map(name_key, title)) for title in titles]
        self._use(header)

    def _use(self, header: Header) -> None:
        self._header = header
        self._names = {name_key(heading.spelling) for heading in header} - {""}
        self._regular = RegularParser(self._dialect, header)

    def _follow(self, header: Header) -> None:
        """A header that only comes again, perhaps in another letter case, renames nothing."""
        if [heading.key for heading in header] != [heading.key for heading in self._header]:
            self._use(replace(header, categorical=self._header.categorical))

    def to_the_end(self) -> Iterator[Chunk]:
        # A missing column is then reported before the first row, which may be long in coming.
        yield self._chunk_of_rows([], [])
        while self._lines.peek():
            first_line = self._lines.number
            yield from self.of_block(self._lines.take(), first_line)

    def of_block(self, block: bytes, first_line: int) -> Iterator[Chunk]:
        ends_in_empty_line = block.endswith((b"\n\n", b"\n\r\n"))
        trimmed = block.rstrip(b"\r\n") + b"\n" if ends_in_empty_line else block
        if parsed := self._regular.parse(trimmed, self._wanted_positions()):
            columns, lines_before = parsed
            yield self._chunk(columns, first_line + lines_before)
        elif trimmed != b"\n":
            yield from self._row_by_row(self._lines.decode(block, first_line), first_line)

    def _wanted_positions(self) -> dict[int, int]:
        wanted = self._wanted(self._header)
        return {i: wanted[h.key] for i, h in enumerate(self._header) if h.key in wanted}

    def _chunk(self, columns: Columns, places: NDArray[np.intp]) -> Chunk:
        by_key = {self._header.headings[i].key: column for i, column in columns.items()}
        return Chunk(self._header, by_key, places, self._lines.path)

    def _chunk_of_rows(self, rows: Sequence[Row], places: Sequence[int]) -> Chunk:
        columns = {
            position: pl.Series([row[position] or None for row in rows], dtype=pl.String)
            for position in self._wanted_positions()
        }
        return self._chunk(columns, np.array(places, dtype=np.intp))

    def _row_by_row(self, text: str, first_line: int) -> Iterator[Chunk]:
        rows: list[Row] = []
        places: list[int] = []
        for line, row in self._numbered_rows(text, first_line):
            is_header = self._is_header(row)
            if rows and (is_header or len(rows) * len(row) > _CELLS_PER_CHUNK):
                yield self._chunk_of_rows(rows, places)
                rows, places = [], []
            if is_header:
                self._follow(Header.of(row[: extent(row)], self._lines.path))
            elif self._is_record(row, line):
                rows.append(row)
                places.append(line)
        yield self._chunk_of_rows(rows, places)

    def _numbered_rows(self, text: str, first_line: int) -> Iterator[tuple[int, Row]]:
        """A row that the text ends inside, within quotes, is read on to its own end."""
        row_start = next_line = first_line
        comment = self._dialect.comment

        def lines(text: str) -> Iterator[str]:
            nonlocal row_start, next_line
            while text:
                for line in io.StringIO(text, newline="\n"):
                    if comment and row_start == next_line and line.lstrip().startswith(comment):
                        line = "\n"
                    next_line += 1
                    yield line.removeprefix("\ufeff")  # a joined file's would hide a quote
                if row_start == next_line:
                    return
                text = self._lines.take_text()
            raise self._lines.error("A quote opens here and never closes.", row_start)

        try:
            for row in self._dialect.rows(lines(text), text):
                yield row_start, row
                row_start = next_line
        except csv.Error as error:
            cause = str(error).partition(" - ")[0]
            raise self._lines.error(f"The row cannot be read: {cause}.", row_start) from error

    def _is_header(self, row: Row) -> bool:
        """The same names, in any order; or, where a log has rotated, mostly the same."""
        if self._names.isdisjoint(map(name_key, row[:3])):
            return False
        cells = set(map(name_key, row)) - {""}
        known = len(cells & self._names)
        if known == len(self._names):
            return known == len(cells) or len(row) > len(self._header)
        return known > max(2, len(cells) / 2) and not any(map(is_number, row))

    def _is_record(self, row: Row, line: int) -> bool:
        width = len(self._header)
        if self._titles and list(map(name_key, row)) in self._titles:
            return False
        if len(row) == width or (len(row) > width and extent(row) <= width):
            return True
        if not extent(row) or row[0].lstrip().startswith("#"):
            return False
        raise self._lines.error(
            f"The row has {counted(len(row), 'cell')}, but the table has "
            f"{width}. Fix or remove the row; a cell that holds the separator needs quotes.",
            line,
        )
