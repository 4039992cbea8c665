"""The grower as a scikit-learn estimator."""

from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Bunch, Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from rulegen.estimator.classes import class_names
from rulegen.estimator.descent import Descent
from rulegen.estimator.inputs import (
    array_if_uniform,
    as_table,
    chosen_columns,
    column_names,
    dataset_of,
    encode,
    renamed,
    row_weights,
)
from rulegen.estimator.parameters import CONSTRAINTS, learn_options
from rulegen.learn import Inputs, LearnOptions, learn
from rulegen.learn.data.preparing import prepare
from rulegen.learn.job import Job
from rulegen.learn.prune.ccp_path import Path
from rulegen.model import Dataset, Tree
from rulegen.pipeline.policy import DecisionTree, Policy
from rulegen.pipeline.training.proving import proved_rules
from rulegen.rules import estimate_size
from rulegen.table import ReadOptions, read_rows


class RuleTreeClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A decision tree that takes text columns and missing values, and gives proved rules.

    The parameters are those of `sklearn.tree.DecisionTreeClassifier`, and two more:

    algorithm : {"cart", "c45", "id3"}
        `cart` splits in two. The others give each category a branch.
    prune : {"none", "auto", "ccp", "rep", "rep-strict", "pessimistic", "validation"}
        As `rulegen train --prune`. Validation rows come from the rows given to `fit`.

    `criterion` also takes "gain-ratio". None is the algorithm's own: Gini, for `cart`.

    Fitting sets `classes_`, `n_classes_`, `n_features_in_`, `feature_names_in_`, `max_features_`,
    `feature_importances_`, `tree_` (rulegen's tree, not scikit-learn's) and `rules_`.
    """

    _parameter_constraints = CONSTRAINTS

    def __init__(
        self,
        *,
        algorithm: str = "cart",
        prune: str = "none",
        criterion: str | None = None,
        splitter: str = "best",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = None,
        random_state: int | np.random.RandomState | None = None,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        class_weight: dict[Any, float] | str | None = None,
        ccp_alpha: float = 0.0,
        monotonic_cst: Any = None,
        categorical_features: Any = None,
    ) -> None:
        self.algorithm = algorithm
        self.prune = prune
        self.criterion = criterion
        self.splitter = splitter
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.min_weight_fraction_leaf = min_weight_fraction_leaf
        self.max_features = max_features
        self.random_state = random_state
        self.max_leaf_nodes = max_leaf_nodes
        self.min_impurity_decrease = min_impurity_decrease
        self.class_weight = class_weight
        self.ccp_alpha = ccp_alpha
        self.monotonic_cst = monotonic_cst
        self.categorical_features = categorical_features

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        for earlier in ("tree_", "rules_"):
            self.__dict__.pop(earlier, None)
        dataset, classes, options = self._read(X, y, sample_weight)
        learned = learn(Inputs.of(dataset, size_of=estimate_size), options, merge=False)
        names = class_names(classes)
        shares = learned.distributions[:, list(map(dataset.schema.classes.index, names))]
        # Where classes tie, scikit-learn's users count on the first, as `argmax` gives it.
        winners = shares.argmax(axis=1)
        self._node_shares, self._node_labels = shares, classes[winners]
        self._descent = Descent(learned.array_tree, dataset)
        self.classes_, self.n_classes_ = classes, len(classes)
        self.max_features_ = options.features_per_split(self.n_features_in_)
        self.feature_importances_ = np.array(list(learned.importances.values()))
        self.tree_ = _with_verdicts(learned.tree, [names[winner] for winner in winners.tolist()])
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        leaves = self.apply(X)
        verdicts: NDArray[Any] = self._node_labels.take(leaves)
        return verdicts

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Each class's share of the training weight in the row's leaf."""
        leaves = self.apply(X)
        return self._node_shares.take(leaves, axis=0)

    def predict_log_proba(self, X: Any) -> NDArray[np.float64]:
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def apply(self, X: Any) -> NDArray[np.intp]:
        """The leaf that each row reaches, as its position in `tree_.nodes`."""
        check_is_fitted(self)
        table, tree = as_table(X), self.tree_
        validate_data(self, table, reset=False, skip_check_array=True)
        if self._descent.can_read_directly(array := array_if_uniform(table)):
            return self._descent.of_array(array)
        names = column_names(self)
        table, reading = renamed(table, names), ReadOptions(names=names)
        return self._descent.of_rows(read_rows(table, tree.schema, tree.used_features, reading))

    @cached_property
    def rules_(self) -> Policy:
        """Standalone rules, proved equal to the tree. They are made when first asked for."""
        check_is_fitted(self)
        return Policy.of(proved_rules(self.tree_, "standalone"))

    def get_depth(self) -> int:
        check_is_fitted(self)
        return self.tree_.depth

    def get_n_leaves(self) -> int:
        check_is_fitted(self)
        return self.tree_.leaf_count

    def cost_complexity_pruning_path(self, X: Any, y: Any, sample_weight: Any = None) -> Bunch:
        """The `ccp_alphas` from which each smaller tree is best, and its leaves' `impurities`."""
        dataset, _, options = clone(self)._read(X, y, sample_weight)
        job = Job.of(options, *prepare(Inputs.of(dataset)))
        tree = job.grow()
        impurities = job.impurities(tree)
        path = Path.of(tree, impurities)
        return Bunch(ccp_alphas=path.alphas, impurities=path.totals(impurities, path.alphas))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "tree_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        return tags

    def _read(
        self, X: Any, y: Any, sample_weight: Any
    ) -> tuple[Dataset, NDArray[Any], LearnOptions]:
        self._validate_params()
        table = as_table(X)
        validate_data(self, table, y, skip_check_array=True)
        classes, codes = encode(y)
        weights = row_weights(sample_weight, self.class_weight, classes, codes)
        names = column_names(self)
        categorical = chosen_columns(self.categorical_features, names)
        dataset = dataset_of(table, names, categorical, classes, codes, weights)
        return dataset, classes, learn_options(self.get_params(), len(codes))


def _with_verdicts(tree: Tree, verdicts: list[str]) -> DecisionTree:
    nodes = (
        node if node.verdict == verdict else replace(node, verdict=verdict)
        for node, verdict in zip(tree.nodes, verdicts, strict=True)
    )
    return DecisionTree(tree.schema, tuple(nodes))
