"""Sending rows down splits, and counting them where they arrive."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rulegen.learn.rows import Question
from rulegen.learn.shard import Shard, rank_of, span_of
from rulegen.model.kernel import Ints, helper, kernel

UNKNOWN = -1
"""In place of a branch, where no training row in the node showed the way."""


class Listed(NamedTuple):
    """The branch of each category that a node's training rows have, sorted by node and rank."""

    node: Ints
    rank: Ints
    branch: Ints


class Splits(NamedTuple):
    """A split for each of some nodes."""

    fanout: Ints
    """The number of branches; 0 for a leaf, whose other fields mean nothing."""
    feature: Ints
    cut: Ints
    """For a number: ranks up to this take branch 0, and the rest branch 1."""
    missing: Ints
    """The branch for a missing value."""
    unseen: Ints
    """The branch for a category that is not listed."""
    listed: Listed

    def first_children(self) -> Ints:
        """Where each node's children begin among all the children, which are in the same order."""
        return self.fanout.cumsum() - self.fanout

    def listed_starts(self) -> Ints:
        return self.listed.node.searchsorted(np.arange(len(self.fanout) + 1))


class Counts(NamedTuple):
    """By node and class."""

    rows: Ints
    weights: Ints


def descend(splits: Splits, shard: Shard) -> Shard:
    """Group the rows by the next level's nodes. Rows in leaves drop out."""
    sizes = np.diff(shard.starts)
    below = shard._replace(
        members=np.empty(sizes[splits.fanout > 0].sum(), dtype=np.uint32),
        starts=np.zeros(splits.fanout.sum() + 1, dtype=np.int64),
    )
    _partition(shard, splits, splits.listed_starts(), np.empty(sizes.max(), np.uint32), below)
    return below


class _Counting(Question[Counts]):
    def conclude(self, total: Ints) -> Counts:
        return Counts(*total)


class Count(_Counting):
    """What each node of the rows' present level holds."""

    def answer(self, shard: Shard) -> Ints:
        counts = np.zeros((2, len(shard.starts) - 1, shard.layout.class_count), dtype=np.int64)
        _count(shard, Counts(*counts))
        return counts


@dataclass(frozen=True)
class Route(_Counting):
    """What would reach each node of a whole tree."""

    splits: Splits

    def answer(self, shard: Shard) -> Ints:
        splits = self.splits
        counts = np.zeros((2, len(splits.fanout), shard.layout.class_count), dtype=np.int64)
        _route(shard, splits, splits.listed_starts(), splits.first_children() + 1, Counts(*counts))
        return counts


@helper
def _branch_of(shard: Shard, row: int, splits: Splits, listed_starts: Ints, node: int) -> int:
    feature = splits.feature[node]
    rank = rank_of(shard, row, feature)
    if rank == shard.layout.missing_rank[feature]:
        return int(splits.missing[node])
    if not shard.layout.is_category[feature]:
        return 1 if rank > splits.cut[node] else 0
    at, left = listed_starts[node], listed_starts[node + 1] - listed_starts[node]
    while left > 1:
        half = left // 2
        at += half if splits.listed.rank[at + half] <= rank else 0
        left -= half
    return int(splits.listed.branch[at] if splits.listed.rank[at] == rank else splits.unseen[node])


@kernel
def _partition(
    shard: Shard, splits: Splits, listed_starts: Ints, branches: Ints, below: Shard
) -> None:
    first_child = 0
    for node in range(len(splits.fanout)):
        fanout = splits.fanout[node]
        if fanout == 0:
            continue
        rows = shard.members[span_of(shard, node)]
        # Each child's slot holds its size, then its start, and after the last loop its end.
        cursors = below.starts[first_child + 1 : first_child + fanout + 1]
        for i in range(len(rows)):
            branches[i] = _branch_of(shard, rows[i], splits, listed_starts, node)
            cursors[branches[i]] += 1
        start = below.starts[first_child]
        for branch in range(fanout):
            cursors[branch], start = start, start + cursors[branch]
        for i in range(len(rows)):
            below.members[cursors[branches[i]]] = rows[i]
            cursors[branches[i]] += 1
        first_child += fanout


@helper
def _add_row(shard: Shard, row: int, counts: Counts, node: int) -> None:
    counts.rows[node, shard.labels[row]] += 1
    counts.weights[node, shard.labels[row]] += shard.weights[row]


@kernel
def _count(shard: Shard, counts: Counts) -> None:
    for node in range(len(shard.starts) - 1):
        for row in shard.members[span_of(shard, node)]:
            _add_row(shard, row, counts, node)


@kernel
def _route(
    shard: Shard, splits: Splits, listed_starts: Ints, first_child: Ints, counts: Counts
) -> None:
    for row in shard.members:
        node = 0
        _add_row(shard, row, counts, node)
        while splits.fanout[node]:
            node = first_child[node] + _branch_of(shard, row, splits, listed_starts, node)
            _add_row(shard, row, counts, node)
