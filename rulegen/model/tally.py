"""What a policy did on some rows, as counts that add up across batches."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class RuleCounts:
    matched: int = 0
    """Rows that satisfy the rule's conditions."""
    decided: int = 0
    """Of the matched rows, those that no earlier rule took."""
    covered: int = 0
    """Of the matched rows, those that get this rule's verdict, from it or from an earlier rule."""
    correct: int = 0
    """Of the covered rows, those labelled with the rule's verdict."""
    benign: int = 0
    """Of the covered rows, those labelled benign."""

    @property
    def precision(self) -> float | None:
        return self.correct / self.covered if self.covered else None


@dataclass(frozen=True, slots=True)
class WorstCapture:
    """The capture in which a rule flags the largest share of the benign rows."""

    capture: str
    flagged: int
    benign_rows: int


@dataclass(frozen=True)
class Tally:
    rows: int
    rules: Mapping[str, RuleCounts]
    """By rule id. An edited policy lacks the rules whose rows may have changed, and `confusion`."""
    confusion: Mapping[str, Mapping[str, int]] = field(default_factory=dict)
    """Rows by label and then by verdict, without zeros; empty for unlabelled rows."""
    missing: Mapping[str, int] = field(default_factory=dict)
    """Missing cells of each feature that the rules use."""
    categories: Mapping[str, frozenset[str]] = field(default_factory=dict)
    """The values met in each category feature that the rules use, unless there are too many."""
    benign_rows: int | None = None
    """Kept from `confusion` when that is dropped."""

    def labelled_benign(self, benign: str | None) -> int:
        return self.benign_rows or sum(self.confusion.get(benign or "", {}).values())
