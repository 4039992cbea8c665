"""scikit-learn's parameters, as options for learning."""

import math
from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import StrOptions

from rulegen.errors import InputError
from rulegen.learn.options import ALGORITHMS, CRITERIA, PRUNING_METHODS, LearnOptions

_OTHER_NAMES: dict[Any, str] = {"log_loss": "entropy", "gain_ratio": "gain-ratio"}

CONSTRAINTS = {
    **DecisionTreeClassifier._parameter_constraints,
    "criterion": [StrOptions({*CRITERIA, *_OTHER_NAMES}), None],
    "class_weight": [dict, StrOptions({"balanced"}), None],
    "categorical_features": ["array-like", StrOptions({"from_dtype"}), None],
    "algorithm": [StrOptions(set(ALGORITHMS))],
    "prune": [StrOptions(set(PRUNING_METHODS))],
}


def learn_options(given: Mapping[str, Any], rows: int) -> LearnOptions:
    """All but `class_weight`, which goes into the rows' weights."""
    if given["monotonic_cst"] is not None and np.any(given["monotonic_cst"]):
        raise InputError(
            "monotonic_cst is not supported. Fit a DecisionTreeClassifier with it, and give that "
            "to rulegen.from_sklearn."
        )
    alpha, prune = given["ccp_alpha"] or None, given["prune"]
    if alpha and prune not in ("none", "ccp"):
        raise InputError(f"ccp_alpha prunes by cost-complexity, so prune cannot be {prune!r}.")
    criterion = given["criterion"] or ("gini" if given["algorithm"] == "cart" else None)
    return LearnOptions(
        algorithm=given["algorithm"],
        criterion=_OTHER_NAMES.get(criterion, criterion),
        prune="ccp" if alpha else prune,
        ccp_alpha=alpha,
        max_depth=given["max_depth"],
        max_leaves=given["max_leaf_nodes"],
        min_samples_split=max(2, _row_count(given["min_samples_split"], rows)),
        min_samples_leaf=_row_count(given["min_samples_leaf"], rows),
        min_weight_fraction_leaf=given["min_weight_fraction_leaf"],
        min_gain=given["min_impurity_decrease"],
        splitter=given["splitter"],
        max_features=_plain(given["max_features"]),
        seed=_seed(given["random_state"], given["splitter"] == "random" or given["max_features"]),
    )


def _row_count(count_or_share: float, rows: int) -> int:
    return math.ceil(count_or_share * (1 if isinstance(count_or_share, Integral) else rows))


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def _seed(random_state: Any, is_random: Any) -> int:
    """None means a fresh seed only if the options ask for a random tree, so others repeat."""
    if isinstance(random_state, Integral):
        return int(random_state)
    if random_state is None and not is_random:
        return LearnOptions.seed
    return int(check_random_state(random_state).randint(np.iinfo(np.int32).max))
