import os
import subprocess
import sys
from dataclasses import replace
from typing import get_args

import pytest

from rulegen.learn import Inputs, LearnOptions
from rulegen.model import Branch, Feature, Form, Range, Rows, Rule, RuleSet
from rulegen.pipeline.training.learning import learn_tree
from rulegen.rules import estimate_size, extract
from rulegen.verify import conflict, counterexample
from tests.support.conditions import number, service
from tests.support.data import ROOT
from tests.support.learning import traffic
from tests.support.models import SCHEMA, every_record, random_tree
from tests.support.trees import grown_tree, number_schema, split, written_tree

FORMS = get_args(Form)
ROWS = Rows.of_records(SCHEMA.features, every_record())
WITH_STAND_INS = replace(
    SCHEMA,
    features=(
        Feature("x", "number", stand_in=0.1),
        Feature("y", "number", stand_in=7.0),
        Feature("service", "category", stand_in="http"),
    ),
)


def goes_with_stand_in(condition):
    stand_in = WITH_STAND_INS.by_name[condition.feature].stand_in
    return replace(condition, missing=condition.holds(stand_in))


def with_stand_ins(tree):
    nodes = [
        replace(
            n, branches=tuple(Branch(goes_with_stand_in(b.condition), b.child) for b in n.branches)
        )
        for n in tree.nodes
    ]
    return replace(tree, schema=WITH_STAND_INS, nodes=tuple(nodes))


@pytest.fixture(scope="module")
def small():
    """Trees with no stand-ins, with ones that their flags follow and with ones that they ignore."""
    plain = [random_tree(seed, splits=40) for seed in range(40)]
    ignoring = [replace(tree, schema=WITH_STAND_INS) for tree in plain]
    trees = [*plain, *map(with_stand_ins, plain), *ignoring]
    return [(tree, {form: extract(tree, form) for form in FORMS}) for tree in trees]


def bare(ruleset):
    return [replace(rule, id="") for rule in ruleset.rules]


@pytest.mark.parametrize("form", FORMS)
def test_rules_give_the_trees_verdict_on_every_record(small, form):
    for tree, forms in small:
        assert list(forms[form].verdicts(ROWS)) == list(tree.verdicts(ROWS))


@pytest.mark.parametrize("form", ["paths", "standalone"])
def test_each_rule_is_true_alone(small, form):
    for tree, forms in small:
        verdicts = tree.verdicts(ROWS)
        for rule in forms[form].rules:
            matched = RuleSet(SCHEMA, (rule,), form).decide(ROWS) == 0
            assert set(verdicts[matched]) == {rule.verdict}
            assert form == "paths" or rule.verdict != SCHEMA.default


def test_ordered_is_never_longer_than_standalone_nor_that_than_paths(small):
    for _, forms in small:
        assert forms["ordered"].size <= forms["standalone"].size <= forms["paths"].size


@pytest.mark.parametrize("form", FORMS)
def test_missing_goes_with_the_stand_in_wherever_it_does_in_the_tree(small, form):
    following = [forms[form] for tree, forms in small if tree == with_stand_ins(tree)]
    emitted = [test for ruleset in following for test in conditions_of(ruleset)]
    assert emitted
    assert emitted == list(map(goes_with_stand_in, emitted))


@pytest.mark.parametrize("form", FORMS)
def test_every_threshold_is_the_trees(small, form):
    for tree, forms in small:
        tested = [branch.condition for node in tree.nodes for branch in node.branches]
        assert thresholds(conditions_of(forms[form])) <= thresholds(tested)


def conditions_of(ruleset):
    return [condition for rule in ruleset.rules for condition in rule.conditions]


def thresholds(conditions):
    return {(c.feature, t) for c in conditions if isinstance(c, Range) for t in c.tests.values()}


@pytest.mark.parametrize("form", FORMS)
def test_a_lone_leaf_needs_a_rule_unless_it_is_the_default(form):
    assert bare(extract(written_tree("dos"), form)) == [Rule((), "dos")]
    as_default = [Rule((), "normal")] if form == "paths" else []
    assert bare(extract(written_tree("normal"), form)) == as_default


