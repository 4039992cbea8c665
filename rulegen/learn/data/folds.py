"""The folds of a cross-validation. They come from what rows hold, never from their order."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rulegen.errors import InputError
from rulegen.learn.data.holdout import shuffled_groups
from rulegen.model import Dataset, Ranked
from rulegen.model.condition import Mask
from rulegen.numerics.hashing import draws


class Fold(NamedTuple):
    training: Mask
    scored: Mask


def make_folds(
    dataset: Dataset,
    count: int,
    seed: int,
    groups: Ranked | None = None,
    times: Ranked | None = None,
) -> list[Fold]:
    """Stratified, or of whole groups, or in order of time. Fewer than `count`, if those run out."""
    if times is not None:
        return _in_time(times, count)
    if groups is not None:
        fold_of_row = _of_whole_groups(groups, count, seed)
    else:
        fold_of_row = _stratified(dataset, count, seed)
    return [Fold(fold_of_row != fold, fold_of_row == fold) for fold in np.unique(fold_of_row)]


def _stratified(dataset: Dataset, count: int, seed: int) -> np.ndarray:
    """Dealing rows in turn, class after class, spreads even a class with few rows evenly."""
    fold_of_row = np.empty(len(dataset), dtype=np.int64)
    order = np.lexsort((draws(dataset, seed), dataset.labels.ranks))
    fold_of_row[order] = np.arange(len(dataset)) % count
    return fold_of_row


def _of_whole_groups(groups: Ranked, count: int, seed: int) -> np.ndarray:
    """Each group, the largest first, joins the fold that has the fewest rows so far."""
    group_of_row, sizes = shuffled_groups(groups, seed)
    fold_of_group = np.empty(len(sizes), dtype=np.int64)
    filled = np.zeros(min(count, len(sizes)), dtype=np.int64)
    for group in np.argsort(-sizes, kind="stable"):
        fold_of_group[group] = emptiest = filled.argmin()
        filled[emptiest] += sizes[group]
    return fold_of_group[group_of_row]


def _in_time(times: Ranked, count: int) -> list[Fold]:
    """Each period is scored by a tree from all before it. Rows with no time only train."""
    dated = ~times.is_missing()
    instants = np.sort(times.ranks[dated])
    if len(np.unique(instants)) < 2:
        raise InputError("--split-time needs a column with at least two different times.")
    second = instants[instants.searchsorted(instants[0], side="right")]
    starts = instants[np.arange(1, count + 1) * len(instants) // (count + 1)]
    bounds = [*np.unique(np.maximum(starts, second)).tolist(), len(times.levels)]
    return [
        Fold(~dated | (times.ranks < start), (times.ranks >= start) & (times.ranks < stop))
        for start, stop in pairwise(bounds)
    ]
