"""X, y and the weights as scikit-learn takes them, made into rows as rulegen holds them."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import issparse
from sklearn.utils import assert_all_finite, check_array, column_or_1d
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import _check_sample_weight

from rulegen.errors import InputError
from rulegen.estimator.classes import benign_class, class_names
from rulegen.model import Dataset, Ranked
from rulegen.table import rank_frame


def as_table(X: Any) -> Any:
    """A frame stays one, so that each column keeps its type. All else becomes a dense array."""
    if is_frame(X) and all(X.shape):
        return X
    X = check_array(X, dtype=None, accept_sparse="csr", ensure_all_finite=False, input_name="X")
    return X.toarray() if issparse(X) else X


def is_frame(X: Any) -> bool:
    return isinstance(X, pl.DataFrame) or (hasattr(X, "iloc") and X.ndim == 2)


def array_if_uniform(table: Any) -> Any:
    """A pandas frame of one type of float is an array inside, and is read faster as that."""
    dtypes = set(table.dtypes) if hasattr(table, "iloc") else ()
    is_uniform = len(dtypes) == 1 and all(isinstance(t, np.dtype) and t.kind == "f" for t in dtypes)
    return table.to_numpy() if is_uniform else table


def column_names(estimator: Any) -> list[str]:
    """Of the frame that it was fitted on; else scikit-learn's own, `x0`, `x1` and so on."""
    numbered = (f"x{position}" for position in range(estimator.n_features_in_))
    return list(getattr(estimator, "feature_names_in_", numbered))


def chosen_columns(wanted: Any, names: list[str]) -> list[str]:
    """`categorical_features`: names, positions or a mask. Categorical types always count."""
    if wanted is None or isinstance(wanted, str) or not len(wanted):
        return []
    try:
        positions = [names.index(each) if isinstance(each, str) else each for each in wanted]
        return list(map(str, np.array(names)[positions]))
    except (ValueError, IndexError):
        raise InputError(
            f"categorical_features must be names, positions or a mask of the columns {names}."
        ) from None


def renamed(table: Any, names: list[str]) -> Any:
    """A frame's columns go by position, as in scikit-learn, whatever they are called."""
    if not is_frame(table) or list(table.columns) == names:
        return table
    if isinstance(table, pl.DataFrame):
        return table.rename(dict(zip(table.columns, names, strict=True)))
    return table.set_axis(names, axis="columns")


def encode(y: Any) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """As `np.unique(y, return_inverse=True)`, without sorting every row's label."""
    y = column_or_1d(y, warn=True)
    distinct, positions = _distinct(y)
    if any(label is None for label in distinct):
        raise InputError("y contains None. Leave out the rows that have no label.")
    assert_all_finite(distinct, input_name="y")
    # Each label twice, or scikit-learn warns that so many distinct ones look like a regression.
    kind = type_of_target(distinct.repeat(2), input_name="y")
    if kind not in ("binary", "multiclass"):
        raise InputError(f"Unknown label type: {kind}. A classifier needs discrete classes.")
    classes, inverse = np.unique(distinct, return_inverse=True)
    return classes, inverse.take(positions)


def _distinct(y: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.intp]]:
    if y.dtype != object:
        distinct = np.unique(y)
        return distinct, distinct.searchsorted(y)
    labels = y.tolist()
    position_of = {label: position for position, label in enumerate(dict.fromkeys(labels))}
    positions = np.fromiter(map(position_of.__getitem__, labels), np.intp, len(labels))
    return np.fromiter(position_of, object), positions


def row_weights(
    sample_weight: Any, class_weight: Any, classes: NDArray[Any], codes: NDArray[np.intp]
) -> NDArray[np.float64] | None:
    if sample_weight is None and class_weight is None:
        return None
    weights = _check_sample_weight(sample_weight, codes, dtype=np.float64, ensure_non_negative=True)
    if class_weight is not None:
        factors = compute_class_weight(class_weight, classes=classes, y=classes[codes])
        weights = weights * factors[codes]
    if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
        raise InputError("Weights must be finite, none negative, and not all zero.")
    return np.asarray(weights)


def dataset_of(
    table: Any,
    names: list[str],
    categorical: list[str],
    classes: NDArray[Any],
    codes: NDArray[np.intp],
    weights: NDArray[np.float64] | None,
) -> Dataset:
    by_code = Ranked.of_categories(class_names(classes))
    try:
        dataset = rank_frame(
            renamed(table, names), by_code.take(codes), names, weights, categorical=categorical
        )
    except InputError as error:
        if "--categorical" in error.problem:
            error.add_note("For an estimator, name the column in categorical_features.")
        raise
    benign = benign_class(dataset.schema.classes)
    return replace(dataset, schema=replace(dataset.schema, benign=benign))
