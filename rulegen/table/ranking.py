"""Columns as ranks among their distinct values, built a chunk at a time."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rulegen.model import Ranked
from rulegen.model.dataset import rank_type
from rulegen.table.cells import as_text

_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)
_MOST_SLOT_BITS = 22


def rank_numbers(values: NDArray[np.float64]) -> Ranked:
    """As `Ranked.of_numbers`, but several times faster: a hash table stands in for an argsort."""
    distinct = np.unique(values)
    levels = distinct[~np.isnan(distinct)] + 0.0
    ranks = _positions(values, distinct + 0.0) if len(distinct) > 1 else np.zeros(len(values))
    return Ranked(levels, ranks.astype(rank_type(len(levels)), copy=False))


def _positions(values: NDArray[np.float64], distinct: NDArray[np.float64]) -> NDArray[Any]:
    slot_bits = min(len(distinct).bit_length() + 5, _MOST_SLOT_BITS)

    def slots(numbers: NDArray[np.float64]) -> NDArray[np.int64]:
        hashes = numbers.view(np.uint64) * _GOLDEN_RATIO
        hashes >>= np.uint64(64 - slot_bits)
        return hashes.view(np.int64)

    # A slot that is shared or unfilled (by -0.0, or another NaN) sends its values to a search.
    unknown = len(distinct)
    table = np.full(1 << slot_bits, unknown, dtype=rank_type(unknown))
    own_slots, positions = slots(distinct), np.arange(unknown)
    table[own_slots] = positions
    table[own_slots[table[own_slots] != positions]] = unknown
    table[slots(np.array([-0.0]))] = unknown
    found = table.take(slots(values))
    unsure = np.flatnonzero(
        (found == unknown) | np.isnan(values) if np.isnan(distinct[-1]) else found == unknown
    )
    found[unsure] = distinct.searchsorted(values[unsure])
    return found


class Dictionary:
    """Gives each distinct text a code that lasts from one chunk to the next."""

    def __init__(self) -> None:
        self._categories = pl.Categories.random()
        # Polars forgets the categories once no column uses them.
        self._anchor = pl.Series([""], dtype=pl.Categorical(self._categories))

    def encode(self, column: pl.Series) -> NDArray[np.unsignedinteger[Any]]:
        """A null has the code of the empty text, which is 0."""
        coded = as_text(column).cast(self._anchor.dtype).to_physical().fill_null(0)
        codes: NDArray[np.uint32] = coded.to_numpy()
        return codes

    def texts(self) -> pl.Series:
        return self._categories.to_series().fill_null("")


def rank_texts(column: pl.Series, meaning: Callable[[str], str | None]) -> Ranked:
    dictionary = Dictionary()
    codes = dictionary.encode(column)
    return recode(dictionary.texts().to_list(), codes, meaning)


def recode(
    texts: Sequence[str], codes: NDArray[Any], meaning: Callable[[str], str | None]
) -> Ranked:
    """Rank what the texts mean, given each row's position among them."""
    meanings = Ranked.of_categories([meaning(text) for text in texts])
    return Ranked(meanings.levels, meanings.ranks.take(codes))


def relabel(column: Ranked, meaning: Callable[[str], str | None]) -> Ranked:
    """Rank what a text column's levels mean; a missing cell counts as the empty text."""
    return recode([*column.levels, ""], column.ranks, meaning)


def stack(parts: Sequence[tuple[int, Ranked]], size: int) -> Ranked:
    """One column from parts, each given with its first row. Rows in no part are missing."""
    if len(parts) == 1 and len(parts[0][1].ranks) == size:
        return parts[0][1]
    levels = np.unique(np.concatenate([part.levels for _, part in parts] or [np.empty(0)]))
    ranks = np.full(size, len(levels), dtype=rank_type(len(levels)))
    for start, part in parts:
        new_ranks = np.append(levels.searchsorted(part.levels), len(levels)).astype(ranks.dtype)
        ranks[start : start + len(part.ranks)] = new_ranks.take(part.ranks)
    return Ranked(levels, ranks)


def level_counts(column: Ranked) -> NDArray[np.intp]:
    """The rows of each level; missing cells are not counted."""
    return np.bincount(column.ranks, minlength=len(column.levels) + 1)[:-1]


def without_unused_levels(column: Ranked) -> Ranked:
    used = np.append(level_counts(column) > 0, True)
    levels = column.levels[used[:-1]]
    new_ranks = (np.cumsum(used) - used).astype(rank_type(len(levels)))
    return Ranked(levels, new_ranks.take(column.ranks))
