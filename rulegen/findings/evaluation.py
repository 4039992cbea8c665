"""How a policy does on new rows, beside how it did on earlier ones."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Literal

from rulegen.findings.production import Production
from rulegen.findings.review import Examples, Provenance
from rulegen.findings.scores import Rate, Scores, Summary
from rulegen.model.notice import Notice
from rulegen.model.ruleset import RuleSet
from rulegen.model.tally import Tally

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

    @cached_property
    def by_rule(self) -> Mapping[str, list[RuleDrift]]:
        changes: dict[str, list[RuleDrift]] = {}
        for change in self.rules:
            changes.setdefault(change.rule, []).append(change)
        return changes

    def summary(self) -> Summary:
        return {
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
    """A limit on a rate. For `fail-on-drift`, the rate is the share of rules that drifted."""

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
    scores: Scores
    before: Earlier | None
    """An edited policy has none, unless reference rows are given."""
    drift: Drift
    checks: tuple[Check, ...]
    notices: tuple[Notice, ...]
    examples: Examples
    production: Production | None
    provenance: Provenance

    def __repr__(self) -> str:
        return f"<Evaluation of {self.rules.fingerprint[:8]} on {self.scores.rows:,} rows>"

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
            "fingerprint": self.rules.fingerprint,
            "standing": self.rules.standing,
            "labelled": self.scores.labelled,
            "passed": self.passed,
            "checks": [check.summary() for check in self.checks],
            **self.scores.summary(),
            **self.drift.summary(),
            "unseen_classes": dict(self.unseen_classes),
            "warnings": [asdict(notice) for notice in self.notices],
            "production": self.production and self.production.summary(),
            "before": self.before and {"on": self.before.on, **self.before.scores.summary()},
            "provenance": asdict(self.provenance),
        }
