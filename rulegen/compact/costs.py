"""The rows that the search is scored on, and what a wrong verdict costs on each.

A cost of 1 is one ordinary training row. Equal rows are merged, and come out in an order that
depends only on what they hold.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulegen.model import Dataset, RuleSet
from rulegen.numerics.hashing import cell_hashes, row_hashes
from rulegen.numerics.kernel import Floats, Ints

_LIGHTEST = 2.0**-8
_HEAVIEST = 2.0**20

_MOST_ROWS = 250_000
_MOST_CELLS = 25_000_000
_ROWS_OF_EACH_CLASS = 500
_THINNING_ROUNDS = 8

_CLASS_BONUS = 24
_MOST_BONUS_PER_ROW = 4
_AGREEMENT_PRIOR = 5


def costed_rows(dataset: Dataset, start: RuleSet) -> Dataset:
    """The distinct rows, or a sample if there are very many, with their costs as weights."""
    features = row_hashes(dataset)
    content = features + cell_hashes(dataset.labels, "label")
    content, rows, copy_of = np.unique(content, return_index=True, return_inverse=True)
    costs = np.bincount(copy_of, _relative_weights(dataset)).astype(np.float64)
    rows, content, costs = rows[costs > 0], content[costs > 0], costs[costs > 0]
    labels = dataset.labels.ranks[rows].astype(np.int64)

    # Where equal rows, or the rows of one rule, disagree, which label leads is partly chance.
    costs *= _agreement(features[rows], labels, costs) ** 2
    costs *= _agreement(start.decide(dataset.rows)[rows], labels, costs)
    most_rows = min(_MOST_ROWS, _MOST_CELLS // len(dataset.schema.features))
    costs /= _thinning(costs, most_rows)
    costs *= _rarity(labels, costs)

    chance = np.ones(len(rows))
    if len(rows) > most_rows:
        chance = np.maximum(costs, _ROWS_OF_EACH_CLASS / np.bincount(labels)[labels]).clip(max=1)
    drawn = content / 2.0**64 <= chance
    kept = dataset.take(rows[drawn])
    return Dataset(kept.schema, kept.rows, kept.labels, (costs / chance)[drawn])


def _relative_weights(dataset: Dataset) -> Floats | None:
    """Whatever their unit, the median is 1. They are rounded so that any order sums alike."""
    weights = dataset.weights
    if weights is None:
        return None
    relative = (weights / np.median(weights[weights > 0])).clip(max=_HEAVIEST)
    rounded: Floats = np.ceil(relative / _LIGHTEST) * _LIGHTEST
    return rounded


def _agreement(groups: NDArray[Any], labels: Ints, costs: Floats) -> Floats:
    """For each row, the share of its group that has the group's commonest label."""
    _, group = np.unique(groups, return_inverse=True)
    _, pair = np.unique(group * (labels.max() + 1) + labels, return_inverse=True)
    total = np.bincount(group, costs)
    commonest = np.zeros(len(total))
    np.maximum.at(commonest, group, np.bincount(pair, costs)[pair])
    share: Floats = (commonest + _AGREEMENT_PRIOR) / (total + _AGREEMENT_PRIOR)
    return share[group]


def _thinning(costs: Floats, most_rows: int) -> float:
    """How much cost a sampled row must stand for, to leave about `most_rows` of them."""
    thinning = 1.0
    for _ in range(_THINNING_ROUNDS):
        thinning *= max(1.0, float((costs / thinning).clip(max=1).sum()) / most_rows)
    return thinning


def _rarity(labels: Ints, costs: Floats) -> Floats:
    """Each class shares a bonus among its rows, so that even a very rare one pays for a rule."""
    total, rows = np.bincount(labels, costs)[labels], np.bincount(labels)[labels]
    bonus = np.minimum(_CLASS_BONUS, _MOST_BONUS_PER_ROW * np.maximum(total, rows))
    factors: Floats = 1 + bonus / total
    return factors
