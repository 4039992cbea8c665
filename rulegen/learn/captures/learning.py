"""Learning from several captures, with the price of a condition chosen by leaving some out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from rulegen.errors import InputError
from rulegen.findings.pruning import PruningStep
from rulegen.learn.captures.census import Census
from rulegen.learn.captures.folds import CaptureFolds
from rulegen.learn.captures.variations import variations, with_rows
from rulegen.learn.inputs import Inputs
from rulegen.learn.job import arrivals
from rulegen.learn.learner import Learned, concluded, job_of, learn
from rulegen.learn.options import LearnOptions
from rulegen.learn.prune.alpha_selection import Pruned, ValidatedTree
from rulegen.learn.prune.price_selection import LEAST_PRICE, PriceStep, size_costs
from rulegen.learn.prune.rule_cost import Penalty, TreeCosts
from rulegen.learn.refine import refined
from rulegen.model import Dataset
from rulegen.model.parts import Parts
from rulegen.numerics.kernel import Floats
from rulegen.progress import one_step, step

_USUAL_PRICE = 1 / 24_000
"""Of a condition, as a share of all the weight: it gives about a hundred items."""
_PRICES = 2.0 ** np.arange(-5, 4)
"""As multiples of the usual one. Any higher would drop attacks that only one capture has."""
_USUAL = int(_PRICES.searchsorted(1))
_STANDARD_ERRORS = 2
"""By which another price must beat it. Captures are few, so their errors differ much by chance."""
_MISS_CHANCE = 0.15
"""An attack's details change between networks, so a rule for much of it pays more a condition."""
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
    unseen: Parts[Dataset] | None = None
    """The rows that it leaves out, weighed."""

    def weighed(self) -> Inputs:
        training = self.census.weighed(self.inputs.training)
        return replace(self.inputs, training=training, effective_rows=self.census.effective_rows)


def learn_across_captures(inputs: Inputs, options: LearnOptions) -> tuple[Learned, list[LeftOut]]:
    step("Weighing the captures")
    rows, census = inputs.training, Census.of(inputs.schema, inputs.training)
    folds = CaptureFolds.of(census, rows, options.seed)
    are_alike = bool(census.shared_labels) and census.are_alike
    if options.max_fpr is None and not are_alike:  # a budget's bound needs rows drawn at random
        inputs = replace(inputs, folds=folds.groups)
    if not census.shared_labels:
        return learn(inputs, options), []

    sample = census.sampled(rows, _FOLD_ROWS, options.seed)
    tasks = [_Task(census, inputs)]
    for fold in range(folds.count):
        unseen = census.weighed(sample.map(partial(folds.inside, fold)))
        seen = replace(inputs, training=sample.map(partial(folds.outside, fold)))
        tasks.append(_Task(census.without(folds.captures_in(fold)), seen, unseen))
    is_auto = options.pruning == "auto" and options.max_fpr is None and inputs.validation is None
    without: Sequence[Learned | None]
    with one_step(f"Growing the tree, and {folds.count} more that each lack some captures"):
        if is_auto and not are_alike and census.rows >= _LEAST_ROWS:
            learned, *without = _at_best_price(tasks, options)
        else:
            # Captures that are alike are one table in several files, and need no weights.
            every, *some = (task.inputs if are_alike else task.weighed() for task in tasks)
            learned = learn(every, options)
            without = rows.concurrently(partial(_if_enough_rows, options), some)
    return replace(learned, weighs_captures=not are_alike), [
        LeftOut(own, rows.map(partial(folds.captures_inside, fold)))
        for fold, own in enumerate(without)
        if own is not None
    ]


def _if_enough_rows(options: LearnOptions, inputs: Inputs) -> Learned | None:
    try:
        return learn(inputs, options)
    except InputError:  # as when the other captures have too few benign rows for --max-fpr
        return None


class _Unpruned:
    """A full tree, ready to be pruned at any multiple of the usual price."""

    def __init__(self, options: LearnOptions, task: _Task) -> None:
        self._inputs = inputs = task.weighed()
        rows, census = inputs.training, task.census
        self._made_up = variations(census, rows, options.seed) if options.prunes_rules else None
        inputs = replace(inputs, training=with_rows(rows, self._made_up), validation=task.unseen)
        self._job = job_of(inputs, options, folded=False)
        self._tree = self._job.grow()
        self._costs = TreeCosts(self._job, self._tree)
        share = max(_USUAL_PRICE, LEAST_PRICE / census.effective_rows)
        self._usual_price = share * len(self._job.training)

    def at(self, multiple: float) -> PriceStep:
        """Its error rate is that on the rows left out, if any are."""
        tree, unseen = self._tree, self._job.validation
        error_costs = np.full(len(self._job.schema.classes), 1 / tree.row_weight)
        penalty = Penalty(multiple * self._usual_price, error_costs, category_price=0)
        kept = self._costs.kept(penalty)
        leaves = tree.leaves(kept) & (tree.weight > 0)
        rate = self._validated.error_weight(kept) / unseen.counts.weights.sum() if unseen else 0
        return PriceStep(penalty, kept, int(leaves.sum()), self._costs.size(leaves), rate)

    @cached_property
    def _validated(self) -> ValidatedTree:
        assert self._job.validation is not None
        return ValidatedTree(self._tree, arrivals(self._tree, self._job.validation))

    def learned(self, multiple: float) -> Learned:
        job, (penalty, kept, *_) = self._job, self.at(multiple)
        pruned = Pruned(refined(job, self._tree.keeping(kept), penalty), (), penalty)
        learned = concluded(job, pruned, self._inputs)
        # Weights favour rare kinds of row here, so a listed value must pay more.
        pruner = learned.pruner and replace(
            learned.pruner, variations=self._made_up, value_share=0.5, miss_chance=_MISS_CHANCE
        )
        return replace(learned, pruner=pruner)


def _at_best_price(tasks: Sequence[_Task], options: LearnOptions) -> list[Learned]:
    """The first task has all the captures, and each of the others leaves some out."""
    rows, census = tasks[0].inputs.training, tasks[0].census
    trees = rows.concurrently(partial(_Unpruned, options), tasks)
    path, *folds = rows.concurrently(lambda tree: list(map(tree.at, _PRICES)), trees)
    # A fold of attacks alone weighs far less than one with benign rows.
    weights = np.array([[census.weight_beyond(task.census)] for task in tasks[1:]])
    rates = (
        np.array([[own.error_rate for own in fold] for fold in folds]) * weights / weights.mean()
    )
    # Fewer rules earn nothing: no fold can show the worth of one that a single capture needs.
    sizes = [max(own.size, path[_USUAL].size) for own in path]
    chosen = _chosen_price(rates + size_costs(sizes))
    learned, *others = rows.concurrently(lambda tree: tree.learned(_PRICES[chosen]), trees)
    steps = tuple(
        PruningStep(own.penalty.price, own.leaves, 1 - float(rates[:, at].mean()), at == chosen)
        for at, own in enumerate(path)
    )
    return [replace(learned, path=steps), *others]


def _chosen_price(costs: Floats) -> int:
    """Given each fold's cost at each price: the usual one, unless another is surely cheaper."""
    savings = costs[:, [_USUAL]] - costs
    standard_errors = savings.std(axis=0, ddof=1) / np.sqrt(len(savings))
    sure_savings = savings.mean(axis=0) - _STANDARD_ERRORS * standard_errors
    return int(sure_savings.argmax()) if sure_savings.max() > 0 else _USUAL
