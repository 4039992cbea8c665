"""Histograms that rule out most of a large node's values before the exact search.

Each bin gets a floor, under which no cut inside it can bring the impurity: that of the two sides
without the bin's rows, plus the least that those rows must add. A bin whose floor loses to some cut
between bins need not be opened. What remains holds the best split and all that tie with it.

Where a bin is one value and every row weighs 1, a histogram also holds the exact counts.
"""

from typing import NamedTuple

import numpy as np

from rulegen.learn.data.sample import Sample
from rulegen.learn.data.shard import Layout, Shards
from rulegen.learn.grow.histograms import histograms
from rulegen.learn.grow.impurity import TIE, impurity
from rulegen.learn.grow.routing import Counts
from rulegen.learn.grow.routing import ranges as runs
from rulegen.learn.grow.search import Constraints
from rulegen.learn.grow.value_counts import Intervals, ValueCounts
from rulegen.model.condition import Mask
from rulegen.numerics.kernel import Floats, Ints, helper, kernel
from rulegen.numerics.threads import in_threads

_MARGIN = 1000 * TIE
_VISITS_PER_CELL = 1.5  # how often a node's rows must fill its histogram for it to pay
_MOST_CELLS = 1 << 24  # in all the histograms of a level


class SplitBounds:
    """Follows one tree down, level by level, with the histograms of its large nodes."""

    def __init__(self, sample: Sample, constraints: Constraints) -> None:
        self._sample = sample
        self._layout = layout = sample.layout
        self._entropy = constraints.entropy
        # Histograms hold no row counts, but a side this heavy surely has enough rows.
        least_rows = max(constraints.least_rows, constraints.rows_in_two_branches)
        self._sure_weight = max(constraints.least_weight, (least_rows - 1) * sample.max_weight + 1)
        cells = layout.class_count * len(layout.first_rank)
        self._least_rows = cells * max(
            _VISITS_PER_CELL / len(layout.is_category), len(sample) / _MOST_CELLS
        )
        self._histograms: dict[int, Ints] = {}

    def descend(self, rows: Shards, counts: Counts, parents: Ints, growing: Mask) -> None:
        """Get the histograms of the next level's large growing nodes."""
        sizes = counts.rows.sum(axis=1)
        large = np.flatnonzero(growing & (sizes >= self._least_rows)).tolist()
        self._histograms = self._next_histograms(rows, large, sizes, parents)

    def narrow(self, counts: Counts, ranges: Ints) -> None:
        """Shrink those nodes' intervals.

        `ranges` holds, by node and feature, an interval's `low`, `high`, `gap` and `gap_size`.
        """

        def narrow_node(node: int) -> None:
            total = counts.weights[node].astype(np.int64)
            sides = _Sides(total, np.flatnonzero(total), *np.empty((2, len(total)), np.int64))
            floors = np.empty(len(self._layout.first_rank))
            histogram = _Histogram(
                self._histograms[node], floors, int(total.sum()), self._entropy, self._sure_weight
            )
            _narrow(histogram, self._layout, sides, ranges[node])

        in_threads(narrow_node, list(self._histograms))

    def exact_counts(self, intervals: Intervals) -> tuple[Mask, ValueCounts] | None:
        """Which intervals need no pass over the rows, and the counts of all their values."""
        layout = self._layout
        known = np.isin(intervals.node, list(self._histograms))
        known &= layout.wide_column[intervals.feature] < 0
        if not (self._sample.is_unweighted and known.any()):
            return None
        node, feature = intervals.node[known], intervals.feature[known]
        first, stop = layout.first_bin[feature], layout.first_bin[feature + 1]
        bins, starts = runs(first, stop), np.append(0, (stop - first).cumsum())
        by_node = np.split(bins, starts[np.flatnonzero(np.diff(node)) + 1])
        own = zip(dict.fromkeys(node.tolist()), by_node, strict=True)
        cells = np.concatenate([self._histograms[each].T[wanted] for each, wanted in own]).ravel()
        used = np.flatnonzero(cells)
        at, label = np.divmod(used, layout.class_count)
        rows = cells[used]
        return known, ValueCounts(
            at.searchsorted(starts), layout.first_rank[bins[at]], label, rows, rows
        )

    def _next_histograms(
        self, rows: Shards, large: list[int], sizes: Ints, parents: Ints
    ) -> dict[int, Ints]:
        """Where a node has two children, count the smaller; the other is what is left."""
        if not large:
            return {}
        if len(sizes) == 1:
            return {0: self._sample.histogram.copy()}
        first, stop = (parents.searchsorted(parents[large], side) for side in ("left", "right"))
        pairs = [(node, node + 1) for node in np.unique(first[stop - first == 2]).tolist()]
        larger = dict(pair if sizes[pair[0]] <= sizes[pair[1]] else pair[::-1] for pair in pairs)
        wanted = sorted({*large, *larger}.difference(larger.values()))
        counted = histograms(rows, self._layout, wanted, sizes[wanted].sum())
        found = dict(zip(wanted, counted, strict=True))
        for node, sibling in larger.items():
            found[sibling] = self._histograms[parents.item(node)]
            found[sibling] -= found[node]
        return {node: found[node] for node in large}


