import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, ExtraTreeClassifier
from sklearn.utils import check_array

import rulegen
from rulegen import InputError, RuleTreeClassifier, from_sklearn
from tests.support.commands import run

LARGEST = float(np.finfo(np.float32).max)
X, Y = np.array([[0.0, 5], [1, 5], [2, 5], [3, 5], [4, 5]]), [1, 1, 1, 0, 0]


def mixed(missing):
    """Columns that float32 holds well, badly, and only as subnormals."""
    rng = np.random.default_rng(0)
    raw = rng.normal(size=(300, 4))
    labels = (raw[:, 0] > 0) * 1 + (raw[:, 1] * raw[:, 2] > 0.2) + (rng.random(300) < 0.1)
    values = raw * [1, 40, 1e30, 1e-42] + [0, 2**24, 0, 0]
    if missing:
        values[rng.random(values.shape) < 0.1] = np.nan
        labels[np.isnan(values[:, 0])] = 4
    return values, labels


def around(threshold):
    """Every double near which float32 rounding, or the threshold itself, could change sides."""
    with np.errstate(over="ignore"):
        single = np.float32(threshold)
        singles = np.array(
            [np.nextafter(single, -np.inf), single, np.nextafter(single, np.inf)], float
        )
        points = np.array([threshold, *singles, *(singles[1:] + singles[:-1]) / 2])
    near = np.concatenate([np.nextafter(points, -np.inf), points, np.nextafter(points, np.inf)])
    return [*near[np.abs(near) <= LARGEST], np.nan, -LARGEST, LARGEST]


def probes(model, values):
    """For each split, a row that reaches it, moved to each point around its threshold."""
    reached = model.decision_path(values).toarray()
    rows = []
    for node in np.flatnonzero(model.tree_.feature >= 0):
        for point in around(model.tree_.threshold[node]):
            rows.append(values[reached[:, node].argmax()].copy())
            rows[-1][model.tree_.feature[node]] = point
    return np.array(rows or values)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("missing", [False, True])
@pytest.mark.parametrize(
    "model",
    [
        DecisionTreeClassifier(),
        DecisionTreeClassifier(max_leaf_nodes=15, class_weight="balanced"),
        DecisionTreeClassifier(ccp_alpha=0.005, class_weight={0: 5}),
        ExtraTreeClassifier(max_depth=6),
    ],
    ids=str,
)
def test_rules_match_predict_around_every_threshold(model, missing):
    values, labels = mixed(missing)
    model.set_params(random_state=0).fit(values, labels)
    rows, result = probes(model, values), from_sklearn(model)
    expected = model.predict(rows).astype(str).tolist()
    assert result.rules.predict(rows).tolist() == expected
    assert result.tree.predict(rows).tolist() == expected


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@given(st.lists(st.floats(-LARGEST, LARGEST), min_size=2, max_size=2))
def test_any_two_values_are_parted_as_scikit_learn_parts_them(pair):
    values = np.array(pair)[:, None]
    model = DecisionTreeClassifier().fit(values, ["a", "b"])
    rows = probes(model, values)
    assert from_sklearn(model).rules.predict(rows).tolist() == model.predict(rows).tolist()


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_the_saved_folder_verifies_and_its_exports_match_predict(tmp_path):
    values, labels = mixed(missing=True)
    model = DecisionTreeClassifier(max_depth=5, random_state=0).fit(values, labels)
    names, folder = [" Flow Bytes/s", "class", "脐部", 'a"b'], tmp_path / "out"
    from_sklearn(model, feature_names=names).save(folder)
    rows = probes(model, values)
    pd.DataFrame(rows, columns=names).to_csv(tmp_path / "probes.csv", index=False)

    run("verify", folder, "--data", tmp_path / "probes.csv")
    verdicts = rulegen.load(folder).predict(tmp_path / "probes.csv")
    assert verdicts.tolist() == model.predict(rows).astype(str).tolist()
    summary = json.loads((folder / "summary.json").read_text())
    assert summary["proof"]["exact"]
    assert summary["sizes"]["leaves"] == model.get_n_leaves()


