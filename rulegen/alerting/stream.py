"""Alerts from a log that may never end: each as soon as it is due, in bounded memory."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rulegen.alerting.columns import Layout
from rulegen.alerting.hits import Cells, RuleGroup, hit_tables, rule_groups
from rulegen.model import Numbers, Rows, RuleSet

_ROWS_TO_ADVANCE = 3
"""The clock moves on only when so many rows running agree, since one may have a wild time."""
_ROWS_TO_GO_BACK = 1000
"""After so many late rows running, it was the clock that was wrong, or an older log has begun."""
_DUE = {"row": int, "hits": int, "first": float, "last": float, "distinct": int}


class _Clock:
    """The time that the log has reached."""

    def __init__(self, lateness: float) -> None:
        self._lateness = lateness
        self._recent = np.full(_ROWS_TO_ADVANCE - 1, -math.inf)
        self._late_running = 0
        self.now = -math.inf
        self.late = 0

    def advance(self, times: NDArray[np.float64]) -> NDArray[np.float64]:
        """What it reads at each row."""
        timed = ~np.isnan(times)
        known = np.concatenate([self._recent, times[timed]])
        count, agreed = int(timed.sum()), np.full(len(times), self.now)
        agreed[timed] = np.min([known[i : i + count] for i in range(_ROWS_TO_ADVANCE)], axis=0)
        readings: NDArray[np.float64] = np.maximum.accumulate(np.maximum(agreed, self.now))
        on_time = np.flatnonzero((times >= readings - self._lateness)[timed])
        self.late += count - len(on_time)
        self._late_running = count - 1 - on_time[-1] if len(on_time) else self._late_running + count
        self._recent, self.now = known[1 - _ROWS_TO_ADVANCE :], float(readings[-1])
        if self._late_running >= _ROWS_TO_GO_BACK:
            self.now, self._late_running = float(self._recent.min()), 0
        return readings


_Count = tuple[int, Any, Any, Any]
"""Hits, the first and the last time, and the set of different values if the rule counts those.

A class would take several times as long, much of it in the garbage collector.
"""
_ALERTED: _Count = (0, None, None, None)


@dataclass
class _Window:
    end: float
    opened: float
    """What the clock read. A late hit opens its window anew, so that it is not lost."""
    counts: dict[Any, _Count] = field(default_factory=dict)
    """By key."""

    @property
    def due(self) -> float:
        return max(self.end, self.opened)


class AlertStream:
    """A window is forgotten once the log has passed its end by more than `lateness` seconds."""

    def __init__(self, policy: RuleSet, lateness: float, keep: Sequence[str] = ()) -> None:
        self._policy, self._lateness, self._layout = policy, lateness, Layout(policy, keep)
        self._groups, self._clock = rule_groups(policy, keep), _Clock(lateness)
        self._windows: dict[tuple[RuleGroup, int, int | None], _Window] = {}
        """By rule and start."""
        self.late_hits = 0

    @property
    def late_rows(self) -> int:
        return self._clock.late

    @property
    def open_keys(self) -> int:
        return sum(len(window.counts) for window in self._windows.values())

    def no_alerts(self) -> pl.DataFrame:
        return self._layout.named([])

    def see(self, rows: Rows, time: Numbers, keys: Cells, kept: Cells) -> pl.DataFrame | None:
        """The alerts that these rows raise, with the counts at the hit that raised each."""
        before, readings = self._clock.now, self._clock.advance(time.values)
        raised = []
        for group, hit, table in hit_tables(self._policy, self._groups, rows, time, keys, kept):
            self.late_hits += int((time.values[hit] < readings[hit] - self._lateness).sum())
            if due := list(self._count(group, table, readings[hit])):
                found = pl.DataFrame(list(zip(*due, strict=True)), _DUE, orient="col")
                raised.append(self._layout.padded(group, table[found["row"]].hstack(found)))
        if self._clock.now != before:
            self._close_windows()
        return self._layout.named(raised) if raised else None

    def _count(
        self, group: RuleGroup, table: pl.DataFrame, readings: NDArray[np.float64]
    ) -> Iterator[tuple[Any, ...]]:
        """For each alert, the fields of `_DUE`."""
        nothing = [None] * len(table)
        by = [table[name].to_list() for name in group.by] or [nothing]
        keys = by[0] if len(by) == 1 else zip(*by, strict=True)
        values = table["value"].to_list() if group.distinct else nothing
        columns = (table[name].to_list() for name in ("rule", "start", "time"))
        hits = zip(*columns, keys, values, readings.tolist(), strict=True)
        own_rule, own_start, closes, distinct = None, None, -math.inf, group.distinct
        seen: set[str] | None
        for row, (rule, start, time, key, value, now) in enumerate(hits):
            if start != own_start or rule != own_rule or now > closes:
                window, own_rule, own_start = self._window(group, rule, start, now), rule, start
                counts, closes = window.counts, window.due + self._lateness
                least = group.thresholds[rule].at_least
            if (count := counts.get(key)) is None:
                total, first, last, seen = 1, time, time, set() if distinct else None
            elif count is _ALERTED:
                continue
            else:
                total, first, last, seen = count
                total += 1
                if time is not None:
                    first, last = time if time < first else first, time if time > last else last
            if seen is not None and value is not None:
                seen.add(value)
            if (total if seen is None else len(seen)) < least:
                counts[key] = total, first, last, seen
            else:
                counts[key] = _ALERTED
                yield row, total, first, last, least if distinct else None

    def _window(self, group: RuleGroup, rule: int, start: int | None, now: float) -> _Window:
        window = self._windows.get((group, rule, start))
        if window is None or now > window.due + self._lateness:
            end = math.inf if start is None else start + group.thresholds[rule].every
            window = self._windows[group, rule, start] = _Window(end, now)
        return window

    def _close_windows(self) -> None:
        now = self._clock.now
        for place, window in list(self._windows.items()):
            window.opened = min(window.opened, now)  # the clock may have gone back
            if now > window.due + self._lateness:
                del self._windows[place]
