"""Every alert of some rows, exactly, whatever their order and however they are cut up."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Self

import numpy as np
import polars as pl

from rulegen.alerting.columns import Layout
from rulegen.alerting.hits import Cells, Watch, as_series, hit_tables, watches
from rulegen.model import Numbers, Rows, RuleSet

_HITS_AT_ONCE = 500_000
"""Grouping takes several times the memory of its input, so windows are taken a few at a time."""
_LEAST_SAVING = 4
"""Hits wait as they came until merging would leave at most one row in so many."""
_TABLE_AS_ROWS = 100
"""The memory of an empty table."""
_ROW_BITS = 2**32
_NO_START = 2**62


class AlertCounts:
    """Hits by rule, window and key. Counts of different rows add up with `+=`.

    With `keep`, even an empty one, each alert has an example, and these columns of its row.
    """

    def __init__(self, policy: RuleSet, keep: Sequence[str] | None = None) -> None:
        self._policy, self._layout = policy, Layout(policy, keep)
        self._watches = watches(policy, keep)
        wait_for = _HITS_AT_ONCE // max(len(self._watches), 1)
        self._hits = {watch.rule.id: _Hits(watch, wait_for) for watch in self._watches}
        self._earliest, self._latest = math.inf, -math.inf
        self._tags: dict[str, None] = {}

    def see(
        self,
        rows: Rows,
        time: Numbers,
        keys: Cells,
        tags: Cells | None = None,
        kept: Cells | None = None,
    ) -> None:
        """`tags`, such as labels, are counted within each alert, and split none."""
        self._earliest = float(np.fmin.reduce(time.values, initial=self._earliest))
        self._latest = float(np.fmax.reduce(time.values, initial=self._latest))
        self._tags |= dict.fromkeys(tags or ())
        tagged = [as_series(cells).alias(f"tag {name}") for name, cells in (tags or {}).items()]
        tables = hit_tables(self._policy, self._watches, rows, time, keys, kept or {})
        for watch, hit, table in tables:
            self._hits[watch.rule.id].add(table.hstack([tag.gather(hit) for tag in tagged]))

    def __iadd__(self, other: AlertCounts) -> Self:
        self._earliest = min(self._earliest, other._earliest)
        self._latest = max(self._latest, other._latest)
        self._tags |= other._tags
        for rule, hits in other._hits.items():
            for table in hits.tables:
                self._hits[rule].add(table)
        return self

    @property
    def span(self) -> tuple[float, float] | None:
        """The earliest and the latest time of any row, hit or not."""
        return (self._earliest, self._latest) if self._earliest <= self._latest else None

    def alerts(self) -> pl.DataFrame:
        return pl.concat(self.in_pieces())

    def in_pieces(self) -> Iterator[pl.DataFrame]:
        """The alerts, a few windows at a time; at least one frame."""
        for groups in self._by_windows():
            yield self._layout.named(
                [self._layout.padded(watch, _raised(watch, own)) for watch, own in groups]
            )

    def tagged(self) -> pl.DataFrame:
        """`hits` by `alert`, which is a row's number in `alerts()`, and by each tag."""
        tags = {f"tag {name}": name for name in self._tags}
        types = {"alert": pl.UInt32, **dict.fromkeys(tags, pl.String), "hits": pl.Int64}
        alerts = self.alerts()
        keys = {f"by{i}": alerts.to_series(4 + i) for i in range(len(self._policy.alert_keys))}
        numbered = alerts.select("rule", "start", **keys).with_row_index("alert")
        found = [pl.DataFrame(schema=types)]
        for (rule,), own in numbered.partition_by("rule", as_dict=True).items():
            hits = self._hits[rule]
            joined = hits.groups().join(own.lazy(), on=hits.watch.key, nulls_equal=True)
            found.append(joined.select(pl.col("^(alert|tag .*|hits)$")).collect())
        summed = pl.concat(found, how="diagonal").group_by("alert", *tags).agg(pl.sum("hits"))
        return summed.sort("alert", *tags).rename(tags)

    def _by_windows(self) -> Iterator[list[tuple[Watch, pl.DataFrame]]]:
        seen = [hits for hits in self._hits.values() if hits.tables]
        start = pl.col("start").fill_null(_NO_START)
        sizes = Counter[int]()
        for hits in seen:
            sizes.update(dict(hits.groups().group_by(start).len().collect().iter_rows()))
        for first, last in _runs(sizes):
            chosen = start.is_between(first, last)
            yield [(hits.watch, hits.groups().filter(chosen).collect()) for hits in seen]


