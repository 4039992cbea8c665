"""What `--prune auto` does to a tree: pricing it, and rearranging it."""

from itertools import product

import numpy as np
import pytest

from rulegen.learn import Inputs, LearnOptions, learn
from rulegen.learn.data.preparing import prepare
from rulegen.learn.forest import Forest, NodePool, in_prefix_order
from rulegen.learn.grow.routing import Route
from rulegen.learn.job import Job
from rulegen.learn.prune.rule_cost import Penalty, TreeCosts
from rulegen.learn.refine import refined
from rulegen.learn.refine.proposals import with_resplits
from rulegen.learn.refine.rearranging import challengers_of
from rulegen.learn.refine.walking import ChallengerCounts
from rulegen.model import Categories
from rulegen.rules import estimate_size, extract
from tests.support.learning import correct, dataset, traffic, tree_of


def job_of(data, **options):
    return Job.of(LearnOptions(**options), *prepare(Inputs.of(data), seed=0))


def flat_penalty(job, price):
    return Penalty(price, np.ones(len(job.schema.classes)), category_price=0)


def errors(tree, data):
    return int((~correct(tree, data)).sum())


def path_cost(tree, data, price):
    """With one condition for each distinct bound on the path of each leaf that alerts."""
    alerts = [path for leaf, path in tree.paths() if tree.nodes[leaf].verdict != "c0"]
    bounds = sum(len({(c.feature, getattr(c, "le", 0) == np.inf) for c in p}) for p in alerts)
    return errors(tree, data) + price * (tree.leaf_count + bounds)


def true_cost(tree, data, price):
    return errors(tree, data) + price * (tree.leaf_count + extract(tree, "standalone").size)


