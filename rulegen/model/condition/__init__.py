"""A condition is a set of one feature's values, plus its answer for a missing value."""

from collections.abc import Iterable
from typing import Any, TypeVar

from rulegen.model.condition.learned import Bound, BoundKey, Categories, Mask, Range
from rulegen.model.condition.written import NumberSet, Subnets, Suffixes

__all__ = [
    "Bound",
    "BoundKey",
    "Categories",
    "Condition",
    "Mask",
    "NumberSet",
    "Range",
    "Subnets",
    "Suffixes",
    "TreeCondition",
    "always_holds",
    "conjoin",
    "never_holds",
]

TreeCondition = Range | Categories
"""The kinds that are learned."""

Condition = Range | Categories | NumberSet | Subnets | Suffixes
Kind = TypeVar("Kind", bound=Condition)


def never_holds(condition: Condition) -> bool:
    return condition.no_values and not condition.missing


def always_holds(condition: Condition) -> bool:
    return condition.all_values and condition.missing


def conjoin(conditions: Iterable[Kind]) -> tuple[Kind, ...] | None:
    """All of them at once; None if that shows that no record satisfies them.

    A feature's ranges become one, and so do its categories. Other lists stay as they are.
    """
    merged: dict[object, Any] = {}
    for condition in conditions:
        joins = isinstance(condition, Range | Categories)
        key = condition.feature if joins else condition
        merged[key] = merged[key] & condition if joins and key in merged else condition
        if never_holds(merged[key]):
            return None
    return tuple(condition for condition in merged.values() if not always_holds(condition))
