"""Choosing the price of a condition: what validation loses against what the rules save."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rulegen.learn.array_tree import Grown
from rulegen.learn.job import Job
from rulegen.learn.prune.alpha_selection import Judged
from rulegen.learn.refine.pricing import Prunable, Tariff
from rulegen.model.condition import Mask

_LEAST_PRICE = 0.25  # in rows; any lower, and rules are written for single rows
_PRICE_STEP = 2**0.5
_CLASS_WORTH = 20
"""However few its rows, a class that can be learned is worth this many conditions."""
_HALVING_WORTH = 0.0012
"""The accuracy that rules of half the size are worth."""
_SMALL_SIZE = 20
"""Added to every size, since a policy that is read at a glance gains little by halving."""
_MOST_ERRORS = 2
"""As a multiple of the fewest: where a table can be learned almost perfectly, it is."""


class Offer(NamedTuple):
    """The tree as it is pruned at one price."""

    tariff: Tariff
    kept: Mask
    leaves: int
    size: int
    error_rate: float
    """Of the judges, each pruned at this price."""


def offers(job: Job, grown: Grown, judges: Sequence[Judged], learnable: Mask) -> Iterator[Offer]:
    """At rising prices, until only the root is left or every class counts as rare."""
    tree, trials = Prunable(job, grown), [Prunable(job, judge.grown) for judge in judges]
    unseen_weight = sum(int(judge.unseen.weights[0].sum()) for judge in judges)
    unpruned = sum(judge.error_weight(judge.grown.is_split) for judge in judges) / unseen_weight
    class_weights = np.maximum(grown.counts.weights[0], 1)
    price = _LEAST_PRICE
    while True:
        least_worth = learnable * _CLASS_WORTH * price / class_weights
        tariff = Tariff(price, np.maximum(1 / grown.row_weight, least_worth), unpruned)
        kept = tree.kept(tariff)
        wrong = sum(map(Judged.error_weight, judges, (trial.kept(tariff) for trial in trials)))
        leaves = grown.leaves(kept) & (grown.weight > 0)
        yield Offer(tariff, kept, int(leaves.sum()), tree.size(leaves), wrong / unseen_weight)
        price *= _PRICE_STEP
        if not kept[0] or price * _CLASS_WORTH > grown.counts.rows[0].sum():
            return


def best_offer(offered: Sequence[Offer]) -> Offer:
    """Of equals the middle one, which is furthest from both noise and lost rules."""
    rates, sizes = np.array([(offer.error_rate, offer.size) for offer in offered]).T
    costs = rates + _HALVING_WORTH * np.log2(sizes + _SMALL_SIZE)
    costs[rates > _MOST_ERRORS * rates.min()] = np.inf
    equals = np.flatnonzero(costs == costs.min())
    return offered[int(equals[len(equals) // 2])]
