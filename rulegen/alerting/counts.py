"""Every alert of some rows, exactly, whatever their order and however they are cut up."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Self, cast

import numpy as np
import polars as pl

from rulegen.alerting.columns import Layout
from rulegen.alerting.hits import Cells, Watch, as_series, hit_tables, watches
from rulegen.model import Numbers, Rows, RuleSet

_HITS_AT_ONCE = 500_000
"""Grouping takes several times the memory of its input, so it takes the hits in parts."""
_ALERTS_AT_ONCE = 100_000
_LEAST_SAVING = 4
"""Hits wait as they came until merging would leave at most one row in so many."""
_TABLE_AS_ROWS = 100
"""The memory of an empty table."""
_ROW_BITS = 2**32
_FOREVER = 2**62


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
            self._hits[watch.rule.id].add(table.hstack([tag.filter(hit) for tag in tagged]))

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
        return pl.concat(self.in_pieces()).cast({"verdict": pl.String, "rule": pl.String})

    def in_pieces(self) -> Iterator[pl.DataFrame]:
        """The alerts, a few windows at a time; at least one frame."""
        start, sizes = pl.col("start").fill_null(-_FOREVER), Counter[int]()
        for hits in self._hits.values():
            for table in hits.tables:
                sizes.update(dict(table.select(start).to_series().value_counts().iter_rows()))
        for first, last in _runs(sizes):
            padded = [
                self._layout.padded(hits.watch, _raised(hits.watch, part))
                for hits in self._hits.values()
                for part in hits.parts(start.is_between(first, last))
            ]
            alerts = self._layout.named(padded)
            yield from alerts.iter_slices(_ALERTS_AT_ONCE) if len(alerts) else [alerts]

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
            joined = (
                _as_groups(hits.tables).lazy().join(own.lazy(), on=hits.watch.key, nulls_equal=True)
            )
            found.append(joined.select(pl.col("^(alert|tag .*|hits)$")).collect())
        summed = pl.concat(found, how="diagonal").group_by("alert", *tags).agg(pl.sum("hits"))
        return summed.sort("alert", *tags).rename(tags)


def _runs(sizes: Mapping[int, int]) -> Iterator[tuple[int, int]]:
    """Ranges of starts that together hold them all."""
    first, size = -_FOREVER, 0
    for start in sorted(sizes):
        if size and size + sizes[start] > _HITS_AT_ONCE:
            yield first, start - 1
            first, size = start, 0
        size += sizes[start]
    yield first, _FOREVER


class _Hits:
    """One rule's hits, some as they came, with a `time`, and some merged into groups."""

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

    def parts(self, chosen: pl.Expr | bool = True) -> Iterator[pl.DataFrame]:
        """The chosen groups, with those of one window and key in one part."""
        tables = [own for table in self.tables if len(own := table.filter(chosen))]
        count = math.ceil(sum(map(len, tables)) / _HITS_AT_ONCE / 2)
        if count == 1:
            yield _as_groups(tables)
            return
        places = [(table[self.watch.key].hash_rows() % count).cast(pl.UInt32) for table in tables]
        for part in range(count):
            yield _as_groups(
                t.filter(place == part) for t, place in zip(tables, places, strict=True)
            )

    def _compact(self) -> None:
        others = {"time", "hits", "first", "last", *self.watch.example}
        key = list(dict.fromkeys(n for t in self.tables for n in t.columns if n not in others))
        hashes = pl.concat(table.drop(others, strict=False).hash_rows() for table in self.tables)
        if cast(int, hashes.approx_n_unique()) * _LEAST_SAVING <= self._rows:
            self.tables = [_merged(self.watch, part, key) for part in self.parts()]
            self._rows = sum(map(len, self.tables))


def _as_groups(tables: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """With `hits`, `first` and `last`, be the group a single hit."""
    alone = {"first": pl.col("time"), "last": pl.col("time"), "hits": pl.lit(1, pl.Int64)}
    groups = (t.with_columns(**alone).drop("time") if "time" in t else t for t in tables)
    return pl.concat(groups, how="diagonal")  # some may lack a tag


def _raised(watch: Watch, groups: pl.DataFrame) -> pl.DataFrame:
    least = watch.threshold.at_least
    if least > 1 and len(groups):
        # Most keys are far below the threshold, even with the hits of those that hash alike.
        slots = (groups[watch.key].hash_rows(seed=1) % len(groups)).to_numpy().view(np.int64)
        groups = groups.filter((np.bincount(slots, groups["hits"].to_numpy()) >= least)[slots])
    if watch.threshold.distinct is None:
        return _merged(watch, groups, watch.key).filter(pl.col("hits") >= least)
    values = pl.col("value").drop_nulls().n_unique()
    return _merged(watch, groups, watch.key, distinct=values).filter(pl.col("distinct") >= least)


def _merged(watch: Watch, groups: pl.DataFrame, key: list[str], **more: pl.Expr) -> pl.DataFrame:
    """The example is the one with the least hash, since the order of rows must not choose it."""
    if watch.example:
        row = pl.int_range(len(groups), dtype=pl.UInt64, eager=True)
        hashes = groups[watch.example].hash_rows()
        groups = groups.with_columns(choice=hashes // _ROW_BITS * _ROW_BITS + row)
        more["row"] = pl.min("choice")
    totals = (pl.sum("hits"), pl.min("first"), pl.max("last"))
    merged = groups.lazy().group_by(key).agg(*totals, **more).collect(engine="streaming")
    if not watch.example:
        return merged
    return merged.drop("row").hstack(groups[watch.example][merged["row"] % _ROW_BITS])
