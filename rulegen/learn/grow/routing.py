"""Sending rows down splits, and counting them where they arrive."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rulegen.learn.data.shard import RowNumbers, Shard, gather_ranks, span_of
from rulegen.model.parts import Question
from rulegen.numerics.kernel import Ints, helper, kernel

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
        first: Ints = self.fanout.cumsum() - self.fanout
        return first

    def listed_starts(self) -> Ints:
        return self.listed.node.searchsorted(np.arange(len(self.fanout) + 1))

    def root_count(self) -> int:
        """If these are whole trees, how many."""
        return len(self.fanout) - int(self.fanout.sum())

    def levels(self) -> list[slice]:
        """The nodes at each depth, if these are whole trees in breadth-first order."""
        first_child = np.append(0, self.fanout.cumsum()) + self.root_count()
        levels = [slice(0, int(first_child[0]))]
        while (start := levels[-1].stop) < len(self.fanout):
            levels.append(slice(start, int(first_child[start])))
        return levels

    def by_level(self) -> Iterator["Splits"]:
        return (self.take(np.arange(level.start, level.stop)) for level in self.levels())

    def take(self, nodes: Ints) -> "Splits":
        """These nodes, numbered from 0. They may repeat."""
        *by_node, listed = self
        starts = listed.node.searchsorted(nodes)
        stops = listed.node.searchsorted(nodes + (self.fanout[nodes] > 0))
        own = ranges(starts, stops)
        owner = np.arange(len(nodes)).repeat(stops - starts)
        listed = Listed(owner, listed.rank[own], listed.branch[own])
        return Splits._make([*(field[nodes] for field in by_node), listed])

    @classmethod
    def joined(cls, parts: Sequence["Splits"]) -> "Splits":
        *by_node, listed = zip(*parts, strict=True)
        firsts = np.cumsum([0, *(len(part.fanout) for part in parts)])
        listed = tuple(part._replace(node=part.node + firsts[i]) for i, part in enumerate(listed))
        all_listed = Listed._make(map(np.concatenate, zip(*listed, strict=True)))
        return cls._make([*map(np.concatenate, by_node), all_listed])


def ranges(starts: Ints, stops: Ints) -> Ints:
    """The numbers from each start up to its stop, one run after another."""
    sizes = stops - starts
    numbers: Ints = np.arange(sizes.sum()) + (stops - sizes.cumsum()).repeat(sizes)
    return numbers


class Counts(NamedTuple):
    """By node and class."""

    rows: Ints
    weights: Ints

    def packed(self) -> "Counts":
        """In as little memory as they allow, which matters with many classes."""
        most = self.rows.max(initial=0)
        rows: Any = self.rows.astype(
            np.int16 if most < 2**15 else np.int32 if most < 2**31 else np.int64
        )
        return Counts(rows, rows if np.array_equal(*self) else self.weights.copy())

    @classmethod
    def joined(cls, parts: Sequence["Counts"]) -> "Counts":
        """Of packed counts."""
        rows = np.concatenate([part.rows for part in parts])
        if all(part.rows is part.weights for part in parts):
            return cls(rows, rows)
        return cls(rows, np.concatenate([part.weights for part in parts], dtype=np.int64))


class _Scratch(NamedTuple):
    listed_starts: Ints
    branch_of_rank: Ints
    """For the split in hand, if it is on a category; otherwise all UNKNOWN."""
    branches: Ints
    """Of each row in the node in hand."""


def descend(splits: Splits, shard: Shard) -> Shard:
    """Group the rows by the next level's nodes. Rows in leaves drop out."""
    sizes = shard.starts[1:] - shard.starts[:-1]
    below = shard._replace(
        members=np.empty(sizes[splits.fanout > 0].sum(), dtype=np.uint32),
        starts=np.zeros(splits.fanout.sum() + 1, dtype=np.int64),
    )
    most_categories = shard.layout.missing_rank.max(where=shard.layout.is_category, initial=0)
    branch_of_rank = np.full(most_categories + 1, UNKNOWN)
    scratch = _Scratch(splits.listed_starts(), branch_of_rank, np.empty(sizes.max(), np.int64))
    _partition(shard, splits, scratch, below)
    return below


