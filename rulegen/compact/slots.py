"""A feature's values in a few hundred slots, which the search accepts or rejects whole."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rulegen.model import Condition, Ranked
from rulegen.model.condition import Mask
from rulegen.model.kernel import Floats, Ints

_SLOTS = 256
_EVEN_SHARE = 0.3
_FEWEST_ROWS_TO_GROUP = 3


@dataclass(frozen=True, eq=False)
class Slots:
    """Numbers' slots ascend. The last slot is for missing values, and may have no row."""

    column: Ranked
    of_rank: NDArray[np.uint16]
    examples: Ints
    """For each slot, a rank in it."""

    def __len__(self) -> int:
        return len(self.examples)

    def accepted(self, condition: Condition) -> Mask:
        return self.column.accepted(condition)[self.examples]


def number_slots(column: Ranked, mass: Floats, thresholds: Iterable[float]) -> Slots:
    """Slots of about equal mass, which are also cut at each of `thresholds`."""
    mass_of_rank = np.bincount(column.ranks, mass, len(column.levels) + 1)[:-1]
    present = np.flatnonzero(mass_of_rank)
    group = np.arange(len(present))
    if len(present) > _SLOTS:
        # Part of the mass is spread over the distinct values, or thin tails would get no cuts.
        shares = (1 - _EVEN_SHARE) * mass_of_rank[present] / mass.sum() + _EVEN_SHARE / len(present)
        group = ((shares.cumsum() - shares / 2) * _SLOTS).astype(np.int64)
        group += np.searchsorted(sorted(thresholds), column.levels[present])
    return _grouped(column, present, group)


def category_slots(column: Ranked, labels: Ranked) -> Slots:
    """A slot for each common category. The others share one for each class that they lean to."""
    classes = len(labels.levels)
    known = ~column.is_missing()
    pairs, rows = np.unique(
        column.ranks[known].astype(np.int64) * classes + labels.ranks[known], return_counts=True
    )
    ranks, leaning = np.divmod(pairs, classes)
    commonest_first = np.argsort(-rows, kind="stable")
    present, first = np.unique(ranks[commonest_first], return_index=True)
    leaders = commonest_first[first]
    group = np.where(rows[leaders] >= _FEWEST_ROWS_TO_GROUP, leaning[leaders], classes)
    common = np.argsort(first)[:_SLOTS]
    group[common] = classes + 1 + np.arange(len(common))
    return _grouped(column, present, group)


def _grouped(column: Ranked, present: Ints, group: Ints) -> Slots:
    """Levels that no row has take no part, so held-out rows cannot steer the search."""
    _, first, slot = np.unique(group, return_index=True, return_inverse=True)
    of_rank = np.full(len(column.levels) + 1, len(first), dtype=np.uint16)
    of_rank[present] = slot
    return Slots(column, of_rank, np.append(present[first], len(column.levels)))
