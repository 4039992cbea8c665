"""The pruning methods of the textbooks."""

from collections.abc import Callable

from rulegen.learn.array_tree import ArrayTree
from rulegen.learn.job import Job, arrivals
from rulegen.learn.prune.alpha_selection import (
    Pruned,
    error_rates,
    smallest_within,
    steps,
    validated_paths,
)
from rulegen.learn.prune.bounds import highest_rate
from rulegen.learn.prune.ccp_path import Path
from rulegen.model.condition import Mask
from rulegen.numerics.kernel import Floats, Ints

_C45_CONFIDENCE = 0.75
_C45_LEAST_SAVING = 0.1


def unpruned(job: Job) -> Pruned:
    return Pruned(job.grow())


def validated_splits(job: Job) -> Pruned:
    """Make a split only if validation accuracy rises by that split alone."""
    tree, errors = _with_validation_errors(job)
    return Pruned(tree.keeping(tree.savings(errors) > 0))


def reduced_error(worth_keeping: Callable[[Floats, Floats], Mask], job: Job) -> Pruned:
    tree, errors = _with_validation_errors(job)
    return Pruned(tree.keeping(tree.kept_upwards(errors, worth_keeping)))


def _with_validation_errors(job: Job) -> tuple[ArrayTree, Ints]:
    growing, validation = job.set_aside()
    tree = job.grow(growing)
    return tree, tree.errors(arrivals(tree, validation).weights)


def pessimistic(job: Job) -> Pruned:
    tree = job.grow()
    return Pruned(tree.keeping(kept_by_pessimism(tree)))


def kept_by_pessimism(tree: ArrayTree) -> Mask:
    """C4.5's way: judge each leaf by the upper confidence limit of its training errors."""
    rows, errors = tree.weight / tree.row_weight, tree.training_errors / tree.row_weight
    expected = rows * highest_rate(errors, rows, _C45_CONFIDENCE)
    return tree.kept_upwards(expected, lambda below, own: below + _C45_LEAST_SAVING < own)


def cost_complexity(job: Job) -> Pruned:
    """With impurity as the cost, so that an alpha means what it does in scikit-learn."""
    if (alpha := job.options.ccp_alpha) is not None:
        tree = job.grow()
        path = Path.of(tree, job.impurities(tree))
        chosen = int(path.alphas.searchsorted(alpha, side="right")) - 1
        return Pruned(path.at(alpha), steps(path, chosen))
    path, folds = validated_paths(job, job.impurities)
    rates = error_rates(folds)
    chosen = smallest_within(rates, slack=0)
    return Pruned(path.at(path.alphas[chosen]), steps(path, chosen, rates))
