"""Where and when each row was seen: its capture, its time and its two hosts."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from rulegen.errors import InputError
from rulegen.model import Feature, Numbers, Ranked
from rulegen.model.times import time_text
from rulegen.table.cells.numbers import Parsed
from rulegen.table.cells.times import TimeReader, not_a_time
from rulegen.table.labelling.given import Labelling
from rulegen.table.survey.leaks.addresses import endpoints
from rulegen.table.survey.leaks.clocks import by_preference, is_clock_time
from rulegen.table.survey.roles import SurveyedColumn
from rulegen.table.survey.table import Survey

_EARLIEST_DATE, _LATEST_DATE = 6e8, 1e10
"""Outside these, a time counts from the start of its capture, or is no time at all."""


def captures(labelling: Labelling, runs: Sequence[tuple[str, int]]) -> Ranked:
    """`runs` are each chunk's source and rows."""
    by_run = Ranked.of_categories([labelling.capture_of(source).name for source, _ in runs])
    return Ranked(
        by_run.levels, by_run.ranks.repeat(np.array([size for _, size in runs], dtype=int))
    )


def time_feature(survey: Survey) -> tuple[Feature | None, str]:
    """One in which every cell is a time, since alerts would stop at any other.

    If the table has clocks, but none that will do, the text says why.
    """
    if name := survey.scan.options.time:
        column = survey.named(name, "for --time")
        if problem := _time_problem(column):
            raise InputError(problem, column=name)
        return column.feature, ""
    readable, why = _readable(survey.columns), ""
    for clock in by_preference([c.profile for c in readable.values() if is_clock_time(c.profile)]):
        column = readable[clock.heading.key]
        if column.typed.seconds is not None or not (problem := _time_problem(column)):
            return column.feature, ""
        if not why or clock.heading.added:
            why = f"In {clock.heading.name!r}, {problem}"
    return None, why


def _time_problem(column: SurveyedColumn) -> str:
    odd = _level_times(column).words
    return not_a_time(column.profile.column.levels[odd[0]]) if len(odd) else ""


def host_features(survey: Survey) -> list[Feature | None]:
    """The source and the destination."""
    readable = _readable(column for column in survey.columns if not column.typed.overflowed)
    found = endpoints([column.profile for column in readable.values()])
    return [readable[host.heading.key].feature if host else None for host in found]


def seconds(survey: Survey, time: Feature) -> Numbers:
    column = survey.named(time.name)
    if column.typed.seconds is not None:
        return Numbers(column.typed.seconds[survey.labelled])
    return Numbers(np.append(_level_times(column).values, np.nan).take(column.typed.values.ranks))


def latest_day(survey: Survey, time: Feature | None) -> str | None:
    """Of the rows or, if they have no date, of the files: the same however often they are read."""
    latest = float(np.nanmax(seconds(survey, time).values, initial=0)) if time else 0
    if not _EARLIEST_DATE < latest < _LATEST_DATE:
        paths = (Path(file.name) for file in survey.scan.files)
        latest = max((path.stat().st_mtime for path in paths if path.is_file()), default=0)
    return time_text(latest)[: len("yyyy-mm-dd")] if latest else None


def _level_times(column: SurveyedColumn) -> Parsed:
    levels = column.profile.column.levels
    return TimeReader().parse(pl.Series(levels if column.profile.is_number else levels.tolist()))


def _readable(columns: Iterable[SurveyedColumn]) -> dict[str, SurveyedColumn]:
    return {
        column.profile.heading.key: column
        for column in columns
        if column.profile.distinct and not (column.typed.stray or column.profile.heading.hidden)
    }
