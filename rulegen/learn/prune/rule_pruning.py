"""Pruning the tree's rules: an alert rule keeps only what its own attack rows support.

A tree gives every category to one branch or the other, so its rules list values that they never
met, or alert on all values but some. Here each list becomes the values that pay for their place,
and a rule that does not pay for its conditions goes. That changes verdicts only to the default.
The same costs say what a rule would save without each of its conditions.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from itertools import islice

import numpy as np

from rulegen.model import Categories, Dataset, Rule, RuleSet, Value, with_ids
from rulegen.model.condition import never_holds
from rulegen.model.parts import Parts
from rulegen.numerics.kernel import Floats, Ints

_DIGITS = 6  # sums of weights differ in their last digits with the order of the rows
_MOST_RISKED = 0.001
"""Of all the weight: the false positives that dropping one condition may bring, for that chance."""

_Key = tuple[int, str | None, Value]
"""A rule's position; then a feature and one of its values, or None twice for the whole rule."""


@dataclass(frozen=True)
class _Evidence:
    """From the rows that each rule is the first to match."""

    attacks: Counter[_Key]
    """The rows of the rule's class."""
    savings: Counter[_Key]
    """The cost of those rows if they were missed, less that of the false alerts."""

    def __add__(self, other: _Evidence) -> _Evidence:
        savings = self.savings.copy()
        savings.update(other.savings)  # unlike +, it keeps negative sums
        return _Evidence(self.attacks + other.attacks, savings)


@dataclass(frozen=True)
class RulePruner:
    rows: Parts[Dataset]
    class_costs: Floats
    """By class: the cost of getting all its rows wrong."""
    price: float
    """Of a condition. At -inf, whatever has an attack row stays."""
    value_share: float = 0.2
    """The price of a listed value, as a share of that."""
    variations: Dataset | None = None
    """Made-up attack rows. They count towards savings, but support nothing."""
    miss_chance: float = 0
    """That a condition shuts out its rule's attack when that turns up on another network."""

    def pruned(self, rules: RuleSet) -> RuleSet:
        """The rules must be standalone, and those that hold the most rows first."""
        kept, unit_costs = _without_where(rules), self._unit_costs
        while True:
            found = self.rows.total(partial(_evidence, kept, unit_costs))
            if self.variations is not None:
                found += replace(_evidence(kept, unit_costs, self.variations), attacks=Counter())
            fewer = tuple(self._paying(kept, found))
            if fewer == kept.rules:
                return replace(rules, rules=with_ids(replace(rule, id="") for rule in fewer))
            kept = replace(kept, rules=fewer)

    def irredundant(self, rules: RuleSet) -> RuleSet:
        """Less the rules and values whose attacks larger rules find. False alerts do not count."""
        rows = self.rows.total(partial(_matches, _without_where(rules)))
        largest_first = tuple(rules.rules[at] for at in np.argsort(-rows, kind="stable").tolist())
        costs = self.class_costs * (np.array(rules.schema.classes) != rules.default)
        return replace(self, class_costs=costs).pruned(replace(rules, rules=largest_first))

    def savings(self, policy: RuleSet, rules: Sequence[Rule]) -> list[list[float]]:
        """For each condition of these of its rules: what dropping it would save, in prices."""
        measure = partial(_gains_if_dropped, _without_where(policy), rules, self._unit_costs)
        gains, attacks = self.rows.total(measure)
        if self.variations is not None:
            gains += measure(self.variations)[0]
        gains += np.minimum(self.miss_chance * attacks, _MOST_RISKED * self.class_costs.sum())
        items = np.array([own.items for rule in rules for own in rule.conditions])
        charges = 1 + self.value_share * (items - 1)
        saved = iter((gains / self.price + charges).round(_DIGITS).tolist())
        return [list(islice(saved, len(rule.conditions))) for rule in rules]

    @cached_property
    def _unit_costs(self) -> Floats:
        weights = self.rows.total(_class_weights)
        if self.variations is not None:
            weights += _class_weights(self.variations)
        return self.class_costs / np.where(weights > 0, weights, 1)

    def _paying(self, rules: RuleSet, found: _Evidence) -> Iterator[Rule]:
        def pays(key: _Key, price: float) -> bool:
            return found.attacks[key] > 0 and round(found.savings[key] - price, _DIGITS) > 0

        paying: dict[tuple[int, str | None], set[Value]] = {}
        for key in found.attacks:
            if pays(key, self.value_share * self.price):
                paying.setdefault(key[:2], set()).add(key[2])

        def supported(position: int, condition: Categories) -> Categories:
            values = paying.get((position, condition.feature), set())
            stand_in = rules.schema.by_name[condition.feature].stand_in
            return Categories(
                feature=condition.feature,
                values=frozenset(value for value in values if isinstance(value, str)),
                missing=condition.missing and stand_in in values,
            )

        for position, rule in enumerate(rules.rules):
            conditions = tuple(
                supported(position, each) if isinstance(each, Categories) else each
                for each in rule.conditions
            )
            is_worth_it = pays((position, None, None), self.price * max(rule.size, 1))
            if is_worth_it and not any(map(never_holds, conditions)):
                yield replace(rule, conditions=conditions)


