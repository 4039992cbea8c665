"""Dense, random covers, in which the search must split deeply and back up often."""

import itertools
import random

import numpy as np
import pytest

from rulegen.model import Feature, Range, Rows, Rule, RuleSet, Schema
from rulegen.verify import counterexample, dead_rules
from tests.support.proofs import listing

NAMES = "abcdef"
SCHEMA = Schema("label", tuple(Feature(name, "number") for name in NAMES), (), "normal")
VALUES = itertools.product([None, 0.0, 1.0, 2.0], repeat=len(NAMES))
ROWS = Rows.of_records(SCHEMA.features, [dict(zip(NAMES, row, strict=True)) for row in VALUES])


def dense_rules(seed):
    rng = random.Random(seed)
    bounds = [{"le": 0}, {"le": 1}, {"gt": 0}, {"gt": 1}, {"gt": 0, "le": 1}]

    def rule():
        conditions = tuple(
            Range(feature=name, missing=rng.random() < 0.5, **rng.choice(bounds))
            for name in rng.sample(NAMES, 3)
        )
        return Rule(conditions, rng.choice(["normal", "attack"]))

    return listing(*(rule() for _ in range(70)), schema=SCHEMA)


@pytest.mark.parametrize("seed", range(10))
def test_dead_rules_in_a_dense_list(seed):
    ruleset = dense_rules(seed)
    firing = set(ruleset.decide(ROWS).tolist())
    dead = [rule for position, rule in enumerate(ruleset.rules) if position not in firing]
    assert dead
    assert dead_rules(ruleset) == dead


def test_deleting_each_rule_of_a_dense_list():
    ruleset = dense_rules(0)
    answers = []
    for position in range(len(ruleset.rules)):
        less = RuleSet(SCHEMA, ruleset.rules[:position] + ruleset.rules[position + 1 :], "ordered")
        answers.append(counterexample(ruleset, less) is None)
        assert answers[-1] == np.array_equal(ruleset.verdicts(ROWS), less.verdicts(ROWS))
    assert min(answers.count(True), answers.count(False)) > 10
