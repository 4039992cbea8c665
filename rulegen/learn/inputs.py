"""All that learning starts from, apart from its options."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rulegen.model import Dataset, Schema, Tree
from rulegen.model.parts import Parts
from rulegen.numerics.hashing import Hashes
from rulegen.numerics.threads import OnePart


@dataclass(frozen=True)
class Inputs:
    schema: Schema
    training: Parts[Dataset]
    """Rows with equal features share a part, since a row's fold depends on which copy it is."""
    validation: Parts[Dataset] | None = None
    size_of: Callable[[Tree], int] | None = None
    """How many conditions a tree's rules would have, for a method that weighs that."""
    folds: Callable[[Dataset], Hashes] | None = None
    """Gives rows that must share a fold the same number. Otherwise folds are random."""
    effective_rows: float | None = None
    """How many independent rows the training rows are worth, if fewer than they are."""

    @classmethod
    def of(cls, training: Dataset, validation: Dataset | None = None, **others: Any) -> Inputs:
        """Of rows that are in memory."""
        given = None if validation is None else OnePart(validation)
        return cls(training.schema, OnePart(training), given, **others)
