"""From the learner's inputs to binned samples. Bin once, then learn as often as you like."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulegen.errors import InputError
from rulegen.learn.data.levels import common_levels, on_levels
from rulegen.learn.data.sample import BUCKETS, Sample, class_factors, fixed_point, weighed
from rulegen.learn.data.shard import Layout, Shard, bin_rows, lay_out
from rulegen.learn.inputs import Inputs
from rulegen.model import Dataset, Ranked, Schema
from rulegen.numerics.hashing import draws
from rulegen.numerics.memory import release_freed_memory

_MANY_ROWS = 500_000


class _Extent(NamedTuple):
    size: int
    max_weight: float
    """0 if the rows have no weights."""

    @classmethod
    def of(cls, dataset: Dataset) -> _Extent:
        return cls(len(dataset), 0 if dataset.weights is None else dataset.weights.max(initial=0))

    def add(self, other: _Extent) -> _Extent:
        return _Extent(self.size + other.size, max(self.max_weight, other.max_weight))

    def scaled(self, weights: NDArray[Any]) -> NDArray[Any]:
        return fixed_point(weights, self.size, self.max_weight)


def prepare(inputs: Inputs, seed: int | None = None) -> tuple[Sample, Sample | None]:
    """The training rows and any validation rows, on the same ranks.

    With no seed the rows are not hashed, which is quicker, but they cannot be put in folds.
    """
    schema, tables = inputs.schema, [inputs.training]
    if inputs.validation is not None:
        tables.append(inputs.validation.map(partial(_of_known_classes, schema)))
    extents = [table.total(_Extent.of, _Extent.add) for table in tables]
    if not extents[0].size:
        raise InputError("There are no rows to learn from.")
    if not extents[-1].size:
        raise InputError("No validation row has a class that the training rows have.")
    columns = common_levels(tables, list(schema.by_name), extents[0].size)
    levels = tuple(column.levels for column in columns)
    layout = lay_out(columns, len(schema.classes))
    samples = []
    for table, extent, own_seed in zip(tables, extents, (seed, None), strict=False):
        buckets = None if own_seed is None else inputs.folds or partial(draws, seed=own_seed)
        shards = table.map(partial(_shard, levels, layout, extent, buckets))
        max_weight = int(np.ceil(extent.scaled(np.array(extent.max_weight)))) or 1
        samples.append(Sample(schema, levels, layout, shards, max_weight))
    return samples[0], samples[1] if samples[1:] else None


def class_weighted(dataset: Dataset, class_weight: str | Mapping[str, float] | None) -> Dataset:
    """With the weights that learning gives its rows."""
    if not class_weight:
        return dataset
    classes, labels = dataset.schema.classes, dataset.labels.ranks
    own = np.ones(len(dataset)) if dataset.weights is None else dataset.weights
    sizes = np.bincount(labels[own > 0], minlength=len(classes))
    return replace(dataset, weights=own * class_factors(classes, sizes, class_weight)[labels])


def _of_known_classes(schema: Schema, dataset: Dataset) -> Dataset:
    classes = np.array(schema.classes, dtype=object)
    known = dataset.take(np.isin(dataset.labels.levels, classes)[dataset.labels.ranks])
    return replace(known, schema=schema, labels=on_levels(known.labels, classes))


def _shard(
    levels: tuple[NDArray[Any], ...],
    layout: Layout,
    extent: _Extent,
    buckets_of: Callable[[Dataset], NDArray[Any]] | None,
    dataset: Dataset,
) -> Shard:
    size = len(dataset)
    # Drawing takes much memory for a moment, so it goes before the bins exist.
    buckets = (buckets_of(dataset) % BUCKETS if buckets_of else np.empty(0)).astype(np.uint16)
    if size > _MANY_ROWS:
        release_freed_memory()  # reading and drawing leave about as much as the bins will need
    columns = [
        _separable(on_levels(dataset.ranked(name), own))
        for name, own in zip(dataset.schema.by_name, levels, strict=True)
    ]
    shard = Shard(
        layout,
        *bin_rows(layout, columns, size),
        labels=dataset.labels.ranks.astype(np.uint32),
        weights=np.ones(size, dtype=np.int64),
        buckets=buckets,
        members=np.arange(size, dtype=np.uint32),
        starts=np.array([0, size]),
    )
    return shard if dataset.weights is None else weighed(shard, extent.scaled(dataset.weights))


def _separable(column: Ranked) -> Ranked:
    """No finite threshold parts -Infinity from the least double, so it counts as that."""
    if column.levels[:2].tolist() == [-np.inf, -sys.float_info.max]:
        return replace(column, ranks=np.maximum(column.ranks, 1))
    return column
