"""An alert rule keeps only what its attack rows support. Every table here is generated."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import rulegen
from rulegen.learn import Inputs, LearnOptions, learn
from rulegen.model import Categories
from rulegen.pipeline.training import learning
from rulegen.rules import extract
from rulegen.rules.to_tree import tree_of
from rulegen.table import read_training
from rulegen.verify import conflict, counterexample


def table(seed, count=4000):
    random = np.random.default_rng(seed)
    service, state = np.minimum(random.zipf(1.4, (2, count)), 40)
    size = random.integers(1000, size=count)
    label = np.where((service % 3 == 0) & (size > 400), "scan", "benign")
    label = np.where((state > 2) & (size < 150), "c2", label)
    label = np.where(random.random(count) < 0.01, "scan", label)
    columns = {"service": [f"s{n}" for n in service], "state": [f"t{n}" for n in state]}
    return pl.DataFrame({**columns, "size": size, "label": label})


@pytest.mark.parametrize("seed", range(3))
def test_each_listed_value_has_an_attack_row_and_the_tree_follows(seed):
    rows = table(seed)
    result = rulegen.train(rows, test_size=0)
    records, lists = rows.to_dicts(), 0
    for rule in result.rules:
        attacks = [row for row in records if row["label"] == rule.verdict and rule.matches(row)]
        for condition in (each for each in rule.conditions if isinstance(each, Categories)):
            lists += 1
            assert not condition.negated
            assert condition.values <= {row[condition.feature] for row in attacks}
    assert lists
    assert result.rules.standing == "proved"
    assert counterexample(result.rules, result.tree) is None
    assert sum(result.tree.nodes[0].counts) == len(rows)
    new = table(seed + 10)
    assert (result.rules.predict(new) == new["label"].to_numpy()).mean() > 0.97


def test_a_value_never_seen_raises_no_alert():
    rules = rulegen.train(table(0)).rules
    unseen = table(1).with_columns(service=pl.lit("new"), state=pl.lit("new"))
    assert set(rules.predict(unseen)) == {"benign"}


def test_limits_on_the_tree_still_hold():
    assert rulegen.train(table(0), max_depth=2).tree.depth <= 2


def overlapping(seed, count=6000):
    """Three attacks, each on its own two columns, and a rare class on a column of its own."""
    random = np.random.default_rng(seed)
    columns = dict(zip("abcdefg", random.integers(100, size=(7, count)), strict=True))
    a, b, c, d, e, f, g = columns.values()
    is_attack = (a > 70) & (b > 70) | (c > 70) & (d > 70) | (e > 90) & (f > 90)
    label = np.where(is_attack, "attack", "benign")
    return pl.DataFrame({**columns, "label": np.where((g > 95) & (seed % 2), "c2", label)})


def test_a_rule_loses_the_conditions_that_only_its_path_needed():
    """No row has both attacks, so the tree never learns what lies where they overlap."""
    random = np.random.default_rng(0)
    scans = {"state": "S0", "size": random.integers(40, 60, 2000), "port": 80}
    web = {"state": "SF", "size": random.integers(100, 9000, 3000), "port": 80}
    retries = {"state": "S0", "size": random.integers(100, 9000, 500), "port": 80}
    beacons = {"state": "SF", "size": random.integers(100, 9000, 300), "port": 4444}
    parts = zip(
        (scans, web, retries, beacons), ("attack", "benign", "benign", "attack"), strict=True
    )
    rules = rulegen.train(pl.concat(pl.DataFrame({**own, "label": y}) for own, y in parts)).rules
    assert [rule.size for rule in rules] == [1, 1]


@pytest.mark.parametrize("seed", range(4))
def test_shorter_rules_stay_standalone_and_equal_to_their_tree(seed):
    learned = learn(Inputs.of(read_training(overlapping(seed)).dataset), LearnOptions())
    before = learned.pruner.pruned(extract(learned.tree, "standalone"))
    after, rules = learning.with_pruned_rules(learned)
    assert rules.size < before.size
    assert conflict(rules) is None
    assert counterexample(rules, after.tree) is None


@pytest.mark.parametrize("seed", range(2))
def test_the_saving_of_a_condition_is_the_fall_in_errors_without_it(seed):
    dataset = read_training(table(seed, 1500)).dataset
    learned = learn(Inputs.of(dataset), LearnOptions())
    pruner = replace(learned.pruner, class_costs=np.bincount(dataset.labels.ranks) * 1.0, price=2)
    rules, labels = pruner.pruned(extract(learned.tree, "standalone")), dataset.labels.cells()
    right = (rules.verdicts(dataset.rows) == labels).sum()
    assert rules.rules
    for rule, savings in zip(rules.rules, pruner.savings(rules, rules.rules), strict=True):
        for dropped, saving in zip(rule.conditions, savings, strict=True):
            wider = replace(rule, conditions=tuple(c for c in rule.conditions if c != dropped))
            verdicts = replace(rules, rules=(*rules.rules, wider)).verdicts(dataset.rows)
            charge = 1 + pruner.value_share * (dropped.items - 1)
            assert saving == pytest.approx(((verdicts == labels).sum() - right) / 2 + charge)


def test_rules_keep_their_conditions_if_no_small_tree_can_follow_the_shorter_ones(monkeypatch):
    learned = learn(Inputs.of(read_training(overlapping(0)).dataset), LearnOptions())
    monkeypatch.setattr(learning, "tree_of", lambda rules, tree: tree_of(rules, tree, 0))
    after, rules = learning.with_pruned_rules(learned)
    assert rules.size == learned.pruner.pruned(extract(learned.tree, "standalone")).size
    assert counterexample(rules, after.tree) is None


def test_a_rule_with_no_condition_has_none_to_drop():
    labels = ["attack"] * 9 + ["benign"]
    rows = pl.DataFrame({"size": np.arange(3000) // 1000, "label": labels * 300})
    assert [(rule.size, rule.verdict) for rule in rulegen.train(rows).rules] == [(0, "attack")]
