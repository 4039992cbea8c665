"""One threshold for splits whose rows allow it, so that their rules can be joined."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rulegen.learn.array_tree import ArrayTree
from rulegen.learn.data.sample import Sample
from rulegen.learn.data.shard import Shard, gather_ranks, span_of
from rulegen.learn.forest import NodePool
from rulegen.learn.grow.routing import Splits
from rulegen.learn.job import Job
from rulegen.learn.refine.grouping import on_deciding_rows
from rulegen.model.parts import Question
from rulegen.numerics.kernel import Ints, kernel
from rulegen.numerics.threshold import threshold_between

_NO_ROW = -(1 << 62)


@dataclass(frozen=True)
class _Gaps(Question[Ints]):
    """For each split of the rows' present level: the nearest rank on each side of its cut."""

    splits: Splits

    def answer(self, shard: Shard) -> Ints:
        """The upper ranks are negated, so that the nearest is the greatest on both sides."""
        nearest = np.full((len(self.splits.fanout), 2), _NO_ROW)
        _find_nearest(shard, self.splits, np.empty(np.diff(shard.starts).max(), np.int64), nearest)
        return nearest

    def add(self, one: Ints, other: Ints) -> Ints:
        return np.maximum(one, other)

    def conclude(self, total: Ints) -> Ints:
        """Both are -1 unless the split has numbers on both sides."""
        return np.where((total == _NO_ROW).any(axis=1, keepdims=True), -1, np.abs(total))


def with_shared_thresholds(job: Job, tree: ArrayTree) -> NodePool:
    """The same test, learned in several branches, gets a slightly different threshold in each.

    A threshold is free to move in the gap between the rows whose verdict it decides. Splits whose
    gaps overlap all take the middle of what they have in common.
    """
    splits = tree.splits
    gaps = np.concatenate(on_deciding_rows(job, tree, _gaps))
    cut, threshold = splits.cut.copy(), tree.threshold.copy()
    has_gap = gaps[:, 0] >= 0
    for feature in np.unique(splits.feature[has_gap]):
        levels = job.training.levels[feature]
        for nodes in _overlapping(np.flatnonzero(has_gap & (splits.feature == feature)), gaps):
            low, high = levels.item(gaps[nodes, 0].max()), levels.item(gaps[nodes, 1].min())
            threshold[nodes] = middle = threshold_between(low, high)
            cut[nodes] = levels.searchsorted(middle, side="right") - 1
    return NodePool(splits._replace(cut=cut), threshold)


def _gaps(splits: Splits, sample: Sample) -> Ints:
    return sample.rows.ask([_Gaps(splits)])[0]


def _overlapping(nodes: Ints, gaps: Ints) -> Iterator[Ints]:
    """The fewest groups in which all the gaps have a point in common."""
    while len(nodes):
        joins = gaps[nodes, 0] < gaps[nodes, 1].min()
        yield nodes[joins]
        nodes = nodes[~joins]


@kernel
def _find_nearest(shard: Shard, splits: Splits, scratch: Ints, nearest: Ints) -> None:
    for node, feature in enumerate(splits.feature):
        if splits.fanout[node] == 0 or shard.layout.is_category[feature]:
            continue
        rows = shard.members[span_of(shard, node)]
        gather_ranks(shard, rows, feature, scratch)
        for rank in scratch[: len(rows)]:
            if rank <= splits.cut[node]:
                nearest[node, 0] = max(nearest[node, 0], rank)
            elif rank < shard.layout.missing_rank[feature]:
                nearest[node, 1] = max(nearest[node, 1], -rank)
