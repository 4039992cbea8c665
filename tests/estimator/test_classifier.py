import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    estimator_checks_generator,
)

from rulegen import InputError, RuleTreeClassifier, from_sklearn
from rulegen.learn.options import ALGORITHMS, PRUNING_METHODS
from rulegen.table import read_rows
from rulegen.verify import edge_records
from tests.support.data import FLOWS
from tests.support.learning import traffic

# The array API check runs only where SciPy was started with that API switched on.
CHECKS = [
    pytest.param(estimator, check, id=check.func.__name__)
    for estimator, check in estimator_checks_generator(RuleTreeClassifier())
    if "array_api" not in check.func.__name__
]


@pytest.fixture(scope="module")
def flows():
    frame = pd.read_csv(FLOWS)
    few_texts = [
        name for name in frame if frame[name].dtype.kind in "if" or frame[name].nunique() < 30
    ]
    return frame[few_texts].drop(columns="label"), frame["label"]


def waves(rows=800):
    """No two splits tie: values are distinct, and weights are whole and at random."""
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.permutation(rows) for _ in range(3)]) / 4
    y = np.digitize(np.sin(X / 20).sum(axis=1) + rng.normal(0, 0.5, rows), [-0.4, 0.5])
    return X, np.array([2, 10, -1])[y], rng.integers(10_000, 30_000, rows)


@pytest.mark.parametrize(("estimator", "check"), CHECKS)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_column_names_are_checked_as_in_scikit_learn():
    check_dataframe_column_names_consistency("RuleTreeClassifier", RuleTreeClassifier())


def test_has_scikit_learns_parameters_and_defaults():
    ours, theirs = RuleTreeClassifier().get_params(), DecisionTreeClassifier().get_params()
    theirs.setdefault("categorical_features", None)  # new in 1.10
    assert ours == theirs | {"algorithm": "cart", "prune": "none", "criterion": None}


@pytest.mark.parametrize("wanted", [["x1"], [1], np.array([False, True])], ids=str)
def test_categorical_features_makes_categories_of_numbers(wanted):
    X = np.column_stack([np.zeros(60), np.arange(60) % 6])
    model = RuleTreeClassifier(categorical_features=wanted, max_depth=1).fit(X, X[:, 1] % 2 == 1)
    assert model.score(X, X[:, 1] % 2 == 1) == 1
    assert from_sklearn(model).rules.rules[0].conditions[0].tests == {"in": ["1", "3", "5"]}
    with pytest.raises(InputError, match="categorical_features must be"):
        model.set_params(categorical_features=["port"]).fit(X, X[:, 1])


@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"criterion": "log_loss", "max_depth": 4},
        {"max_leaf_nodes": 12},
        {"min_samples_split": 0.1},
        {"min_samples_split": 30},
        {"min_samples_leaf": 0.03},
        {"min_weight_fraction_leaf": 0.05},
        {"min_impurity_decrease": 0.004},
        {"ccp_alpha": 0.005},
        {"class_weight": "balanced", "max_depth": 3},
        {"class_weight": {10: 4}, "max_depth": 3},
    ],
    ids=str,
)
def test_parameters_mean_what_they_do_in_scikit_learn(parameters):
    X, y, weights = waves()
    ours = RuleTreeClassifier(**parameters).fit(X, y, weights)
    theirs = DecisionTreeClassifier(random_state=0, **parameters).fit(X, y, weights)
    assert ours.predict_proba(X) == pytest.approx(theirs.predict_proba(X))
    assert (ours.predict(X) == theirs.predict(X)).all()
    assert (ours.get_n_leaves(), ours.get_depth()) == (theirs.get_n_leaves(), theirs.get_depth())
    if "max_depth" in parameters:  # several features part a small node in the same way
        assert ours.feature_importances_ == pytest.approx(theirs.feature_importances_)


def test_pruning_path_is_scikit_learns():
    ours = RuleTreeClassifier(max_depth=5).cost_complexity_pruning_path(*waves())
    theirs = DecisionTreeClassifier(max_depth=5).cost_complexity_pruning_path(*waves())
    assert ours.ccp_alphas == pytest.approx(theirs.ccp_alphas)
    assert ours.impurities == pytest.approx(theirs.impurities)


@pytest.mark.parametrize("chance", [{"splitter": "random"}, {"max_features": 1}])
def test_random_state(chance):
    X, y, _ = waves()

    def tree(random_state):
        return RuleTreeClassifier(random_state=random_state, **chance).fit(X, y).tree_

    assert tree(1) == tree(1) != tree(2)
    assert tree(np.random.RandomState(3)) == tree(np.random.RandomState(3))
    assert tree(None) != tree(None)


@pytest.mark.parametrize(
    "labels",
    [
        [True, False],
        [2, 10],
        [1.0, -1.0],
        ["None", ""],
        ["a", "A"],
        ["是", " 是"],
        [2**62, 2**62 + 1],
    ],
    ids=str,
)
def test_labels_come_back_as_they_were_given(labels):
    X, y = [[0], [1], [2], [3]], np.repeat(labels, 2)
    predicted = RuleTreeClassifier().fit(X, y).predict(X)
    assert predicted.dtype == y.dtype
    assert predicted.tolist() == y.tolist()


@pytest.mark.parametrize("labels", [["a", None], ["a", np.nan], [1, np.nan], [0.5, 1.5]])
def test_refuses_labels_that_are_no_classes(labels):
    with pytest.raises(ValueError, match=r"contains N|Unknown label type"):
        RuleTreeClassifier().fit([[0], [1]], pd.Series(labels))


