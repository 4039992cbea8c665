import math
import random
import sys
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rulegen.model import Categories, Feature, Range, Rule, RuleSet, Schema
from rulegen.model.values import MISSING_SPELLINGS
from rulegen.verify import conflict, counterexample, dead_rules
from rulegen.verify.space import REFUSED
from tests.support.conditions import above, at_most, one_of
from tests.support.models import SCHEMA, every_record, random_rules, random_tree
from tests.support.policies import odd_policy, staircase
from tests.support.proofs import listing, models, paths, verdict_on_text

RECORDS = every_record()


def verdicts(model, records=RECORDS):
    return [model.verdict(record) for record in records]


def check_against_brute_force(first, second, records=RECORDS):
    found = counterexample(first, second)
    assert (found is None) == (verdicts(first, records) == verdicts(second, records))
    if found:
        assert first.verdict(found.record) == found.first
        assert second.verdict(found.record) == found.second != found.first
    return found


@given(models, models)
def test_any_two_models_agree_with_brute_force(first, second):
    check_against_brute_force(first, second)


@given(st.integers())
def test_a_tree_equals_its_paths_in_any_order(seed):
    tree = random_tree(seed, splits=20)
    rules = list(paths(tree).rules)
    random.Random(seed).shuffle(rules)
    assert counterexample(tree, listing(*rules)) is None
    assert counterexample(listing(*rules), tree) is None
    assert counterexample(tree, tree) is None


def changed_conditions(condition):
    yield replace(condition, missing=not condition.missing)
    if isinstance(condition, Categories):
        yield replace(condition, negated=not condition.negated)
        for value in ("dns", "http", "ssh", "unseen"):
            yield replace(condition, values=condition.values ^ {value})
        return
    for bound, threshold in condition.tests.items():
        yield replace(condition, **{bound: math.nextafter(threshold, math.inf)})
        yield replace(condition, **{bound: math.inf if bound == "le" else -math.inf})


def mutants(ruleset):
    rules = ruleset.rules
    yield replace(ruleset, schema=replace(SCHEMA, default="dos"))
    for at, rule in enumerate(rules):
        stand_ins = [(), *((replace(rule, verdict=verdict),) for verdict in SCHEMA.classes)]
        for index, condition in enumerate(rule.conditions):
            others = rule.conditions[:index] + rule.conditions[index + 1 :]
            stand_ins.append((replace(rule, conditions=others),))
            for changed in changed_conditions(condition):
                stand_ins.append((replace(rule, conditions=(*others, changed)),))
        yield from (replace(ruleset, rules=rules[:at] + new + rules[at + 1 :]) for new in stand_ins)
        yield replace(ruleset, rules=(rule, *rules[:at], *rules[at + 1 :]))


def test_a_mutation_is_caught_exactly_when_it_changes_a_verdict():
    # Thresholds move up by one double, so each interval needs a value further inside it too.
    numbers = {record["x"] for record in RECORDS} | {-1.0, 1.0}
    services = {record["service"] for record in RECORDS}
    records = [{"x": x, "y": y, "service": s} for x in numbers for y in numbers for s in services]
    caught = []
    for seed in range(6):
        tree, overlapping = random_tree(seed, splits=5), random_rules(seed)
        for original, rules in ((tree, paths(tree)), (overlapping, overlapping)):
            caught += [
                bool(check_against_brute_force(original, m, records)) for m in mutants(rules)
            ]
    assert min(caught.count(True), caught.count(False)) > 50


@pytest.mark.parametrize(
    "threshold", [0.0, 0.1, -5e-324, 16777216.0, 2.0**53, -sys.float_info.max, 1e308]
)
def test_one_double_apart_is_a_difference(threshold):
    next_double = math.nextafter(threshold, math.inf)
    found = counterexample(
        listing(Rule((at_most("x", threshold),), "dos")),
        listing(Rule((at_most("x", next_double),), "dos")),
    )
    assert (found.record, found.first, found.second) == ({"x": next_double}, "normal", "dos")


def test_infinity_alone_can_be_the_difference():
    found = counterexample(listing(Rule((above("x", sys.float_info.max),), "dos")), listing())
    assert found.record == {"x": math.inf}


def test_a_missing_value_is_its_own_point_whatever_stands_in_for_it():
    schema = replace(SCHEMA, features=(Feature("x", "number", stand_in=0.0),))
    first = listing(Rule((at_most("x", 5),), "dos"), schema=schema)
    second = listing(Rule((Range(feature="x", le=5, missing=True),), "dos"), schema=schema)
    assert counterexample(first, second).record == {"x": None}


def test_the_unseen_category_is_none_that_a_model_names():
    named = one_of("service", "unseen", "unseen1")
    present = Categories(feature="service", values=frozenset(), negated=True, missing=False)
    found = counterexample(listing(Rule((named,), "dos")), listing(Rule((present,), "dos")))
    assert (found.first, found.second) == ("normal", "dos")
    assert not named.holds(found.record["service"])


@pytest.mark.parametrize("impossible", ["-", "", " http", "T"])
def test_a_category_that_no_cell_can_spell_is_no_difference(impossible):
    feature = Feature("service", "category", booleans=("false", "true"))
    schema = replace(SCHEMA, features=(feature,))
    first = listing(Rule((one_of("service", "true"),), "dos"), schema=schema)
    second = listing(Rule((one_of("service", "true", impossible),), "dos"), schema=schema)
    assert counterexample(first, second) is None


def reading(feature, *conditions, missing=MISSING_SPELLINGS):
    schema = replace(SCHEMA, features=(feature,), missing_spellings=missing)
    return listing(Rule(conditions, "dos"), schema=schema)


