"""The best split of each interval, from its counts by value."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rulegen.learn.data.shard import Layout
from rulegen.learn.grow.impurity import TIE, impurity, impurity_of_terms, term, weighted_log
from rulegen.learn.grow.routing import UNKNOWN
from rulegen.learn.grow.sorting import Pairs, sort_pairs
from rulegen.learn.grow.value_counts import CountValues, Intervals, ValueCounts
from rulegen.numerics.kernel import Floats, Ints, helper, kernel

_SHARE_STEPS = 2**32 - 1
_MOST_ORDERINGS = 8
_MIXED = -1
_FEW_CLASSES = 6
_DRIFT = 1e-8  # more than rounding can add up to in a running sum, as a share of its start


class Constraints(NamedTuple):
    """What makes a split allowed, and good."""

    entropy: bool
    multiway: bool = False
    least_rows: int = 1
    least_weight: int = 1
    rows_in_two_branches: int = 1


class Candidates(NamedTuple):
    """The best split of each interval."""

    impurity: Floats
    """Of the branches together; infinite if no split is allowed."""
    information: Floats
    """The entropy of the branches' weights, times their sum."""
    values: Ints
    """How many distinct values the interval has; missing is one."""
    below: Ints
    above: Ints
    """For a number, the ranks on each side of the cut. Above may be the missing rank."""
    missing: Ints
    """The branch of the missing values; UNKNOWN if there are none."""
    listed: Ints
    """A row of (node, feature, rank, branch) for each category of each interval."""

    @classmethod
    def with_room(cls, intervals: int, categories: int) -> "Candidates":
        listed = np.empty((categories, 4), dtype=np.int64)
        return cls._make([*np.empty((2, intervals)), *np.empty((4, intervals), np.int64), listed])


class _Work(NamedTuple):
    """The interval in hand. Its values are numbered in the order of their ranks."""

    value_starts: Ints
    """Each value's first entry in the counts."""
    only_class: Ints
    """The class of all of each value's rows, or _MIXED."""
    order: Ints
    """The values, lined up to be cut in two."""
    branch: Ints
    pairs: Pairs
    classes: Ints
    total: Ints
    left: Ints
    right: Ints

    @classmethod
    def with_room(cls, values: int, classes: int) -> "_Work":
        by_value, by_class = np.empty((4, values), np.int64), np.zeros((4, classes), np.int64)
        return cls._make([*by_value, Pairs.with_room(values), *by_class])


class _Node(NamedTuple):
    values: int
    classes: Ints
    rows: int
    weight: int
    draw: float
    """From 0 to 1, the place of the only cut to try; negative to try all."""


@dataclass(frozen=True)
class Search(CountValues[Candidates]):
    layout: Layout
    constraints: Constraints
    draws: Floats | None = None
    """For a random splitter, a uniform number for each interval."""

    def conclude(self, total: ValueCounts) -> Candidates:
        intervals, sizes = self.intervals, np.diff(total.starts)
        work = _Work.with_room(int(sizes.max(initial=0)) + 1, self.layout.class_count)
        categories = sizes[self.layout.is_category[intervals.feature]].sum()
        found = Candidates.with_room(len(sizes), categories)
        draws = np.full(len(sizes), -1.0) if self.draws is None else self.draws
        listed = _search(total, intervals, draws, self.layout, self.constraints, work, found)
        return found._replace(listed=found.listed[:listed])


@kernel
def _search(
    counts: ValueCounts,
    intervals: Intervals,
    draws: Floats,
    layout: Layout,
    constraints: Constraints,
    work: _Work,
    found: Candidates,
) -> int:
    listed = 0
    for interval in range(len(intervals.node)):
        node = _index_values(counts, interval, draws[interval], work)
        feature = intervals.feature[interval]
        is_category, last = layout.is_category[feature], node.values - 1
        has_missing = counts.rank[work.value_starts[last]] == layout.missing_rank[feature]
        if node.values < 2:
            best, information = np.inf, 0.0
        elif is_category and constraints.multiway:
            best, information = _branch_per_value(counts, constraints, node, work)
        else:
            best, information = _two_branches(
                counts, constraints, node, is_category, has_missing, work
            )
        found.impurity[interval], found.information[interval] = best, information
        found.values[interval] = node.values
        found.missing[interval] = work.branch[last] if has_missing else UNKNOWN
        if best < np.inf and is_category:
            for value in range(node.values - has_missing):
                row = found.listed[listed]
                row[0], row[1] = intervals.node[interval], feature
                row[2], row[3] = counts.rank[work.value_starts[value]], work.branch[value]
                listed += 1
        elif best < np.inf:
            first_above = 1
            while work.branch[first_above] == 0:
                first_above += 1
            found.below[interval] = counts.rank[work.value_starts[first_above - 1]]
            found.above[interval] = counts.rank[work.value_starts[first_above]]
        for label in node.classes:
            work.total[label] = 0
    return listed


