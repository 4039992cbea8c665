"""What a tree costs as a policy, and the cheapest way to prune it.

The cost is in rows: the errors, plus a price for each leaf and for each condition of the rules.
Only leaves that alert become rules, with a condition for each distinct bound on their path.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulegen.learn.array_tree import ArrayTree, majority
from rulegen.learn.data.shard import Layout
from rulegen.learn.forest import Forest, Links
from rulegen.learn.job import Job
from rulegen.model.condition import Mask
from rulegen.numerics.kernel import Floats, Ints, helper, kernel

_NO_BOUND = -1
_ROUNDING = 1e-9


class Penalty(NamedTuple):
    price: float
    """Of a condition, and of a leaf."""
    error_cost: Floats
    """By class: the cost of getting a unit of its weight wrong."""
    category_price: float
    """Of each category that a split places: the errors that it saves by chance."""


class Cheapest(NamedTuple):
    """By node, whatever becomes of the nodes above it."""

    cost: Floats
    splits: Mask


class _Nodes(NamedTuple):
    links: Links
    may_split: Mask
    bound: Ints
    adds_condition: Mask
    alert: Ints
    """The verdict, or -1 for the default one."""
    cost_as_leaf: Floats
    cost_of_split: Floats


@dataclass(frozen=True, eq=False)
class ForestCosts:
    """Trees with the rows that reach their nodes, ready to be pruned at any penalty."""

    forest: Forest
    weights: Ints
    """By node and class."""
    layout: Layout
    default: int
    above: Mask
    """By tree and bound: whether the path to the tree's root has that bound already."""
    order: Ints | None = None
    """Each node's place in `weights`, if that is not its own. With many classes a copy is large."""

    def _by_node(self, values: NDArray[Any]) -> NDArray[Any]:
        return values if self.order is None else values[self.order]

    @cached_property
    def weight(self) -> Ints:
        return self._by_node(self.weights.sum(axis=1))

    @cached_property
    def verdict(self) -> Ints:
        return self._by_node(majority(self.weights, self.default))

    @cached_property
    def narrows(self) -> Mask:
        """Whether each node has fewer rows than its parent."""
        fewer: Mask = self.weight < self.weight[self.forest.links.parent]
        return fewer

    @cached_property
    def _is_idle(self) -> Mask:
        """Whether each node is a split that sends all its rows one way."""
        parent = self.forest.links.parent
        idle = np.zeros(len(parent), dtype=bool)
        idle[parent[~self.narrows & (self.forest.depth > 0)]] = True
        return idle

    @cached_property
    def _categories(self) -> Floats:
        listed = np.diff(self.forest.pool.splits.listed_starts()).astype(np.float64)
        return listed[self.forest.items] * ~self._is_idle

    @cached_property
    def _bound(self) -> Ints:
        """The one that the branch to each node sets."""
        parent = self.forest.links.parent
        feature = self.forest.pool.splits.feature[self.forest.items[parent]]
        is_second = np.arange(len(parent)) > parent + 1
        return np.where(self.narrows, bounds(self.layout, feature, is_second), _NO_BOUND)

    @cached_property
    def _adds_condition(self) -> Mask:
        """A bound that the path has already only tightens that condition."""
        adds = self.narrows & ~self.above[self.forest.tree, self._bound]
        in_force_until = np.zeros(self.above.shape[1], dtype=np.int64)
        _drop_repeats(self.forest.links.end, self._bound, in_force_until, adds)
        return adds

    @cached_property
    def charges(self) -> Ints:
        """How many times the price each node would cost as a leaf."""
        inherited = self.above.sum(axis=1)[self.forest.tree]
        conditions = self.forest.along_paths(self._adds_condition) + inherited
        charges: Ints = (1 + conditions * (self.verdict != self.default)) * (self.weight > 0)
        return charges

    def losses(self, penalty: Penalty) -> Floats:
        """What each node's errors would cost, if it were a leaf."""
        own = self.weights[self._by_node(np.arange(len(self.weights))), self.verdict]
        total = self._by_node(np.einsum("nc,c->n", self.weights, penalty.error_cost))
        losses: Floats = total - own * penalty.error_cost[self.verdict]
        return losses

    def cheapest(self, penalty: Penalty, allowed: Mask | bool = True) -> Cheapest:
        nodes = _Nodes(
            self.forest.links,
            (self.forest.fanout > 0) & allowed,
            self._bound,
            self._adds_condition,
            np.where((self.verdict == self.default) | (self.weight == 0), -1, self.verdict),
            self.losses(penalty) + penalty.price * self.charges,
            penalty.category_price * self._categories,
        )
        best = Cheapest(nodes.cost_as_leaf.copy(), np.zeros(len(self.forest), dtype=bool))
        _prune(nodes, penalty.price, best)
        return best

    def pruned(self, splits: Mask, among: Mask | bool = True) -> tuple[Forest, Ints]:
        """With only these splits, less the idle ones; and where each node was before."""
        forest = self.forest
        stays = among & (forest.along_paths(~splits) == ~splits)
        stays &= (self.weight > 0) & ~(splits & self._is_idle)
        items = np.where(splits, forest.items, forest.pool.leaf)
        return Forest(forest.pool, items[stays]), np.flatnonzero(stays)


