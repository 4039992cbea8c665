"""Rules as one small boolean expression, from which SQL, Python and Sigma are written.

An expression is true or false, never unknown: each test says what a missing value gives.
A new kind of condition is added to `of_condition`. If it needs a new kind of `Values`, mypy
then names each target that must learn to write it.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from ipaddress import IPv4Network, IPv6Network
from typing import Literal, assert_never

from rulegen.model import (
    Categories,
    Condition,
    NumberSet,
    Range,
    Rule,
    RuleSet,
    Subnets,
    Suffixes,
    conjoin,
)
from rulegen.model.condition.addresses import IPV4, subnet

Operator = Literal[">", ">=", "<", "<="]

_OPERATORS: dict[str, Operator] = {"gt": ">", "ge": ">=", "lt": "<", "le": "<="}
_OPPOSITE: dict[Operator, Operator] = {">": "<=", ">=": "<", "<": ">=", "<=": ">"}


@dataclass(frozen=True, slots=True)
class Bound:
    operator: Operator
    number: float
    date: str | None = None
    """The ISO 8601 text, where the bound was written as a date. `number` is its Unix seconds."""


@dataclass(frozen=True, slots=True)
class Within:
    bounds: tuple[Bound, ...]
    """One, or the lower and then the upper."""


@dataclass(frozen=True, slots=True)
class InTexts:
    texts: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class InNumbers:
    numbers: tuple[float, ...]


@dataclass(frozen=True, slots=True)
class InSubnets:
    networks: tuple[IPv4Network | IPv6Network, ...]
    """`::ffff:10.0.0.1` is an IPv4 address, and so is in no IPv6 network."""


@dataclass(frozen=True, slots=True)
class EndsWith:
    suffixes: tuple[str, ...]


Values = Within | InTexts | InNumbers | InSubnets | EndsWith
"""A set of values, none of them missing. No list is empty."""


@dataclass(frozen=True, slots=True)
class Test:
    """A value passes if it is among `values` or, if `negated`, if it is not."""

    feature: str
    values: Values
    missing: bool
    """The answer for a missing value, negated or not."""
    negated: bool = False
    """Never set for `Within`, whose opposite is other bounds."""


@dataclass(frozen=True, slots=True)
class IsMissing:
    feature: str
    negated: bool = False


@dataclass(frozen=True, slots=True)
class And:
    operands: tuple[Expression, ...]


@dataclass(frozen=True, slots=True)
class Or:
    operands: tuple[Expression, ...]


@dataclass(frozen=True, slots=True)
class Not:
    """An exception to a rule. `opposite(operand)` says the same without a `Not`."""

    operand: Expression
    rule: Rule
    """The earlier rule that `operand` comes from."""


Expression = Test | IsMissing | And | Or | Not

TRUE, FALSE = And(()), Or(())


def of_condition(condition: Condition) -> Expression:
    feature, missing = condition.feature, condition.missing
    if condition.no_values:
        return IsMissing(feature) if missing else FALSE
    if condition.all_values:
        return TRUE if missing else IsMissing(feature, negated=True)
    match condition:
        case Range():
            bounds = (Bound(_OPERATORS[b.key], b.value, b.date) for b in condition.bounds)
            return Test(feature, Within(tuple(bounds)), missing)
        case Categories():
            values: Values = InTexts(tuple(sorted(condition.values)))
        case NumberSet():
            values = InNumbers(condition.values)
        case Subnets():
            values = InSubnets(tuple(map(_network, condition.values)))
        case Suffixes():
            values = EndsWith(condition.values)
        case _:
            assert_never(condition)
    return Test(feature, values, missing, condition.negated)


def _network(text: str) -> IPv4Network | IPv6Network:
    first, last = subnet(text)
    host_bits = (last - first).bit_length()
    if IPV4[0] <= first <= IPV4[1]:
        return IPv4Network((first - IPV4[0], 32 - host_bits))
    return IPv6Network((first, 128 - host_bits))


def of_conditions(conditions: Iterable[Condition]) -> Expression:
    """All of them: a rule's own conditions, say, or the policy's `where`."""
    return all_of(map(of_condition, conditions))


def of_rule_alone(ruleset: RuleSet, position: int) -> Expression:
    """Where a rule gives its verdict, used alone: `where`, its tests, its exceptions."""
    own = ruleset.rules[position].conditions
    exceptions = [_exception(rival, own) for rival in ruleset.exceptions(position)]
    return all_of([of_conditions((*ruleset.schema.where, *own)), *exceptions])


def _exception(rival: Rule, given: tuple[Condition, ...]) -> Expression:
    """It leaves out those of the rival's conditions that follow from the given ones."""
    rest = of_conditions(
        condition
        for condition in rival.conditions
        if any(conjoin((*given, way)) is not None for way in condition.complement())
    )
    return opposite(rest) if rest in (TRUE, FALSE) else Not(rest, rival)


def all_of(operands: Iterable[Expression]) -> Expression:
    flat = tuple(dict.fromkeys(part for operand in operands for part in terms(operand)))
    return FALSE if FALSE in flat else flat[0] if len(flat) == 1 else And(flat)


def any_of(operands: Iterable[Expression]) -> Expression:
    parts = (each.operands if isinstance(each, Or) else (each,) for each in operands)
    flat = tuple(dict.fromkeys(part for each in parts for part in each))
    return TRUE if TRUE in flat else flat[0] if len(flat) == 1 else Or(flat)


def terms(expression: Expression) -> tuple[Expression, ...]:
    """What must all hold."""
    return expression.operands if isinstance(expression, And) else (expression,)


def opposite(expression: Expression) -> Expression:
    """The negation, pushed down into the tests."""
    match expression:
        case Test(feature, Within(bounds), missing):
            sides = (replace(bound, operator=_OPPOSITE[bound.operator]) for bound in bounds)
            return any_of(Test(feature, Within((side,)), not missing) for side in sides)
        case Test():
            return replace(
                expression, missing=not expression.missing, negated=not expression.negated
            )
        case IsMissing(feature, negated):
            return IsMissing(feature, not negated)
        case And(operands):
            return any_of(map(opposite, operands))
        case Or(operands):
            return all_of(map(opposite, operands))
        case Not(operand):
            return operand
        case _:
            assert_never(expression)


def tests_in(expression: Expression) -> Iterator[Test | IsMissing]:
    if isinstance(expression, Test | IsMissing):
        yield expression
        return
    for operand in (expression.operand,) if isinstance(expression, Not) else expression.operands:
        yield from tests_in(operand)
