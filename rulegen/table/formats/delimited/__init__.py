"""Text separated by commas, semicolons, tabs, pipes or spaces."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice

from rulegen.model.values import name_key
from rulegen.table.chunk import Chunk, Wanted
from rulegen.table.formats.delimited.dialect import Dialect
from rulegen.table.formats.delimited.layout import (
    SAMPLE_ROWS,
    Row,
    Start,
    count_filled,
    find_header,
    find_separator,
    header_for,
    is_number,
)
from rulegen.table.formats.delimited.records import Records
from rulegen.table.header import Header
from rulegen.table.io.lines import Lines
from rulegen.table.options import ReadOptions
from rulegen.table.where import parse_tests

_EXCEL_HINT = re.compile(rb'"?sep=([\t;|, ])"?\r?\n')
_NFDUMP_REPORT = re.compile(rb"(.*\n){0,4}?Date (first seen|flow start)  +(?!.*[,;|\t])")
_SUMMARY = re.compile(rb"Summary\r?\n(flows,bytes,|\Z)")
_WHOLE_SUMMARY = re.compile(rb"Summary\r?\nflows,bytes,.*\n[0-9].*\n")
_ENOUGH_ROWS = 10
_ROWS_TO_SEARCH = 5000


def read(lines: Lines, options: ReadOptions, wanted: Wanted) -> Iterator[Chunk]:
    if _NFDUMP_REPORT.match(lines.peek()):
        raise lines.error(
            "This is nfdump's aligned report, whose columns cannot be told apart for sure. "
            "Export the flows with `nfdump -o csv`."
        )
    separator = None
    if hint := _EXCEL_HINT.match(lines.peek()):
        separator = hint[1].decode()
        lines.take(hint.end())
    dialect, rows, ends = _sample(lines, separator)
    # From a pipe, a title or a header may be all that has come so far.
    while not _shows_layout(rows) and lines.read_more():
        dialect, rows, ends = _sample(lines, separator)
    if header := _header_of_picked_rows(lines, dialect, options):
        start = Start(header, 0)
    else:
        start = find_header(rows, options.names, lines.path)
    lines.take(ends[start.first_row])
    titles = [row for row in rows[: max(start.first_row - 1, 0)] if count_filled(row)]
    records = Records(lines, dialect, start.header, wanted, titles)
    # A missing column is then reported before the first row, which may be long in coming.
    yield from records.of_rows([])
    has_summaries = False
    while lines.peek():
        first_line = lines.number
        if _SUMMARY.match(lines.peek()):
            while lines.peek().count(b"\n", 0, 999) < 3 and lines.read_more():
                pass
            if summary := _WHOLE_SUMMARY.match(lines.peek()):
                has_summaries = bool(lines.take(summary.end()))
                continue
        if not has_summaries and (chunk := records.of_regular_block(lines.peek(), first_line)):
            lines.take()
            yield chunk
        else:
            yield from records.of_block(lines.take(_before_summary(lines.peek())), first_line)


def _before_summary(block: bytes) -> int:
    """nfdump ends its CSV with three lines of totals."""
    mark = block.find(b"\nSummary") + 1
    return mark if mark and _SUMMARY.match(block, mark) else len(block)


def _header_of_picked_rows(lines: Lines, dialect: Dialect, options: ReadOptions) -> Header | None:
    """A log with no header may mix kinds of record, and then `--where` says whose width counts."""
    tests = parse_tests(options.where or options.policy_where)
    named = {name_key(name): position for position, name in enumerate(options.names)}
    for test in tests:
        if number := re.fullmatch(r"column_([1-9][0-9]*)", name_key(test.name)):
            named.setdefault(number[0], int(number[1]) - 1)
    at = {named[key]: test for test in tests if (key := name_key(test.name)) in named}
    while at:
        head = islice(io.BytesIO(lines.peek()), _ROWS_TO_SEARCH)
        texts = [line.decode(errors="replace") for line in head]
        try:
            rows = [row for row in dialect.rows(texts, "".join(texts)) if len(row) > max(at)]
        except csv.Error:
            break
        picked = [row for row in rows if all(test.holds(row[i]) for i, test in at.items())]
        if any(map(count_filled, picked)):
            is_mixed = len(set(map(len, rows))) > 1
            return header_for(picked, options.names, lines.path) if is_mixed else None
        if len(texts) == _ROWS_TO_SEARCH or not lines.read_more():
            break
    return None


def _sample(lines: Lines, separator: str | None) -> tuple[Dialect, list[Row], list[int]]:
    """The first rows, and how many bytes come before each and after the last."""
    sample = b"".join(islice(io.BytesIO(lines.peek()), SAMPLE_ROWS))
    head = list(io.BytesIO(sample[: _before_summary(sample)]))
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
    return len(rows) > 1 and len(rows[-2]) == count_filled(rows[-2]) == len(rows[-1]) > 1
