"""Which rules may match the same record as a given one, found for all of them at once.

It is exact for ranges and categories. Other lists are taken to meet any value.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from rulegen.model.condition import Categories, Condition, Mask, Range, never_holds


class _Tests:
    """Each rule's condition on one feature, as arrays. A rule without one accepts everything."""

    def __init__(self, rule_count: int) -> None:
        self.missing, self.negated = np.ones((2, rule_count), dtype=bool)
        self.gt, self.le = np.full(rule_count, -np.inf), np.full(rule_count, np.inf)
        self.listed = np.zeros(rule_count, dtype=int)
        self.rules_listing: dict[str, list[int]] = defaultdict(list)

    def put(self, position: int, condition: Condition) -> None:
        self.missing[position] = condition.missing
        if isinstance(condition, Range):
            self.gt[position], self.le[position] = condition.gt, condition.le
        elif isinstance(condition, Categories):
            self.negated[position], self.listed[position] = condition.negated, len(condition.values)
            for value in condition.values:
                self.rules_listing[value].append(position)

    def meeting(self, condition: Condition) -> Mask:
        if isinstance(condition, Range):
            by_value = np.maximum(self.gt, condition.gt) < np.minimum(self.le, condition.le)
        elif isinstance(condition, Categories):
            by_value = self._sharing_a_category(condition)
        else:
            by_value = (self.gt < self.le) & (self.negated | (self.listed > 0))
        met: Mask = by_value | (self.missing & condition.missing)
        return met

    def _sharing_a_category(self, condition: Categories) -> Mask:
        in_both_lists = np.zeros_like(self.listed)
        for value in condition.values:
            in_both_lists[self.rules_listing[value]] += 1
        if condition.negated:
            return self.negated | (in_both_lists < self.listed)
        return np.where(self.negated, in_both_lists < len(condition.values), in_both_lists > 0)


class Overlaps:
    def __init__(self, conjunctions: Sequence[Sequence[Condition]]) -> None:
        self._possible = np.array([not any(map(never_holds, each)) for each in conjunctions])
        self._tests: dict[str, _Tests] = defaultdict(lambda: _Tests(len(conjunctions)))
        for position, conditions in enumerate(conjunctions):
            for condition in conditions:
                self._tests[condition.feature].put(position, condition)

    def meeting(self, conditions: Sequence[Condition]) -> Mask:
        """The conjunctions that some record satisfies along with these conditions."""
        mask: Mask = self._possible.copy()
        for condition in conditions:
            mask &= self._tests[condition.feature].meeting(condition)
        return mask
