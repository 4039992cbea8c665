"""The default pruning: the smallest tree that validation cannot tell from the most accurate."""

import math

import numpy as np

from rulegen.findings.pruning import PruningStep
from rulegen.learn.classic import kept_by_pessimism
from rulegen.learn.grown import Grown
from rulegen.learn.job import Job
from rulegen.learn.strength import Pruned, Trial, error_rates, steps, strongest_within, trials
from rulegen.model.condition import Mask
from rulegen.numerics.kernel import Floats, Ints

_LEAST_ROWS = 100  # with fewer to judge by, the steps' errors differ mostly by chance
_STANDARD_ERRORS = 0.5


def auto(job: Job) -> Pruned:
    path, judges = trials(job, _error_shares)
    grown, rows = path.grown, sum(int(trial.unseen.rows[0].sum()) for trial in judges)
    shown: tuple[PruningStep, ...] = ()
    if rows < _LEAST_ROWS:
        kept = kept_by_pessimism(grown)
    else:
        rates = error_rates(judges)
        standard_error = math.sqrt(rates.min() * (1 - rates.min()) / rows)
        chosen = strongest_within(rates, _STANDARD_ERRORS * standard_error)
        kept, shown = path.kept(path.alphas[chosen]), steps(path, chosen, rates)
    learnable = np.sum([_margins(trial) for trial in judges], axis=0) > 0
    return Pruned(grown.keeping(_with_lost_classes(grown, kept, learnable)), shown)


def _error_shares(grown: Grown) -> Floats:
    shares: Floats = grown.training_errors / grown.weight[0]
    return shares


def _margins(trial: Trial) -> Ints:
    """For each class: how much more often the unpruned tree was right than wrong to name it."""
    grown, unseen = trial.path.grown, trial.unseen.weights
    margins = np.zeros(unseen.shape[1], dtype=np.int64)
    np.add.at(margins, grown.verdict, _right_less_wrong(grown, unseen) * ~grown.is_split)
    return margins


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
