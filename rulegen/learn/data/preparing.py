"""From a Dataset in memory to Samples. Bin once, then learn as often as you like."""

import sys
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from rulegen.errors import InputError
from rulegen.learn.data.levels import on_levels
from rulegen.learn.data.rows import ShardsInMemory
from rulegen.learn.data.sample import LOTS, Sample, class_factors, fixed_point, weighed
from rulegen.learn.data.shard import Layout, Shard, bin_rows, lay_out
from rulegen.model import Dataset, Ranked, Schema
from rulegen.numerics.hashing import draws
from rulegen.numerics.memory import release_freed_memory

_MANY_ROWS = 500_000


def prepare(dataset: Dataset, seed: int | None = None) -> Sample:
    """With no seed the rows are not hashed, which is quicker, but they cannot be put in folds."""
    return _sample(dataset, _columns(dataset), seed)


def prepare_pair(
    training: Dataset, validation: Dataset, seed: int | None = None
) -> tuple[Sample, Sample]:
    """Both on the same ranks. Validation rows of a class that training lacks are left out."""
    validation = of_known_classes(training.schema, validation)
    check_sizes(len(training), len(validation))
    ours, theirs = _columns(training), _columns(validation)
    for feature, (one, other) in enumerate(zip(ours, theirs, strict=True)):
        levels = np.union1d(one.levels, other.levels)
        ours[feature], theirs[feature] = on_levels(one, levels), on_levels(other, levels)
    return _sample(training, ours, seed), _sample(validation, theirs, None)


def class_weighted(dataset: Dataset, class_weight: str | Mapping[str, float] | None) -> Dataset:
    """With the weights that learning gives its rows."""
    if not class_weight:
        return dataset
    classes, labels = dataset.schema.classes, dataset.labels.ranks
    own = np.ones(len(dataset)) if dataset.weights is None else dataset.weights
    sizes = np.bincount(labels[own > 0], minlength=len(classes))
    return replace(dataset, weights=own * class_factors(classes, sizes, class_weight)[labels])


def of_known_classes(schema: Schema, dataset: Dataset) -> Dataset:
    classes = np.array(schema.classes, dtype=object)
    known = dataset.take(np.isin(dataset.labels.levels, classes)[dataset.labels.ranks])
    return replace(known, schema=schema, labels=on_levels(known.labels, classes))


def check_sizes(training: int, validation: int | None = None) -> None:
    if not training:
        raise InputError("There are no rows to learn from.")
    if validation == 0:
        raise InputError("No validation row has a class that the training rows have.")


def _columns(dataset: Dataset) -> list[Ranked]:
    return [separable(dataset.ranked(feature.name)) for feature in dataset.schema.features]


def separable(column: Ranked) -> Ranked:
    """No finite threshold parts -Infinity from the least double, so it counts as that."""
    if column.levels[:2].tolist() == [-np.inf, -sys.float_info.max]:
        return replace(column, ranks=np.maximum(column.ranks, 1))
    return column


def _sample(dataset: Dataset, columns: list[Ranked], seed: int | None) -> Sample:
    check_sizes(size := len(dataset))
    layout = lay_out(columns, len(dataset.schema.classes))
    shard = shard_of(dataset, columns, layout, seed)
    if dataset.weights is not None:
        shard = weighed(shard, fixed_point(dataset.weights, most_terms=size))
    levels = tuple(column.levels for column in columns)
    return Sample(
        dataset.schema, levels, layout, ShardsInMemory((shard,)), int(shard.weights.max())
    )


def shard_of(dataset: Dataset, columns: list[Ranked], layout: Layout, seed: int | None) -> Shard:
    """With every weight 1."""
    size = len(dataset)
    # Drawing takes much memory for a moment, so it goes before the bins exist.
    lots = (np.empty(0) if seed is None else draws(dataset, seed) % LOTS).astype(np.uint16)
    if size > _MANY_ROWS:
        release_freed_memory()  # reading and drawing leave about as much as the bins will need
    return Shard(
        layout,
        *bin_rows(layout, columns, size),
        labels=dataset.labels.ranks.astype(np.uint32),
        weights=np.ones(size, dtype=np.int64),
        lots=lots,
        members=np.arange(size, dtype=np.uint32),
        starts=np.array([0, size]),
    )
