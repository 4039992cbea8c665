"""A set of training rows with what is known about them, and its folds."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from rulegen.errors import InputError, suggestion
from rulegen.learn.data.shard import Layout, Shard, Shards
from rulegen.learn.grow.histograms import histograms
from rulegen.learn.grow.routing import Count, Counts
from rulegen.model import Schema
from rulegen.model.condition import Mask
from rulegen.model.parts import Question, Result
from rulegen.numerics.kernel import Floats, Ints

BUCKETS = 4096
_EXACT_BITS = 52  # a double holds whole numbers of 53 bits; one is left for rounding up


@dataclass(frozen=True, eq=False)
class Sample:
    schema: Schema
    levels: tuple[NDArray[Any], ...]
    """What each feature's ranks stand for. Levels that no row has change nothing."""
    layout: Layout
    rows: Shards
    """All at the root, or at one of several."""
    max_weight: int = 1
    """No row's fixed-point weight is more than this."""
    row_weight: float | None = None
    """The weight of one independent row, where rows are known to repeat each other."""
    # Not cached_property: before Python 3.12 it has one lock, which would make folds take turns.
    _known: dict[str, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def counts(self) -> Counts:
        """Of the root alone."""
        return self._once("counts", lambda: self.rows.ask([Count()])[0])

    @property
    def is_unweighted(self) -> bool:
        return np.array_equal(*self.counts)

    @property
    def histogram(self) -> Ints:
        return self._once(
            "histogram", lambda: histograms(self.rows, self.layout, [0], len(self))[0]
        )

    def _once(self, name: str, find: Callable[[], Result]) -> Result:
        if name not in self._known:
            self._known[name] = find()
        return cast(Result, self._known[name])

    def __len__(self) -> int:
        return int(self.counts.rows.sum())

    def independent_rows(self, counts: Counts) -> NDArray[Any]:
        """By node. Never under 2, so that what is charged for each stays finite."""
        rows = counts.rows if self.row_weight is None else counts.weights
        return np.asarray(np.maximum(rows.sum(axis=1) / (self.row_weight or 1), 2))

    def map(self, function: Callable[[Shard], Shard]) -> Sample:
        return replace(self, rows=self.rows.map(function))

    def folds(self, count: int) -> list[tuple[Sample, Sample]]:
        """For each stratified fold: the other rows, and its own. Fewer, if rows run out."""
        (sizes,) = self.rows.ask([_BucketSizes()])
        # Dealing the buckets in turn, class after class, spreads even a rare class evenly.
        fold_of_bucket = ((sizes > 0).cumsum().reshape(sizes.shape) - 1) % count
        return [
            (
                self.map(partial(_in_buckets, fold_of_bucket != k)),
                self.map(partial(_in_buckets, fold_of_bucket == k)),
            )
            for k in range(min(count, int(np.count_nonzero(sizes))))
        ]

    def class_factors(self, class_weight: str | Mapping[str, float]) -> Floats:
        return class_factors(self.schema.classes, self.counts.rows[0], class_weight)

    def weighted(self, factors: Floats) -> Sample:
        """With each class's weights multiplied by its factor."""
        factors = fixed_point(factors, int(self.counts.weights.sum()), factors.max())
        max_weight = math.ceil(self.max_weight * factors.max())
        return replace(self.map(partial(_reweighed, factors)), max_weight=max_weight)


def class_factors(
    classes: tuple[str, ...], sizes: Ints, class_weight: str | Mapping[str, float]
) -> Floats:
    if isinstance(class_weight, str):
        balanced: Floats = int(sizes.sum()) / len(classes) / np.maximum(sizes, 1)
        return balanced
    for name in class_weight:
        if name not in classes:
            problem = f"--class-weight names {name!r}, which is not a class."
            raise InputError(problem + suggestion(name, classes))
    return np.array([class_weight.get(name, 1) for name in classes], dtype=np.float64)


def fixed_point(weights: Floats, most_terms: int, max_weight: float) -> Floats:
    """Scaled by a power of two, as far up as lets a sum of that many of them stay exact."""
    room = _EXACT_BITS - most_terms.bit_length() - math.frexp(max_weight)[1]
    return np.ldexp(weights, room)


def weighed(shard: Shard, scaled_weights: Floats) -> Shard:
    """Rows that weigh nothing take no part."""
    weights = np.ceil(scaled_weights).astype(np.int64)
    return shard._replace(weights=weights).at_root(shard.members[weights[shard.members] > 0])


def _reweighed(factors: Floats, shard: Shard) -> Shard:
    return weighed(shard, shard.weights * factors[shard.labels])


class _BucketSizes(Question[Ints]):
    """Rows by class and bucket."""

    def answer(self, shard: Shard) -> Ints:
        sizes = np.bincount(_buckets_by_class(shard), minlength=shard.layout.class_count * BUCKETS)
        return sizes.reshape(-1, BUCKETS)


def _in_buckets(chosen: Mask, shard: Shard) -> Shard:
    return shard.at_root(shard.members.compress(chosen.take(_buckets_by_class(shard))))


def _buckets_by_class(shard: Shard) -> NDArray[np.integer[Any]]:
    return (shard.labels * BUCKETS + shard.buckets).take(shard.members)
