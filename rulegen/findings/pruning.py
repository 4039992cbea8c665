"""What pruning tried."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class PruningStep:
    """One tree of the cost-complexity path."""

    alpha: float
    """The price of a leaf; for `auto`, in rows, and of a condition too."""
    leaves: int
    accuracy: float | None
    """On validation rows or by cross-validation; None if the strength was given."""
    chosen: bool