def _without_where(rules: RuleSet) -> RuleSet:
    """Every training row has passed it."""
    return replace(rules, schema=replace(rules.schema, where=()))


def _class_weights(dataset: Dataset) -> Floats:
    classes = len(dataset.schema.classes)
    return np.bincount(dataset.labels.ranks, dataset.weights, classes).astype(np.float64)


def _matches(rules: RuleSet, dataset: Dataset) -> Ints:
    return np.array([np.bitwise_count(bits).sum() for bits in rules.matched(dataset.rows)], int)


def _gains(rules: RuleSet, rule: Rule, unit_costs: Floats, dataset: Dataset, rows: Ints) -> Floats:
    """On each of these rows, if it gets the rule's verdict in place of the default one."""
    classes = np.array(rules.schema.classes)
    by_class = unit_costs * (classes == rule.verdict) - unit_costs * (classes == rules.default)
    gains: Floats = by_class[dataset.labels.ranks[rows]]
    return gains if dataset.weights is None else gains * dataset.weights[rows]


def _gains_if_dropped(
    policy: RuleSet, rules: Sequence[Rule], unit_costs: Floats, dataset: Dataset
) -> Floats:
    """By condition: the gain on unmatched rows that only it shuts out; and its rule's attacks."""
    failing = cache(lambda condition: np.packbits(~dataset.rows.where(condition)))
    unmatched = np.packbits(policy.decide(dataset.rows) == len(policy.rules))
    gains = []
    for rule in rules:
        once, twice = np.zeros((2, len(unmatched)), dtype=np.uint8)
        for condition in rule.conditions:
            once, twice = once | failing(condition), twice | once & failing(condition)
        near = np.flatnonzero(np.unpackbits(unmatched & ~twice).view(bool))
        matched = np.flatnonzero(np.unpackbits(~once, count=len(dataset)).view(bool))
        own = _gains(policy, rule, unit_costs, dataset, near)
        attacks = _gains(policy, rule, unit_costs, dataset, matched).clip(min=0).sum()
        gains += [(own[~dataset.rows.where(c, near)].sum(), attacks) for c in rule.conditions]
    return np.array(gains, dtype=np.float64).T


def _evidence(rules: RuleSet, unit_costs: Floats, dataset: Dataset) -> _Evidence:
    found = _Evidence(Counter(), Counter())
    first = rules.decide(dataset.rows)
    order = first.argsort(kind="stable")
    starts = first[order].searchsorted(np.arange(len(rules.rules) + 1))
    for position, rule in enumerate(rules.rules):
        own = order[starts[position] : starts[position + 1]]
        savings = _gains(rules, rule, unit_costs, dataset, own)
        is_attack = savings > 0
        found.attacks[position, None, None] = int(is_attack.sum())
        found.savings[position, None, None] = savings.sum()
        for name in (each.feature for each in rule.conditions if isinstance(each, Categories)):
            column = dataset.ranked(name)
            ranks = column.ranks[own]
            attacks, saved = np.bincount(ranks, is_attack), np.bincount(ranks, savings)
            for rank in np.flatnonzero((attacks > 0) | (saved != 0)).tolist():
                key = position, name, column.levels[rank] if rank < len(column.levels) else None
                found.attacks[key], found.savings[key] = int(attacks[rank]), saved[rank]
    return found
