"""Putting the values of a `--split-time` column in order."""

import numpy as np
import polars as pl

from rulegen.errors import InputError
from rulegen.model import Ranked
from rulegen.table.cells.ranking import rank_numbers

_DATES = (
    *("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y"),
    *("%d/%m/%y", "%m/%d/%y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y"),
    *("%d-%b-%y", "%d-%b-%Y", "%d %b %Y", "%b %d %Y", "%b %d, %Y"),
)
_CLOCK = (
    r"(?i)^(?<date>.*?)[ T_]*(?:(?<hour>[0-9]{1,2}):(?<minute>[0-9]{2})"
    r"(?::(?<second>[0-9]{2}(?:\.[0-9]+)?))? ?(?<half>[ap]m)?"
    r" ?(?:Z|UTC|GMT|(?<sign>[+-])(?<zone_hour>[0-9]{2}):?(?<zone_minute>[0-9]{2})?)?)?$"
)


def rank_times(name: str, column: Ranked) -> Ranked:
    """Numbers are in order already; dates and times of day become seconds."""
    if column.levels.dtype != object:
        return column
    parts = pl.Series(column.levels.tolist()).str.extract_groups(_CLOCK).struct.unnest()
    seconds = parts.select(_time_of_day()).to_series()
    readings = [
        rank_numbers((days * 86_400.0 + seconds).to_numpy()) for days in _days(name, parts["date"])
    ]
    if any(not np.array_equal(other.ranks, readings[0].ranks) for other in readings[1:]):
        raise InputError(
            f"Dates such as {parts['date'][0]!r} may have the day or the month first, and their "
            "order depends on which. Write them as 2024-01-31.",
            column=name,
        )
    times = readings[0]
    return Ranked(
        times.levels,
        np.append(times.ranks, len(times.levels)).take(column.ranks).astype(column.ranks.dtype),
    )


def _time_of_day() -> pl.Expr:
    def part(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Float64).fill_null(0)

    half = pl.col("half").str.to_lowercase()
    hour = (
        pl.when(half.is_null())
        .then(part("hour"))
        .otherwise(part("hour") % 12 + 12 * (half == "pm"))
    )
    zone = (part("zone_hour") * 60 + part("zone_minute")) * pl.when(sign="-").then(-1).otherwise(1)
    return (hour * 60 + part("minute") - zone) * 60 + part("second")


def _days(name: str, dates: pl.Series) -> list[pl.Series]:
    """Each way to read all of the dates, as days since 1970."""
    if (dates == "").all():
        return [pl.zeros(len(dates), eager=True)]
    tried = [dates.str.to_date(form, strict=False).cast(pl.Float64) for form in _DATES]
    if readings := [days for days in tried if not days.has_nulls()]:
        return readings
    odd = dates.filter(min(tried, key=pl.Series.null_count).is_null())[0]
    raise InputError(
        f"--split-time needs numbers, or dates such as 2024-01-31 13:45:00, not {odd!r}.",
        column=name,
    )
