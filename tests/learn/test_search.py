"""The split search, against trying every split."""

import itertools
import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rulegen.learn import root_gains
from tests.support.learning import dataset, traffic, tree_of, unmerged


def impurity(labels, criterion):
    shares = [count / len(labels) for count in Counter(labels).values()]
    if criterion == "gini":
        return len(labels) * (1 - sum(share**2 for share in shares))
    return -len(labels) * sum(share * math.log2(share) for share in shares)


def left_sides(values):
    present = sorted({value for value in values if value is not None})
    if any(isinstance(value, str) for value in present):
        sizes = range(len(present) + 1)
        sides = [set(side) for size in sizes for side in itertools.combinations(present, size)]
    else:
        sides = [set(present[:size]) for size in range(len(present) + 1)]
    return sides + [side | {None} for side in sides]


def parted(labels, goes_left, criterion):
    sides = [[y for y, left in zip(labels, goes_left, strict=True) if left == s] for s in (0, 1)]
    return sum(impurity(side, criterion) for side in sides)


ROWS = st.tuples(
    st.sampled_from("ab"),
    st.sampled_from([None, -math.inf, 1, 2, 3, 4, math.inf]),
    st.sampled_from([None, *"pqrst"]),
)


@given(st.lists(ROWS, min_size=1, max_size=40), st.sampled_from(["gini", "entropy"]))
def test_root_split_is_the_best_of_all(rows, criterion):
    labels, numbers, categories = zip(*rows, strict=True)
    data = dataset(labels, number=numbers, category=categories)
    leaves = unmerged(data, criterion=criterion, max_depth=1).tree.decide(data.rows)
    best = min(
        parted(labels, [value in side for value in column], criterion)
        for column in (numbers, categories)
        for side in left_sides(column)
    )
    assert parted(labels, leaves == 1, criterion) == pytest.approx(best)


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
@pytest.mark.parametrize("seed", range(8))
def test_root_cut_among_many_classes_is_the_best_of_all(seed, criterion):
    rng = np.random.default_rng(seed)
    labels = rng.choice(list("abcdefghijkl"), 300).tolist()
    numbers = rng.choice([None, *range(80)], 300).tolist()
    data = dataset(labels, number=numbers)
    leaves = unmerged(data, criterion=criterion, max_depth=1).tree.decide(data.rows)
    best = min(
        parted(labels, [value in side for value in numbers], criterion)
        for side in left_sides(numbers)
    )
    assert parted(labels, leaves == 1, criterion) == pytest.approx(best)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"criterion": "entropy"},
        {"min_samples_leaf": 60},
        {"min_weight_fraction_leaf": 0.05},
        {"criterion": "gain-ratio"},
        {"splitter": "random", "max_features": 3},
        {"algorithm": "c45"},
        {"algorithm": "id3"},
        {"algorithm": "id3", "min_samples_leaf": 5},
        {"algorithm": "c45", "criterion": "gini"},
    ],
    ids=str,
)
def test_histograms_never_change_the_tree(seed, options, monkeypatch):
    data = traffic(seed, 3000, classes=2 + seed, noise=0.1 * seed, weighted=seed % 2)
    trees = []
    for visits in (0, math.inf):  # a histogram for every node, then for none
        monkeypatch.setattr("rulegen.learn.grow.split_bounds._VISITS_PER_CELL", visits)
        trees.append(unmerged(data, max_depth=9, **options).tree)
    assert trees[0] == trees[1]


@pytest.mark.parametrize("algorithm", ["cart", "c45", "id3"])
def test_counts_are_those_of_the_rows_that_the_tree_sends_there(algorithm):
    data = traffic(5, 2000)
    tree = unmerged(data, algorithm=algorithm).tree
    counts = np.zeros((len(tree.nodes), 3), dtype=int)
    np.add.at(counts, (tree.decide(data.rows), data.labels.ranks), 1)
    for node, arrived in zip(tree.nodes, counts.tolist(), strict=True):
        assert node.branches or list(node.counts) == arrived


@pytest.mark.parametrize("rows", [2**15 - 1, 2**15])
def test_counts_do_not_overflow_the_type_that_they_are_packed_in(rows):
    tree = unmerged(dataset("a" * rows + "b" * rows, x=[0] * rows + [1] * rows)).tree
    assert [node.counts for node in tree.nodes] == [(rows, rows), (rows, 0), (0, rows)]


def test_equal_splits_go_to_the_leftmost_column():
    tree = unmerged(dataset("aabb", z=[4, 3, 2, 1], a=[1, 2, 3, 4], m="ppqq")).tree
    assert [feature.name for feature in tree.used_features] == ["z"]


def test_gain_ratio_needs_at_least_average_gain():
    labels, rare, broad = "a" * 8 + "b" * 8, "p" + "q" * 15, "xxxxxxyyxxyyyyyy"
    gains = root_gains(dataset(labels, rare=rare, broad=broad)).features
    assert gains["rare"].gain_ratio > gains["broad"].gain_ratio
    tree = unmerged(
        dataset(labels, rare=rare, broad=broad), criterion="gain-ratio", max_depth=1
    ).tree
    assert tree.used_features[0].name == "broad"


@pytest.mark.parametrize(("criterion", "root"), [("entropy", "many"), ("gain-ratio", "two")])
def test_gain_ratio_prefers_fewer_branches(criterion, root):
    data = dataset(
        "aaaaaaaabbbbbbbb", many="ppqqrrssttuuvvww", two="xxxxxxxyyyyyyyyy", idle="mn" * 8
    )
    tree = unmerged(data, algorithm="id3", criterion=criterion, max_depth=1).tree
    assert tree.used_features[0].name == root


@pytest.mark.parametrize("options", [{"splitter": "random"}, {"max_features": 2}], ids=str)
def test_random_choices_follow_the_seed_and_still_fit_every_row(options):
    data = traffic(0, 500)
    first, again, other = (unmerged(data, seed=seed, **options).tree for seed in (1, 1, 2))
    assert first == again != other
    assert all(sum(map(bool, node.counts)) == 1 for node in first.nodes if not node.branches)


@pytest.mark.parametrize("algorithm", ["cart", "c45", "id3"])
def test_every_leaf_has_the_least_rows_asked(algorithm):
    tree = unmerged(traffic(0, 2000), algorithm=algorithm, min_samples_leaf=15).tree
    assert min(sum(node.counts) for node in tree.nodes if any(node.counts)) >= 15
    assert tree.leaf_count > 5


def test_a_weight_acts_as_copies_of_the_row():
    data, copies = traffic(0, 400), np.random.default_rng(0).integers(0, 4, 400)
    few_categories = tuple(feature for feature in data.schema.features if feature.name != "host")
    data = replace(data, schema=replace(data.schema, features=few_categories))
    weighted = replace(data, weights=copies.astype(float))
    repeated = data.take(np.arange(400).repeat(copies))
    one, other = (unmerged(rows).tree.decide(repeated.rows) for rows in (weighted, repeated))
    assert (one == other).all()


def test_thousands_of_idle_categories_do_not_hide_a_weak_signal():
    rng = np.random.default_rng(0)
    x, host = rng.random(6000), [f"h{number}" for number in rng.integers(0, 3000, 6000)]
    data = dataset((x > 0.5) ^ (rng.random(6000) < 0.3), host=host, x=x)
    assert [feature.name for feature in tree_of(data).used_features] == ["x"]
