import pickle
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rulegen.model import Numbers, Range, Rows, Rule, RuleSet, conjoin
from tests.support.models import SCHEMA, every_record, random_condition, random_rules, random_tree
from tests.support.written import random_policy

RECORDS = every_record()
RANKED = Rows.of_records(SCHEMA.features, RECORDS)
PLAIN = Rows(
    RANKED.size,
    {
        **RANKED.columns,
        **{name: Numbers(np.array([r[name] for r in RECORDS], dtype=float)) for name in "xy"},
    },
)


def holds(conditions, record):
    return all(condition.holds(record[condition.feature]) for condition in conditions)


@pytest.mark.parametrize("rows", [RANKED, PLAIN])
@pytest.mark.parametrize("make", [random_tree, random_rules])
@given(seed=st.integers())
def test_matching_columns_agrees_with_matching_one_record(rows, make, seed):
    model = make(seed)
    assert list(model.verdicts(rows)) == [model.verdict(record) for record in RECORDS]


@given(st.integers())
def test_many_rows_are_matched_as_few_are(seed):
    condition, repeated = random_condition(random.Random(seed)), np.arange(20_000) % RANKED.size
    assert (RANKED.where(condition, repeated) == RANKED.where(condition)[repeated]).all()


@pytest.mark.parametrize("count", [0, 1, 255, 256, 300])
def test_each_row_gets_the_position_of_its_first_rule(count):
    rules = (Rule((Range(feature="x", le=i, missing=False),), "attack") for i in range(count))
    rows = Rows(count + 1, {"x": Numbers(np.arange(count + 1.0))})
    assert RuleSet(SCHEMA, tuple(rules), "ordered").decide(rows).tolist() == [*range(count + 1)]


@given(st.integers())
def test_a_condition_and_its_complement_part_every_value(seed):
    condition = random_condition(random.Random(seed))
    sides = (condition, *condition.complement())
    assert {sum(holds([side], record) for side in sides) for record in RECORDS} == {1}


@given(st.integers())
def test_conjoining_keeps_the_meaning_and_sees_the_impossible(seed):
    rng = random.Random(seed)
    conditions = [random_condition(rng) for _ in range(4)]
    expected = [holds(conditions, record) for record in RECORDS]
    merged = conjoin(conditions)
    assert (merged is not None) == any(expected)
    if merged is not None:
        assert [holds(merged, record) for record in RECORDS] == expected
        assert len({condition.feature for condition in merged}) == len(merged)


@given(st.integers())
def test_a_rules_exceptions_are_the_earlier_rivals_that_share_a_record(seed):
    policy = random_rules(seed)
    for position, rule in enumerate(policy.rules):
        assert policy.exceptions(position) == tuple(
            earlier
            for earlier in policy.rules[:position]
            if earlier.verdict != rule.verdict
            and any(earlier.matches(record) and rule.matches(record) for record in RECORDS)
        )


def test_a_policy_that_has_been_used_can_be_sent_to_another_process():
    policy = random_policy(seed=1)
    policy.exceptions(0)
    assert pickle.loads(pickle.dumps(policy)) == policy
