"""How well each strength of cost-complexity pruning does on rows that growing did not see."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from rulegen.learn.grown import Grown
from rulegen.learn.job import Job, arrivals
from rulegen.learn.path import Path
from rulegen.learn.routing import Counts
from rulegen.model.kernel import Floats
from rulegen.model.pruning import PruningStep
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


def trials(job: Job, path: Path, cost: Cost) -> Iterator[Trial]:
    """The path itself on the validation rows, if there are any; else a path for each fold."""
    if job.validation is not None:
        yield Trial(path, arrivals(path.grown, job.validation), path.alphas)
        return
    # A step holds over a range of prices; the geometric middle stands for it.
    middles = np.append(np.sqrt(path.alphas[:-1] * path.alphas[1:]), np.inf)
    for number, (others, fold) in enumerate(job.folds(FOLDS), start=1):
        step(f"Choosing how far to prune: fold {number} of {FOLDS}")
        grown = job.grow(others)
        yield Trial(Path.of(grown, cost(grown)), arrivals(grown, fold), middles)


def steps(path: Path, chosen: int, error_rates: Floats | None = None) -> tuple[PruningStep, ...]:
    leaves = path.leaves(path.alphas).tolist()
    return tuple(
        PruningStep(
            alpha, leaves[i], None if error_rates is None else 1 - error_rates.item(i), i == chosen
        )
        for i, alpha in enumerate(path.alphas.tolist())
    )


def strongest_within(error_rates: Floats, slack: float) -> int:
    """The step with the smallest tree, of those that are at most `slack` worse than the best."""
    return int(np.flatnonzero(error_rates <= error_rates.min() + slack)[-1])
