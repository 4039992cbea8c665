"""Values that trees are known to get wrong."""

import math
import sys
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from rulegen.learn import Inputs, LearnOptions, learn
from rulegen.model import Range
from rulegen.numerics.threshold import threshold_between
from tests.support.learning import correct, dataset, outline, tree_of

LARGEST = sys.float_info.max
NEIGHBOURS = [
    (16777216, 16777217),
    (1e-9, 3e-9),
    (0.1, math.nextafter(0.1, 1)),
    (0, 5e-324),
    (-LARGEST, LARGEST),
    (math.nextafter(LARGEST, 0), LARGEST),
    (5, math.inf),
    (LARGEST, math.inf),
    (-math.inf, -1e308),
    (-math.inf, math.inf),
]


@pytest.mark.parametrize("values", NEIGHBOURS, ids=str)
def test_neighbours_are_told_apart_by_a_finite_threshold(values):
    data = dataset("ab", x=values)
    tree = tree_of(data, prune="none")
    assert correct(tree, data).all()
    assert math.isfinite(tree.nodes[0].branches[0].condition.le)


def test_no_split_is_made_where_no_finite_threshold_exists():
    assert outline(tree_of(dataset("ab", x=[-math.inf, -LARGEST]), prune="none")) == "a"


@given(st.floats(allow_nan=False), st.floats(allow_nan=False))
def test_threshold_is_finite_and_between(low, high):
    assume(low < high and high > -LARGEST)
    threshold = threshold_between(low, high)
    assert low <= threshold < high
    assert math.isfinite(threshold)


@given(st.integers(-3000, 3000), st.integers(1, 6000), st.integers(-4, 3))
def test_threshold_is_the_shortest_decimal_near_the_midpoint(start, gap, exponent):
    def length_and_distance(number):
        digits = len(Decimal(number).normalize().as_tuple().digits) if number else 0
        return digits, abs(number - middle)

    middle, reach = start * 100 + gap * 50, gap * 2
    best = min(map(length_and_distance, range(middle - reach, middle + reach + 1)))
    threshold = threshold_between(float(f"{start}e{exponent}"), float(f"{start + gap}e{exponent}"))
    scaled = Fraction(repr(threshold)) * 100 / Fraction(10) ** exponent
    assert scaled.denominator == 1
    assert length_and_distance(int(scaled)) == best


def test_only_the_missing_rows_are_attacks():
    tree = tree_of(dataset("nnnnaa", "n", x=[1, 2, 3, 4, None, None]), prune="none")
    assert tree.nodes[0].branches[1].condition == Range.only_missing("x")
    assert [tree.verdict({"x": x}) for x in (None, math.inf, -math.inf)] == ["a", "n", "n"]
    assert tree.schema.features[0].stand_in is None


@pytest.mark.parametrize("like", [1, 9])
def test_missing_rows_teach_their_side(like):
    labels = ["low"] * 3 + ["high"] * 3 + ["low" if like == 1 else "high"] * 2
    tree = tree_of(dataset(labels, x=[1, 2, 3, 7, 8, 9, None, None]), prune="none")
    assert tree.leaf_count == 2
    assert tree.verdict({}) == tree.verdict({"x": like})


@pytest.mark.parametrize("algorithm", ["cart", "id3"])
def test_a_missing_value_never_seen_goes_with_the_default_classs_median_or_mode(algorithm):
    rng = np.random.default_rng(0)
    x, service = rng.integers(0, 50, 301), rng.choice(list("pqqrs"), 301).tolist()
    labels = rng.choice(["normal", "dos", "dos"], 301)
    data = dataset(labels, "normal", x=x, service=service)
    tree = tree_of(data, algorithm=algorithm, prune="none")
    normal = np.sort(x[labels == "normal"])
    stand_ins = {"x": normal[(len(normal) - 1) // 2], "service": "q"}
    assert {feature.name: feature.stand_in for feature in tree.schema.features} == stand_ins
    for condition in (branch.condition for node in tree.nodes for branch in node.branches):
        assert condition.missing == condition.holds(stand_ins[condition.feature])


def test_an_unseen_category_leans_to_no_alert_even_if_attacks_are_the_majority():
    tree = tree_of(dataset("nnaaaaa", "n", service="ppqqrrs"), prune="none")
    assert tree.verdict({"service": "new"}) == "n"


def test_an_unseen_category_at_a_multiway_split_gets_the_majority_and_no_leaf():
    tree = tree_of(dataset("nnaaaaa", "n", service="ppqqrrs"), algorithm="id3", prune="none")
    assert tree.verdict({"service": "new"}) == "a"
    assert tree.leaf_count == 4


@pytest.mark.parametrize(("benign", "verdict"), [("c", "c"), ("d", "b"), (None, "b")])
def test_equal_counts_go_to_the_default_class_and_then_by_code_point(benign, verdict):
    learned = learn(Inputs.of(dataset("abbccd", benign, x=[1] * 6)), LearnOptions())
    assert outline(learned.tree) == verdict
    assert learned.tree.schema.default == (benign or "b")
    assert [notice.kind for notice in learned.notices] == ["no-split"]


def test_a_split_whose_leaves_agree_is_merged():
    data = dataset("aaaaaab", x=[1, 1, 1, 1, 2, 2, 2])
    assert learn(Inputs.of(data), LearnOptions(prune="none"), merge=False).tree.leaf_count == 2
    assert tree_of(data, prune="none").leaf_count == 1


def test_a_very_deep_tree():
    data = dataset("ab" * 200, x=range(400))
    tree = tree_of(data, prune="none")
    assert tree.depth > 300
    assert correct(tree, data).all()


@pytest.mark.parametrize("other_attacks", [0, 0.2])
def test_one_rare_port_is_found_with_no_neighbour(other_attacks):
    rng = np.random.default_rng(0)
    port = np.concatenate([np.arange(60_000), rng.integers(5000, 60_000, 20_000), [4444] * 39])
    size = rng.random(len(port))
    labels = np.where((port == 4444) | (size < other_attacks), "attack", "normal")
    tree = tree_of(dataset(labels, "normal", size=size, port=port))
    flagged = [p for p in range(4000, 5000) if tree.verdict({"port": p, "size": 0.5}) == "attack"]
    assert flagged == [4444]


def test_many_classes_and_many_categories():
    kinds = np.random.default_rng(0).integers(0, 600, 2000)
    data = dataset(kinds % 300, name=[f"n{kind}" for kind in kinds])
    assert correct(tree_of(data, prune="none"), data).all()


def test_no_features():
    assert outline(tree_of(dataset("abb"))) == "b"


@pytest.mark.parametrize("unit", [5e-324, 1, 1e307])
def test_weights_of_any_magnitude(unit):
    by_row = dataset("aab", weights=[unit, unit, 3 * unit], x=[1, 1, 1])
    by_class = {"a": unit, "b": 3 * unit}
    assert outline(tree_of(by_row)) == "b"
    assert outline(tree_of(dataset("aab", x=[1, 1, 1]), class_weight=by_class)) == "b"


def test_a_column_with_no_values():
    data = dataset("aabb", empty=[None] * 4, x=[1, 2, 3, 4])
    assert outline(tree_of(data)) == ("x", {"le 2.5": "a", "gt 2.5": "b"})
