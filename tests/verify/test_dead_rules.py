import pytest
from hypothesis import given
from hypothesis import strategies as st

from rulegen.model import Rule
from rulegen.verify import dead
from tests.support.conditions import above, at_most, number
from tests.support.proofs import listing
from tests.support.written import random_policy

policies = st.builds(random_policy, st.integers(), st.just(10))


@given(policies)
def test_cutting_lists_down_changes_no_answer(policy):
    exact = dead.dead_rules(policy)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(dead, "_LONG_LIST", 1)
        assert dead.dead_rules(policy) == exact


@given(policies)
def test_the_quick_check_finds_all_in_a_short_policy_and_none_too_many_in_a_long_one(policy):
    exact = dead.dead_rules(policy)
    assert dead.plainly_dead_rules(policy) == exact
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(dead, "_RULES_AT_ONCE", 3)
        patch.setattr(dead, "_FIRST_RULES", 1)
        assert set(dead.plainly_dead_rules(policy)) <= set(exact)


def test_a_long_policy_is_checked_in_blocks_of_bounded_size(monkeypatch):
    alive = [Rule((number("x", at, at + 2),), "dos") for at in range(2500)]
    shadowed = [
        Rule((at_most("x", -9),), "scan"),
        alive[1200],
        Rule((number("x", 2490, 2493),), "dos"),
    ]
    policy = listing(
        Rule((at_most("x", 0),), "dos"), *alive, *shadowed, Rule((above("y", 0),), "dos")
    )
    sizes, space = [], dead.Space
    monkeypatch.setattr(dead, "Space", lambda part: sizes.append(len(part.rules)) or space(part))
    assert dead.plainly_dead_rules(policy) == list(policy.rules[-4:-1])
    assert max(sizes) == 1000
