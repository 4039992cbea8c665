"""How a table is laid out, told from its first rows: the separator, any title, and the header."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from rulegen.errors import InputError
from rulegen.model.values import MISSING_SPELLINGS, name_key, parse_number
from rulegen.table.formats.delimited.dialect import Dialect
from rulegen.table.header import Header, check_width
from rulegen.table.labelling.names import USUAL_LABEL_NAMES

Row = Sequence[str]

SAMPLE_ROWS = 100
_ROWS_TO_COMPARE = 20
# The first wins a tie, since a comma may also be a decimal comma.
_SEPARATORS = "\t;|,"
_NAMES_OF_A_CLASS = ("y", "kind", "type", "category", "result", "action", "verdict", "outcome")
_KDD_FEATURES = """
    duration protocol_type service flag src_bytes dst_bytes land wrong_fragment urgent hot
    num_failed_logins logged_in num_compromised root_shell su_attempted num_root
    num_file_creations num_shells num_access_files num_outbound_cmds is_host_login is_guest_login
    count srv_count serror_rate srv_serror_rate rerror_rate srv_rerror_rate same_srv_rate
    diff_srv_rate srv_diff_host_rate dst_host_count dst_host_srv_count dst_host_same_srv_rate
    dst_host_diff_srv_rate dst_host_same_src_port_rate dst_host_srv_diff_host_rate
    dst_host_serror_rate dst_host_srv_serror_rate dst_host_rerror_rate dst_host_srv_rerror_rate
"""
_KDD_NAMES = (*_KDD_FEATURES.split(), "label", "difficulty")


@lru_cache(maxsize=1024)
def is_number(cell: str) -> bool:
    try:
        parse_number(cell.replace(",", "."), missing=())
    except ValueError:
        return False
    return True


def is_word(cell: str) -> bool:
    return cell.strip() not in MISSING_SPELLINGS and not is_number(cell)


def count_filled(row: Row) -> int:
    return len(row) - list(map(str.strip, row)).count("")


def used_width(row: Row) -> int:
    """The row's width, less any empty cells at its end."""
    return next((end for end in range(len(row), 0, -1) if row[end - 1].strip()), 0)


def _usual_width(rows: Sequence[Row]) -> tuple[int, float]:
    """The commonest number of cells in a row, and the share of rows that have it."""
    widths = Counter(len(row) for row in rows if used_width(row))
    # Narrow rows count for less, so that a long preamble does not outvote a short table.
    width = max(widths, key=lambda width: (widths[width] * min(width, 3), width), default=0)
    return width, widths[width] / max(widths.total(), 1)


def find_separator(lines: Sequence[str]) -> str:
    sample = "".join(lines)

    def split_by(separator: str) -> tuple[int, float]:
        if separator not in sample:
            return 1, 0
        width, share = _usual_width(list(Dialect(separator).rows(lines, sample)))
        return width, share if width > 1 else 0

    splits = {separator: split_by(separator) for separator in _SEPARATORS}
    best = max(splits, key=lambda separator: splits[separator][1])
    width, share = splits[best]
    spaced_width, spaced_share = split_by(" ")
    if spaced_share > max(share, 0.5) and spaced_width >= width:
        return " "
    return best if share else ","


@dataclass(frozen=True)
class Start:
    header: Header
    first_row: int
    """The rows before it are the title and the header."""


def find_header(rows: Sequence[Row], names: Sequence[str], path: str) -> Start:
    width, _ = _usual_width(rows)
    check_width(width, path)
    if not width:
        raise InputError("The table is empty.", path=path)
    first, *others = _full_rows(rows, width)
    if others[1:] and _is_title(*(rows[i] for i in (first, *others[:2]))):
        first, *others = others
    below = [rows[i] for i in others[:_ROWS_TO_COMPARE]]
    if _is_surely_header(rows[first], below, names):
        return _under_header(rows, first, names, path)
    # Taking a header of another width as such lets the row that does not fit it be reported.
    wordy = [i for i in range(first) if sum(map(is_word, rows[i])) > max(width / 2, 1)]
    if not names and (wordy or _may_be_header(rows[first], below)):
        return _under_header(rows, wordy[-1] if wordy else first, names, path)
    header = header_for(rows, names, path)
    return Start(header, next((i for i in range(first) if _is_data(rows[i], len(header))), first))


def header_for(rows: Sequence[Row], names: Sequence[str], path: str) -> Header:
    """Of a table that has none of its own."""
    width, _ = _usual_width(rows)
    first_two = [row for row in rows if len(row) == width][:2]
    if len(names) != width and all(used_width(row) < width for row in rows):
        width -= 1  # a trailing separator
    _check_names(names, width, path)
    known = names or max(_kdd_names(row[:width]) for row in first_two)
    return Header.of(known, path) if known else Header.of_width(width, path)


