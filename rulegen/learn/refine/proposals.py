"""New splits for a tree, from the grower: in place of its own splits, and below its leaves."""

import numpy as np

from rulegen.learn.array_tree import ArrayTree
from rulegen.learn.data.sample import Sample
from rulegen.learn.forest import Forest, NodePool, in_prefix_order
from rulegen.learn.grow.grower import grow
from rulegen.learn.grow.routing import Splits, ranges
from rulegen.learn.grow.unknowns import completed
from rulegen.learn.job import Job
from rulegen.learn.options import LearnOptions
from rulegen.learn.refine.grouping import by_leaf, on_deciding_rows
from rulegen.learn.refine.rearranging import NO_RESPLIT
from rulegen.numerics.kernel import Ints

_REGROWN_DEPTH = 4


def with_resplits(job: Job, tree: ArrayTree) -> tuple[Forest, Ints]:
    """The tree, and for each split the one that best sends rows to the side that gets them right.

    Growing chose each split before its subtrees existed; this chooses it knowing them.
    """
    one_split = LearnOptions(criterion=job.options.criterion_name, max_depth=1)

    def stumps_for(_: Splits, rows: Sample) -> ArrayTree:
        return completed(grow(rows, one_split), rows, 0, job.stand_ins)

    stumps = on_deciding_rows(job, tree, stumps_for)
    pool = NodePool.of(tree, *stumps)
    firsts = np.cumsum([len(tree), *map(len, stumps)])[:-1]
    found = ranges(firsts, firsts + [each.splits.root_count() for each in stumps])
    resplit = np.full(len(pool.threshold), NO_RESPLIT)
    resplit[: len(tree)] = np.where(pool.splits.fanout[found] > 0, found, NO_RESPLIT)
    return Forest(pool, in_prefix_order(tree)), resplit


def regrown(job: Job, tree: ArrayTree) -> NodePool:
    """The tree, breadth first, with a few levels grown below each leaf: its rows have changed."""
    at_leaves = by_leaf(job, tree)
    options = LearnOptions(criterion=job.options.criterion_name, max_depth=_REGROWN_DEPTH)
    subtrees = completed(grow(at_leaves, options), at_leaves, job.default, job.stand_ins)
    new = Forest(NodePool.of(tree, subtrees), len(tree) + in_prefix_order(subtrees))

    # Among the old nodes and then the new, a split stands for itself and a leaf for its subtree.
    starts, stops = np.arange(len(tree)), np.arange(len(tree)) + 1
    starts[~tree.is_split] = len(tree) + new.roots
    stops[~tree.is_split] = len(tree) + new.links.end[new.roots]
    order, items = in_prefix_order(tree), np.append(np.arange(len(tree)), new.items)
    return Forest(new.pool, items[ranges(starts[order], stops[order])]).by_level()
