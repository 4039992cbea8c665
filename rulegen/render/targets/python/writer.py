"""An expression as Python. A missing number is NaN there, and a missing category is None."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import assert_never

from rulegen.model.times import parse_date
from rulegen.model.values import number_text
from rulegen.render.targets.expression import (
    FALSE,
    And,
    Bound,
    EndsWith,
    Expression,
    InNumbers,
    InSubnets,
    InTexts,
    IsMissing,
    Not,
    Or,
    Test,
    Within,
    opposite,
    terms,
)
from rulegen.render.targets.python.fields import Field
from rulegen.render.targets.python.layout import bracketed, joined
from rulegen.render.wording import quoted, shown

_LONGEST_INLINE_LIST = 24
_INDENT = 12
_MIRRORED = {">": "<", ">=": "<="}


@dataclass
class Writer:
    fields: Mapping[str, Field]
    """By feature name."""
    terse: bool = False
    """`not x <= 5` for "above 5, or missing": quicker, though it takes a second reading."""
    constants: dict[str, str] = field(default_factory=dict)
    """The statement that defines each long list that has been written, by the list's name."""

    def terms(self, expression: Expression) -> list[str]:
        """What must all be true."""
        return [self._term(term) for term in terms(expression)]

    def _term(self, term: Expression) -> str:
        comment = (
            f"# Except where rule {shown(term.rule.id)} applies:\n" if type(term) is Not else ""
        )
        return comment + self.code(term)

    def code(self, expression: Expression) -> str:
        match expression:
            case IsMissing(feature, negated):
                return self._is_missing(feature, negated)
            case Test():
                return self._test(expression)
            case And(()) | Or(()):
                return str(expression != FALSE)
            case And(operands) | Or(operands):
                operator = "and" if isinstance(expression, And) else "or"
                return joined(operator, list(map(self.code, operands)), _INDENT)
            case Not(And() as operand):
                return f"not {self.code(operand)}"
            case Not(operand):
                return self.code(opposite(operand))
            case _:
                assert_never(expression)

    def _is_missing(self, feature: str, negated: bool = False) -> str:
        x = self.fields[feature].variable
        if self.fields[feature].type == "category":
            return f"{x} is not None" if negated else f"{x} is None"
        return f"not isnan({x})" if negated else f"isnan({x})"

    def _test(self, test: Test) -> str:
        x, no = self.fields[test.feature].variable, "not " * test.negated
        match test.values:
            case Within() if test.missing and self.terse:
                return f"not {self.code(opposite(test))}"
            case Within((lower, upper)):
                above = f"{_bound(lower)} {_MIRRORED[lower.operator]} {x}"
                code = f"{above} {upper.operator} {_bound(upper)}"
            case Within(bounds):
                code = f"{x} {bounds[0].operator} {_bound(bounds[0])}"
            case InTexts(texts):
                none = ["None"] * (test.missing != test.negated)
                return self._membership(test, [*map(quoted, texts), *none])
            case InNumbers(numbers):
                code = self._membership(test, list(map(number_text, numbers)))
            case InSubnets(networks):
                listed = [f'"{network}"' for network in networks]
                # Unlike a tuple, a frozenset keeps its hash, by which its table is looked up.
                brackets = ("frozenset({", "})") if listed[_LONGEST_INLINE_LIST:] else "()"
                code = f"{no}in_subnets({x}, {self._list(test, listed, *brackets)})"
            case EndsWith(suffixes):
                listed = list(map(quoted, suffixes))
                endings = self._list(test, listed, *"()") if listed[1:] else listed[0]
                code = f'{no}({x} or "").endswith({endings})'
            case _:
                assert_never(test.values)
        # As it stands, the code is true of a missing value just if it is negated.
        if test.missing == test.negated:
            return code
        guard = self._is_missing(test.feature, test.negated)
        return joined("and" if test.negated else "or", [code, guard], _INDENT)

    def _membership(self, test: Test, listed: list[str]) -> str:
        x = self.fields[test.feature].variable
        if len(listed) == 1:
            return f"{x} {'!=' if test.negated else '=='} {listed[0]}"
        return f"{x} {'not in' if test.negated else 'in'} {self._list(test, listed, *'{}')}"

    def _list(self, test: Test, items: list[str], opening: str, closing: str) -> str:
        """A long list is named for its content, so that pasted rules share it and never clash."""
        if len(items) <= _LONGEST_INLINE_LIST:
            return bracketed(opening, items, closing, _INDENT + len(test.feature[:20]) + 8)
        digest = hashlib.sha256(" ".join([opening, *items]).encode()).hexdigest()
        name = f"LIST_{digest[:8].upper()}"
        if name not in self.constants:
            self.constants[name] = bracketed(f"{name} = {opening}", items, closing)
        return name


def _bound(bound: Bound) -> str:
    if bound.date is not None and parse_date(bound.date) == bound.number:
        return f"unix_time({quoted(bound.date)})"
    return repr(bound.number)
