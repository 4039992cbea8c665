"""One run of learning: its rows and options, and what every pruning method does with them."""

from __future__ import annotations

import heapq
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rulegen.errors import InputError
from rulegen.learn.array_tree import ArrayTree
from rulegen.learn.assembly import assemble
from rulegen.learn.data.sample import Sample
from rulegen.learn.data.stand_ins import stand_in_ranks
from rulegen.learn.grow.grower import grow
from rulegen.learn.grow.impurity import impurities
from rulegen.learn.grow.routing import Counts, Route
from rulegen.learn.grow.unknowns import completed
from rulegen.learn.options import CRITERIA, LearnOptions
from rulegen.model import Schema, Tree
from rulegen.model.values import Value
from rulegen.numerics.kernel import Floats, Ints

VALIDATION_FOLDS = 3
"""With no validation rows given, one of this many folds of the training rows serves."""


@dataclass(frozen=True, eq=False)
class Job:
    options: LearnOptions
    training: Sample
    validation: Sample | None
    default: int
    stand_ins: Ints
    size_of: Callable[[Tree], int] | None = None
    """How many conditions a tree's rules would have, for a method that weighs that."""

    @classmethod
    def of(
        cls,
        options: LearnOptions,
        training: Sample,
        validation: Sample | None = None,
        size_of: Callable[[Tree], int] | None = None,
    ) -> Job:
        schema = training.schema
        most_frequent = int(training.counts.rows.argmax())
        default = most_frequent if schema.benign is None else schema.classes.index(schema.benign)
        if options.class_weight:
            factors = training.class_factors(options.class_weight)
            training = training.weighted(factors)
            validation = None if validation is None else validation.weighted(factors)
        if not len(training):
            raise InputError("Every training row has weight zero: there is nothing to learn from.")
        return cls(
            options, training, validation, default, stand_in_ranks(training, default), size_of
        )

    @cached_property
    def schema(self) -> Schema:
        schema = self.training.schema
        features = tuple(
            replace(feature, stand_in=None if rank < 0 else _stand_in(levels.item(rank)))
            for feature, levels, rank in zip(
                schema.features, self.training.levels, self.stand_ins, strict=True
            )
        )
        return replace(schema, features=features, default=schema.classes[self.default])

    def grow(self, sample: Sample | None = None) -> ArrayTree:
        """An unpruned tree, within the options' limits, on all the training rows or on some."""
        sample = self.training if sample is None else sample
        tree = completed(grow(sample, self.options), sample, self.default, self.stand_ins)
        most = self.options.max_leaves
        return tree if most is None else best_first(tree, self.impurities(tree), most)

    def impurities(self, tree: ArrayTree) -> Floats:
        """Each node's impurity, times its share of all the weight."""
        entropy = CRITERIA[self.options.criterion_name].entropy
        shares: Floats = impurities(tree.counts.weights, entropy) / tree.weight[0]
        return shares

    def set_aside(self) -> tuple[Sample, Sample]:
        """Rows to grow on, and validation rows that growing does not see."""
        if self.validation is not None:
            return self.training, self.validation
        return self.folds(VALIDATION_FOLDS)[0]

    def folds(self, count: int) -> list[tuple[Sample, Sample]]:
        folds = self.training.folds(count)
        if len(folds) < 2:
            raise InputError("There are too few rows to set any aside: use --prune none.")
        return folds

    def tree(self, tree: ArrayTree) -> Tree:
        """With the counts of all the training rows, even if it was grown on only some."""
        if tree.counts.rows[0].sum() < len(self.training):
            tree = replace(tree, counts=arrivals(tree, self.training))
        return assemble(tree, self.schema, self.training.levels)


def arrivals(tree: ArrayTree, sample: Sample) -> Counts:
    """What reaches each node, of any rows on the same ranks."""
    return sample.rows.ask([Route(tree.splits)])[0]


def best_first(tree: ArrayTree, impurity: Floats, most_leaves: int) -> ArrayTree:
    """What growing gives if it always makes the split of most gain that still fits."""
    gain, first_child = tree.savings(impurity), tree.splits.first_children() + 1
    kept = np.zeros(len(tree), dtype=bool)
    room, waiting = most_leaves - 1, [(0.0, 0)]
    while waiting and room:
        _, node = heapq.heappop(waiting)
        if tree.is_split[node] and tree.extra_leaves[node] <= room:
            kept[node] = True
            room -= tree.extra_leaves[node]
            for child in range(first_child[node], first_child[node] + tree.splits.fanout[node]):
                heapq.heappush(waiting, (-gain[child], child))
    return tree.keeping(kept)


def _stand_in(typical: Value) -> Value:
    """A policy holds only finite numbers, so each rule then says where a missing value goes."""
    return None if typical in (math.inf, -math.inf) else typical
