"""A false-positive budget: the tree that finds the most attacks and can show that it fits.

One tree is relabelled and pruned at many prices of a false alert and of a leaf. Cross-validation
lines the results up, the quietest first, and they are then tested in that order on rows that were
set aside, until one fails. Testing in an order fixed beforehand keeps the 95% for whichever is
taken; picking the best of them all on those rows would favour the lucky.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rulegen.errors import InputError
from rulegen.learn.array_tree import ArrayTree, majority
from rulegen.learn.data.sample import Sample
from rulegen.learn.job import VALIDATION_FOLDS, Job, arrivals
from rulegen.learn.prune.alpha_selection import FOLDS
from rulegen.learn.prune.bounds import highest_rate
from rulegen.learn.prune.ccp_path import Path
from rulegen.model import Tree
from rulegen.numerics.kernel import Floats, Ints
from rulegen.progress import step

CONFIDENCE = 0.95

# Both in missed attacks.
_ALERT_PRICES = 2 ** np.arange(-4, 10, 1 / 3)
_LEAF_PRICES = 2 ** np.arange(-3, 12, 1 / 2)


@dataclass(frozen=True, slots=True)
class Budget:
    """How the tree did on the benign rows that were set aside."""

    max_fpr: float
    benign_rows: int
    false_positives: int
    bound: float
    """The one-sided 95% upper bound of the false-positive rate."""
    unconstrained: Tree
    """What the same options give with no budget."""


class Fitted(NamedTuple):
    tree: ArrayTree
    benign_rows: int
    false_positives: int
    bound: float


def within_budget(job: Job, rate: float) -> Fitted:
    """The tree is not grown again on all the rows: the bound holds only for the one tested."""
    if job.training.schema.benign is None:
        raise InputError("--max-fpr needs to know which class is benign: name it with --benign.")
    growing, unseen = job.set_aside()
    benign_rows = int(unseen.counts.rows[0, job.default])
    _check_enough(job, benign_rows, rate)
    tree = job.grow(growing)
    line = _quietest_first(job, tree, growing)
    false_positives, caught = _alerts(job, tree, arrivals(tree, unseen).rows)[:, line]
    fits = highest_rate(false_positives, benign_rows, CONFIDENCE) <= rate
    caught *= np.logical_and.accumulate(fits)
    if caught.any():
        best = np.lexsort((false_positives, -caught))[0]
        alert_price, leaf_price = divmod(line[best], len(_LEAF_PRICES))
        path = _path(tree, job.default, _ALERT_PRICES[alert_price])
        tree, mistakes = path.at(_LEAF_PRICES[leaf_price]), int(false_positives[best])
    else:
        tree, mistakes = replace(tree.to_depth(0), verdict=np.array([job.default])), 0
    bound = float(highest_rate(mistakes, benign_rows, CONFIDENCE))
    return Fitted(tree, benign_rows, mistakes, bound)


def _check_enough(job: Job, benign_rows: int, rate: float) -> None:
    needed = math.ceil(math.log(1 - CONFIDENCE) / math.log1p(-rate))
    if benign_rows >= needed:
        return
    wanted = f"{needed:,} in the validation file, which has {benign_rows:,}"
    if job.validation is None:
        wanted = (
            f"about {needed * VALIDATION_FOLDS:,} among the training rows, so that {needed:,} can "
            f"be set aside, and there are {job.training.counts.rows[0, job.default]:,}"
        )
    raise InputError(
        f"Too few benign rows to show a false-positive rate of {rate:g}: that takes {wanted}. "
        "Add benign rows, or raise --max-fpr."
    )


def _quietest_first(job: Job, tree: ArrayTree, growing: Sample) -> Ints:
    """The pairs of prices that catch more, by cross-validation, than every quieter pair."""

    def tried(fold: tuple[Sample, Sample]) -> Floats:
        trial = job.grow(fold[0])
        return _alerts(job, trial, arrivals(trial, fold[1]).rows)

    step("Fitting the false-positive budget")
    expected = np.sum(growing.rows.concurrently(tried, growing.folds(FOLDS)), axis=0)
    # A fold's tree can be quieter than this one, which is no quieter than on its own rows.
    own = _alerts(job, tree, tree.counts.rows)
    false_positives, caught = np.maximum(expected[0], own[0]), np.minimum(expected[1], own[1])
    line = np.lexsort((-np.arange(len(caught)), -caught, false_positives))
    return line[np.diff(np.maximum.accumulate(caught[line]), prepend=0) > 0]


def _alerts(job: Job, tree: ArrayTree, reached: Ints) -> Floats:
    """For each pair of prices: the alerts on these benign rows, and on the others."""
    benign = reached[:, job.default]
    others, by_price = reached.sum(axis=1) - benign, []
    for alert_price in _ALERT_PRICES:
        path = _path(tree, job.default, alert_price)
        alerts = path.tree.verdict != job.default
        by_price.append([path.totals(rows * alerts, _LEAF_PRICES) for rows in (benign, others)])
    return np.hstack(by_price)


def _path(tree: ArrayTree, benign: int, alert_price: float) -> Path:
    """The cost-complexity path, with each node given its cheapest verdict."""
    weights = tree.counts.weights / tree.row_weight
    false_alerts = weights[:, benign] * alert_price
    weights[:, benign] = 0
    misses = weights.sum(axis=1)
    verdict = np.where(misses > false_alerts, majority(weights, benign), benign)
    verdict = np.where(tree.weight > 0, verdict, verdict[tree.parent])
    # Naming the wrong attack costs something too, or pruning would merge all kinds of attack.
    wrong_kinds = misses - weights.max(axis=1)
    cost = np.where(verdict == benign, misses, false_alerts + wrong_kinds / 2)
    return Path.of(replace(tree, verdict=verdict), cost)