def numbers(seed, rows):
    rng = np.random.default_rng(seed)
    x, y, z = rng.integers(0, 20, (3, rows))
    kind = np.where(rng.random(rows) < 0.2, rng.integers(0, 3, rows), (x // 6 + y // 9) % 3)
    return dataset([f"c{k}" for k in kind], "c0", x=x, y=y, z=z)


def overlapping_attacks(seed, rows):
    rng = np.random.default_rng(seed)
    a, b, c, d, e, f = rng.random((6, rows))
    attack = (a > 0.7) & (b < 0.4) | (c > 0.6) & (d > 0.6) | (e < 0.2) & (f < 0.5)
    return dataset(np.where(attack, "c1", "c0"), "c0", a=a, b=b, c=c, d=d, e=e, f=f)


@pytest.mark.parametrize("algorithm", ["cart", "id3"])
def test_prefix_order_holds_the_same_tree(algorithm):
    tree = job_of(traffic(0, 400), algorithm=algorithm).grow()
    order = in_prefix_order(tree)
    forest = Forest(NodePool.of(tree), order)
    assert (order[forest.breadth_first] == np.arange(len(tree))).all()
    assert (order[forest.links.parent] == tree.parent[order]).all()
    assert (forest.along_paths(order) == tree.inherited(np.arange(len(tree)), np.add)[order]).all()
    at_leaves = tree.counts.rows * ~tree.is_split[:, None]
    assert (forest.over_subtrees(at_leaves[order]) == tree.counts.rows[order]).all()


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("price", [0.4, 1.5, 4])
def test_no_pruning_has_cheaper_paths_and_the_rules_cost_no_more_than_was_said(seed, price):
    data = numbers(seed, 200)
    job = job_of(data, max_depth=3)
    tree, penalty = job.grow(), flat_penalty(job, price)
    said = TreeCosts(job, tree).cost(penalty)
    for choice in product([False, True], repeat=int(tree.is_split.sum())):
        kept = tree.is_split.copy()
        kept[tree.is_split] = choice
        assert said <= path_cost(job.tree(tree.keeping(kept)), data, price) + 1e-9
    chosen = job.tree(tree.keeping(TreeCosts(job, tree).kept(penalty)))
    assert true_cost(chosen, data, price) <= said + 1e-9


def test_rules_beside_a_leaf_with_their_verdict_do_not_pay_for_its_split():
    x, y, z = np.array(list(product([0, 1], repeat=3)) * 10).T
    job = job_of(dataset(np.where(x | y | z, "c1", "c0"), "c0", x=x, y=y, z=z))
    assert TreeCosts(job, job.grow()).cost(flat_penalty(job, 1)) == 4 + 3  # leaves, and conditions


@pytest.mark.parametrize("seed", range(3))
def test_a_contest_counts_what_routing_each_challenger_would(seed):
    job = job_of(traffic(seed, 1500, noise=0.2, weighted=True), max_depth=5)
    tree, resplit = with_resplits(job, job.grow())
    challengers, forest = challengers_of(tree, resplit)
    counts = sum(
        job.training.rows.ask([ChallengerCounts(tree, challengers, (run, 3)) for run in range(3)])
    )
    nodes = forest.breadth_first
    assert len(forest.roots) > 5
    for own in (nodes[forest.tree[nodes] == number] for number in range(len(forest.roots))):
        (routed,) = job.training.rows.ask([Route(forest.pool.splits.take(forest.items[own]))])
        expected = np.column_stack([routed.weights, routed.rows.sum(axis=1)])
        assert (forest.over_subtrees(counts)[own] == expected).all()


@pytest.mark.parametrize("seed", range(3))
def test_three_planted_rules_come_back_as_they_were(seed):
    tree = learn(
        Inputs.of(overlapping_attacks(seed, 5000), size_of=estimate_size), LearnOptions()
    ).tree
    assert [len(rule.conditions) for rule in extract(tree, "standalone").rules] == [2, 2, 2]
    assert correct(tree, overlapping_attacks(99, 20_000)).mean() > 0.998


def test_a_test_that_many_branches_repeat_is_lifted_above_them():
    """Growing asks for the kind first, as that tells most, and then each kind asks for `on`."""
    rng = np.random.default_rng(0)
    kind, on = rng.integers(0, 8, 4000), rng.random(4000) < 0.97
    data = dataset(
        np.where(on, np.char.add("c", (kind + 1).astype(str)), "c0"), "c0", kind=kind, on=on
    )
    assert tree_of(data, prune="none", criterion="entropy").leaf_count == 16
    assert tree_of(data).leaf_count == 9
    assert correct(tree_of(data), data).all()


@pytest.mark.parametrize("seed", range(4))
def test_rearranging_makes_a_tree_cheaper(seed):
    data = traffic(seed, 2000, classes=4)
    job = job_of(data)
    tree, penalty = job.grow(), flat_penalty(job, 0.5)
    pruned = tree.keeping(TreeCosts(job, tree).kept(penalty))
    before, after = job.tree(pruned), job.tree(refined(job, pruned, penalty))
    assert true_cost(after, data, 0.5) < true_cost(before, data, 0.5)


@pytest.mark.parametrize("seed", range(4))
def test_limits_hold(seed):
    data = traffic(seed, 3000, classes=4)

    def nodes(**options):
        return tree_of(data, **options).nodes

    assert tree_of(data, max_depth=3).depth == 3
    assert tree_of(data, max_leaves=6).leaf_count <= 6
    assert min(sum(node.counts) for node in nodes(min_samples_leaf=70)) >= 70
    assert min(sum(node.counts) for node in nodes(min_weight_fraction_leaf=0.05)) >= 150
    assert min(sum(node.counts) for node in nodes(min_samples_split=400) if node.branches) >= 400


@pytest.mark.parametrize("seed", range(6))
def test_moved_splits_list_their_own_categories_and_keep_unseen_ones_quiet(seed):
    data = traffic(seed, 3000, classes=4)
    tree, checked = tree_of(data), 0
    arrived = {0: np.arange(len(data))}
    for index, node in enumerate(tree.nodes):
        rows = arrived[index]
        assert sum(node.counts) == len(rows) > 0
        for branch in node.branches:
            arrived[branch.child] = rows[data.rows.where(branch.condition, rows)]
        if node.branches and isinstance(node.branches[0].condition, Categories):
            listed, rest = sorted(node.branches, key=lambda branch: branch.condition.negated)
            column = data.ranked(listed.condition.feature)
            assert listed.condition.values <= set(map(column.value, rows))
            loud, quiet = (tree.nodes[branch.child].counts for branch in (listed, rest))
            assert loud[0] / sum(loud) <= quiet[0] / sum(quiet)
            checked += 1
    assert checked


@pytest.mark.parametrize("rows", [150, 1000, 5000])
def test_pure_noise_gives_next_to_no_rules(rows):
    leaves = []
    for seed in range(5):
        rng = np.random.default_rng(seed)
        x, y, z = rng.random((3, rows))
        hosts = [f"h{k}" for k in rng.integers(0, rows // 3, rows)]
        labels = np.where(rng.random(rows) < 0.3, "a", "n")
        leaves.append(tree_of(dataset(labels, "n", x=x, y=y, z=z, host=hosts)).leaf_count)
    assert np.median(leaves) == 1


@pytest.mark.parametrize("noise", [0, 0.02])
def test_a_rare_port_is_found_beside_a_common_attack_of_the_same_class(noise):
    rng = np.random.default_rng(0)
    port, size = rng.integers(1, 60_000, 60_000), rng.random(60_000)
    port[:30], port[30:32], size[:32] = 4444, (4443, 4445), size[:32] / 2
    attack = ((port == 4444) | (size > 0.9)) ^ (rng.random(60_000) < noise) & (size > 0.5)
    tree = tree_of(dataset(np.where(attack, "a", "n"), "n", port=port, size=size))
    assert [tree.verdict({"port": p, "size": 0.3}) for p in (4443, 4444, 4445)] == ["n", "a", "n"]


def test_the_path_is_of_rising_prices_and_one_is_chosen():
    path = learn(Inputs.of(traffic(0, 2000)), LearnOptions()).path
    assert sum(step.chosen for step in path) == 1
    assert (np.diff([step.alpha for step in path]) > 0).all()
    assert path[0].leaves > path[-1].leaves


def test_entropy_takes_the_place_of_gini_only_for_auto():
    asked = [{}, {"prune": "none"}, {"criterion": "gini"}, {"algorithm": "c45", "prune": "auto"}]
    names = [LearnOptions(**options).criterion_name for options in asked]
    assert names == ["entropy", "gini", "gini", "gain-ratio"]
