"""Rows in the form that kernels read."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulegen.model import Ranked
from rulegen.model.condition import Mask
from rulegen.model.parts import Parts
from rulegen.numerics.kernel import Ints, helper

RowNumbers = NDArray[np.uint32]

_BYTE_VALUES = 256
_WIDE_BINS = 250
_ROWS_TO_PLACE_BINS = 20_000
_ROWS_PER_BLOCK = 32_768


class Layout(NamedTuple):
    """How features are stored, the same in every shard.

    A feature whose ranks fit in a byte has a bin for each rank. Any other is wide: its bins are
    ranges of ranks, and the ranks are kept beside them. A feature's last bin is for missing values.
    Bins only tell the search where it need not look, so no choice of them changes a tree.
    """

    class_count: int
    is_category: Mask
    missing_rank: Ints
    wide_column: Ints
    """A wide feature's column in `Shard.wide_ranks`; -1 for the others."""
    first_bin: Ints
    """Where each feature's bins begin among all the bins, and where the last one's end."""
    first_rank: Ints
    """The least rank in each bin."""

    def bins_of(self, feature: int) -> slice:
        return slice(self.first_bin[feature], self.first_bin[feature + 1])


class Shard(NamedTuple):
    """Some of the rows, grouped by the node of one level of a tree that each has reached."""

    layout: Layout
    bins: NDArray[np.uint8]
    wide_ranks: NDArray[np.uint32]
    labels: NDArray[np.uint32]
    weights: Ints
    """Fixed-point, so that a sum does not depend on the order of its terms."""
    buckets: NDArray[np.uint16]
    """Each row's random number, which settles its fold."""
    members: RowNumbers
    """The rows in play: node n has `members[starts[n] : starts[n + 1]]`."""
    starts: Ints

    def at_root(self, members: RowNumbers) -> "Shard":
        return self._replace(members=members, starts=np.array([0, len(members)]))


Shards = Parts[Shard]


@helper
def span_of(shard: Shard, node: int) -> slice:
    """Where a node's rows lie in `members`."""
    return slice(shard.starts[node], shard.starts[node + 1])


@helper
def gather_ranks(shard: Shard, rows: RowNumbers, feature: int, ranks: Ints) -> None:
    column = shard.layout.wide_column[feature]
    if column < 0:
        for i in range(len(rows)):
            ranks[i] = shard.bins[rows[i], feature]
    else:
        for i in range(len(rows)):
            ranks[i] = shard.wide_ranks[rows[i], column]


def lay_out(columns: Sequence[Ranked], class_count: int) -> Layout:
    missing_rank = np.array([len(column.levels) for column in columns], dtype=np.int64)
    wide = missing_rank >= _BYTE_VALUES
    first_ranks = [
        _quantile_bins(column) if is_wide else np.arange(len(column.levels) + 1)
        for column, is_wide in zip(columns, wide, strict=True)
    ]
    return Layout(
        class_count,
        is_category=np.array([column.levels.dtype == object for column in columns], dtype=bool),
        missing_rank=missing_rank,
        wide_column=np.where(wide, wide.cumsum() - 1, -1),
        first_bin=np.cumsum([0, *map(len, first_ranks)]),
        first_rank=np.concatenate([np.empty(0, np.int64), *first_ranks]),
    )


def _quantile_bins(column: Ranked) -> Ints:
    """The least rank of each bin. A value that would fill a bin gets one to itself."""
    some = np.sort(column.ranks[:: len(column.ranks) // _ROWS_TO_PLACE_BINS + 1].astype(np.int32))
    quantiles = some[np.arange(1, _WIDE_BINS) * len(some) // _WIDE_BINS]
    common = quantiles[1:][quantiles[1:] == quantiles[:-1]]
    missing = len(column.levels)
    return np.unique(np.concatenate([[0, missing], quantiles, common + 1]).clip(max=missing))


def bin_rows(
    layout: Layout, columns: Sequence[Ranked], row_count: int
) -> tuple[NDArray[np.uint8], NDArray[np.uint32]]:
    """`Shard.bins` and `Shard.wide_ranks` for these columns."""
    bins = [column.ranks for column in columns]
    wide = np.flatnonzero(layout.wide_column >= 0).tolist()
    wide_ranks = _by_row([bins[feature] for feature in wide], row_count, np.uint32)
    for feature in wide:
        first_ranks = layout.first_rank[layout.bins_of(feature)]
        widths = np.diff(first_ranks, append=first_ranks[-1] + 1)
        bins[feature] = np.arange(len(widths), dtype=np.uint8).repeat(widths).take(bins[feature])
    return _by_row(bins, row_count, np.uint8), wide_ranks


def _by_row(columns: Sequence[NDArray[Any]], row_count: int, dtype: type) -> NDArray[Any]:
    """Columns as one row-major matrix, filled in blocks that stay in the processor's cache."""
    matrix: NDArray[Any] = np.empty((row_count, len(columns)), dtype=dtype)
    for start in range(0, row_count, _ROWS_PER_BLOCK):
        block = slice(start, start + _ROWS_PER_BLOCK)
        for position, column in enumerate(columns):
            matrix[block, position] = column[block]
    return matrix
