"""Every target raises the alerts that the definition gives, on rows at each of its edges."""

import csv
import io

import polars as pl
import pytest

import rulegen
from tests.support.alerts import alerting_policy, alerting_records, comparable, slow_alerts
from tests.support.engines.targets import QUERIES, for_targets
from tests.support.python_export import exported

POLICY, RECORDS = alerting_policy(), alerting_records()
EXPECTED = slow_alerts(POLICY, RECORDS)


def assert_as_defined(alerts):
    assert list(alerts[0])[: len(EXPECTED[0])] == list(EXPECTED[0])
    assert comparable(alerts, EXPECTED) == comparable(EXPECTED, EXPECTED)


def as_csv(records):
    text = io.StringIO()
    writer = csv.DictWriter(text, records[0])
    writer.writeheader()
    writer.writerows(records)
    return text.getvalue()


def from_dicts(folder):
    return rulegen.alerts(POLICY, RECORDS).to_dicts()


def from_pandas(folder):
    return rulegen.alerts(POLICY, pl.DataFrame(RECORDS).to_pandas()).to_dicts()


def from_files_of_three_formats(folder):
    (folder / "a.csv").write_text(as_csv(RECORDS[::3]))
    pl.DataFrame(RECORDS[1::3]).write_ndjson(folder / "b.jsonl")
    pl.DataFrame(RECORDS[2::3]).write_parquet(folder / "c.parquet")
    return rulegen.alerts(POLICY, folder).to_dicts()


def rules_py(folder):
    return list(exported(POLICY).alerts(RECORDS))


def rules_py_on_text(folder):
    return list(exported(POLICY).alerts(csv.DictReader(io.StringIO(as_csv(RECORDS)))))


@pytest.mark.parametrize(
    "target", [from_dicts, from_pandas, from_files_of_three_formats, rules_py, rules_py_on_text]
)
def test_a_target_raises_the_defined_alerts(target, tmp_path):
    assert_as_defined(target(tmp_path))


def test_a_date_and_a_time_apart_give_the_command_and_rules_py_one_window(tmp_path):
    (rules := tmp_path / "rules.yaml").write_text(
        "{format: rulegen/2, default: benign, features: {n: {type: number}},"
        " alerts: {time: timestamp, by: [], every: 60},"
        " rules: [{if: [{feature: n, gt: 0}], then: scan}]}"
    )
    (log := tmp_path / "log.csv").write_text(
        "Log Date,Log Time,tz,n\n1970-01-02,01:00:59,+0100,1\n1970-01-02,00:00:00,-,1\n"
        "1970-01-02,,,1\n"
    )
    records = csv.DictReader(io.StringIO(log.read_text()))
    by_script = exported(rulegen.load(rules)).alerts(records)
    for alerts in (rulegen.alerts(rules, log).to_dicts(), by_script):
        assert {alert["start"]: alert["hits"] for alert in alerts} == {86400: 2, None: 1}


@for_targets(*QUERIES)
def test_so_does_each_sql_engine(target):
    assert_as_defined(target.alerts(POLICY, RECORDS))


@pytest.mark.xdist_group("spark")
def test_so_does_counting_on_spark(spark):
    frame = spark.createDataFrame(pl.DataFrame(RECORDS).to_arrow()).repartition(3)
    alerts = rulegen.alerts(POLICY, frame)
    assert_as_defined(alerts.to_dicts())
    assert alerts.equals(rulegen.alerts(POLICY, RECORDS))
