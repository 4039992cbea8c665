"""A rule's `detection`: `selection and not 1 of filter_*`, wherever that can say it.

Two things shape it. Several engines give null for a test of a null field, and null again for its
negation, so whatever stands under a `not` also says that the field is not null. And pySigma's
SPL2 backend drops the brackets around an `or` inside an `and`, but keeps those after a `not`.
"""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from rulegen.model import Rule
from rulegen.render.targets.expression import (
    Expression,
    IsMissing,
    Not,
    Test,
    Within,
    opposite,
    terms,
    tests_in,
)
from rulegen.render.targets.sigma.values import Maps, Values
from rulegen.render.targets.spelling import slugs

# A filter with lists that backends join by `or` is written as a map for each combination.
_MOST_MAPS = 2
_MOST_MAPS_OF_AN_OVERRIDE = 32


@dataclass(frozen=True)
class Selection:
    maps: Maps
    rule: Rule | None = None
    """The earlier rule that it comes from."""


@dataclass(frozen=True)
class Detection:
    selections: Mapping[str, Selection]
    terms: Sequence[str]
    """All must hold."""
    long_lists: bool
    """A filter has more alternatives than are worth a map each, which some backends misread."""

    @property
    def tests(self) -> list[tuple[str, Any]]:
        """Every field, with its modifiers, and its value."""
        maps = (each for selection in self.selections.values() for each in selection.maps)
        return [test for each in maps for test in each.items()]


def detection_of(expression: Expression, values: Values) -> Detection:
    writer = _Writer(values, expression)
    condition = writer.conjunction(expression, "selection", None)
    if any(name.startswith("filter_") for name in writer.selections):
        condition.append("not 1 of filter_*")
    selections = sorted(writer.selections.items(), key=lambda named: named[0][0] != "s")
    return Detection(dict(selections), condition, writer.long_lists)


class _Writer:
    def __init__(self, values: Values, whole: Expression) -> None:
        self._values = values
        self.selections: dict[str, Selection] = {}
        self.long_lists = False
        # Where one of these is null the rule fails anyway.
        self._present = {t.feature for t in terms(whole) if isinstance(t, Test) and not t.missing}

    def conjunction(self, expression: Expression, name: str, rule: Rule | None) -> list[str]:
        """The terms of the condition, but for filters. With a `rule` they stand under a `not`."""
        base: dict[str, Any] = {}
        self.selections[name] = Selection([base], rule)
        condition = []
        for term in terms(expression):
            if isinstance(term, Not):
                condition += self._exception(term, name if rule else None)
                continue
            assert isinstance(term, Test | IsMissing)
            field = self._values.names[term.feature]
            if _is_negative(term):
                maps = [each for side in tests_in(opposite(term)) for each in self._guarded(side)]
                if {field: None} in maps:
                    maps.remove({field: None})
                    base |= self._values.not_null(field)
                if maps:
                    excluded = self._add(f"{name}_not" if rule else "filter", field, maps)
                    condition += [f"not {excluded}"] if rule else []
                continue
            maps = self._values.maps(term)
            if len(maps) == 1 and base.keys().isdisjoint(maps[0]):
                base |= maps[0]
            else:
                either = self._add(name, field, maps)
                condition.append(f"not (not {either})" if maps[1:] else either)
            base |= self._guard(term) if rule else {}
        if base:
            return [name, *condition]
        del self.selections[name]
        return condition

    def _exception(self, exception: Not, within: str | None) -> list[str]:
        rule = exception.rule
        if within is None and (maps := self._filter(exception)):
            self._add("filter", rule.id, maps, rule)
            return []
        name = self._name("except", rule.id)
        return [f"not ({' and '.join(self.conjunction(exception.operand, name, rule))})"]

    def _filter(self, exception: Not) -> Maps:
        """The exception as one selection; none if it takes a condition of its own."""
        parts = terms(exception.operand)
        tests = [part for part in parts if isinstance(part, Test | IsMissing) and not part.negated]
        if len(tests) < len(parts):
            return []
        ways = list(map(self._guarded, tests))
        override = exception.rule.override
        if math.prod(map(len, ways)) <= (_MOST_MAPS_OF_AN_OVERRIDE if override else _MOST_MAPS):
            return [{k: v for part in parts for k, v in part.items()} for parts in product(*ways)]
        # Only the values of one key make a list: texts beside numbers, or beside null, do not.
        shapes = ({tuple((k, type(v)) for k, v in each.items()) for each in maps} for maps in ways)
        if not override or any(len(each) > 1 for each in shapes):
            return []
        self.long_lists = True
        return [{key: value for maps in ways for key, value in _as_lists(maps).items()}]

    def _guarded(self, test: Test | IsMissing) -> Maps:
        return [each | self._guard(test) for each in self._values.maps(test)]

    def _guard(self, test: Test | IsMissing) -> dict[str, Any]:
        """What makes the test false, and not null, of a null field."""
        if isinstance(test, IsMissing) or test.missing or test.feature in self._present:
            return {}
        return self._values.not_null(self._values.names[test.feature])

    def _add(self, prefix: str, about: str, maps: Maps, rule: Rule | None = None) -> str:
        key, *others = {key for each in maps for key in each}
        if maps[1:] and not others and re.search(r"\|(cidr|endswith)", key):
            maps = [_as_lists(maps)]
        elif maps[1:] and not others and all(type(each[key]) in (int, float) for each in maps):
            # Left as a plain list, the numbers would be compared as text in Kusto.
            maps = [*maps[:-1], maps[-1] | self._values.not_null(key)]
        name = self._name(prefix, about)
        self.selections[name] = Selection(maps, rule)
        return name

    def _name(self, prefix: str, about: str) -> str:
        name = stem = f"{prefix}_{slugs([about], ascii_only=True)[0]}"
        copy = 1
        while name in self.selections:
            copy += 1
            name = f"{stem}_{copy}"
        return name


def _is_negative(test: Test | IsMissing) -> bool:
    """Whether it is best said by what it excludes."""
    return test.negated or (isinstance(test, Test) and test.missing and type(test.values) is Within)


def _as_lists(maps: Maps) -> dict[str, Any]:
    """Maps that differ in one value, as one map."""
    first = maps[0]
    return {
        key: value if all(each[key] == value for each in maps) else [each[key] for each in maps]
        for key, value in first.items()
    }