def _runs(sizes: Mapping[int, int]) -> Iterator[tuple[int, int]]:
    """Ranges of starts that together hold them all."""
    first, size = -_NO_START, 0
    for start in sorted(sizes):
        if size and size + sizes[start] > _HITS_AT_ONCE:
            yield first, start - 1
            first, size = start, 0
        size += sizes[start]
    yield first, _NO_START


class _Hits:
    """One rule's hits: some as they came, and some merged, with `hits`, `first` and `last`."""

    def __init__(self, watch: Watch, wait_for: int) -> None:
        self.watch = watch
        self.tables: list[pl.DataFrame] = []
        self._rows, self._wait_for = 0, wait_for

    def add(self, table: pl.DataFrame) -> None:
        self.tables.append(table)
        self._rows += len(table) + _TABLE_AS_ROWS
        if self._rows > self._wait_for:
            self._compact()
            self._wait_for = max(self._wait_for, 2 * self._rows)

    def groups(self) -> pl.LazyFrame:
        """With every row as a group, be it of one hit."""
        alone = {"hits": pl.lit(1, pl.Int64), "first": pl.col("time"), "last": pl.col("time")}
        merged = [table for table in self.tables if "hits" in table]
        single = [table for table in self.tables if "hits" not in table]
        frames = [table.lazy() for table in merged]
        if single:
            frames.append(
                pl.concat(single, how="diagonal").lazy().with_columns(**alone).drop("time")
            )
        return pl.concat(frames, how="diagonal")

    def _compact(self) -> None:
        groups = self.groups()
        others = ("hits", "first", "last", *self.watch.example)
        key = [name for name in groups.collect_schema() if name not in others]
        left = groups.select(pl.struct(key).hash().approx_n_unique()).collect().item()
        if left * _LEAST_SAVING <= self._rows:
            self.tables = [_merged(self.watch, groups.collect(), key)]
            self._rows = len(self.tables[0])


def _raised(watch: Watch, groups: pl.DataFrame) -> pl.DataFrame:
    least = watch.threshold.at_least
    if watch.threshold.distinct is None:
        return _merged(watch, groups, watch.key, pl.col("hits") >= least)
    values = pl.col("value").drop_nulls().n_unique()
    return _merged(watch, groups, watch.key, pl.col("distinct") >= least, distinct=values)


def _merged(
    watch: Watch,
    groups: pl.DataFrame,
    key: list[str],
    wanted: pl.Expr | bool = True,
    **more: pl.Expr,
) -> pl.DataFrame:
    """The example is the one with the least hash, since the order of rows must not choose it."""
    if watch.example:
        hashes = groups.select(watch.example).hash_rows()
        row = pl.int_range(len(groups), dtype=pl.UInt64, eager=True)
        groups = groups.with_columns(choice=hashes // _ROW_BITS * _ROW_BITS + row)
        more["row"] = pl.min("choice")
    totals = (
        groups.lazy().group_by(key).agg(pl.sum("hits"), pl.min("first"), pl.max("last"), **more)
    )
    merged = totals.filter(wanted).collect(engine="streaming")
    if not watch.example:
        return merged
    return merged.drop("row").hstack(groups.select(watch.example)[merged["row"] % _ROW_BITS])
