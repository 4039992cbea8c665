"""Cells as text, a column at a time. `rulegen.model.values` defines it, a cell at a time."""

from collections.abc import Collection, Sequence
from datetime import date, timedelta
from typing import Any

import numpy as np
import polars as pl

from rulegen.model.values import (
    MISSING_SPELLINGS,
    PADDING,
    WHOLE_FLOAT_PATTERN,
    cell_text,
)

EXACT_INTEGERS = 2**53
_CHARACTERS_SHOWN = 60


def series_of(values: Sequence[Any]) -> pl.Series:
    """Python values as numbers or booleans if they all are, and otherwise as their text."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds <= {str}:
        return _texts(values)
    if kinds == {bool}:
        return pl.Series(values, dtype=pl.Boolean)
    if kinds == {float} or (kinds <= {int, float} and _fit_doubles(values)):
        return pl.Series(values, dtype=pl.Float64)
    if not kinds <= {str, bool, int, float, list}:
        plain = [_plain(value) for value in values]
        if set(map(type, plain)) != set(map(type, values)):
            return series_of(plain)
    return _texts([None if value is None else cell_text(value) for value in values])


def _texts(values: Sequence[str | None]) -> pl.Series:
    try:
        return pl.Series(values, dtype=pl.String)
    except UnicodeEncodeError:  # half of a surrogate pair, which JSON can spell and UTF-8 cannot
        return _texts([text and text.encode(errors="backslashreplace").decode() for text in values])


def _fit_doubles(values: Sequence[Any]) -> bool:
    """A larger integer, such as an id, keeps its digits as text."""
    return all(type(value) is not int or abs(value) <= EXACT_INTEGERS for value in values)


def _plain(value: Any) -> Any:
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, timedelta):
        return value.total_seconds()
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else value


def as_text(column: pl.Series) -> pl.Series:
    """Each cell as `cell_text` spells it, but null where it is null."""
    dtype = column.dtype
    if dtype == pl.String:
        return column
    if dtype.is_extension():
        return as_text(column.ext.storage())
    if dtype == pl.Duration:
        return as_text(column.dt.total_seconds(fractional=True))
    if dtype in (pl.Date, pl.Datetime):
        column = within_the_calendar(column)
    if dtype.is_float():
        distinct = column.drop_nulls().unique()
        texts = [cell_text(value) for value in distinct.to_list()]
        return column.replace_strict(distinct, texts, default=None, return_dtype=pl.String)
    if dtype.is_nested() or dtype in (pl.Object, pl.Binary):
        return as_text(series_of(column.to_list()))
    return column.cast(pl.String)


def within_the_calendar(times: pl.Series) -> pl.Series:
    """A time outside the years 1 to 9999, as databases write for `never`, becomes missing."""
    if getattr(times.dtype, "time_unit", None) == "ns":  # which cannot reach so far
        return times
    first, last = pl.Series([date.min, date.max]).cast(times.dtype).to_physical()
    fits = times.to_physical().is_between(first, last)
    return times if fits.all() else pl.select(pl.when(fits).then(times)).to_series()


def as_keys(column: pl.Series, missing: Collection[str] = MISSING_SPELLINGS) -> pl.Series:
    """Each cell as `key_text` gives it."""
    text = trimmed(as_text(column.fill_nan(None) if column.dtype.is_float() else column), missing)
    rows = text.str.ends_with(".0").arg_true()
    rows = rows.filter(fully_match(text.gather(rows), WHOLE_FLOAT_PATTERN))
    return text.scatter(rows, text.gather(rows).str.strip_suffix(".0")) if len(rows) else text


def trimmed(text: pl.Series, missing: Collection[str] = MISSING_SPELLINGS) -> pl.Series:
    text = text.str.strip_chars(PADDING)
    return text.set(text.is_in(list(missing)), None)


def fully_match(texts: pl.Series, *patterns: str) -> pl.Series:
    """Which of the texts are, but for their padding, wholly one of the patterns."""
    return texts.str.contains(f"(?i)^[{PADDING}]*(?:{'|'.join(patterns)})[{PADDING}]*$")


def quoted_cell(text: str) -> str:
    text = text.strip(PADDING)
    return repr(text[:_CHARACTERS_SHOWN] + "..." if text[_CHARACTERS_SHOWN:] else text)
