"""Alerts beside flows, in what `train` and `evaluate` say."""

import json
from collections import Counter

import polars as pl
import pytest
from pytest import approx

import rulegen
from tests.support.commands import run
from tests.support.traffic import flows, saved

START, HOUR = 1_772_409_600, 3600
POLICY = """
alerts: {time: ts, by: [src_ip], every: 3600}
rules:
  - {id: fast, if: [{feature: rate, gt: 50}], then: flood, alert: {at_least: 3}}
"""


def logged(seed, hosts=12, start=START):
    """Two days of flows. The last host sends one attack, and nothing else."""
    row = pl.int_range(pl.len())
    table = flows(seed=seed).with_columns(
        ts=start + row * 48 * HOUR // pl.len(), src_ip=pl.format("10.0.0.{}", row % hosts)
    )
    lone = table.filter(label="flood")[0].with_columns(src_ip=pl.lit("10.0.0.99"))
    return pl.concat([table, lone])


def slow_figures(policy, table):
    """Each alert's labels, and the hosts whose attacks are in one."""
    windows = {}
    for record in table.to_dicts():
        for rule in policy.alerting:
            if rule.matches(record) and policy.verdict(record) == rule.verdict:
                key = rule, record["src_ip"], record["ts"] // HOUR
                windows.setdefault(key, []).append(record["label"])
    raised = {
        key: set(labels)
        for key, labels in windows.items()
        if len(labels) >= policy.threshold(key[0]).at_least
    }
    caught = {host for (_, host, _), labels in raised.items() if labels != {"benign"}}
    return raised, set(table.filter(pl.col("label") != "benign")["src_ip"]) - caught


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("alerts")
    (folder / "own.yaml").write_text(POLICY)
    data = saved(logged(0), folder / "old.csv")
    site = saved(logged(2, hosts=2).drop("label"), folder / "site.csv")
    options = ("--overrides", folder / "own.yaml", "--background", site, "--max-depth", 1)
    printed = run("train", data, *options, "-o", folder / "out").stdout
    return folder / "out", printed


def test_train_counts_alerts_on_all_the_labelled_rows(trained):
    folder, printed = trained
    raised, silent = slow_figures(rulegen.load(folder), logged(0))
    figures = json.loads((folder / "summary.json").read_text())["alerts"]
    assert (figures["rows"], figures["days"], figures["alerts"]) == (2001, 2, len(raised))
    assert figures["false"] == list(raised.values()).count({"benign"}) > 0
    assert figures["attacking_hosts_with_no_alert"] == len(silent)
    assert "On all 2,001 labelled rows" in printed
    for text in (printed, (folder / "report.html").read_text()):
        assert "An alert takes 3 hits for one src_ip in 1 hour" in text


def test_the_background_alerts_are_listed_by_rule_and_key(trained):
    folder, printed = trained
    alerts = rulegen.alerts(folder, folder.parent / "site.csv")
    figures = json.loads((folder / "summary.json").read_text())["background_alerts"]
    assert figures["per_day"] == approx(len(alerts) / 2)
    listed = {(line["rule"], line["key"]["src_ip"]): line["alerts"] for line in figures["listed"]}
    assert listed == Counter(alerts.select("rule", "src_ip").iter_rows())
    for text in (printed, (folder / "report.html").read_text()):
        assert "src_ip 10.0.0.1" in text


@pytest.fixture
def strict(tmp_path):
    path = tmp_path / "rules.yaml"
    head = "format: rulegen/2\nlabel: label\ndefault: benign\nbenign: benign\n"
    path.write_text(head + "features: {rate: {type: number}}" + POLICY)
    return path


def test_evaluate_names_the_captures_and_hosts_that_raised_none(strict, tmp_path):
    busy, quiet = logged(1), logged(3, hosts=200, start=START + 900 * HOUR)[:50]
    data = [saved(busy, tmp_path / "busy.csv"), saved(quiet, tmp_path / "quiet.csv")]
    found = rulegen.evaluate(strict, data, output=tmp_path / "week.html")
    raised, silent = slow_figures(found.rules, pl.concat([busy, quiet]))
    figures = found.summary()["alerts"]
    assert (figures["alerts"], figures["days"]) == (len(raised), approx(50 / 24))
    assert figures["captures_with_no_alert"] == [str(data[1])]
    assert set(figures["hosts_with_no_alert"]) == silent >= {"10.0.0.99"}
    assert "no-alert" in [notice.kind for notice in found.notices]
    assert "10.0.0." not in (tmp_path / "week.html").read_text()


def test_rows_without_the_time_are_scored_all_the_same(strict):
    found = rulegen.evaluate(strict, flows())
    assert (found.alerts, found.scores.rows) == (None, 2000)
    assert "ts, src_ip" in {n.kind: n.message for n in found.notices}["alerts-not-counted"]


def test_train_says_what_it_lacks_for_alerts():
    lacks = rulegen.train(logged(0).drop("ts")).summary["no_alerts"]
    assert ("--time" in lacks, "--by" in lacks) == (True, False)
    assert "--by" in rulegen.train(flows()).summary["no_alerts"]


def test_a_clock_that_cannot_be_read_is_named_with_the_cause():
    table = logged(0).drop("ts").with_columns(time=pl.lit("09:30:00"), date=pl.lit("02/03/2026"))
    lacks = rulegen.train(table).summary["no_alerts"]
    assert "'02/03/2026 09:30:00' may have the day or the month first" in lacks
    assert "lacks" not in lacks
