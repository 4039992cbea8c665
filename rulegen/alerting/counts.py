"""Every alert of some rows, exactly, whatever their order and however they are cut up."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Self, cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rulegen.alerting.columns import Layout
from rulegen.alerting.hits import Cells, RuleGroup, as_series, hit_tables, rule_groups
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
        groups = rule_groups(policy, keep)
        self._hits = {group: _Hits(group, _HITS_AT_ONCE // len(groups)) for group in groups}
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
        tables = hit_tables(self._policy, list(self._hits), rows, time, keys, kept or {})
        for group, hit, table in tables:
            self._hits[group].add(table.hstack([tag.gather(hit) for tag in tagged]))

    def __iadd__(self, other: AlertCounts) -> Self:
        self._earliest = min(self._earliest, other._earliest)
        self._latest = max(self._latest, other._latest)
        self._tags |= other._tags
        for own, more in zip(self._hits.values(), other._hits.values(), strict=True):
            for table in more.tables:
                own.add(table)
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
                self._layout.padded(group, _raised(group, part))
                for group, hits in self._hits.items()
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
        for group, hits in self._hits.items():
            positions = {rule.id: position for position, rule in enumerate(group.rules)}
            rule = pl.col("rule").replace_strict(positions, default=None, return_dtype=pl.UInt32)
            own = numbered.with_columns(rule).drop_nulls("rule").select("alert", *group.key)
            for part in hits.parts() if len(own) else ():
                joined = part.join(own, on=group.key, nulls_equal=True)
                found.append(joined.select(pl.col("^(alert|tag .*|hits)$")))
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
    """A group's hits: some as they came, with a `time`, and some merged into totals."""

    def __init__(self, group: RuleGroup, wait_for: int) -> None:
        self._group = group
        self.tables: list[pl.DataFrame] = []
        self._rows, self._wait_for = 0, wait_for

    def add(self, table: pl.DataFrame) -> None:
        self.tables.append(table)
        self._rows += len(table) + _TABLE_AS_ROWS
        if self._rows > self._wait_for:
            self._compact()
            self._wait_for = max(self._wait_for, 2 * self._rows)

    def parts(self, chosen: pl.Expr | None = None) -> Iterator[pl.DataFrame]:
        """The chosen rows as totals. Those of one rule, window and key share a part."""
        tables = self.tables if chosen is None else [table.filter(chosen) for table in self.tables]
        count = math.ceil(sum(map(len, tables)) / _HITS_AT_ONCE / 2)
        if count == 1:
            yield _as_totals(filter(len, tables))
            return
        places = [
            (table[self._group.key].hash_rows() % count).cast(pl.UInt32)
            for table in tables
            if count
        ]
        for part in range(count):
            yield _as_totals(t.filter(at == part) for t, at in zip(tables, places, strict=True))

    def _compact(self) -> None:
        others = {"time", "hits", "first", "last", *self._group.example}
        key = list(dict.fromkeys(n for t in self.tables for n in t.columns if n not in others))
        hashes = pl.concat(table.drop(others, strict=False).hash_rows() for table in self.tables)
        if cast(int, hashes.approx_n_unique()) * _LEAST_SAVING <= self._rows:
            self.tables = [_merged(self._group, part, key) for part in self.parts()]
            self._rows = sum(map(len, self.tables))


def _as_totals(tables: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """With `hits`, `first` and `last`, be it of a single hit."""
    alone = {"first": pl.col("time"), "last": pl.col("time"), "hits": pl.lit(1, pl.Int64)}
    totals = (t.with_columns(**alone).drop("time") if "time" in t else t for t in tables)
    return pl.concat(totals, how="diagonal")  # some may lack a tag


def _raised(group: RuleGroup, totals: pl.DataFrame) -> pl.DataFrame:
    def least(table: pl.DataFrame) -> NDArray[np.float64]:
        return group.at_least.take(table["rule"].to_numpy())

    if group.at_least.max() > 1 and len(totals):
        # Most keys are far below the threshold, even with the hits of those that hash alike.
        slots = (totals[group.key].hash_rows(seed=1) % len(totals)).to_numpy().view(np.int64)
        most = np.bincount(slots, totals["hits"].to_numpy())[slots]
        totals = totals.filter(most >= least(totals))
    values = {"distinct": pl.col("value").drop_nulls().n_unique()} if group.distinct else {}
    merged = _merged(group, totals, group.key, **values)
    return merged.filter(merged["distinct" if values else "hits"].to_numpy() >= least(merged))


def _merged(
    group: RuleGroup, totals: pl.DataFrame, key: list[str], **more: pl.Expr
) -> pl.DataFrame:
    """The example is the one with the least hash, since the order of rows must not choose it."""
    if group.example:
        row = pl.int_range(len(totals), dtype=pl.UInt64, eager=True)
        hashes = totals[group.example].hash_rows()
        totals = totals.with_columns(choice=hashes // _ROW_BITS * _ROW_BITS + row)
        more["row"] = pl.min("choice")
    sums = (pl.sum("hits"), pl.min("first"), pl.max("last"))
    merged = totals.lazy().group_by(key).agg(*sums, **more).collect(engine="streaming")
    if not group.example:
        return merged
    return merged.drop("row").hstack(totals[group.example][merged["row"] % _ROW_BITS])
