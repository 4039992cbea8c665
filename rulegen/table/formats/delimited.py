"""Text separated by commas, semicolons, tabs, pipes or spaces."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice

from rulegen.table.chunk import Chunk, Wanted
from rulegen.table.formats.dialect import Dialect
from rulegen.table.formats.layout import (
    SAMPLE_ROWS,
    Row,
    filled,
    find_header,
    find_separator,
    is_number,
)
from rulegen.table.formats.records import Records
from rulegen.table.io.lines import Lines
from rulegen.table.options import ReadOptions

_EXCEL_HINT = re.compile(rb'"?sep=([\t;|, ])"?\r?\n')
_ENOUGH_ROWS = 10


def read(lines: Lines, options: ReadOptions, wanted: Wanted) -> Iterator[Chunk]:
    separator = None
    if hint := _EXCEL_HINT.match(lines.peek()):
        separator = hint[1].decode()
        lines.take(hint.end())
    dialect, rows, ends = _sample(lines, separator)
    # From a pipe, a title or a header may be all that has come so far.
    while not _shows_layout(rows) and lines.read_more():
        dialect, rows, ends = _sample(lines, separator)
    start = find_header(rows, options.names, lines.path)
    lines.take(ends[start.first_row])
    titles = [row for row in rows[: max(start.first_row - 1, 0)] if filled(row)]
    return Records(lines, dialect, start.header, wanted, titles).to_the_end()


def _sample(lines: Lines, separator: str | None) -> tuple[Dialect, list[Row], list[int]]:
    """The first rows, and how many bytes come before each and after the last."""
    head = list(islice(io.BytesIO(lines.peek()), SAMPLE_ROWS))
    texts = [lines.decode(line, lines.number + i) for i, line in enumerate(head)]
    if texts and "\0" in texts[0]:
        raise lines.error(
            "This is not a table in a format that rulegen reads. "
            "If it is UTF-16 text, pass --encoding utf-16."
        )
    rows: list[Row] = []
    ends = [0]
    try:
        dialect = Dialect(separator or find_separator(texts))
        reader = dialect.rows(iter(texts), "".join(texts))
        for row in reader:
            rows.append(row)
            ends.append(sum(map(len, head[: reader.line_num])))
    except csv.Error as error:
        raise lines.error("Its lines end in more than one way. Save it again.") from error
    return dialect, rows, ends


def _shows_layout(rows: list[Row]) -> bool:
    if len(rows) >= _ENOUGH_ROWS or any(any(map(is_number, row)) for row in rows[-1:]):
        return True
    return len(rows) > 1 and len(rows[-2]) == filled(rows[-2]) == len(rows[-1]) > 1
