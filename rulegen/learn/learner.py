"""Learning from end to end: grow, prune, and hand over a Tree."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from rulegen.findings.pruning import PruningStep
from rulegen.learn.array_tree import ArrayTree
from rulegen.learn.data.preparing import prepare
from rulegen.learn.inputs import Inputs
from rulegen.learn.job import Job
from rulegen.learn.options import LearnOptions
from rulegen.learn.prune import classic
from rulegen.learn.prune.alpha_selection import Pruned
from rulegen.learn.prune.auto import auto
from rulegen.learn.prune.budget import Budget, within_budget
from rulegen.model import Notice, Tree
from rulegen.numerics.kernel import Floats
from rulegen.progress import step

PRUNERS: dict[str, Callable[[Job], Pruned]] = {
    "auto": auto,
    "none": classic.unpruned,
    "ccp": classic.cost_complexity,
    "rep": partial(classic.reduced_error, np.less),
    "rep-strict": partial(classic.reduced_error, np.less_equal),
    "pessimistic": classic.pessimistic,
    "validation": classic.validated_splits,
}


@dataclass(frozen=True)
class Learned:
    tree: Tree
    path: tuple[PruningStep, ...]
    """The cost-complexity path, weakest pruning first; empty for a method that has none."""
    importances: Mapping[str, float]
    """Each feature's share of the tree's fall in impurity."""
    notices: tuple[Notice, ...]
    budget: Budget | None
    array_tree: ArrayTree
    """The same nodes as `tree`, as arrays."""

    @cached_property
    def distributions(self) -> Floats:
        """Each node's weighted share of each class. A node with no rows has its parent's."""
        tree = self.array_tree
        source = np.where(tree.weight > 0, np.arange(len(tree)), tree.parent)
        shares: Floats = tree.counts.weights[source] / tree.weight[source, None]
        return shares


def learn(inputs: Inputs, options: LearnOptions, *, merge: bool = True) -> Learned:
    """With `merge` off, sibling leaves of one class stay apart, each with its own distribution."""
    step("Binning the rows")
    seed = _seed_of_folds(options)
    samples = prepare(replace(inputs, validation=None) if seed is None else inputs, seed)
    return run(Job.of(options, *samples, inputs.size_of), merge=merge)


def _seed_of_folds(options: LearnOptions) -> int | None:
    """None if pruning needs no rows that growing did not see."""
    is_given = options.pruning in ("none", "pessimistic") or options.ccp_alpha is not None
    return None if is_given and options.max_fpr is None else options.seed


def run(job: Job, *, merge: bool = True) -> Learned:
    """Learn from rows that are already prepared, wherever they are."""
    step("Growing the tree")
    rate = job.options.max_fpr
    if rate is None:
        tree, path = PRUNERS[job.options.pruning](job)
        return _learned(job, tree.merged() if merge else tree, path)
    tree, benign_rows, false_positives, bound = within_budget(job, rate)
    free = run(replace(job, options=replace(job.options, max_fpr=None))).tree
    budget = Budget(rate, benign_rows, false_positives, bound, unconstrained=free)
    return _learned(job, tree.merged(), budget=budget)


def _learned(
    job: Job, tree: ArrayTree, path: tuple[PruningStep, ...] = (), budget: Budget | None = None
) -> Learned:
    notices = tuple(_notices(job, tree))
    return Learned(job.tree(tree), path, _importances(job, tree), notices, budget, tree)


def _importances(job: Job, tree: ArrayTree) -> dict[str, float]:
    names = [feature.name for feature in job.schema.features]
    gains = np.maximum(tree.savings(job.impurities(tree)), 0)[tree.is_split]
    totals = np.bincount(tree.splits.feature[tree.is_split], gains, minlength=len(names))
    return dict(zip(names, (totals / (totals.sum() or 1)).tolist(), strict=True))


def _notices(job: Job, tree: ArrayTree) -> Iterator[Notice]:
    options = job.options
    if len(tree) == 1:
        verdict = job.schema.classes[tree.verdict[0]]
        reason = "did better than none" if options.max_fpr is None else "fits within --max-fpr"
        yield Notice(
            "no-split", f"No split {reason}, so every record gets the verdict {verdict!r}."
        )
    if options.max_fpr is not None and options.pruning != "auto":
        yield Notice(
            "budget-prunes",
            f"--max-fpr does its own pruning: {options.pruning!r} was used only for the tree "
            "without a budget, which shows what the budget costs.",
        )
