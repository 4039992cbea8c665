"""Rearranging a binary tree from the root down: each subtree yields to a cheaper challenger."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from rulegen.learn.data.shard import Shards
from rulegen.learn.forest import Forest, NodePool
from rulegen.learn.grow.routing import descend, ranges
from rulegen.learn.job import Job
from rulegen.learn.prune.rule_cost import ForestCosts, Penalty, bounds, no_bounds
from rulegen.learn.refine.walking import BOTH, FIRST, SECOND, ChallengerCounts, Challengers
from rulegen.model.condition import Mask
from rulegen.numerics.kernel import Ints
from rulegen.numerics.threads import THREADS

NO_RESPLIT = -1
_LIFT_LEVELS = 4
_COST_STEPS = 1e6  # costs that round to the same step are equal, and the earlier challenger stays


class _Level(NamedTuple):
    depth: int
    rows: Shards
    trees: Forest
    above: Mask


class _Moves(NamedTuple):
    """Of one kind: for each of these trees, a split to put over these two of its parts."""

    tree: Ints
    split: Ints
    parts: tuple[int, int]


def rearranged(job: Job, penalty: Penalty, tree: Forest, resplit: Ints) -> NodePool:
    """The new tree's nodes, breadth first. `resplit` names another split for each in the pool."""
    layout, pool = job.training.layout, tree.pool
    level, settled = _Level(0, job.training.rows, tree, no_bounds(layout)), []
    while level.trees.fanout.any():
        trees = _winners(job, penalty, level, resplit)
        tops = np.full(len(level.above), pool.leaf)
        tops[level.trees.fanout[level.trees.roots] > 0] = trees.items[trees.roots]
        settled.append(tops)

        splits = pool.splits.take(tops)
        parent = np.arange(len(tops)).repeat(splits.fanout)
        above, child = level.above[parent], np.arange(len(parent))
        above[child, bounds(layout, splits.feature[parent], child % 2 == 1)] = True
        rows = level.rows.map(partial(descend, splits))
        level = _Level(level.depth + 1, rows, trees.without_roots(), above)
    return pool.take(np.concatenate([*settled, level.trees.items]))


def _winners(job: Job, penalty: Penalty, level: _Level, resplit: Ints) -> Forest:
    """For each tree that is more than a leaf: its cheapest challenger, pruned."""
    challengers, forest = challengers_of(level.trees, resplit)
    shares = [ChallengerCounts(level.trees, challengers, (run, THREADS)) for run in range(THREADS)]
    counts = forest.over_subtrees(np.sum(level.rows.ask(shares), axis=0))
    old_tree = np.arange(len(level.above)).repeat(np.diff(challengers.starts))
    costs = ForestCosts(
        forest, counts[:, :-1], job.training.layout, job.default, level.above[old_tree]
    )
    cost, splits = costs.cheapest(penalty, within_limits(job, costs, counts[:, -1], level.depth))

    ranking = np.lexsort((np.round(cost[forest.roots] * _COST_STEPS), old_tree))
    wins = np.isin(forest.tree, ranking[np.unique(challengers.starts)[:-1]])
    return costs.pruned(splits, among=wins)[0]


def _moves(trees: Forest, resplit: Ints) -> Iterator[_Moves]:
    """A split that ends up below itself parts no rows there, and so drops out."""
    items, is_split = trees.items, trees.fanout > 0
    roots = trees.roots[is_split[trees.roots]]
    yield _Moves(trees.tree[roots], items[roots], (FIRST, SECOND))

    # Raise a subtree: it takes its sibling's rows too.
    for part, children in ((FIRST, roots + 1), (SECOND, trees.links.end[roots + 1])):
        raised = children[is_split[children]]
        yield _Moves(trees.tree[raised], items[raised], (part, part))

    # Lift a split to the top, with the whole tree on both sides of it.
    near = np.flatnonzero(is_split & (trees.depth > 0) & (trees.depth <= _LIFT_LEVELS))
    tree, lifted = np.divmod(np.unique(trees.tree[near] * len(resplit) + items[near]), len(resplit))
    yield _Moves(tree, lifted, (BOTH, BOTH))

    # Replace the top split.
    replaceable = roots[resplit[items[roots]] != NO_RESPLIT]
    for parts in ((FIRST, SECOND), (SECOND, FIRST)):
        yield _Moves(trees.tree[replaceable], resplit[items[replaceable]], parts)


def challengers_of(trees: Forest, resplit: Ints) -> tuple[Challengers, Forest]:
    """Both as the rows meet them and as whole trees. Each old tree is its own first challenger."""
    moves = [
        np.column_stack([tree, split, np.tile(parts, (len(tree), 1))])
        for tree, split, parts in _moves(trees, resplit)
    ]
    table = np.concatenate(moves)
    table = table[table[:, 0].argsort(kind="stable")]
    tree, split, part = table[:, 0], table[:, 1].copy(), table[:, 2:].copy()

    root, end = trees.roots[tree], trees.links.end
    starts = np.take_along_axis(np.column_stack([root + 1, end[root + 1], root]), part, axis=1)
    tops = len(trees) + np.arange(len(split))
    starts, stops = np.column_stack([tops, starts]), np.column_stack([tops + 1, end[starts]])
    forest = Forest(
        trees.pool, np.append(trees.items, split)[ranges(starts.ravel(), stops.ravel())]
    )
    shift = (stops - starts).cumsum().reshape(stops.shape) - stops
    firsts = tree.searchsorted(np.arange(len(trees.roots) + 1))
    return Challengers(firsts, split, part, shift[:, 1:].copy(), len(forest)), forest


def within_limits(job: Job, costs: ForestCosts, rows: Ints, depth: int) -> Mask:
    """Whether the options let each node be split."""
    options, forest = job.options, costs.forest
    allowed: Mask = rows >= (options.min_samples_split or 0)
    if options.max_depth is not None:
        allowed &= depth + forest.along_paths(costs.narrows) < options.max_depth
    least_weight = (options.min_weight_fraction_leaf or 0) * job.training.counts.weights.sum()
    small = (rows < (options.min_samples_leaf or 0)) | (costs.weight < least_weight)
    allowed[forest.links.parent[small & (rows > 0)]] = False
    return allowed
