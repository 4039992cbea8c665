"""A condition is a set of one feature's values, plus its answer for a missing value."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulegen.model.values import Value

Mask = NDArray[np.bool_]


@dataclass(frozen=True, slots=True, kw_only=True)
class Range:
    """The numbers with `gt < x <= le`. An infinite bound is no bound; real ones are finite."""

    feature: str
    gt: float = -math.inf
    le: float = math.inf
    missing: bool

    def __post_init__(self) -> None:
        # One spelling for each set, so that equal conditions compare and hash equal.
        gt, le = (self.gt, self.le) if self.gt < self.le else (math.inf, -math.inf)
        object.__setattr__(self, "gt", float(gt) + 0.0)
        object.__setattr__(self, "le", float(le) + 0.0)

    @classmethod
    def only_missing(cls, feature: str) -> Range:
        return cls(feature=feature, gt=math.inf, missing=True)

    @property
    def no_values(self) -> bool:
        return self.gt >= self.le

    @property
    def all_values(self) -> bool:
        return self.gt == -math.inf and self.le == math.inf

    @property
    def tests(self) -> dict[str, Any]:
        """The value tests, as `rules.yaml` spells them; none for `no_values` or `all_values`."""
        bounds = {"gt": self.gt, "le": self.le}
        return {key: bound for key, bound in bounds.items() if math.isfinite(bound)}

    def holds(self, value: Value) -> bool:
        if value is None or value != value:
            return self.missing
        return (self.gt == -math.inf or float(value) > self.gt) and float(value) <= self.le

    def holds_each(self, values: NDArray[Any]) -> Mask:
        """`holds` over float64 values, in which NaN is missing."""
        # NaN fails every comparison, so negating the opposite test lets it through for free.
        if self.gt == -math.inf:
            return ~(values > self.le) if self.missing else values <= self.le
        above = ~(values <= self.gt) if self.missing else values > self.gt
        if self.le == math.inf:
            return above
        return above & (~(values > self.le) if self.missing else values <= self.le)

    def __and__(self, other: Condition) -> Range:
        assert isinstance(other, Range)
        return Range(
            feature=self.feature,
            gt=max(self.gt, other.gt),
            le=min(self.le, other.le),
            missing=self.missing and other.missing,
        )

    def complement(self) -> tuple[Range, ...]:
        """Disjoint conditions, one of which holds exactly when this one does not."""
        if self.no_values:
            return (Range(feature=self.feature, missing=not self.missing),)
        below = Range(feature=self.feature, le=self.gt, missing=False)
        above = Range(feature=self.feature, gt=self.le, missing=False)
        first, *rest = [side for side in (below, above) if not side.no_values] or [below]
        return (replace(first, missing=not self.missing), *rest)


@dataclass(frozen=True, slots=True, kw_only=True)
class Categories:
    """The listed categories or, if `negated`, all the others, those never seen included."""

    feature: str
    values: frozenset[str]
    negated: bool = False
    missing: bool

    @classmethod
    def only_missing(cls, feature: str) -> Categories:
        return cls(feature=feature, values=frozenset(), missing=True)

    @property
    def no_values(self) -> bool:
        return not self.values and not self.negated

    @property
    def all_values(self) -> bool:
        return not self.values and self.negated

    @property
    def tests(self) -> dict[str, Any]:
        """The value test, as `rules.yaml` spells it; none for `no_values` or `all_values`."""
        return {"not_in" if self.negated else "in": sorted(self.values)} if self.values else {}

    def holds(self, value: Value) -> bool:
        return self.missing if value is None else (value in self.values) != self.negated

    def __and__(self, other: Condition) -> Categories:
        assert isinstance(other, Categories)
        if self.negated:
            values = self.values | other.values if other.negated else other.values - self.values
        else:
            values = self.values - other.values if other.negated else self.values & other.values
        return Categories(
            feature=self.feature,
            values=values,
            negated=self.negated and other.negated,
            missing=self.missing and other.missing,
        )

    def complement(self) -> tuple[Categories, ...]:
        """The one condition that holds exactly when this one does not."""
        return (replace(self, negated=not self.negated, missing=not self.missing),)


Condition = Range | Categories


def never_holds(condition: Condition) -> bool:
    return condition.no_values and not condition.missing


def always_holds(condition: Condition) -> bool:
    return condition.all_values and condition.missing


def conjoin(conditions: Iterable[Condition]) -> tuple[Condition, ...] | None:
    """All of them at once, as one condition for each feature; None if no record satisfies them."""
    merged: dict[str, Condition] = {}
    for condition in conditions:
        earlier = merged.get(condition.feature)
        merged[condition.feature] = both = condition if earlier is None else earlier & condition
        if never_holds(both):
            return None
    return tuple(condition for condition in merged.values() if not always_holds(condition))
