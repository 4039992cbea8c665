"""Ways of learning, scored side by side on one table."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from rulegen.model.notice import Notice


@dataclass(frozen=True, kw_only=True)
class Entry:
    """One set of options. All but the cross-validated figures are of its tree on all the rows."""

    options: Mapping[str, Any]
    """The algorithm, the criterion, the pruning method, and whatever else the grid varies."""
    training_accuracy: float
    cv_accuracy: float
    cv_deviation: float
    """The standard deviation of the folds' accuracies."""
    depth: int
    leaves: int
    rules: int
    conditions: int
    items: int
    seconds: float
    """To grow and prune."""
    command: str
    """The `train` command with these options."""


@dataclass(frozen=True, kw_only=True)
class Comparison:
    rows: int
    folds: int
    grid: Mapping[str, Sequence[Any]]
    """The values that each option took."""
    entries: tuple[Entry, ...]
    notices: tuple[Notice, ...]

    @property
    def best(self) -> Entry:
        """The most accurate by cross-validation; of equals, the one with the shortest rules."""
        return min(self.entries, key=lambda e: (-e.cv_accuracy, e.conditions, e.leaves))

    def __repr__(self) -> str:
        best = self.best
        return f"<Comparison of {len(self.entries)}; best: {best.options}, {best.cv_accuracy:.2%}>"

    def summary(self) -> dict[str, Any]:
        """What `rulegen compare --json` prints."""
        results = [{**entry.options, **_figures(entry)} for entry in self.entries]
        return {
            "rows": self.rows,
            "folds": self.folds,
            "grid": {name: list(values) for name, values in self.grid.items()},
            "results": results,
            "best": results[self.entries.index(self.best)],
            "warnings": [asdict(notice) for notice in self.notices],
        }


def _figures(entry: Entry) -> dict[str, Any]:
    return {name: value for name, value in asdict(entry).items() if name != "options"}
