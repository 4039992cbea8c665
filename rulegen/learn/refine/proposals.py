"""New splits for a tree, from the grower: in place of its own splits, and below its leaves."""

from dataclasses import replace
from functools import partial
from itertools import accumulate

import numpy as np

from rulegen.learn.grower import grow
from rulegen.learn.grown import Grown
from rulegen.learn.job import Job
from rulegen.learn.options import LearnOptions
from rulegen.learn.refine.forest import Forest, Stock, in_prefix_order
from rulegen.learn.refine.sweep import NO_RIVAL
from rulegen.learn.refine.walking import by_better_side
from rulegen.learn.routing import Splits, descend, ranges
from rulegen.learn.sample import Sample
from rulegen.learn.shard import Shard
from rulegen.learn.unknowns import completed
from rulegen.numerics.kernel import Ints

_SPROUT_DEPTH = 4


def with_rivals(job: Job, grown: Grown) -> tuple[Forest, Ints]:
    """The tree, and for each split the one that best sends rows to the side that gets them right.

    Growing chose each split before its subtrees existed; this chooses it knowing them.
    """
    order = in_prefix_order(grown)
    tree, options = Forest(Stock.of(grown), order), job.options
    verdict, nodes = grown.verdict[order], tree.breadth_first
    stump = LearnOptions(criterion=options.criterion_name, max_depth=1)

    def stumps_for(level: tuple[slice, Sample]) -> Grown:
        caring = level[1].moved(partial(by_better_side, tree, verdict, nodes[level[0]]))
        caring = replace(caring, layout=caring.layout._replace(class_count=2))
        return completed(grow(caring, stump), caring, 0, job.stand_ins)

    levels = list(zip(grown.levels[:-1], samples_by_level(job, grown.splits), strict=False))
    stumps = job.training.rows.side_by_side(stumps_for, levels)
    stock = Stock.of(grown, *stumps)
    firsts = np.cumsum([len(grown), *map(len, stumps)])[:-1]
    found = ranges(firsts, firsts + [each.splits.root_count() for each in stumps])
    rival = np.full(len(stock.threshold), NO_RIVAL)
    rival[: len(found)] = np.where(stock.splits.fanout[found] > 0, found, NO_RIVAL)
    return Forest(stock, order), rival


def samples_by_level(job: Job, splits: Splits) -> list[Sample]:
    """The training rows, grouped by the nodes of each level in turn."""
    moves = [partial(descend, level) for level in splits.by_level()]
    return list(accumulate(moves[:-1], Sample.moved, initial=job.training))


def sprouted(job: Job, grown: Grown) -> Stock:
    """The tree, breadth first, with a few levels grown below each leaf: its rows have changed."""
    at_leaves = job.training.moved(partial(_by_leaf, grown.splits))
    options = LearnOptions(criterion=job.options.criterion_name, max_depth=_SPROUT_DEPTH)
    sprouts = completed(grow(at_leaves, options), at_leaves, job.default, job.stand_ins)
    new = Forest(Stock.of(grown, sprouts), len(grown) + in_prefix_order(sprouts))

    # Among the old nodes and then the new, each split stands for itself and each leaf for a sprout.
    starts, stops = np.arange(len(grown)), np.arange(len(grown)) + 1
    starts[~grown.is_split] = len(grown) + new.roots
    stops[~grown.is_split] = len(grown) + new.links.end[new.roots]
    order, items = in_prefix_order(grown), np.append(np.arange(len(grown)), new.items)
    tree = Forest(new.stock, items[ranges(starts[order], stops[order])])
    return tree.stock.take(tree.items[tree.breadth_first])


def _by_leaf(splits: Splits, shard: Shard) -> Shard:
    members, sizes = [], []
    for level in splits.by_level():
        size, is_leaf = np.diff(shard.starts), level.fanout == 0
        members.append(shard.members.compress(is_leaf.repeat(size)))
        sizes.append(size[is_leaf])
        shard = descend(level, shard)
    starts = np.append(0, np.concatenate(sizes).cumsum())
    return shard._replace(members=np.concatenate(members), starts=starts)
