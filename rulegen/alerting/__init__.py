"""From verdicts to alerts: one rule firing often enough for one key in one window."""

from rulegen.alerting.counts import AlertCounts
from rulegen.alerting.stream import AlertStream

__all__ = ["AlertCounts", "AlertStream"]
