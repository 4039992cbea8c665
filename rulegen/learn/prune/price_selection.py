"""Choosing the price of a condition: what validation loses against what the rules save."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rulegen.learn.array_tree import ArrayTree
from rulegen.learn.job import Job
from rulegen.learn.prune.alpha_selection import ValidatedTree
from rulegen.learn.prune.rule_cost import Penalty, TreeCosts
from rulegen.model.condition import Mask
from rulegen.numerics.kernel import Floats

LEAST_PRICE = 0.25  # in rows; any lower, and rules are written for single rows
_PRICE_STEP = 2**0.5
_CONDITIONS_PER_CLASS = 20
"""However few its rows, a class that can be learned is worth this many conditions."""
_ACCURACY_PER_HALVING = 0.0012
"""The accuracy that rules of half the size are worth."""
_SMALL_SIZE = 20
"""Added to every size, since a policy that is read at a glance gains little by halving."""
_MOST_ERRORS = 2
"""As a multiple of the fewest: where a table can be learned almost perfectly, it is."""


class PriceStep(NamedTuple):
    """The tree as it is pruned at one price."""

    penalty: Penalty
    kept: Mask
    leaves: int
    size: int
    error_rate: float
    """Of the folds' trees, each pruned at this price."""


def price_path(
    job: Job, tree: ArrayTree, folds: Sequence[ValidatedTree], learnable: Mask
) -> Iterator[PriceStep]:
    """At rising prices, until only the root is left or every class counts as rare."""
    costs, fold_costs = TreeCosts(job, tree), [TreeCosts(job, fold.tree) for fold in folds]
    unseen_weight = sum(int(fold.unseen.weights[0].sum()) for fold in folds)
    unpruned = sum(fold.error_weight(fold.tree.is_split) for fold in folds) / unseen_weight
    class_weights = np.maximum(tree.counts.weights[0], 1)
    price = LEAST_PRICE
    while True:
        least_cost = learnable * _CONDITIONS_PER_CLASS * price / class_weights
        penalty = Penalty(price, np.maximum(1 / tree.row_weight, least_cost), unpruned)
        kept = costs.kept(penalty)
        wrong = sum(
            map(ValidatedTree.error_weight, folds, (trial.kept(penalty) for trial in fold_costs))
        )
        leaves = tree.leaves(kept) & (tree.weight > 0)
        yield PriceStep(penalty, kept, int(leaves.sum()), costs.size(leaves), wrong / unseen_weight)
        price *= _PRICE_STEP
        if not kept[0] or price * _CONDITIONS_PER_CLASS > tree.counts.rows[0].sum():
            return


def size_costs(sizes: ArrayLike) -> Floats:
    """In the units of an error rate."""
    return np.asarray(_ACCURACY_PER_HALVING * np.log2(np.add(sizes, _SMALL_SIZE)))


def best_step(path: Sequence[PriceStep]) -> PriceStep:
    """Of equals the middle one, which is furthest from both noise and lost rules."""
    rates, sizes = np.array([(candidate.error_rate, candidate.size) for candidate in path]).T
    costs = rates + size_costs(sizes)
    costs[rates > _MOST_ERRORS * rates.min()] = np.inf
    equals = np.flatnonzero(costs == costs.min())
    return path[int(equals[len(equals) // 2])]
