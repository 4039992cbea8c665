"""The ordinary value that a missing one goes along with, where training saw none missing."""

from dataclasses import dataclass

import numpy as np

from rulegen.learn.data.sample import Sample
from rulegen.learn.data.shard import Layout
from rulegen.learn.grow.routing import UNKNOWN
from rulegen.learn.grow.value_counts import CountValues, Intervals, ValueCounts
from rulegen.numerics.kernel import Ints


def stand_in_ranks(sample: Sample, default: int) -> Ints:
    """Each feature's median or mode in the default class; UNKNOWN if it has missing values."""
    layout, histogram = sample.layout, sample.histogram
    label = default if sample.counts.rows[0, default] else int(sample.counts.rows.argmax())
    intervals = Intervals.of_root(layout)
    low, high = intervals.low.copy(), intervals.high
    has_missing = histogram[:, layout.first_bin[1:] - 1].any(axis=0)
    for feature in np.flatnonzero(~has_missing).tolist():
        bins, is_category = layout.bins_of(feature), layout.is_category[feature]
        # The median lies in the median bin, but a bin of several categories hides their mode.
        if not is_category or layout.wide_column[feature] < 0:
            bin_ = bins.start + _typical(histogram[label, bins], is_category)
            low[feature], high[feature] = layout.first_rank[bin_], layout.first_rank[bin_ + 1] - 1
    unsure = np.flatnonzero(~has_missing & (low < high))
    batches = Intervals.unbroken(unsure * 0, unsure, low[unsure], high[unsure]).batches(
        np.array([len(sample)])
    )
    found = sample.rows.ask([_TypicalRanks(batch, layout, label) for batch in batches])
    low[unsure] = [rank for ranks in found for rank in ranks]
    return np.where(has_missing, UNKNOWN, low)


@dataclass(frozen=True)
class _TypicalRanks(CountValues[list[int]]):
    layout: Layout
    label: int

    def conclude(self, total: ValueCounts) -> list[int]:
        weights, starts = total.weight * (total.label == self.label), total.starts
        return [
            total.rank[starts[i] + _typical(weights[starts[i] : starts[i + 1]], is_category)]
            for i, is_category in enumerate(self.layout.is_category[self.intervals.feature])
        ]


def _typical(weights: Ints, is_category: bool) -> int:
    """The position of the mode, or of the lower median."""
    if is_category:
        return int(weights.argmax())
    running = weights.cumsum()
    return int(running.searchsorted((running[-1] + 1) // 2))
