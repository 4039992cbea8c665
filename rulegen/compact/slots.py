"""A feature's values in a few hundred slots, which the search accepts or rejects whole."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulegen.model import Condition, Ranked
from rulegen.model.condition import Mask
from rulegen.numerics.kernel import Floats, Ints

_SLOTS = 256
_EVEN_SHARE = 0.3
_HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)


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


def number_slots(column: Ranked, mass: Floats, known: Iterable[Condition]) -> Slots:
    """Slots of about equal mass, which are also cut wherever a known condition has a bound."""
    mass_of_rank = np.bincount(column.ranks, mass, len(column.levels) + 1)[:-1]
    present = np.flatnonzero(mass_of_rank)
    group = np.arange(len(present))
    if len(present) > _SLOTS:
        # Part of the mass is spread over the distinct values, or thin tails would get no cuts.
        shares = (1 - _EVEN_SHARE) * mass_of_rank[present] / mass.sum() + _EVEN_SHARE / len(present)
        group = ((shares.cumsum() - shares / 2) * _SLOTS).astype(np.int64)
        bounds = {bound for condition in known for bound in condition.tests.values()}
        group += np.searchsorted(sorted(bounds), column.levels[present])
    return _grouped(column, present, group)


def category_slots(column: Ranked, known: Iterable[Condition]) -> Slots:
    """A slot for each common category. Rare ones share, unless a known condition splits them."""
    present, rows = np.unique(column.ranks[~column.is_missing()], return_counts=True)
    answers = np.zeros(len(present), dtype=np.uint64)
    for condition in known:
        answers = answers * _HASH_FACTOR + column.accepted(condition)[present]
    _, alike, members = np.unique(answers, return_inverse=True, return_counts=True)
    shared = _SLOTS + _places(members)[alike].clip(max=_SLOTS)
    return _grouped(column, present, np.where(_places(rows) < _SLOTS, _places(rows), shared))


def _places(counts: Ints) -> Ints:
    """0 for the largest count, 1 for the next, and so on."""
    return np.argsort(-counts, kind="stable").argsort()


def _grouped(column: Ranked, present: NDArray[Any], group: Ints) -> Slots:
    """Levels that no row has take no part, so held-out rows cannot steer the search."""
    _, first, slot = np.unique(group, return_index=True, return_inverse=True)
    of_rank = np.full(len(column.levels) + 1, len(first), dtype=np.uint16)
    of_rank[present] = slot
    return Slots(column, of_rank, np.append(present[first].astype(np.int64), len(column.levels)))
