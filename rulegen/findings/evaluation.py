"""How a policy does on new rows, beside how it did on earlier ones."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from math import inf
from typing import Literal

from rulegen.findings.alerts import AlertFigures
from rulegen.findings.production import Production
from rulegen.findings.review import Examples, Provenance
from rulegen.findings.scores import Rate, Scores, Summary
from rulegen.model import Condition, Notice, Record, Rule, RuleSet, Tally, Value
from rulegen.model.documents import condition_fields
from rulegen.model.values import number_text

Change = Literal["stopped-firing", "fires-less", "fires-more", "lost-precision"]


@dataclass(frozen=True, slots=True)
class RuleDrift:
    rule: str
    change: Change
    before: Rate
    now: Rate
    """The rule's precision if it lost that, else its firing rate."""

    def summary(self) -> Summary:
        return asdict(self) | {"before": self.before.value, "now": self.now.value}


@dataclass(frozen=True, slots=True)
class Decline:
    """A figure of the whole policy, or the recall of one class, that has got worse."""

    change: Literal["lost-recall", "more-false-positives"]
    before: Rate
    now: Rate
    label: str | None = None

    def summary(self) -> Summary:
        rates = {"before": self.before.value, "now": self.now.value}
        return {"change": self.change, "class": self.label, **rates}


@dataclass(frozen=True, slots=True)
class Miss:
    """A condition that missed attacks fail, in the rules that came nearest to catching them."""

    label: str
    rows: Rate
    """Of the class's missed rows, those that fail it."""
    rule: Rule
    condition: Condition
    example: Record

    def summary(self) -> Summary:
        return {
            "class": self.label,
            "missed": self.rows.total,
            "failing": self.rows.hits,
            "rule": self.rule.id,
            "condition": condition_fields(self.condition),
            "example": {name: _for_json(value) for name, value in self.example.items()},
        }


def _for_json(value: Value) -> Value:
    return number_text(value) if value in (inf, -inf) and not isinstance(value, str) else value


@dataclass(frozen=True, slots=True)
class Conclusion:
    action: Literal["keep", "tune", "retrain"]
    reason: str
    advice: str
    """What the command is for."""
    command: str
    measured: bool = True
    """False if the policy is kept only because nothing could be measured against it."""


@dataclass(frozen=True, slots=True)
class NewMissing:
    """A column that is empty where it never was, or far more often."""

    feature: str
    before: Rate
    now: Rate

    def summary(self) -> Summary:
        return {"rows": self.now.hits, "before": self.before.value, "now": self.now.value}


@dataclass(frozen=True, slots=True)
class UnseenCategories:
    feature: str
    rows: Rate
    values: tuple[str, ...]
    """Empty if they are too many to list."""

    def summary(self) -> Summary:
        return {"rows": self.rows.hits, "values": list(self.values)}


@dataclass(frozen=True)
class Drift:
    rules: tuple[RuleDrift, ...] = ()
    """The changes that touch the most rows come first. A rule may have two."""
    new_missing: tuple[NewMissing, ...] = ()
    unseen_categories: tuple[UnseenCategories, ...] = ()
    declines: tuple[Decline, ...] = ()

    @cached_property
    def by_rule(self) -> Mapping[str, list[RuleDrift]]:
        changes: dict[str, list[RuleDrift]] = {}
        for change in self.rules:
            changes.setdefault(change.rule, []).append(change)
        return changes

    def summary(self) -> Summary:
        return {
            "declines": [decline.summary() for decline in self.declines],
            "drift": [change.summary() for change in self.rules],
            "unseen_categories": {new.feature: new.summary() for new in self.unseen_categories},
            "new_missing": {new.feature: new.summary() for new in self.new_missing},
        }


@dataclass(frozen=True)
class Earlier:
    """What new rows are compared with."""

    on: Literal["held-out", "training", "reference"]
    scores: Scores
    every_row: Tally
    """For firing rates: the scored rows, and any beside them that had no label."""
    known: Tally
    """Says which categories, and how many missing values, were already seen."""


@dataclass(frozen=True, slots=True)
class Check:
    """A limit on a rate. For `fail-on-drift`, its hits are the drifted rules and the declines."""

    name: Literal["max-fpr", "min-recall", "fail-on-drift"]
    limit: float
    measured: Rate

    @property
    def passed(self) -> bool:
        share = self.measured.share
        return share >= self.limit if self.name == "min-recall" else share <= self.limit

    def summary(self) -> Summary:
        return asdict(self) | {"measured": self.measured.value, "passed": self.passed}


@dataclass(frozen=True)
class Evaluation:
    conclusion: Conclusion
    scores: Scores
    before: Earlier | None
    """An edited policy has none, unless reference rows are given."""
    drift: Drift
    misses: tuple[Miss, ...]
    checks: tuple[Check, ...]
    notices: tuple[Notice, ...]
    examples: Examples
    alerts: AlertFigures | None
    excluded: int
    """The rows that the policy's `where` leaves out, which are in no figure."""
    production: Production | None
    provenance: Provenance

    def __repr__(self) -> str:
        policy, action = self.rules.fingerprint[:8], self.conclusion.action
        return f"<Evaluation of {policy} on {self.scores.rows:,} rows: {action}>"

    @property
    def rules(self) -> RuleSet:
        return self.scores.policy

    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks)

    @property
    def unseen_classes(self) -> Mapping[str, int]:
        """The rows of each class that training never saw."""
        return {
            label: sum(verdicts.values())
            for label, verdicts in self.scores.tally.confusion.items()
            if label not in self.rules.schema.classes
        }

    def summary(self) -> Summary:
        return {
            "conclusion": asdict(self.conclusion),
            "fingerprint": self.rules.fingerprint,
            "standing": self.rules.standing,
            "labelled": self.scores.labelled,
            "passed": self.passed,
            "checks": [check.summary() for check in self.checks],
            **self.scores.summary(),
            "excluded": self.excluded,
            "alerts": self.alerts and self.alerts.summary(name_hosts=True),
            **self.drift.summary(),
            "misses": [miss.summary() for miss in self.misses],
            "unseen_classes": dict(self.unseen_classes),
            "warnings": [asdict(notice) for notice in self.notices],
            "production": self.production and self.production.summary(),
            "before": self.before and {"on": self.before.on, **self.before.scores.summary()},
            "provenance": asdict(self.provenance),
        }
