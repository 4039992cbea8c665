from collections import Counter
from dataclasses import replace
from importlib import import_module

import numpy as np
import pytest

from rulegen.model import Feature, Rows, Rule, RuleCounts
from rulegen.scoring import tally, total
from rulegen.scoring.counting import MAX_CATEGORIES
from tests.support.conditions import one_of
from tests.support.models import random_rules
from tests.support.policies import policy
from tests.support.traffic import labelled_records


def counted_one_by_one(rules, position, records, labels):
    rule, earlier = rules.rules[position], rules.rules[:position]
    matched = [(r, label) for r, label in zip(records, labels, strict=True) if rule.matches(r)]
    covered = [label for record, label in matched if rules.verdict(record) == rule.verdict]
    return RuleCounts(
        matched=len(matched),
        decided=sum(not any(other.matches(record) for other in earlier) for record, _ in matched),
        covered=len(covered),
        correct=covered.count(rule.verdict),
        benign=covered.count("normal"),
    )


@pytest.mark.parametrize("seed", range(30))
def test_counts_are_those_of_one_record_at_a_time(seed):
    rules = random_rules(seed)
    records, labels, rows, ranked = labelled_records(seed)
    found = tally(rules, rows, ranked)
    assert found.rows == len(records)
    assert found.rules == {
        rule.id: counted_one_by_one(rules, position, records, labels)
        for position, rule in enumerate(rules.rules)
    }
    pairs = {(label, v): n for label, row in found.confusion.items() for v, n in row.items()}
    assert pairs == Counter(zip(labels, map(rules.verdict, records), strict=True))
    assert found.missing == {
        f.name: sum(record[f.name] is None for record in records) for f in rules.used_features
    }


@pytest.mark.parametrize("seed", range(10))
def test_batches_add_up_to_the_whole(seed):
    rules = random_rules(seed)
    _, _, rows, labels = labelled_records(seed)
    batches = np.split(np.arange(rows.size), [0, 1, 70, 134])
    parts = (tally(rules, rows.take(batch), labels.take(batch)) for batch in batches)
    assert total(rules, parts) == tally(rules, rows, labels)


def test_taking_the_rows_in_pieces_changes_nothing(monkeypatch):
    rules = random_rules(5)
    _, _, rows, labels = labelled_records(5)
    whole = tally(rules, rows, labels)
    monkeypatch.setattr(
        import_module("rulegen.scoring.counting"), "_MAX_MATCH_BITS", 9 * rules.size
    )
    assert tally(rules, rows, labels) == whole


def hosts(*names):
    return Rows.of_records([Feature("host", "category")], [{"host": name} for name in names])


def test_categories_are_those_met_until_they_are_too_many():
    rules = policy([Feature("host", "category")], Rule((one_of("host", "a"),), "scan"))
    few = tally(rules, hosts("a", "b", None, "left behind").take(slice(3)))
    assert few.categories == {"host": {"a", "b"}}
    many = tally(rules, hosts(*map(str, range(MAX_CATEGORIES))))
    assert len(many.categories["host"]) == MAX_CATEGORIES
    assert total(rules, [few, many, few]).categories == {}


def test_values_that_only_an_override_tests_are_not_recorded():
    allowed = replace(Rule((one_of("host", "10.0.0.1"),), "normal"), override=True)
    rules = policy([Feature("host", "category")], allowed)
    assert tally(rules, hosts("10.0.0.1", "10.0.0.2")).categories == {}
