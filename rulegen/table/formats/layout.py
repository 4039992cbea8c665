"""How a table is laid out, told from its first rows: the separator, any title, and the header."""

import csv
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from rulegen.errors import InputError
from rulegen.model.values import MISSING_SPELLINGS, name_key, parse_number
from rulegen.table.formats.kdd import kdd_names
from rulegen.table.header import Header, check_width
from rulegen.table.labels import USUAL_LABEL_NAMES

Row = Sequence[str]

SAMPLE_ROWS = 100
# The first wins a tie: a comma may also be a decimal comma.
_SEPARATORS = "\t;|,"


@lru_cache(maxsize=4096)
def is_number(cell: str) -> bool:
    try:
        parse_number(cell.replace(",", "."), missing=())
    except ValueError:
        return False
    return True


def _is_word(cell: str) -> bool:
    return cell.strip() not in MISSING_SPELLINGS and not is_number(cell)


def filled(row: Row) -> int:
    return sum(1 for cell in row if cell.strip())


def usual_width(rows: Sequence[Row]) -> tuple[int, float]:
    """The commonest number of cells in a row, and the share of rows that have it."""
    widths = Counter(len(row) for row in rows if filled(row))
    width = max(widths, key=lambda width: (widths[width] * min(width, 3), width), default=0)
    return width, widths[width] / max(widths.total(), 1)


def find_separator(lines: Sequence[str]) -> str:
    def split_by(separator: str) -> tuple[int, float]:
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        width, share = usual_width(list(islice(rows, SAMPLE_ROWS)))
        return width, share if width > 1 else 0

    splits = {separator: split_by(separator) for separator in _SEPARATORS}
    best = max(splits, key=lambda separator: splits[separator][1])
    (width, share), (spaced_width, spaced_share) = splits[best], split_by(" ")
    if spaced_share > max(share, 0.5) and spaced_width >= width:
        return " "
    return best if share else ","


@dataclass(frozen=True)
class Start:
    header: Header
    first_row: int
    """The rows before it are the title and the header."""


def find_header(rows: Sequence[Row], names: Sequence[str], path: str) -> Start:
    width, _ = usual_width(rows)
    check_width(width, path)
    if not width:
        raise InputError("The table is empty.", path=path)
    fitting = [i for i, row in enumerate(rows) if len(row) == width and filled(row)]
    # A spreadsheet pads a title with empty cells, up to the width of the table.
    used = max(filled(rows[i]) for i in fitting)
    first = next(i for i in fitting if filled(rows[i]) > used / 2 or _is_index_header(rows[i]))
    below = [rows[i] for i in fitting if i > first]
    if _is_header(rows[first], below, names):
        return _named(rows, first, names, path)
    above = [i for i in range(first) if filled(rows[i])]
    # Taking a header of another width as such lets the row that does not fit it be reported.
    headers = [i for i in above if sum(map(_is_word, rows[i])) > max(width / 2, 1)]
    if headers and not names:
        return _named(rows, headers[-1], names, path)
    data = [i for i in above if any(map(is_number, rows[i])) and not _is_word(rows[i][0])]
    if not any(row[-1].strip() for row in [rows[first], *below]) and len(names) != width:
        width -= 1
    known = names or kdd_names(rows[first][:width])
    _check_names(known, width, path)
    header = Header.of(known, path) if known else Header.of_width(width, path)
    return Start(header, min([*data, first]))


def _named(rows: Sequence[Row], position: int, names: Sequence[str], path: str) -> Start:
    spellings = list(rows[position])
    while not any("".join(row[len(spellings) - 1 :][:1]).strip() for row in rows[position:]):
        spellings.pop()  # a trailing separator
    _check_names(names, len(spellings), path)
    return Start(Header.of(names or spellings, path), position + 1)


def _check_names(names: Sequence[str], width: int, path: str) -> None:
    if names and len(names) != width:
        raise InputError(f"--names gives {len(names)} names for {width} columns.", path=path)


def _is_index_header(row: Row) -> bool:
    """pandas writes its index under an empty name."""
    return len(row) == 2 and not row[0].strip()


def _is_header(row: Row, below: Sequence[Row], names: Sequence[str]) -> bool:
    keys = [name_key(cell) for cell in row]
    if names and keys[: len(names)] == [name_key(name) for name in names]:
        return True
    below = [other for other in below if [name_key(cell) for cell in other] != keys]
    columns = list(zip(*below, strict=True)) or [()] * len(row)
    numbers = sum(map(is_number, row))
    words_over_numbers = sum(
        _is_word(cell) and sum(map(is_number, column)) > sum(map(_is_word, column))
        for cell, column in zip(row, columns, strict=True)
    )
    if words_over_numbers > numbers:
        return True
    if names:
        return False
    recurring = [cell in column for cell, column in zip(row, columns, strict=True)]
    if any(key in USUAL_LABEL_NAMES and not r for key, r in zip(keys, recurring, strict=True)):
        return True
    if numbers:
        return len(row) > 3 and keys == [str(position) for position in range(len(row))]
    return sum(recurring) <= len(row) / 2
