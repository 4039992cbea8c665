"""Count a policy's alerts on rows that may have labels. The counts add up across batches."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import astuple
from typing import Self

import numpy as np
import polars as pl

from rulegen.alerting import AlertCounts
from rulegen.alerting.hits import Cells, as_series
from rulegen.findings.alerts import MOST_LISTED, AlertFigures, AlertLine, Raised
from rulegen.findings.columns import ALERT_COLUMNS
from rulegen.model import Numbers, Ranked, Rows, RuleSet
from rulegen.scoring.counting import in_class

_KINDS = np.array(["attack", "benign"], dtype=object)
_LONGEST_GAP = 24
"""In hours. A longer one lies between two recordings."""


class AlertMeasure:
    def __init__(self, policy: RuleSet) -> None:
        self._policy, self._counts = policy, AlertCounts(policy)
        self._rows, self._flagged, self._labelled = Counter[str](), 0, False
        self._hours: set[float] = set()
        self._attacks: list[pl.DataFrame] = []
        """`len` by capture and host."""

    def see(
        self,
        rows: Rows,
        labels: Ranked | None,
        captures: Ranked,
        time: Numbers,
        keys: Cells,
        flagged: int,
    ) -> None:
        kinds, by = self._kinds(labels, rows.size), self._policy.required_alerts().by
        texts = {name: as_series(cells) for name, cells in keys.items()}
        hosts = texts[by[0]] if by else pl.repeat(None, rows.size, dtype=pl.String, eager=True)
        capture = pl.Series(captures.levels.tolist(), dtype=pl.String).gather(captures.ranks)
        tags = {"kind": as_series(kinds), "capture": capture, "host": hosts}
        self._counts.see(rows, time, texts, tags)
        self._rows.update(dict(zip(captures.levels, captures.level_counts().tolist(), strict=True)))
        self._flagged += flagged
        self._labelled |= not kinds.is_missing().all()
        self._hours.update(pl.Series(np.floor(time.values / 3600)).drop_nans().unique())
        attacks = pl.DataFrame(tags).filter(kinds.ranks == 0).group_by("capture", "host").len()
        self._attacks.append(attacks)
        if sum(map(len, self._attacks[1:])) > len(self._attacks[0]):
            self._attacks = [self._merged_attacks("capture", "host")]

    def _merged_attacks(self, *by: str) -> pl.DataFrame:
        return pl.concat(self._attacks).group_by(by).agg(pl.sum("len"))

    def _kinds(self, labels: Ranked | None, size: int) -> Ranked:
        if labels is None or (benign := self._policy.schema.benign) is None:
            return Ranked(_KINDS, np.full(size, len(_KINDS), dtype=np.uint8))
        ranks = np.where(labels.is_missing(), len(_KINDS), in_class(labels, benign, size))
        return Ranked(_KINDS, ranks.astype(np.uint8))

    def __iadd__(self, other: AlertMeasure) -> Self:
        self._counts += other._counts
        self._rows.update(other._rows)
        self._flagged += other._flagged
        self._labelled |= other._labelled
        self._hours |= other._hours
        self._attacks += other._attacks
        return self

    def figures(self) -> AlertFigures | None:
        """None if it has seen no row."""
        if not self._rows.total():
            return None
        alerts, hits = self._counts.alerts(), self._counts.tagged()
        kinds = {kind: (pl.col("kind") == kind).any() for kind in _KINDS}
        in_captures = hits.group_by("alert", "capture").agg(**kinds)
        each = in_captures.group_by("alert").agg(pl.any(*kinds))
        each = each.with_columns(
            rule=alerts["rule"].gather(each["alert"]), false=pl.col("benign") & ~pl.col("attack")
        )
        by_rule = _raised(each, "rule")
        by_capture = _raised(in_captures.join(each.select("alert", "false"), "alert"), "capture")
        hosts = self._merged_attacks("host").drop_nulls()
        silent = hosts.join(hits.filter(kind="attack").select("host"), "host", how="anti")
        gaps = np.diff(sorted(self._hours), prepend=-np.inf)
        return AlertFigures(
            rows=self._rows.total(),
            flagged=self._flagged,
            labelled=self._labelled,
            hours=int(np.where(gaps > _LONGEST_GAP, 1, gaps).sum()),
            total=Raised(*map(sum, zip(*map(astuple, by_rule.values()), strict=True))),
            rules={rule.id: by_rule.get(rule.id, Raised()) for rule in self._policy.alerting},
            captures={name: by_capture.get(name, Raised()) for name in sorted(+self._rows)},
            attacked=tuple(self._merged_attacks("capture")["capture"].sort()),
            hosts=len(hosts),
            silent_hosts=tuple(silent.sort("len", "host", descending=[True, False])["host"]),
            lines=() if self._labelled else tuple(self._lines(alerts)),
        )

    def _lines(self, alerts: pl.DataFrame) -> Iterator[AlertLine]:
        names = self._policy.alert_keys
        keys = {f"by{at}": alerts.to_series(len(ALERT_COLUMNS) + at) for at in range(len(names))}
        lines = alerts.select("rule", "hits", "first", **keys).group_by("rule", *keys)
        totals = lines.agg(pl.len(), pl.sum("hits"), pl.min("first"))
        busiest = totals.sort(-pl.col("hits"), "rule", *keys).head(MOST_LISTED)
        by = {rule.id: self._policy.threshold(rule).by for rule in self._policy.alerting}
        for rule, *values, count, hits, first in busiest.iter_rows():
            key = {name: values[names.index(name)] for name in by[rule]}
            yield AlertLine(rule, key, count, hits, first)


def _raised(alerts: pl.DataFrame, by: str) -> dict[str, Raised]:
    counts = alerts.group_by(by).agg(pl.len(), pl.sum("attack", "false"))
    return {name: Raised(*figures) for name, *figures in counts.iter_rows()}
