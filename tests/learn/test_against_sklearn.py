import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

from tests.support.learning import dataset, unmerged

THEIR_NAMES = {"max_leaves": "max_leaf_nodes", "min_gain": "min_impurity_decrease"}


def numeric(seed, features, rows=1500):
    """Random weights keep splits from tying; whole ones, and short values, keep sums exact."""
    rng = np.random.default_rng(seed)
    values = np.column_stack([rng.permutation(rows) for _ in range(features)]) / 4
    waves = np.sin(values / 30).sum(axis=1) + rng.normal(0, 0.5, rows)
    labels, weights = (
        np.array([*"abc"])[np.digitize(waves, [-0.4, 0.5])],
        rng.integers(10_000, 30_000, rows),
    )
    columns = {f"x{i}": column for i, column in enumerate(values.T)}
    return dataset(labels, weights=weights, **columns), (values, labels, weights)


def partition(leaves):
    return {frozenset(np.flatnonzero(leaves == leaf)) for leaf in set(leaves)}


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"max_depth": 4},
        {"max_leaves": 20},
        {"min_samples_split": 40},
        {"min_samples_leaf": 25},
        {"min_weight_fraction_leaf": 0.02},
        {"min_gain": 0.002},
        {"ccp_alpha": 0.003, "prune": "ccp"},
        {"class_weight": "balanced", "max_depth": 3},
        {"class_weight": {"a": 3.5}},
    ],
    ids=str,
)
def test_parts_the_rows_as_scikit_learn_does(criterion, options):
    data, arrays = numeric(seed=1, features=3)
    ours = unmerged(data, criterion=criterion, **options)
    renamed = {THEIR_NAMES.get(key, key): value for key, value in options.items() if key != "prune"}
    theirs = DecisionTreeClassifier(criterion=criterion, **renamed).fit(*arrays)
    leaves = ours.tree.decide(data.rows)
    assert partition(leaves) == partition(theirs.apply(arrays[0]))
    assert ours.distributions[leaves] == pytest.approx(theirs.predict_proba(arrays[0]))


def test_importances_are_scikit_learns():
    data, arrays = numeric(seed=2, features=4)
    theirs = DecisionTreeClassifier(max_depth=3).fit(*arrays).feature_importances_
    assert list(unmerged(data, max_depth=3).importances.values()) == pytest.approx(theirs)


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_cost_complexity_path_is_scikit_learns(criterion):
    data, arrays = numeric(seed=3, features=2, rows=600)
    path = unmerged(data, criterion=criterion, prune="ccp").path
    model = DecisionTreeClassifier(criterion=criterion)
    theirs = model.cost_complexity_pruning_path(*arrays).ccp_alphas
    assert [step.alpha for step in path] == pytest.approx(theirs, rel=1e-6)
    for step in path[::15]:
        model.set_params(ccp_alpha=step.alpha * 1.00001).fit(*arrays)
        assert step.leaves == model.get_n_leaves()
