"""The grower: one level at a time, in at most three passes over the rows a level."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from rulegen.learn.data.sample import Sample
from rulegen.learn.data.shard import Shards
from rulegen.learn.grow.impurity import TIE, impurities
from rulegen.learn.grow.routing import UNKNOWN, Count, Counts, Listed, Splits, descend
from rulegen.learn.grow.search import Candidates, Constraints, Search
from rulegen.learn.grow.split_bounds import SplitBounds
from rulegen.learn.grow.value_counts import Intervals
from rulegen.learn.options import ALGORITHMS, CRITERIA, LearnOptions
from rulegen.model.condition import Mask
from rulegen.numerics.kernel import Floats, Ints
from rulegen.numerics.memory import release_freed_memory

_FREE_CATEGORIES = 8
_SMALL_NODE_ROWS = 1000
_MANY_COUNTS = 1_000_000


class PartialTree(NamedTuple):
    """Nodes as growing leaves them: they route the rows that they were grown on, and no others."""

    splits: Splits
    counts: Counts
    above: Ints
    """For a split on a number, the least rank in the node that lies above the cut."""


class _Level(NamedTuple):
    depth: int
    rows: Shards
    counts: Counts
    parents: Ints
    varied: Mask
    """By node and feature: False once the feature is known to have only one value there."""


def grow(sample: Sample, options: LearnOptions) -> PartialTree:
    tree = _Grower(sample, options).grow()
    if tree.counts.rows.size > _MANY_COUNTS:
        release_freed_memory()
    return tree


def charges_cuts(options: LearnOptions) -> bool:
    """Among few rows a column of many values wins by chance, so `auto` has a say in growing."""
    is_binary = not ALGORITHMS[options.algorithm].multiway
    return options.pruning == "auto" and options.criterion_name == "entropy" and is_binary


class _Grower:
    def __init__(self, sample: Sample, options: LearnOptions) -> None:
        self.sample, self.options = sample, options
        self.algorithm = ALGORITHMS[options.algorithm]
        self.criterion = CRITERIA[options.criterion_name]
        self.charges_thresholds = self.algorithm.charges_thresholds and self.criterion.entropy
        self.total_weight = int(sample.counts.weights.sum())
        least_weight = math.ceil((options.min_weight_fraction_leaf or 0) * self.total_weight)
        self.constraints = Constraints(
            self.criterion.entropy,
            self.algorithm.multiway,
            least_rows=int(options.min_samples_leaf or 1),
            least_weight=max(least_weight, 1),
            rows_in_two_branches=self.algorithm.rows_in_two_branches,
        )
        self.feature_count = len(sample.levels)
        self.features_per_split = options.features_per_split(self.feature_count)
        searches_all = options.splitter == "best" and self.features_per_split >= self.feature_count
        # The bounds keep only the split of most gain, so they serve only where that is the choice.
        self.narrows = searches_all and not (self.criterion.ratio or self.charges_thresholds)
        has_use = self.narrows or sample.is_unweighted
        self.bounds = SplitBounds(sample, self.constraints) if has_use and sample.levels else None
        # A small table is left to the textbook.
        is_charged = charges_cuts(options) and searches_all and len(sample) >= _SMALL_NODE_ROWS
        self.charged_below = _SMALL_NODE_ROWS * is_charged
        self.random = np.random.default_rng(options.seed)

    def grow(self) -> PartialTree:
        """A tree for each group of the sample's rows."""
        rows, counts = self.sample.rows, self.sample.counts.packed()
        everything = np.ones((len(counts.rows), self.feature_count), dtype=bool)
        level = _Level(0, rows, counts, np.arange(len(everything)), everything)
        grown = []
        while True:
            intervals = self._intervals(level)
            found = self._search(level, intervals)
            grown.append(self._split(level, intervals, found))
            splits = grown[-1].splits
            if not splits.fanout.any():
                return _joined(grown)
            constant = found.values == 1
            level.varied[intervals.node[constant], intervals.feature[constant]] = False
            parents = np.arange(len(splits.fanout)).repeat(splits.fanout)
            rows = level.rows.map(partial(descend, splits))
            counts = rows.ask([Count()])[0].packed()
            level = _Level(level.depth + 1, rows, counts, parents, level.varied[parents])

    def _intervals(self, level: _Level) -> Intervals:
        """Where the best split of each node that may still grow can lie."""
        options, sizes = self.options, level.counts.rows.sum(axis=1)
        growing = level.counts.rows.max(axis=1) < sizes
        growing &= sizes >= max(options.min_samples_split or 2, 2 * self.constraints.least_rows)
        growing &= options.max_depth is None or level.depth < options.max_depth
        growing &= options.max_leaves is None or level.depth < options.max_leaves - 1
        ranges = np.zeros((*level.varied.shape, 4), dtype=np.int64)
        low, high = ranges[..., 0], ranges[..., 1]
        high += self.sample.layout.missing_rank - 1
        if self.bounds:
            uncharged = growing & (self.sample.independent_rows(level.counts) >= self.charged_below)
            self.bounds.descend(level.rows, level.counts, level.parents, uncharged)
            if self.narrows:
                self.bounds.narrow(level.counts, ranges)
        cells = np.flatnonzero(level.varied & growing[:, None] & (low <= high))
        node, feature = np.divmod(cells, self.feature_count)
        return Intervals(node, feature, *ranges.reshape(-1, 4).take(cells, axis=0).T.copy())

    def _search(self, level: _Level, intervals: Intervals) -> Candidates:
        draws = (
            self.random.random(level.varied.shape) if self.options.splitter == "random" else None
        )

        def search(some: Intervals) -> Search:
            own = None if draws is None else draws[some.node, some.feature]
            return Search(some, self.sample.layout, self.constraints, own)

        def counted(some: Intervals) -> list[Candidates]:
            return level.rows.ask(list(map(search, some.batches(level.counts.rows.sum(axis=1)))))

        if not (exact := self.bounds and self.bounds.exact_counts(intervals)):
            return Candidates._make(map(np.concatenate, zip(*counted(intervals), strict=True)))
        known, counts = exact
        parts = [*counted(intervals.take(~known)), search(intervals.take(known)).conclude(counts)]
        *by_interval, listed = map(np.concatenate, zip(*parts, strict=True))
        # Back into the order of `intervals`.
        places = known.argsort(kind="stable").argsort()
        listed = listed[listed[:, 0].argsort(kind="stable")]
        return Candidates._make([*(field[places] for field in by_interval), listed])

    def _gains(self, level: _Level, intervals: Intervals, found: Candidates) -> Floats:
        """Each interval's fall in impurity per unit of weight; -inf where it must not be split."""
        node, counts = intervals.node, level.counts
        rows, weight = self.sample.independent_rows(counts)[node], counts.weights.sum(axis=1)[node]
        before = impurities(counts.weights, self.constraints.entropy)[node]
        fall, is_category = (
            before - found.impurity,
            self.sample.layout.is_category[intervals.feature],
        )
        gain: Floats = fall / weight
        if not self.constraints.multiway:
            # Each category removes about one row's share of the impurity by chance alone, and
            # adds as much on new rows. Uncharged, thousands of them would beat any real signal.
            charged = 2 * np.maximum(found.values - _FREE_CATEGORIES, 0) * is_category
            gain -= before / weight * charged / (rows - 1)
        naming_a_cut = np.log2(np.maximum(found.values - 1, 1)) / rows
        gain -= naming_a_cut * (rows < self.charged_below)
        if self.charges_thresholds:
            gain -= naming_a_cut * ~is_category
            gain[gain <= TIE] = -np.inf
        gain[fall < ((self.options.min_gain or 0) - TIE) * self.total_weight] = -np.inf
        return gain

    def _merits(self, level: _Level, intervals: Intervals, found: Candidates) -> Floats:
        """By node and feature: what the criterion maximises; -inf where there is no split."""
        merit = np.full(level.varied.shape, -np.inf)
        merit[intervals.node, intervals.feature] = self._gains(level, intervals, found)
        if self.features_per_split < self.feature_count:
            turn = np.where(merit > -np.inf, self.random.random(merit.shape), np.inf)
            last = np.sort(turn, axis=1)[:, [self.features_per_split - 1]]
            merit[turn > last] = -np.inf
        if self.criterion.ratio:
            allowed = merit > -np.inf
            average = merit.sum(axis=1, where=allowed) / np.maximum(allowed.sum(axis=1), 1)
            merit[merit < average[:, None] - TIE] = -np.inf
            bits = found.information / level.counts.weights.sum(axis=1)[intervals.node]
            merit[intervals.node, intervals.feature] /= np.maximum(bits, TIE)
        return merit

    def _split(self, level: _Level, intervals: Intervals, found: Candidates) -> PartialTree:
        """Give each node the split of most merit; of equals, that of the leftmost feature."""
        merit = self._merits(level, intervals, found)
        best = merit.max(axis=1, initial=-np.inf)
        near_best = (merit >= best[:, None] - TIE) & (merit > -np.inf)
        winners = np.flatnonzero(near_best[intervals.node, intervals.feature])
        nodes, firsts = np.unique(intervals.node[winners], return_index=True)
        winners = winners[firsts]

        fanout, feature, cut, above, missing, unseen = np.full((6, len(merit)), UNKNOWN)
        feature[nodes], missing[nodes] = intervals.feature[winners], found.missing[winners]
        cut[nodes], above[nodes] = found.below[winners], found.above[winners]
        fanout[:] = 2 * (feature >= 0)
        if self.constraints.multiway:
            # One branch more, which no row takes, is for the categories that the node lacks.
            many = self.sample.layout.is_category[feature[nodes]]
            unseen[nodes[many]] = found.values[winners[many]]
            fanout[nodes[many]] = unseen[nodes[many]] + 1
        listed = found.listed[found.listed[:, 1] == feature[found.listed[:, 0]]]
        node, _, rank, branch = np.ascontiguousarray(listed.T)
        splits = Splits(fanout, feature, cut, missing, unseen, Listed(node, rank, branch))
        return PartialTree(splits, level.counts, above)


def _joined(levels: list[PartialTree]) -> PartialTree:
    splits, counts, above = zip(*levels, strict=True)
    return PartialTree(
        Splits.joined(splits),
        Counts.joined(counts),
        np.concatenate(above),
    )
