"""Where rows would end up if a split sent them the other way."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulegen.learn.data.shard import Layout, Shard, span_of
from rulegen.learn.forest import Forest
from rulegen.learn.grow.routing import Splits
from rulegen.model.parts import Question
from rulegen.numerics.kernel import Ints, helper, kernel

FIRST, SECOND, BOTH = range(3)
"""The parts of a tree: the subtrees of its root, and all of it."""


class Challengers(NamedTuple):
    """New trees, each a split with a part of an old tree on either side."""

    starts: Ints
    """Old tree t has the challengers from `starts[t]` up to `starts[t + 1]`."""
    split: Ints
    part: Ints
    """By challenger and side."""
    shift: Ints
    """By challenger and side: from a node of that part to its copy."""
    node_count: int


class _Routes(NamedTuple):
    """A forest of binary trees, as one row at a time goes down it."""

    roots: Ints
    items: Ints
    end: Ints
    feature: Ints
    cut: Ints
    missing: Ints
    first_side: Ints
    """For a split on a category, where it begins in `sides`; otherwise -1."""
    sides: NDArray[np.int8]
    """By rank."""

    @classmethod
    def of(cls, forest: Forest, roots: Ints, layout: Layout) -> "_Routes":
        splits = forest.pool.splits
        return cls(roots, forest.items, forest.links.end, *splits[1:4], *_sides(splits, layout))


def _sides(splits: Splits, layout: Layout) -> tuple[Ints, NDArray[np.int8]]:
    on_category = (splits.fanout > 0) & layout.is_category[splits.feature]
    ranks = layout.missing_rank[splits.feature] * on_category
    first = np.where(on_category, ranks.cumsum() - ranks, -1)
    sides = splits.unseen.astype(np.int8).repeat(ranks)
    sides[first[splits.listed.node] + splits.listed.rank] = splits.listed.branch
    return first, sides


@dataclass(frozen=True)
class ChallengerCounts(Question[Ints]):
    """What reaches each leaf of the challengers: its weight by class, and then its rows."""

    forest: Forest
    """The old trees: one for each node of the rows' present level."""
    challengers: Challengers
    share: tuple[int, int]
    """Which run of each node's rows, of how many."""

    def answer(self, shard: Shard) -> Ints:
        shape = (self.challengers.node_count, shard.layout.class_count + 1)
        counts = np.zeros(shape, dtype=np.int64)
        trees = _Routes.of(self.forest, self.forest.roots, shard.layout)
        _count_challengers(shard, trees, self.challengers, self.share, counts)
        return counts


def by_better_side(forest: Forest, verdict: Ints, nodes: Ints, shard: Shard) -> Shard:
    """Of the rows at these nodes, those that only one side gets right, labelled with that side."""
    deciding = shard._replace(
        layout=shard.layout._replace(class_count=2),
        labels=np.zeros_like(shard.labels),
        members=np.empty_like(shard.members),
        starts=np.zeros_like(shard.starts),
    )
    _label_by_side(shard, _Routes.of(forest, nodes, shard.layout), verdict, deciding)
    return deciding._replace(members=deciding.members[: deciding.starts[-1]])


@kernel
def _count_challengers(
    shard: Shard, trees: _Routes, challengers: Challengers, share: tuple[int, int], counts: Ints
) -> None:
    run, runs = share
    for tree, root in enumerate(trees.roots):
        own = range(np.uint64(challengers.starts[tree]), np.uint64(challengers.starts[tree + 1]))
        rows = shard.members[span_of(shard, tree)]
        if not len(own):
            continue
        for row in rows[len(rows) * run // runs : len(rows) * (run + 1) // runs]:
            first, second = _leaves(shard, trees, root, row)
            leaves = (first, second, (first, second)[_side(shard, trees, trees.items[root], row)])
            label, weight = shard.labels[row], shard.weights[row]
            for challenger in own:
                side = np.uint64(_side(shard, trees, challengers.split[challenger], row))
                leaf = leaves[challengers.part[challenger, side]]
                reached = counts[np.uint64(leaf + challengers.shift[challenger, side])]
                reached[label] += weight
                reached[-1] += 1


@kernel
def _label_by_side(shard: Shard, trees: _Routes, verdict: Ints, deciding: Shard) -> None:
    count = 0
    for tree, root in enumerate(trees.roots):
        if trees.end[root] > root + 1:
            for row in shard.members[span_of(shard, tree)]:
                first, second = _leaves(shard, trees, root, row)
                second_is_right = verdict[second] == shard.labels[row]
                deciding.members[count], deciding.labels[row] = row, second_is_right
                count += (verdict[first] == shard.labels[row]) != second_is_right
        deciding.starts[tree + 1] = count


@helper
def _leaves(shard: Shard, trees: _Routes, root: int, row: int) -> tuple[int, int]:
    """The leaf that a row reaches on each side of a split."""
    return _leaf(shard, trees, root + 1, row), _leaf(shard, trees, trees.end[root + 1], row)


@helper
def _leaf(shard: Shard, trees: _Routes, node: int, row: int) -> int:
    while trees.end[np.uint64(node)] > node + 1:
        second = _side(shard, trees, trees.items[np.uint64(node)], row)
        node = trees.end[np.uint64(node + 1)] if second else node + 1
    return node


@helper
def _side(shard: Shard, trees: _Routes, item: int, row: int) -> int:
    split = np.uint64(item)
    feature = np.uint64(trees.feature[split])
    column = shard.layout.wide_column[feature]
    rank = shard.bins[row, feature] if column < 0 else shard.wide_ranks[row, np.uint64(column)]
    if rank == shard.layout.missing_rank[feature]:
        return int(trees.missing[split])
    if trees.first_side[split] < 0:
        return int(rank > trees.cut[split])
    return int(trees.sides[np.uint64(trees.first_side[split] + rank)])
