"""Columns of times as Unix seconds. `rulegen.model.times` defines it, a cell at a time."""

import re
from collections.abc import Collection
from contextlib import suppress

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rulegen.errors import InputError
from rulegen.model import Ranked
from rulegen.model.times import FINER_UNITS, DayOrderError, parse_date
from rulegen.model.values import MISSING_SPELLINGS
from rulegen.table.cells.numbers import Parsed, parse_numbers
from rulegen.table.cells.parsing import as_text, quoted_cell, within_the_calendar
from rulegen.table.cells.ranking import rank_numbers, rank_texts

_AFTER_THE_HOUR = r":[0-5][0-9]:[0-5][0-9](\.[0-9]+)?([^0-9.,:]|$)"
_TICKS = {"ms": 10**3, "us": 10**6, "ns": 10**9}


class TimeReader:
    """Reads one column, and learns on the way whether its dates have the day first."""

    def __init__(
        self, missing: Collection[str] = MISSING_SPELLINGS, day_first: bool | None = None
    ) -> None:
        self._missing, self._day_first = missing, day_first

    def parse(self, column: pl.Series, decimal_comma: bool = False) -> Parsed:
        """Its `words` are the cells that are no time, or that are in doubt."""
        if column.dtype in (pl.Date, pl.Datetime):
            return Parsed(_typed_seconds(within_the_calendar(column)))
        if not column.dtype.is_numeric() and as_text(column).str.contains(":", literal=True).all():
            seconds = np.full(len(column), np.nan)
            rows: NDArray[np.integer] = column.is_not_null().arg_true().to_numpy()
        else:
            numbers = parse_numbers(column, self._missing, decimal_comma)
            seconds, rows = _in_seconds(numbers.values), numbers.words
        if len(rows):
            seconds[rows] = self._dates(as_text(column).gather(rows))
        return Parsed(seconds, rows[np.isnan(seconds[rows])])

    def _dates(self, texts: pl.Series) -> NDArray[np.float64]:
        """With minutes and seconds set aside, a log's dates are few, and each is parsed once."""
        cell, start, rest = pl.col("cell"), pl.col("start"), pl.col("rest")
        parts = texts.to_frame("cell").with_columns(start=cell.str.find(_AFTER_THE_HOUR))
        parts = parts.with_columns(rest=cell.str.slice(start.fill_null(0) + len(":00:")))
        parts = parts.with_columns(zone=rest.str.strip_chars_start("0123456789."))
        hours, minutes, seconds = parts.select(
            (cell.str.head(start) + ":00:00" + pl.col("zone")).fill_null(cell),
            cell.str.slice(start.fill_null(0) + 1, 2).alias("minutes"),
            rest.str.strip_suffix(pl.col("zone")),
        )
        ranked = rank_texts(hours, lambda text: text or None)
        if self._day_first is None and re.match(r"\s*\d\d?[-/]\d", texts[0]):
            self._day_first = _day_order(ranked.levels)
        times = np.append(_parse_each(ranked.levels, self._day_first), np.nan).take(ranked.ranks)
        is_split = parts["start"].is_not_null().to_numpy()
        for part, factor in ((minutes, 60), (seconds, 1)):
            times += np.where(is_split, part.cast(pl.Float64, strict=False).to_numpy() * factor, 0)
        return np.asarray(times)


def _parse_each(texts: Collection[str], day_first: bool | None) -> NDArray[np.float64]:
    seconds = np.full(len(texts), np.nan)
    for position, text in enumerate(texts):
        with suppress(ValueError):
            seconds[position] = parse_date(text, day_first)
    return seconds


def _day_order(texts: Collection[str]) -> bool | None:
    """Whether the day comes first, if more of the dates can be read one way than the other."""
    day, month = (np.isnan(_parse_each(texts, order)).sum() for order in (True, False))
    return None if day == month else bool(day < month)


def _typed_seconds(column: pl.Series) -> NDArray[np.float64]:
    unit = column.dtype.time_unit if isinstance(column.dtype, pl.Datetime) else "ms"
    whole, part = np.divmod(column.dt.epoch(unit).fill_null(0).to_numpy(), _TICKS[unit])
    return np.where(column.is_null().to_numpy(), np.nan, whole + part / _TICKS[unit])


def _in_seconds(numbers: NDArray[np.float64]) -> NDArray[np.float64]:
    seconds = numbers.copy()
    if (numbers >= FINER_UNITS[0][0]).any():
        for low, high, ticks in FINER_UNITS:
            seconds[(low <= numbers) & (numbers < high)] /= ticks
    return seconds


def not_a_time(text: str) -> str:
    problem = "is not a time"
    try:
        parse_date(text)
    except DayOrderError:
        problem = "may have the day or the month first"
    except ValueError:
        pass
    return f"{quoted_cell(text)} {problem}. Write times as 2024-01-31T13:45:00Z, or Unix seconds."


def rank_times(name: str, column: Ranked) -> Ranked:
    """For `--split-time`, which needs only the order: a time of day or a date in doubt may do."""
    if column.levels.dtype != object:
        return column
    texts = pl.Series(column.levels.tolist())
    if texts.str.contains(r"^[0-9]{1,2}:").all():
        texts = "1970-01-01 " + texts
    tried = [TimeReader(day_first=order).parse(texts) for order in (True, False)]
    readings = [rank_numbers(parsed.values) for parsed in tried if not len(parsed.words)]
    if not readings:
        odd = texts[int(min((parsed.words for parsed in tried), key=len)[0])]
        raise InputError(
            f"--split-time needs numbers, or dates such as 2024-01-31 13:45:00, not {odd!r}.",
            column=name,
        )
    times = readings[0]
    if not np.array_equal(times.ranks, readings[-1].ranks):
        raise InputError(
            f"Dates such as {texts[0]!r} may have the day or the month first, and their "
            "order depends on which. Write them as 2024-01-31.",
            column=name,
        )
    ranks = np.append(times.ranks, len(times.levels)).take(column.ranks)
    return Ranked(times.levels, ranks.astype(column.ranks.dtype))
