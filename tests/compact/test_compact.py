import itertools
import math
from dataclasses import replace

import numpy as np
import pytest

from rulegen.compact import compact
from rulegen.model import Categories, Dataset, Range, Ranked, Rows, Rule, RuleSet, with_ids
from rulegen.verify import dead_rules
from tests.support.compacting import accuracy, dataset_of, no_rules, planted
from tests.support.models import SCHEMA, every_record, random_rules

AMPLE = 1000


def from_nothing(dataset, max_conditions=AMPLE):
    return compact(no_rules(dataset), dataset, max_conditions)


def alert_if(mask):
    return np.where(mask, "attack", "normal")


@pytest.mark.parametrize("noise", [0, 0.03])
def test_finds_the_policy_behind_the_labels_and_not_the_noise(noise):
    rules = from_nothing(planted(noise=noise))
    assert (rules.form, rules.standing, rules.size) == ("ordered", "approximate", 5)
    assert accuracy(rules, planted(seed=1)) > 0.995


def test_each_further_condition_is_put_to_use():
    data = planted(noise=0.03)
    capped = [from_nothing(data, max_conditions=cap) for cap in (0, 2, 4, 5, 50)]
    assert [rules.size for rules in capped] == [0, 2, 4, 5, 5]
    scores = [accuracy(rules, data) for rules in capped[:-1]]
    assert all(fewer < more for fewer, more in itertools.pairwise(scores))


def test_one_condition_is_the_best_single_bound():
    rng = np.random.default_rng(0)
    x, y = rng.random((2, 600))
    attack = x + y / 2 + rng.normal(0, 0.1, 600) > 0.75
    data = dataset_of(alert_if(attack), x=x, y=y)
    best = max(((column > cut) == attack).mean() for column in (x, y) for cut in column)
    assert accuracy(from_nothing(data, max_conditions=1), data) == pytest.approx(best)


@pytest.mark.parametrize("seed", range(10))
def test_any_start_gives_sound_rules_within_the_cap(seed):
    records = every_record()
    truth, start, cap = random_rules(seed), random_rules(seed + 100, most=10), seed % 7
    labels = Ranked.of_categories([*SCHEMA.classes, *map(truth.verdict, records)])
    data = Dataset(SCHEMA, Rows.of_records(SCHEMA.features, records), labels.take(slice(3, None)))
    rules = compact(start, data, cap)
    assert rules.size <= cap
    assert not dead_rules(rules)
    assert accuracy(rules, data) >= accuracy(RuleSet(SCHEMA, (), "ordered"), data)
    assert accuracy(compact(start, data, AMPLE), data) >= 0.98
    assert compact(start, data).size <= start.size


def test_the_order_of_rows_changes_nothing():
    data = planted(noise=0.3)
    data = replace(data, weights=np.random.default_rng(0).random(len(data)) + 0.1)
    shuffled = data.take(np.random.default_rng(1).permutation(len(data)))
    assert from_nothing(data).rules == from_nothing(shuffled).rules


def test_values_that_only_held_out_rows_have_change_nothing():
    rng = np.random.default_rng(0)
    x, host = rng.random(4000), np.char.add("h", rng.integers(0, 1500, 4000).astype(str))
    labels = alert_if(rng.random(4000) < x**2)
    taken = dataset_of(labels, x=x, host=host.tolist()).take(slice(2000))
    alone = dataset_of(labels[:2000], x=x[:2000], host=host[:2000].tolist())
    assert from_nothing(taken).rules == from_nothing(alone).rules


@pytest.mark.parametrize("unit", [1e-9, 1, 1e12])
def test_weights_settle_a_contested_region_in_any_unit(unit):
    x = np.arange(600.0)
    attack = (x >= 300) & (x % 3 == 0)
    plain = dataset_of(alert_if(attack), x=x)
    weighted = replace(plain, weights=np.where(attack, 2.5, 1) * unit)
    assert from_nothing(plain).rules == ()
    (rule,) = from_nothing(weighted).rules
    assert rule.conditions == (Range(feature="x", gt=299.5, missing=False),)


def test_rows_of_no_weight_take_no_part():
    data = planted(noise=0.2)
    kept = np.arange(len(data)) % 3 == 0
    weighted = replace(data, weights=kept.astype(float))
    assert from_nothing(weighted).rules == from_nothing(data.take(kept)).rules


def test_a_class_of_four_rows_gets_its_rule_among_noise():
    rng = np.random.default_rng(0)
    x, y, z = rng.random((3, 5000))
    labels = alert_if((x > 0.5) ^ (rng.random(5000) < 0.05)).astype(object)
    corner = np.argsort(np.maximum(y, z))[:4]
    labels[corner] = "rootkit"
    data = dataset_of(labels, x=x, y=y, z=z)
    assert set(from_nothing(data).verdicts(data.take(corner).rows)) == {"rootkit"}


def test_one_rare_port_keeps_its_exact_bounds():
    port = np.append(np.arange(60_000.0), [4444] * 29)
    data = dataset_of(alert_if(port == 4444), port=port)
    exact = Rule((Range(feature="port", gt=4443.5, le=4444.5, missing=False),), "attack")
    needless = Rule((Range(feature="port", le=10, missing=False),), "normal")
    rules = compact(replace(no_rules(data), rules=with_ids([needless, exact])), data)
    assert rules.size == 2
    assert accuracy(rules, data) == 1


