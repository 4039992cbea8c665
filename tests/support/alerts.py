"""Alerts as they are defined, a row at a time, and rows on every edge of that definition."""

import math
import random
from collections import defaultdict
from dataclasses import replace

from rulegen.model import Alert, Alerts, Categories, Feature, Range, Rule, RuleSet, Schema
from rulegen.model.values import key_text

START = 1_772_323_200  # 2026-03-01T00:00:00Z


def slow_alerts(policy, records):
    """Dicts of the columns that every target has. A time is Unix seconds or None."""
    found = []
    every_key = [*policy.alerts.by]
    for rule in policy.rules:
        if rule.verdict != policy.default and rule.alert:
            every_key += rule.alert.by or ()
    for rule in policy.rules:
        own = rule.alert or Alert()
        by = policy.alerts.by if own.by is None else own.by
        every = own.every or policy.alerts.every
        groups = defaultdict(list)
        for record in records:
            if rule.matches(record) and policy.verdict(record) == rule.verdict != policy.default:
                time = record.get(policy.alerts.time)
                start = None if time is None else int(time // every) * every
                groups[start, *(key_text(record.get(name)) for name in by)].append(record)
        for (start, *key), hits in groups.items():
            values = {key_text(record.get(own.distinct)) for record in hits} - {None}
            if len(values if own.distinct else hits) >= (own.at_least or 1):
                alert = {
                    "verdict": rule.verdict,
                    "rule": rule.id,
                    "start": start,
                    "hits": len(hits),
                }
                found.append(alert | dict.fromkeys(every_key) | dict(zip(by, key, strict=True)))
    return found


def comparable(alerts, like):
    """In one order, and with only the columns of the oracle's alerts."""
    return sorted((tuple(alert[name] for name in like[0]) for alert in alerts), key=repr)


def _is(feature, *values):
    return Categories(feature=feature, values=frozenset(values), missing=False)


def alerting_policy():
    """An allow-list, and rules that overlap, with each kind of threshold."""
    features = (
        Feature("src", "category"),
        Feature("proto", "category"),
        Feature("bytes", "number"),
    )
    schema = Schema("label", features, ("benign", "flood", "scan"), "benign", "benign")
    small, tcp = Range(feature="bytes", le=100, missing=False), _is("proto", "tcp")
    rules = (
        Rule((_is("src", "10.0.0.9"),), "benign", "allowed", override=True),
        Rule((tcp, small), "scan", "sweep", alert=Alert(3, "port", ("src", "dst"), 60)),
        Rule((tcp,), "scan", "busy", alert=Alert(at_least=6)),
        Rule((small,), "flood", "by-port", alert=Alert(at_least=4, by=("port",), every=7)),
        Rule((_is("proto", "udp"),), "flood", "anyone", alert=Alert(at_least=9, by=(), every=60)),
        Rule((_is("proto", "icmp"),), "scan", "once"),
    )
    return replace(RuleSet(schema, rules, "ordered"), alerts=Alerts("ts", ("src",), 3600))


def alerting_records(count=1500, seed=0):
    """In no order; on and beside the edges of windows, and with missing times, keys and values."""
    edges = [START + offset for offset in (0, 60, 3600)]
    beside = [math.nextafter(edge, way) for edge in edges for way in (0, math.inf)]
    times = [*map(float, edges), *beside, START - 1.0, START + 59.5, START + 7200.25, -0.5, 0.0]
    choose = random.Random(seed).choice
    return [
        {
            "ts": choose([*times, None]),
            "src": choose(["10.0.0.1", "10.0.0.2", "10.0.0.9", "Host", "host", "it's", None]),
            "dst": choose(["80", "080", None]),
            "port": choose([22.0, 80.0, 443.0, 0.5, None]),
            "proto": choose(["tcp", "tcp", "tcp", "udp", "icmp", None]),
            "bytes": choose([40.0, 100.0, 101.0, None]),
        }
        for _ in range(count)
    ]
