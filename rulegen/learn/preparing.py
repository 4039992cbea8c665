"""From a Dataset in memory to Samples. Bin once, then learn as often as you like."""

import sys
from dataclasses import replace

import numpy as np

from rulegen.errors import InputError
from rulegen.learn.rows import RowsInMemory
from rulegen.learn.sample import LOTS, Sample, fixed_point, weighed
from rulegen.learn.shard import Shard, bin_rows, lay_out
from rulegen.model import Dataset, Ranked
from rulegen.model.dataset import rank_type
from rulegen.numerics.hashing import draws


def prepare(dataset: Dataset, seed: int | None = None) -> Sample:
    """With no seed the rows are not hashed, which is quicker, but they cannot be put in folds."""
    return _sample(dataset, _columns(dataset), seed)


def prepare_pair(
    training: Dataset, validation: Dataset, seed: int | None = None
) -> tuple[Sample, Sample]:
    """Both on the same ranks. Validation rows of a class that training lacks are left out."""
    classes = training.labels.levels
    validation = validation.take(
        np.isin(validation.labels.levels, classes)[validation.labels.ranks]
    )
    if not len(validation):
        raise InputError("No validation row has a class that the training rows have.")
    validation = replace(
        validation, schema=training.schema, labels=_on_levels(validation.labels, classes)
    )
    ours, theirs = _columns(training), _columns(validation)
    for feature, (one, other) in enumerate(zip(ours, theirs, strict=True)):
        levels = np.union1d(one.levels, other.levels)
        ours[feature], theirs[feature] = _on_levels(one, levels), _on_levels(other, levels)
    return _sample(training, ours, seed), _sample(validation, theirs, None)


def _columns(dataset: Dataset) -> list[Ranked]:
    return [_separable(dataset.ranked(feature.name)) for feature in dataset.schema.features]


def _separable(column: Ranked) -> Ranked:
    """No finite threshold parts -Infinity from the least double, so it counts as that."""
    if column.levels[:2].tolist() == [-np.inf, -sys.float_info.max]:
        return replace(column, ranks=np.maximum(column.ranks, 1))
    return column


def _on_levels(column: Ranked, levels: np.ndarray) -> Ranked:
    new_ranks = np.append(levels.searchsorted(column.levels), len(levels))
    return Ranked(levels, new_ranks.astype(rank_type(len(levels))).take(column.ranks))


def _sample(dataset: Dataset, columns: list[Ranked], seed: int | None) -> Sample:
    size = len(dataset)
    if not size:
        raise InputError("There are no rows to learn from.")
    layout = lay_out(columns, len(dataset.schema.classes))
    shard = Shard(
        layout,
        *bin_rows(layout, columns, size),
        labels=dataset.labels.ranks.astype(np.uint32),
        weights=np.ones(size, dtype=np.int64),
        lots=(np.empty(0) if seed is None else draws(dataset, seed) % LOTS).astype(np.uint16),
        members=np.arange(size, dtype=np.uint32),
        starts=np.array([0, size]),
    )
    if dataset.weights is not None:
        shard = weighed(shard, fixed_point(dataset.weights, most_terms=size))
    levels = tuple(column.levels for column in columns)
    return Sample(dataset.schema, levels, layout, RowsInMemory((shard,)), int(shard.weights.max()))