@helper
def _index_values(counts: ValueCounts, interval: int, draw: float, work: _Work) -> _Node:
    """Find the interval's values, and total its classes."""
    values = rows = weight = class_count = 0
    previous = -1
    for entry in range(np.uint64(counts.starts[interval]), np.uint64(counts.starts[interval + 1])):
        is_new = counts.rank[entry] != previous
        work.value_starts[np.uint64(values)] = entry
        values += is_new
        work.only_class[np.uint64(values - 1)] = counts.label[entry] if is_new else _MIXED
        previous = counts.rank[entry]
        work.total[np.uint64(counts.label[entry])] += counts.weight[entry]
        rows += counts.rows[entry]
        weight += counts.weight[entry]
    work.value_starts[values] = counts.starts[interval + 1]
    for label in range(len(work.total)):
        if work.total[label]:
            work.classes[class_count] = label
            class_count += 1
    return _Node(values, work.classes[:class_count], rows, weight, draw)


@helper
def _move_left(counts: ValueCounts, value: int, work: _Work) -> tuple[int, int]:
    """Move a value's rows from the right side to the left; return their number and weight."""
    rows = weight = 0
    for entry in range(
        np.uint64(work.value_starts[value]), np.uint64(work.value_starts[value + 1])
    ):
        label = np.uint64(counts.label[entry])
        work.left[label] += counts.weight[entry]
        work.right[label] -= counts.weight[entry]
        rows += counts.rows[entry]
        weight += counts.weight[entry]
    return rows, weight


@helper
def _branch_per_value(
    counts: ValueCounts, constraints: Constraints, node: _Node, work: _Work
) -> tuple[float, float]:
    total, information, large_branches = 0.0, weighted_log(node.weight), 0
    for value in range(node.values):
        for label in node.classes:
            work.left[label] = 0
        rows, weight = _move_left(counts, value, work)
        if rows < constraints.least_rows or weight < constraints.least_weight:
            return np.inf, 0.0
        large_branches += rows >= constraints.rows_in_two_branches
        total += impurity(work.left, node.classes, constraints.entropy)
        information -= weighted_log(weight)
        work.branch[value] = value
    return (total if large_branches >= 2 else np.inf), information


@helper
def _two_branches(
    counts: ValueCounts,
    constraints: Constraints,
    node: _Node,
    is_category: bool,
    has_missing: bool,
    work: _Work,
) -> tuple[float, float]:
    """Line the values up in a few ways, and take the best cut of any line.

    Numbers go in order, with missing last and then first. Categories go by their share of one
    class: with two classes that finds the best of all subsets, and with more, each of the
    heaviest classes takes a turn.
    """
    if is_category:
        lines = 1 if len(node.classes) == 2 else min(len(node.classes), _MOST_ORDERINGS)
    else:
        lines = 1 + has_missing
    best, information = np.inf, 0.0
    for line in range(lines):
        if is_category:
            _line_up_by_share(counts, node, _heaviest_class(node, work, line), work)
        else:
            for place in range(node.values):
                work.order[place] = place - line if place >= line else node.values - 1
        # With missing first, the first cut would only repeat the last cut of the line before.
        first_cut = 0 if is_category else line
        least, cut, left_weight = _best_cut(counts, constraints, node, first_cut, work)
        if least < best - TIE * node.weight:
            best = least
            information = weighted_log(node.weight) - weighted_log(left_weight)
            information -= weighted_log(node.weight - left_weight)
            for place in range(node.values):
                work.branch[work.order[place]] = place > cut
    return best, information


