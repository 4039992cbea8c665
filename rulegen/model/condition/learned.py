"""The conditions that a tree has: a range of numbers, and a list of categories."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulegen.model.values import Value

Mask = NDArray[np.bool_]
BoundKey = Literal["gt", "ge", "lt", "le"]


class Bound(NamedTuple):
    """One end of a range, as it was written."""

    key: BoundKey
    value: float
    date: str | None = None
    """The ISO 8601 text, where `value` is the Unix seconds of a date."""

    @property
    def is_lower(self) -> bool:
        return self.key in ("gt", "ge")

    @property
    def sign(self) -> str:
        return {"gt": ">", "ge": ">=", "lt": "<", "le": "<="}[self.key]

    @property
    def opposite(self) -> Bound:
        opposites: dict[str, BoundKey] = {"gt": "le", "ge": "lt", "lt": "ge", "le": "gt"}
        return self._replace(key=opposites[self.key])

    @property
    def cut(self) -> float:
        """The last double before the range starts, or the last one in it."""
        return math.nextafter(self.value, -math.inf) if self.key in ("ge", "lt") else self.value


@dataclass(frozen=True, slots=True, kw_only=True)
class Range:
    """The numbers with `gt < x <= le`. An infinite bound is no bound; real ones are finite."""

    feature: str
    gt: float = -math.inf
    le: float = math.inf
    missing: bool
    written: tuple[Bound, ...] = field(default=(), compare=False, repr=False)
    """Only for `bounds`: it adds no meaning."""
    _bounds: tuple[Bound, ...] | None = field(default=None, init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        # One spelling for each set, so that equal conditions compare and hash equal.
        gt, le = (self.gt, self.le) if self.gt < self.le else (math.inf, -math.inf)
        object.__setattr__(self, "gt", float(gt) + 0.0)
        object.__setattr__(self, "le", float(le) + 0.0)

    @classmethod
    def of(cls, feature: str, *bounds: Bound, missing: bool) -> Range:
        cuts = {bound.is_lower: bound.cut for bound in bounds}
        gt, le = cuts.get(True, -math.inf), cuts.get(False, math.inf)
        return cls(feature=feature, gt=gt, le=le, missing=missing, written=bounds)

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
    def bounds(self) -> tuple[Bound, ...]:
        """As they were written, the lower first; none for `no_values` or `all_values`."""
        if (bounds := self._bounds) is None:  # every export asks for them several times
            written = {(bound.is_lower, bound.cut): bound for bound in self.written}
            plain = (Bound("gt", self.gt), Bound("le", self.le))
            bounds = tuple(
                written.get((b.is_lower, b.value), b) for b in plain if math.isfinite(b.value)
            )
            object.__setattr__(self, "_bounds", bounds)
        return bounds

    @property
    def tests(self) -> dict[str, Any]:
        """The value tests, as `rules.yaml` spells them; none for `no_values` or `all_values`."""
        if not self.written:
            return self.meaning
        return {bound.key: bound.date or bound.value for bound in self.bounds}

    @property
    def meaning(self) -> dict[str, Any]:
        """`tests` in one spelling, for hashing."""
        bounds = {"gt": self.gt, "le": self.le}
        return {key: bound for key, bound in bounds.items() if math.isfinite(bound)}

    @property
    def items(self) -> int:
        return len(self.meaning) or 1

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

    def __and__(self, other: Range | Categories) -> Range:
        assert isinstance(other, Range)
        return Range(
            feature=self.feature,
            gt=max(self.gt, other.gt),
            le=min(self.le, other.le),
            missing=self.missing and other.missing,
            written=self.written + other.written,
        )

    def complement(self) -> tuple[Range, ...]:
        """Disjoint conditions, one of which holds exactly when this one does not."""
        if self.no_values:
            return (Range(feature=self.feature, missing=not self.missing),)
        written = tuple(bound.opposite for bound in self.written)
        below = Range(feature=self.feature, le=self.gt, missing=False, written=written)
        above = Range(feature=self.feature, gt=self.le, missing=False, written=written)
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

    @property
    def meaning(self) -> dict[str, Any]:
        return self.tests

    @property
    def items(self) -> int:
        return len(self.values) or 1

    def holds(self, value: Value) -> bool:
        return self.missing if value is None else (value in self.values) != self.negated

    def __and__(self, other: Range | Categories) -> Categories:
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
