"""The values that ranks stand for, agreed among parts that each hold only some of the rows.

A number with few enough distinct values keeps them all. Any other keeps those of a sample of the
rows, which has every frequent value, and the least and greatest value in each gap between them. So
a sampled value has a rank to itself and its true neighbours beside it. The sample is drawn from
what rows hold, so no way of cutting up the rows changes it.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulegen.model import Dataset, Ranked
from rulegen.model.dataset import rank_type
from rulegen.model.parts import Parts
from rulegen.numerics.hashing import draws
from rulegen.numerics.kernel import Floats, Ints
from rulegen.numerics.threads import OnePart

MOST_EXACT = 1 << 16
"""Enough for every port."""
SAMPLE_ROWS = 20_000


@dataclass(frozen=True)
class LevelCounts:
    """A column's values, ascending, with the rows that have each."""

    levels: NDArray[Any]
    rows: Ints

    @classmethod
    def of(cls, column: Ranked) -> LevelCounts:
        rows = column.level_counts()
        return cls(column.levels[rows > 0], rows[rows > 0])

    def __add__(self, other: LevelCounts) -> LevelCounts:
        levels, at = np.unique(np.concatenate([self.levels, other.levels]), return_inverse=True)
        rows = np.bincount(at, np.concatenate([self.rows, other.rows]), len(levels))
        return LevelCounts(levels, rows.astype(np.int64))

    def quantiles(self) -> Ranked:
        """A short column on these levels, with about the same share of rows at each."""
        running = np.append(self.rows, 1).cumsum()
        ranks = running.searchsorted(np.linspace(1, running[-1], SAMPLE_ROWS))
        return Ranked(self.levels, ranks.astype(np.uint32))


ByFeature = Mapping[str, LevelCounts]


def common_levels(tables: Sequence[Parts[Dataset]], names: list[str], size: int) -> list[Ranked]:
    """For each feature, a column on the levels of all the tables, distributed like their rows.

    The first table, of `size` rows, is the one that is sampled.
    """
    first = tables[0]
    if isinstance(first, OnePart) and len(tables) == 1:
        return list(map(first.part.ranked, names))
    most = math.inf if isinstance(first, OnePart) else MOST_EXACT
    add = partial(_add_exact, most)
    found = dict(reduce(add, (table.total(partial(_exact, most), add) for table in tables)))
    if too_many := [name for name in names if name not in found]:
        sampled = first.total(partial(_sampled, too_many, SAMPLE_ROWS / size), _add)
        add_ends = partial(_add_gap_ends, sampled)
        ends = (table.total(partial(_gap_ends, sampled), add_ends) for table in tables)
        for name, levels in reduce(add_ends, ends).items():
            found[name] = sampled[name] + LevelCounts(levels, np.zeros(len(levels), np.int64))
    return [found[name].quantiles() for name in names]


def on_levels(column: Ranked, levels: NDArray[Any]) -> Ranked:
    """The column on other levels, where a number that they lack counts as the nearest."""
    if column.levels is levels:
        return column
    ranks = levels.searchsorted(column.levels)
    if levels.dtype != object and len(levels):
        ranks = ranks.clip(max=len(levels) - 1)
        below, above = levels[(ranks - 1).clip(min=0)], levels[ranks]
        with np.errstate(invalid="ignore", over="ignore"):
            ranks -= (column.levels - below < above - column.levels) & (ranks > 0)
    new_ranks = np.append(ranks, len(levels)).astype(rank_type(len(levels)))
    return Ranked(levels, new_ranks.take(column.ranks))


def _exact(most: float, dataset: Dataset) -> ByFeature:
    return _within(
        most, {name: LevelCounts.of(dataset.ranked(name)) for name in dataset.schema.by_name}
    )


def _add_exact(most: float, one: ByFeature, other: ByFeature) -> ByFeature:
    return _within(most, _add(one, other))


def _within(most: float, found: ByFeature) -> ByFeature:
    """Without the numbers that have more distinct values than that."""
    return {
        n: own for n, own in found.items() if len(own.levels) <= most or own.levels.dtype == object
    }


def _add(one: ByFeature, other: ByFeature) -> ByFeature:
    return {name: one[name] + other[name] for name in one if name in other}


def _sampled(names: Sequence[str], share: float, dataset: Dataset) -> ByFeature:
    chosen = np.flatnonzero(draws(dataset, seed=-1) / 2.0**64 < share)
    return {name: LevelCounts.of(dataset.ranked(name).take(chosen)) for name in names}


def _gap_ends(sampled: ByFeature, dataset: Dataset) -> dict[str, Floats]:
    return {
        name: _ends(LevelCounts.of(dataset.ranked(name)).levels, sample.levels)
        for name, sample in sampled.items()
    }


def _add_gap_ends(
    sampled: ByFeature, one: dict[str, Floats], other: dict[str, Floats]
) -> dict[str, Floats]:
    return {name: _ends(np.union1d(one[name], other[name]), sampled[name].levels) for name in one}


def _ends(values: Floats, sampled: Floats) -> Floats:
    """Of ascending values, the first and the last in each gap between the sampled."""
    values = np.setdiff1d(values, sampled, assume_unique=True)
    is_new_gap = np.diff(sampled.searchsorted(values), prepend=-1, append=-1) != 0
    return values.compress(is_new_gap[:-1] | is_new_gap[1:])
