"""A policy: IF-AND-THEN rules, of which the first that matches gives the verdict."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from rulegen.model.condition import Condition
from rulegen.model.dataset import Rows
from rulegen.model.overlap import Overlaps
from rulegen.model.schema import Feature, Schema
from rulegen.model.tally import Tally
from rulegen.model.values import Record, name_key

Form = Literal["standalone", "ordered", "paths"]

Standing = Literal["proved", "approximate", "edited", "unproved"]
"""What a policy may claim about its learned rules.

proved       They equal the tree on every input.
approximate  They were allowed to differ from the tree.
edited       They changed after they were written.
unproved     Nothing: a person wrote them, say.
"""

Bits = NDArray[np.uint8]
"""One bit a row, as `np.packbits` lays them out."""

_ID_DIGITS = 8
_FINGERPRINT_DIGITS = 32


@dataclass(frozen=True, slots=True)
class Rule:
    conditions: tuple[Condition, ...]
    """All must hold. No two test the same feature, and none is always true."""
    verdict: str
    id: str = ""
    name: str | None = None
    note: str | None = None
    override: bool = False
    """A team's own rule. These go before the learned ones, and outside the proof."""

    @property
    def size(self) -> int:
        """Each bound, category list or bare test for missing is one condition."""
        return sum(len(condition.tests) or 1 for condition in self.conditions)

    @property
    def by_feature(self) -> dict[str, Condition]:
        return {condition.feature: condition for condition in self.conditions}

    @property
    def meaning(self) -> list[Any]:
        """What the rule does, in a canonical form for hashing."""
        ordered = sorted(self.conditions, key=lambda condition: condition.feature)
        return [self.verdict, [[c.feature, c.tests or c.all_values, c.missing] for c in ordered]]

    def matches(self, record: Record) -> bool:
        return all(condition.holds(record.get(condition.feature)) for condition in self.conditions)


def with_ids(rules: Iterable[Rule]) -> tuple[Rule, ...]:
    """Give each rule that lacks an id one made from its content, lengthened on a collision."""
    rules = tuple(rules)
    taken = {rule.id for rule in rules}
    named = []
    for rule in rules:
        rule_id, digits = rule.id, _ID_DIGITS
        if not rule_id:
            digest = _digest(rule.meaning)
            while (rule_id := f"r-{digest[:digits].ljust(digits, '0')}") in taken:
                digits += 2
            taken.add(rule_id)
        named.append(replace(rule, id=rule_id))
    return tuple(named)


@dataclass(frozen=True)
class RuleSet:
    schema: Schema
    rules: tuple[Rule, ...]
    form: Form
    standing: Standing = "unproved"
    agreement: float | None = None
    """For approximate rules: the share of held-out rows on which they give the tree's verdict."""
    training: Tally | None = None
    held_out: Tally | None = None

    @property
    def default(self) -> str:
        return self.schema.default

    @property
    def size(self) -> int:
        return sum(rule.size for rule in self.rules)

    @property
    def overrides(self) -> tuple[Rule, ...]:
        return tuple(rule for rule in self.rules if rule.override)

    @cached_property
    def used_features(self) -> tuple[Feature, ...]:
        used = {condition.feature for rule in self.rules for condition in rule.conditions}
        return tuple(feature for feature in self.schema.features if feature.name in used)

    @cached_property
    def fingerprint(self) -> str:
        """Changes with anything that can change a verdict; not with ids, notes or layout."""
        features = sorted(
            [feature.name, feature.type, name_key(feature.source or feature.name), feature.booleans]
            for feature in self.used_features
        )
        rules = [[rule.override, rule.meaning] for rule in self.rules]
        missing = sorted(self.schema.missing_spellings)
        return _digest([self.default, features, missing, rules])[:_FINGERPRINT_DIGITS]

    def learned(self) -> RuleSet:
        """The part that the proof covers."""
        rules = tuple(rule for rule in self.rules if not rule.override)
        return RuleSet(self.schema, rules, self.form)

    def exceptions(self, position: int) -> tuple[Rule, ...]:
        """The earlier rules that overlap this one and give another verdict.

        Used alone, a rule is right only on records that none of these match.
        """
        rule = self.rules[position]
        met = self._overlaps.meeting(rule.conditions)[:position].nonzero()[0].tolist()
        return tuple(self.rules[i] for i in met if self.rules[i].verdict != rule.verdict)

    @cached_property
    def _overlaps(self) -> Overlaps:
        return Overlaps([rule.conditions for rule in self.rules])

    @cached_property
    def outcomes(self) -> tuple[tuple[str, str | None], ...]:
        """The verdict and the rule id for each index that `decide` gives."""
        return (*((rule.verdict, rule.id) for rule in self.rules), (self.default, None))

    def matched(self, rows: Rows) -> Iterator[Bits]:
        """For each rule in turn, the rows that satisfy it, whatever the earlier rules took."""
        every_row = np.packbits(np.ones(rows.size, dtype=bool))
        distinct = {condition for rule in self.rules for condition in rule.conditions}
        # One feature after another, so that its column stays in the processor's cache.
        by_feature = sorted(distinct, key=lambda condition: condition.feature)
        satisfying = {condition: np.packbits(rows.where(condition)) for condition in by_feature}
        for rule in self.rules:
            bits = every_row
            for condition in rule.conditions:
                bits = bits & satisfying[condition]
            yield bits

    def decide(self, rows: Rows) -> NDArray[np.unsignedinteger[Any]]:
        """The position of each row's first matching rule; `len(rules)` where there is none."""
        no_rule = len(self.rules)
        every_row = np.packbits(np.ones(rows.size, dtype=bool))
        undecided = every_row.copy()
        # Positions stay packed, one binary digit at a time, since unpacking is the costly step.
        digits = np.zeros((no_rule.bit_length(), len(every_row)), dtype=np.uint8)
        for position, bits in enumerate(chain(self.matched(rows), [every_row])):
            taken = bits & undecided
            undecided ^= taken
            for digit in range(position.bit_length()):
                if position >> digit & 1:
                    digits[digit] |= taken
        first = np.zeros(rows.size, dtype=np.min_scalar_type(no_rule))
        for bits in digits[::-1]:
            first += first + np.unpackbits(bits, count=rows.size)
        return first

    def verdicts(self, rows: Rows) -> NDArray[np.object_]:
        return np.array([verdict for verdict, _ in self.outcomes], dtype=object).take(
            self.decide(rows)
        )

    def verdict(self, record: Record) -> str:
        return next((rule.verdict for rule in self.rules if rule.matches(record)), self.default)


def _digest(content: object) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()