class Count(Question[Counts]):
    """What each node of the rows' present level holds."""

    def answer(self, shard: Shard) -> Counts:
        shape = (2, len(shard.starts) - 1, shard.layout.class_count)
        counts = Counts(*np.zeros(shape, dtype=np.int64))
        _count(shard, counts)
        return counts

    def add(self, one: Counts, other: Counts) -> Counts:
        return Counts(*np.add(one, other, dtype=np.int64))


@dataclass(frozen=True)
class Route(Count):
    """What would reach each node of a whole tree, of rows that are at its root."""

    splits: Splits

    def answer(self, shard: Shard) -> Counts:
        counts = []
        for level in self.splits.by_level():
            counts.append(super().answer(shard).packed())
            shard = descend(level, shard)
        return Counts.joined(counts)

    def add(self, one: Counts, other: Counts) -> Counts:
        return super().add(one, other).packed()


@kernel
def _count(shard: Shard, counts: Counts) -> None:
    for node in range(len(shard.starts) - 1):
        for row in shard.members[span_of(shard, node)]:
            counts.rows[node, shard.labels[row]] += 1
            counts.weights[node, shard.labels[row]] += shard.weights[row]


@kernel
def _partition(shard: Shard, splits: Splits, scratch: _Scratch, below: Shard) -> None:
    first_child = 0
    for node in range(len(splits.fanout)):
        fanout, feature = splits.fanout[node], splits.feature[node]
        if fanout == 0:
            continue
        rows = shard.members[span_of(shard, node)]
        branches = scratch.branches[: len(rows)]
        gather_ranks(shard, rows, feature, branches)
        if shard.layout.is_category[feature]:
            _categories_to_branches(
                splits, node, shard.layout.missing_rank[feature], scratch, branches
            )
        else:
            _numbers_to_branches(splits, node, shard.layout.missing_rank[feature], branches)
        starts = below.starts[first_child : first_child + fanout + 1]
        if fanout == 2:
            _place_in_two(rows, branches, starts, below.members)
        else:
            _place_in_many(rows, branches, starts, below.members)
        first_child += fanout


@helper
def _numbers_to_branches(splits: Splits, node: int, missing_rank: int, ranks: Ints) -> None:
    cut, missing = splits.cut[node], splits.missing[node]
    for i in range(len(ranks)):
        ranks[i] = missing if ranks[i] == missing_rank else int(ranks[i] > cut)


@helper
def _categories_to_branches(
    splits: Splits, node: int, missing_rank: int, scratch: _Scratch, ranks: Ints
) -> None:
    branch_of_rank, unseen = scratch.branch_of_rank, splits.unseen[node]
    listed = range(scratch.listed_starts[node], scratch.listed_starts[node + 1])
    branch_of_rank[missing_rank] = splits.missing[node]
    for entry in listed:
        branch_of_rank[splits.listed.rank[entry]] = splits.listed.branch[entry]
    for i in range(len(ranks)):
        branch = branch_of_rank[np.uint64(ranks[i])]
        ranks[i] = unseen if branch == UNKNOWN else branch
    branch_of_rank[missing_rank] = UNKNOWN
    for entry in listed:
        branch_of_rank[splits.listed.rank[entry]] = UNKNOWN


@helper
def _place_in_two(rows: RowNumbers, branches: Ints, starts: Ints, members: RowNumbers) -> None:
    """`_place_in_many` for the usual case, with both cursors in registers."""
    first = starts[0]
    second = first + len(rows)
    for branch in branches:
        second -= branch
    for i in range(len(rows)):
        members[np.uint64(first + (second - first) * branches[i])] = rows[i]
        first += 1 - branches[i]
        second += branches[i]
    starts[1], starts[2] = first, second


@helper
def _place_in_many(rows: RowNumbers, branches: Ints, starts: Ints, members: RowNumbers) -> None:
    """Put the rows in `members` by branch, from `starts[0]` on, and fill in the other starts."""
    # Each branch's cursor holds its size, then its start, and after the last loop its end.
    cursors, start = starts[1:], starts[0]
    for branch in branches:
        cursors[branch] += 1
    for branch in range(len(cursors)):
        cursors[branch], start = start, start + cursors[branch]
    for i in range(len(rows)):
        members[cursors[branches[i]]] = rows[i]
        cursors[branches[i]] += 1
