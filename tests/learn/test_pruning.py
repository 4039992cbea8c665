import numpy as np
import pytest
from scipy.stats import binomtest

from rulegen.errors import InputError
from rulegen.learn import Inputs, LearnOptions, learn
from rulegen.learn.data.preparing import prepare
from rulegen.learn.job import Job, arrivals
from rulegen.learn.learner import PRUNERS
from rulegen.learn.options import ALGORITHMS, PRUNING_METHODS
from rulegen.learn.prune.ccp_path import Path
from tests.support.learning import correct, dataset, sample_of, traffic, tree_of


def noisy_step(seed, rows, noise=0.1):
    rng = np.random.default_rng(seed)
    x, y = rng.random((2, rows))
    return dataset(np.where((x > 0.6) ^ (rng.random(rows) < noise), "a", "n"), "n", x=x, y=y)


def overlapping(seed, rows):
    rng = np.random.default_rng(seed)
    attack = rng.random(rows) < 0.5
    x, y = rng.normal(attack * 1.5, 1, (2, rows))
    return dataset(np.where(attack, "a", "n"), "n", x=x, y=y)


def test_every_method_that_can_be_named_exists():
    assert tuple(PRUNERS) == PRUNING_METHODS


@pytest.mark.parametrize("prune", [name for name in PRUNING_METHODS if name != "none"])
def test_pruning_drops_noise(prune):
    data, fresh = noisy_step(0, 2000), noisy_step(1, 4000)
    pruned, full = tree_of(data, prune=prune), tree_of(data, prune="none")
    assert pruned.leaf_count < full.leaf_count * (1 if prune == "rep-strict" else 0.5)
    assert correct(pruned, fresh).mean() > correct(full, fresh).mean()
    assert sum(pruned.nodes[0].counts) == len(data)


@pytest.mark.parametrize("rows", [10, 30, 99, 100, 200, 3000])
def test_auto_finds_one_step_in_tables_of_any_size(rows):
    fresh = noisy_step(9, 2000, noise=0)
    trees = [tree_of(noisy_step(seed, rows, noise=0.05)) for seed in range(7)]
    assert np.median([tree.leaf_count for tree in trees]) == 2
    assert np.median([correct(tree, fresh).mean() for tree in trees]) > 0.85


def test_auto_keeps_a_rare_class_that_accuracy_would_not_miss():
    rng = np.random.default_rng(0)
    x, y = rng.random((2, 20_000))
    labels = np.where((x > 0.6) ^ (rng.random(20_000) < 0.05), "dos", "normal").astype(object)
    labels[:6], x[:6], y[:6] = "rootkit", 0.3, 2
    assert tree_of(dataset(labels, "normal", x=x, y=y)).verdict({"x": 0.3, "y": 2}) == "rootkit"


def test_auto_keeps_a_pair_of_attacks_in_a_tiny_table():
    data = dataset("n" * 40 + "aa" + "n" * 40, "n", x=[*range(40), 50, 50, *range(60, 100)])
    assert correct(tree_of(data), data).all()


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("prune", PRUNING_METHODS)
def test_the_smallest_tables(algorithm, prune):
    tree = tree_of(dataset("ab", x=[1, 2], s="pq"), algorithm=algorithm, prune=prune)
    assert tree.nodes[0].counts == (1, 1)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_each_tree_of_the_path_is_the_cheapest_at_its_price(algorithm):
    job = Job.of(LearnOptions(algorithm), sample_of(traffic(0, 800, noise=0.3)))
    tree = job.grow()
    errors = tree.training_errors
    path = Path.of(tree, errors)
    for alpha in path.alphas * 1.001 + 1e-6:
        cheapest = tree.keeping(tree.kept_upwards(errors + alpha * (tree.weight > 0), np.less))
        assert job.tree(path.at(alpha)) == job.tree(cheapest)
        assert path.leaves(np.array([alpha])) == job.tree(cheapest).leaf_count


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_validation_rows_go_where_the_finished_tree_sends_them(algorithm):
    data, other = traffic(0, 300), traffic(1, 2000)
    job = Job.of(LearnOptions(algorithm), *prepare(Inputs.of(data, other)))
    tree = job.grow()
    leaves = np.bincount(job.tree(tree).decide(other.rows), minlength=len(tree))
    assert (arrivals(tree, job.validation).rows.sum(axis=1) * ~tree.is_split == leaves).all()


def test_the_path_shows_validation_accuracy_and_the_choice():
    data, validation = noisy_step(0, 500), noisy_step(1, 500)
    learned = learn(Inputs.of(data, validation), LearnOptions(prune="ccp"))
    (chosen,) = [step for step in learned.path if step.chosen]
    assert chosen.accuracy == max(step.accuracy for step in learned.path)
    assert chosen.accuracy == pytest.approx(correct(learned.tree, validation).mean())
    assert learned.path[-1].leaves == 1


def test_folds_are_stratified_and_part_the_rows():
    sample = sample_of(dataset("a" * 40 + "b" * 5, x=range(45)), seed=0)
    for others, fold in sample.folds(5):
        assert fold.counts.rows.tolist() == [[8, 1]]
        assert others.counts.rows.tolist() == [[32, 4]]


@pytest.mark.parametrize("prune", ["auto", "pessimistic"])
def test_the_budget_holds_on_new_rows_and_is_spent(prune):
    data, fresh = overlapping(0, 12_000), overlapping(1, 40_000)
    benign = fresh.labels.ranks == 1
    recalls = []
    for rate in (0.01, 0.05):
        learned = learn(Inputs.of(data), LearnOptions(max_fpr=rate, prune=prune))
        right, budget = correct(learned.tree, fresh), learned.budget
        assert rate / 4 < 1 - right[benign].mean() <= rate
        test = binomtest(budget.false_positives, budget.benign_rows, alternative="less")
        assert budget.bound == pytest.approx(test.proportion_ci(0.95).high)
        assert budget.bound <= rate
        assert budget.unconstrained == tree_of(data, prune=prune)
        recalls.append(right[~benign].mean())
    assert 0.2 < recalls[0] < recalls[1]


def test_a_budget_that_no_split_fits_gives_no_alerts():
    learned = learn(
        Inputs.of(dataset("aaan" * 1000, "n", x=[1] * 4000)), LearnOptions(max_fpr=0.01)
    )
    assert learned.tree.verdict({}) == "n"


def test_a_budget_says_how_many_benign_rows_it_takes():
    with pytest.raises(InputError, match=r"about 8,985 among the training rows"):
        tree_of(overlapping(0, 2000), max_fpr=0.001)


def test_a_budget_needs_a_benign_class():
    with pytest.raises(InputError, match="--benign"):
        tree_of(dataset("ab", x=[1, 2]), max_fpr=0.1)
