"""How well each strength of cost-complexity pruning does on rows that growing did not see."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from rulegen.findings.pruning import PruningStep
from rulegen.learn.grown import Grown
from rulegen.learn.job import Job, arrivals
from rulegen.learn.path import Path
from rulegen.learn.routing import Counts
from rulegen.learn.rows import in_threads
from rulegen.learn.sample import Sample
from rulegen.numerics.kernel import Floats
from rulegen.progress import step

FOLDS = 5

Cost = Callable[[Grown], Floats]
"""Each node's cost as a leaf, as a share of the whole tree's weight."""


class Pruned(NamedTuple):
    grown: Grown
    path: tuple[PruningStep, ...] = ()


class Trial(NamedTuple):
    """A path, and the unseen rows that reach its nodes."""

    path: Path
    unseen: Counts
    alphas: Floats
    """Its price for each step of the path that is being judged."""

    def errors(self) -> Floats:
        return self.path.totals(self.path.grown.errors(self.unseen.weights), self.alphas)


def trials(job: Job, cost: Cost) -> tuple[Path, list[Trial]]:
    """The path of the tree on all the training rows, and the trials that judge its steps.

    With validation rows, the one trial is of that path itself. Otherwise each fold has its own.
    """

    def tried(pair: tuple[Sample, Sample]) -> tuple[Path, Counts]:
        grown = job.grow(pair[0])
        return Path.of(grown, cost(grown)), arrivals(grown, pair[1])

    if job.validation is not None:
        path, unseen = tried((job.training, job.validation))
        return path, [Trial(path, unseen, path.alphas)]
    step(f"Growing the tree, and {FOLDS} more to choose how far to prune it")
    (path, _), *folds = in_threads(tried, [(job.training, job.training), *job.folds(FOLDS)])
    # A step holds over a range of prices; the geometric middle stands for it.
    middles = np.append(np.sqrt(path.alphas[:-1] * path.alphas[1:]), np.inf)
    return path, [Trial(*fold, middles) for fold in folds]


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
