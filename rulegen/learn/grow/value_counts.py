"""Exact counts of a node's rows by the value of one feature and by class."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rulegen.learn.data.shard import Layout, Shard, gather_ranks, span_of
from rulegen.learn.grow.sorting import Pairs, sort_pairs
from rulegen.model.condition import Mask
from rulegen.model.parts import Question, Result
from rulegen.numerics.kernel import Ints, helper, kernel
from rulegen.numerics.threads import THREADS

_CELLS_PER_ROW = 4  # with no more possible keys than this, counting beats sorting
_MOST_CELLS = 1 << 18
_LEAST_BATCH_ROWS = 15_000
_MOST_BATCH_ROWS = 150_000


class Intervals(NamedTuple):
    """Ranges of ranks to count, each in one node and feature.

    All values below an interval count as `low - 1`, and all above as `high + 1`. Inside it, the
    `gap_size` ranks that follow the rank `gap` count as that one.
    """

    node: Ints
    feature: Ints
    low: Ints
    high: Ints
    gap: Ints
    gap_size: Ints

    @classmethod
    def unbroken(cls, node: Ints, feature: Ints, low: Ints, high: Ints) -> "Intervals":
        return cls(node, feature, low, high, np.zeros_like(low), np.zeros_like(low))

    @classmethod
    def of_root(cls, layout: Layout) -> "Intervals":
        """Every value of every feature."""
        zeros = np.zeros_like(layout.missing_rank)
        return cls.unbroken(zeros, np.arange(len(zeros)), zeros, layout.missing_rank - 1)

    def take(self, chosen: Mask | slice) -> "Intervals":
        return Intervals(*(field[chosen] for field in self))

    def batches(self, node_rows: Ints) -> list["Intervals"]:
        """In runs that keep the threads busy and each answer small."""
        work = node_rows[self.node].cumsum()
        total = int(work[-1]) if len(work) else 0
        count = max(min(THREADS, total // _LEAST_BATCH_ROWS), total // _MOST_BATCH_ROWS, 1)
        ends = work.searchsorted([total * k // count for k in range(1, count)], side="right")
        edges = sorted({0, *ends.tolist(), len(work)})
        return [self.take(slice(*run)) for run in zip(edges, edges[1:] or [0], strict=False)]


class ValueCounts(NamedTuple):
    """A sparse array of integers: entries sorted by interval, rank and label."""

    starts: Ints
    """Interval w has the entries from `starts[w]` up to `starts[w + 1]`."""
    rank: Ints
    label: Ints
    rows: Ints
    weight: Ints


class _Scratch(NamedTuple):
    labels: Ints
    weights: Ints
    """Of each row in the node in hand."""
    pairs: Pairs
    cell_rows: Ints
    cell_weights: Ints


@dataclass(frozen=True)
class CountValues(Question[Result]):
    intervals: Intervals

    def answer(self, shard: Shard) -> ValueCounts:
        nodes = self.intervals.node
        sizes = shard.starts[nodes + 1] - shard.starts[nodes]
        entries = np.empty((4, sizes.sum()), dtype=np.int64)
        counts = ValueCounts(np.zeros(len(nodes) + 1, dtype=np.int64), *entries)
        longest = int(sizes.max(initial=0))
        scratch = _Scratch._make(
            [
                *np.empty((2, longest), dtype=np.int64),
                Pairs.with_room(longest),
                *np.empty((2, min(longest * _CELLS_PER_ROW, _MOST_CELLS)), dtype=np.int64),
            ]
        )
        _count_values(
            shard, self.intervals, (shard.layout.class_count - 1).bit_length(), scratch, counts
        )
        return ValueCounts(counts.starts, *entries[:, : counts.starts[-1]])

    def add(self, one: ValueCounts, other: ValueCounts) -> ValueCounts:
        intervals = np.arange(len(one.starts))
        entries = np.hstack(
            [[intervals[:-1].repeat(np.diff(t.starts)), *t[1:]] for t in (one, other)]
        )
        entries = entries[:, np.lexsort(entries[2::-1])]
        firsts = np.flatnonzero(np.diff(entries[:3], prepend=-1).any(axis=0))
        interval, rank, label = (keys[firsts] for keys in entries[:3])
        rows, weight = (np.add.reduceat(amounts, firsts) for amounts in entries[3:])
        return ValueCounts(interval.searchsorted(intervals), rank, label, rows, weight)


@kernel
def _count_values(
    shard: Shard, intervals: Intervals, label_bits: int, scratch: _Scratch, counts: ValueCounts
) -> None:
    for interval in range(len(intervals.node)):
        node, feature = intervals.node[interval], intervals.feature[interval]
        rows = shard.members[span_of(shard, node)]
        if interval == 0 or node != intervals.node[interval - 1]:
            for i in range(len(rows)):
                scratch.labels[i], scratch.weights[i] = (
                    shard.labels[rows[i]],
                    shard.weights[rows[i]],
                )
        keys = scratch.pairs.keys[: len(rows)]
        gather_ranks(shard, rows, feature, keys)
        below, above = intervals.low[interval] - 1, intervals.high[interval] + 1
        gap, gap_size = intervals.gap[interval], intervals.gap_size[interval]
        missing = shard.layout.missing_rank[feature]
        least, most = 1 << 62, 0
        for i in range(len(keys)):
            # For now the gap is closed and missing takes the next free rank, to keep keys close.
            rank = above + 1 if keys[i] == missing else min(max(keys[i], below), above)
            rank -= min(max(rank - gap, 0), gap_size)
            keys[i] = key = rank << label_bits | scratch.labels[i]
            least, most = min(least, key), max(most, key)
        start = counts.starts[interval]
        if most - least < min(len(rows) * _CELLS_PER_ROW, _MOST_CELLS):
            stop = _merge_by_counting(scratch, len(rows), least, most, counts, start)
        else:
            stop = _merge_by_sorting(scratch, len(rows), least, most, counts, start)
        for entry in range(start, stop):
            key = counts.rank[entry]
            rank = (key >> label_bits) + gap_size * (key >> label_bits > gap)
            counts.rank[entry] = missing if rank > above else rank
            counts.label[entry] = key & ((1 << label_bits) - 1)
        counts.starts[interval + 1] = stop


@helper
def _merge_by_counting(
    scratch: _Scratch, count: int, least: int, most: int, counts: ValueCounts, entry: int
) -> int:
    """Write an entry for each distinct key, with the key as its rank; return the next entry."""
    keys, rows, weights = scratch.pairs.keys, scratch.cell_rows, scratch.cell_weights
    for cell in range(most - least + 1):
        rows[cell] = weights[cell] = 0
    for i in range(count):
        at = np.uint64(keys[i] - least)
        rows[at] += 1
        weights[at] += scratch.weights[i]
    for cell in range(most - least + 1):
        # Writing every cell, and moving on only if it was in use, avoids a hard-to-guess branch.
        counts.rank[entry] = least + cell
        counts.rows[entry], counts.weight[entry] = rows[cell], weights[cell]
        entry += rows[cell] > 0
    return entry


@helper
def _merge_by_sorting(
    scratch: _Scratch, count: int, least: int, most: int, counts: ValueCounts, entry: int
) -> int:
    """The same result as `_merge_by_counting`, for keys that are far apart."""
    pairs = scratch.pairs
    for i in range(count):
        pairs.items[i] = scratch.weights[i]
    sort_pairs(pairs, count, least, most)
    rows = weight = 0
    for i in range(count):
        rows, weight, at = rows + 1, weight + pairs.items[i], np.uint64(entry)
        counts.rank[at], counts.rows[at], counts.weight[at] = pairs.keys[i], rows, weight
        goes_on = i + 1 < count and pairs.keys[i + 1] == pairs.keys[i]
        rows, weight, entry = rows * goes_on, weight * goes_on, entry + 1 - goes_on
    return entry
