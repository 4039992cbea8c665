from dataclasses import replace

import pytest

from rulegen.model import Rows, Rule, RuleSet
from rulegen.rules.arrange import move_some_leaves, shuffle
from rulegen.rules.expand import (
    drop_conditions,
    drop_shadowed_conditions,
    join_neighbours,
    widen_bounds,
)
from rulegen.rules.goal import Draft, Goal
from rulegen.rules.leaves import merged_leaves
from rulegen.rules.shrink import narrow, remove_covered, shorten_lists
from rulegen.rules.simplify import ORDERED, STANDALONE
from tests.support.conditions import number, service
from tests.support.models import SCHEMA, every_record, random_tree
from tests.support.trees import grown_tree, number_schema, split, written_tree

ROWS = Rows.of_records(SCHEMA.features, every_record())
NUMBERS = number_schema("xyz")
X_LOW, Y_LOW = (number(name, le=1, missing=True) for name in "xy")
X_HIGH, Y_HIGH, Z_HIGH = (number(name, gt=1) for name in "xyz")


def goal_of(tree, ordered=False):
    return replace(Goal.of(tree.schema, merged_leaves(tree)), ordered=ordered)


def drafts_of(goal, *rules):
    return [Draft(goal.space.box(conditions), "dos") for conditions in rules]


def conditions_of(goal, drafts):
    return {goal.rule(draft).conditions for draft in drafts}


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize("seed", range(40))
def test_passes_keep_every_verdict_in_whatever_order_they_run(seed, ordered):
    tree = random_tree(seed, splits=40)
    goal = goal_of(tree, ordered)
    recipe = ORDERED if ordered else STANDALONE
    passes = [*recipe.first, *recipe.retries[0], *recipe.last]
    drafts, expected = goal.paths if ordered else goal.alert_paths, list(tree.verdicts(ROWS))
    for one_pass in goal.rng.choices(passes, k=20):
        drafts = one_pass(goal, drafts)
        rules = RuleSet(SCHEMA, tuple(map(goal.rule, drafts)), "ordered")
        assert list(rules.verdicts(ROWS)) == expected, one_pass.__name__


def test_a_condition_is_dropped_when_its_other_side_has_the_same_verdict():
    goal = goal_of(written_tree(split(X_HIGH, "dos", split(Y_HIGH, "dos", "normal")), NUMBERS))
    assert conditions_of(goal, drop_conditions(goal, goal.alert_paths)) == {(X_HIGH,), (Y_HIGH,)}


def test_an_ordered_rule_drops_what_an_earlier_rule_took():
    tree = written_tree(split(X_HIGH, "scan", split(Y_HIGH, "dos", "normal")), NUMBERS)
    alone, ordered = goal_of(tree), goal_of(tree, ordered=True)
    assert alone.rule(drop_conditions(alone, alone.alert_paths)[1]) == Rule((X_LOW, Y_HIGH), "dos")
    assert ordered.rule(drop_conditions(ordered, ordered.alert_paths)[1]) == Rule((Y_HIGH,), "dos")


def test_a_condition_is_dropped_when_earlier_rules_took_just_the_part_of_a_leaf_that_matters():
    below = split(Y_HIGH, "dos", "normal")
    goal = goal_of(written_tree(split(X_HIGH, "scan", below), NUMBERS), ordered=True)
    part = Draft(goal.space.box((X_HIGH, Y_HIGH)), "scan")
    rest = Draft(goal.space.box((X_HIGH,)), "scan")
    drafts = [part, *drafts_of(goal, (X_LOW, Y_HIGH)), rest]
    assert drop_shadowed_conditions(goal, drafts)[1:2] == drafts_of(goal, (Y_HIGH,))


def test_a_bound_moves_out_to_the_next_threshold_with_another_verdict():
    far = split(number("x", gt=5), "normal", split(Y_HIGH, "dos", "normal"))
    goal = goal_of(
        written_tree(split(X_LOW, split(number("y", gt=0), "dos", "normal"), far), NUMBERS)
    )
    assert conditions_of(goal, widen_bounds(goal, goal.alert_paths)) == {
        (X_LOW, number("y", gt=0)),
        (number("x", le=5, missing=True), Y_HIGH),
    }


def test_neighbours_in_different_branches_are_joined():
    side = split(Y_HIGH, "dos", "normal")
    goal = goal_of(written_tree(split(X_LOW, side, side), NUMBERS))
    assert [goal.rule(draft) for draft in join_neighbours(goal, goal.alert_paths)] == [
        Rule((Y_HIGH,), "dos")
    ]


def test_a_rule_that_only_two_others_together_cover_is_removed():
    written = split(X_HIGH, split(Y_HIGH, "dos", "normal"), split(Z_HIGH, "dos", "normal"))
    goal = goal_of(written_tree(written, NUMBERS))
    drafts = drafts_of(goal, (X_HIGH, Y_HIGH), (Y_HIGH, Z_HIGH), (X_LOW, Z_HIGH))
    assert remove_covered(goal, drafts) == [drafts[0], drafts[2]]


def test_narrowing_leaves_a_rule_what_it_alone_decides():
    goal = goal_of(written_tree(split(X_HIGH, "dos", split(Y_HIGH, "dos", "normal")), NUMBERS))
    drafts = drafts_of(goal, (X_HIGH,), (Y_HIGH,))
    assert conditions_of(goal, narrow(goal, drafts)) == {(X_HIGH, Y_LOW), (Y_HIGH,)}


def test_a_list_names_what_it_needs_when_that_is_shorter_than_what_it_excludes():
    many = service("a", "b", "c", missing=True)
    below = split(service("dns"), split(X_HIGH, "dos", "normal"), "dos")
    goal = goal_of(written_tree(split(many, "normal", below)))
    wide = widen_bounds(goal, goal.alert_paths)
    assert (*many.complement(), X_HIGH) in conditions_of(goal, wide)
    assert (service("dns"), X_HIGH) in conditions_of(goal, shorten_lists(goal, wide))


def test_shuffling_moves_only_what_cannot_change_a_verdict():
    written = split(X_HIGH, "scan", split(Y_HIGH, "dos", split(Z_HIGH, "dos", "normal")))
    goal = goal_of(written_tree(written, NUMBERS), ordered=True)
    scan, first, second = drop_conditions(goal, goal.alert_paths)
    orders = {tuple(shuffle(goal, [scan, first, second])) for _ in range(20)}
    assert orders == {(scan, first, second), (scan, second, first)}


def test_moving_leaves_gives_every_path_once_in_varying_orders():
    goal = goal_of(grown_tree(0, leaves=12, features=4, values=4), ordered=True)
    drafts = drop_conditions(goal, goal.alert_paths)
    orders = {tuple(move_some_leaves(goal, drafts)) for _ in range(10)}
    assert len(orders) > 1
    assert all(sorted(order) == sorted(goal.paths) for order in orders)
