"""Why rows get their verdicts."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from rulegen.model import Condition, Range, Record, Rule, RuleSet, Value
from rulegen.model.documents import json_record
from rulegen.phrases import counted


@dataclass(frozen=True, slots=True)
class Test:
    """A condition beside the row's value."""

    condition: Condition
    value: Value

    @property
    def holds(self) -> bool:
        return self.condition.holds(self.value)

    @property
    def missed_by(self) -> float | None:
        """How far a number is from the bound that it fails."""
        condition, value = self.condition, self.value
        if not (isinstance(condition, Range) and isinstance(value, float)) or self.holds:
            return None
        gaps = [abs(value - bound.value) for bound in condition.bounds]
        return min(gaps) if gaps and math.isfinite(min(gaps)) else None


@dataclass(frozen=True, slots=True, kw_only=True)
class Explanation:
    file: str
    line: int
    """In a format that has no lines, the row's number."""
    record: Record
    """The values that the policy tests."""
    kept: Mapping[str, str | None]
    verdict: str
    rule: Rule | None
    """The first that matches."""
    excluded: bool
    """By the policy's `where`, so no rule applies."""
    instead_of: Rule | None
    """Where `rule` gives the default verdict: the first later one that would give another."""
    nearest: Rule | None
    """Where no rule with another verdict than the default matches: the one that nearly does."""

    def tests(self, conditions: tuple[Condition, ...]) -> list[Test]:
        return [Test(condition, self.record[condition.feature]) for condition in conditions]


@dataclass(frozen=True)
class Explanations:
    policy: RuleSet
    rows: tuple[Explanation, ...]
    worded: Callable[[Condition], str] = field(compare=False)

    def __repr__(self) -> str:
        return f"<Explanations of {counted(len(self.rows), 'row')}>"

    def summary(self) -> list[dict[str, Any]]:
        """What `rulegen explain --json` prints."""
        return list(map(self._fields, self.rows))

    def _fields(self, row: Explanation) -> dict[str, Any]:
        def tests(conditions: tuple[Condition, ...]) -> list[dict[str, Any]]:
            return [
                {
                    "feature": test.condition.feature,
                    "condition": self.worded(test.condition),
                    **json_record({"value": test.value}),
                    "holds": test.holds,
                    **json_record({"missed_by": test.missed_by}),
                }
                for test in row.tests(conditions)
            ]

        def other(rule: Rule | None) -> dict[str, Any] | None:
            if rule is None:
                return None
            return {"rule": rule.id, "verdict": rule.verdict, "conditions": tests(rule.conditions)}

        return {
            "file": row.file,
            "line": row.line,
            **({"kept": dict(row.kept)} if row.kept else {}),
            "verdict": row.verdict,
            "rule": row.rule and row.rule.id,
            "excluded": row.excluded,
            "conditions": tests(row.rule.conditions if row.rule else ()),
            **({"where": tests(self.policy.schema.where)} if row.excluded else {}),
            "instead_of": other(row.instead_of),
            "nearest": other(row.nearest),
        }