def _kdd_names(row: Row) -> tuple[str, ...]:
    """KDD Cup 99 and NSL-KDD have no header. The label and the difficulty may be absent."""
    words = [position for position, cell in enumerate(row[:41]) if is_word(cell)]
    return _KDD_NAMES[: len(row)] if 41 <= len(row) <= 43 and words == [1, 2, 3] else ()


def _full_rows(rows: Sequence[Row], width: int) -> list[int]:
    """Where the rows of the table's own width are, from the first that is no title."""
    used = max(used_width(row) for row in rows if len(row) == width)
    fitting = [
        i
        for i, row in enumerate(rows)
        if used_width(row) == used or (len(row) == width and used_width(row))
    ]
    # A spreadsheet pads a title with empty cells; pandas writes its index under an empty name.
    most = max(count_filled(rows[i]) for i in fitting)
    first = next(
        i for i in fitting if count_filled(rows[i]) > most / 2 or used_width(rows[i]) == used
    )
    return fitting[fitting.index(first) :]


def _is_title(row: Row, second: Row, third: Row) -> bool:
    """A title may happen to split into as many cells as the header under it."""
    has_label = [not set(map(name_key, r)).isdisjoint(USUAL_LABEL_NAMES) for r in (row, second)]
    has_number = [any(map(is_number, r)) for r in (second, third)]
    return has_label == has_number == [False, True]


def _is_data(row: Row, width: int) -> bool:
    return any(map(is_number, row)) and (len(row) >= width or not is_word(row[0]))


def _under_header(rows: Sequence[Row], position: int, names: Sequence[str], path: str) -> Start:
    header = rows[position]
    width = max(used_width(row[: len(header)]) for row in rows[position:])
    _check_names(names, width, path)
    return Start(Header.of(names or header[:width], path), position + 1)


def _check_names(names: Sequence[str], width: int, path: str) -> None:
    if names and len(names) != width:
        raise InputError(f"--names gives {len(names)} names for {width} columns.", path=path)


def _cells_below(row: Row, below: Sequence[Row]) -> list[tuple[str, list[str]]]:
    """Each of the row's cells with those under it, but for the row's own repeats."""
    others = [other for other in below if other != row]
    return [(cell, [o[i] for o in others if i < len(o)]) for i, cell in enumerate(row)]


def _is_surely_header(row: Row, below: Sequence[Row], names: Sequence[str]) -> bool:
    if names and all(
        name_key(cell) == name_key(name) for cell, name in zip(row, names, strict=False)
    ):
        return True
    columns = _cells_below(row, below)
    words_over_numbers = sum(
        is_word(cell) and sum(map(is_number, under)) > sum(map(is_word, under))
        for cell, under in columns
    )
    names_a_label = any(name_key(c) in USUAL_LABEL_NAMES and c not in under for c, under in columns)
    return words_over_numbers > sum(map(is_number, row)) or names_a_label


def _may_be_header(row: Row, below: Sequence[Row]) -> bool:
    """Words that mostly do not come again below, or columns that are named by numbers."""
    columns = _cells_below(row, below)
    if any(map(is_number, row)):
        return _is_numbered_header(columns)
    return sum(cell in under for cell, under in columns) <= len(row) / 2


def _is_numbered_header(columns: Sequence[tuple[str, list[str]]]) -> bool:
    """0, 1, 2 and so on, as pandas writes; or numbers such as ports, then a label's name."""
    numbers = [cell.strip() for cell, _ in columns if is_number(cell)]
    words = [(cell, under) for cell, under in columns if not is_number(cell)]
    are_names = all(is_word(cell) and cell not in under for cell, under in words)
    if not are_names or len(set(numbers)) < len(numbers):
        return False
    if len(numbers) > 2 and len(columns) > 3 and numbers == list(map(str, range(len(numbers)))):
        return True
    last, under = columns[-1]
    if not (under and last.strip()[0].isalpha() and all(map(str.isdecimal, numbers))):
        return False
    if all(map(is_number, under)) or name_key(last) in _NAMES_OF_A_CLASS:
        return True
    # Else the last cell may be a rare class, unless no number is like those under it.
    return len(numbers) > 1 and all(_stands_out(*pair) for pair in columns if is_number(pair[0]))


def _stands_out(cell: str, under: Sequence[str]) -> bool:
    numbers = [parse_number(other.replace(",", ".")) for other in under if is_number(other)]
    return len(numbers) >= _ROWS_TO_COMPARE / 2 and not min(numbers) <= int(cell) <= max(numbers)
