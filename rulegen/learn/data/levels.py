"""The values that ranks stand for, agreed among parts that each hold only some of the rows.

A number with few enough distinct values keeps them all. Any other keeps those of a sample of the
rows, which has every frequent value, and the least and greatest value in each gap between them. So
a sampled value has a rank to itself and its true neighbours beside it. The sample is drawn from
what rows hold, so no way of cutting up the rows changes it.
"""

from __future__ import annotations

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

MOST_EXACT = 1 << 16
"""Enough for every port."""
SAMPLE_ROWS = 20_000


@dataclass(frozen=True)
class Spectrum:
    """A column's values, ascending, with the rows that have each."""

    levels: NDArray[Any]
    rows: Ints

    @classmethod
    def of(cls, column: Ranked) -> Spectrum:
        rows = column.level_counts()
        return cls(column.levels[rows > 0], rows[rows > 0])

    def __add__(self, other: Spectrum) -> Spectrum:
        levels, at = np.unique(np.concatenate([self.levels, other.levels]), return_inverse=True)
        rows = np.bincount(at, np.concatenate([self.rows, other.rows]), len(levels))
        return Spectrum(levels, rows.astype(np.int64))

    def in_miniature(self) -> Ranked:
        """A short column on these levels, with about the same share of rows at each."""
        running = np.append(self.rows, 1).cumsum()
        ranks = running.searchsorted(np.linspace(1, running[-1], SAMPLE_ROWS))
        return Ranked(self.levels, ranks.astype(np.uint32))


Spectra = Mapping[str, Spectrum]


def spectra(tables: Sequence[Parts[Dataset]], names: Sequence[str], size: int) -> list[Spectrum]:
    """Of each named feature, over all the tables. The first, of `size` rows, is the one sampled."""
    found = dict(reduce(_add_exact, (table.total(_exact, _add_exact) for table in tables)))
    if crowded := [name for name in names if name not in found]:
        sampled = tables[0].total(partial(_sampled, crowded, SAMPLE_ROWS / size), _add)
        add_ends = partial(_add_gap_ends, sampled)
        ends = (table.total(partial(_gap_ends, sampled), add_ends) for table in tables)
        for name, levels in reduce(add_ends, ends).items():
            found[name] = sampled[name] + Spectrum(levels, np.zeros(len(levels), np.int64))
    return [found[name] for name in names]


def on_levels(column: Ranked, levels: NDArray[Any]) -> Ranked:
    """The column on other levels, where a number that they lack counts as the nearest."""
    ranks = levels.searchsorted(column.levels)
    if levels.dtype != object and len(levels):
        ranks = ranks.clip(max=len(levels) - 1)
        below, above = levels[(ranks - 1).clip(min=0)], levels[ranks]
        with np.errstate(invalid="ignore", over="ignore"):
            ranks -= (column.levels - below < above - column.levels) & (ranks > 0)
    new_ranks = np.append(ranks, len(levels)).astype(rank_type(len(levels)))
    return Ranked(levels, new_ranks.take(column.ranks))


def _exact(dataset: Dataset) -> Spectra:
    return _uncrowded(
        {f.name: Spectrum.of(dataset.ranked(f.name)) for f in dataset.schema.features}
    )


def _add_exact(one: Spectra, other: Spectra) -> Spectra:
    return _uncrowded(_add(one, other))


def _uncrowded(found: Spectra) -> Spectra:
    return {
        name: spectrum
        for name, spectrum in found.items()
        if len(spectrum.levels) <= MOST_EXACT or spectrum.levels.dtype == object
    }


def _add(one: Spectra, other: Spectra) -> Spectra:
    return {name: one[name] + other[name] for name in one if name in other}


def _sampled(names: Sequence[str], share: float, dataset: Dataset) -> Spectra:
    chosen = np.flatnonzero(draws(dataset, seed=-1) / 2.0**64 < share)
    return {name: Spectrum.of(dataset.ranked(name).take(chosen)) for name in names}


def _gap_ends(sampled: Spectra, dataset: Dataset) -> dict[str, Floats]:
    return {
        name: _ends(Spectrum.of(dataset.ranked(name)).levels, sample.levels)
        for name, sample in sampled.items()
    }


def _add_gap_ends(
    sampled: Spectra, one: dict[str, Floats], other: dict[str, Floats]
) -> dict[str, Floats]:
    return {name: _ends(np.union1d(one[name], other[name]), sampled[name].levels) for name in one}


def _ends(values: Floats, posts: Floats) -> Floats:
    """Of ascending values, the first and the last in each gap between the posts."""
    values = np.setdiff1d(values, posts, assume_unique=True)
    is_new_gap = np.diff(posts.searchsorted(values), prepend=-1, append=-1) != 0
    return values.compress(is_new_gap[:-1] | is_new_gap[1:])
