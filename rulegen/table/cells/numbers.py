"""Columns of numbers, and what their commas and points mean."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rulegen.errors import InputError
from rulegen.model.values import (
    DECIMAL_PATTERN,
    HEX_PATTERN,
    MISSING_SPELLINGS,
    SCALED_PATTERN,
    SCALES,
    has_own_spellings,
)
from rulegen.table.cells.parsing import as_text, fully_match, quoted_cell, trimmed
from rulegen.table.chunk import Chunk

_WITH_POINT = r"[+-]?[0-9]*\.[0-9]+"
_WITH_COMMA = r"[+-]?[0-9]*,[0-9]+(e[+-]?[0-9]+)?"
_COMMA_OF_THOUSANDS = r"[+-]?[1-9][0-9]{0,2},[0-9]{3}"
POINT_OF_THOUSANDS = r"[+-]?[1-9][0-9]{0,2}\.[0-9]{3}"
_UNGROUPED = r"[+-]?[1-9][0-9]{3,}"
_LIST = r"[0-9]+(,[0-9]+){2,}"
_UNDER_ONE = r"[+-]?0,([2-9]|[0-9]{2,})"  # but `0,1` may be a flag that is repeated
NOT_ZERO = r"[+-]?[1-9][0-9]*"
_SURELY_DECIMAL = r"[+-]?(0\.[0-9]*[1-9][0-9]*|[0-9]+\.[0-9]{4,})"
_TSHARK_FIELD = r"frame\.(len|number|time)|ip\.(proto|ttl|len)$|(tcp|udp)\.(src|dst)port$"
_IN_THOUSANDS = (
    r"[+-]?[1-9][0-9]{0,2}("
    r"(,[0-9]{3})+(\.[0-9]+)?|(\.[0-9]{3})+,[0-9]+|(\.[0-9]{3}){2}"
    r"|([ '\u2019\u00a0\u202f][0-9]{3})+([.,][0-9]+)?)"
)
_SCALED = f"(?-i:{SCALED_PATTERN})"


def look_like_numbers(texts: pl.Series) -> pl.Series:
    """Numbers however they are written, even in a way that must be refused."""
    return fully_match(texts, DECIMAL_PATTERN, HEX_PATTERN, _SCALED, _WITH_COMMA, _IN_THOUSANDS)


@dataclass(frozen=True)
class Parsed:
    values: NDArray[np.float64]
    """NaN where the cell is missing or is a word."""
    words: NDArray[np.integer] = field(default_factory=lambda: np.empty(0, dtype=np.intp))
    """The rows whose text is neither a number nor a spelling of missing."""
    has_hex: bool = False


def parse_numbers(
    column: pl.Series, missing: Collection[str] = MISSING_SPELLINGS, decimal_comma: bool = False
) -> Parsed:
    if column.dtype.is_float() or column.dtype.is_integer() or column.dtype == pl.Boolean:
        values = column.cast(pl.Float64).to_numpy()
        if has_own_spellings(missing):  # such as -1
            values = np.where(as_text(column).is_in(list(missing)).fill_null(True), np.nan, values)
        return Parsed(values)
    text = as_text(column)
    numbers = text.cast(pl.Float64, strict=False)
    if numbers.null_count() == text.null_count() and not has_own_spellings(missing):
        return Parsed(numbers.to_numpy())
    text = trimmed(text, missing)
    if decimal_comma:
        text = text.str.replace(",", ".", literal=True)
    numbers = text.cast(pl.Float64, strict=False)
    if numbers.null_count() == text.null_count():
        return Parsed(numbers.to_numpy())
    is_hex = fully_match(text, HEX_PATTERN)
    integers = text.filter(is_hex).str.slice(2).str.to_integer(base=16, dtype=pl.UInt64)
    numbers = numbers.scatter(is_hex.arg_true(), integers.cast(pl.Float64))
    is_scaled = fully_match(text, _SCALED)
    scaled = text.filter(is_scaled).str.replace_many(SCALES).cast(pl.Float64)
    numbers = numbers.scatter(is_scaled.arg_true(), scaled)
    words = (numbers.is_null() & text.is_not_null()).arg_true()
    return Parsed(numbers.to_numpy(), words.to_numpy(), has_hex=len(integers) > 0)


class NumberReader:
    """Reads a table's number columns, and learns on the way what its commas and points mean."""

    def __init__(self, missing: Collection[str], decimal_comma: bool) -> None:
        self._missing = missing
        self.decimal_comma = decimal_comma
        self._with_decimal_points: set[str] = set()

    def parse(self, chunk: Chunk, key: str, whole: bool = False) -> Parsed:
        """`whole` says that training saw only whole numbers, which makes a fraction suspect."""
        column, decimal_comma = chunk.columns[key], self.decimal_comma
        if whole and column.dtype in (pl.String, pl.Enum) and key not in self._with_decimal_points:
            self._check_points(chunk, key)
        parsed = parse_numbers(column, self._missing, decimal_comma)
        if decimal_comma or not len(parsed.words):
            return parsed
        if fully_match(as_text(column.gather(parsed.words)), _WITH_COMMA).any():
            self.decimal_comma = self.decimal_comma or _shows_decimal_commas(chunk)
        return parse_numbers(column, self._missing, True) if self.decimal_comma else parsed

    def _check_points(self, chunk: Chunk, key: str) -> None:
        text = as_text(chunk.columns[key])
        if not text.str.contains(".", literal=True).any():
            return
        may_be_thousands = fully_match(text, POINT_OF_THOUSANDS)
        rows, others = may_be_thousands.arg_true(), map(as_text, chunk.columns.values())
        if (fully_match(text, _WITH_POINT, _UNGROUPED) & ~may_be_thousands).any() or (
            len(rows) and any(fully_match(other, _SURELY_DECIMAL).any() for other in others)
        ):
            self._with_decimal_points.add(key)
        elif len(rows):
            problem = (
                f"The point in {quoted_cell(text[rows[0]])} may mark thousands, since training saw "
                "only whole numbers here. Save the numbers without such points; if it is a decimal "
                "point, remove `whole` from this feature in rules.yaml."
            )
            raise chunk.error(problem, rows[0], key)


