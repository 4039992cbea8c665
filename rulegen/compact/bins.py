"""A feature's values in a few hundred bins, which the search accepts or rejects whole."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulegen.model import Condition, Ranked
from rulegen.model.condition import Mask
from rulegen.numerics.kernel import Floats, Ints

_BINS = 256
_EVEN_SHARE = 0.3
_HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class Bins:
    """Numbers' bins ascend. The last bin is for missing values, and may have no row."""

    column: Ranked
    of_rank: NDArray[np.uint16]
    examples: Ints
    """For each bin, a rank in it."""
    sizes: Ints
    """How many values each bin has."""

    def __len__(self) -> int:
        return len(self.examples)

    def accepted(self, condition: Condition) -> Mask:
        return self.column.accepted(condition)[self.examples]


def number_bins(column: Ranked, mass: Floats, known: Iterable[Condition]) -> Bins:
    """Bins of about equal mass, which are also cut wherever a known condition has a bound."""
    mass_of_rank = np.bincount(column.ranks, mass, len(column.levels) + 1)[:-1]
    present = np.flatnonzero(mass_of_rank)
    group = np.arange(len(present))
    if len(present) > _BINS:
        # Part of the mass is spread over the distinct values, or thin tails would get no cuts.
        shares = (1 - _EVEN_SHARE) * mass_of_rank[present] / mass.sum() + _EVEN_SHARE / len(present)
        group = ((shares.cumsum() - shares / 2) * _BINS).astype(np.int64)
        bounds = {bound for condition in known for bound in condition.tests.values()}
        group += np.searchsorted(sorted(bounds), column.levels[present])
    return _grouped(column, present, group)


def category_bins(column: Ranked, known: Iterable[Condition]) -> Bins:
    """A bin for each common category. Rare ones share, unless a known condition splits them."""
    present, rows = np.unique(column.ranks[~column.is_missing()], return_counts=True)
    answers = np.zeros(len(present), dtype=np.uint64)
    for condition in known:
        answers = answers * _HASH_FACTOR + column.accepted(condition)[present]
    _, alike, members = np.unique(answers, return_inverse=True, return_counts=True)
    shared = _BINS + _places(members)[alike].clip(max=_BINS)
    return _grouped(column, present, np.where(_places(rows) < _BINS, _places(rows), shared))


def _places(counts: Ints) -> Ints:
    """0 for the largest count, 1 for the next, and so on."""
    return np.argsort(-counts, kind="stable").argsort()


def _grouped(column: Ranked, present: NDArray[Any], group: Ints) -> Bins:
    """Levels that no row has take no part, so held-out rows cannot steer the search."""
    _, first, bin_, sizes = np.unique(
        group, return_index=True, return_inverse=True, return_counts=True
    )
    of_rank = np.full(len(column.levels) + 1, len(first), dtype=np.uint16)
    of_rank[present] = bin_
    return Bins(
        column,
        of_rank,
        np.append(present[first].astype(np.int64), len(column.levels)),
        np.append(sizes, 0),
    )
