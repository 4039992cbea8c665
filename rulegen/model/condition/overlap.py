"""Which rules may match the same record as a given one, found for all of them at once.

It is exact for ranges and categories. With other lists, it errs on the side of an overlap.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import assert_never

import numpy as np

from rulegen.model.condition import (
    Categories,
    Condition,
    Mask,
    NumberSet,
    Range,
    Subnets,
    Suffixes,
    TreeCondition,
    never_holds,
)

_MOST_PAIRS_TRIED = 200


class _Tests:
    """Each rule's condition on one feature, as arrays. A rule without one accepts everything."""

    def __init__(self, rule_count: int) -> None:
        self.missing, self.negated = np.ones((2, rule_count), dtype=bool)
        self.tested, self.inexact = np.zeros((2, rule_count), dtype=bool)
        self.gt, self.le = np.full(rule_count, -np.inf), np.full(rule_count, np.inf)
        self.listed = np.zeros(rule_count, dtype=int)
        self.rules_listing: dict[str, list[int]] = defaultdict(list)
        self.conditions: dict[int, Condition] = {}

    def put(self, position: int, condition: Condition) -> None:
        self.conditions[position], self.missing[position] = condition, condition.missing
        self.tested[position] = True
        self.inexact[position] = not isinstance(condition, TreeCondition)
        self.gt[position], self.le[position] = _extent(condition)
        if isinstance(condition, Categories):
            self.negated[position], self.listed[position] = condition.negated, len(condition.values)
            for value in condition.values:
                self.rules_listing[value].append(position)

    def meeting(self, condition: Condition, among: Mask) -> Mask:
        gt, le = _extent(condition)
        met: Mask = among & (np.maximum(self.gt, gt) < np.minimum(self.le, le))
        if isinstance(condition, Categories):
            met &= self._sharing_a_category(condition)
        unsure = met & (self.inexact if isinstance(condition, TreeCondition) else self.tested)
        for position in unsure.nonzero()[0][:_MOST_PAIRS_TRIED].tolist():
            met[position] = _may_share_a_value(condition, self.conditions[position])
        return met | (among & self.missing) if condition.missing else met

    def _sharing_a_category(self, condition: Categories) -> Mask:
        in_both_lists = np.zeros_like(self.listed)
        for value in condition.values:
            in_both_lists[self.rules_listing[value]] += 1
        if condition.negated:
            return self.negated | (in_both_lists < self.listed)
        return np.where(self.negated, in_both_lists < len(condition.values), in_both_lists > 0)


def _extent(condition: Condition) -> tuple[float, float]:
    """A range around all of its numbers or addresses."""
    match condition:
        case Range():
            return condition.gt, condition.le
        case NumberSet() if not condition.negated:
            low, high = min(condition.values), max(condition.values)
        case Subnets() if not condition.negated:
            low, high = float(condition.spans[0][0]), float(condition.spans[-1][1])
        case Categories() | NumberSet() | Subnets() | Suffixes():
            return -math.inf, math.inf
        case _:
            assert_never(condition)
    return math.nextafter(low, -math.inf), high


def _may_share_a_value(one: Condition, other: Condition) -> bool:
    for listing, rest in ((one, other), (other, one)):
        if isinstance(listing, Categories | NumberSet) and not listing.negated:
            return any(map(rest.holds, listing.values))
    if (
        isinstance(one, Suffixes)
        and isinstance(other, Suffixes)
        and not (one.negated or other.negated)
    ):
        return any(map(one.holds, other.values)) or any(map(other.holds, one.values))
    return True


class Overlaps:
    def __init__(self, conjunctions: Sequence[Sequence[Condition]]) -> None:
        self._possible = np.array([not any(map(never_holds, each)) for each in conjunctions])
        self._tests: dict[str, _Tests] = defaultdict(lambda: _Tests(len(conjunctions)))
        for position, conditions in enumerate(conjunctions):
            for condition in conditions:
                self._tests[condition.feature].put(position, condition)

    def meeting(self, conditions: Sequence[Condition]) -> Mask:
        """The conjunctions that some record may satisfy along with these conditions."""
        mask: Mask = self._possible.copy()
        for condition in conditions:
            mask = self._tests[condition.feature].meeting(condition, mask)
        return mask
