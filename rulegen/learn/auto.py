"""The default pruning: the smallest tree that validation cannot tell from the most accurate."""

import math

import numpy as np

from rulegen.learn.classic import pessimistic
from rulegen.learn.grown import Grown
from rulegen.learn.job import Job
from rulegen.learn.path import Path
from rulegen.learn.strength import Pruned, Trial, steps, strongest_within, trials
from rulegen.model.condition import Mask
from rulegen.model.kernel import Floats, Ints

_LEAST_ROWS = 100  # with fewer, a fold's errors are mostly chance
_STANDARD_ERRORS = 0.5


def auto(job: Job) -> Pruned:
    if len(job.training) < _LEAST_ROWS and job.validation is None:
        return pessimistic(job)
    grown = job.grow()
    path = Path.of(grown, _error_shares(grown))
    scores = [
        (trial.errors(), trial.unseen.weights[0].sum(), trial.unseen.rows[0].sum(), _margins(trial))
        for trial in trials(job, path, _error_shares)
    ]
    errors, weight, rows, margins = (np.sum(score, axis=0) for score in zip(*scores, strict=True))
    error_rates = errors / max(weight, 1)
    best = error_rates.min()
    standard_error = math.sqrt(best * (1 - best) / max(rows, 1))
    chosen = strongest_within(error_rates, _STANDARD_ERRORS * standard_error)
    kept = _with_lost_classes(grown, path.kept(path.alphas[chosen]), learnable=margins > 0)
    return Pruned(grown.keeping(kept), steps(path, chosen, error_rates))


def _error_shares(grown: Grown) -> Floats:
    shares: Floats = grown.errors(grown.counts.weights) / grown.weight[0]
    return shares


def _margins(trial: Trial) -> Floats:
    """For each class: how much more often the unpruned tree was right than wrong to name it."""
    grown = trial.path.grown
    margins = _right_less_wrong(grown, trial.unseen.weights) * ~grown.is_split
    return np.bincount(grown.verdict, margins, minlength=trial.unseen.weights.shape[1])


def _right_less_wrong(grown: Grown, by_class: Ints) -> Ints:
    margins: Ints = by_class.sum(axis=1) - 2 * grown.errors(by_class)
    return margins


def _with_lost_classes(grown: Grown, kept: Mask, learnable: Mask) -> Mask:
    """Keep the way to the best node of each class that can be learned but has no leaf left.

    A rare attack hardly moves accuracy, so accuracy alone would prune it away.
    """
    kept, lost = kept.copy(), learnable.copy()
    lost[grown.verdict[kept[grown.parent] & ~kept]] = False
    margins = _right_less_wrong(grown, grown.counts.weights)
    for label in np.flatnonzero(lost):
        own = np.flatnonzero((grown.verdict == label) & ~kept)
        node = own[margins[own].argmax()] if len(own) else 0
        while node:
            node = grown.parent[node]
            kept[node] = True
    return kept
