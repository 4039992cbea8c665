import math
from dataclasses import replace

import pytest

from rulegen.model import Feature, Ranked, Rows, Rule
from rulegen.scoring.examples import better_examples, find_examples
from tests.support.conditions import above, at_most, one_of
from tests.support.models import random_rules
from tests.support.policies import policy
from tests.support.traffic import labelled_records

FEATURES = (Feature("rate", "number"), Feature("bytes", "number"), Feature("host", "category"))
FLOOD = Rule((above("rate", 100), at_most("bytes", 50)), "flood", "r-1")


def examples_in(*rows, rule=FLOOD):
    records = [{"rate": rate, "bytes": size, "host": "10.0.0.1"} for rate, size, _ in rows]
    labels = Ranked.of_categories([label for *_, label in rows])
    return find_examples(policy(FEATURES, rule), Rows.of_records(FEATURES, records), labels)


@pytest.mark.parametrize("seed", range(20))
def test_a_match_matches_and_a_miss_fails_the_fewest_conditions(seed):
    rules = random_rules(seed)
    records, labels, rows, ranked = labelled_records(seed)
    found = find_examples(rules, rows, ranked)
    benign = [record for record, label in zip(records, labels, strict=True) if label == "normal"]
    for rule in rules.rules:

        def failures(record, rule=rule):
            return sum(not c.holds(record[c.feature]) for c in rule.conditions)

        assert (rule.id in found.matches) == any(map(rule.matches, records))
        if match := found.matches.get(rule.id):
            assert rule.matches(match.record)
            assert match.record.keys() == {condition.feature for condition in rule.conditions}
        if rule.verdict != "normal":
            miss = found.misses[rule.id].record
            assert failures(miss) == min(filter(None, map(failures, benign)))
            assert any(miss.items() <= record.items() for record in benign)


def test_the_miss_is_the_benign_row_nearest_to_the_bound():
    found = examples_in(
        (100, 51, "normal"),  # nearer, but on two counts
        (99.9, 10, "scan"),  # nearer, but not benign
        (200, 10, "normal"),  # a false positive, not a miss
        (None, 10, "normal"),
        (200, math.inf, "normal"),
        (200, 5000, "normal"),
        (95, 10, "normal"),
    )
    assert found.misses["r-1"].record == {"rate": 95, "bytes": 10}


def test_the_match_bears_out_the_verdict_if_any_row_does():
    wrong = examples_in((200, 1, "normal"), (90, 1, "normal"))
    right = examples_in((300, 1, "normal"), (400, 1, "flood"), (20, 1, "normal"))
    assert wrong.matches["r-1"].label == "normal"
    for both in (better_examples(wrong, right), better_examples(right, wrong)):
        assert both.matches["r-1"].record["rate"] == 400
        assert both.misses["r-1"].record["rate"] == 90


def test_an_override_shows_no_row():
    override = replace(FLOOD, conditions=(one_of("host", "10.0.0.2", negated=True),), override=True)
    found = examples_in((1, 1, "flood"), (1, 1, "normal"), rule=override)
    assert found.matches == found.misses == {}
