"""Making a tree total: where values go that its training rows did not have."""

import numpy as np

from rulegen.learn.array_tree import ArrayTree, majority
from rulegen.learn.data.sample import Sample
from rulegen.learn.data.shard import Layout
from rulegen.learn.grow.grower import PartialTree
from rulegen.learn.grow.routing import UNKNOWN, Splits
from rulegen.numerics.kernel import Floats, Ints
from rulegen.numerics.threshold import threshold_between


def completed(growth: PartialTree, sample: Sample, default: int, stand_ins: Ints) -> ArrayTree:
    """Give every split its threshold and a way for every value, and every node its verdict."""
    threshold, cut = _thresholds(growth, sample)
    weights = growth.counts.weights
    splits = made_total(growth.splits._replace(cut=cut), weights, sample.layout, default, stand_ins)
    tree = ArrayTree(splits, threshold, growth.counts, majority(weights, default))
    empty = tree.weight == 0
    tree.verdict[empty] = tree.verdict[tree.parent[empty]]
    return tree


def made_total(
    splits: Splits, weights: Ints, layout: Layout, default: int, stand_ins: Ints
) -> Splits:
    """With a branch in place of each UNKNOWN."""
    splits = splits._replace(unseen=_quiet_branches(splits, weights, default))
    return splits._replace(missing=_missing_branches(splits, layout, stand_ins))


def _thresholds(growth: PartialTree, sample: Sample) -> tuple[Floats, Ints]:
    """Each split's threshold, and the last rank that is not above it."""
    splits = growth.splits
    threshold, cut = np.full(len(splits.cut), np.inf), splits.cut.copy()
    for feature in np.unique(splits.feature[splits.fanout > 0]):
        if sample.layout.is_category[feature]:
            continue
        levels, nodes = sample.levels[feature], np.flatnonzero(splits.feature == feature)
        between = nodes[growth.above[nodes] < len(levels)]
        lows, highs = levels[cut[between]].tolist(), levels[growth.above[between]].tolist()
        threshold[between] = list(map(threshold_between, lows, highs))
        cut[nodes] = levels.searchsorted(threshold[nodes], side="right") - 1
    return threshold, cut


def _quiet_branches(splits: Splits, weights: Ints, default: int) -> Ints:
    """Of two branches, the one with the larger share of the default class; then the heavier."""
    nodes = np.flatnonzero((splits.fanout > 0) & (splits.unseen == UNKNOWN))
    children = splits.first_children()[nodes] + splits.root_count() + np.array([[0], [1]])
    weight = weights.sum(axis=1)[children]
    share = weights[children, default] / np.maximum(weight, 1)
    branches = splits.unseen.copy()
    branches[nodes] = np.where(share[0] == share[1], weight[1] > weight[0], share[1] > share[0])
    return branches


def _missing_branches(splits: Splits, layout: Layout, stand_ins: Ints) -> Ints:
    """As the node's own rows showed; else with the stand-in; else like an unseen category."""
    nodes = np.flatnonzero(splits.fanout)
    stand_in = np.full(len(splits.fanout), UNKNOWN)
    stand_in[nodes] = stand_ins[splits.feature[nodes]]
    branches = splits.unseen.copy()
    numbers = nodes[~layout.is_category[splits.feature[nodes]] & (stand_in[nodes] != UNKNOWN)]
    branches[numbers] = stand_in[numbers] > splits.cut[numbers]
    is_stand_in = splits.listed.rank == stand_in[splits.listed.node]
    branches[splits.listed.node[is_stand_in]] = splits.listed.branch[is_stand_in]
    return np.where(splits.missing == UNKNOWN, branches, splits.missing)
