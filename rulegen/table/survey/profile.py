"""What is known of a column when its role is decided."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulegen.model import Ranked
from rulegen.model.labels import name_words
from rulegen.table.header import Header, Heading

_LEVELS_TO_MATCH = 500
_CHARACTERS_TO_MATCH = 200
_NEARLY_ALL = 0.9
_FEW_LEVELS = 3


@dataclass(frozen=True)
class Profile:
    """A column beside its rows' labels. A sample of the rows serves as well as all of them."""

    heading: Heading
    header: Header
    column: Ranked
    labels: Ranked | None = None
    benign: str | None = None

    @cached_property
    def words(self) -> list[str]:
        return name_words(self.heading.name)

    def is_named(self, pattern: str) -> bool:
        """Whether the name's words, run together in lower case, are this pattern."""
        return re.fullmatch(pattern, "".join(self.words)) is not None

    def ends_as(self, pattern: str) -> bool:
        """As `is_named`, for the whole name or what follows a dot: `layers.udp.srcport`."""
        parts = ["".join(name_words(part)) for part in self.heading.name.split(".")]
        return any(re.fullmatch(pattern, "".join(parts[i:])) for i in range(len(parts)))

    def name_has(self, pattern: str) -> bool:
        return re.search(pattern, "".join(self.words)) is not None

    @property
    def is_number(self) -> bool:
        return self.column.levels.dtype != object

    @cached_property
    def is_whole(self) -> bool:
        levels = self.column.levels
        return self.is_number and bool((levels == np.floor(levels)).all())

    @property
    def is_consecutive(self) -> bool:
        levels = self.column.levels
        return self.is_whole and levels[-1] - levels[0] + 1 == len(levels)

    @property
    def counts_the_rows(self) -> bool:
        return self.is_consecutive and self.distinct == self.rows

    @property
    def singletons(self) -> int:
        """The values that only one row has."""
        return int(np.count_nonzero(self.column.level_counts() == 1))

    @property
    def distinct(self) -> int:
        return len(self.column.levels)

    @property
    def rows(self) -> int:
        return len(self.column.ranks)

    @cached_property
    def missing(self) -> int:
        return int(np.count_nonzero(self.column.is_missing()))

    def values_match(self, pattern: str, share: float = _NEARLY_ALL) -> bool:
        """Whether nearly all of a text column's distinct values have this form."""
        if self.is_number or not self.distinct:
            return False
        spread = self.column.levels[:: self.distinct // _LEVELS_TO_MATCH + 1]
        matches = re.compile(pattern, re.IGNORECASE).fullmatch
        return sum(1 for level in spread if matches(level[:_CHARACTERS_TO_MATCH])) >= share * len(
            spread
        )

    def values_between(self, low: float, high: float) -> bool:
        """Whether nearly all of a number column's distinct values lie in this range."""
        if not self.is_number or not self.distinct:
            return False
        outside = np.count_nonzero((self.column.levels < low) | (self.column.levels > high))
        return bool(outside <= (1 - _NEARLY_ALL) * self.distinct)

    def may_be_in_thousands(self) -> bool:
        """Whole numbers under 1000 beside others with exactly three decimals, none of them 0.x."""
        levels = self.column.levels
        if not self.is_number or self.is_whole or not 0 <= levels[0] <= levels[-1] < 1000:
            return False
        fractional = levels[levels % 1 > 0]
        has_wholes = _FEW_LEVELS <= self.distinct - len(fractional) >= self.distinct / 20
        needs_third_decimal = np.count_nonzero(fractional != fractional.round(2)) >= _FEW_LEVELS
        fits = fractional[0] > 1 and (fractional == fractional.round(3)).all()
        return bool(has_wholes and needs_third_decimal and fits)

    def against_labels(self, step: int = 1) -> "Pairs":
        """The column's cross-table with the labels, on every `step`th row."""
        assert self.labels is not None
        every_step = slice(None, None, step)
        return Pairs.of(self.column.take(every_step), self.labels.take(every_step))


class Pairs(NamedTuple):
    """Each pair of a rank and a label that occurs, sorted, with its number of rows."""

    ranks: NDArray[np.intp]
    labels: NDArray[np.intp]
    rows: NDArray[np.intp]

    @classmethod
    def of(cls, column: Ranked, labels: Ranked, rows: NDArray[Any] | None = None) -> "Pairs":
        """`rows` says how many rows each cell stands for, if not one."""
        classes = len(labels.levels)
        pairs = column.ranks.astype(np.intp) * classes + labels.ranks
        distinct, counts = np.unique(pairs, return_counts=True)
        if rows is not None:
            counts = np.bincount(distinct.searchsorted(pairs), rows).astype(np.intp)
        return cls(distinct // classes, distinct % classes, counts)
