"""Cross-validating many sets of options on rows that are binned once.

Options that differ only in depth, in leaves or in pruning start from the same tree: growing goes
level by level, and no split depends on what will lie below it. So a fold grows that tree once.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np

from rulegen.learn.array_tree import ArrayTree
from rulegen.learn.data.folds import Fold
from rulegen.learn.data.preparing import prepare
from rulegen.learn.data.sample import Sample
from rulegen.learn.data.shard import Shard
from rulegen.learn.grow.grower import charges_cuts
from rulegen.learn.inputs import Inputs
from rulegen.learn.job import Job, arrivals, best_first
from rulegen.learn.learner import PRUNERS, Learned, run
from rulegen.learn.options import LearnOptions
from rulegen.model.condition import Mask
from rulegen.numerics.kernel import Ints
from rulegen.numerics.threads import in_threads
from rulegen.progress import step

HitsOfRules = Callable[[Job, Fold], int]


class CrossValidation:
    """One table and its folds, for candidates that have the seed and class weights of `options`."""

    def __init__(self, options: LearnOptions, inputs: Inputs, folds: Sequence[Fold]) -> None:
        step("Binning the rows")
        self._options, self._inputs = options, inputs
        self._sample, self._validation = prepare(inputs, options.seed)
        self._on_all_rows = self._job(self._sample)
        self._parts = in_threads(self._part, folds)
        self.sizes: Ints = np.array([len(scored) for _, scored, _ in self._parts])
        """The rows that each fold scores."""

    def learn(self, family: Sequence[LearnOptions]) -> Iterator[tuple[Learned, float]]:
        """From all the rows, with the seconds that each would take if it shared no tree."""
        sharing = _SharingJob.like(self._on_all_rows)
        for options in family:
            own = replace(sharing, options=options, depth=_depth_needed(options), seconds_saved=[])
            started = perf_counter()
            learned = run(own, self._inputs)
            yield learned, perf_counter() - started + sum(own.seconds_saved)

    def hits(self, family: Sequence[LearnOptions], of_rules: HitsOfRules | None = None) -> Ints:
        """The right verdicts by candidate and fold.

        `of_rules` scores the candidates whose rules are pruned after their tree is.
        """
        return np.transpose(in_threads(partial(_hits, family, of_rules), self._parts))

    def _part(self, fold: Fold) -> tuple[Job, Sample, Fold]:
        training, scored = (self._sample.map(partial(_among, rows)) for rows in fold)
        return self._job(training), scored, fold

    def _job(self, training: Sample) -> Job:
        return Job.of(self._options, training, self._validation, self._inputs.size_of)


def _hits(
    family: Sequence[LearnOptions],
    hits_of_rules: HitsOfRules | None,
    part: tuple[Job, Sample, Fold],
) -> list[int]:
    job, scored, fold = part
    depths = list(map(_depth_needed, family))
    sharing = _SharingJob.like(job, None if None in depths else max(depth or 0 for depth in depths))

    def hits(options: LearnOptions) -> int:
        own = replace(sharing, options=options)
        if hits_of_rules is not None and options.prunes_rules:
            return hits_of_rules(own, fold)
        tree = _pruned(own)
        return len(scored) - int(tree.errors(arrivals(tree, scored).rows)[~tree.is_split].sum())

    return list(map(hits, family))


def _among(chosen: Mask, shard: Shard) -> Shard:
    return shard.at_root(shard.members[chosen[shard.members]])


def _pruned(job: Job) -> ArrayTree:
    options = job.options
    return PRUNERS[options.pruning](job).tree if options.max_fpr is None else run(job).array_tree


def _unlimited(options: LearnOptions) -> LearnOptions:
    """Only the options that shape growing: not pruning, limits on size or the class weights."""
    names = ("ccp_alpha", "max_depth", "max_leaves", "class_weight")
    unset: dict[str, Any] = dict.fromkeys(names)
    prune = "auto" if charges_cuts(options) else "none"
    return replace(options, criterion=options.criterion_name, prune=prune, **unset)


def families(candidates: Sequence[LearnOptions]) -> list[list[int]]:
    """The positions of the candidates that can share their trees."""
    found: dict[str, list[int]] = {}
    for position, options in enumerate(candidates):
        # By spelling, since as `max_features` 1 is a count and 1.0 a share.
        found.setdefault(repr(_unlimited(options)), []).append(position)
    return list(found.values())


def _depth_needed(options: LearnOptions) -> int | None:
    by_leaves = None if options.max_leaves is None else options.max_leaves - 1
    return min((d for d in (options.max_depth, by_leaves) if d is not None), default=None)


@dataclass(frozen=True, eq=False)
class _SharingJob(Job):
    """It and its copies grow each tree once, deep enough for all, and cut it to their limits."""

    depth: int | None = None
    trees: dict[tuple[Sample, LearnOptions], tuple[ArrayTree, float]] = field(default_factory=dict)
    """Each with the seconds that it took."""
    inner_folds: dict[tuple[Sample, int], list[tuple[Sample, Sample]]] = field(default_factory=dict)
    seconds_saved: list[float] = field(default_factory=list)

    @classmethod
    def like(cls, job: Job, depth: int | None = None) -> _SharingJob:
        return cls(**{own.name: getattr(job, own.name) for own in fields(job)}, depth=depth)

    def grow(self, sample: Sample | None = None) -> ArrayTree:
        sample, options = self.training if sample is None else sample, self.options
        shared = replace(_unlimited(options), max_depth=self.depth)
        if (sample, shared) in self.trees:
            tree, seconds = self.trees[sample, shared]
            self.seconds_saved.append(seconds)
        else:
            started = perf_counter()
            tree = Job.grow(replace(self, options=shared), sample)
            self.trees[sample, shared] = tree, perf_counter() - started
        if options.max_depth is not None:
            tree = tree.to_depth(options.max_depth)
        if options.max_leaves is not None:
            tree = best_first(tree, self.impurities(tree), options.max_leaves)
        return tree

    def folds(self, count: int) -> list[tuple[Sample, Sample]]:
        if (self.training, count) not in self.inner_folds:
            self.inner_folds[self.training, count] = super().folds(count)
        return self.inner_folds[self.training, count]
