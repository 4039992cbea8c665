"""Cost-complexity pruning: every tree that some price per leaf makes the best, in one pass."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulegen.learn.array_tree import ArrayTree
from rulegen.model.condition import Mask
from rulegen.numerics.kernel import Floats, Ints, helper, kernel

_SAME_PRICE = 1 + 1e-9
_NONE = -1


@dataclass(frozen=True, eq=False)
class Path:
    tree: ArrayTree
    effective_alpha: Floats
    """For each split, the price per leaf from which it is pruned; never above its parent's."""

    @classmethod
    def of(cls, tree: ArrayTree, cost_as_leaf: NDArray[Any]) -> "Path":
        links = np.full((3, len(tree)), _NONE)
        saving = np.maximum(tree.savings(cost_as_leaf), 0)
        groups = _Groups(saving, tree.extra_leaves.copy(), np.zeros(len(tree)), *links)
        _find_effective_alphas(tree.parent, groups)
        return cls(tree, tree.inherited(groups.effective_alpha, np.minimum))

    @cached_property
    def alphas(self) -> Floats:
        """The least price that gives each tree of the path, from 0 up to the root alone."""
        prices: Floats = np.unique(np.append(self.effective_alpha, 0))
        return prices.compress(np.append(True, prices[1:] > prices[:-1] * _SAME_PRICE))

    def kept(self, alpha: float) -> Mask:
        return self.effective_alpha > alpha * _SAME_PRICE

    def at(self, alpha: float) -> ArrayTree:
        return self.tree.keeping(self.kept(alpha))

    def totals(self, amount_as_leaf: NDArray[Any], alphas: Floats) -> Floats:
        """The sum of an amount over the leaves of the tree at each price."""
        order = self.effective_alpha.argsort(kind="stable")
        saved_from = np.append(self.tree.savings(amount_as_leaf)[order][::-1].cumsum()[::-1], 0)
        first_kept = self.effective_alpha[order].searchsorted(alphas * _SAME_PRICE, side="right")
        totals: Floats = amount_as_leaf[0] - saved_from[first_kept]
        return totals

    def leaves(self, alphas: Floats) -> Ints:
        return self.totals(self.tree.weight > 0, alphas).astype(np.int64)


class _Groups(NamedTuple):
    """For each split, the group of splits that goes when it goes, and a skew heap of the groups."""

    saving: Floats
    leaves: Floats
    effective_alpha: Floats
    heap: Ints
    """The group of greatest alpha below each node."""
    left: Ints
    right: Ints


@kernel
def _find_effective_alphas(parent: Ints, groups: _Groups) -> None:
    """A split takes in the groups below it with a greater alpha, which cannot outlast it."""
    for node in range(len(parent) - 1, -1, -1):
        if groups.leaves[node] == 0:
            continue
        top = groups.heap[node]
        while (
            top != _NONE
            and groups.effective_alpha[top] * groups.leaves[node] >= groups.saving[node]
        ):
            groups.saving[node] += groups.saving[top]
            groups.leaves[node] += groups.leaves[top]
            top = _melded(groups, groups.left[top], groups.right[top])
        groups.effective_alpha[node] = groups.saving[node] / groups.leaves[node]
        groups.left[node] = top
        if node:
            groups.heap[parent[node]] = _melded(groups, groups.heap[parent[node]], node)


@helper
def _melded(groups: _Groups, one: int, other: int) -> int:
    top = last = _NONE
    while one != _NONE or other != _NONE:
        if one == _NONE or (
            other != _NONE and groups.effective_alpha[other] > groups.effective_alpha[one]
        ):
            one, other = other, one
        if last == _NONE:
            top = one
        else:
            groups.left[last] = one
        if other == _NONE:
            break
        last, one = one, groups.right[one]
        groups.right[last] = groups.left[last]
    return top
