"""The pruning methods of the textbooks."""

from collections.abc import Callable

import numpy as np

from rulegen.learn.bounds import highest_rate
from rulegen.learn.grown import Grown
from rulegen.learn.job import Job, arrivals
from rulegen.learn.path import Path
from rulegen.learn.strength import Pruned, steps, strongest_within, trials
from rulegen.model.condition import Mask
from rulegen.model.kernel import Floats, Ints

_C45_CONFIDENCE = 0.75
_C45_LEAST_SAVING = 0.1


def unpruned(job: Job) -> Pruned:
    return Pruned(job.grow())


def validated_splits(job: Job) -> Pruned:
    """Make a split only if validation accuracy rises by that split alone."""
    grown, errors = _with_validation_errors(job)
    return Pruned(grown.keeping(grown.savings(errors) > 0))


def reduced_error(worth_keeping: Callable[[Floats, Floats], Mask], job: Job) -> Pruned:
    grown, errors = _with_validation_errors(job)
    return Pruned(grown.pruned_upwards(errors, worth_keeping))


def _with_validation_errors(job: Job) -> tuple[Grown, Ints]:
    growing, validation = job.set_aside()
    grown = job.grow(growing)
    return grown, grown.errors(arrivals(grown, validation).weights)


def pessimistic(job: Job) -> Pruned:
    """C4.5's: judge each leaf by the upper confidence limit of its training errors."""
    grown = job.grow()
    row_weight = grown.weight[0] / len(job.training)
    rows, errors = grown.weight / row_weight, grown.errors(grown.counts.weights) / row_weight
    expected = rows * highest_rate(errors, rows, _C45_CONFIDENCE)
    return Pruned(
        grown.pruned_upwards(expected, lambda below, own: below + _C45_LEAST_SAVING < own)
    )


def cost_complexity(job: Job) -> Pruned:
    """With impurity as the cost, so that an alpha means what it does in scikit-learn."""
    grown = job.grow()
    path = Path.of(grown, job.impurities(grown))
    if (alpha := job.options.ccp_alpha) is not None:
        chosen = int(path.alphas.searchsorted(alpha, side="right")) - 1
        return Pruned(path.at(alpha), steps(path, chosen))
    scores = [(t.errors(), t.unseen.weights[0].sum()) for t in trials(job, path, job.impurities)]
    errors, weights = zip(*scores, strict=True)
    error_rates = np.sum(errors, axis=0) / max(sum(weights), 1)
    chosen = strongest_within(error_rates, slack=0)
    return Pruned(path.at(path.alphas[chosen]), steps(path, chosen, error_rates))
