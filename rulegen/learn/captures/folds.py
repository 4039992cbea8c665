"""Folds of whole captures. A class that only one has goes by its hosts, or by stretches of time."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from rulegen.learn.captures.census import Census
from rulegen.model import Dataset
from rulegen.model.condition import Mask
from rulegen.model.parts import Parts
from rulegen.numerics.hashing import Hashes, cell_hashes, draws
from rulegen.numerics.kernel import Floats, Ints

FOLDS = 5
_STRETCHES = 4 * FOLDS
_LARGEST_FOLD = 0.5
"""As a share of its class. Groups that would make a larger one are too few to learn from."""
_BY_HOST, _BY_TIME, _BY_ROW = _GROUPINGS = range(3)


@dataclass(frozen=True)
class CaptureFolds:
    count: int
    of_capture: Mapping[str, int]
    """Only for those with a class that another has too."""
    is_shared: Mask
    """By class, as are the others."""
    spans: Floats
    """The first and the last time."""
    groupings: Ints
    seed: int

    @classmethod
    def of(cls, census: Census, parts: Parts[Dataset], seed: int) -> CaptureFolds:
        is_shared = np.isin(np.arange(len(census.schema.classes)), census.shared_labels)
        captures = _in_dealing_order(census)
        count = min(len(captures), FOLDS) or FOLDS
        of_capture = {name: position % count for position, name in enumerate(captures)}
        spans = parts.total(_spans, _add_spans)
        groupings = np.full(len(is_shared), _BY_ROW)
        if not is_shared.all():
            sizes = parts.total(partial(_fold_sizes, count, spans, seed))
            most = max(_LARGEST_FOLD, 1.5 / count)
            is_even = sizes.max(axis=2) <= most * sizes.sum(axis=2)
            groupings = np.where(is_even.any(axis=0), is_even.argmax(axis=0), _BY_ROW)
        return cls(count, of_capture, is_shared, spans, groupings, seed)

    def captures_in(self, fold: int) -> list[str]:
        return [name for name, own in self.of_capture.items() if own == fold]

    def inside(self, fold: int, dataset: Dataset) -> Dataset:
        return dataset.take(self.groups(dataset) % self.count == fold)

    def outside(self, fold: int, dataset: Dataset) -> Dataset:
        return dataset.take(self.groups(dataset) % self.count != fold)

    def captures_inside(self, fold: int, dataset: Dataset) -> Dataset:
        """Without the classes that only one capture has, which are never left out whole."""
        return self.inside(fold, dataset.take(self.is_shared[dataset.labels.ranks]))

    def groups(self, dataset: Dataset) -> Hashes:
        """A number for each row, equal for rows that stay together. Its remainder is the fold."""
        assert dataset.origins is not None
        capture, labels = dataset.origins.capture, dataset.labels.ranks
        by_capture = [self.of_capture.get(name, 0) for name in capture.levels]
        groups: Hashes = np.array(by_capture, dtype=np.uint64)[capture.ranks]
        for grouping in np.unique(self.groupings[~self.is_shared]).tolist():
            own = (~self.is_shared & (self.groupings == grouping))[labels]
            groups[own] = _groups(grouping, self.spans, self.seed, dataset)[own]
        return groups


def _in_dealing_order(census: Census) -> list[str]:
    """Captures of the same classes lie together, so that dealing spreads each class evenly.

    What a capture holds settles its place, since its name changes with where it is kept.
    """
    shared = census.kinds.filter(pl.col("label").is_in(census.shared_labels))
    captures = shared.group_by("capture").agg(
        labels=pl.col("label").unique().sort(), rows=pl.sum("rows"), kinds=pl.len()
    )
    schema = census.schema
    default = schema.classes.index(schema.default)
    order = [pl.col("labels").list.contains(default), "labels", "rows", "kinds", "capture"]
    return captures.sort(order)["capture"].to_list()


def _spans(dataset: Dataset) -> Floats:
    spans = np.full((2, len(dataset.schema.classes)), np.nan)
    if dataset.origins and (time := dataset.origins.time):
        np.fmin.at(spans[0], dataset.labels.ranks, time.values)
        np.fmax.at(spans[1], dataset.labels.ranks, time.values)
    return spans


def _add_spans(one: Floats, other: Floats) -> Floats:
    return np.array([np.fmin(one[0], other[0]), np.fmax(one[1], other[1])])


def _groups(grouping: int, spans: Floats, seed: int, dataset: Dataset) -> Hashes:
    """A number for each row, equal for rows that belong together; all 0 without the column."""
    origins = dataset.origins
    if grouping == _BY_HOST and origins and origins.source:
        return cell_hashes(origins.source, f"host {seed}")
    if grouping == _BY_TIME and origins and origins.time:
        first, last = spans[:, dataset.labels.ranks]
        stretch = (origins.time.values - first) / np.maximum(last - first, 1) * _STRETCHES
        return np.asarray(np.nan_to_num(stretch).clip(0, _STRETCHES - 1), dtype=np.uint64)
    return draws(dataset, seed) if grouping == _BY_ROW else np.zeros(len(dataset), np.uint64)


def _fold_sizes(count: int, spans: Floats, seed: int, dataset: Dataset) -> Ints:
    """By grouping, class and fold."""
    sizes = np.zeros((_BY_ROW, len(dataset.schema.classes), count), dtype=np.int64)
    for grouping in range(_BY_ROW):
        folds = (_groups(grouping, spans, seed, dataset) % count).astype(np.int64)
        np.add.at(sizes[grouping], (dataset.labels.ranks, folds), 1)
    return sizes
