"""The default pruning: validation sets a price per condition, and the tree is made cheap at it."""

import numpy as np

from rulegen.findings.pruning import PruningStep
from rulegen.learn.array_tree import Grown
from rulegen.learn.job import Job
from rulegen.learn.prune.alpha_selection import FOLDS, Judged, Pruned, judged
from rulegen.learn.prune.classic import kept_by_pessimism
from rulegen.learn.refine import refined
from rulegen.learn.refine.offers import best_offer, offers
from rulegen.model.condition import Mask
from rulegen.numerics.kernel import Ints

_LEAST_ROWS = 100  # with fewer to judge by, the prices' errors differ mostly by chance
_MANY_ROWS = 20_000  # from here on, fewer folds choose as well, in half the time
_FEW_FOLDS = 3


def auto(job: Job) -> Pruned:
    grown, judges = judged(job, _FEW_FOLDS if len(job.training) >= _MANY_ROWS else FOLDS)
    learnable = np.sum([_margins(judge) for judge in judges], axis=0) > 0
    if sum(int(judge.unseen.rows[0].sum()) for judge in judges) < _LEAST_ROWS:
        return Pruned(grown.keeping(_with_lost_classes(grown, kept_by_pessimism(grown), learnable)))
    offered = list(offers(job, grown, judges, learnable))
    best = best_offer(offered)
    path = tuple(
        PruningStep(offer.tariff.price, offer.leaves, 1 - offer.error_rate, chosen=offer is best)
        for offer in offered
    )
    return Pruned(refined(job, grown.keeping(best.kept), best.tariff), path)


def _margins(judge: Judged) -> Ints:
    """For each class: how much more often the unpruned tree was right than wrong to name it."""
    grown, unseen = judge.grown, judge.unseen.weights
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
    lost[grown.verdict[grown.leaves(kept)]] = False
    margins = _right_less_wrong(grown, grown.counts.weights)
    for label in np.flatnonzero(lost):
        own = np.flatnonzero((grown.verdict == label) & ~kept)
        node = own[margins[own].argmax()] if len(own) else 0
        while node:
            node = grown.parent[node]
            kept[node] = True
    return kept
