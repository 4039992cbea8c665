"""Adding those rules of a fresh policy that catch what the old one misses."""

from collections.abc import Iterator, Sequence

import numpy as np

from rulegen.model import Categories, Range, Rule, RuleSet, TreeCondition, conjoin
from rulegen.numerics.kernel import Floats, Ints
from rulegen.update.cases import CHANGE_FEE, HURDLE, Cases
from rulegen.update.draft import Draft, Limits
from rulegen.update.parts import matching, may_cut, outside, without

_TRIES = 3
"""For one candidate, since keeping clear of another class's rule may take only a part of it."""


def with_additions(
    draft: Draft, candidates: Sequence[Rule], cases: Cases, limits: Limits, standalone: bool
) -> Draft:
    """If the rules are `standalone`, each true alone, they stay so."""
    price, now = cases.price * HURDLE, cases.verdicts(draft.rules)

    def worth(rule: Rule) -> float:
        return float(_savings(cases, now, cases.number(rule.verdict))[matching(rule, cases)].sum())

    for candidate in sorted(candidates, key=lambda rule: price * rule.size - worth(rule)):
        for _ in range(_TRIES):
            savings = _savings(cases, now, cases.number(candidate.verdict))
            if savings[matching(candidate, cases)].clip(min=0).sum() <= price * CHANGE_FEE:
                break
            place = _beside if standalone else _in_order
            if (proposed := place(draft, candidate, savings, cases)) is None:
                break
            after = cases.verdicts(proposed.rules)
            touched = len(set(draft.rules) - set(proposed.rules)) + 1
            cost = price * (max(proposed.size - draft.size, 0) + CHANGE_FEE * touched)
            if _savings(cases, now, after).sum() <= cost or _exceeds(
                limits, proposed, after, cases
            ):
                break
            draft, now = proposed, after
    return draft


def _savings(cases: Cases, before: Ints, after: Ints | int) -> Floats:
    """A row that was handed in outweighs the price of any rule that it needs."""
    savings = cases.savings(before, after)
    least = cases.price * HURDLE * (CHANGE_FEE + 8)
    raised = np.sign(savings) * np.maximum(np.abs(savings), least)
    return np.where(cases.required, raised, savings)


def _exceeds(limits: Limits, draft: Draft, verdicts: Ints, cases: Cases) -> bool:
    flagged = verdicts[cases.wanted == cases.default] != cases.default
    return bool(draft.size > limits.conditions or flagged.mean() > limits.false_positive_rate)


def _in_order(draft: Draft, rule: Rule, savings: Floats, cases: Cases) -> Draft:
    """At the place where it saves most; of equals, the last."""
    rows, policy = matching(rule, cases), RuleSet(cases.schema, draft.rules, "ordered")
    deciding = policy.decide(cases.rows.only(policy.used_features).take(rows))
    from_the_end = np.bincount(deciding, savings[rows], len(draft.rules) + 1)[::-1].cumsum()
    return draft.inserting(len(draft.rules) - int(from_the_end.argmax()), rule)


def _beside(draft: Draft, rule: Rule, savings: Floats, cases: Cases) -> Draft | None:
    """Where it overlaps a rule of another class, the one that the rows support less gives way."""
    price, giving_way = cases.price * HURDLE, []
    for position, other in enumerate(draft.rules):
        if not _overlap(rule, other):
            continue
        rows = matching(rule, cases)
        shared = rows[cases.rows.meeting(other.conditions)[rows]]
        is_rival = other.verdict != rule.verdict
        if is_rival and savings[shared].sum() > price * CHANGE_FEE:
            giving_way.append(position)
        elif is_rival or 2 * len(shared) > len(rows):
            clear = _clear_of(rule, other, cases)
            saved, best = max(
                ((savings[matching(own, cases)].sum() - price * own.size, own) for own in clear),
                key=lambda entry: entry[0],
                default=(-np.inf, None),
            )
            # Beside a rule of its own class, it would only raise each of that rule's alerts again.
            if is_rival or saved >= savings[rows].sum() - price * (rule.size + CHANGE_FEE):
                if best is None:
                    return None
                rule = best
    for position in reversed(giving_way):
        draft = draft.replacing(position, _remainder(draft.rules[position], rule, cases))
    return draft.inserting(len(draft.rules), rule)


def _overlap(one: Rule, other: Rule) -> bool:
    return conjoin([*one.conditions, *other.conditions]) is not None


def _learned(rule: Rule) -> list[TreeCondition]:
    return [own for own in rule.conditions if isinstance(own, Range | Categories)]


def _clear_of(rule: Rule, other: Rule, cases: Cases) -> Iterator[Rule]:
    for condition in _learned(other):
        is_free = any(own.name == condition.feature for own in cases.features)
        if is_free or other.verdict != rule.verdict:
            yield from outside(rule, condition, cases)


def _remainder(old: Rule, rule: Rule, cases: Cases) -> list[Rule]:
    """The parts of the old rule, outside the new one, that have rows of its class."""
    if not all(may_cut(old, own.feature) for own in rule.conditions):
        return [old]
    if not _overlap(old, rule):
        return [old]
    is_own = cases.wanted == cases.number(old.verdict)
    own_rows = np.flatnonzero(is_own & cases.rows.meeting(old.conditions))
    # First the condition that alone leaves the old rule most of its rows.
    exception = sorted(_learned(rule), key=lambda c: cases.rows.where(c, own_rows).sum())
    parts = without(old, exception, cases)
    counts = [int(is_own[matching(part, cases)].sum()) for part in parts]
    ranked = sorted(zip(counts, parts, strict=True), key=lambda entry: -entry[0])
    return [part for count, part in ranked if count or not len(own_rows)]