def _shows_decimal_commas(chunk: Chunk) -> bool:
    """More columns have decimal commas than have points, and none has both."""
    if any(re.match(_TSHARK_FIELD, heading.key) for heading in chunk.header):
        return False
    with_commas, with_points = set(), {}
    for key in sorted(chunk.columns.keys() - chunk.header.categorical):
        text = as_text(chunk.columns[key])
        if _has_decimal_commas(text):
            with_commas.add(key)
        if fully_match(text, _WITH_POINT).any():
            with_points[key] = text
    if len(with_commas) <= len(with_points) or not with_commas.isdisjoint(with_points):
        return False
    for key, text in with_points.items():
        if len(rows := fully_match(text, POINT_OF_THOUSANDS).arg_true()):
            problem = (
                f"Beside decimal commas, the point in {text[rows[0]]!r} may mark thousands. Save "
                "the numbers without such points; if it is a decimal point, pass --decimal-comma."
            )
            raise chunk.error(problem, rows[0], key)
    return True


def _has_decimal_commas(text: pl.Series) -> bool:
    """Commas that cannot mark thousands, and are not a few lists among whole numbers."""
    with_comma = fully_match(text, _WITH_COMMA)
    if not (with_comma & ~fully_match(text, _COMMA_OF_THOUSANDS)).any():
        return False
    if (with_comma & text.str.contains(r"(?i),0[0-9]|e")).any():  # no list has such an item
        return True
    if (fully_match(text, _LIST) & ~fully_match(text, _IN_THOUSANDS)).any():
        return False
    return (
        fully_match(text, _UNDER_ONE).any() or with_comma.sum() >= fully_match(text, NOT_ZERO).sum()
    )


def not_a_number(chunk: Chunk, key: str, row: int, way_out: str = "") -> InputError:
    cell = as_text(chunk.columns[key].slice(row, 1))
    shown = quoted_cell(cell[0])
    if fully_match(cell, _WITH_COMMA)[0]:
        problem = (
            f"The comma in {shown} is ambiguous. If it is a decimal comma, pass --decimal-comma; "
            "if it marks thousands, save the numbers without it; if the cell lists a repeated "
            "field, keep one value, as tshark does with -E occurrence=f."
        )
    elif fully_match(cell, _IN_THOUSANDS)[0]:
        problem = f"{shown} has thousands separators. Save the numbers without them."
    else:
        problem = f"{shown} is not a number. Correct it, or leave the cell empty."
    return chunk.error(f"{problem} {way_out}".rstrip(), row, key)
