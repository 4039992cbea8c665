"""What a tally's counts mean. "Is it an attack?" and "is it this class?" are scored apart."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist, fmean
from typing import Any

from rulegen.findings.ports import wide_port_range
from rulegen.model.condition import Condition
from rulegen.model.ruleset import Rule, RuleSet
from rulegen.model.tally import RuleCounts, Tally

Summary = dict[str, Any]
"""Ready for JSON: a figure that could not be measured is None, never NaN."""

ENOUGH_EVIDENCE = 30
"""A precision measured on fewer rows than this is marked as resting on little evidence."""

FEWEST_MISTAKES = 3
"""Fewer mistakes than this are never held against a rule or a policy."""

NOISY_RATE = 0.01
"""A rule that alerts on a greater share of a site's ordinary traffic is noisy."""

_MOST_CULPRITS = 3
_CULPRIT_SHARE = 0.1
_Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True, slots=True)
class Rate:
    """`hits` out of `total`, with its 95% Wilson interval. It is falsy if `total` is 0."""

    hits: int = 0
    total: int = 0

    def __bool__(self) -> bool:
        return self.total > 0

    @property
    def share(self) -> float:
        return self.hits / self.total if self else 0.0

    @property
    def value(self) -> float | None:
        return self.share if self else None

    @property
    def low(self) -> float:
        if not self.hits:
            return 0.0
        spread = _Z * math.sqrt(self.hits * (1 - self.share) + _Z**2 / 4)
        return (self.hits + _Z**2 / 2 - spread) / (self.total + _Z**2)

    @property
    def high(self) -> float:
        return 1 - Rate(self.total - self.hits, self.total).low

    def exceeds(self, other: Rate) -> bool:
        """Whether it is higher beyond chance, by Newcombe's 95% interval for the difference."""
        margin = math.hypot(self.share - self.low, other.high - other.share)
        return bool(self and other) and self.share - other.share > margin


@dataclass(frozen=True, slots=True)
class ClassScore:
    precision: Rate
    recall: Rate
    alerted: Rate
    """The class's rows that get any alert; unmeasured where no class is known to be benign."""

    @property
    def f1(self) -> float:
        return 2 * self.recall.hits / (self.precision.total + self.recall.total)

    def summary(self) -> Summary:
        return {
            "rows": self.recall.total,
            "precision": self.precision.value,
            "recall": self.recall.value,
            "f1": self.f1,
            "alerted": self.alerted.value,
        }


@dataclass(frozen=True, slots=True)
class RuleScore:
    rule: Rule
    counts: RuleCounts
    firing: Rate
    precision: Rate
    """Of the rows that it covers, those of its class."""
    attacks: Rate
    """Of the rows that it covers, those of any class but the benign one."""
    alerts: bool
    """Its verdict is an alert, not a pass."""
    port_range: Condition | None
    """A likely shortcut."""

    @property
    def false_positives(self) -> int:
        return self.counts.benign if self.alerts else 0

    @property
    def little_evidence(self) -> bool:
        return self.counts.covered < ENOUGH_EVIDENCE

    @property
    def mostly_wrong(self) -> bool:
        mistakes = self.precision.total - self.precision.hits
        return self.alerts and mistakes >= FEWEST_MISTAKES and self.precision.share < 0.5

    @property
    def let_through(self) -> int:
        return 0 if self.alerts else self.attacks.hits

    @property
    def noisy(self) -> bool:
        """Meaningful only on background traffic, in which attacks are rare."""
        return self.alerts and self.firing.share > NOISY_RATE

    def summary(self) -> Summary:
        precision = self.precision
        return {
            "id": self.rule.id,
            "verdict": self.rule.verdict,
            "covered": self.counts.covered,
            "decided": self.counts.decided,
            "firing_rate": self.firing.value,
            "precision": precision.value,
            "precision_interval": [precision.low, precision.high] if precision else None,
            "attack_precision": self.attacks.value,
            "false_positives": self.false_positives if self.attacks else None,
            "attacks_let_through": self.let_through if self.attacks else None,
            "little_evidence": self.little_evidence,
            "likely_shortcut": self.port_range and self.port_range.feature,
        }


