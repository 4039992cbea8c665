"""The default pruning: validation sets a price per condition, and the tree is made cheap at it."""

import numpy as np

from rulegen.findings.pruning import PruningStep
from rulegen.learn.array_tree import ArrayTree
from rulegen.learn.job import Job
from rulegen.learn.prune.alpha_selection import FOLDS, Pruned, ValidatedTree, validated_trees
from rulegen.learn.prune.classic import kept_by_pessimism
from rulegen.learn.prune.price_selection import best_step, price_path
from rulegen.learn.refine import refined
from rulegen.model.condition import Mask
from rulegen.numerics.kernel import Ints

_LEAST_ROWS = 100  # with fewer to validate on, the prices' errors differ mostly by chance
_MANY_ROWS = 20_000  # from here on, fewer folds choose as well, in half the time
_FEW_FOLDS = 3


def auto(job: Job) -> Pruned:
    tree, folds = validated_trees(job, _FEW_FOLDS if len(job.training) >= _MANY_ROWS else FOLDS)
    learnable = np.sum([_margins(fold) for fold in folds], axis=0) > 0
    if sum(int(fold.unseen.rows[0].sum()) for fold in folds) < _LEAST_ROWS:
        return Pruned(tree.keeping(_with_lost_classes(tree, kept_by_pessimism(tree), learnable)))
    steps = list(price_path(job, tree, folds, learnable))
    best = best_step(steps)
    path = tuple(
        PruningStep(
            candidate.penalty.price,
            candidate.leaves,
            1 - candidate.error_rate,
            chosen=candidate is best,
        )
        for candidate in steps
    )
    return Pruned(refined(job, tree.keeping(best.kept), best.penalty), path, best.penalty)


def _margins(fold: ValidatedTree) -> Ints:
    """For each class: how much more often the unpruned tree was right than wrong to name it."""
    tree, unseen = fold.tree, fold.unseen.weights
    margins = np.zeros(unseen.shape[1], dtype=np.int64)
    np.add.at(margins, tree.verdict, _right_less_wrong(tree, unseen) * ~tree.is_split)
    return margins


def _right_less_wrong(tree: ArrayTree, by_class: Ints) -> Ints:
    margins: Ints = by_class.sum(axis=1) - 2 * tree.errors(by_class)
    return margins


def _with_lost_classes(tree: ArrayTree, kept: Mask, learnable: Mask) -> Mask:
    """Keep the way to the best node of each class that can be learned but has no leaf left.

    A rare attack hardly moves accuracy, so accuracy alone would prune it away.
    """
    kept, lost = kept.copy(), learnable.copy()
    lost[tree.verdict[tree.leaves(kept)]] = False
    margins = _right_less_wrong(tree, tree.counts.weights)
    for label in np.flatnonzero(lost):
        own = np.flatnonzero((tree.verdict == label) & ~kept)
        node = own[margins[own].argmax()] if len(own) else 0
        while node:
            node = tree.parent[node]
            kept[node] = True
    return kept
