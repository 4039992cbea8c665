"""The rows that an update answers to, and what a wrong verdict costs on each."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rulegen.model import Dataset, Feature, Rows, Rule, RuleSet, Schema
from rulegen.model.condition import Mask
from rulegen.numerics.kernel import Floats, Ints

REVIEW_FEE = 2
"""For each change, in conditions, since someone has to review it."""
_WORTH_OF_KEEPING = 0.01
"""All the old rules as they are, as a share of all the weight."""
_REQUIRED_WORTH = 30


@dataclass(frozen=True, eq=False)
class Cases:
    schema: Schema
    """The policy's, with every class, and without `where`, which all these rows pass."""
    dataset: Dataset
    """Its schema has the features on which a rule may gain a condition."""
    wanted: Ints
    """Each row's right verdict, as a position among the classes."""
    weights: Floats
    """The cost of a wrong verdict, in the units of `price`."""
    calls: Mask
    """The rows whose wrong verdict is a reason to change a rule. The rest can only object."""
    required: Mask
    """Those of them that were handed in to be put right, however many conditions that takes."""
    price: float
    """Of a condition."""
    caution: float
    """The weight of the attacks that a rule may meet elsewhere, over that of those seen here."""
    is_weighted_by_user: bool = False
    most_conditions: float = math.inf
    most_false_positives: float = math.inf
    """As a rate."""

    @property
    def rows(self) -> Rows:
        return self.dataset.rows

    @property
    def features(self) -> tuple[Feature, ...]:
        return tuple(self.schema.by_name[own.name] for own in self.dataset.schema.features)

    @cached_property
    def default(self) -> int:
        return self.number(self.schema.default)

    @cached_property
    def is_attack(self) -> Mask:
        attacks: Mask = (self.wanted != self.default) & (self.weights > 0)
        return attacks

    @cached_property
    def recall_shares(self) -> Floats:
        """What missing each row takes from recall: by weight, by count or by class: the most."""
        weights = self.weights * self.is_attack
        by_count = self.is_attack / max(self.is_attack.sum(), 1)
        sizes = np.bincount(self.wanted, self.is_attack)
        by_class = self.is_attack / np.maximum(sizes * np.count_nonzero(sizes), 1)[self.wanted]
        shares: Floats = np.max([weights / (weights.sum() or 1), by_count, by_class], axis=0)
        return shares

    @cached_property
    def worth(self) -> Floats:
        """To a rule that is added. A required row outweighs the price of any that it needs."""
        return np.maximum(self.weights, self.required * self.price * _REQUIRED_WORTH)

    def change_cost(self, old_rules: int) -> float:
        """Of touching one of so many rules, which a team has come to trust."""
        return float(self.weights.sum()) * _WORTH_OF_KEEPING / max(old_rules, 1)

    def is_net_gain(self, fixed: float, broken: float) -> bool:
        """Whatever captures weigh, a change that nobody asked for must fix more than it breaks."""
        return self.is_weighted_by_user or fixed > broken

    def number(self, verdict: str) -> int:
        return self.schema.classes.index(verdict)

    def matching(self, rule: Rule, among: Ints | None = None) -> Ints:
        if among is None:
            return np.flatnonzero(self.rows.meeting(rule.conditions))
        for condition in rule.conditions:
            among = among.compress(self.rows.where(condition, among))
        return among

    def verdicts(self, rules: Iterable[Rule], among: Ints | None = None) -> Ints:
        policy = RuleSet(self.schema, tuple(rules), "ordered")
        rows = self.rows if among is None else self.rows.only(policy.used_features).take(among)
        return np.array([self.number(own) for own, _ in policy.outcomes]).take(policy.decide(rows))

    def savings(self, before: Ints, after: Ints | int) -> Floats:
        """By row. An attack that loses even a wrong verdict is worse off."""
        fixed = self.calls & (before != self.wanted) & (after == self.wanted)
        missed = self.is_attack & (before != self.default) & (after == self.default)
        broken = (before == self.wanted) & (after != self.wanted) | missed
        saved: Floats = self.worth * fixed - self.worth * broken
        return saved
