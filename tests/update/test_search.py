"""On random policies and rows, against what the rules say of every possible record."""

import random

import numpy as np
import pytest

from rulegen.model import Dataset, Ranked, Rows, RuleSet
from rulegen.rules import extract
from rulegen.update import Cases, narrowed, with_additions
from rulegen.verify import conflict
from tests.support.models import SCHEMA, every_record, random_tree

RECORDS = every_record()
EVERY_ROW = Rows.of_records(SCHEMA.features, RECORDS)
CLASSES = np.array(SCHEMA.classes, dtype=object)


def cases_of(records, labels, required):
    rows, ranks = Rows.of_records(SCHEMA.features, records), CLASSES.searchsorted(labels)
    dataset = Dataset(SCHEMA, rows, Ranked(CLASSES, ranks.astype(np.uint8)))
    everything = np.ones(len(records), dtype=bool)
    return Cases(SCHEMA, dataset, ranks, everything * 1.0, everything, required, 0.25, 0.05)


def matched(rule):
    return EVERY_ROW.meeting(rule.conditions)


@pytest.mark.parametrize("form", ["standalone", "ordered"])
@pytest.mark.parametrize("seed", range(25))
def test_narrowing_clears_the_required_rows_and_widens_nothing(form, seed):
    rng = random.Random(seed)
    old = extract(random_tree(seed), form)
    records = rng.sample(RECORDS, 80)
    labels = np.array([old.verdict(record) for record in records], dtype=object)
    required = np.arange(80) < 6
    labels[required] = SCHEMA.default
    cases = cases_of(records, labels, required)
    rules = narrowed(list(old.rules), cases, {})
    assert (cases.verdicts(rules) == cases.wanted).all()
    for rule in old.rules:
        parts = [part for part in rules if part.id == rule.id]
        assert all(len(part.by_feature) == len(part.conditions) for part in parts)
        assert (sum(map(matched, parts), np.zeros(len(RECORDS))) <= matched(rule)).all()


@pytest.mark.parametrize("form", ["standalone", "ordered"])
@pytest.mark.parametrize("seed", range(25))
def test_additions_do_no_harm_and_keep_rules_true_alone(form, seed):
    rng = random.Random(seed)
    old, fresh = extract(random_tree(seed), form), extract(random_tree(seed + 99), "standalone")
    records = rng.choices(RECORDS, k=400)
    cases = cases_of(records, [fresh.verdict(r) for r in records], np.zeros(400, dtype=bool))
    rules = with_additions(list(old.rules), fresh.rules, cases, form == "standalone")
    before, after = ((cases.verdicts(own) == cases.wanted).sum() for own in (old.rules, rules))
    assert after > before or rules == list(old.rules)
    assert form == "ordered" or conflict(RuleSet(SCHEMA, tuple(rules), form)) is None
