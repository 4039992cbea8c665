"""What a tree costs as a policy, and the cheapest way to prune it.

The cost is in rows: the errors, plus a price for each leaf and for each condition of the rules.
Only leaves that alert become rules, with a condition for each distinct bound on their path.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rulegen.learn.grown import Grown, majority
from rulegen.learn.refine.forest import Forest, Links, Stock, in_prefix_order
from rulegen.learn.shard import Layout
from rulegen.model.condition import Mask
from rulegen.numerics.kernel import Floats, Ints, helper, kernel

_NO_BOUND = -1
_ROUNDING = 1e-9


class Tariff(NamedTuple):
    price: float
    """Of a condition, and of a leaf."""
    worth: Floats
    """By class: the cost of getting a unit of its weight wrong."""
    category_price: float
    """Of each category that a split places: the errors that it hides by chance."""


class Cheapest(NamedTuple):
    """By node, whatever becomes of the nodes above it."""

    cost: Floats
    splits: Mask


class _Nodes(NamedTuple):
    links: Links
    may_split: Mask
    adds_condition: Mask
    alert: Ints
    """The verdict, or -1 for the default one."""
    cost_as_leaf: Floats
    cost_of_split: Floats


@dataclass(frozen=True, eq=False)
class Bill:
    """Trees with the rows that reach their nodes, ready to be pruned at any tariff."""

    forest: Forest
    weights: Ints
    """By node and class."""
    layout: Layout
    default: int
    above: Mask
    """By tree and bound: whether the path to the tree's root has that bound already."""

    @cached_property
    def weight(self) -> Ints:
        weight: Ints = self.weights.sum(axis=1)
        return weight

    @cached_property
    def verdict(self) -> Ints:
        return majority(self.weights, self.default)

    @cached_property
    def narrows(self) -> Mask:
        """Whether each node has fewer rows than its parent."""
        fewer: Mask = self.weight < self.weight[self.forest.links.parent]
        return fewer

    @cached_property
    def is_idle(self) -> Mask:
        """Whether each node is a split that sends all its rows one way."""
        parent = self.forest.links.parent
        idle = np.zeros(len(parent), dtype=bool)
        idle[parent[~self.narrows & (self.forest.depth > 0)]] = True
        return idle

    @cached_property
    def _categories(self) -> Ints:
        listed = np.diff(self.forest.stock.splits.listed_starts())
        return listed[self.forest.items] * ~self.is_idle

    @cached_property
    def _adds_condition(self) -> Mask:
        forest, parent = self.forest, self.forest.links.parent
        feature = forest.stock.splits.feature[forest.items[parent]]
        below, bound = np.flatnonzero(self.narrows), np.full(len(forest), _NO_BOUND)
        bound[below] = bounds(self.layout, feature[below], below > parent[below] + 1)
        bound[below[self.above[forest.tree[below], bound[below]]]] = _NO_BOUND
        _drop_repeats(forest.links.end, np.zeros(self.above.shape[1], dtype=np.int64), bound)
        adds: Mask = bound != _NO_BOUND
        return adds

    @cached_property
    def charges(self) -> Ints:
        """How many times the price each node would cost as a leaf."""
        inherited = self.above.sum(axis=1)[self.forest.tree]
        conditions = self.forest.along_paths(self._adds_condition) + inherited
        charges: Ints = (1 + conditions * (self.verdict != self.default)) * (self.weight > 0)
        return charges

    def losses(self, tariff: Tariff) -> Floats:
        """What each node's errors would cost, if it were a leaf."""
        right = self.weights[np.arange(len(self.forest)), self.verdict] * tariff.worth[self.verdict]
        losses: Floats = np.einsum("nc,c->n", self.weights, tariff.worth) - right
        return losses

    def cheapest(self, tariff: Tariff, allowed: Mask | bool = True) -> Cheapest:
        nodes = _Nodes(
            self.forest.links,
            (self.forest.fanout > 0) & allowed,
            self._adds_condition,
            np.where((self.verdict == self.default) | (self.weight == 0), -1, self.verdict),
            self.losses(tariff) + tariff.price * self.charges,
            tariff.category_price * self._categories,
        )
        best = Cheapest(nodes.cost_as_leaf.copy(), np.zeros(len(self.forest), dtype=bool))
        _prune(nodes, tariff.price, best)
        return best


class Prunable:
    """One grown tree, ready to be pruned at any tariff."""

    def __init__(self, grown: Grown, layout: Layout, default: int) -> None:
        order = in_prefix_order(grown)
        forest, weights = Forest(Stock.of(grown), order), grown.counts.weights[order]
        self.grown, self.bill = grown, Bill(forest, weights, layout, default, no_bounds(layout))

    def kept(self, tariff: Tariff, allowed: Mask | bool = True) -> Mask:
        """The splits of the cheapest tree."""
        forest, splits = self.bill.forest, self.bill.cheapest(tariff, allowed).splits
        return (forest.along_paths(~splits) == 0)[forest.breadth_first]

    def size(self, leaves: Mask) -> int:
        """These leaves and the bounds on the paths of those that alert, counted together."""
        return int(self.bill.charges[leaves[self.bill.forest.items]].sum())


def bounds(layout: Layout, feature: Ints, second_branch: Mask) -> Ints:
    """A number for each condition that a rule can have: two for a number, one for a category."""
    return 2 * feature + (second_branch & ~layout.is_category[feature])


def no_bounds(layout: Layout) -> Mask:
    """`Bill.above` for a whole tree."""
    return np.zeros((1, 2 * len(layout.is_category)), dtype=bool)


@kernel
def _drop_repeats(end: Ints, in_force_until: Ints, bound: Ints) -> None:
    """A bound that an ancestor has only tightens that condition."""
    for node in range(len(bound)):
        if bound[node] == _NO_BOUND or node < in_force_until[bound[node]]:
            bound[node] = _NO_BOUND
        else:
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
        if best.splits[below]:
            below += 1
        else:
            shortened += nodes.alert[below] == nodes.alert[node]
            below = nodes.links.end[below]
    return float(price * shortened - (nodes.cost_as_leaf[node] - best.cost[node]))
