"""Subnets, suffixes, lists of numbers and `where`, against trying every kind of record."""

import ipaddress
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rulegen.model import Rows, Rule, Subnets, Suffixes
from rulegen.model.condition.addresses import subnet
from rulegen.render.wording import Wording
from rulegen.verify import conflict, counterexample, dead_rules, edge_records
from rulegen.verify.regions import differing_regions
from rulegen.verify.spellings import find_spelling
from tests.support.conditions import one_of
from tests.support.models import random_tree
from tests.support.proofs import listing, paths
from tests.support.written import SCHEMA, every_record, random_policy, slow_holds

RECORDS = every_record()
ROWS = Rows.of_records(SCHEMA.features, RECORDS)
policies = st.builds(random_policy, st.integers())


@cache
def holding(condition):
    answer = cache(lambda value: slow_holds(condition, value))
    return np.array([answer(record[condition.feature]) for record in RECORDS])


def meeting(conditions):
    return np.all([np.ones(len(RECORDS), dtype=bool), *map(holding, conditions)], axis=0)


def deciding(policy):
    matched = [meeting((*rule.conditions, *policy.schema.where)) for rule in policy.rules]
    return np.argmax([*matched, meeting(())], axis=0)


def verdicts(policy):
    return np.array([verdict for verdict, _ in policy.outcomes])[deciding(policy)]


def cidr(*subnets, negated=False):
    return Subnets(feature="host", values=subnets, negated=negated, missing=False)


def endswith(*suffixes):
    return Suffixes(feature="host", values=suffixes, missing=False)


def hosts(*conditions):
    return listing(*(Rule((condition,), "dos") for condition in conditions), schema=SCHEMA)


@given(policies)
def test_columns_and_single_records_match_as_the_oracle_does(policy):
    assert policy.decide(ROWS).tolist() == deciding(policy).tolist()
    assert list(map(policy.verdict, RECORDS[::7])) == verdicts(policy)[::7].tolist()


@given(policies)
def test_a_rule_is_dead_exactly_if_it_decides_no_record(policy):
    alive = set(deciding(policy))
    assert dead_rules(policy) == [rule for at, rule in enumerate(policy.rules) if at not in alive]


@given(policies)
def test_no_overlap_between_two_rules_is_missed(policy):
    matched = [meeting((*rule.conditions, *policy.schema.where)) for rule in policy.rules]
    rivals = False
    for at, rule in enumerate(policy.rules):
        met = {other for other in range(at) if (matched[at] & matched[other]).any()}
        assert met <= set(policy.overlapping(at))
        rivals |= any(policy.rules[other].verdict != rule.verdict for other in met)
    assert (conflict(policy) is not None) == rivals


@given(policies, policies, st.booleans())
def test_regions_hold_exactly_the_records_that_differ(old, other, is_edit):
    new = replace(old, rules=(other.rules[0], *old.rules)) if is_edit else other
    before, after = verdicts(old), verdicts(new)
    found = counterexample(old, new)
    assert (found is None) == (before == after).all()
    assert found is None or old.verdict(found.record) != new.verdict(found.record)
    regions = differing_regions(old, new, 100, [ROWS, ROWS])
    listed = np.zeros(len(RECORDS), dtype=bool)
    for region in regions.largest:
        inside = meeting(region.conditions)
        assert set(zip(before[inside], after[inside], strict=True)) == {(region.old, region.new)}
        assert region.rows == inside.sum()
        listed |= inside
    assert regions.complete
    assert (listed == (before != after)).all()


@pytest.mark.parametrize(
    ("earlier", "last", "is_dead"),
    [
        ([cidr("10.0.0.0/8")], cidr("10.1.2.0/24"), True),
        ([cidr("10.0.0.0/9"), cidr("::ffff:10.128.0.0/105")], cidr("10.0.0.0/8"), True),
        ([cidr("10.0.0.0/8")], one_of("host", "10.0.0.1", "::FFFF:a00:1"), True),
        ([one_of("host", "10.0.0.1")], cidr("10.0.0.1"), False),
        ([cidr("::/0")], cidr("10.0.0.0/8"), False),
        ([cidr("::/0", "0.0.0.0/0")], cidr("10.0.0.0/8", negated=True), False),
        ([endswith(".org")], endswith(".example.org"), True),
        ([endswith(".example.org")], endswith("example.org"), False),
        ([endswith("1")], cidr("10.0.0.1"), True),  # every spelling of it ends so
        ([endswith("7")], cidr("10.0.0.17"), False),  # ::ffff:a00:11
        ([endswith("7", "11")], cidr("10.0.0.17"), True),
    ],
)
def test_what_covers_what(earlier, last, is_dead):
    policy = hosts(*earlier, last)
    assert (policy.rules[-1] in dead_rules(policy)) == is_dead


@given(st.ip_addresses(), st.data())
def test_an_address_is_found_from_any_ending_of_any_of_its_spellings(address, data):
    mapped = ipaddress.ip_address(f"::ffff:{address}") if address.version == 4 else address
    forms = [str(address), mapped.compressed, mapped.exploded.upper()]
    text = data.draw(st.sampled_from(forms))
    tail, span = text[data.draw(st.integers(0, len(text))) :], subnet(text)
    found = find_spelling(span, tail, wanted=bool, barred=lambda _: False)
    assert found.endswith(tail)
    assert subnet(found) == span


def test_a_region_names_only_the_subnets_that_changed():
    many = [f"172.16.{third}.0/24" for third in range(200)]
    old, new = hosts(cidr(*many, "10.1.0.0/16")), hosts(cidr(*many, "10.0.0.0/8"))
    [region] = differing_regions(old, new, 5).largest
    words = Wording(SCHEMA).conditions(region.conditions)
    assert words == "host is in 10.0.0.0/8 AND host is not in 10.1.0.0/16 (and not missing)"


def test_where_is_part_of_the_proof():
    tree = random_tree(seed=0)
    scoped = replace(tree, schema=replace(tree.schema, where=(one_of("service", "ftp"),)))
    assert counterexample(paths(scoped), scoped) is None
    assert counterexample(paths(tree), scoped).record["service"] != "ftp"


def test_edge_records_sit_on_and_beside_each_subnet_and_suffix():
    policy = hosts(cidr("10.0.0.0/8", "2001:db8::/127"), endswith("a_%"))
    assert {record["host"] for record in edge_records(policy)} >= {
        *("9.255.255.255", "10.0.0.0", "10.255.255.255", "11.0.0.0", "::ffff:10.0.0.0"),
        *("2001:db8::", "2001:db8::1", "2001:db8::2", "10.255.255.256", "unseen", None),
        *("a_%", "xa_%", "xA_%", "xaq%", "xa_", "a_%x"),
    }
