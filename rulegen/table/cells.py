"""What cells mean, a column at a time. `rulegen.model.values` defines it, a cell at a time."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rulegen.model.values import HEX_PATTERN, MISSING_SPELLINGS, PADDING, cell_text
from rulegen.table.chunk import Chunk

_COMMA = r"^[+-]?[0-9]*,[0-9]+([eE][+-]?[0-9]+)?$"
_THOUSANDS = r"^[+-]?[1-9][0-9]{0,2},[0-9]{3}$"
_GROUPED = r"^[+-]?[1-9][0-9]{0,2}((,[0-9]{3})+(\.[0-9]+)?|([ '\u2019\u00a0\u202f][0-9]{3})+([.,][0-9]+)?|(\.[0-9]{3})+,[0-9]+|(\.[0-9]{3}){2})$"
_NO_ROWS = np.empty(0, dtype=np.intp)
_EXACT_INTEGERS = 2**53


def series_of(values: Sequence[Any]) -> pl.Series:
    """Python values as numbers or booleans if they all are, and otherwise as their text."""
    kinds = set(map(type, values)) - {type(None)}
    if any(
        issubclass(kind, np.generic | np.ndarray) and kind is not np.longdouble for kind in kinds
    ):
        return series_of([v.tolist() if hasattr(v, "tolist") else v for v in values])
    if kinds <= {str}:
        return pl.Series(values, dtype=pl.String)
    if kinds == {bool}:
        return pl.Series(values, dtype=pl.Boolean)
    if kinds <= {int, float}:
        numbers = pl.Series(values, dtype=pl.Float64, strict=False)
        exact = (
            numbers.null_count() == values.count(None)
            and not (numbers.abs() >= _EXACT_INTEGERS).any()
        )
        if exact or int not in kinds:
            return numbers
    plain = (v.total_seconds() if isinstance(v, timedelta) else v for v in values)
    return pl.Series([cell_text(value) for value in plain], dtype=pl.String)


def as_text(column: pl.Series) -> pl.Series:
    """Each cell as `cell_text` spells it, but null where it is null."""
    if isinstance(column.dtype, pl.Duration):
        return as_text(column.dt.total_seconds(fractional=True))
    if column.dtype.is_float():
        distinct = column.drop_nulls().unique()
        texts = [cell_text(value) for value in distinct.to_list()]
        return column.replace_strict(distinct, texts, default=None, return_dtype=pl.String)
    if column.dtype.is_nested() or column.dtype == pl.Object:
        return as_text(series_of(column.to_list()))
    if column.dtype == pl.Binary:
        return series_of(
            [v and v.decode(errors="backslashreplace") for v in column.to_list()]
        ).cast(pl.String)
    return column.cast(pl.String)


@dataclass(frozen=True)
class Parsed:
    values: NDArray[np.float64]
    """NaN where the cell is missing or is a word."""
    words: NDArray[np.integer]
    """The rows whose text is neither a number nor a spelling of missing."""


def parse_numbers(
    column: pl.Series, missing: Collection[str] = MISSING_SPELLINGS, decimal_comma: bool = False
) -> Parsed:
    if column.dtype.is_float() or column.dtype.is_integer() or column.dtype == pl.Boolean:
        return Parsed(column.cast(pl.Float64).to_numpy(), _NO_ROWS)
    text = as_text(column).str.strip_chars(PADDING)
    text = text.set(text.is_in(list(missing)), None)
    if decimal_comma:
        text = text.str.replace(",", ".", literal=True)
    numbers = text.cast(pl.Float64, strict=False)
    if numbers.null_count() == text.null_count():
        return Parsed(numbers.to_numpy(), _NO_ROWS)
    digits = text.filter(is_hex := text.str.contains(f"(?i-u)^{HEX_PATTERN}$")).str.slice(2)
    numbers = numbers.scatter(
        is_hex.arg_true(), digits.str.to_integer(base=16, dtype=pl.UInt64).cast(pl.Float64)
    )
    words = (numbers.is_null() & text.is_not_null()).arg_true()
    return Parsed(numbers.to_numpy(), words.to_numpy())


def has_separators(words: pl.Series) -> pl.Series:
    """Which of these are numbers after all, written with a decimal comma or in thousands."""
    return words.str.strip_chars(PADDING).str.contains(f"{_COMMA}|{_GROUPED}")


class NumberReader:
    """Reads a table's number columns, and learns on the way whether it writes decimal commas."""

    def __init__(self, missing: Collection[str], decimal_comma: bool) -> None:
        self.missing = missing
        self.decimal_comma = decimal_comma

    def parse(self, chunk: Chunk, key: str) -> Parsed:
        column, decimal_comma = chunk.columns[key], self.decimal_comma
        parsed = parse_numbers(column, self.missing, decimal_comma)
        if decimal_comma or not len(parsed.words):
            return parsed
        if as_text(column.gather(parsed.words)).str.strip_chars(PADDING).str.contains(_COMMA).any():
            self.decimal_comma = self.decimal_comma or _shows_decimal_commas(chunk)
        return parse_numbers(column, self.missing, True) if self.decimal_comma else parsed


def _shows_decimal_commas(chunk: Chunk) -> bool:
    """More columns have commas that cannot mark thousands than have points, and none has both."""
    with_commas = with_points = 0
    for key, column in chunk.columns.items():
        if key in chunk.header.categorical:
            continue
        text = as_text(column).str.strip_chars(PADDING)
        commas = (text.str.contains(_COMMA) & ~text.str.contains(_THOUSANDS)).any()
        points = text.str.contains(r"^[+-]?[0-9]*\.[0-9]+$").any()
        if commas and points:
            return False
        with_commas, with_points = with_commas + commas, with_points + points
    return with_commas > with_points


def not_a_number(chunk: Chunk, key: str, row: int, way_out: str = "") -> Exception:
    cell = as_text(chunk.columns[key].slice(row, 1)).str.strip_chars(PADDING)
    shown = repr(cell[0] if len(cell[0]) <= 60 else cell[0][:57] + "...")
    if cell.str.contains(_COMMA)[0]:
        problem = (
            f"The comma in {shown} is ambiguous. If it is a decimal comma, pass --decimal-comma; "
            "if it marks thousands, save the numbers without it."
        )
    elif has_separators(cell)[0]:
        problem = f"{shown} has thousands separators. Save the numbers without them."
    else:
        problem = f"{shown} is not a number. Correct it, or leave the cell empty."
    return chunk.error(f"{problem} {way_out}".rstrip(), row, key)
