"""How two models differ: on real rows, on every possible record, and rule by rule."""

from dataclasses import dataclass
from typing import Any, Literal

from rulegen.findings.scores import Summary
from rulegen.model import Condition, Feature, Model, Range, Record, Rule
from rulegen.model.documents import alert_fields, condition_fields, json_record


@dataclass(frozen=True)
class Edit:
    """One feature's condition before and after; None where the rule has none."""

    old: Condition | None
    new: Condition | None

    @property
    def kind(self) -> Literal["added", "dropped", "moved", "changed"]:
        if self.old is None or self.new is None:
            return "added" if self.new else "dropped"
        same_bounds = isinstance(self.old, Range) and self.old.tests.keys() == self.new.tests.keys()
        return "moved" if same_bounds and self.old.tests != self.new.tests else "changed"


@dataclass(frozen=True)
class Change:
    old: Rule
    new: Rule

    @property
    def edits(self) -> list[Edit]:
        old, new = self.old.by_feature, self.new.by_feature
        edits = (Edit(old.get(feature), new.get(feature)) for feature in old | new)
        return [edit for edit in edits if edit.old != edit.new]


@dataclass(frozen=True)
class RuleChanges:
    kept: tuple[Rule, ...]
    """With the same conditions, verdict and threshold in both, as the new policy has them."""
    changed: tuple[Change, ...]
    removed: tuple[Rule, ...]
    added: tuple[Rule, ...]
    reordered: bool
    """The rules that are in both stand in another order."""


@dataclass(frozen=True)
class Region:
    """Every record that meets the conditions gets `old` from one model and `new` from the other."""

    conditions: tuple[Condition, ...]
    old: str
    new: str
    example: Record
    share: float
    """Of all combinations of the values that the two models tell apart."""
    rows: int | None
    """How many of the real rows lie in it, if any were given."""


@dataclass(frozen=True)
class Regions:
    largest: tuple[Region, ...]
    """Largest first; they may overlap. If it is empty, the models are proved equal."""
    complete: bool
    """They hold every record on which the models differ."""
    features: tuple[Feature, ...]
    """The columns that their conditions name."""


@dataclass(frozen=True)
class BrokenRow:
    file: str
    line: int
    label: str
    old: str
    new: str
    record: Record
    """The values that its deciding rules test."""


@dataclass(frozen=True)
class LabelledFlips:
    """What the labels say of the rows that flip."""

    fixed: int
    """The old verdict was not the label, and the new one is."""
    broke: int
    attacks_lost: int
    """Flagged before, as whatever class, and now given the default verdict."""
    broken: tuple[BrokenRow, ...]
    """The first of them, lost attacks before the others."""


@dataclass(frozen=True)
class Flips:
    rows: int
    counts: dict[tuple[str, str], int]
    """Rows by (old verdict, new verdict) where those differ, the most first."""
    labelled: LabelledFlips | None = None

    @property
    def flipped(self) -> int:
        return sum(self.counts.values())


@dataclass(frozen=True)
class Setting:
    """A changed setting that can affect a verdict or an alert, such as the default."""

    name: str
    feature: str | None
    old: str | tuple[str, ...] | None
    new: str | tuple[str, ...] | None


@dataclass(frozen=True)
class Difference:
    old: Model
    new: Model
    flips: Flips | None
    regions: Regions
    settings: tuple[Setting, ...]
    rules: RuleChanges

    @property
    def equal(self) -> bool:
        """The two give the same verdict on every possible record."""
        return not self.regions.largest

    @property
    def alerts_differ(self) -> bool:
        """`alerts` or a rule's threshold has changed."""
        thresholds = (change.old.alert != change.new.alert for change in self.rules.changed)
        return any(thresholds) or any(setting.name == "alerts" for setting in self.settings)

    def __repr__(self) -> str:
        rules = self.rules
        return (
            f"<Difference: {'equal' if self.equal else 'not equal'}; rules: {len(rules.added)} "
            f"added, {len(rules.removed)} removed, {len(rules.changed)} changed>"
        )

    def summary(self) -> Summary:
        """What `rulegen diff --json` prints."""
        return {
            "equal": self.equal,
            "alerts_differ": self.alerts_differ,
            "data": self.flips and _flip_fields(self.flips),
            "regions": [_region_fields(region) for region in self.regions.largest],
            "regions_complete": self.regions.complete,
            "settings": [vars(setting) for setting in self.settings],
            "rules": {
                "added": [_rule_fields(rule) for rule in self.rules.added],
                "removed": [_rule_fields(rule) for rule in self.rules.removed],
                "changed": [_change_fields(change) for change in self.rules.changed],
                "kept": [rule.id for rule in self.rules.kept],
                "reordered": self.rules.reordered,
            },
        }


def _flip_fields(flips: Flips) -> dict[str, Any]:
    ways = [{"old": old, "new": new, "rows": rows} for (old, new), rows in flips.counts.items()]
    fields = {"rows": flips.rows, "flipped": flips.flipped, "flips": ways}
    if (labelled := flips.labelled) is None:
        return fields
    broken = [vars(row) | {"record": json_record(row.record)} for row in labelled.broken]
    return fields | vars(labelled) | {"broken": broken}


def _region_fields(region: Region) -> dict[str, Any]:
    return {
        "if": [condition_fields(condition) for condition in region.conditions],
        "old": region.old,
        "new": region.new,
        "rows": region.rows,
        "example": json_record(region.example),
    }


def _rule_fields(rule: Rule) -> dict[str, Any]:
    conditions = list(map(condition_fields, rule.conditions))
    alert = {} if rule.alert is None else {"alert": alert_fields(rule.alert)}
    return {"id": rule.id, "if": conditions, "then": rule.verdict, **alert}


def _change_fields(change: Change) -> dict[str, Any]:
    edits = [
        {
            "kind": edit.kind,
            "old": edit.old and condition_fields(edit.old),
            "new": edit.new and condition_fields(edit.new),
        }
        for edit in change.edits
    ]
    return {"old": _rule_fields(change.old), "new": _rule_fields(change.new), "edits": edits}
