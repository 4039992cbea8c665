"""What pruning tried."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class PruningStep:
    """One tree of the cost-complexity path."""

    alpha: float
    leaves: int
    accuracy: float | None
    """On validation rows or by cross-validation; None if the strength was given."""
    chosen: bool