class TreeCosts:
    """One grown tree, ready to be pruned at any penalty."""

    def __init__(self, job: Job, tree: ArrayTree) -> None:
        forest, layout = Forest.of(tree), job.training.layout
        self.costs = ForestCosts(
            forest, tree.counts.weights, layout, job.default, no_bounds(layout), forest.items
        )

    def kept(self, penalty: Penalty) -> Mask:
        """The splits of the cheapest tree."""
        forest, splits = self.costs.forest, self.costs.cheapest(penalty).splits
        kept: Mask = forest.along_paths(~splits) == 0
        return kept[forest.breadth_first]

    def cost(self, penalty: Penalty) -> float:
        return float(self.costs.cheapest(penalty).cost[0])

    def size(self, leaves: Mask) -> int:
        """These leaves and the bounds on the paths of those that alert, counted together."""
        return int(self.costs.charges[leaves[self.costs.forest.items]].sum())


def bounds(layout: Layout, feature: Ints, second_branch: Mask) -> Ints:
    """A number for each condition that a rule can have: two for a number, one for a category."""
    return 2 * feature + (second_branch & ~layout.is_category[feature])


def no_bounds(layout: Layout) -> Mask:
    """`ForestCosts.above` for a whole tree."""
    return np.zeros((1, 2 * len(layout.is_category)), dtype=bool)


@kernel
def _drop_repeats(end: Ints, bound: Ints, in_force_until: Ints, adds: Mask) -> None:
    for node in range(len(bound)):
        adds[node] = adds[node] and node >= in_force_until[bound[node]]
        if adds[node]:
            in_force_until[bound[node]] = end[node]


@kernel
def _prune(nodes: _Nodes, price: float, best: Cheapest) -> None:
    end = nodes.links.end
    for node in range(len(end) - 1, -1, -1):
        if not nodes.may_split[node]:
            continue
        cost, child = nodes.cost_of_split[node], node + 1
        while child < end[node]:
            cost += best.cost[child]
            child = end[child]
        first, second = node + 1, end[node + 1]
        if end[second] == end[node]:
            by_first = _saved_by_alerting(nodes, price, best, first, second)
            by_second = _saved_by_alerting(nodes, price, best, second, first)
            if max(by_first, by_second) > 0:
                best.splits[first if by_first >= by_second else second] = False
                cost -= max(by_first, by_second)
        if cost < best.cost[node] * (1 - _ROUNDING):
            best.cost[node], best.splits[node] = cost, True


@helper
def _saved_by_alerting(
    nodes: _Nodes, price: float, best: Cheapest, node: int, sibling: int
) -> float:
    """Beside a leaf, the rules that give its alert need not test which way their parent goes."""
    if nodes.alert[node] < 0 or not nodes.adds_condition[sibling]:
        return 0.0
    shortened, below = 0, sibling
    while below < nodes.links.end[sibling]:
        is_tightened = below > sibling and nodes.bound[below] == nodes.bound[sibling]
        if best.splits[below] and not is_tightened:
            below += 1
        else:
            shortened += nodes.alert[below] == nodes.alert[node] and not is_tightened
            below = nodes.links.end[below]
    return float(price * shortened - (nodes.cost_as_leaf[node] - best.cost[node]))
