"""Pseudo-random numbers made from a row's content, so that the rows' order never matters."""

from functools import lru_cache
from hashlib import blake2b
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulegen.model import Dataset, Origins, Ranked
from rulegen.model.values import name_key

Hashes = NDArray[np.uint64]


def row_hashes(dataset: Dataset) -> Hashes:
    """A hash of each row's feature values. Equal rows of different files get equal hashes."""
    total = np.zeros(len(dataset), dtype=np.uint64)
    for feature in dataset.schema.features:
        total += cell_hashes(dataset.ranked(feature.name), feature.name)
    return total


def cell_hashes(column: Ranked, salt: str) -> Hashes:
    if len(column.ranks) < len(column.levels):  # text takes long to hash
        used, ranks = np.unique(column.ranks, return_inverse=True)
        column = Ranked(column.levels[used[used < len(column.levels)]], ranks.astype(np.uint32))
    if column.levels.dtype == object:
        levels = np.array([_of_text(level) for level in column.levels], dtype=np.uint64)
    else:
        levels = _of_numbers(column.levels)
    with_missing = np.append(levels, np.uint64(2**64 - 1))
    return _mixed(with_missing ^ np.uint64(_of_text(name_key(salt)))).take(column.ranks)


def draws(dataset: Dataset, seed: int) -> Hashes:
    """A uniform draw for each row, from the seed, its content, and which copy of that it is."""
    content = row_hashes(dataset) + cell_hashes(dataset.labels, f"label {seed}")
    if dataset.weights is not None:
        content += _mixed(_of_numbers(dataset.weights))
    order = content.argsort()
    ordered = content[order]
    copy = _positions_in_runs(ordered)
    seen = dataset.origins
    if seen and (len(seen.capture.levels) > 1 or seen.time or seen.source or seen.destination):
        # Copies are numbered by where and when they were seen, so their order never matters.
        is_repeated = (copy > 0) | (np.roll(copy, -1) > 0)
        rows = order[is_repeated]
        order[is_repeated] = rows[np.lexsort((_origin_hashes(seen.take(rows)), content[rows]))]
    drawn = np.empty_like(content)
    drawn[order] = _mixed(_mixed(ordered) + copy.astype(np.uint64))
    return drawn


def _origin_hashes(seen: Origins) -> Hashes:
    total = cell_hashes(seen.capture, "capture")
    for name, host in (("source", seen.source), ("destination", seen.destination)):
        total += cell_hashes(host, name) if host else np.uint64(0)
    return total + _mixed(_of_numbers(np.nan_to_num(seen.time.values))) if seen.time else total


def are_among(hashes: Hashes, known: Hashes) -> NDArray[np.bool_]:
    """As `np.isin`, which takes ten times as long on millions of hashes."""
    order, found = hashes.argsort(), np.empty(len(hashes), dtype=bool)
    ordered, known = hashes[order], np.sort(known)
    found[order] = known.searchsorted(ordered) < known.searchsorted(ordered, side="right")
    return found


def _positions_in_runs(ordered: NDArray[Any]) -> NDArray[np.intp]:
    """For each item of a sorted array, how many equal items come before it."""
    positions = np.arange(len(ordered))
    run_starts = np.where(ordered != np.roll(ordered, 1), positions, 0)
    return positions - np.maximum.accumulate(run_starts)


@lru_cache(maxsize=1 << 14)
def _of_text(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest())


def _of_numbers(numbers: NDArray[np.float64]) -> Hashes:
    return _mixed((numbers + 0.0).view(np.uint64))


def _mixed(bits: Hashes) -> Hashes:
    """SplitMix64's finaliser: each bit of the input reaches every bit of the output."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))