@pytest.mark.parametrize("form", ["standalone", "ordered"])
def test_only_missing_values_are_attacks(form):
    is_missing = Range.only_missing("x")
    assert bare(extract(written_tree(split(is_missing, "dos", "normal")), form)) == [
        Rule((is_missing,), "dos")
    ]


def test_standalone_rules_go_by_their_rows_and_conditions_from_the_root_down():
    x_high, y_high = number("x", gt=1), number("y", gt=1)
    below = split(x_high, ("dos", 90), ("normal", 500))
    rules = bare(extract(written_tree(split(y_high, below, ("scan", 4))), "standalone"))
    assert rules == [Rule((y_high, x_high), "dos"), Rule(y_high.complement(), "scan")]


def test_an_ordered_list_makes_an_exception_of_the_default_verdict():
    a, b, c, d = (number(name, gt=1) for name in "abcd")
    below = split(b, "dos", split(c, "dos", split(d, "dos", "normal")))
    tree = written_tree(split(a, "normal", below), number_schema("abcd"))
    assert extract(tree, "standalone").size == 6
    ordered = extract(tree, "ordered")
    assert ordered.size == 4
    assert (ordered.rules[0].verdict, ordered.rules[-1].verdict) == ("normal", "dos")


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("features", "values"), [(30, 1000), (12, 2), (3, 40)])
def test_large_trees_are_proved_equal(form, features, values):
    tree = grown_tree(0, leaves=400, features=features, values=values)
    ruleset = extract(tree, form)
    assert counterexample(tree, ruleset) is None
    assert form == "ordered" or conflict(ruleset) is None


@pytest.mark.parametrize("form", FORMS)
def test_a_tree_deeper_than_pythons_stack(form):
    depth, written = sys.getrecursionlimit() + 100, "normal"
    for level in range(depth):
        written = split(number("x", gt=level), ("dos", "normal")[level % 2], written)
    tree = written_tree(written)
    rows = Rows.of_records(SCHEMA.features, [{}, *({"x": x} for x in range(depth + 1))])
    assert list(extract(tree, form).verdicts(rows)) == list(tree.verdicts(rows))


def test_a_branch_for_each_of_very_many_categories():
    names = [f"host-{i}" for i in range(20_000)]
    written = {service(name): ("normal", "dos")[i % 100 == 0] for i, name in enumerate(names)}
    written[service(*names, negated=True, missing=True)] = "normal"
    assert bare(extract(written_tree(written), "standalone")) == [
        Rule((service(*names[::100]),), "dos")
    ]


def test_the_estimate_is_close():
    for seed in range(5):
        tree = grown_tree(seed, leaves=100, features=30, values=1000)
        assert estimate_size(tree) == pytest.approx(extract(tree, "standalone").size, rel=0.02)


def test_rules_do_not_depend_on_the_hash_seed():
    script = (
        "from rulegen.rules import extract\n"
        "from tests.support.models import random_tree\n"
        "for seed in range(8):\n"
        f"    print([extract(random_tree(seed, 60), form).fingerprint for form in {FORMS}])"
    )
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", script], cwd=ROOT, env={**os.environ, "PYTHONHASHSEED": seed}
        )
        for seed in "12"
    }
    assert len(outputs) == 1


@pytest.mark.parametrize("seed", range(3))
def test_ordered_rules_keep_the_in_lists_of_pruned_rules_and_are_no_longer(seed):
    learned, standalone = learn_tree(Inputs.of(traffic(seed, 3000, noise=0.2)), LearnOptions())
    ordered = extract(learned.tree, "ordered", standalone)
    assert counterexample(ordered, learned.tree) is None
    assert 0 < ordered.size <= standalone.size
    alerts = [rule for rule in ordered.rules if rule.verdict != ordered.default]
    assert not any("not_in" in each.tests for rule in alerts for each in rule.conditions)
