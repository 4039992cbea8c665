from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from rulegen.findings.difference import Edit
from rulegen.model import Alert, NumberSet, Rule
from rulegen.verify.changes import rule_changes
from tests.support.conditions import above, at_most, one_of
from tests.support.models import random_rules
from tests.support.proofs import listing

WEB = one_of("service", "http")
FLOOD = Rule((above("x", 10), WEB), "dos")
SWEEP = Rule((at_most("y", 2),), "scan")


@given(st.integers(), st.integers())
def test_every_rule_is_accounted_for_once(one, other):
    old, new = random_rules(one), random_rules(other)
    changes = rule_changes(old, new)
    now = [*changes.kept, *changes.added, *(change.new for change in changes.changed)]
    assert sorted(rule.id for rule in now) == sorted(rule.id for rule in new.rules)
    assert len(changes.kept) + len(changes.changed) + len(changes.removed) == len(old.rules)


def test_a_rule_is_kept_under_another_id_and_in_another_place():
    renamed = Rule(FLOOD.conditions[::-1], "dos", id="flood")
    changes = rule_changes(listing(FLOOD, SWEEP), listing(SWEEP, renamed))
    assert (len(changes.kept), changes.changed, changes.reordered) == (2, (), True)


def test_a_moved_threshold_is_paired_with_the_rule_most_like_it():
    other = Rule((above("x", 11), one_of("service", "dns")), "dos")
    moved = Rule((above("x", 12), WEB), "dos")
    changes = rule_changes(listing(other, FLOOD), listing(moved))
    assert [change.edits for change in changes.changed] == [[Edit(above("x", 10), above("x", 12))]]
    assert [rule.conditions for rule in changes.removed] == [other.conditions]


def test_a_new_condition_or_verdict_is_a_change():
    narrower = replace(FLOOD, conditions=(*FLOOD.conditions, above("y", 1)))
    changes = rule_changes(listing(FLOOD, SWEEP), listing(narrower, replace(SWEEP, verdict="dos")))
    assert [change.edits for change in changes.changed] == [[Edit(None, above("y", 1))], []]


def test_a_rule_that_keeps_its_id_is_changed_however_much_was_edited():
    changes = rule_changes(listing(replace(FLOOD, id="a")), listing(replace(SWEEP, id="a")))
    assert (len(changes.changed), changes.added, changes.removed) == (1, (), ())


def test_unrelated_rules_are_removed_and_added():
    changes = rule_changes(listing(FLOOD), listing(replace(SWEEP, verdict="dos")))
    assert (len(changes.removed), len(changes.added), changes.changed) == (1, 1, ())


def test_a_new_threshold_is_a_change_and_a_new_order_in_a_list_is_none():
    ports = NumberSet(feature="x", values=(1.0, 2.0), missing=False)
    rule = Rule((ports,), "dos", "ours")
    raised = replace(rule, alert=Alert(at_least=5))
    assert [c.new for c in rule_changes(listing(rule), listing(raised)).changed] == [raised]
    turned = replace(rule, conditions=(replace(ports, values=(2.0, 1.0)),))
    assert rule_changes(listing(rule), listing(turned)).kept == (turned,)
