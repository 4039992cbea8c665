"""Learning from several captures, with the price of a condition chosen by leaving some out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from rulegen.errors import InputError
from rulegen.findings.pruning import PruningStep
from rulegen.learn.array_tree import ArrayTree
from rulegen.learn.captures.census import Census
from rulegen.learn.captures.folds import CaptureFolds
from rulegen.learn.captures.variations import variations, with_rows
from rulegen.learn.inputs import Inputs
from rulegen.learn.job import Job, arrivals
from rulegen.learn.learner import Learned, concluded, job_of, learn
from rulegen.learn.options import LearnOptions
from rulegen.learn.prune.alpha_selection import Pruned, ValidatedTree
from rulegen.learn.prune.rule_cost import Penalty, TreeCosts
from rulegen.learn.refine import refined
from rulegen.model import Dataset
from rulegen.model.parts import Parts
from rulegen.numerics.kernel import Floats
from rulegen.progress import one_step, step

_PRICES = 2.0 ** np.arange(-7, 1)
"""As shares of the highest."""
_CONDITIONS_PER_CAPTURE = 50
"""The attacks of one capture are worth at least so many, though no other capture has them."""
_LEAST_ROWS = 100
_FOLD_ROWS = 30_000
"""Folds learn from a sample of about this size, in which a flood has few of its rows."""


class LeftOut(NamedTuple):
    """What was learned without some captures, and their rows."""

    learned: Learned
    rows: Parts[Dataset]


class _Task(NamedTuple):
    """Rows to learn from, not yet weighed."""

    census: Census
    inputs: Inputs

    def weighed(self) -> Inputs:
        training = self.census.weighed(self.inputs.training)
        return replace(self.inputs, training=training, effective_rows=self.census.effective_rows)


def learn_across_captures(inputs: Inputs, options: LearnOptions) -> tuple[Learned, list[LeftOut]]:
    step("Weighing the captures")
    rows, census = inputs.training, Census.of(inputs.schema, inputs.training)
    folds = CaptureFolds.of(census, rows, options.seed)
    if options.max_fpr is None:  # its bound needs rows that are drawn at random
        inputs = replace(inputs, folds=folds)
    if not census.shared_labels:
        return learn(inputs, options), []

    sample = census.sampled(rows, _FOLD_ROWS, options.seed)
    unseen, tasks = [], [_Task(census, inputs)]
    for fold in range(folds.count):
        unseen.append(sample.map(partial(folds.inside, fold)))
        others = replace(inputs, training=sample.map(partial(folds.outside, fold)))
        tasks.append(_Task(census.without(folds.captures_in(fold)), others))
    is_auto = options.pruning == "auto" and options.max_fpr is None and inputs.validation is None
    without: Sequence[Learned | None]
    with one_step(f"Growing the tree, and {folds.count} more that each lack some captures"):
        if is_auto and census.rows >= _LEAST_ROWS:
            learned, *without = _at_best_price(tasks, list(map(census.weighed, unseen)), options)
        else:
            learned = learn(tasks[0].weighed(), options)
            without = rows.concurrently(partial(_if_enough_rows, options), tasks[1:])
    return learned, [
        LeftOut(own, rows.map(partial(folds.captures_inside, fold)))
        for fold, own in enumerate(without)
        if own is not None
    ]


def _if_enough_rows(options: LearnOptions, task: _Task) -> Learned | None:
    try:
        return learn(task.weighed(), options)
    except InputError:  # as when the other captures have too few benign rows for --max-fpr
        return None


@dataclass(frozen=True)
class _Unpruned:
    inputs: Inputs
    made_up: Dataset | None
    job: Job
    tree: ArrayTree
    costs: TreeCosts
    highest_price: float

    @classmethod
    def of(cls, options: LearnOptions, pair: tuple[_Task, Parts[Dataset] | None]) -> _Unpruned:
        (census, _), inputs = pair[0], replace(pair[0].weighed(), validation=pair[1], folds=None)
        rows = inputs.training
        made_up = variations(census, rows, options.seed) if options.prunes_rules else None
        job = job_of(replace(inputs, training=with_rows(rows, made_up)), options, folded=False)
        tree = job.grow()
        share = max(census.attack_weight / _CONDITIONS_PER_CAPTURE, 1 / census.effective_rows)
        return cls(inputs, made_up, job, tree, TreeCosts(job, tree), share * len(job.training))

    def penalty(self, price: float) -> Penalty:
        error_costs = np.full(len(self.job.schema.classes), 1 / self.tree.row_weight)
        return Penalty(price * self.highest_price, error_costs, category_price=0)

    def errors(self) -> Floats:
        """At each price, as a share of the weight of the rows left out."""
        assert self.job.validation is not None
        fold = ValidatedTree(self.tree, arrivals(self.tree, self.job.validation))
        wrong = [fold.error_weight(self.costs.kept(self.penalty(price))) for price in _PRICES]
        shares: Floats = np.divide(wrong, fold.unseen.weights[0].sum())
        return shares

    def learned(self, price: float) -> Learned:
        penalty = self.penalty(price)
        tree = refined(self.job, self.tree.keeping(self.costs.kept(penalty)), penalty)
        return concluded(self.job, Pruned(tree, (), penalty), self.inputs, self.made_up)


def _at_best_price(
    tasks: Sequence[_Task], unseen: Sequence[Parts[Dataset]], options: LearnOptions
) -> list[Learned]:
    rows = tasks[0].inputs.training
    pairs = list(zip(tasks, [None, *unseen], strict=True))
    full, *folds = trees = rows.concurrently(partial(_Unpruned.of, options), pairs)
    # A fold of attacks alone weighs far less than one with benign rows.
    sizes = [tasks[0].census.weight_beyond(task.census) for task in tasks[1:]]
    errors = np.array(rows.concurrently(_Unpruned.errors, folds)) * np.c_[sizes] / sum(sizes)
    chosen = _highest_as_good(errors)
    learned, *others = rows.concurrently(lambda tree: tree.learned(_PRICES[chosen]), trees)
    path = []
    for position, penalty in enumerate(map(full.penalty, _PRICES)):
        leaves = int(np.sum(full.tree.leaves(full.costs.kept(penalty)) & (full.tree.weight > 0)))
        accuracy = 1 - float(errors[:, position].sum())
        path.append(PruningStep(penalty.price, leaves, accuracy, chosen=position == chosen))
    return [replace(learned, path=tuple(path)), *others]


def _highest_as_good(errors: Floats) -> int:
    """Of the prices within one standard error of the best, given each fold's errors at each."""
    excess = errors - errors[:, [errors.sum(axis=0).argmin()]]
    standard_error = excess.std(axis=0, ddof=1) / np.sqrt(len(excess))
    # Where only one fold differs, the two are equal but for rounding.
    return int(np.flatnonzero(excess.mean(axis=0) <= standard_error * (1 + 1e-9))[-1])
