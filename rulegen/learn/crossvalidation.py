"""Cross-validating many sets of options on rows that are binned once.

Options that differ only in depth, in leaves or in pruning start from the same tree: growing goes
level by level, and no split depends on what will lie below it. So a fold grows that tree once.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import Any

import numpy as np

from rulegen.learn.array_tree import ArrayTree
from rulegen.learn.data.folds import Fold
from rulegen.learn.data.preparing import prepare
from rulegen.learn.data.sample import Sample
from rulegen.learn.data.shard import Shard
from rulegen.learn.inputs import Inputs
from rulegen.learn.job import Job, arrivals, best_first
from rulegen.learn.learner import PRUNERS, Learned, run
from rulegen.learn.options import LearnOptions
from rulegen.model.condition import Mask
from rulegen.numerics.kernel import Ints
from rulegen.numerics.threads import in_threads
from rulegen.progress import one_step, step

HitsOfRules = Callable[[Job, Fold], int]


class CrossValidation:
    """Candidates on one table. They all have the same seed and the same class weights."""

    def __init__(self, candidates: Sequence[LearnOptions], inputs: Inputs) -> None:
        step("Binning the rows")
        self._candidates, self._inputs = candidates, inputs
        self._sample, self._validation = prepare(inputs, candidates[0].seed)
        self._on_all_rows = self._job(self._sample)

    def learn(self, options: LearnOptions) -> Learned:
        """From all the rows, and without shared trees, so that it takes as long as in training."""
        return run(replace(self._on_all_rows, options=options), self._inputs)

    def cross_validate(
        self, folds: Sequence[Fold], hits_of_rules: HitsOfRules | None = None
    ) -> tuple[Ints, Ints]:
        """The right verdicts by candidate and fold, and the rows that each fold scored.

        `hits_of_rules` scores the candidates whose rules are pruned after their tree is.
        """
        parts = in_threads(self._part, folds)
        hits = np.empty((len(self._candidates), len(folds)), dtype=np.int64)
        done = 0
        for family in _families(self._candidates):
            with one_step(f"Cross-validating: {done} of {len(hits)} done"):
                members = [self._candidates[position] for position in family]
                score = partial(_hits, members, hits_of_rules)
                hits[family] = np.transpose(in_threads(score, parts))
            done += len(family)
        return hits, np.array([len(scored) for _, scored, _ in parts])

    def _part(self, fold: Fold) -> tuple[Job, Sample, Fold]:
        training, scored = (self._sample.map(partial(_among, rows)) for rows in fold)
        return self._job(training), scored, fold

    def _job(self, training: Sample) -> Job:
        return Job.of(self._candidates[0], training, self._validation, self._inputs.size_of)


def _hits(
    family: Sequence[LearnOptions],
    hits_of_rules: HitsOfRules | None,
    part: tuple[Job, Sample, Fold],
) -> list[int]:
    job, scored, fold = part
    sharing = _SharingJob.for_family(job, family)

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
    prune = "auto" if options.pruning == "auto" else "none"  # `auto` has a say in growing
    return replace(options, criterion=options.criterion_name, prune=prune, **unset)


def _families(candidates: Sequence[LearnOptions]) -> list[list[int]]:
    """The positions of the candidates that can share their trees."""
    families: dict[str, list[int]] = {}
    for position, options in enumerate(candidates):
        # By spelling, since as `max_features` 1 is a count and 1.0 a share.
        families.setdefault(repr(_unlimited(options)), []).append(position)
    return list(families.values())


def _depth_needed(options: LearnOptions) -> int | None:
    by_leaves = None if options.max_leaves is None else options.max_leaves - 1
    return min((d for d in (options.max_depth, by_leaves) if d is not None), default=None)


@dataclass(frozen=True, eq=False)
class _SharingJob(Job):
    """It and its copies grow each tree once, deep enough for all, and cut it to their limits."""

    depth: int | None = None
    trees: dict[tuple[Sample, LearnOptions], ArrayTree] = field(default_factory=dict)
    inner_folds: dict[tuple[Sample, int], list[tuple[Sample, Sample]]] = field(default_factory=dict)

    @classmethod
    def for_family(cls, job: Job, family: Sequence[LearnOptions]) -> _SharingJob:
        depths = list(map(_depth_needed, family))
        deepest = None if None in depths else max(depth or 0 for depth in depths)
        return cls(**{own.name: getattr(job, own.name) for own in fields(job)}, depth=deepest)

    def grow(self, sample: Sample | None = None) -> ArrayTree:
        sample, options = self.training if sample is None else sample, self.options
        shared = replace(_unlimited(options), max_depth=self.depth)
        if (sample, shared) not in self.trees:
            self.trees[sample, shared] = Job.grow(replace(self, options=shared), sample)
        tree = self.trees[sample, shared]
        if options.max_depth is not None:
            tree = tree.to_depth(options.max_depth)
        if options.max_leaves is not None:
            tree = best_first(tree, self.impurities(tree), options.max_leaves)
        return tree

    def folds(self, count: int) -> list[tuple[Sample, Sample]]:
        if (self.training, count) not in self.inner_folds:
            self.inner_folds[self.training, count] = super().folds(count)
        return self.inner_folds[self.training, count]