class _Histogram(NamedTuple):
    weights: Ints
    """By class and bin."""
    floors: Floats
    """By bin: no cut inside it or just after it has less impurity. Infinite if it is empty."""
    node_weight: int
    entropy: bool
    sure_weight: int


class _Sides(NamedTuple):
    total: Ints
    classes: Ints
    left: Ints
    right: Ints


@kernel
def _narrow(histogram: _Histogram, layout: Layout, sides: _Sides, ranges: Ints) -> None:
    """An interval with nothing worth a search ends up with `low > high`."""
    for bin_ in range(len(histogram.floors)):
        histogram.floors[bin_] = np.inf
    best = np.inf
    for feature in range(len(ranges)):
        bins = range(layout.first_bin[feature], layout.first_bin[feature + 1] - 1)
        if not layout.is_category[feature]:
            has_missing = _weight_in(histogram, sides, bins.stop) > 0
            for missing_left in range(1 + has_missing):
                best = _sweep(histogram, layout, bins, missing_left, best, sides)
    limit = min(best, 1e300) + _MARGIN * histogram.node_weight
    for feature in range(len(ranges)):
        bins = range(layout.first_bin[feature], layout.first_bin[feature + 1] - 1)
        if not layout.is_category[feature]:
            for field, rank in enumerate(_promising_ranks(histogram, layout, bins, limit)):
                ranges[feature, field] = rank
        elif layout.wide_column[feature] < 0 and _fully_split(histogram, bins, sides) > limit:
            ranges[feature, 1] = -1


@helper
def _weight_in(histogram: _Histogram, sides: _Sides, bin_: int) -> int:
    weight = 0
    for label in sides.classes:
        weight += histogram.weights[label, bin_]
    return weight


@helper
def _sweep(
    histogram: _Histogram,
    layout: Layout,
    bins: range,
    missing_left: int,
    best: float,
    sides: _Sides,
) -> float:
    """Set a number's floors; return the least impurity of a sure cut between bins so far."""
    total, classes, left, right = sides
    for label in classes:
        left[label] = histogram.weights[label, bins.stop] * missing_left
        right[label] = total[label] - left[label]
    left_weight = _weight_in(histogram, sides, bins.stop) * missing_left
    left_impurity = impurity(left, classes, histogram.entropy)
    for bin_ in bins:
        weight = _weight_in(histogram, sides, bin_)
        if weight == 0:
            continue
        for label in classes:
            right[label] -= histogram.weights[label, bin_]
        right_impurity = impurity(right, classes, histogram.entropy)
        inside = left_impurity + right_impurity
        if layout.first_rank[bin_ + 1] - layout.first_rank[bin_] == 1:
            inside = np.inf
        elif inside < best:
            inside += _least_rise(histogram, bin_, weight, left_impurity, right_impurity, sides)
        for label in classes:
            left[label] += histogram.weights[label, bin_]
        left_weight += weight
        left_impurity = impurity(left, classes, histogram.entropy)
        after = left_impurity + right_impurity
        histogram.floors[bin_] = min(histogram.floors[bin_], inside, after)
        if histogram.sure_weight <= left_weight <= histogram.node_weight - histogram.sure_weight:
            best = min(best, after)
    return best


@helper
def _least_rise(
    histogram: _Histogram,
    bin_: int,
    bin_weight: int,
    left_impurity: float,
    right_impurity: float,
    sides: _Sides,
) -> float:
    """The least that a bin's rows add to the impurity of the two sides, however they are shared.

    Impurity is concave, so a row adds to a side at least what it would add on average if the
    whole bin were of its class and went there.
    """
    _, classes, left, right = sides
    rise = 0.0
    for label in classes:
        if histogram.weights[label, bin_]:
            left[label] += bin_weight
            right[label] += bin_weight
            to_left = impurity(left, classes, histogram.entropy) - left_impurity
            to_right = impurity(right, classes, histogram.entropy) - right_impurity
            left[label] -= bin_weight
            right[label] -= bin_weight
            rise += min(to_left, to_right) * histogram.weights[label, bin_] / bin_weight
    return rise


@helper
def _promising_ranks(
    histogram: _Histogram, layout: Layout, bins: range, limit: float
) -> tuple[int, int, int, int]:
    """They run on through the next bin in use, which holds the value just above a last cut.

    The longest stretch between them is the gap: among noise, mostly the two ends are promising.
    """
    low, high, gap, gap_size, promising = 0, -1, 0, 0, False
    for bin_ in bins:
        if histogram.floors[bin_] < np.inf:
            follows_promising, promising = promising, histogram.floors[bin_] <= limit
            if promising and high < 0:
                low = layout.first_rank[bin_]
            elif promising and layout.first_rank[bin_] - high - 2 > gap_size:
                gap, gap_size = high + 1, layout.first_rank[bin_] - high - 2
            if promising or follows_promising:
                high = layout.first_rank[bin_ + 1] - 1
    return low, high, gap, gap_size


@helper
def _fully_split(histogram: _Histogram, bins: range, sides: _Sides) -> float:
    """The impurity with a branch for each category, which no two sets of them can beat."""
    total = 0.0
    for bin_ in range(bins.start, bins.stop + 1):
        for label in sides.classes:
            sides.left[label] = histogram.weights[label, bin_]
        total += impurity(sides.left, sides.classes, histogram.entropy)
    return total