def test_thresholds_lie_midway_between_neighbours():
    income = np.tile([60.0, 70, 75, 85, 90, 95, 100, 120, 125, 220], 5)
    rules = from_nothing(dataset_of(alert_if(abs(income - 90) <= 5), income=income))
    bounds = [b for rule in rules.rules for c in rule.conditions for b in c.tests.values()]
    assert sorted(bounds) == [80, 97.5]


@pytest.mark.parametrize(
    "pair", [(0.1, math.nextafter(0.1, 1)), (16777216, 16777217), (5, math.inf), (-math.inf, 0)]
)
def test_close_and_infinite_values_are_told_apart(pair):
    x = np.tile(np.array(pair, dtype=float), 20)
    data = dataset_of(alert_if(x == pair[1]), x=x)
    assert accuracy(from_nothing(data), data) == 1


def test_missing_rows_that_are_attacks_get_a_rule():
    x = np.where(np.arange(200) % 4, np.arange(200.0), np.nan)
    rules = from_nothing(dataset_of(alert_if(np.isnan(x)), x=x))
    assert rules.size == 1
    assert [rules.verdict({"x": x}) for x in (None, 7, -1e9)] == ["attack", "normal", "normal"]


def test_a_missing_value_goes_with_its_stand_in():
    data = planted(noise=0.3)
    stand_ins = {"size": 800.0, "rate": 200.0, "idle": 5.0, "service": "ssh"}
    rules = compact(no_rules(data, **stand_ins), data, AMPLE)
    conditions = [condition for rule in rules.rules for condition in rule.conditions]
    assert {condition.missing for condition in conditions} == {True, False}
    assert all(c.missing == c.holds(stand_ins[c.feature]) for c in conditions)


@pytest.mark.parametrize("attacked", [1, 9])
def test_an_unseen_or_missing_category_raises_no_alert(attacked):
    service = np.arange(1000) % 10
    data = dataset_of(alert_if(service < attacked), service=list(map(str, service)))
    rules = from_nothing(data)
    assert accuracy(rules, data) == 1
    assert rules.verdict({"service": "new"}) == rules.verdict({}) == "normal"


def test_many_categories_that_mark_an_attack_are_joined_in_one_list():
    host = np.arange(12_000) % 2000
    data = dataset_of(alert_if(host % 2), host=list(map(str, host)))
    halves = [frozenset(map(str, range(first, 2000, 4))) for first in (1, 3)]
    start = [Rule((Categories(feature="host", values=v, missing=False),), "attack") for v in halves]
    rules = compact(replace(no_rules(data), rules=with_ids(start)), data)
    assert rules.size == 1
    assert accuracy(rules, data) == 1


def test_constant_columns_leave_the_start_alone():
    data = dataset_of(alert_if(np.arange(50) > 5), x=np.zeros(50))
    start = replace(no_rules(data), rules=with_ids([Rule((), "attack")]))
    assert compact(start, data).rules == start.rules


def test_a_sample_of_a_large_table_keeps_rare_classes(monkeypatch):
    monkeypatch.setattr("rulegen.compact.costs._MOST_ROWS", 1000)
    x, y = np.random.default_rng(0).random((2, 40_000))
    labels = alert_if(x > 0.5).astype(object)
    labels[:10], y[:10] = "worm", 2
    data = dataset_of(labels, x=x, y=y)
    rules = from_nothing(data)
    assert rules.verdict({"x": 0.2, "y": 2}) == "worm"
    assert accuracy(rules, data) > 0.995


def test_a_huge_start_is_cut_down():
    data = planted()
    slivers = [
        Rule((Range(feature="idle", gt=at / 2, le=at / 2 + 0.5, missing=False),), "dos")
        for at in range(1500)
    ]
    rules = compact(replace(no_rules(data), rules=with_ids(slivers)), data)
    assert rules.size == 5
    assert accuracy(rules, data) == 1


@pytest.mark.parametrize("seed", range(4))
def test_lists_name_only_values_of_attack_rows_and_an_unseen_one_starts_no_alert(seed):
    rng = np.random.default_rng(seed)
    x, (state, service) = rng.random(3000), rng.zipf(1.4, (2, 3000)).clip(max=60)
    attack = ((state % 3 != 1) & (x > 0.4) | (service % 5 == 2)) ^ (rng.random(3000) < 0.02)
    texts = {"state": list(map(str, state)), "service": list(map(str, service))}
    data = dataset_of(alert_if(attack), x=x, **texts)
    others = Categories(feature="state", values=frozenset("147"), negated=True, missing=False)
    start = replace(no_rules(data), rules=with_ids([Rule((others,), "attack")]))
    rules = compact(start, data, AMPLE)
    assert accuracy(rules, data) > 0.93
    for rule in rules.rules:
        for listing in (c for c in rule.conditions if isinstance(c, Categories)):
            assert listing.negated == (rule.verdict == "normal")
            assert listing.values <= set(np.array(texts[listing.feature])[attack])
