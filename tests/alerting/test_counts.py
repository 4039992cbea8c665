"""Counting hits: against the definition, however the rows are cut, merged or ordered."""

import pickle
from collections import Counter
from dataclasses import replace

import polars as pl
import pytest

import rulegen
from rulegen.alerting import AlertCounts, counts
from rulegen.alerting.hits import as_series
from rulegen.model import Categories, Feature, Numbers, Ranked, Rows, Rule
from rulegen.model.values import key_text
from tests.support.alerts import alerting_policy, alerting_records, comparable, slow_alerts

POLICY, RECORDS = alerting_policy(), alerting_records()
EXPECTED = slow_alerts(POLICY, RECORDS)
OTHERS = (Feature("dst", "category"), Feature("port", "number"))


def counted(records, keep=None):
    rows = Rows.of_records((*POLICY.schema.features, *OTHERS), records)
    time = Numbers(pl.Series([record["ts"] for record in records], dtype=pl.Float64).to_numpy())
    tags = {"label": Ranked.of_categories([record["dst"] for record in records])}
    found = AlertCounts(POLICY, keep)
    found.see(rows, time, rows.columns, tags)
    return found


def in_parts(records, size, keep=None):
    total = AlertCounts(POLICY, keep)
    for start in range(0, len(records), size):
        total += pickle.loads(pickle.dumps(counted(records[start : start + size], keep)))
    return total


def test_the_rows_try_every_rule_on_both_sides_of_its_threshold():
    assert {alert["rule"] for alert in EXPECTED} == {rule.id for rule in POLICY.alerting}
    assert {(a["rule"], a["hits"]) for a in EXPECTED} >= {("busy", 6), ("by-port", 4), ("once", 1)}


@pytest.mark.parametrize("hits_at_once", [10**6, 40])
def test_neither_order_nor_cuts_nor_merging_change_an_alert(hits_at_once, monkeypatch):
    whole = counted(RECORDS, keep=()).alerts()
    monkeypatch.setattr(counts, "_HITS_AT_ONCE", hits_at_once)
    monkeypatch.setattr(counts, "_LEAST_SAVING", 0)
    assert comparable(whole.to_dicts(), EXPECTED) == comparable(EXPECTED, EXPECTED)
    assert in_parts(RECORDS[::-1], 110, keep=()).alerts().equals(whole)


def test_tags_divide_the_hits_of_each_alert(monkeypatch):
    monkeypatch.setattr(counts, "_HITS_AT_ONCE", 40)
    total = in_parts(RECORDS, 500)
    alerts, tagged = total.alerts(), total.tagged()
    assert tagged.group_by("alert").agg(pl.sum("hits")).sort("alert")["hits"].equals(alerts["hits"])
    once = tagged.filter(alerts["rule"].gather(tagged["alert"]) == "once")
    hits = [r for r in RECORDS if r["proto"] == "icmp" and POLICY.verdict(r) == "scan"]
    assert dict(once.group_by("label").agg(pl.sum("hits")).rows()) == Counter(
        r["dst"] for r in hits
    )
    times = [record["ts"] for record in RECORDS if record["ts"] is not None]
    assert total.span == (min(times), max(times))


def test_no_rows_give_no_alerts_under_the_same_columns():
    nothing, some = AlertCounts(POLICY), counted(RECORDS)
    assert nothing.alerts().equals(some.alerts().clear())
    assert (len(nothing.tagged()), nothing.span) == (0, None)


def test_a_flood_is_held_as_counts_and_not_as_rows(monkeypatch):
    monkeypatch.setattr(counts, "_HITS_AT_ONCE", 500)
    flood = [{**RECORDS[0], "proto": "tcp", "ts": 5.0, "src": "a"}] * 1000
    short, long = (len(pickle.dumps(in_parts(flood * times, 1000))) for times in (2, 30))
    assert long < 1.1 * short


def test_an_example_is_one_of_the_alerts_own_hits():
    def line(record, rule):
        values = {name: key_text(record[name]) or "" for name in rule.by_feature}
        return " ".join(f"{name}={value}" for name, value in values.items())

    # Two of these share a table, though they test different columns.
    alike = Rule(
        (Categories(feature="src", values=frozenset({"host"}), missing=True),), "scan", "x"
    )
    policy = replace(POLICY, rules=(*POLICY.rules, alike))
    rules = {rule.id: rule for rule in policy.rules}
    alerts = rulegen.alerts(policy, RECORDS, keep="bytes").to_dicts()
    assert {alert["rule"] for alert in alerts} == {rule.id for rule in policy.alerting}
    for alert in alerts:
        rule = rules[alert["rule"]]
        own = [r for r in RECORDS if rule.matches(r) and alert["src"] in (None, r["src"])]
        assert (alert["example"], alert["bytes"]) in {
            (line(r, rule), key_text(r["bytes"])) for r in own
        }


def test_a_category_in_memory_is_the_key_that_the_readers_make_of_it():
    cells = ["80.0", "80", "080", "10.0.0.0", "-1.0", "1.00", None]
    assert as_series(Ranked.of_categories(cells)).to_list() == list(map(key_text, cells))
