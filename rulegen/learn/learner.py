"""Learning from end to end: grow, prune, and hand over a Tree."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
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
from rulegen.learn.prune.rule_pruning import RulePruner
from rulegen.model import Notice, Tree
from rulegen.numerics.kernel import Floats
from rulegen.progress import step

Confusions = Mapping[str, Mapping[str, Mapping[str, int]]]
"""Rows by capture, label and verdict."""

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
    """The nodes of `tree` as arrays, before any pruning of its rules."""
    pruner: RulePruner | None = None
    """For the tree's rules, if the options want them pruned too."""
    weighs_captures: bool = False
    left_out: Confusions = field(default_factory=dict)
    """What the same options give on each capture, when they learn without it."""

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
    is_given = options.pruning in ("none", "pessimistic") or options.ccp_alpha is not None
    if is_given and options.max_fpr is None:  # pruning needs no rows that growing did not see
        return run(job_of(replace(inputs, validation=None), options, folded=False), merge=merge)
    return run(job_of(inputs, options, folded=True), inputs, merge=merge)


def job_of(inputs: Inputs, options: LearnOptions, *, folded: bool) -> Job:
    job = Job.of(options, *prepare(inputs, options.seed if folded else None), inputs.size_of)
    if inputs.effective_rows is None:
        return job
    row_weight = job.training.counts.weights.sum() / inputs.effective_rows
    return replace(job, training=replace(job.training, row_weight=row_weight))


def run(job: Job, inputs: Inputs | None = None, *, merge: bool = True) -> Learned:
    """Learn from rows that are already prepared. Only with their `inputs` can rules be pruned."""
    step("Growing the tree")
    rate = job.options.max_fpr
    if rate is None:
        return concluded(job, PRUNERS[job.options.pruning](job), inputs, merge=merge)
    tree, benign_rows, false_positives, bound = within_budget(job, rate)
    free = run(replace(job, options=replace(job.options, max_fpr=None))).tree
    budget = Budget(rate, benign_rows, false_positives, bound, unconstrained=free)
    return replace(concluded(job, Pruned(tree), inputs), budget=budget)


def concluded(
    job: Job,
    pruned: Pruned,
    inputs: Inputs | None,
    *,
    merge: bool = True,
) -> Learned:
    tree, pruner = pruned.tree.merged() if merge else pruned.tree, None
    if inputs is not None and job.options.prunes_rules:
        weights, penalty = job.training.counts.weights[0], pruned.penalty
        costs = weights * (penalty.error_cost if penalty else 1.0)
        pruner = RulePruner(inputs.training, costs, penalty.price if penalty else -np.inf)
    notices = tuple(_notices(job, tree))
    return Learned(
        job.tree(tree), pruned.path, _importances(job, tree), notices, None, tree, pruner
    )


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
