"""The thresholds that training learns. Every table here is generated."""

import numpy as np
import polars as pl
import pytest

import rulegen
from tests.support.data import FLOWS, ROOT

START = 1_772_323_200


def traffic(label, state, source, an_hour, hours, destination="192.0.2.1"):
    count = an_hour * hours
    sources = [f"172.16.{n // 250}.{n % 250}" for n in range(count)] if source is None else source
    return pl.DataFrame(
        {
            "ts": START + np.arange(count) * 3600 / an_hour,
            "src_ip": sources,
            "dst_ip": destination,
            "state": state,
            "label": label,
        }
    )


def trained(*parts, **options):
    office = [traffic("benign", "SF", f"10.0.0.{n}", 6, 24, f"192.0.2.{n}") for n in range(20, 30)]
    rules = rulegen.train(rows := pl.concat([*office, *parts]), **options).rules
    return {rule.verdict: rules.threshold(rule) for rule in rules}, rulegen.alerts(rules, rows)


@pytest.mark.parametrize("retries", [15, 90])
def test_a_scans_threshold_is_above_what_benign_hosts_reach(retries):
    scan = traffic("scan", "S0", "10.0.0.1", 2000, 2)
    thresholds, alerts = trained(scan, traffic("benign", "S0", "10.0.0.2", retries, 3))
    assert retries < thresholds["scan"].at_least < 200
    assert alerts["src_ip"].to_list() == ["10.0.0.1"] * 2


def test_benign_traffic_never_lifts_a_threshold_past_the_attack():
    scans = [traffic("scan", "S0", f"10.0.0.{n}", 40, 6) for n in range(1, 6)]
    _, alerts = trained(*scans, traffic("benign", "S0", "10.0.0.9", 100, 1))
    assert set(alerts["src_ip"]) >= {f"10.0.0.{n}" for n in range(1, 6)}


@pytest.mark.parametrize("host", ["10.0.0.1", "10.0.0.2"])
def test_a_quiet_beacon_keeps_a_low_threshold_beside_a_loud_scan(host):
    thresholds, alerts = trained(
        traffic("scan", "S0", "10.0.0.1", 2000, 1), traffic("c2", "S1", host, 2, 24)
    )
    assert thresholds["c2"].at_least <= 2 < 20 <= thresholds["scan"].at_least
    assert len(alerts.filter(verdict="c2")) == 24


def test_a_caught_hosts_trickle_does_not_lower_a_rule_that_other_captures_hit():
    office = [traffic("benign", "SF", f"10.0.0.{n}", 6, 24) for n in range(20, 30)]
    flood, trickle = (
        traffic("attack", state, "10.0.0.1", an_hour, hours)
        for state, an_hour, hours in (("OTH", 2000, 1), ("S0", 2, 24))
    )
    scan = traffic("attack", "S0", "10.0.0.2", 2000, 1)
    rows = [pl.concat([*office, *own]) for own in ([flood, trickle], [scan])]
    rows = [own.with_columns(is_flood=(pl.col("state") == "OTH") * 1) for own in rows]
    rules = rulegen.train(rows).rules
    assert min(rules.threshold(rule).at_least for rule in rules) >= 30


def test_a_beacon_that_several_captures_share_keeps_a_low_threshold():
    office = [traffic("benign", "SF", f"10.0.0.{n}", 6, 24) for n in range(20, 30)]
    beacon = traffic("attack", "SF", "10.0.0.2", 2, 24).with_columns(port=4444)
    rows = pl.concat([*office, traffic("attack", "S0", "10.0.0.1", 2000, 1)])
    rows = pl.concat([rows.with_columns(port=80), beacon])
    rules = rulegen.train([rows, rows.with_columns(pl.col("ts") + 86_400)]).rules
    assert len(rulegen.alerts(rules, rows).filter(src_ip="10.0.0.2")) == 24


def test_a_few_steady_hosts_among_passing_scanners_do_not_make_each_an_alert():
    passing = traffic("scan", "S0", None, 40, 24).with_columns(dst_ip=pl.col("src_ip") + "0")
    slow = [traffic("scan", "S0", f"10.0.1.{n}", 1, 24, f"192.0.2.{n}") for n in range(5)]
    _, alerts = trained(passing, *slow, traffic("scan", "S0", "10.0.0.1", 60, 1))
    assert alerts["src_ip"].to_list() == ["10.0.0.1"]


def test_a_steady_beacons_threshold_nears_its_usual_hour():
    thresholds, alerts = trained(traffic("c2", "S1", "10.0.0.1", 12, 24))
    assert 6 < thresholds["c2"].at_least < 12
    assert len(alerts) == 24


def test_a_spoofed_flood_is_counted_by_its_victim():
    thresholds, alerts = trained(traffic("flood", "OTH", None, 3000, 1))
    assert thresholds["flood"].by == ("dst_ip",)
    assert alerts.select("dst_ip", "hits").rows() == [("192.0.2.1", 3000)]


def test_by_names_another_key():
    thresholds, _ = trained(traffic("scan", "S0", "10.0.0.1", 500, 1), by=["src_ip", "dst_ip"])
    assert thresholds["scan"].by == ("src_ip", "dst_ip")


@pytest.mark.parametrize("lacking", [["timestamp"], ["src_ip", "dst_ip"]])
def test_without_a_time_or_a_source_there_are_no_alerts(lacking):
    assert rulegen.train(pl.read_csv(FLOWS).drop(lacking)).rules.alerts is None


def test_the_demo_ends_on_a_handful_of_alerts():
    alerts = rulegen.alerts(rulegen.train(FLOWS).rules, ROOT / "examples" / "tonight.csv")
    assert len(alerts) <= 8
    assert set(alerts["src_ip"]) >= {"10.0.0.10", "10.0.0.17", "10.0.0.21"}