def test_a_tie_goes_to_the_first_class_in_rules_too():
    X, y = [[0], [0], [1], [1]], ["attack", "normal", "normal", "normal"]
    model = RuleTreeClassifier().fit(X, y)
    assert model.predict(X).tolist() == ["attack", "attack", "normal", "normal"]
    assert model.rules_.predict(X).tolist() == model.predict(X).tolist()


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("prune", PRUNING_METHODS)
def test_rules_give_the_estimators_verdicts_on_a_frame_with_text(flows, algorithm, prune):
    X, y = flows
    model = RuleTreeClassifier(algorithm=algorithm, prune=prune).fit(X[::4], y[::4])
    assert model.score(X, y) > 0.9
    assert (model.rules_.standing, model.rules_.default) == ("proved", "benign")
    assert (model.rules_.predict(X) == model.predict(X)).all()


def test_every_kind_of_table_gives_the_same_tree(flows):
    X, y = flows
    expected = RuleTreeClassifier().fit(X, y).predict_proba(X)
    as_categories = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
    unnamed = X.set_axis(range(X.shape[1]), axis="columns")
    for table in (pl.from_pandas(X), X.to_numpy(), X.to_numpy().tolist(), as_categories, unnamed):
        assert (RuleTreeClassifier().fit(table, y).predict_proba(table) == expected).all()


def test_columns_go_by_position_when_only_one_side_has_names(flows):
    X, y = flows
    for fitted_on, asked in (
        (X, X.to_numpy()),
        (X.to_numpy(), X),
        (X.to_numpy(), pl.from_pandas(X)),
    ):
        model = RuleTreeClassifier().fit(fitted_on, y)
        with pytest.warns(UserWarning, match="feature names"):
            assert (model.predict(asked) == model.predict(fitted_on)).all()


def test_a_categorical_column_of_numbers_holds_categories():
    X = pd.DataFrame({"port": pd.Categorical([22, 53, 80, 443])})
    model = RuleTreeClassifier().fit(X, [1, 0, 1, 0])
    assert [condition.tests for condition in model.rules_[0].conditions] == [{"in": ["22", "80"]}]
    assert model.predict(pd.DataFrame({"port": [80, 8080, None]})).tolist() == [1, 0, 0]


def test_a_stray_word_among_numbers_is_an_error_with_the_way_out():
    X = pd.DataFrame({"bytes": [*map(str, range(30)), "12kB"]})
    with pytest.raises(ValueError, match="categorical_features"):
        RuleTreeClassifier().fit(X, np.arange(31) % 2)


def test_in_a_pipeline_in_a_search(flows):
    X, y = flows
    texts = list(X.select_dtypes(exclude="number"))
    encoder = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), texts), remainder="passthrough", sparse_threshold=1
    )
    grid = {"ruletreeclassifier__max_depth": np.array([1, 6])}
    search = GridSearchCV(make_pipeline(encoder, RuleTreeClassifier()), grid, cv=2).fit(X, y)
    assert search.best_params_ == {"ruletreeclassifier__max_depth": 6}
    assert search.best_score_ > 0.9


def test_pickles_and_refits_with_its_rules(flows):
    X, y = flows
    model = RuleTreeClassifier(max_depth=4).fit(X, y)
    fingerprint = model.rules_.fingerprint
    copy = pickle.loads(pickle.dumps(model))
    assert copy.rules_.fingerprint == fingerprint
    assert (copy.predict(X) == model.predict(X)).all()
    assert copy.set_params(max_depth=1).fit(X, y).rules_.size == 1
    with pytest.raises(NotFittedError):
        _ = clone(model).rules_


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"prune": "hard"}, "'prune' parameter"),
        ({"max_leaf_nodes": 1}, "'max_leaf_nodes' parameter"),
        ({"prune": "rep", "ccp_alpha": 0.1}, "prune cannot be 'rep'"),
        ({"monotonic_cst": [1, 0, 0]}, "monotonic_cst is not supported"),
        ({"class_weight": {2: -1}}, "none negative"),
    ],
)
def test_refuses_parameters_by_name(parameters, message):
    with pytest.raises(ValueError, match=message):
        RuleTreeClassifier(**parameters).fit(*waves())


@pytest.mark.parametrize("algorithm", ["cart", "id3"])
def test_predicts_as_its_tree_on_missing_infinite_and_unseen_values(algorithm):
    data = traffic(seed=0, rows=600)
    X = pd.DataFrame(map(data.rows.record, range(len(data))))
    model = RuleTreeClassifier(algorithm=algorithm).fit(X, data.labels.ranks)
    edges = pd.DataFrame(edge_records(model.tree_, limit=10_000), columns=X.columns)
    rows = read_rows(edges, model.tree_.schema, model.tree_.used_features)
    assert (model.apply(edges) == model.tree_.decide(rows)).all()


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int16])
@pytest.mark.parametrize("order", "CF")
def test_an_array_reaches_the_leaves_that_its_frame_does(dtype, order):
    X, y, _ = waves()
    model = RuleTreeClassifier().fit(X, y)
    array = np.tile(X, (12, 1)).astype(dtype, order=order)
    if dtype is not np.int16:
        array[::7, 1], array[::11, 0] = np.nan, -np.inf
    for frame in (pd.DataFrame(array), pd.DataFrame(array).astype({0: "Float64"})):
        assert (model.apply(array) == model.apply(frame)).all()
