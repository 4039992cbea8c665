"""What is left of a rule once an exception is cut out of it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from rulegen.model import Categories, Range, Rule, TreeCondition, Value, conjoin
from rulegen.update.cases import Cases


def may_cut(rule: Rule, feature: str) -> bool:
    """A rule tests a feature once, and a list that a person wrote joins with no other test."""
    return isinstance(rule.by_feature.get(feature), Range | Categories | None)


def within(rule: Rule, *conditions: TreeCondition) -> Rule | None:
    joined = conjoin([*rule.conditions, *conditions])
    return None if joined is None else replace(rule, conditions=joined)


def without(rule: Rule, exception: Sequence[TreeCondition], cases: Cases) -> list[Rule]:
    """Disjoint rules that match nothing of the exception: one or two for each of its conditions."""
    parts: list[Rule] = []
    for condition in exception:
        if (inside := within(rule, condition)) is None:
            return [*parts, rule]
        if inside != rule:
            parts += outside(rule, condition, cases)
        rule = inside
    return parts


def outside(rule: Rule, condition: TreeCondition, cases: Cases) -> Iterator[Rule]:
    if isinstance(condition, Categories):
        (others,) = condition.complement()
        if others.negated and condition.feature not in rule.by_feature:
            others &= _supported(rule, condition.feature, cases)
        sides: Sequence[TreeCondition] = [others]
    else:
        sides = _sides(rule, condition, cases.schema.by_name[condition.feature].stand_in)
    yield from filter(None, (within(rule, side) for side in sides))


def _supported(rule: Rule, feature: str, cases: Cases) -> Categories:
    """An alert rule lists the values that its attacks have, and never all values but some."""
    rows, column = cases.matching(rule), cases.dataset.ranked(feature)
    ranks = np.unique(column.ranks[rows[cases.is_attack[rows]]])
    values = frozenset(column.levels[ranks[ranks < len(column.levels)]])
    missing = len(values) < len(ranks) or cases.schema.by_name[feature].stand_in in values
    return Categories(feature=feature, values=values, missing=missing)


def _sides(rule: Rule, condition: Range, stand_in: Value) -> list[Range]:
    """A missing value goes with its stand-in or, failing that, with any side that has values."""
    sides = [replace(side, missing=False) for side in condition.complement()]
    sides = [side for side in sides if within(rule, side)] or sides[:1]
    if not condition.missing:
        at = next((i for i, side in enumerate(sides) if side.holds(stand_in)), 0)
        sides[at] = replace(sides[at], missing=True)
    return sides
