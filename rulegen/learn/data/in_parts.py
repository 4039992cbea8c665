"""Holding out and preparing rows that lie in parts, with the same result as if they were whole.

Rows with equal features must share a part, since a row's draw depends on which copy it is.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulegen.learn.data.holdout import quotas
from rulegen.learn.data.levels import on_levels, spectra
from rulegen.learn.data.preparing import check_sizes, of_known_classes, separable, shard_of
from rulegen.learn.data.sample import Sample, fixed_point, weighed
from rulegen.learn.data.shard import Layout, Shard, lay_out
from rulegen.model import Dataset, Schema
from rulegen.model.condition import Mask
from rulegen.model.parts import Parts
from rulegen.numerics.hashing import Hashes, draws
from rulegen.numerics.kernel import Ints

_BUCKET_BITS = 12


class _Drawn(NamedTuple):
    labels: Ints
    draws: Hashes
    classes: int

    @classmethod
    def of(cls, seed: int, dataset: Dataset) -> _Drawn:
        labels = dataset.labels
        return cls(labels.ranks.astype(np.int64), draws(dataset, seed), len(labels.levels))

    @property
    def buckets(self) -> Ints:
        return (self.draws >> np.uint64(64 - _BUCKET_BITS)).astype(np.int64)

    def bucket_sizes(self) -> Ints:
        cells = self.labels << _BUCKET_BITS | self.buckets
        return np.bincount(cells, minlength=self.classes << _BUCKET_BITS).reshape(self.classes, -1)


def hold_out_rule(
    parts: Parts[Dataset], share: float, seed: int
) -> Callable[[Dataset], Mask] | None:
    """What marks, in any part, the rows that `hold_out` would; None if there are none.

    They are each class's least draws, so two passes find the first draw that stays in training.
    """
    drawn = parts.moved(partial(_Drawn.of, seed))
    sizes = drawn.total(_Drawn.bucket_sizes)
    wanted = quotas(sizes.sum(axis=1), share)
    if not wanted.any():
        return None
    is_all_held = sizes.cumsum(axis=1) <= wanted[:, None]
    border = drawn.total(partial(_in_bucket, is_all_held.sum(axis=1)), _joined)
    still_wanted = wanted - sizes.sum(axis=1, where=is_all_held)
    limits = [np.sort(own)[count] for own, count in zip(border, still_wanted, strict=True)]
    return partial(_under, np.array(limits), seed)


def _in_bucket(bucket: Ints, drawn: _Drawn) -> list[Hashes]:
    """By class: the draws in that class's bucket."""
    chosen = drawn.buckets == bucket[drawn.labels]
    labels, found = drawn.labels[chosen], drawn.draws[chosen]
    return [found[labels == label] for label in range(drawn.classes)]


def _joined(one: list[Hashes], other: list[Hashes]) -> list[Hashes]:
    return list(map(np.append, one, other))


def _under(limits: Hashes, seed: int, dataset: Dataset) -> Mask:
    held: Mask = draws(dataset, seed) < limits[dataset.labels.ranks]
    return held


class _Extent(NamedTuple):
    size: int
    heaviest: float | None

    @classmethod
    def of(cls, dataset: Dataset) -> _Extent:
        weights = dataset.weights
        return cls(len(dataset), None if weights is None else weights.max(initial=0))

    def add(self, other: _Extent) -> _Extent:
        return _Extent(self.size + other.size, max(self.heaviest or 0, other.heaviest or 0) or None)


def prepare_parts(
    schema: Schema, training: Parts[Dataset], validation: Parts[Dataset] | None, seed: int | None
) -> tuple[Sample, Sample | None]:
    """As `prepare` does or, with validation rows, `prepare_pair`."""
    tables = [training]
    if validation is not None:
        tables.append(validation.moved(partial(of_known_classes, schema)))
    extents = [table.total(_Extent.of, _Extent.add) for table in tables]
    check_sizes(*(extent.size for extent in extents))
    found = spectra(tables, [feature.name for feature in schema.features], extents[0].size)
    levels = tuple(spectrum.levels for spectrum in found)
    layout = lay_out([spectrum.in_miniature() for spectrum in found], len(schema.classes))
    samples = []
    for table, extent, own_seed in zip(tables, extents, (seed, None), strict=False):
        shards = table.moved(partial(_shard, levels, layout, extent, own_seed))
        heaviest = fixed_point(np.array([extent.heaviest]), extent.size) if extent.heaviest else 1
        samples.append(Sample(schema, levels, layout, shards, int(np.ceil(heaviest).max())))
    return samples[0], samples[1] if samples[1:] else None


def _shard(
    levels: tuple[NDArray[Any], ...],
    layout: Layout,
    extent: _Extent,
    seed: int | None,
    dataset: Dataset,
) -> Shard:
    columns = [
        separable(on_levels(dataset.ranked(feature.name), own))
        for feature, own in zip(dataset.schema.features, levels, strict=True)
    ]
    shard = shard_of(dataset, columns, layout, seed)
    if dataset.weights is None:
        return shard
    # The heaviest of all the parts' rows sets the scale.
    return weighed(
        shard, fixed_point(np.append(dataset.weights, extent.heaviest or 0), extent.size)[:-1]
    )