@pytest.mark.parametrize(
    "names", [["normal", "dos"], {1: "dos", 0: "normal"}, np.array(["normal", "dos"])]
)
def test_class_names_follow_the_trees_classes(names):
    result = from_sklearn(DecisionTreeClassifier().fit(X, Y), ["count", "bytes"], names)
    assert result.rules.predict(X).tolist() == ["dos"] * 3 + ["normal"] * 2
    assert result.rules.default == result.rules.schema.benign == "normal"
    assert result.tree.nodes[0].counts == (3, 2)


def test_the_default_is_benign_or_else_the_most_frequent_class():
    model = DecisionTreeClassifier().fit(X, Y)
    assert from_sklearn(model).rules.schema.benign == "0"
    unknown = from_sklearn(model, class_names=["web", "scan"]).rules
    assert (unknown.default, unknown.schema.benign) == ("scan", None)
    assert from_sklearn(model, class_names=["web", "scan"], benign="web").rules.default == "web"
    assert from_sklearn(model, class_names=["web", "Web"], benign="Web").rules.default == "Web"


def test_finds_the_tree_and_its_column_names_in_a_search_over_a_pipeline():
    frame = pd.DataFrame(X, columns=["count", "bytes"])
    pipeline = Pipeline([("nothing", "passthrough"), ("tree", DecisionTreeClassifier())])
    search = GridSearchCV(pipeline, {"tree__max_depth": [1]}, cv=2).fit(frame, Y)
    assert [feature.name for feature in from_sklearn(search).rules.used_features] == ["count"]
    with pytest.raises(InputError, match="in the order of its columns"):
        from_sklearn(search, feature_names=["bytes", "count"])


def test_saves_a_rule_tree_classifier(tmp_path):
    model = RuleTreeClassifier().fit(X, Y)
    from_sklearn(model).save(tmp_path)
    run("verify", tmp_path)
    assert rulegen.load(tmp_path).fingerprint == model.rules_.fingerprint


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (
            make_pipeline(StandardScaler(), DecisionTreeClassifier()).fit(X, Y),
            "'standardscaler' transforms",
        ),
        (DecisionTreeClassifier(), "not fitted"),
        (DecisionTreeRegressor().fit(X, Y), "not a DecisionTreeRegressor"),
        (RandomForestClassifier(), "not a RandomForestClassifier"),
        (DecisionTreeClassifier().fit(X, np.column_stack([Y, Y])), "several outputs"),
    ],
)
def test_refuses_what_is_not_one_tree_on_raw_features(model, message):
    with pytest.raises(InputError, match=message):
        from_sklearn(model)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"feature_names": ["a"]}, "2 different names"),
        ({"feature_names": ["a", "a"]}, "2 different names"),
        ({"class_names": ["a"]}, "name each"),
        ({"class_names": {0: "a"}}, "name each"),
        ({"class_names": ["a", "a"]}, "a name of its own"),
        ({"benign": "normal"}, "'normal'"),
        ({"form": "short"}, "standalone"),
    ],
)
def test_refuses_names_that_do_not_fit(options, message):
    with pytest.raises(InputError, match=message):
        from_sklearn(DecisionTreeClassifier().fit(X, Y), **options)


def test_a_tree_with_categorical_splits_is_refused():
    model = DecisionTreeClassifier()
    if "categorical_features" in model.get_params():
        model.set_params(categorical_features=[0]).fit(X, Y)
    else:  # what scikit-learn sets from 1.10 on
        model.fit(X, Y).is_categorical_ = np.array([True, False])
    with pytest.raises(InputError, match="categorical_features"):
        from_sklearn(model)


def test_a_tree_that_predicts_otherwise_than_its_splits_say_is_refused():
    class Rounding(DecisionTreeClassifier):
        def predict(self, X):
            return super().predict(np.ceil(np.asarray(X)))

    with pytest.raises(InputError, match="Rounding cannot be imported: it predicts 0 for"):
        from_sklearn(Rounding().fit(X, Y))


def test_a_tree_that_refuses_missing_values_is_checked_without_them():
    class Strict(DecisionTreeClassifier):
        def predict(self, X):
            return super().predict(check_array(X))

    assert from_sklearn(Strict().fit(X, Y)).rules.predict(X).tolist() == list(map(str, Y))
