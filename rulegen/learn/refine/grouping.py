"""The training rows, grouped by the nodes of a tree."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from rulegen.learn.array_tree import ArrayTree
from rulegen.learn.data.sample import Sample
from rulegen.learn.data.shard import Shard
from rulegen.learn.forest import Forest
from rulegen.learn.grow.routing import Splits, descend
from rulegen.learn.job import Job
from rulegen.learn.refine.walking import by_better_side
from rulegen.model.parts import Result

Work = Callable[[Splits, Sample], Result]


class _Level(NamedTuple):
    nodes: slice
    splits: Splits
    sample: Sample


def at_each_level(job: Job, tree: ArrayTree, work: Work[Result]) -> list[Result]:
    """`work` on the splits of each level and the rows that reach them."""
    levels = _levels(job, tree)
    return job.training.rows.concurrently(lambda level: work(level.splits, level.sample), levels)


def on_deciding_rows(job: Job, tree: ArrayTree, work: Work[Result]) -> list[Result]:
    """The same, with only the rows that just one side gets right, and that side as their class."""
    forest = Forest.of(tree)
    verdict, two_sides = tree.verdict[forest.items], job.training.layout._replace(class_count=2)

    def deciding(level: _Level) -> Result:
        move = partial(by_better_side, forest, verdict, forest.breadth_first[level.nodes])
        return work(level.splits, replace(level.sample.map(move), layout=two_sides))

    return job.training.rows.concurrently(deciding, _levels(job, tree))


def by_leaf(job: Job, tree: ArrayTree) -> Sample:
    """With each leaf, in breadth-first order, as a root."""
    return job.training.map(partial(_by_leaf, tree.splits))


def _levels(job: Job, tree: ArrayTree) -> list[_Level]:
    splits = list(tree.splits.by_level())
    moves = (partial(descend, level) for level in splits[:-1])
    return list(
        map(_Level, tree.levels, splits, accumulate(moves, Sample.map, initial=job.training))
    )


def _by_leaf(splits: Splits, shard: Shard) -> Shard:
    members, sizes = [], []
    for level in splits.by_level():
        size, is_leaf = np.diff(shard.starts), level.fanout == 0
        members.append(shard.members.compress(is_leaf.repeat(size)))
        sizes.append(size[is_leaf])
        shard = descend(level, shard)
    starts = np.append(0, np.concatenate(sizes).cumsum())
    return shard._replace(members=np.concatenate(members), starts=starts)
