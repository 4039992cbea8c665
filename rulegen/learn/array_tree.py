"""A tree as arrays, which is how it is pruned."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulegen.learn.grow.routing import Counts, Splits
from rulegen.model.condition import Mask
from rulegen.numerics.kernel import Floats, Ints


@dataclass(frozen=True, eq=False)
class ArrayTree:
    """Nodes are in breadth-first order, so siblings, and the nodes of a level, lie together.

    Rows that start in several groups give as many roots. Such trees are only ever grafted.
    """

    splits: Splits
    threshold: Floats
    """For a split on a number; infinite if it only parts the missing values from the rest."""
    counts: Counts
    """Of the rows that it was grown on."""
    verdict: Ints

    def __len__(self) -> int:
        return len(self.verdict)

    @cached_property
    def is_split(self) -> Mask:
        return self.splits.fanout > 0

    @cached_property
    def parent(self) -> Ints:
        """A root stands as its own."""
        roots = np.arange(self.splits.root_count())
        return np.append(roots, np.arange(len(self)).repeat(self.splits.fanout))

    @cached_property
    def levels(self) -> list[slice]:
        return self.splits.levels()

    @cached_property
    def weight(self) -> Ints:
        weight: Ints = self.counts.weights.sum(axis=1)
        return weight

    @property
    def row_weight(self) -> float:
        """That of the average row."""
        return float(self.weight[0] / self.counts.rows[0].sum())

    @property
    def training_errors(self) -> Ints:
        return self.errors(self.counts.weights)

    @cached_property
    def extra_leaves(self) -> Floats:
        """The leaves that each split adds. A branch that no training row took is not counted."""
        return self.over_children(self.weight > 0) - self.is_split

    def errors(self, by_class: Ints) -> Ints:
        """What each node would get wrong as a leaf, given what reaches it."""
        wrong: Ints = by_class.sum(axis=1) - by_class[np.arange(len(self)), self.verdict]
        return wrong

    def over_children(self, amounts: NDArray[Any]) -> Floats:
        """For each node, the sum of its children's amounts."""
        return np.bincount(self.parent[1:], amounts[1:], minlength=len(self)).astype(np.float64)

    def savings(self, cost_as_leaf: NDArray[Any]) -> Floats:
        """How much each split lowers a cost, if its children are leaves."""
        return np.where(self.is_split, cost_as_leaf - self.over_children(cost_as_leaf), 0)

    def inherited(self, values: NDArray[Any], combine: np.ufunc) -> NDArray[Any]:
        """Each node's value, combined with those of all its ancestors."""
        values = values.copy()
        for level in self.levels[1:]:
            values[level] = combine(values[level], values[self.parent[level]])
        return values

    def kept_upwards(
        self, cost_as_leaf: NDArray[Any], worth_keeping: Callable[[Floats, Floats], Mask]
    ) -> Mask:
        """From the leaves up, a split stays if `worth_keeping(its subtree's cost, its own)`."""
        cost, below = cost_as_leaf.astype(np.float64), np.zeros(len(self))
        kept = self.is_split.copy()
        for level in reversed(self.levels):
            kept[level] &= worth_keeping(below[level], cost[level])
            np.add.at(below, self.parent[level], np.where(kept[level], below[level], cost[level]))
        return self.inherited(kept, np.logical_and)

    def leaves(self, kept: Mask) -> Mask:
        """If only these splits stay. Each one's ancestors must be among them."""
        reached: Mask = np.append(True, kept[self.parent[1:]])
        return reached & ~kept

    def keeping(self, wanted: Mask) -> ArrayTree:
        """With only these splits. Any other node becomes a leaf, and all below it go."""
        split = self.inherited(wanted & self.is_split, np.logical_and)
        stays = split[self.parent]
        stays[0] = True
        return ArrayTree(
            self.splits._replace(fanout=self.splits.fanout * split).take(np.flatnonzero(stays)),
            self.threshold[stays],
            Counts(self.counts.rows[stays], self.counts.weights[stays]),
            self.verdict[stays],
        )

    def to_depth(self, depth: int) -> ArrayTree:
        """The tree that growing with this `max_depth` gives."""
        if depth >= len(self.levels):
            return self
        return self.keeping(np.arange(len(self)) < self.levels[depth].start)

    def merged(self) -> ArrayTree:
        """Without the splits under which every leaf has the split's own verdict."""
        matters = np.zeros(len(self), dtype=bool)
        differs = self.verdict != self.verdict[self.parent]
        for level in reversed(self.levels[1:]):
            matters[self.parent[level][matters[level] | differs[level]]] = True
        return self.keeping(matters)


def majority(weights: NDArray[Any], default: int) -> Ints:
    """Each node's heaviest class. A tie goes to the default class, and then to the first."""
    return np.where(weights[:, default] == weights.max(axis=1), default, weights.argmax(axis=1))
