"""New splits for a tree, from the grower: in place of its own splits, and below its leaves."""

import numpy as np

from rulegen.learn.array_tree import Grown
from rulegen.learn.data.sample import Sample
from rulegen.learn.grow.grower import grow
from rulegen.learn.grow.routing import Splits, ranges
from rulegen.learn.grow.unknowns import completed
from rulegen.learn.job import Job
from rulegen.learn.options import LearnOptions
from rulegen.learn.refine.forest import Forest, Stock, in_prefix_order
from rulegen.learn.refine.grouping import by_leaf, on_deciding_rows
from rulegen.learn.refine.sweep import NO_RIVAL
from rulegen.numerics.kernel import Ints

_SPROUT_DEPTH = 4


def with_rivals(job: Job, grown: Grown) -> tuple[Forest, Ints]:
    """The tree, and for each split the one that best sends rows to the side that gets them right.

    Growing chose each split before its subtrees existed; this chooses it knowing them.
    """
    one_split = LearnOptions(criterion=job.options.criterion_name, max_depth=1)

    def stumps_for(_: Splits, rows: Sample) -> Grown:
        return completed(grow(rows, one_split), rows, 0, job.stand_ins)

    stumps = on_deciding_rows(job, grown, stumps_for)
    stock = Stock.of(grown, *stumps)
    firsts = np.cumsum([len(grown), *map(len, stumps)])[:-1]
    found = ranges(firsts, firsts + [each.splits.root_count() for each in stumps])
    rival = np.full(len(stock.threshold), NO_RIVAL)
    rival[: len(grown)] = np.where(stock.splits.fanout[found] > 0, found, NO_RIVAL)
    return Forest(stock, in_prefix_order(grown)), rival


def sprouted(job: Job, grown: Grown) -> Stock:
    """The tree, breadth first, with a few levels grown below each leaf: its rows have changed."""
    at_leaves = by_leaf(job, grown)
    options = LearnOptions(criterion=job.options.criterion_name, max_depth=_SPROUT_DEPTH)
    sprouts = completed(grow(at_leaves, options), at_leaves, job.default, job.stand_ins)
    new = Forest(Stock.of(grown, sprouts), len(grown) + in_prefix_order(sprouts))

    # Among the old nodes and then the new, each split stands for itself and each leaf for a sprout.
    starts, stops = np.arange(len(grown)), np.arange(len(grown)) + 1
    starts[~grown.is_split] = len(grown) + new.roots
    stops[~grown.is_split] = len(grown) + new.links.end[new.roots]
    order, items = in_prefix_order(grown), np.append(np.arange(len(grown)), new.items)
    return Forest(new.stock, items[ranges(starts[order], stops[order])]).by_level()
