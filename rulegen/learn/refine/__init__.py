"""Making a pruned binary tree cheaper, as `rule_cost` counts it, by changing its splits."""

from collections.abc import Iterator

from rulegen.learn.array_tree import ArrayTree, majority
from rulegen.learn.forest import NodePool
from rulegen.learn.grow.routing import Counts, Route
from rulegen.learn.job import Job
from rulegen.learn.options import ALGORITHMS, LearnOptions
from rulegen.learn.prune.rule_cost import Penalty, TreeCosts
from rulegen.learn.refine.proposals import regrown, with_resplits
from rulegen.learn.refine.rearranging import rearranged, within_limits
from rulegen.learn.refine.thresholds import with_shared_thresholds
from rulegen.learn.refine.unknowns import with_unknowns_rerouted
from rulegen.progress import step

_PRICE_FACTORS = (1, 3, 1)
"""One for each round. A high price drops weak subtrees, and the next round grows others."""
_ONE_ROUND_ROWS = 500_000
_LEEWAY = 1.1
"""What was grown anew has fitted less noise, so it is kept even at a slightly higher cost."""
_MOST_CELLS = 100_000
"""Nodes times classes. A larger tree would take long, and no one would read its rules."""


def refined(job: Job, tree: ArrayTree, penalty: Penalty) -> ArrayTree:
    fits = tree.counts.weights.size <= _MOST_CELLS
    if not (tree.is_split[0] and fits and _leaves_splits_free(job.options)):
        return tree
    step("Rearranging the tree for shorter rules")
    trees = list(_rounds(job, tree, penalty))
    first_cost, last_cost = (TreeCosts(job, each).cost(penalty) for each in (trees[0], trees[-1]))
    best = trees[-1] if last_cost <= _LEEWAY * first_cost else trees[0]
    shared = _pruned(job, penalty, with_shared_thresholds(job, best))
    return with_unknowns_rerouted(job, shared if _pays(job, penalty, best, shared) else best)


def _rounds(job: Job, tree: ArrayTree, penalty: Penalty) -> Iterator[ArrayTree]:
    factors = _PRICE_FACTORS[:1] if len(job.training) > _ONE_ROUND_ROWS else _PRICE_FACTORS
    for number, factor in enumerate(factors):
        own = penalty._replace(price=penalty.price * factor)
        if number:
            tree = _pruned(job, own, regrown(job, tree))
        tree = _pruned(job, own, rearranged(job, own, *with_resplits(job, tree)))
        yield tree


def _pays(job: Job, penalty: Penalty, old: ArrayTree, new: ArrayTree) -> bool:
    """Thresholds that move together can add errors, and only simplifying shows what they save."""
    before, after = (tree.training_errors.sum(where=~tree.is_split) for tree in (old, new))
    if after <= before or job.size_of is None:
        return bool(after <= before)
    saved = job.size_of(job.tree(old)) - job.size_of(job.tree(new))
    return bool((after - before) / old.row_weight < penalty.price * saved)


def _leaves_splits_free(options: LearnOptions) -> bool:
    """Some options say how each split is to be chosen, and another split would defy them."""
    limits = (options.max_leaves, options.min_gain, options.max_features)
    multiway = ALGORITHMS[options.algorithm].multiway
    return not (multiway or any(limits) or options.splitter == "random")


def _pruned(job: Job, penalty: Penalty, nodes: NodePool) -> ArrayTree:
    (counts,) = job.training.rows.ask([Route(nodes.splits)])
    tree = ArrayTree(*nodes, counts, majority(counts.weights, job.default))
    costs = TreeCosts(job, tree).costs
    allowed = within_limits(job, costs, counts.rows.sum(axis=1)[costs.forest.items], depth=0)
    forest, places = costs.pruned(costs.cheapest(penalty, allowed).splits)
    old = costs.forest.items[places[forest.breadth_first]]
    return ArrayTree(
        *forest.by_level(), Counts(counts.rows[old], counts.weights[old]), tree.verdict[old]
    )
