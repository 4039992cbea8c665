"""Alerts from a log that may never end: each as soon as it is due, in bounded memory."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rulegen.alerting.columns import Layout
from rulegen.alerting.hits import Cells, Watch, hit_tables, watches
from rulegen.model import Numbers, Rows, RuleSet

_ROWS_TO_ADVANCE = 3
"""The clock moves on only when so many rows running agree, since one may have a wild time."""
_ROWS_TO_GO_BACK = 1000
"""After so many late rows running, it was the clock that was wrong, or an older log has begun."""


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


@dataclass(slots=True)
class _Count:
    first: Any
    last: Any
    """Both None in the window of missing times."""
    values: set[str] | None
    hits: int = 0


@dataclass
class _Window:
    end: float
    opened: float
    """What the clock read. A late hit opens its window anew, so that it is not lost."""
    counts: dict[Any, _Count | None] = field(default_factory=dict)
    """By key; None once it has alerted."""

    @property
    def due(self) -> float:
        return max(self.end, self.opened)


class AlertStream:
    """A window is forgotten once the log has passed its end by more than `lateness` seconds."""

    def __init__(self, policy: RuleSet, lateness: float, keep: Sequence[str] = ()) -> None:
        self._policy, self._lateness, self._layout = policy, lateness, Layout(policy, keep)
        self._watches = watches(policy, keep)
        self._clock = _Clock(lateness)
        self._windows: dict[Watch, dict[int | None, _Window]] = {w: {} for w in self._watches}

    @property
    def late_rows(self) -> int:
        return self._clock.late

    @property
    def open_keys(self) -> int:
        return sum(len(w.counts) for windows in self._windows.values() for w in windows.values())

    def no_alerts(self) -> pl.DataFrame:
        return self._layout.named([])

    def see(self, rows: Rows, time: Numbers, keys: Cells, kept: Cells) -> pl.DataFrame | None:
        """The alerts that these rows raise, with the counts at the hit that raised each."""
        before, readings = self._clock.now, self._clock.advance(time.values)
        raised = []
        for watch, hit, table in hit_tables(self._policy, self._watches, rows, time, keys, kept):
            if due := list(self._count(watch, table, readings[hit])):
                at, hits, first, last = map(list, zip(*due, strict=True))
                alerts = table[at].with_columns(
                    hits=pl.Series(hits),
                    first=pl.Series(first, dtype=pl.Float64),
                    last=pl.Series(last, dtype=pl.Float64),
                    distinct=watch.threshold.at_least if watch.threshold.distinct else None,
                )
                raised.append(self._layout.padded(watch, alerts))
        if self._clock.now != before:
            self._close_windows()
        return self._layout.named(raised) if raised else None

    def _count(
        self, watch: Watch, table: pl.DataFrame, readings: NDArray[np.float64]
    ) -> Iterator[tuple[int, int, float | None, float | None]]:
        """The row, the hits, and the first and last time of each alert."""
        windows, threshold = self._windows[watch], watch.threshold
        nothing = [None] * len(table)
        by = [table[name].to_list() for name in watch.by] or [nothing]
        keys = by[0] if len(by) == 1 else zip(*by, strict=True)
        values = table["value"].to_list() if threshold.distinct else nothing
        hits = zip(
            table["start"].to_list(),
            keys,
            table["time"].to_list(),
            values,
            readings.tolist(),
            strict=True,
        )
        for row, (start, key, time, value, now) in enumerate(hits):
            window = windows.get(start)
            if window is None or now > window.due + self._lateness:
                end = math.inf if start is None else start + threshold.every
                window = windows[start] = _Window(end, now)
            if key not in window.counts:
                window.counts[key] = _Count(time, time, set() if threshold.distinct else None)
            if (count := window.counts[key]) is None:
                continue
            count.hits += 1
            if time is not None:
                count.first, count.last = min(count.first, time), max(count.last, time)
            if count.values is not None and value is not None:
                count.values.add(value)
            if (count.hits if count.values is None else len(count.values)) >= threshold.at_least:
                window.counts[key] = None
                yield row, count.hits, count.first, count.last

    def _close_windows(self) -> None:
        now = self._clock.now
        for windows in self._windows.values():
            for start, window in list(windows.items()):
                window.opened = min(window.opened, now)  # the clock may have gone back
                if now > window.due + self._lateness:
                    del windows[start]