NUMBER, CATEGORY = Feature("x", "number"), Feature("x", "category")
READ_DIFFERENTLY = {
    "type": (reading(NUMBER, above("x", 5)), reading(CATEGORY, one_of("x", "6"))),
    "type, tested only for missing": (
        reading(NUMBER, Range.only_missing("x")),
        reading(CATEGORY, Categories.only_missing("x")),
    ),
    "a number that means missing": (
        reading(NUMBER, at_most("x", 5)),
        reading(NUMBER, at_most("x", 5), missing=(*MISSING_SPELLINGS, "-1")),
    ),
    "a word that no longer means missing": (
        reading(NUMBER, at_most("x", 5)),
        reading(NUMBER, at_most("x", 5), missing=("",)),
    ),
    "a category that means missing": (
        reading(CATEGORY, one_of("x", "none")),
        reading(CATEGORY, one_of("x", "none"), missing=(*MISSING_SPELLINGS, "none")),
    ),
    "true and false": (
        reading(CATEGORY, one_of("x", "T")),
        reading(replace(CATEGORY, booleans=("F", "T")), one_of("x", "T")),
    ),
    "source": (
        reading(NUMBER, above("x", 5)),
        reading(replace(NUMBER, source="other"), above("x", 5)),
    ),
}


@pytest.mark.parametrize(("first", "second"), READ_DIFFERENTLY.values(), ids=READ_DIFFERENTLY)
def test_the_same_cell_read_in_two_ways_is_a_difference(first, second):
    for one, other in ((first, second), (second, first)):
        found = counterexample(one, other)
        assert verdict_on_text(one, found.record) == found.first
        assert verdict_on_text(other, found.record) == found.second != found.first


def test_text_that_one_model_refuses_is_said_to_be_refused():
    found = counterexample(*READ_DIFFERENTLY["type, tested only for missing"])
    assert (found.first, found.second) == (REFUSED, "normal")


READ_ALIKE = {
    "letter case and padding": reading(Feature("X", "category", " X"), one_of("X", "T")),
    "another name for the column": reading(Feature("flag", "category", "x"), one_of("flag", "T")),
    "a missing spelling that matches no rule": reading(CATEGORY, one_of("x", "T"), missing=("",)),
}


@pytest.mark.parametrize("other", READ_ALIKE.values(), ids=READ_ALIKE)
def test_another_way_to_read_the_same_is_no_difference(other):
    assert counterexample(reading(CATEGORY, one_of("x", "T")), other) is None


def test_columns_whose_names_differ_only_in_case_stay_apart():
    schema = replace(SCHEMA, features=(Feature("rate", "number"), Feature("Rate", "number")))
    lower, upper = (
        listing(Rule((above(name, 0),), "dos"), schema=schema) for name in schema.by_name
    )
    found = counterexample(lower, upper)
    assert lower.verdict(found.record) == found.first != upper.verdict(found.record)
    assert dead_rules(odd_policy()) == []


def test_a_number_that_spells_missing_is_written_another_way():
    spellings = (*MISSING_SPELLINGS, "-1")
    first, second = (
        reading(NUMBER, at_most("x", bound), missing=spellings)
        for bound in (-1, math.nextafter(-1, -2))
    )
    found = counterexample(first, second)
    assert [verdict_on_text(model, found.record) for model in (first, second)] == ["dos", "normal"]


def test_a_tree_deeper_than_the_recursion_limit():
    depth = sys.getrecursionlimit() + 100
    tree = staircase(depth)
    rules = [
        Rule((at_most("x", level, True),), tree.verdict({"x": level})) for level in range(depth)
    ]
    assert counterexample(tree, listing(*rules, schema=tree.schema)) is None
    assert counterexample(tree, staircase(depth + 1)).record["x"] > depth


def test_columns_that_play_no_part_are_not_searched_in_every_combination():
    """The last four rules cover everything; the 2**60 ways through the others do not matter."""
    names = [f"f{number}" for number in range(120)]
    schema = Schema("label", tuple(Feature(n, "number") for n in [*names, "x", "y"]), (), "normal")
    pairs = [(above(a, 0), above(b, 0)) for a, b in zip(names[::2], names[1::2], strict=True)]
    sides = {name: (above(name, 0), *above(name, 0).complement()) for name in "xy"}
    quarters = [(x, y) for x in sides["x"] for y in sides["y"]]
    rules = listing(*(Rule(conditions, "dos") for conditions in pairs + quarters), schema=schema)
    assert counterexample(rules, RuleSet(replace(schema, default="dos"), (), "ordered")) is None


@settings(max_examples=100)
@given(st.integers())
def test_dead_rules_are_those_that_decide_no_record(seed):
    ruleset = random_rules(seed, most=12)
    firing = {next((r for r in ruleset.rules if r.matches(record)), None) for record in RECORDS}
    assert dead_rules(ruleset) == [rule for rule in ruleset.rules if rule not in firing]


def test_an_impossible_rule_is_dead():
    ruleset = listing(Rule((Range(feature="x", gt=2, le=1, missing=False),), "dos"))
    assert dead_rules(ruleset) == list(ruleset.rules)
    assert counterexample(ruleset, listing()) is None


@given(st.integers())
def test_a_conflict_is_found_exactly_when_a_record_matches_two_verdicts(seed):
    ruleset = random_rules(seed, most=3)
    matched = [{r.verdict for r in ruleset.rules if r.matches(record)} for record in RECORDS]
    found = conflict(ruleset)
    assert (found is None) == all(len(verdicts) < 2 for verdicts in matched)
    if found:
        assert found.earlier.verdict != found.later.verdict
        assert found.earlier.matches(found.record)
        assert found.later.matches(found.record)
