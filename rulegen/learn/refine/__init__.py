"""Making a pruned binary tree cheaper, as `pricing` counts it, by changing its splits."""

from collections.abc import Iterator

from rulegen.learn.array_tree import Grown, majority
from rulegen.learn.grow.routing import Counts, Route
from rulegen.learn.job import Job
from rulegen.learn.options import ALGORITHMS, LearnOptions
from rulegen.learn.refine.forest import Stock
from rulegen.learn.refine.pricing import Prunable, Tariff
from rulegen.learn.refine.proposals import sprouted, with_rivals
from rulegen.learn.refine.settling import settled
from rulegen.learn.refine.sweep import swept, within_limits
from rulegen.learn.refine.thresholds import with_shared_thresholds
from rulegen.progress import step

_PRICE_FACTORS = (1, 3, 1)
"""One for each round. A dear round drops weak subtrees, and the next grows others instead."""
_ONE_ROUND_ROWS = 500_000
_LEEWAY = 1.1
"""What was grown anew has fitted less noise, so it is kept even at a slightly higher cost."""
_MOST_CELLS = 100_000
"""Nodes times classes. A larger tree would take long, and no one would read its rules."""


def refined(job: Job, grown: Grown, tariff: Tariff) -> Grown:
    fits = grown.counts.weights.size <= _MOST_CELLS
    if not (grown.is_split[0] and fits and _leaves_splits_free(job.options)):
        return grown
    step("Rearranging the tree for shorter rules")
    trees = list(_rounds(job, grown, tariff))
    first_cost, last_cost = (Prunable(job, tree).cost(tariff) for tree in (trees[0], trees[-1]))
    best = trees[-1] if last_cost <= _LEEWAY * first_cost else trees[0]
    shared = _pruned(job, tariff, with_shared_thresholds(job, best))
    return settled(job, shared if _pays(job, tariff, best, shared) else best)


def _rounds(job: Job, grown: Grown, tariff: Tariff) -> Iterator[Grown]:
    factors = _PRICE_FACTORS[:1] if len(job.training) > _ONE_ROUND_ROWS else _PRICE_FACTORS
    for number, factor in enumerate(factors):
        own = tariff._replace(price=tariff.price * factor)
        if number:
            grown = _pruned(job, own, sprouted(job, grown))
        grown = _pruned(job, own, swept(job, own, *with_rivals(job, grown)))
        yield grown


def _pays(job: Job, tariff: Tariff, old: Grown, new: Grown) -> bool:
    """Thresholds that move together can add errors, and only simplifying shows what they save."""
    before, after = (tree.training_errors.sum(where=~tree.is_split) for tree in (old, new))
    if after <= before or job.size_of is None:
        return bool(after <= before)
    saved = job.size_of(job.tree(old)) - job.size_of(job.tree(new))
    return bool((after - before) / old.row_weight < tariff.price * saved)


def _leaves_splits_free(options: LearnOptions) -> bool:
    """Some options say how each split is to be chosen, and another split would defy them."""
    limits = (options.max_leaves, options.min_gain, options.max_features)
    multiway = ALGORITHMS[options.algorithm].multiway
    return not (multiway or any(limits) or options.splitter == "random")


def _pruned(job: Job, tariff: Tariff, nodes: Stock) -> Grown:
    (counts,) = job.training.rows.ask([Route(nodes.splits)])
    grown = Grown(*nodes, counts, majority(counts.weights, job.default))
    bill = Prunable(job, grown).bill
    allowed = within_limits(job, bill, counts.rows.sum(axis=1)[bill.forest.items], depth=0)
    tree, places = bill.pruned(bill.cheapest(tariff, allowed).splits)
    old = bill.forest.items[places[tree.breadth_first]]
    return Grown(
        *tree.by_level(), Counts(counts.rows[old], counts.weights[old]), grown.verdict[old]
    )
