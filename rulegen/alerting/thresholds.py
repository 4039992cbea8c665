"""A threshold for each rule, from how often its attacks and benign traffic hit it in training."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from rulegen.alerting.hits import as_series
from rulegen.model import Alert, Alerts, Column, Dataset, Rule, RuleSet
from rulegen.model.parts import Parts

HOUR = 3600

_OF_TYPICAL_PEAK = 1 / 3
"""The same attack elsewhere may well be slower."""
_OF_LOWEST_PEAK = 0.75
"""However much benign traffic hits a rule, every attacked capture must still alert."""
_ENOUGH_HITS = 50
"""More would only hide smaller attacks, unless benign traffic reaches it."""
_QUIET_HITS = 15
"""Harmless hosts often reach fewer, so up to here a threshold is the attackers' usual hour."""
_SIDE_RULE_HITS = 30
"""For a rule whose attackers other rules catch: alone, it must show a burst of its own."""
_OVER_BENIGN = 1.25
_LEAST_HITS = 10
_LEAST_SHARE = 0.2
"""Of a rule's attackers in a capture, and of the hits of its busiest one."""
_LEAST_WINDOWS = 3
"""An attack that comes back so often counts, though its key is louder on another rule."""
_FEW_HITS = 3

_ATTACKER = ["capture", "key", "verdict"]
_WINDOW = ["rule", *_ATTACKER, "start"]

Keys = Callable[[Dataset], Sequence[Column]]


class _Peaks(NamedTuple):
    """An attacker's peak is its hits in its busiest window."""

    typical: float
    """That of each capture's quietest attacker, as the median over the captures."""
    lowest: float
    """The least of that, and of each capture's loudest attacker's."""
    usual: float
    """As `typical`, with each attacker's median window in place of its busiest."""


@dataclass(frozen=True)
class Thresholds:
    rows: Parts[Dataset]
    """With their origins' times."""
    alerts: Alerts
    keys: Keys
    """The columns of `alerts.by`."""
    share: float = 1
    """Of each window's rows that these are, where others were held out at random."""
    destination: str | None = None
    """The name of the origins' destination, if a rule may count by that instead."""

    def learned(self, policy: RuleSet) -> RuleSet:
        windows = self._windows(policy, self.keys)
        found = self._of_rules(windows, policy.alerting, by=None)
        if (scattered := _scattered(windows)) and self.destination is not None:
            # As in a spoofed flood: no source repeats, but the victim does.
            windows = self._windows(policy, _destination)
            crowded = windows.filter(pl.col("attacks") >= _SIDE_RULE_HITS * self.share)["rule"]
            gathered = (scattered & set(crowded)) - _scattered(windows)
            by_victim = self._of_rules(windows, policy.alerting, by=(self.destination,))
            found |= {
                rule: alert
                for rule, alert in by_victim.items()
                if rule in gathered and (alert.at_least or 1) >= _LEAST_HITS
            }
        rules = tuple(replace(rule, alert=found.get(rule.id)) for rule in policy.rules)
        return replace(policy, alerts=self.alerts, rules=rules)

    def _windows(self, policy: RuleSet, keys: Keys) -> pl.DataFrame:
        count = partial(_count, policy, self.alerts.every, keys)
        return _summed(self.rows.total(count, _stacked))

    def _of_rules(
        self, windows: pl.DataFrame, rules: Sequence[Rule], by: tuple[str, ...] | None
    ) -> dict[str, Alert]:
        peaks = _peaks(windows)
        harmless = windows.filter(attacks=0).group_by("rule").agg(pl.col("benign").unique())
        benign = dict(harmless.iter_rows())
        return {
            rule.id: Alert(self._at_least(peaks.get(rule.id), benign.get(rule.id, [])), by=by)
            for rule in rules
        }

    def _at_least(self, peaks: _Peaks | None, benign: Sequence[int]) -> int:
        """`benign` are the hits of windows with no attack."""
        wanted, most = float(_SIDE_RULE_HITS), math.inf
        if peaks:
            wanted = min(peaks.typical / self.share * _OF_TYPICAL_PEAK, _ENOUGH_HITS)
            wanted = max(wanted, min(peaks.usual, _QUIET_HITS))
            most = peaks.lowest * min(_OF_LOWEST_PEAK / self.share, 1)
        reached = [count / self.share for count in benign if count / self.share + 1 <= most]
        above_benign = max(reached, default=0) * _OVER_BENIGN + 1
        return max(int(min(max(wanted, above_benign), most)), 1)


