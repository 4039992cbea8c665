"""How large a policy is, and how well it did on a test file."""

from collections.abc import Sequence
from dataclasses import dataclass

from sklearn.metrics import accuracy_score, f1_score


@dataclass(frozen=True)
class Score:
    rules: int
    conditions: int
    accuracy: float
    macro_f1: float
    """Over the classes that the test file has or that the policy gave."""
    items: int = 0
    """Bounds and listed values, where they were counted."""

    @classmethod
    def of(
        cls,
        rules: int,
        conditions: int,
        labels: Sequence[str],
        verdicts: Sequence[str],
        items: int = 0,
    ) -> "Score":
        macro_f1 = f1_score(labels, verdicts, average="macro", zero_division=0)
        return cls(
            rules, conditions, float(accuracy_score(labels, verdicts)), float(macro_f1), items
        )
