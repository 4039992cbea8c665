"""Which rows are kept from learning, to score it."""

import numpy as np
from numpy.typing import NDArray

from rulegen.errors import InputError
from rulegen.model import Dataset, Ranked
from rulegen.model.condition import Mask
from rulegen.numerics.hashing import cell_hashes, draws, positions_in_runs


def hold_out(
    dataset: Dataset,
    share: float,
    seed: int,
    groups: Ranked | None = None,
    times: Ranked | None = None,
) -> Mask:
    """True for about `share` of the rows: of each class, or whole groups, or the latest."""
    if not 0 <= share < 1:
        raise InputError(f"--test-size must be at least 0 and under 1, not {share}.")
    if groups is not None and times is not None:
        raise InputError("--split-by and --split-time each choose the held-out rows: give one.")
    if share == 0:
        return np.zeros(len(dataset), dtype=bool)
    if groups is not None:
        return _whole_groups(groups, share, seed)
    if times is not None:
        return _latest(times, share)
    return _of_each_class(dataset, share, seed)


def quotas(sizes: NDArray[np.int64], share: float) -> NDArray[np.int64]:
    """How many rows to hold out of classes of these sizes."""
    # Rounding the running total keeps the overall share right when classes are many and small.
    wanted = np.diff(np.floor(sizes.cumsum() * share + 0.5), prepend=0)
    return np.array(np.minimum(wanted, sizes - 1), dtype=np.int64)


def _of_each_class(dataset: Dataset, share: float, seed: int) -> Mask:
    labels = dataset.labels.ranks
    order = draws(dataset, seed).argsort()
    order = order[labels[order].argsort(kind="stable")]
    held = np.empty(len(dataset), dtype=bool)
    held[order] = (
        positions_in_runs(labels[order]) < quotas(np.bincount(labels), share)[labels[order]]
    )
    return held


def shuffled_groups(groups: Ranked, seed: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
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
