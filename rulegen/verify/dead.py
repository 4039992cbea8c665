"""Rules that can never fire: impossible, or shadowed by the earlier ones together."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from rulegen.model import Categories, Condition, Rule, RuleSet, Subnets, Suffixes
from rulegen.model.condition import addresses
from rulegen.verify.proof import decided_by
from rulegen.verify.space import OutOfStepsError, Space
from rulegen.verify.spellings import may_end_address

_RULES_AT_ONCE, _FIRST_RULES = 1000, 100
_STEPS_AT_ONCE, _STEPS_IN_A_LONG_POLICY = 30_000, 4
_LONG_LIST = 1000


def dead_rules(ruleset: RuleSet, steps: float = math.inf) -> list[Rule]:
    """A rule whose search takes more than `steps` is left out."""
    space, dead = Space(_with_short_lists(ruleset)), []
    for position, rule in enumerate(ruleset.rules):
        space.steps_left = steps
        with suppress(OutOfStepsError):
            if decided_by(space, position) is None:
                dead.append(rule)
    return dead


def plainly_dead_rules(ruleset: RuleSet) -> list[Rule]:
    """The dead rules that can be found in linear time: all of them, in a policy of usual size.

    A long policy is checked a block at a time, each behind the first rules, which are the likeliest
    to be broad. Beyond that, only a repeat of an earlier rule's conditions is found.
    """
    rules = ruleset.rules
    if len(rules) <= _RULES_AT_ONCE:
        return dead_rules(ruleset, _STEPS_AT_ONCE / max(len(rules), 1))
    first_with = {frozenset(rule.conditions): rule for rule in reversed(rules)}
    dead = {id(rule) for rule in rules if first_with[frozenset(rule.conditions)] is not rule}
    for start in range(_FIRST_RULES, len(rules), _RULES_AT_ONCE - _FIRST_RULES):
        block = rules[:_FIRST_RULES] + rules[start : start + _RULES_AT_ONCE - _FIRST_RULES]
        dead.update(map(id, dead_rules(replace(ruleset, rules=block), _STEPS_IN_A_LONG_POLICY)))
    return [rule for rule in rules if id(rule) in dead]


def _with_short_lists(ruleset: RuleSet) -> RuleSet:
    """A policy with the same dead rules, in which the long lists of subnets are cut down."""
    everywhere = {*ruleset.schema.where, *ruleset.conditions}
    short: dict[Condition, Condition] = {
        listed: _shortened(
            listed, [c for c in everywhere if c.feature == listed.feature and c is not listed]
        )
        for listed in everywhere
        if isinstance(listed, Subnets)
        and len(listed.values) > _LONG_LIST
        and listed not in ruleset.schema.where
    }
    if not short:
        return ruleset
    rules = (
        replace(r, conditions=tuple(short.get(c, c) for c in r.conditions)) for r in ruleset.rules
    )
    return replace(ruleset, rules=tuple(rules))


def _shortened(listed: Subnets, others: Sequence[Condition]) -> Subnets:
    """Subnets that touch nothing which another condition names are alike, so one will do."""
    named = []
    for other in others:
        if isinstance(other, Suffixes) and any(map(may_end_address, other.values)):
            return listed
        if isinstance(other, Subnets):
            named += other.spans
        elif isinstance(other, Categories):
            named += [(at, at) for at in map(addresses.address, other.values) if at is not None]
    spans = [*addresses.merged(named), (math.inf, math.inf)]
    ends = [last for _, last in spans]
    apart = [last < spans[bisect_left(ends, first)][0] for first, last in listed.subnets]
    if any(apart):
        apart[apart.index(True)] = False
    kept = tuple(value for value, out in zip(listed.values, apart, strict=True) if not out)
    return Subnets(
        feature=listed.feature, values=kept, negated=listed.negated, missing=listed.missing
    )
