"""How well each strength of cost-complexity pruning does on rows that growing did not see."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from rulegen.findings.pruning import PruningStep
from rulegen.learn.array_tree import Grown
from rulegen.learn.data.sample import Sample
from rulegen.learn.grow.routing import Counts
from rulegen.learn.job import Job, arrivals
from rulegen.learn.prune.ccp_path import Path
from rulegen.model.condition import Mask
from rulegen.numerics.kernel import Floats
from rulegen.progress import step

FOLDS = 5
_ENOUGH_UNSEEN_ROWS = 500_000
"""Once the folds tried hold this many rows, more would only cost time."""

Cost = Callable[[Grown], Floats]
"""Each node's cost as a leaf, as a share of the whole tree's weight."""


class Pruned(NamedTuple):
    grown: Grown
    path: tuple[PruningStep, ...] = ()


class Judged(NamedTuple):
    """A tree, and the unseen rows that reach its nodes."""

    grown: Grown
    unseen: Counts

    def error_weight(self, kept: Mask) -> int:
        """What it gets wrong of those rows, if only these splits stay."""
        return int(self.grown.errors(self.unseen.weights).sum(where=self.grown.leaves(kept)))


class Trial(NamedTuple):
    """A path, and the unseen rows that reach its nodes."""

    path: Path
    unseen: Counts
    alphas: Floats
    """Its price for each step of the path that is being judged."""

    def errors(self) -> Floats:
        return self.path.totals(self.path.grown.errors(self.unseen.weights), self.alphas)


def judged(job: Job, fold_count: int = FOLDS) -> tuple[Grown, list[Judged]]:
    """The tree on all the training rows, and the trees that show how to prune it.

    With validation rows, that tree is its own judge. Otherwise each fold has a tree.
    """

    def tried(pair: tuple[Sample, Sample]) -> Judged:
        grown = job.grow(pair[0])
        return Judged(grown, arrivals(grown, pair[1]))

    if job.validation is not None:
        only = tried((job.training, job.validation))
        return only.grown, [only]
    enough = math.ceil(fold_count * _ENOUGH_UNSEEN_ROWS / len(job.training))
    needed = job.folds(fold_count)[:enough]
    step(f"Growing the tree, and {len(needed)} more to choose how far to prune it")
    pairs = [(job.training, job.training), *needed]
    whole, *folds = job.training.rows.side_by_side(tried, pairs)
    return whole.grown, folds


def trials(job: Job, cost: Cost) -> tuple[Path, list[Trial]]:
    """The path of the tree on all the training rows, and the trials that judge its steps."""
    grown, judges = judged(job)
    path = Path.of(grown, cost(grown))
    if job.validation is not None:
        return path, [Trial(path, judges[0].unseen, path.alphas)]
    # A step holds over a range of prices; the geometric middle stands for it.
    middles = np.append(np.sqrt(path.alphas[:-1] * path.alphas[1:]), np.inf)
    return path, [Trial(Path.of(fold, cost(fold)), unseen, middles) for fold, unseen in judges]


def error_rates(judges: Sequence[Trial]) -> Floats:
    """Of each step, over all the trials."""
    errors: Floats = np.sum([trial.errors() for trial in judges], axis=0)
    return errors / max(sum(int(trial.unseen.weights[0].sum()) for trial in judges), 1)


def steps(path: Path, chosen: int, rates: Floats | None = None) -> tuple[PruningStep, ...]:
    alphas, leaves = path.alphas.tolist(), path.leaves(path.alphas).tolist()
    accuracies = [None] * len(alphas) if rates is None else (1 - rates).tolist()
    is_chosen = (position == chosen for position in range(len(alphas)))
    return tuple(map(PruningStep, alphas, leaves, accuracies, is_chosen))


def strongest_within(rates: Floats, slack: float) -> int:
    """The step with the smallest tree, of those that are at most `slack` worse than the best."""
    return int(np.flatnonzero(rates <= rates.min() + slack)[-1])
