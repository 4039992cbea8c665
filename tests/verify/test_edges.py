import math

from hypothesis import given

from rulegen.model import Rule
from rulegen.verify import edge_records
from tests.support.conditions import above, at_most, one_of
from tests.support.models import every_record, random_tree
from tests.support.proofs import listing, models, paths


def deciding(ruleset, records):
    return {next((r for r in ruleset.rules if r.matches(record)), None) for record in records}


@given(models)
def test_every_rule_or_leaf_that_can_decide_gets_a_record(model):
    ruleset = model if hasattr(model, "rules") else paths(model)
    assert deciding(ruleset, edge_records(model)) == deciding(ruleset, every_record())


def test_each_edge_is_tried_where_the_rest_of_its_rule_holds():
    rule = Rule((above("x", 0.1), at_most("y", -7), one_of("service", "http", "ssh")), "dos")
    records = edge_records(listing(rule))
    assert records[0] == {"x": None, "y": None, "service": None}

    def tried(name):
        rest = Rule(tuple(c for c in rule.conditions if c.feature != name), "")
        return {record[name] for record in records if rest.matches(record)}

    beside = {math.nextafter(0.1, 0), 0.1, math.nextafter(0.1, 1)}
    assert tried("x") >= {None, -math.inf, math.inf, *beside}
    assert tried("service") == {None, "http", "ssh", "HTTP", "SSH", "unseen"}


def test_an_edge_is_tried_where_no_other_rule_hides_a_mistake():
    hiding = Rule((at_most("y", 0),), "dos")
    right, wrong = (
        listing(Rule((above("x", bound),), "dos"), hiding) for bound in (5, math.nextafter(5, 0))
    )
    assert any(right.verdict(record) != wrong.verdict(record) for record in edge_records(right))


def test_a_limit_is_spent_on_distinct_values_first():
    rules = [Rule((above("x", 0), above("y", threshold)), "dos") for threshold in range(20, 0, -1)]
    records = edge_records(listing(*rules), limit=80)
    assert len(records) <= 80
    assert {record["y"] for record in records} >= set(range(1, 21))


def test_the_records_are_the_same_each_time():
    assert edge_records(random_tree(3), limit=30) == edge_records(random_tree(3), limit=30)
