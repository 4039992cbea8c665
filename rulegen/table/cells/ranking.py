"""Columns as ranks among their distinct values, built a chunk at a time."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rulegen.model import Ranked
from rulegen.model.dataset import rank_type
from rulegen.table.cells.parsing import as_text

Meaning = Callable[[str], str | None]
"""The category or class that a cell's text stands for; None for missing."""

_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)
_SPARE_SLOT_BITS = 5
_MOST_SLOT_BITS = 22


def rank_numbers(values: NDArray[np.float64]) -> Ranked:
    """As `Ranked.of_numbers`, but several times faster: a hash table stands in for an argsort."""
    distinct = np.unique(values) + 0.0
    levels = distinct[~np.isnan(distinct)]
    if len(distinct) < 2:
        return Ranked(levels, np.zeros(len(values), dtype=np.uint8))
    return Ranked(levels, _positions(values, distinct).astype(rank_type(len(levels)), copy=False))


def _positions(values: NDArray[np.float64], distinct: NDArray[np.float64]) -> NDArray[Any]:
    """`distinct.searchsorted(values)`, searching only where the hash table cannot say."""
    slot_bits = min(len(distinct).bit_length() + _SPARE_SLOT_BITS, _MOST_SLOT_BITS)

    def slots(numbers: NDArray[np.float64]) -> NDArray[np.int64]:
        hashes = numbers.view(np.uint64) * _GOLDEN_RATIO
        hashes >>= np.uint64(64 - slot_bits)
        return hashes.view(np.int64)

    unsure = len(distinct)
    table = np.full(1 << slot_bits, unsure, dtype=rank_type(unsure))
    own_slots, positions = slots(distinct), np.arange(len(distinct))
    table[own_slots] = positions
    table[own_slots[table[own_slots] != positions]] = unsure
    # Zero and NaN each have more than one pattern of bits.
    table[slots(np.array([-0.0]))] = unsure
    found = table.take(slots(values))
    if np.isnan(distinct[-1]):
        np.putmask(found, np.isnan(values), len(distinct) - 1)
    rows = np.flatnonzero(found == unsure)
    found[rows] = distinct.searchsorted(values[rows])
    return found


def rank_texts(column: pl.Series, meaning: Meaning) -> Ranked:
    """Each distinct text is given its meaning once."""
    if isinstance(column.dtype, pl.Enum):
        texts = column.dtype.categories
    else:
        categories = pl.Categories.random()
        column = as_text(column).cast(pl.Categorical(categories))
        texts = categories.to_series()
    codes = column.to_physical().cast(pl.UInt32)
    codes = codes.fill_null(len(texts)) if codes.has_nulls() else codes
    return _rank_meanings([*(text or "" for text in texts), ""], codes.to_numpy(), meaning)


def relabel(column: Ranked, meaning: Meaning) -> Ranked:
    """Rank what a text column's levels mean; a missing cell counts as the empty text."""
    return _rank_meanings([*column.levels, ""], column.ranks, meaning)


def _rank_meanings(texts: Sequence[str], positions: NDArray[Any], meaning: Meaning) -> Ranked:
    meanings = Ranked.of_categories([meaning(text) for text in texts])
    return Ranked(meanings.levels, meanings.ranks.take(positions))


def stack(parts: Sequence[tuple[int, Ranked]], size: int) -> Ranked:
    """One column from parts, each given with its first row. Rows in no part are missing."""
    if len(parts) == 1 and len(parts[0][1].ranks) == size:
        return parts[0][1]
    levels = np.unique(np.concatenate([part.levels for _, part in parts] or [np.empty(0)]))
    ranks = np.full(size, len(levels), dtype=rank_type(len(levels)))
    for start, part in parts:
        rows = slice(start, start + len(part.ranks))
        if len(part.levels) == len(levels):
            ranks[rows] = part.ranks
        else:
            new_ranks = np.append(levels.searchsorted(part.levels), len(levels))
            ranks[rows] = new_ranks.astype(ranks.dtype).take(part.ranks)
    return Ranked(levels, ranks)


def without_unused_levels(column: Ranked) -> Ranked:
    used = np.append(column.level_counts() > 0, True)
    levels = column.levels[used[:-1]]
    new_ranks = (np.cumsum(used) - used).astype(rank_type(len(levels)))
    return Ranked(levels, new_ranks.take(column.ranks))
