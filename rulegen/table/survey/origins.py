"""Where and when each row was seen: its capture, its time and its two hosts."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from rulegen.errors import InputError
from rulegen.model import Feature, Numbers, Ranked
from rulegen.model.condition import Mask
from rulegen.table.cells.parsing import Parsed
from rulegen.table.cells.times import TimeReader, not_a_time
from rulegen.table.labelling.given import Labelling
from rulegen.table.survey.leaks.addresses import endpoints
from rulegen.table.survey.leaks.clocks import by_preference, is_clock_time
from rulegen.table.survey.roles import SurveyedColumn
from rulegen.table.survey.table import Survey


def captures(labelling: Labelling, runs: Sequence[tuple[str, int]]) -> Ranked:
    """`runs` are each chunk's source and rows."""
    by_run = Ranked.of_categories([labelling.capture_of(source).name for source, _ in runs])
    return Ranked(
        by_run.levels, by_run.ranks.repeat(np.array([size for _, size in runs], dtype=int))
    )


def time_feature(survey: Survey) -> Feature | None:
    """One in which every cell is a time, since alerts would stop at any other."""
    if name := survey.scan.options.time:
        column = survey.named(name, "for --time")
        if len(odd := _level_times(column).words):
            raise InputError(not_a_time(column.profile.column.levels[odd[0]]), column=name)
        return column.feature
    readable = _readable(survey)
    for clock in by_preference([c.profile for c in readable.values() if is_clock_time(c.profile)]):
        column = readable[clock.heading.key]
        if column.typed.seconds is not None or not len(_level_times(column).words):
            return column.feature
    return None


def host_features(survey: Survey) -> list[Feature | None]:
    """The source and the destination."""
    readable = _readable(survey)
    found = endpoints([column.profile for column in readable.values()])
    return [readable[host.heading.key].feature if host else None for host in found]


def seconds(column: SurveyedColumn, labelled: Mask) -> Numbers:
    if column.typed.seconds is not None:
        return Numbers(column.typed.seconds[labelled])
    return Numbers(np.append(_level_times(column).values, np.nan).take(column.typed.values.ranks))


def _level_times(column: SurveyedColumn) -> Parsed:
    levels = column.profile.column.levels
    return TimeReader().parse(pl.Series(levels if column.profile.is_number else levels.tolist()))


def _readable(survey: Survey) -> dict[str, SurveyedColumn]:
    return {
        column.profile.heading.key: column
        for column in survey.columns
        if column.profile.distinct and not (column.typed.stray or column.profile.heading.hidden)
        if not column.typed.overflowed or column.typed.seconds is not None
    }
