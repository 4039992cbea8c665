"""Trees in prefix order: a subtree is a slice, so new trees are cheap to put together."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulegen.learn.array_tree import ArrayTree
from rulegen.learn.grow.routing import Splits
from rulegen.numerics.kernel import Floats, Ints, kernel


class NodePool(NamedTuple):
    """The splits and leaves that trees are made from. Each can be used any number of times."""

    splits: Splits
    threshold: Floats

    @classmethod
    def of(cls, *trees: ArrayTree) -> NodePool:
        splits = Splits.joined([tree.splits for tree in trees])
        return cls(splits, np.concatenate([tree.threshold for tree in trees]))

    def take(self, items: Ints) -> NodePool:
        return NodePool(self.splits.take(items), self.threshold[items])

    @property
    def leaf(self) -> int:
        return int(self.splits.fanout.argmin())


class Links(NamedTuple):
    end: Ints
    """Where each node's subtree stops. Its first child follows it, and the next that one's end."""
    parent: Ints
    """A root stands as its own."""


@dataclass(frozen=True, eq=False)
class Forest:
    pool: NodePool
    items: Ints
    """Each node, as its place in the pool."""

    @classmethod
    def of(cls, tree: ArrayTree) -> Forest:
        return cls(NodePool.of(tree), in_prefix_order(tree))

    def __len__(self) -> int:
        return len(self.items)

    @cached_property
    def fanout(self) -> Ints:
        return self.pool.splits.fanout[self.items]

    @cached_property
    def links(self) -> Links:
        links = Links(np.empty(len(self), dtype=np.int64), np.arange(len(self)))
        _link(self.fanout, links)
        return links

    @cached_property
    def depth(self) -> Ints:
        return self.along_paths(self.links.parent != np.arange(len(self)))

    @cached_property
    def roots(self) -> Ints:
        return np.flatnonzero(self.depth == 0)

    @cached_property
    def tree(self) -> Ints:
        """The number of each node's tree."""
        numbers: Ints = (self.depth == 0).cumsum() - 1
        return numbers

    @cached_property
    def breadth_first(self) -> Ints:
        return self.depth.argsort(kind="stable")

    def along_paths(self, counts: NDArray[Any]) -> Ints:
        """For each node, the sum over it and its ancestors."""
        ending = np.bincount(self.links.end, counts, len(self) + 1)[:-1].astype(np.int64)
        sums: Ints = (counts - ending).cumsum()
        return sums

    def over_subtrees(self, counts: Ints) -> Ints:
        """For each node, the sum over it and all below it."""
        # A running sum may wrap around, but the difference of two is still right.
        running = counts.cumsum(axis=0)
        sums: Ints = running[self.links.end - 1] - running + counts
        return sums

    def by_level(self) -> NodePool:
        """Its nodes, in the order that `ArrayTree` has them."""
        return self.pool.take(self.items[self.breadth_first])

    def without_roots(self) -> Forest:
        """The trees that begin one level down."""
        return Forest(self.pool, self.items[self.depth > 0])


def in_prefix_order(tree: ArrayTree) -> Ints:
    """Its nodes, tree after tree."""
    size = np.ones(len(tree), dtype=np.int64)
    for level in reversed(tree.levels[1:]):
        np.add.at(size, tree.parent[level], size[level])
    offset, roots = size.cumsum() - size, tree.splits.root_count()
    eldest = tree.splits.first_children()[tree.parent[roots:]] + roots
    offset[roots:] -= offset[eldest] - 1
    return tree.inherited(offset, np.add).argsort()


@kernel
def _link(fanout: Ints, links: Links) -> None:
    for node in range(len(fanout) - 1, -1, -1):
        child = node + 1
        for _ in range(fanout[node]):
            links.parent[child] = node
            child = links.end[child]
        links.end[node] = child
