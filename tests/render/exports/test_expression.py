"""The boolean expression means what the rules do."""

import operator

import pytest

from rulegen.render.targets import expression as ex
from tests.support.models import every_record, random_rules

COMPARE = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}


def holds(expression, record):
    match expression:
        case ex.And(operands):
            return all(holds(operand, record) for operand in operands)
        case ex.Or(operands):
            return any(holds(operand, record) for operand in operands)
        case ex.Not(operand):
            return not holds(operand, record)
        case ex.IsMissing(feature, negated):
            return (record[feature] is None) != negated
        case ex.Test(feature, _, missing) if record[feature] is None:
            return missing
        case ex.Test(feature, ex.Within(bounds), _, False):
            return all(COMPARE[b.operator](record[feature], b.number) for b in bounds)
        case ex.Test(feature, ex.InTexts(texts), _, negated):
            return (record[feature] in texts) != negated
    raise AssertionError(expression)


@pytest.mark.parametrize("seed", range(20))
def test_a_rule_alone_and_its_opposite(seed):
    policy, records = random_rules(seed), every_record()
    for position, rule in enumerate(policy.rules):
        rivals = [other for other in policy.rules[:position] if other.verdict != rule.verdict]
        expected = [rule.matches(r) and not any(o.matches(r) for o in rivals) for r in records]
        alone = ex.of_rule_alone(policy, position)
        opposite = ex.opposite(alone)
        assert [holds(alone, record) for record in records] == expected
        assert [not holds(opposite, record) for record in records] == expected
