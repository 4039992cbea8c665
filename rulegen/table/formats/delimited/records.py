"""The rows under a header, in any delimited text."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rulegen.model.values import name_key
from rulegen.phrases import counted
from rulegen.table.chunk import Chunk, Wanted
from rulegen.table.formats.delimited.dialect import Dialect
from rulegen.table.formats.delimited.layout import Row, is_number, is_word, used_width
from rulegen.table.formats.delimited.regular import Columns, RegularParser
from rulegen.table.header import Header
from rulegen.table.io.lines import Lines

_CELLS_PER_CHUNK = 1_000_000
_NOTES = ("#", "No matching flows", "No matched flows")  # the last two are nfdump's
_STRAY_QUOTE = (
    "A quote opens here and does not close on this line, and what follows it looks like other "
    "rows. Close the quote, or remove it."
)


class Records:
    """Skips blank lines and comments, marks a ragged row, and follows a new header."""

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

    def of_block(self, block: bytes, first_line: int) -> Iterable[Chunk]:
        if chunk := self.of_regular_block(block, first_line):
            return [chunk]
        return self.of_rows(self._numbered_rows(self._lines.decode(block, first_line), first_line))

    def of_regular_block(self, block: bytes, first_line: int) -> Chunk | None:
        if block.endswith((b"\n\n", b"\n\r\n")):
            block = block.rstrip(b"\r\n") + b"\n"
        parsed = self._regular.parse(block, self._wanted_positions())
        return parsed and self._chunk(parsed[0], first_line + parsed[1])

    def of_rows(self, numbered: Iterable[tuple[int, Row]]) -> Iterator[Chunk]:
        """Even with no rows there is a chunk, which shows the header."""
        rows: dict[int, Row] = {}
        for line, row in numbered:
            is_header = self._is_header(row)
            if rows and (is_header or len(rows) * len(row) > _CELLS_PER_CHUNK):
                yield self._chunk_of_rows(rows)
                rows = {}
            if is_header:
                self._follow(Header.of(row[: used_width(row)], self._lines.path))
            elif self._is_record(row):
                rows[line] = row
        yield self._chunk_of_rows(rows)

    def _wanted_positions(self) -> dict[int, int]:
        wanted = self._wanted(self._header)
        return {i: wanted[h.key] for i, h in enumerate(self._header) if h.key in wanted}

    def _chunk(self, columns: Columns, places: NDArray[np.intp]) -> Chunk:
        by_key = {self._header.headings[i].key: column for i, column in columns.items()}
        return Chunk(self._header, by_key, places, self._lines.path)

    def _chunk_of_rows(self, rows: dict[int, Row]) -> Chunk:
        ragged = {line: self._ragged(row) for line, row in rows.items() if not self._fits(row)}
        rows |= {line: [*rows[line], *[""] * len(self._header)] for line in ragged}
        columns = {
            position: pl.Series([row[position] or None for row in rows.values()], dtype=pl.String)
            for position in self._wanted_positions()
        }
        return replace(self._chunk(columns, np.array(list(rows), dtype=np.intp)), ragged=ragged)

    def _numbered_rows(self, text: str, first_line: int) -> Iterator[tuple[int, Row]]:
        """If the text ends inside a quoted cell, more is read until that row ends."""
        start, own_lines = first_line, list[str]()

        def lines(text: str) -> Iterator[str]:
            while text:
                for line in io.StringIO(text, newline="\n"):
                    own_lines.append(line.removeprefix("\ufeff"))  # which would hide a quote
                    yield own_lines[-1]
                if not own_lines:
                    return
                text = self._lines.take_text()
            raise self._lines.error("A quote opens here and never closes.", start)

        try:
            for row in self._dialect.rows(lines(text), text):
                if len(own_lines) > 1 and self._swallows_rows(row, own_lines):
                    raise self._lines.error(_STRAY_QUOTE, start)
                yield start, row
                start += len(own_lines)
                own_lines.clear()
        except csv.Error as error:
            cause = str(error).partition(" - ")[0]
            problem = _STRAY_QUOTE if own_lines[1:] else f"The row cannot be read: {cause}."
            raise self._lines.error(problem, start) from error

    def _swallows_rows(self, row: Row, lines: Sequence[str]) -> bool:
        """Whether a record of several lines comes of stray quotes, and not of a cell of several."""
        if not (self._fits(row) and self._dialect.closes_its_quotes(lines)):
            return True
        # Two stray quotes can pair up. Then each line between them is a row like the others.
        for position, cell in enumerate(row):
            first, *others = (line.split(self._dialect.separator) for line in cell.split("\n"))
            if others:
                apart = [
                    [*row[:position], *first],
                    *others[:-1],
                    [*others[-1], *row[position + 1 :]],
                ]
                apart = [cells for cells in apart if used_width(cells)]
                if apart[1:] and all(len(cells) == len(row) for cells in apart):
                    return not all(_differ_in_kind(apart[0], cells) for cells in apart[1:])
        return False

    def _is_header(self, row: Row) -> bool:
        """The same names, in any order; or, where a log has rotated, mostly the same."""
        if self._names.isdisjoint(map(name_key, row[:3])):
            return False
        cells = set(map(name_key, row)) - {""}
        known = len(cells & self._names)
        if known == len(self._names):
            return known == len(cells) or len(row) > len(self._header)
        return known > max(2, len(cells) / 2) and not any(map(is_number, row))

    def _fits(self, row: Row) -> bool:
        width = len(self._header.headings)
        return len(row) == width or (len(row) > width and used_width(row) <= width)

    def _is_record(self, row: Row) -> bool:
        if self._titles and list(map(name_key, row)) in self._titles:
            return False
        return self._fits(row) or bool(used_width(row) and not row[0].lstrip().startswith(_NOTES))

    def _ragged(self, row: Row) -> str:
        advice = "Fix or remove the row; a cell that holds the separator needs quotes."
        if self._dialect.separator == " ":
            advice += " If the table is aligned for the eye, export it as CSV instead."
        elif self._header.numbered:
            advice += " If the log mixes kinds of record, pick one, as with --where column_4=KIND."
        width = len(self._header)
        return f"The row has {counted(len(row), 'cell')}, but the table has {width}. {advice}"


def _differ_in_kind(row: Row, other: Row) -> bool:
    """Most of the numbers in one row stand over or under a word in the other."""
    pairs = [pair for pair in zip(row, other, strict=True) if any(map(is_number, pair))]
    return sum(any(map(is_word, pair)) for pair in pairs) > len(pairs) / 2


def sections(lines: Lines, directive: re.Pattern[bytes]) -> Iterator[dict[str, str]]:
    """For a log whose `#` header may come again: the directives in force over each run of rows."""
    directives: dict[str, str] = {}
    while lines.peek():
        while found := directive.match(lines.peek()):
            line = lines.number
            directives[found["name"].decode().lower()] = lines.decode(found["value"], line)
            lines.take(found.end())
        if lines.peek():
            if "fields" not in directives:
                raise lines.error("The log has no #fields line before its rows.", lines.number)
            yield directives


def blocks(lines: Lines, directive: re.Pattern[bytes]) -> Iterator[tuple[bytes, int]]:
    """Up to the next directive, each with its first line."""
    while size := _before(lines.peek(), directive):
        first_line = lines.number
        yield lines.take(size), first_line


def _before(block: bytes, directive: re.Pattern[bytes]) -> int:
    """Finding each `#` is far faster than searching for the pattern."""
    line_end = 0
    while (mark := block.find(b"#", line_end)) != -1:
        line_start = block.rfind(b"\n", 0, mark) + 1
        if directive.match(block, line_start):
            return line_start
        line_end = block.find(b"\n", mark)
    return len(block)
