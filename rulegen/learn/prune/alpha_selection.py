"""How well each alpha of cost-complexity pruning does on rows that growing did not see."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from rulegen.findings.pruning import PruningStep
from rulegen.learn.array_tree import ArrayTree
from rulegen.learn.data.sample import Sample
from rulegen.learn.grow.routing import Counts
from rulegen.learn.job import Job, arrivals
from rulegen.learn.prune.ccp_path import Path
from rulegen.learn.prune.rule_cost import Penalty
from rulegen.model.condition import Mask
from rulegen.numerics.kernel import Floats
from rulegen.progress import step

FOLDS = 5
_ENOUGH_UNSEEN_ROWS = 500_000
"""Once the folds tried hold this many rows, more would only cost time."""

Cost = Callable[[ArrayTree], Floats]
"""Each node's cost as a leaf, as a share of the whole tree's weight."""


class Pruned(NamedTuple):
    tree: ArrayTree
    path: tuple[PruningStep, ...] = ()
    penalty: Penalty | None = None


class ValidatedTree(NamedTuple):
    """A tree, and the unseen rows that reach its nodes."""

    tree: ArrayTree
    unseen: Counts

    def error_weight(self, kept: Mask) -> int:
        """What it gets wrong of those rows, if only these splits stay."""
        return int(self.tree.errors(self.unseen.weights).sum(where=self.tree.leaves(kept)))


class ValidatedPath(NamedTuple):
    """A path, and the unseen rows that reach its nodes."""

    path: Path
    unseen: Counts
    alphas: Floats
    """Its price for each step of the path that is being validated."""

    def errors(self) -> Floats:
        return self.path.totals(self.path.tree.errors(self.unseen.weights), self.alphas)


def validated_trees(job: Job, fold_count: int = FOLDS) -> tuple[ArrayTree, list[ValidatedTree]]:
    """The tree on all the training rows, and the trees that show how to prune it.

    With validation rows, that tree is validated on them. Otherwise each fold has a tree.
    """

    def validated(pair: tuple[Sample, Sample]) -> ValidatedTree:
        tree = job.grow(pair[0])
        return ValidatedTree(tree, tree.counts if pair[0] is pair[1] else arrivals(tree, pair[1]))

    if job.validation is not None:
        only = validated((job.training, job.validation))
        return only.tree, [only]
    enough = math.ceil(fold_count * _ENOUGH_UNSEEN_ROWS / len(job.training))
    needed = job.folds(fold_count)[:enough]
    step(f"Growing the tree, and {len(needed)} more to choose how far to prune it")
    pairs = [(job.training, job.training), *needed]
    full, *folds = job.training.rows.concurrently(validated, pairs)
    return full.tree, folds


def validated_paths(job: Job, cost: Cost) -> tuple[Path, list[ValidatedPath]]:
    """The path of the tree on all the training rows, and the paths that validate its steps."""
    tree, folds = validated_trees(job)
    path = Path.of(tree, cost(tree))
    if job.validation is not None:
        return path, [ValidatedPath(path, folds[0].unseen, path.alphas)]
    # A step holds over a range of prices; the geometric middle stands for it.
    middles = np.append(np.sqrt(path.alphas[:-1] * path.alphas[1:]), np.inf)
    return path, [
        ValidatedPath(Path.of(fold, cost(fold)), unseen, middles) for fold, unseen in folds
    ]


def error_rates(folds: Sequence[ValidatedPath]) -> Floats:
    """Of each step, over all the folds."""
    errors: Floats = np.sum([fold.errors() for fold in folds], axis=0)
    return errors / max(sum(int(fold.unseen.weights[0].sum()) for fold in folds), 1)


def steps(path: Path, chosen: int, rates: Floats | None = None) -> tuple[PruningStep, ...]:
    alphas, leaves = path.alphas.tolist(), path.leaves(path.alphas).tolist()
    accuracies = [None] * len(alphas) if rates is None else (1 - rates).tolist()
    is_chosen = (position == chosen for position in range(len(alphas)))
    return tuple(map(PruningStep, alphas, leaves, accuracies, is_chosen))


def smallest_within(rates: Floats, slack: float) -> int:
    """The step with the smallest tree, of those that are at most `slack` worse than the best."""
    return int(np.flatnonzero(rates <= rates.min() + slack)[-1])
