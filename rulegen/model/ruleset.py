"""A policy: IF-AND-THEN rules, of which the first that matches gives the verdict."""

from __future__ import annotations

import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import astuple, dataclass, field, fields, replace
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from rulegen.errors import InputError
from rulegen.model.alerts import Alert, Alerts, Threshold, VerdictInfo
from rulegen.model.condition import Condition, Mask
from rulegen.model.condition.overlap import Overlaps
from rulegen.model.dataset import Rows
from rulegen.model.schema import Feature, Schema
from rulegen.model.tally import Tally, WorstCapture
from rulegen.model.tree import Tree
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

TALLIES = ("training", "held_out", "background")

_RULES_MATCHED_AT_ONCE = 1000  # each of their conditions takes a bit for every row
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
    alert: Alert | None = None

    @property
    def size(self) -> int:
        """Each bound, category list or bare test for missing is one condition."""
        return sum(len(condition.tests) or 1 for condition in self.conditions)

    @property
    def items(self) -> int:
        """Each bound and each listed value is one item."""
        return sum(condition.items for condition in self.conditions)

    @property
    def by_feature(self) -> dict[str, Condition]:
        return {condition.feature: condition for condition in self.conditions}

    @property
    def meaning(self) -> list[Any]:
        """What the rule does, in a canonical form for hashing."""
        return [self.verdict, _meaning(self.conditions)]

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
            hashed = digest(rule.meaning)
            while (rule_id := f"r-{hashed[:digits].ljust(digits, '0')}") in taken:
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
    background: Tally | None = None
    """On unlabelled traffic of the site."""
    worst_captures: Mapping[str, WorstCapture] = field(default_factory=dict)
    """By rule id."""
    before_allow_list: frozenset[str] = frozenset()
    """The ids of rules whose counts may include rows that an override has since allowed."""
    alerts: Alerts | None = None
    verdict_info: Mapping[str, VerdictInfo] = field(default_factory=dict)
    """What `rules.yaml` calls `verdicts`."""

    def __getstate__(self) -> dict[str, Any]:
        """Without what is cached, which is quicker to work out again than to send."""
        return {own.name: getattr(self, own.name) for own in fields(self)}

    @property
    def default(self) -> str:
        return self.schema.default

    @property
    def size(self) -> int:
        return sum(rule.size for rule in self.rules)

    @property
    def items(self) -> int:
        return sum(rule.items for rule in self.rules)

    @property
    def overrides(self) -> tuple[Rule, ...]:
        return tuple(rule for rule in self.rules if rule.override)

    @property
    def conditions(self) -> list[Condition]:
        """Those of each rule in turn."""
        return [condition for rule in self.rules for condition in rule.conditions]

    @cached_property
    def used_features(self) -> tuple[Feature, ...]:
        return self.schema.tested(self.conditions)

    @cached_property
    def fingerprint(self) -> str:
        """Changes with anything that can change a verdict or an alert; not with ids or notes."""
        features = _spellings(self.used_features)
        rules = [[rule.override, rule.meaning] for rule in self.rules]
        missing = sorted(self.schema.missing_spellings)
        content: list[Any] = [self.default, features, missing, rules]
        # These count only where they are present, so that a rulegen/1 file keeps its fingerprint.
        if self.schema.where:
            content.append({"where": _meaning(self.schema.where)})
        if self.alerts:
            thresholds = [astuple(self.threshold(rule)) for rule in self.alerting]
            content.append({"alerts": [self.alerts.time, self.alerts.by, thresholds]})
        elif own := [[at, astuple(r.alert)] for at, r in enumerate(self.rules) if r.alert]:
            content.append({"alert": own})
        return digest(content)[:_FINGERPRINT_DIGITS]

    def reading(self, conditions: Iterable[Condition]) -> list[Any]:
        """All that settles which rows satisfy these conditions but they themselves, for hashing."""
        schema = self.schema
        features = (schema.by_name[c.feature] for c in (*conditions, *schema.where))
        return [_spellings(features), sorted(schema.missing_spellings), _meaning(schema.where)]

    @property
    def tallies(self) -> dict[str, Tally]:
        """Those that it has, by their names in `rules.yaml`."""
        return {name: tally for name in TALLIES if (tally := getattr(self, name))}

    def with_tallies(self, tallies: Mapping[str, Tally]) -> RuleSet:
        """These in place of all its own."""
        named: dict[str, Any] = {name: tallies.get(name) for name in TALLIES}
        return replace(self, **named)

    @property
    def alerting(self) -> tuple[Rule, ...]:
        """The rules that can have hits: those whose verdict is not the default."""
        return tuple(rule for rule in self.rules if rule.verdict != self.default)

    def required_alerts(self) -> Alerts:
        if self.alerts is None:
            raise InputError(
                "The policy does not say how hits become alerts. Add a line such as "
                "`alerts: {time: ts, by: [src_ip], every: 3600}` to it, or to an --overrides file."
            )
        return self.alerts

    def threshold(self, rule: Rule) -> Threshold:
        return Threshold.of(self.required_alerts(), rule.alert)

    @cached_property
    def alert_keys(self) -> tuple[str, ...]:
        """Every `by` column: the policy's, and then those that only its rules name."""
        own = (name for rule in self.alerting for name in self.threshold(rule).by)
        return tuple(dict.fromkeys((*self.required_alerts().by, *own)))

    @property
    def alert_columns(self) -> tuple[str, ...]:
        """`alert_keys`, and the columns whose different values are counted."""
        counted = (self.threshold(rule).distinct for rule in self.alerting)
        return tuple(dict.fromkeys((*self.alert_keys, *filter(None, counted))))

    def hits(self, rows: Rows) -> Iterator[tuple[Rule, Mask]]:
        """Each of `alerting` with the rows that match it and get its verdict."""
        undecided = np.packbits(np.ones(rows.size, dtype=bool))
        given: dict[str, Bits] = defaultdict(np.zeros_like(undecided).copy)
        for rule, matched in zip(self.rules, self.matched(rows), strict=True):
            given[rule.verdict] |= matched & undecided
            undecided &= ~matched
            if rule.verdict != self.default:
                yield rule, np.unpackbits(matched & given[rule.verdict], count=rows.size).view(bool)

    def learned(self) -> RuleSet:
        """The part that the proof covers."""
        rules = tuple(rule for rule in self.rules if not rule.override)
        return RuleSet(self.schema, rules, self.form)

    def exceptions(self, position: int) -> tuple[Rule, ...]:
        """The earlier rules that overlap this one and give another verdict.

        Used alone, a rule is right only on records that none of these match.
        """
        met = (self.rules[at] for at in self.overlapping(position).tolist())
        return tuple(rule for rule in met if rule.verdict != self.rules[position].verdict)

    def overlapping(self, position: int) -> NDArray[np.intp]:
        """The positions of the earlier rules that may match a record along with this one."""
        return np.flatnonzero(self._meeting(self.rules[position].conditions)[:position])

    @cached_property
    def _meeting(self) -> Callable[[tuple[Condition, ...]], Mask]:
        """Each export, and each dialect in the report, asks about the same rules."""
        return lru_cache(maxsize=256)(Overlaps([rule.conditions for rule in self.rules]).meeting)

    @cached_property
    def outcomes(self) -> tuple[tuple[str, str | None], ...]:
        """The verdict and the rule id for each index that `decide` gives."""
        return (*((rule.verdict, rule.id) for rule in self.rules), (self.default, None))

    def matched(self, rows: Rows) -> Iterator[Bits]:
        """For each rule in turn, the rows that satisfy it, whatever the earlier rules took.

        A row that `where` excludes satisfies none.
        """
        every_row = np.packbits(rows.meeting(self.schema.where))
        for conditions, rules in self._sharing_conditions:
            satisfying = [np.packbits(rows.where(condition)) for condition in conditions]
            for positions in rules:
                bits = every_row
                for position in positions:
                    bits = bits & satisfying[position]
                yield bits

    @cached_property
    def _sharing_conditions(self) -> list[tuple[list[Condition], list[list[int]]]]:
        """For each run of rules: their distinct conditions, and each rule's as positions there."""
        runs = []
        for start in range(0, len(self.rules), _RULES_MATCHED_AT_ONCE):
            rules = self.rules[start : start + _RULES_MATCHED_AT_ONCE]
            distinct = {condition for rule in rules for condition in rule.conditions}
            # One feature after another, so that its column stays in the processor's cache.
            by_feature = sorted(distinct, key=lambda condition: condition.feature)
            place = {condition: position for position, condition in enumerate(by_feature)}
            runs.append((by_feature, [[place[c] for c in rule.conditions] for rule in rules]))
        return runs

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

    def first_match(self, record: Record) -> Rule | None:
        rules = self.rules if self.schema.admits(record) else ()
        return next((rule for rule in rules if rule.matches(record)), None)

    def verdict(self, record: Record) -> str:
        return rule.verdict if (rule := self.first_match(record)) else self.default


def _spellings(features: Iterable[Feature]) -> list[Any]:
    return sorted([f.name, f.type, name_key(f.source or f.name), f.booleans] for f in features)


def _meaning(conditions: Iterable[Condition]) -> list[Any]:
    ordered = sorted(conditions, key=lambda condition: condition.feature)
    return [[c.feature, c.meaning or c.all_values, c.missing] for c in ordered]


def digest(content: object) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()


def check_benign(model: RuleSet | Tree, needing: str) -> None:
    """Call it before raising alerts. `needing` starts a sentence: `--alerts-only`, `Sigma`.

    A person who writes a policy chooses its default. Training that knows no benign class takes
    the most frequent one, which may be an attack.
    """
    by_hand = isinstance(model, RuleSet) and (model.standing, model.form) == ("unproved", "ordered")
    if model.schema.benign is None and not by_hand:
        default = model.schema.default
        raise InputError(
            f"{needing} needs to know the benign class, or it would hide every row of {default!r}, "
            "which is only the most frequent class. Train again with --benign CLASS. If "
            f"{default!r} is benign, adding it to rules.yaml as `benign:` does as well."
        )
