"""`Tree.decide`, compiled. Fitting has loaded numba already, so predicting can use it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulegen.learn.array_tree import ArrayTree
from rulegen.model import Column, Dataset, Numbers, Rows
from rulegen.numerics.kernel import Floats, Ints, helper, kernel
from rulegen.numerics.threads import in_threads

_ROWS_PER_BLOCK = 8192
_LEAF = _UNSEEN = -1


class _Nodes(NamedTuple):
    column: Ints
    threshold: Floats
    """NaN for a split on a category."""
    first_child: Ints
    missing: Ints
    unseen: Ints
    listed_starts: Ints
    listed_ranks: Ints
    listed_branches: Ints


class Descent:
    """Finds the leaf that each new row reaches in a grown tree."""

    def __init__(self, tree: ArrayTree, training: Dataset) -> None:
        splits, features = tree.splits, training.schema.features
        self._used = np.unique(splits.feature[tree.is_split])
        self._names = [features[position].name for position in self._used]
        self._categories = {
            features[position].name: training.ranked(features[position].name).levels
            for position in self._used
            if features[position].type == "category"
        }
        on_category = np.array([feature.type == "category" for feature in features])[splits.feature]
        self._on_all_columns = _Nodes(
            np.where(tree.is_split, splits.feature, _LEAF),
            np.where(on_category, np.nan, tree.threshold),
            splits.first_children() + 1,
            splits.missing,
            splits.unseen,
            splits.listed_starts(),
            splits.listed.rank,
            splits.listed.branch,
        )
        among_used = np.where(tree.is_split, self._used.searchsorted(splits.feature), _LEAF)
        self._on_used_columns = self._on_all_columns._replace(column=among_used)

    def can_read_directly(self, table: Any) -> bool:
        return isinstance(table, np.ndarray) and table.dtype.kind in "biuf" and not self._categories

    def of_array(self, array: NDArray[Any]) -> Ints:
        """The leaf that each row reaches."""

        def cells(block: slice) -> Floats:
            return array[block].astype(np.float64, copy=False)

        return _leaves(self._on_all_columns, cells, len(array))

    def of_rows(self, rows: Rows) -> Ints:
        columns = [self._numbers(name, rows.columns[name]) for name in self._names]

        def cells(block: slice) -> Floats:
            return np.array([column[block] for column in columns], ndmin=2).T

        return _leaves(self._on_used_columns, cells, rows.size)

    def _numbers(self, name: str, column: Column) -> Floats:
        """Numbers as they are; a category as its rank among the training categories."""
        if isinstance(column, Numbers):
            return column.values
        known = self._categories[name]
        ranks = known.searchsorted(column.levels).clip(max=len(known) - 1)
        ranks[known[ranks] != column.levels] = _UNSEEN
        return np.append(ranks, np.nan).take(column.ranks)


def _leaves(nodes: _Nodes, cells: Callable[[slice], Floats], size: int) -> Ints:
    leaves = np.empty(size, dtype=np.int64)
    blocks = [slice(start, start + _ROWS_PER_BLOCK) for start in range(0, size, _ROWS_PER_BLOCK)]
    in_threads(lambda block: _descend(nodes, cells(block), leaves[block]), blocks)
    return leaves


@kernel
def _descend(nodes: _Nodes, cells: Floats, leaves: Ints) -> None:
    for row in range(len(leaves)):
        node = np.uint64(0)
        while nodes.column[node] != _LEAF:
            value, threshold = cells[row, np.uint64(nodes.column[node])], nodes.threshold[node]
            if value <= threshold:
                branch = 0
            elif value > threshold:
                branch = 1
            elif np.isnan(value):
                branch = nodes.missing[node]
            else:
                branch = _branch_of_category(nodes, np.int64(node), int(value))
            node = np.uint64(nodes.first_child[node] + branch)
        leaves[row] = node


@helper
def _branch_of_category(nodes: _Nodes, node: Any, rank: int) -> Any:
    low, high = nodes.listed_starts[node], nodes.listed_starts[node + 1]
    while low < high:
        middle = (low + high) // 2
        if nodes.listed_ranks[middle] == rank:
            return nodes.listed_branches[middle]
        if nodes.listed_ranks[middle] < rank:
            low = middle + 1
        else:
            high = middle
    return nodes.unseen[node]
