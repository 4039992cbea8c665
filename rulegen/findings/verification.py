"""Whether a folder's exports match its policy, and whether the policy equals its tree."""

from dataclasses import asdict, dataclass
from typing import Literal

from rulegen.findings.scores import Summary
from rulegen.model import Record, Rule, RuleSet
from rulegen.model.documents import json_record


@dataclass(frozen=True)
class Counterexample:
    record: Record
    """A value for each column that either model uses; text where they read a cell differently."""
    first: str
    second: str


@dataclass(frozen=True)
class Conflict:
    """Two rules with different verdicts, and a record that matches both."""

    earlier: Rule
    later: Rule
    record: Record


@dataclass(frozen=True)
class Mismatch:
    record: Record
    policy: str
    export: object
    """What the export gave, in a form that JSON can hold."""


@dataclass
class Run:
    """How one file did against the policy."""

    file: str
    rows: int = 0
    edge_records: int = 0
    mismatches: int = 0
    example: Mismatch | None = None
    error: str | None = None

    @property
    def passed(self) -> bool:
        return not self.mismatches and self.error is None


ExportStatus = Literal["matches", "missing", "stale", "changed"]


@dataclass(frozen=True, repr=False)
class Verification:
    policy: RuleSet
    expected: str | None
    exports: dict[str, ExportStatus]
    runs: tuple[Run, ...]
    """Empty unless data was given."""
    exports_only: bool = False
    """The policy was not compared with its tree."""
    tree_changed: bool = False
    """`tree.json` is no longer the tree that training wrote."""
    counterexample: Counterexample | None = None
    """A record with the verdict of the learned rules first, and the tree's second."""
    conflict: Conflict | None = None
    """Where rules that call themselves standalone depend on their order."""

    def __repr__(self) -> str:
        outcome = "passed" if self.passed else "failed"
        return f"<Verification of {self.policy.fingerprint[:8]}: {outcome}>"

    @property
    def as_expected(self) -> bool:
        return self.expected in (None, self.policy.fingerprint)

    @property
    def exports_match(self) -> bool:
        unchanged = all(status == "matches" for status in self.exports.values())
        return unchanged and all(run.passed for run in self.runs)

    @property
    def equals_tree(self) -> bool | None:
        return None if self.exports_only else self.counterexample is None

    @property
    def passed(self) -> bool:
        """Approximate rules, as they were written, never claimed to equal the tree."""
        as_claimed = self.counterexample is None or self.policy.standing == "approximate"
        sound = as_claimed and not self.tree_changed and self.conflict is None
        return sound and self.as_expected and self.exports_match

    def summary(self) -> Summary:
        """What `rulegen verify --json` prints."""
        found, overlap = self.counterexample, self.conflict
        return {
            "passed": self.passed,
            "fingerprint": self.policy.fingerprint,
            "expected_fingerprint": self.expected,
            "standing": self.policy.standing,
            "exports_match": self.exports_match,
            "exports": self.exports,
            "runs": [asdict(run) for run in self.runs],
            "equals_tree": self.equals_tree,
            "tree_changed": self.tree_changed,
            "overrides": [rule.id for rule in self.policy.overrides],
            "counterexample": found
            and {"record": json_record(found.record), "policy": found.first, "tree": found.second},
            "conflict": overlap
            and {
                "rules": [overlap.earlier.id, overlap.later.id],
                "record": json_record(overlap.record),
            },
        }