@dataclass(frozen=True)
class Scores:
    """A policy's figures on some rows. Those that need labels or a benign class may be empty."""

    policy: RuleSet
    tally: Tally

    @property
    def rows(self) -> int:
        return self.tally.rows

    @property
    def labelled(self) -> bool:
        return bool(self.tally.confusion)

    @property
    def quiet(self) -> str:
        """The one verdict that is not an alert."""
        benign = self.policy.schema.benign
        return self.policy.default if benign is None else benign

    @cached_property
    def classes(self) -> Mapping[str, ClassScore]:
        """Each class that is some row's label or verdict."""
        confusion, benign = self.tally.confusion, self.policy.schema.benign
        given: Counter[str] = sum(map(Counter, confusion.values()), Counter())

        def score(name: str) -> ClassScore:
            verdicts = Counter(confusion.get(name, {}))
            right, rows = verdicts[name], verdicts.total()
            alerted = Rate() if benign is None else Rate(rows - verdicts[benign], rows)
            return ClassScore(Rate(right, given[name]), Rate(right, rows), alerted)

        return {name: score(name) for name in sorted({*confusion, *given})}

    @property
    def largest_first(self) -> list[str]:
        """The classes in the order to show them: the quiet one, and then by their rows."""
        classes = self.classes
        return sorted(classes, key=lambda name: (name != self.quiet, -classes[name].recall.total))

    @cached_property
    def rules(self) -> Mapping[str, RuleScore]:
        return {rule.id: self._rule_score(rule) for rule in self.policy.rules}

    def _rule_score(self, rule: Rule) -> RuleScore:
        counts = self.tally.rules.get(rule.id, RuleCounts())
        covered, knows_attacks = counts.covered, self.policy.schema.benign is not None
        return RuleScore(
            rule,
            counts,
            firing=Rate(covered, self.rows),
            precision=Rate(counts.correct, covered) if self.labelled else Rate(),
            attacks=Rate(
                covered - counts.benign, covered if self.labelled and knows_attacks else 0
            ),
            alerts=rule.verdict != self.quiet,
            port_range=wide_port_range(rule, self.policy.schema),
        )

    @property
    def worst_first(self) -> list[RuleScore]:
        """By false positives, then by precision and evidence; with no labels, by firing rate."""
        if not self.labelled:
            return sorted(self.rules.values(), key=lambda s: (not s.alerts, -s.firing.hits))
        return sorted(
            self.rules.values(),
            key=lambda s: (-s.false_positives, not s.precision, s.precision.share, s.firing.hits),
        )

    @property
    def culprits(self) -> list[RuleScore]:
        """The few rules behind most of the false positives."""
        least = max(self.false_positive_rate.hits * _CULPRIT_SHARE, FEWEST_MISTAKES)
        worst = [score for score in self.worst_first[:_MOST_CULPRITS] if score.false_positives]
        return worst[:1] + [score for score in worst[1:] if score.false_positives >= least]

    @property
    def missed(self) -> Counter[str]:
        """The rows of each class of attack that get the benign verdict."""
        attacks = {name: s.alerted for name, s in self.classes.items() if name != self.quiet}
        return +Counter({name: rate.total - rate.hits for name, rate in attacks.items()})

    @property
    def accuracy(self) -> Rate:
        return _pooled([score.recall for score in self.classes.values()])

    @property
    def macro_f1(self) -> float | None:
        return fmean(score.f1 for score in self.classes.values()) if self.labelled else None

    @property
    def false_positive_rate(self) -> Rate:
        """The benign rows that get an alert."""
        return _pooled([s.alerted for name, s in self.classes.items() if name == self.quiet])

    @property
    def recall(self) -> Rate:
        """The non-benign rows that get any alert."""
        return _pooled([s.alerted for name, s in self.classes.items() if name != self.quiet])

    @property
    def alert_precision(self) -> Rate:
        """The alerts that fall on a non-benign row."""
        return Rate(self.recall.hits, self.recall.hits + self.false_positive_rate.hits)

    @property
    def alert_rate(self) -> Rate:
        """The rows that get an alert, which takes no labels to know."""
        scores = self.rules.values()
        if self.policy.default == self.quiet:
            return Rate(sum(s.counts.decided for s in scores if s.alerts), self.rows)
        return Rate(self.rows - sum(s.counts.decided for s in scores if not s.alerts), self.rows)

    def headline(self) -> Summary:
        return {
            "rows": self.rows,
            "accuracy": self.accuracy.value,
            "false_positive_rate": self.false_positive_rate.value,
            "recall": self.recall.value,
            "alert_precision": self.alert_precision.value,
            "macro_f1": self.macro_f1,
            "alert_rate": self.alert_rate.value,
        }

    def summary(self) -> Summary:
        return self.headline() | {
            "classes": {name: score.summary() for name, score in self.classes.items()},
            "confusion": {label: dict(row) for label, row in self.tally.confusion.items()},
            "rules": [score.summary() for score in self.rules.values()],
        }


def _pooled(rates: list[Rate]) -> Rate:
    return Rate(sum(rate.hits for rate in rates), sum(rate.total for rate in rates))
