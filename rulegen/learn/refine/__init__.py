"""Making a pruned binary tree cheaper, as `pricing` counts it, by changing its splits."""

from rulegen.learn.grown import Grown, majority
from rulegen.learn.job import Job
from rulegen.learn.options import ALGORITHMS, LearnOptions
from rulegen.learn.refine.forest import Stock
from rulegen.learn.refine.pricing import Prunable, Tariff
from rulegen.learn.refine.proposals import sprouted, with_rivals
from rulegen.learn.refine.settling import settled
from rulegen.learn.refine.sweep import swept, within_limits
from rulegen.learn.routing import Route
from rulegen.progress import step

_ROUNDS = 3
_WORK = 200_000
"""The most rounds times nodes times classes. Effort is counted, never timed."""


def refined(job: Job, grown: Grown, tariff: Tariff) -> Grown:
    rounds = min(_ROUNDS, _WORK // grown.counts.weights.size)
    if not (rounds and grown.is_split[0] and _leaves_splits_free(job.options)):
        return grown
    step("Rearranging the tree for shorter rules")
    for round_ in range(rounds):
        if round_:
            grown = _pruned(job, tariff, sprouted(job, grown))
        if not grown.is_split[0]:
            break
        grown = _pruned(job, tariff, swept(job, tariff, *with_rivals(job, grown)))
    return settled(job, grown)


def _leaves_splits_free(options: LearnOptions) -> bool:
    """Some options say how each split is to be chosen, and another split would defy them."""
    limits = (options.max_leaves, options.min_gain, options.max_features)
    multiway = ALGORITHMS[options.algorithm].multiway
    return not (multiway or any(limits) or options.splitter == "random")


def _pruned(job: Job, tariff: Tariff, nodes: Stock) -> Grown:
    (counts,) = job.training.rows.ask([Route(nodes.splits)])
    grown = Grown(*nodes, counts, majority(counts.weights, job.default))
    tree = Prunable(grown, job.training.layout, job.default)
    rows = counts.rows.sum(axis=1)[tree.bill.forest.items]
    return grown.keeping(tree.kept(tariff, within_limits(job, tree.bill, rows, depth=0)))
