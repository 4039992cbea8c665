"""Which rows are kept from learning, to score it."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulegen.errors import InputError
from rulegen.model import Dataset, Ranked
from rulegen.model.condition import Mask
from rulegen.model.parts import Parts
from rulegen.numerics.hashing import Hashes, cell_hashes, draws

Ints = NDArray[np.int64]

_BUCKET_BITS = 10


class Split(NamedTuple):
    """A held-out row is in the same part as the training rows with equal features."""

    training: Dataset
    held_out: Dataset | None = None


def hold_out(
    parts: Parts[Split],
    share: float,
    seed: int,
    groups: Ranked | None = None,
    times: Ranked | None = None,
) -> Parts[Split]:
    """About `share` of the rows: of each class or, for one part, whole groups or the latest."""
    if not share:
        return parts
    if groups is not None:
        return parts.map(partial(_holding_out, _whole_groups(groups, share, seed)))
    if times is not None:
        return parts.map(partial(_holding_out, _latest(times, share)))
    # Each class's least draws are held out, so two passes find the first that stays in training.
    drawn = parts.map(partial(_Drawn.of, seed))
    sizes = drawn.total(_Drawn.bucket_sizes)
    # Rounding the running total keeps the overall share right when classes are many and small.
    wanted = np.diff(np.floor(sizes.sum(axis=1).cumsum() * share + 0.5), prepend=0).astype(int)
    wanted = np.minimum(wanted, sizes.sum(axis=1) - 1)
    if not wanted.any():
        return parts
    is_all_held = sizes.cumsum(axis=1) <= wanted[:, None]
    border = drawn.total(partial(_Drawn.in_buckets, buckets=is_all_held.sum(axis=1)), _joined)
    still_wanted = wanted - sizes.sum(axis=1, where=is_all_held)
    limits = [np.sort(own)[count] for own, count in zip(border, still_wanted, strict=True)]
    return drawn.map(partial(_Drawn.split_at, limits=np.array(limits)))


def _holding_out(held: Mask, rows: Split | _Drawn) -> Split:
    return Split(rows.training.take(~held), rows.training.take(held))


class _Drawn(NamedTuple):
    training: Dataset
    draws: Hashes

    @classmethod
    def of(cls, seed: int, rows: Split) -> _Drawn:
        return cls(rows.training, draws(rows.training, seed))

    def buckets(self) -> Ints:
        return (self.draws >> np.uint64(64 - _BUCKET_BITS)).astype(np.int64)

    def bucket_sizes(self) -> Ints:
        """By class and bucket."""
        labels = self.training.labels
        cells = labels.ranks.astype(np.int64) << _BUCKET_BITS | self.buckets()
        sizes = np.bincount(cells, minlength=len(labels.levels) << _BUCKET_BITS)
        return sizes.reshape(len(labels.levels), -1)

    def in_buckets(self, buckets: Ints) -> list[Hashes]:
        """By class: the draws in that class's bucket."""
        chosen = self.buckets() == buckets[self.training.labels.ranks]
        labels, found = self.training.labels.ranks[chosen], self.draws[chosen]
        return [found[labels == label] for label in range(len(buckets))]

    def split_at(self, limits: Hashes) -> Split:
        return _holding_out(self.draws < limits[self.training.labels.ranks], self)


def _joined(one: list[Hashes], other: list[Hashes]) -> list[Hashes]:
    return list(map(np.append, one, other))


def shuffled_groups(groups: Ranked, seed: int) -> tuple[Ints, Ints]:
    """Each row's group and each group's size, with the groups numbered in a random order."""
    hashes = cell_hashes(groups, f"group {seed}")
    _, group_of_row, sizes = np.unique(hashes, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        raise InputError("--split-by needs a column with at least two different values.")
    return group_of_row, sizes


def _whole_groups(groups: Ranked, share: float, seed: int) -> Mask:
    """In random order, take each group that brings the held-out share nearer to the one asked."""
    group_of_row, sizes = shuffled_groups(groups, seed)
    held = np.zeros(len(sizes), dtype=bool)
    wanted = share * len(group_of_row)
    for group, size in enumerate(sizes.tolist()):
        if size < 2 * wanted:
            held[group] = True
            wanted -= size
    if held.all() or not held.any():
        held[sizes.argmin()] ^= True
    return held[group_of_row]


def _latest(times: Ranked, share: float) -> Mask:
    """Rows of one instant stay together, and rows with no time stay in training."""
    dated = ~times.is_missing()
    instants, sizes = np.unique(times.ranks[dated], return_counts=True)
    if len(instants) < 2:
        raise InputError("--split-time needs a column with at least two different times.")
    later_rows = sizes.sum() - sizes.cumsum()[:-1]
    last_in_training = instants[np.abs(later_rows - share * len(dated)).argmin()]
    held: Mask = dated & (times.ranks > last_in_training)
    return held
