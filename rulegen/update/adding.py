"""Adding those rules of a fresh policy that catch what the old one misses."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from rulegen.model import Categories, Range, Rule, RuleSet, TreeCondition, conjoin
from rulegen.numerics.kernel import Floats, Ints
from rulegen.update.cases import REVIEW_FEE, Cases
from rulegen.update.parts import may_cut, outside, without

_TRIES = 3
"""For one candidate, since keeping clear of another class's rule may leave only a part of it."""


def with_additions(
    rules: list[Rule], candidates: Sequence[Rule], cases: Cases, standalone: bool
) -> list[Rule]:
    """An added rule has no id. If the rules are `standalone`, each true alone, they stay so."""
    price, now = cases.price, cases.verdicts(rules)
    calling = np.flatnonzero(cases.calls & cases.is_attack)

    def worth(rule: Rule) -> float:
        return float(cases.savings(now, cases.number(rule.verdict))[cases.matching(rule)].sum())

    def may_pay(rule: Rule) -> bool:
        rows = cases.matching(rule, calling)
        missed = rows[now[rows] != cases.wanted[rows]]
        return bool(cases.worth[missed].sum() > price * (REVIEW_FEE + rule.size))

    hopeful = [replace(rule, id="") for rule in candidates if may_pay(rule)]
    for candidate in sorted(hopeful, key=lambda rule: price * rule.size - worth(rule)):
        for _ in range(_TRIES):
            savings = cases.savings(now, cases.number(candidate.verdict))
            place = _beside if standalone else _in_order
            if not (may_pay(candidate) and (proposed := place(rules, candidate, savings, cases))):
                break
            after, touched = cases.verdicts(proposed), len(set(rules) - set(proposed))
            cost = price * (max(_size(proposed) - _size(rules), 0) + REVIEW_FEE)
            cost += touched * cases.change_cost(len(rules))
            saved = cases.savings(now, after)
            is_asked_for = (saved[cases.required] > 0).any()
            if not (is_asked_for or cases.is_net_gain((saved > 0).sum(), (saved < 0).sum())):
                break
            if saved.sum() <= cost or _exceeds(proposed, after, cases):
                break
            rules, now = proposed, after
    return rules


def _size(rules: Sequence[Rule]) -> int:
    return sum(rule.size for rule in rules)


def _exceeds(rules: Sequence[Rule], verdicts: Ints, cases: Cases) -> bool:
    flagged = verdicts[cases.wanted == cases.default] != cases.default
    rate = flagged.sum() / max(len(flagged), 1)
    return bool(_size(rules) > cases.most_conditions or rate > cases.most_false_positives)


def _in_order(rules: list[Rule], rule: Rule, savings: Floats, cases: Cases) -> list[Rule]:
    """At the place where it saves most; of equals, the last."""
    rows, policy = cases.matching(rule), RuleSet(cases.schema, tuple(rules), "ordered")
    deciding = policy.decide(cases.rows.only(policy.used_features).take(rows))
    from_the_end = np.bincount(deciding, savings[rows], len(rules) + 1)[::-1].cumsum()
    position = len(rules) - int(from_the_end.argmax())
    return [*rules[:position], rule, *rules[position:]]


def _beside(rules: list[Rule], rule: Rule, savings: Floats, cases: Cases) -> list[Rule]:
    """Where it overlaps a rule of another class, the one that the rows support less gives way.

    Empty if nothing is left of it.
    """
    price, rows, giving_way = cases.price, cases.matching(rule), set()

    change = price * REVIEW_FEE + cases.change_cost(len(rules))

    def net(own: Rule) -> float:
        return float(savings[cases.matching(own, rows)].sum() - price * own.size)

    for other in rules:
        if not _overlap(rule, other):
            continue
        shared, is_rival = cases.matching(other, rows), other.verdict != rule.verdict
        if is_rival and savings[shared].sum() > change and _may_give_way(other, rule):
            giving_way.add(other)
        elif is_rival or 2 * len(shared) > len(rows):
            best = max(_clear_of(rule, other, cases), key=net, default=None)
            # Over a rule of its own class, it would only raise each of that rule's alerts again.
            if best is not None and (is_rival or net(best) >= net(rule) - price * REVIEW_FEE):
                rule, rows = best, cases.matching(best, rows)
            elif is_rival:
                return []
    parts = (_remainder(old, rule, cases) if old in giving_way else [old] for old in rules)
    proposed = [part for own in parts for part in own]
    is_clear = not any(own.verdict != rule.verdict and _overlap(own, rule) for own in proposed)
    return [*proposed, rule] if is_clear else []


def _overlap(one: Rule, other: Rule) -> bool:
    return conjoin([*one.conditions, *other.conditions]) is not None


def _may_give_way(old: Rule, rule: Rule) -> bool:
    return all(may_cut(old, own.feature) for own in rule.conditions)


def _learned(rule: Rule) -> list[TreeCondition]:
    return [own for own in rule.conditions if isinstance(own, Range | Categories)]


def _clear_of(rule: Rule, other: Rule, cases: Cases) -> Iterator[Rule]:
    for condition in _learned(other):
        yield from outside(rule, condition, cases)


def _remainder(old: Rule, rule: Rule, cases: Cases) -> list[Rule]:
    """The parts of the old rule, outside the new one, that have rows of its class; most first."""
    if not _may_give_way(old, rule):
        return [old]
    rows = cases.matching(old, np.flatnonzero(cases.wanted == cases.number(old.verdict)))
    # First the condition that alone leaves the old rule most of its rows.
    exception = sorted(_learned(rule), key=lambda own: cases.rows.where(own, rows).sum())
    counts = {part: len(cases.matching(part, rows)) for part in without(old, exception, cases)}
    ranked = sorted(counts, key=counts.__getitem__, reverse=True)
    return [part for part in ranked if counts[part] or not len(rows)]
