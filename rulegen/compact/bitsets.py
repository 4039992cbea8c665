"""Kernels on sets of rows, a bit for each row.

The 64 rows of a word all have one cost, so weighing a set takes a bit count for each word.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from rulegen.model.condition import Mask
from rulegen.numerics.kernel import Ints, helper, kernel

Bits = NDArray[np.uint64]
Codes = NDArray[np.uint16]
Histograms = NDArray[np.float32]

WORD = 64
ROW_COST = 256
"""Costs are whole numbers, so that sums are exact. This is an ordinary row's."""

_NEVER_SKIPPED = 8 * ROW_COST
_ONE = np.uint64(1)


def pack(mask: Mask) -> Bits:
    return np.packbits(mask, bitorder="little").view(np.uint64)


def rows_in(bits: Bits) -> Ints:
    return np.flatnonzero(np.unpackbits(bits.view(np.uint8), bitorder="little").view(np.bool_))


def has_row(bits: Bits, row: int) -> bool:
    return bool(bits.item(row // WORD) >> row % WORD & 1)


def _popcount(typing_context: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, _, words: builder.ctpop(words[0])


# One machine instruction. numba supplies an intrinsic's first argument itself.
_count_ones: Any = intrinsic(_popcount)


@kernel
def weigh(bits: Bits, costs: Ints) -> int:
    total = 0
    for at in range(len(bits)):
        total += _count_ones(bits[at]) * costs[at]
    return total


@helper
def _net(word: Any, helped: Any, harmed: Any) -> Any:
    return _count_ones(word & helped) - _count_ones(word & harmed)


@kernel
def select(codes: Codes, accepted: Mask, bits: Bits) -> None:
    """Set `bits` to the rows whose bin is accepted."""
    for at in range(len(bits)):
        word, rows = np.uint64(0), codes[at * WORD : (at + 1) * WORD]
        for bit in range(WORD):
            word |= np.uint64(accepted[rows[bit]]) << np.uint64(bit)
        bits[at] = word


@kernel
def weigh_terms(
    terms: Bits, helped: Bits, harmed: Bits, costs: Ints, scratch: Bits, if_dropped: Ints
) -> int:
    """The gain on the rows that pass every term; in `if_dropped`, on those that fail one alone."""
    pass_all, fail_one_at_most = scratch[0], scratch[1]
    for at in range(len(costs)):
        pass_all[at] = fail_one_at_most[at] = helped[at] | harmed[at]
    for term in terms:
        for at in range(len(costs)):
            fail_one_at_most[at] = fail_one_at_most[at] & term[at] | pass_all[at]
            pass_all[at] &= term[at]
    for index, term in enumerate(terms):
        gain = 0
        for at in range(len(costs)):
            gain += _net(fail_one_at_most[at] & ~term[at], helped[at], harmed[at]) * costs[at]
        if_dropped[index] = gain
    gain = 0
    for at in range(len(costs)):
        gain += _net(pass_all[at], helped[at], harmed[at]) * costs[at]
    return gain


@kernel
def step_behind(own: Bits, correct: Bits, other: Bits, other_correct: Bits, costs: Ints) -> int:
    """The gain when a rule moves behind another. The rows that both match leave `own`."""
    gain = 0
    for at in range(len(costs)):
        taken = own[at] & other[at]
        own[at] ^= taken
        gain += _net(taken, other_correct[at], correct[at]) * costs[at]
    return gain


@kernel
def histograms(
    bits: Bits, costs: Ints, codes: Codes, features: Codes, most_rows: int, totals: Histograms
) -> bool:
    """Add the rows' costs to each feature's bins. True if that was estimated from a sample."""
    rows = 0
    for at in range(len(bits)):
        rows += _count_ones(bits[at])
    stride = 1
    while rows > most_rows * stride and stride < WORD:
        stride *= 2
    comb = np.uint64(0)  # every `stride`th bit
    for bit in range(0, WORD, stride):
        comb |= _ONE << np.uint64(bit)

    for at in range(len(bits)):
        word, cost = bits[at], np.float32(costs[at])
        if cost < _NEVER_SKIPPED:
            word &= comb << np.uint64((at + rows) & (stride - 1))
            cost *= np.float32(stride)
        while word:
            bins = codes[np.uint64(at * WORD) + np.uint64(_count_ones(~word & (word - _ONE)))]
            word &= word - _ONE
            for index in range(len(features)):
                totals[index, bins[features[index]]] += cost
    return stride > 1
