"""Alerts from a pipe: due at once, with closed windows forgotten and late rows counted."""

import numpy as np
import pytest

from rulegen.alerting import AlertStream
from rulegen.model import Feature, Numbers, Rows
from tests.support.alerts import alerting_policy, alerting_records, comparable, slow_alerts

POLICY = alerting_policy()
FEATURES = (*POLICY.schema.features, Feature("dst", "category"), Feature("port", "number"))
HOUR = 3600


def fed(stream, records, size=1):
    alerts = []
    for start in range(0, len(records), size):
        part = records[start : start + size]
        rows = Rows.of_records(FEATURES, part)
        time = Numbers(np.array([record["ts"] for record in part], dtype=float))
        raised = stream.see(rows, time, rows.columns, {})
        alerts += [] if raised is None else raised.to_dicts()
    return alerts


def busy(*times, src="a"):
    """Six of these in an hour raise an alert."""
    return [{"ts": time, "src": src, "proto": "tcp", "bytes": 500} for time in times]


@pytest.mark.parametrize("size", [7, 1000])
def test_rows_that_are_not_late_raise_the_alerts_of_a_file(size):
    records = alerting_records(600)
    expected = [{k: v for k, v in a.items() if k != "hits"} for a in slow_alerts(POLICY, records)]
    stream = AlertStream(POLICY, lateness=2e9)
    assert comparable(fed(stream, records, size), expected) == comparable(expected, expected)
    assert stream.late_rows == 0


def test_an_alert_comes_once_with_the_hit_that_reaches_the_threshold():
    stream = AlertStream(POLICY, HOUR)
    assert fed(stream, busy(5, 4, 3, 9, 8)) == []
    (alert,) = fed(stream, busy(*range(7, 30)), size=100)
    assert [alert[name] for name in ("rule", "hits", "first", "last")] == ["busy", 6, 3, 9]


def test_memory_is_bounded_by_the_open_windows():
    stream = AlertStream(POLICY, HOUR)
    fed(stream, [busy(60 * minute, src=str(minute))[0] for minute in range(3000)], size=50)
    assert 60 < stream.open_keys <= 120 + 3


@pytest.mark.parametrize("size", [1, 100])
@pytest.mark.parametrize(("now", "late", "alerts"), [(2 * HOUR - 1, 0, 1), (2 * HOUR + 1, 1, 0)])
def test_a_row_may_come_as_late_as_is_stated(now, late, alerts, size):
    stream = AlertStream(POLICY, HOUR)
    records = busy(*range(5)) + busy(now, now, now, src="b") + busy(HOUR - 1)
    assert (len(fed(stream, records, size)), stream.late_rows) == (alerts, late)


def test_late_hits_still_alert_if_they_are_enough_by_themselves():
    stream = AlertStream(POLICY, HOUR)
    alerts = fed(stream, busy(*[9 * HOUR] * 3, src="b") + busy(*range(6)))
    assert ([alert["start"] for alert in alerts], stream.late_rows) == ([0], 6)


def test_a_wild_time_closes_no_window():
    stream = AlertStream(POLICY, HOUR)
    records = busy(1, 2, 3) + busy(4e9, src="b") + busy(4, 5) + busy(4e9, src="b") + busy(6)
    assert (len(fed(stream, records)), stream.late_rows) == (1, 0)


def test_the_clock_comes_back_from_a_run_of_wild_times():
    stream = AlertStream(POLICY, HOUR)
    ordinary = [busy(60 * minute, src=str(minute))[0] for minute in range(5000)]
    fed(stream, busy(*[4e9] * 5, src="b") + ordinary, size=50)
    assert stream.late_rows < 1100
    assert stream.open_keys < 130