def _peaks(windows: pl.DataFrame) -> dict[str, _Peaks]:
    """For each rule that some attacker needs, since no other shows that attack better."""
    attacks, peak, total = pl.col("attacks"), pl.col("peak"), pl.col("total")
    attackers = (
        windows.filter(attacks > 0)
        .with_columns(leads=attacks == attacks.max().over(*_ATTACKER, "start"))
        .group_by("rule", *_ATTACKER)
        .agg(pl.sum("leads"), peak=attacks.max(), usual=attacks.median(), total=attacks.sum())
    )
    returns = pl.col("leads") >= _LEAST_WINDOWS
    needs_rule = returns | (peak == peak.max().over(_ATTACKER))
    # A few stray rows must not hold a threshold down, nor a few of a hundred passing scanners.
    is_steady = (total >= _LEAST_HITS) | returns & (total >= total.sum().over("rule") / 2)
    is_typical = (is_steady.mean() >= _LEAST_SHARE).over("rule", "capture")
    # Nor a trickle, if the rule is general: several captures hit it, and some attack is louder.
    is_general = (pl.col("capture").n_unique() > 1) & (peak.max() >= _LEAST_HITS)
    is_trickle = is_general.over("rule") & (peak < _LEAST_HITS)
    steady = attackers.filter(needs_rule, is_steady, is_typical, ~is_trickle).filter(
        total >= _LEAST_SHARE * total.max().over("rule", "capture")
    )
    loudest = attackers.filter(peak == peak.max().over("capture", "verdict"))
    both = pl.col("peak", "usual")
    by_capture = pl.concat([steady, loudest]).group_by("rule", "capture").agg(both.min())
    typical = by_capture.group_by("rule").agg(both.quantile(0.5, "lower"))
    lowest = dict(loudest.group_by("rule").agg(peak.min()).iter_rows())
    return {
        rule: _Peaks(own, min(own, lowest.get(rule, own)), usual)
        for rule, own, usual in typical.iter_rows()
    }


def _scattered(windows: pl.DataFrame) -> set[str]:
    """The rules whose attack rows mostly come a few to a window, as a mean over captures."""
    attacks = pl.col("attacks")
    alone = attacks.filter(attacks < _FEW_HITS).sum() / attacks.sum()
    shares = windows.filter(attacks > 0).group_by("rule", "capture").agg(alone)
    return set(shares.group_by("rule").agg(attacks.mean()).filter(attacks > 0.5)["rule"])


def _destination(dataset: Dataset) -> Sequence[Column]:
    assert dataset.origins and dataset.origins.destination
    return [dataset.origins.destination]


def _count(policy: RuleSet, every: int, keys: Keys, dataset: Dataset) -> pl.DataFrame:
    origins, labels = dataset.origins, dataset.labels
    assert origins and origins.time
    is_benign = (labels.levels == policy.default)[labels.ranks]
    key = pl.DataFrame({str(at): as_series(own) for at, own in enumerate(keys(dataset))})
    rows = pl.DataFrame(
        {
            "capture": as_series(origins.capture),
            "key": key.hash_rows() if key.width else np.zeros(len(dataset), dtype=np.uint64),
            "start": np.floor(origins.time.values / every),
            "attacks": ~is_benign,
            "benign": is_benign,
        }
    )
    has_time = ~origins.time.is_missing()
    hits = [
        _summed(rows.filter(hit & has_time).with_columns(**_names(rule)))
        for rule, hit in policy.hits(dataset.rows)
    ]
    return pl.concat(hits)


def _names(rule: Rule) -> dict[str, pl.Expr]:
    return {"rule": pl.lit(rule.id), "verdict": pl.lit(rule.verdict)}


def _summed(windows: pl.DataFrame) -> pl.DataFrame:
    return windows.group_by(_WINDOW).agg(pl.sum("attacks", "benign"))


def _stacked(one: pl.DataFrame, other: pl.DataFrame) -> pl.DataFrame:
    return pl.concat([one, other])
