"""Pseudo-random numbers made from a row's content, so that the rows' order never matters."""

from hashlib import blake2b
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulegen.model import Dataset, Ranked

Hashes = NDArray[np.uint64]


def row_hashes(dataset: Dataset) -> Hashes:
    """A hash of each row's feature values. Equal rows of different files get equal hashes."""
    total = np.zeros(len(dataset), dtype=np.uint64)
    for feature in dataset.schema.features:
        total += cell_hashes(dataset.ranked(feature.name), feature.name)
    return total


def cell_hashes(column: Ranked, salt: str) -> Hashes:
    if column.levels.dtype == object:
        levels = np.array([_of_text(level) for level in column.levels], dtype=np.uint64)
    else:
        levels = _of_numbers(column.levels)
    with_missing = np.append(levels, np.uint64(2**64 - 1))
    return _mixed(with_missing ^ np.uint64(_of_text(salt))).take(column.ranks)


def draws(dataset: Dataset, seed: int) -> Hashes:
    """A uniform draw for each row, from the seed, its content, and which copy of that it is."""
    content = row_hashes(dataset) + cell_hashes(dataset.labels, f"label {seed}")
    if dataset.weights is not None:
        content += _mixed(_of_numbers(dataset.weights))
    order = content.argsort()
    ordered = content[order]
    drawn = np.empty_like(content)
    drawn[order] = _mixed(_mixed(ordered) + _positions_in_runs(ordered).astype(np.uint64))
    return drawn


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


def _of_text(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest())


def _of_numbers(numbers: NDArray[np.float64]) -> Hashes:
    return _mixed((numbers + 0.0).view(np.uint64))


def _mixed(bits: Hashes) -> Hashes:
    """SplitMix64's finaliser: each bit of the input reaches every bit of the output."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))
