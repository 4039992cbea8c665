"""A tree that scikit-learn fitted, as a proved policy."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, get_args

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier

from rulegen.errors import InputError, check_choice
from rulegen.estimator import classes
from rulegen.estimator.classifier import RuleTreeClassifier
from rulegen.estimator.inputs import column_names
from rulegen.findings.review import policy_summary
from rulegen.model import Branch, Feature, Form, Node, Range, Rows, RuleSet, Schema
from rulegen.pipeline.policy import DecisionTree, Policy
from rulegen.pipeline.training.proving import proved_rules
from rulegen.pipeline.training.result import Result
from rulegen.table.header import Header
from rulegen.verify import edge_records
from rulegen.version import __version__

_NO_CHILD = -1
_LARGEST = float(np.finfo(np.float32).max)


def from_sklearn(
    model: Any,
    feature_names: Iterable[str] | None = None,
    class_names: Iterable[str] | Mapping[Any, str] | None = None,
    *,
    benign: Any = None,
    label: str = "label",
    form: Form = "standalone",
) -> Result:
    """Rules that give a fitted `DecisionTreeClassifier`'s verdict on every input that it accepts.

    `class_names` is in the order of `model.classes_`, or maps those to names. `benign` is one of
    the names; it is the default verdict. A fitted `RuleTreeClassifier` is used unchanged.
    """
    check_choice("form", form, get_args(Form))
    fitted = _fitted_tree(model)
    if isinstance(fitted, RuleTreeClassifier):
        if any(given is not None for given in (feature_names, class_names, benign)):
            raise InputError(
                "A RuleTreeClassifier takes its names from X and y: fit it on a frame, with the "
                "class names as labels."
            )
        names = classes.class_names(fitted.classes_)
        tree = DecisionTree(replace(fitted.tree_.schema, label=label), fitted.tree_.nodes)
    else:
        names = _class_names(fitted.classes_, class_names)
        features = _features(fitted, feature_names)
        tree = _tree(fitted.tree_, features, names, classes.benign_class(names, benign), label)
    rules = proved_rules(tree, form)
    _check_against_predict(rules, tree, fitted, names)
    summary = policy_summary(rules, tree) | {
        "importances": dict(
            zip(tree.schema.by_name, fitted.feature_importances_.tolist(), strict=True)
        ),
        "warnings": [],
        "provenance": {"imported_from": type(fitted).__name__, "version": __version__},
    }
    return Result(Policy.of(rules), tree, summary)


def _fitted_tree(model: Any) -> Any:
    """The tree inside a search or a Pipeline."""
    if hasattr(model, "best_estimator_"):
        return _fitted_tree(model.best_estimator_)
    if isinstance(model, Pipeline):
        for name, part in model.steps[:-1]:
            if hasattr(part, "transform"):
                raise InputError(
                    f"The Pipeline's step {name!r} transforms the features, so the tree's "
                    "thresholds are not in the units of your data. Fit the tree on the raw "
                    "columns: it needs no scaling, and RuleTreeClassifier needs no encoding."
                )
        return _fitted_tree(model.steps[-1][1])
    if not isinstance(model, DecisionTreeClassifier | RuleTreeClassifier):
        raise InputError(
            f"from_sklearn takes a DecisionTreeClassifier, not a {type(model).__name__}."
        )
    if not hasattr(model, "tree_"):
        raise InputError("The tree is not fitted yet. Call its fit method first.")
    if getattr(model, "n_outputs_", 1) > 1:
        raise InputError("The tree has several outputs, but a policy gives one verdict. Fit one.")
    if getattr(model, "is_categorical_", None) is not None:
        raise InputError(
            "The tree was fitted with categorical_features, and scikit-learn does not publish "
            "which categories its splits take. Fit a RuleTreeClassifier, which takes the same "
            "parameters."
        )
    return model


def _check_against_predict(
    rules: RuleSet, tree: DecisionTree, fitted: Any, names: Sequence[str]
) -> None:
    """The proof compares the rules with our reading of the tree; this checks that reading."""
    records, features = edge_records(tree), rules.schema.features
    frame = pl.DataFrame(
        pl.Series(
            column,
            [record.get(feature.name) for record in records],
            pl.String if feature.type == "category" else pl.Float64,
        )
        for column, feature in zip(column_names(fitted), features, strict=True)
    )
    if isinstance(fitted, DecisionTreeClassifier):  # it refuses what float32 cannot hold
        frame = frame.select(pl.all().clip(-_LARGEST, _LARGEST))
    with warnings.catch_warnings(action="ignore"):
        try:
            predicted = fitted.predict(frame)
        except ValueError:  # some trees refuse missing values
            predicted = fitted.predict(frame := frame.fill_null(0))
    records = [dict(zip(rules.schema.by_name, row, strict=True)) for row in frame.iter_rows()]
    name_of = dict(zip(fitted.classes_.tolist(), names, strict=True))
    verdicts = rules.verdicts(Rows.of_records(rules.used_features, records))
    for record, label, verdict in zip(records, predicted.tolist(), verdicts, strict=True):
        if name_of.get(label) != verdict:
            raise InputError(
                f"This {type(fitted).__name__} cannot be imported: it predicts {label!r} for "
                f"{record}, where its splits as rulegen reads them give {verdict!r}. Fit a "
                "plain DecisionTreeClassifier, or a RuleTreeClassifier."
            )


def _class_names(
    labels: NDArray[Any], given: Iterable[str] | Mapping[Any, str] | None
) -> list[str]:
    if isinstance(given, Mapping):
        given = [given[label] for label in labels.tolist() if label in given]
    names = classes.class_names(labels if given is None else given)
    if len(names) != len(labels):
        raise InputError(f"class_names must name each of the tree's classes, {labels.tolist()}.")
    return names


def _features(fitted: Any, given: Iterable[str] | None) -> tuple[Feature, ...]:
    own = column_names(fitted)
    names = own if given is None else list(map(str, given))
    if not len(own) == len(names) == len(set(names)):
        raise InputError(f"feature_names must be {len(own)} different names, one for each column.")
    if hasattr(fitted, "feature_names_in_"):
        for position, name in enumerate(names):
            if name != own[position] and name in own:
                raise InputError(
                    f"feature_names has {name!r} where the tree was fitted on {own[position]!r}. "
                    "Give them in the order of its columns, or leave them out."
                )
    return tuple(
        Feature(h.name, "number", source=None if h.spelling == h.name else h.spelling)
        for h in Header.of(names)
    )


def _tree(
    arrays: Any, features: tuple[Feature, ...], names: Sequence[str], benign: str | None, label: str
) -> DecisionTree:
    shares = arrays.value[:, 0]
    verdicts = [names[winner] for winner in shares.argmax(axis=1).tolist()]
    by_name = sorted(range(len(names)), key=names.__getitem__)
    counts = _apportioned(arrays.n_node_samples, shares[:, by_name])
    ordered = tuple(sorted(names))
    schema = Schema(label, features, ordered, benign or ordered[counts[0].argmax()], benign)
    nodes = map(Node, verdicts, map(tuple, counts.tolist()), _branches(arrays, features))
    return DecisionTree(schema, tuple(nodes))


def _apportioned(rows: NDArray[np.intp], shares: NDArray[np.float64]) -> NDArray[np.int64]:
    """Rows by class. scikit-learn keeps only shares of weight, so with weights this is a guess."""
    running = np.rint(shares.cumsum(axis=1) * rows[:, None]).astype(np.int64)
    counts: NDArray[np.int64] = np.diff(running, axis=1, prepend=0)
    return counts


def _branches(arrays: Any, features: tuple[Feature, ...]) -> Iterator[tuple[Branch, ...]]:
    fields = (
        arrays.children_left,
        arrays.children_right,
        arrays.feature,
        _last_to_the_left(arrays.threshold),
        arrays.missing_go_to_left.astype(bool),
    )
    for left, right, feature, bound, missing_left in zip(
        *(f.tolist() for f in fields), strict=True
    ):
        if left == _NO_CHILD:
            yield ()
            continue
        condition = Range(feature=features[feature].name, le=bound, missing=missing_left)
        (otherwise,) = condition.complement()
        yield Branch(condition, left), Branch(otherwise, right)


def _last_to_the_left(thresholds: NDArray[np.float64]) -> NDArray[np.float64]:
    """The largest double that is within each threshold once it has been rounded to float32."""
    with np.errstate(over="ignore"):
        nearest = thresholds.astype(np.float32)
        below = np.where(nearest > thresholds, np.nextafter(nearest, -np.inf), nearest)
        halfway = (below.astype(np.float64) + np.nextafter(below, np.inf)) / 2
    # Halfway between two float32s, a double rounds to whichever is even.
    rounds_down = np.isinf(halfway) | (halfway.astype(np.float32) == below)
    return np.where(rounds_down, halfway, np.nextafter(halfway, -np.inf))
