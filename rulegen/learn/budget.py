"""A false-positive budget: the tree that finds the most attacks and can show that it fits."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rulegen.errors import InputError
from rulegen.learn.bounds import highest_rate
from rulegen.learn.grown import Grown, majority
from rulegen.learn.job import VALIDATION_FOLDS, Job, arrivals
from rulegen.learn.path import Path
from rulegen.learn.strength import Pruned
from rulegen.model import Tree
from rulegen.model.kernel import Floats, Ints

CONFIDENCE = 0.95

# What a false alert costs, in missed attacks. At the last, even the root is benign.
_PRICES = (*(2 ** (half / 2) for half in range(-8, 21)), 2.0**52)


@dataclass(frozen=True, slots=True)
class Budget:
    """How the tree did on training or validation rows that growing did not see."""

    max_fpr: float
    benign_rows: int
    false_positives: int
    bound: float
    """The one-sided 95% upper bound of the false-positive rate."""
    unconstrained: Tree
    """What the same options give with no budget."""


class _Option(NamedTuple):
    path: Path
    alpha: float
    caught: int
    false_positives: int
    leaves: int


def within_budget(job: Job, rate: float, prune: Callable[[Job], Pruned]) -> tuple[Grown, Budget]:
    """Relabel and prune one tree at every price of a false alert, and take the best that fits.

    It is not grown again on all the rows, since the bound holds only for the tree that was tested.
    """
    if job.training.schema.benign is None:
        raise InputError("--max-fpr needs to know which class is benign: name it with --benign.")
    growing, unseen = job.set_aside()
    benign_rows = int(unseen.counts.rows[0, job.default])
    _check_enough(job, benign_rows, rate)
    # The search below settles the strength of pruning, which is all that `auto` would do.
    is_auto = job.options.pruning == "auto"
    grown = (
        job.grow(growing)
        if is_auto
        else prune(replace(job, training=growing, validation=None)).grown
    )
    reached = arrivals(grown, unseen).rows
    bounds = highest_rate(np.arange(int(benign_rows * rate) + 1), benign_rows, CONFIDENCE)
    allowed = np.count_nonzero(bounds <= rate) - 1

    fitting = (
        option
        for price in _PRICES
        for option in _options(grown, reached, job.default, price)
        if option.false_positives <= allowed
    )
    best = max(fitting, key=lambda o: (o.caught, -o.false_positives, -o.leaves))
    bound, unconstrained = bounds.item(best.false_positives), job.tree(prune(job).grown.merged())
    return best.path.at(best.alpha), Budget(
        rate, benign_rows, best.false_positives, bound, unconstrained
    )


def _check_enough(job: Job, benign_rows: int, rate: float) -> None:
    needed = math.ceil(math.log(1 - CONFIDENCE) / math.log1p(-rate))
    if benign_rows >= needed:
        return
    source = "in the validation file"
    if job.validation is None:
        source = (
            f"set aside, which takes about {needed * VALIDATION_FOLDS:,} among the training rows"
        )
    raise InputError(
        f"Too few benign rows to show a false-positive rate of {rate:g}: that needs {needed:,} "
        f"{source}, and there are {benign_rows:,}. Add benign rows, or raise --max-fpr."
    )


def _options(grown: Grown, reached: Ints, benign: int, price: float) -> Iterator[_Option]:
    """The cost-complexity path when a false alert has this price."""
    weights = grown.counts.weights
    false_alerts: Floats = weights[:, benign] * price
    misses = grown.weight - weights[:, benign]
    attack = majority(weights * (np.arange(weights.shape[1]) != benign), benign)
    verdict = np.where(misses > false_alerts, attack, benign)
    verdict = np.where(grown.weight > 0, verdict, verdict[grown.parent])
    alerts = verdict != benign
    # Naming the wrong attack costs a little too, or pruning would merge all kinds of attack.
    wrong_kind = misses - weights[np.arange(len(grown)), attack]
    cost = np.where(alerts, false_alerts + wrong_kind * min(price, 1) / 2, misses)
    path = Path.of(replace(grown, verdict=verdict), cost)
    columns = (
        path.totals(alerts * (reached.sum(axis=1) - reached[:, benign]), path.alphas),
        path.totals(alerts * reached[:, benign], path.alphas),
        path.leaves(path.alphas),
    )
    for alpha, *amounts in zip(path.alphas, *columns, strict=True):
        yield _Option(path, alpha, *map(int, amounts))
