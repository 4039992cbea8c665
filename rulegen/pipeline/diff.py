"""What a new policy changes: on real rows, on every possible record, and rule by rule."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from rulegen.errors import InputError
from rulegen.model import Model, Rows, Rule
from rulegen.pipeline.policy import ModelSource, as_model, as_rules
from rulegen.progress import step
from rulegen.render.documents import condition_fields
from rulegen.verify.changes import Change, RuleChanges, rule_changes
from rulegen.verify.records import json_record
from rulegen.verify.regions import Region, Regions, differing_regions

if TYPE_CHECKING:
    from rulegen.table import Data, ReadOptions


@dataclass(frozen=True)
class Flips:
    rows: int
    counts: dict[tuple[str, str], int]
    """Rows by (old verdict, new verdict) where those differ, the most first."""

    @property
    def flipped(self) -> int:
        return sum(self.counts.values())


@dataclass(frozen=True)
class Setting:
    """Something outside the rules that can change a verdict, and did itself change."""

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

    def to_dict(self) -> dict[str, Any]:
        """What `rulegen diff --json` prints."""
        return {
            "equal": self.equal,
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


def diff(
    old: ModelSource,
    new: ModelSource,
    data: Data | None = None,
    *,
    regions: int = 5,
    reading: ReadOptions | None = None,
) -> Difference:
    """Compare two policies or trees, overrides included, listing at most `regions` regions."""
    if regions < 1:
        raise InputError("the number of regions to list must be at least 1.")
    old, new = as_model(old), as_model(new)
    flips, flipped = (None, None) if data is None else _flips(old, new, data, reading)
    step("Comparing verdicts on every possible record")
    return Difference(
        old=old,
        new=new,
        flips=flips,
        regions=differing_regions(old, new, regions, flipped),
        settings=tuple(setting for setting in _settings(old, new) if setting.old != setting.new),
        rules=rule_changes(as_rules(old), as_rules(new)),
    )


def _flips(
    old: Model, new: Model, data: Data, reading: ReadOptions | None
) -> tuple[Flips, list[Rows]]:
    """The counts, and the rows that flip as each model reads them."""
    from rulegen.table import ReadOptions, read_rows, rereadable

    step("Reading the rows")
    with rereadable(data) as data:  # each model reads the table in its own way
        rows = [
            read_rows(data, model.schema, model.used_features, reading or ReadOptions())
            for model in (old, new)
        ]
    before, after = old.verdicts(rows[0]), new.verdicts(rows[1])
    flipped = before != after
    counts = Counter(zip(before[flipped], after[flipped], strict=True))
    return Flips(len(before), dict(counts.most_common())), [read.take(flipped) for read in rows]


def _settings(old: Model, new: Model) -> Iterator[Setting]:
    yield Setting("default", None, old.schema.default, new.schema.default)
    spellings = [tuple(sorted(model.schema.missing_spellings)) for model in (old, new)]
    yield Setting("missing_spellings", None, *spellings)
    still_used = {feature.name: feature for feature in new.used_features}
    for was in old.used_features:
        if now := still_used.get(was.name):
            for name in ("type", "source", "booleans"):
                yield Setting(name, was.name, getattr(was, name), getattr(now, name))


def _flip_fields(flips: Flips) -> dict[str, Any]:
    ways = [{"old": old, "new": new, "rows": rows} for (old, new), rows in flips.counts.items()]
    return {"rows": flips.rows, "flipped": flips.flipped, "flips": ways}


def _region_fields(region: Region) -> dict[str, Any]:
    return {
        "if": [condition_fields(condition) for condition in region.conditions],
        "old": region.old,
        "new": region.new,
        "rows": region.rows,
        "example": json_record(region.example),
    }


def _rule_fields(rule: Rule) -> dict[str, Any]:
    return {"id": rule.id, "if": list(map(condition_fields, rule.conditions)), "then": rule.verdict}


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
