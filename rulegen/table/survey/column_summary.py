"""All that the survey needs to know of a column, in a form that adds up across pieces."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rulegen.model import Ranked
from rulegen.table import limits
from rulegen.table.cells.ranking import rank_numbers, rank_texts
from rulegen.table.header import Header, Heading
from rulegen.table.survey.columns import (
    CellCounts,
    GatheredColumn,
    TextColumn,
    TypedColumn,
    first_strays,
)
from rulegen.table.survey.profile import CrossTable, Profile

MOST_VALUES = 1 << 16
"""Past this, a summary keeps only the values of least hash: a sample that no order changes."""

_SAMPLE_ERROR = 0.02  # five times the standard error of a count that is scaled up from that sample
_NOTHING = TypedColumn.all_missing(0)


@dataclass(frozen=True)
class ColumnSummary:
    pairs: pl.DataFrame | None
    """The `rows` of each `value` and `label`. None if the pieces did not agree on its type."""
    present: Counter[str]
    """By label, the rows that have a value."""
    typed: TypedColumn = _NOTHING
    """All but its values."""
    share: float = 1
    """Of the distinct values, how many `pairs` holds."""

    @classmethod
    def of(cls, column: GatheredColumn, labels: Ranked) -> ColumnSummary:
        """`labels` are the label column's texts, as they are written."""
        size = len(labels.ranks)
        typed = column.unfolded(size) if isinstance(column, TextColumn) else column.typed(size)
        found, levels = CrossTable.of(typed.values, labels), typed.values.levels
        values = pl.Series(levels.tolist(), dtype=pl.String) if levels.dtype == object else levels
        has_value = found.ranks < len(levels)
        pairs = pl.DataFrame(
            {
                "value": values[found.ranks[has_value]],
                "label": pl.Series(labels.levels.tolist()).gather(found.labels[has_value]),
                "rows": found.rows[has_value],
            }
        )
        present = Counter(dict(pairs.group_by("label").agg(pl.sum("rows")).iter_rows()))
        return cls(pairs, present, replace(typed, values=_NOTHING.values))._sampled()

    def __add__(self, other: ColumnSummary) -> ColumnSummary:
        pairs, mine, theirs = None, self.typed, other.typed
        if self.pairs is not None and other.pairs is not None and self.is_text == other.is_text:
            pairs = pl.concat([self.pairs, other.pairs]).group_by("value", "label").sum()
        files = mine.by_file, theirs.by_file
        typed = replace(
            _NOTHING,
            by_file={
                path: sum((own[path] for own in files if path in own), CellCounts())
                for path in chain(*files)
            },
            has_hex=mine.has_hex or theirs.has_hex,
            stray=mine.stray or theirs.stray,
            overflowed=mine.overflowed or theirs.overflowed,
            strays=first_strays(mine.strays, theirs.strays),
            missing_seen=mine.missing_seen | theirs.missing_seen,
        )
        share = min(self.share, other.share)
        return ColumnSummary(pairs, self.present + other.present, typed, share)._sampled()

    @property
    def is_text(self) -> bool | None:
        return None if self.pairs is None else self.pairs["value"].dtype == pl.String

    def _sampled(self) -> ColumnSummary:
        if self.pairs is None or len(self.pairs) <= MOST_VALUES:
            return self
        hashes = self.pairs["value"].hash()
        if len(distinct := hashes.unique()) <= MOST_VALUES:
            return self
        last = int(distinct.sort()[MOST_VALUES - 1])
        return replace(self, pairs=self.pairs.filter(hashes <= last), share=last / 2**64)

    def profiled(
        self,
        heading: Heading,
        header: Header,
        sizes: Counter[str],
        class_of: Mapping[str, str],
        benign: str | None,
    ) -> tuple[SummaryProfile, TypedColumn]:
        """On the rows whose label has a class. `sizes` are the rows with each label."""
        assert self.pairs is not None
        absent = [(None, label, rows) for label, rows in (sizes - self.present).items()]
        pairs = pl.concat([self.pairs, pl.DataFrame(absent, self.pairs.schema, orient="row")])
        pairs = pairs.filter(pl.col("label").is_in(list(class_of)))
        typed = self._typed(pairs["value"])
        profile = SummaryProfile(
            heading,
            header,
            typed.values,
            rank_texts(pairs["label"], class_of.get),
            benign,
            typed.strays,
            self.share,
            counts=pairs["rows"].to_numpy(),
            size=sum(sizes[label] for label in class_of),
        )
        is_overfull = not profile.is_number and profile.distinct > limits.CATEGORIES
        return profile, replace(typed, overflowed=typed.overflowed or is_overfull)

    def _typed(self, values: pl.Series) -> TypedColumn:
        if not self.is_text:
            return replace(self.typed, values=rank_numbers(values.to_numpy()))
        return replace(self.typed, values=rank_texts(values, lambda text: text or None)).folded()


@dataclass(frozen=True, kw_only=True)
class SummaryProfile(Profile):
    """Each cell of `column` stands for some rows. Counts from a sample of values are scaled up."""

    counts: NDArray[np.intp]
    size: int

    @property
    def rows(self) -> int:
        return self.size

    @cached_property
    def missing(self) -> int:
        return int(self.counts[self.column.is_missing()].sum())

    @cached_property
    def level_rows(self) -> NDArray[Any]:
        return np.bincount(self.column.ranks, self.counts)[: len(self.column.levels)]

    @property
    def counts_the_rows(self) -> bool:
        if self.share == 1:
            return super().counts_the_rows
        span = self.column.levels[-1] - self.column.levels[0] + 1
        sizes = np.array([span, self.singletons])
        return self.is_whole and bool(np.allclose(sizes, self.size, rtol=_SAMPLE_ERROR))

    def against_labels(self, step: int = 1) -> CrossTable:
        assert self.labels is not None
        scaled = np.where(self.column.is_missing(), self.counts, self.counts / self.share)
        return CrossTable.of(self.column, self.labels, scaled)
