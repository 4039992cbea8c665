"""What is particular to the query for alerts. tests/alerting compares every target's."""

from dataclasses import replace
from datetime import UTC, datetime

import pyarrow as pa
import pytest

from rulegen.errors import InputError
from rulegen.model import Alerts, Feature, Rule
from rulegen.render import render
from rulegen.render.options import ExportOptions
from tests.support.alerts import alerting_policy, alerting_records, comparable, slow_alerts
from tests.support.conditions import above, one_of
from tests.support.engines.targets import QUERIES, for_targets
from tests.support.policies import policy

BIG = Rule((above("bytes", 5),), "attack", "big")


def counting(*rules, by=("src",), **settings):
    features = [Feature("bytes", "number"), Feature("event", "category")]
    return replace(policy(features, *rules, **settings), alerts=Alerts("ts", by, 60))


@for_targets(*QUERIES, "typed-duckdb", "typed-portable-sqlite")
def test_on_a_column_of_timestamps(target):
    rules, records = alerting_policy(), alerting_records(400)
    for record in records:
        record["ts"] = record["ts"] and round(record["ts"] - 1e-6, 6)
    expected = slow_alerts(rules, records)
    for record in records:
        record["ts"] = None if record["ts"] is None else datetime.fromtimestamp(record["ts"], UTC)
    assert comparable(target.alerts(rules, records), expected) == comparable(expected, expected)


@for_targets(*QUERIES)
def test_where_keys_as_text_and_a_key_named_like_a_column_of_ours(target):
    rules = counting(BIG, by=("rule", "start"), where=(one_of("event", "flow"),))
    table = {
        "ts": ["61", "119.5", "1970-01-01T00:01:30Z", "never", "61"],
        "event": ["flow", "flow", "flow", "dns", "flow"],
        "bytes": ["9", "9", "9", "12kB", "1"],
        "rule": ["80", "80.0", " 80", "80", "80"],
        "start": ["-", None, "", "x", "x"],
    }
    alert = {"verdict": "attack", "rule": "big", "start": 60, "hits": 3}
    assert target.alerts(rules, pa.table(table)) == [
        alert | {"input_rule": "80", "input_start": None}
    ]


@for_targets(*QUERIES)
def test_a_policy_with_no_rule_raises_no_alert(target):
    assert target.alerts(counting(), [{"ts": 1.0, "src": "a"}]) == []


@for_targets("duckdb")
def test_a_field_map_renames_the_time_and_the_keys(target):
    records = [{"at": 61.0, "host": "a", "bytes": 9}]
    (alert,) = target.alerts(counting(BIG), records, field_map={"ts": "at", "src": "host"})
    assert (alert["start"], alert["host"]) == (60, "a")


@pytest.mark.parametrize(
    ("rules", "options", "reason"),
    [
        (replace(counting(BIG), alerts=None), {}, "how hits become alerts"),
        (counting(BIG), {"predicates": True}, "cannot go with --predicates"),
    ],
)
def test_refusals(rules, options, reason):
    with pytest.raises(InputError, match=reason):
        render(rules, "sql", ExportOptions(alerts=True, **options))
