from itertools import product

import numpy as np
import pytest

from rulegen import InputError
from rulegen.learn import Inputs, LearnOptions, learn
from rulegen.learn.crossvalidation import CrossValidation, families
from rulegen.learn.data.folds import make_folds
from rulegen.learn.options import PRUNING_METHODS
from rulegen.model import Ranked
from rulegen.rules import estimate_size
from tests.support.learning import correct, dataset, traffic

LIMITS = [{"max_depth": 0}, {"max_depth": 2}, {"max_leaves": 6}, {"max_depth": 3, "max_leaves": 5}]


def scored_one_by_one(data, options, fold, validation):
    tree = learn(
        Inputs.of(data.take(fold.training), validation, size_of=estimate_size), options
    ).tree
    return correct(tree, data.take(fold.scored)).sum()


def assert_sharing_changes_nothing(data, candidates, validation=None):
    folds = make_folds(data, 3, seed=0)
    inputs = Inputs.of(data, validation, size_of=estimate_size)
    shared = CrossValidation(candidates[0], inputs, folds)
    hits = np.empty((len(candidates), len(folds)), dtype=int)
    for positions in families(candidates):
        family = [candidates[position] for position in positions]
        hits[positions] = shared.hits(family)
        trees = [learned.tree for learned, _ in shared.learn(family)]
        assert trees == [learn(inputs, options).tree for options in family]
    expected = [
        [scored_one_by_one(data, c, fold, validation) for fold in folds] for c in candidates
    ]
    assert hits.tolist() == expected
    assert shared.sizes.sum() == len(data)
    assert len({tuple(row) for row in expected}) > 1


@pytest.mark.parametrize(
    "growing",
    [
        {},
        {"algorithm": "c45"},
        {"algorithm": "id3", "min_samples_leaf": 3},
        {"splitter": "random", "max_features": 3},
        {"class_weight": {"c1": 3.0}},
    ],
    ids=str,
)
def test_cutting_one_tree_gives_what_growing_each_does(growing):
    candidates = [LearnOptions(prune="none", **growing, **limit) for limit in LIMITS]
    assert_sharing_changes_nothing(traffic(0, 500, weighted=True), candidates)


@pytest.mark.parametrize("validation", [None, traffic(2, 200)], ids=["folds", "file"])
def test_pruners_share_a_tree_and_still_prune_as_alone(validation):
    candidates = [
        LearnOptions(prune=prune, criterion=criterion, max_depth=depth)
        for prune, criterion, depth in product(PRUNING_METHODS, ["gini", "entropy"], [3, None])
    ]
    assert_sharing_changes_nothing(traffic(1, 400), candidates, validation)


@pytest.mark.parametrize(("algorithm", "trees"), [("cart", 2), ("id3", 1)])
def test_auto_grows_its_own_tree_only_where_it_charges_for_cuts(algorithm, trees):
    candidates = [LearnOptions(algorithm, "entropy", prune) for prune in ("auto", "none")]
    assert len(families(candidates)) == trees
    assert_sharing_changes_nothing(traffic(1, 1800, noise=0.2), candidates)


def test_one_feature_and_all_features_share_no_tree():
    candidates = [LearnOptions(prune="none", max_features=wanted) for wanted in (1, 1.0)]
    assert_sharing_changes_nothing(traffic(0, 300), candidates)


def test_folds_are_even_in_every_class_and_ignore_the_order_of_rows():
    data = traffic(0, 503)
    folds = make_folds(data, 10, seed=1)
    assert (np.sum([fold.scored for fold in folds], axis=0) == 1).all()
    assert all((fold.training == ~fold.scored).all() for fold in folds)
    by_class = np.array([np.bincount(data.labels.ranks[fold.scored]) for fold in folds])
    assert np.ptp(by_class, axis=0).max() == np.ptp(by_class.sum(axis=1)) == 1

    order = np.random.default_rng(0).permutation(len(data))
    assert (make_folds(data.take(order), 10, seed=1)[0].scored == folds[0].scored[order]).all()
    assert (make_folds(data, 10, seed=2)[0].scored != folds[0].scored).any()


def test_with_few_rows_each_is_a_fold():
    folds = make_folds(dataset("aab", x=[1, 1, 2]), 10, seed=0)
    assert [fold.scored.sum() for fold in folds] == [1, 1, 1]


def test_a_group_is_never_on_both_sides():
    data = traffic(0, 500)
    groups = data.ranked("port")
    folds = make_folds(data, 5, seed=0, groups=groups)
    assert len(folds) == 5
    for fold in folds:
        assert set(groups.ranks[fold.training]).isdisjoint(groups.ranks[fold.scored])


@pytest.mark.parametrize(
    ("times", "expected"),
    [([1, 2, 3, 4, 5, np.nan, 6], [[3, 4], [5, 6]]), ([1, 1, 1, 1, 1, np.nan, 2], [[2]])],
)
def test_folds_in_time_never_learn_from_the_future(times, expected):
    times, data = np.array(times), dataset("abababa", x=range(7))
    folds = make_folds(data, 2, seed=0, times=Ranked.of_numbers(times))
    assert [times[fold.scored].tolist() for fold in folds] == expected
    for fold in folds:
        assert (fold.training == ~(times >= times[fold.scored].min())).all()


@pytest.mark.parametrize("by", ["groups", "times"])
def test_one_group_or_one_instant_cannot_be_folded(by):
    data = dataset("ab", x=[1, 1])
    with pytest.raises(InputError, match="at least two different"):
        make_folds(data, 2, seed=0, **{by: data.ranked("x")})
