"""From training to every target: the ways in which exported trees have been known to go wrong."""

import math
import random
from dataclasses import replace
from functools import cache

import pytest

import rulegen
from rulegen.model import Range, Rows
from rulegen.rules import extract
from rulegen.verify import edge_records
from tests.support.data import FLOWS
from tests.support.engines.targets import EVERY_TARGET, QUERIES, for_targets, typed_table
from tests.support.policies import staircase

COPIES = 20
ODD_LABEL = 'it\'s "a"\n{{ 1 }} ${x} <b>'


def by_x(*labelled):
    return [{"x": x, "label": label} for x, label in labelled] * COPIES


def rare_port():
    rng = random.Random(0)
    ports = [port for port in range(1, 60_001) if port != 4444]
    rng.shuffle(ports)
    rows = [{"dst_port": port, "label": "normal"} for port in ports]
    return rows + [{"dst_port": 4444, "label": "attack"}] * 30


def odd_names():
    """Each column alone marks one row as an attack."""
    names = ("id.orig_h", "Flow Bytes/s", "class", "order", 'a"b', "a\\b", "脐部", "a b", "a_b")
    names += ("Verdict", "rule")
    return [
        {**{name: 7.5 * (name == marked) for name in names}, "label": label}
        for marked, label in [(None, "normal"), *((name, "attack") for name in names)]
    ] * COPIES


LESSONS = {
    "beyond float32": lambda: by_x((16777216, "normal"), (16777217, "attack")),
    "tiny numbers": lambda: by_x((1e-09, "normal"), (3e-09, "attack")),
    "adjacent doubles": lambda: by_x((0.1, "normal"), (math.nextafter(0.1, 1), "attack")),
    "only missing is an attack": lambda: by_x((1, "normal"), (2, "normal"), (None, "attack")),
    "infinity": lambda: by_x((-math.inf, "scan"), (0.5, "normal"), (math.inf, "dos")),
    "numeric-looking text": lambda: by_x(
        ("80", "0"), ("080", "1"), ("no", "-1"), ("22:22", "1"), ("1e3", "-1"), ("1000", "0")
    ),
    "text like code": lambda: by_x(("a'b", "normal"), ("${x}", ODD_LABEL), ("=1+1", "=1+1")),
    "odd names": odd_names,
    "a rare exact value": rare_port,
}


@cache
def lesson(name):
    rows = LESSONS[name]()
    names = [column for column in rows[0] if column != "label"]
    text = [column for column in names if isinstance(rows[0][column], str)]
    options = {"label": "label", "test_size": 0, "keep": names, "categorical": text}
    benign = "0" if name == "numeric-looking text" else None
    return rows, rulegen.train(rows, benign=benign, **options)


def assert_agrees_with_tree(target, rules, tree, records):
    features = rules.schema.features
    expected = tree.verdicts(Rows.of_records(features, records)).tolist()
    assert target.verdicts(rules, typed_table(features, records)) == expected


@for_targets("apply", "python", *QUERIES, "sigma")
@pytest.mark.parametrize("name", LESSONS)
def test_every_target_gives_the_labels_that_were_learned(target, name):
    rows, result = lesson(name)
    distinct = [dict(items) for items in dict.fromkeys(tuple(row.items()) for row in rows)]
    near_the_port = [row for row in distinct if abs(row.get("dst_port", 4444) - 4444) < 50]
    assert [result.tree.verdict(row) for row in near_the_port] == [
        row["label"] for row in near_the_port
    ]
    records = near_the_port + edge_records(result.tree, result.rules)
    assert_agrees_with_tree(target, result.rules, result.tree, records)


def test_a_missing_value_is_its_own_rule_and_thresholds_stay_finite():
    (rule,) = lesson("only missing is an attack")[1].rules
    assert rule.conditions == (Range.only_missing("x"),)
    assert all(rule.size == len(rule.conditions[0].tests) for rule in lesson("infinity")[1].rules)


def test_a_split_whose_sides_agree_is_merged():
    rows = by_x((1, "normal"), (2, "normal"), (2, "normal"), (2, "attack"), (3, "attack"))
    result = rulegen.train(rows, test_size=0, prune="none")
    assert (result.tree.leaf_count, result.rules.size) == (2, 1)


@for_targets("apply", "python", *QUERIES, "sigma")
@pytest.mark.parametrize("depth", [0, 150])
def test_one_leaf_and_a_very_deep_tree(target, depth):
    tree = staircase(depth)
    tree = replace(tree, schema=replace(tree.schema, benign="normal"))
    records = [{"x": step / 2} for step in range(-2, 2 * depth + 3)]
    assert_agrees_with_tree(target, extract(tree, "paths"), tree, [*records, {}])


@cache
def example(form):
    return rulegen.train(FLOWS, form=form)


@for_targets(*EVERY_TARGET)
@pytest.mark.parametrize("form", ["standalone", "ordered"])
def test_the_examples_policy_on_its_edge_records(target, form):
    result = example(form)
    records = edge_records(result.tree, result.rules)
    assert_agrees_with_tree(target, result.rules, result.tree, records)
