"""Splits that have moved meet other rows, so where unknown values go is decided again."""

from dataclasses import replace

import numpy as np

from rulegen.learn.array_tree import ArrayTree
from rulegen.learn.data.sample import Sample
from rulegen.learn.grow.routing import UNKNOWN, Listed, Splits
from rulegen.learn.grow.unknowns import made_total
from rulegen.learn.grow.value_counts import CountValues, Intervals, ValueCounts
from rulegen.learn.job import Job
from rulegen.learn.refine.grouping import at_each_level
from rulegen.numerics.kernel import Ints


def with_unknowns_rerouted(job: Job, tree: ArrayTree) -> ArrayTree:
    """No training row changes its way."""
    taught = at_each_level(job, tree, _seen_values_only)
    layout, weights = job.training.layout, tree.counts.weights
    splits = made_total(Splits.joined(taught), weights, layout, job.default, job.stand_ins)
    return replace(tree, splits=splits)


def _seen_values_only(splits: Splits, sample: Sample) -> Splits:
    """With a branch only for the values that each node's rows have, as if it had grown there."""
    layout, nodes = sample.layout, np.flatnonzero(splits.fanout)
    feature = splits.feature[nodes]
    # Of a number, all that matters is whether any is missing.
    high = np.where(layout.is_category[feature], layout.missing_rank[feature] - 1, -1)
    (tallies,) = sample.rows.ask(
        [CountValues[ValueCounts](Intervals.unbroken(nodes, feature, nodes * 0, high))]
    )
    met = np.column_stack([nodes.repeat(np.diff(tallies.starts)), tallies.rank])
    node, rank = np.ascontiguousarray(np.unique(met, axis=0).T)

    is_missing = rank == layout.missing_rank[splits.feature[node]]
    unknown = np.full(len(splits.fanout), UNKNOWN)
    missing = unknown.copy()
    missing[node[is_missing]] = splits.missing[node[is_missing]]
    is_category = ~is_missing & layout.is_category[splits.feature[node]]
    listed = _listed(splits, node[is_category], rank[is_category])
    return splits._replace(missing=missing, unseen=unknown, listed=listed)


def _listed(splits: Splits, node: Ints, rank: Ints) -> Listed:
    old = splits.listed
    branch = splits.unseen[node]
    _, here, there = np.intersect1d(node << 32 | rank, old.node << 32 | old.rank, True, True)
    branch[here] = old.branch[there]
    return Listed(node, rank, branch)
