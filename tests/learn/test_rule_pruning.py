"""An alert rule lists only what its attack rows support. Every table here is generated."""

import numpy as np
import polars as pl
import pytest

import rulegen
from rulegen.model import Categories
from rulegen.verify import counterexample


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