@helper
def _heaviest_class(node: _Node, work: _Work, position: int) -> int:
    """The class at this position by weight. Earlier positions must have been asked for first."""
    classes = node.classes
    for other in range(position + 1, len(classes)):
        if work.total[classes[other]] > work.total[classes[position]]:
            classes[position], classes[other] = classes[other], classes[position]
    return int(classes[position])


@helper
def _line_up_by_share(counts: ValueCounts, node: _Node, label: int, work: _Work) -> None:
    for value in range(node.values):
        own = weight = 0
        for entry in range(work.value_starts[value], work.value_starts[value + 1]):
            own += counts.weight[entry] if counts.label[entry] == label else 0
            weight += counts.weight[entry]
        work.pairs.keys[value], work.pairs.items[value] = int(own / weight * _SHARE_STEPS), value
    sort_pairs(work.pairs, node.values, 0, _SHARE_STEPS)
    for place in range(node.values):
        work.order[place] = work.pairs.items[place]


@helper
def _best_cut(
    counts: ValueCounts, constraints: Constraints, node: _Node, first_cut: int, work: _Work
) -> tuple[float, int, int]:
    """The least impurity of an allowed cut, the place before that cut, and the weight up to it."""
    last_cut = node.values - 2
    if node.draw >= 0:
        first_cut = last_cut = max(first_cut, int(node.draw * (node.values - 1)))
    # With many classes, running sums rule most cuts out without a look at every class.
    keeps_sums, left_terms, right_terms = len(node.classes) > _FEW_CLASSES, 0.0, 0.0
    for label in node.classes:
        work.left[label], work.right[label] = 0, work.total[label]
        right_terms += term(work.total[label], constraints.entropy)
    least_rows = max(constraints.least_rows, constraints.rows_in_two_branches)
    any_cut_allowed = least_rows == 1 and constraints.least_weight == 1 and node.draw < 0
    best, best_cut, best_weight = np.inf, 0, 0
    left_rows = left_weight = 0
    for cut in range(min(last_cut + 1, node.values - 1)):
        rows, weight = _move_left(counts, work.order[cut], work)
        left_rows += rows
        left_weight += weight
        if keeps_sums:
            on_left, on_right = _change_in_terms(counts, work.order[cut], constraints.entropy, work)
            left_terms, right_terms = left_terms + on_left, right_terms + on_right
            if _floor(node, left_weight, left_terms, right_terms, constraints.entropy) > best:
                continue
        # Inside a run of one class, a cut always loses to the cut at one end of the run.
        only_class = work.only_class[work.order[cut]]
        if any_cut_allowed and only_class == work.only_class[work.order[cut + 1]] != _MIXED:
            continue
        if (
            cut >= first_cut
            and least_rows <= left_rows <= node.rows - least_rows
            and constraints.least_weight <= left_weight <= node.weight - constraints.least_weight
        ):
            both = impurity(work.left, node.classes, constraints.entropy)
            both += impurity(work.right, node.classes, constraints.entropy)
            if both < best - TIE * node.weight:
                best, best_cut, best_weight = both, cut, left_weight
    return best, best_cut, best_weight


@helper
def _change_in_terms(
    counts: ValueCounts, value: int, entropy: bool, work: _Work
) -> tuple[float, float]:
    """On each side, from moving this value's rows to the left."""
    on_left = on_right = 0.0
    for entry in range(work.value_starts[value], work.value_starts[value + 1]):
        label, moved = counts.label[entry], counts.weight[entry]
        on_left += term(work.left[label], entropy) - term(work.left[label] - moved, entropy)
        on_right += term(work.right[label], entropy) - term(work.right[label] + moved, entropy)
    return on_left, on_right


@helper
def _floor(node: _Node, left: int, left_terms: float, right_terms: float, entropy: bool) -> float:
    """The least that a cut's impurity can be, given the weight on its left and the running sums."""
    right = node.weight - left
    rough = impurity_of_terms(left, left_terms, entropy)
    rough += impurity_of_terms(right, right_terms, entropy)
    return rough - _DRIFT * node.weight * node.weight / right
