"""From rows to a tree, by way of its rules where those are pruned too."""

import operator
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from rulegen.learn import Inputs, Learned, LearnOptions, learn
from rulegen.learn.learner import Confusions
from rulegen.learn.prune.rule_pruning import RulePruner
from rulegen.model import Dataset, Model, RuleSet, Tree
from rulegen.model.parts import Parts
from rulegen.pipeline.training.proving import proved_rules
from rulegen.rules import extract
from rulegen.rules.generalise import generalised
from rulegen.rules.to_tree import tree_of


def learn_tree(inputs: Inputs, options: LearnOptions) -> tuple[Learned, RuleSet | None]:
    """Also the tree's standalone rules, if they were made on the way. They are yet to be proved."""
    if len(inputs.training.total(_captures, operator.or_)) < 2:
        return with_pruned_rules(learn(inputs, options))
    from rulegen.learn.captures.learning import learn_across_captures

    learned, folds = learn_across_captures(inputs, options)
    counts = [rows.total(partial(_outcomes, model_of(own))) for own, rows in folds]
    return with_pruned_rules(replace(learned, left_out=_confusions(counts)))


def with_pruned_rules(learned: Learned) -> tuple[Learned, RuleSet | None]:
    if learned.pruner is None:
        return learned, None
    # The tree is about to follow the rules, so a fault in them would not show afterwards.
    rules = learned.pruner.pruned(proved_rules(learned.tree, "standalone"))
    shorter = _generalised(rules, learned.tree, learned.pruner)
    tree, is_exact = tree_of(shorter, learned.tree)
    if is_exact:
        rules = shorter
    elif shorter is not rules:
        tree, is_exact = tree_of(rules, learned.tree)
    return replace(learned, tree=counted(tree, learned.pruner.rows)), rules if is_exact else None


def model_of(learned: Learned) -> Model:
    """What gives the verdicts of `with_pruned_rules`, without a tree to follow it or a proof."""
    if learned.pruner is None:
        return learned.tree
    rules = learned.pruner.pruned(extract(learned.tree, "standalone"))
    return _generalised(rules, learned.tree, learned.pruner)


def _generalised(rules: RuleSet, tree: Tree, pruner: RulePruner) -> RuleSet:
    if pruner.price <= 0:
        return rules
    wider = generalised(rules, tree, pruner.savings)
    return rules if wider.size == rules.size else pruner.irredundant(wider)


def counted(tree: Tree, rows: Parts[Dataset]) -> Tree:
    """With these rows at its nodes, and their majority as the verdict of each split."""
    counts, nodes = rows.total(partial(_leaf_counts, tree)), list(tree.nodes)
    for at, node in reversed(list(enumerate(nodes))):
        if node.branches:
            counts[at] = counts[[branch.child for branch in node.branches]].sum(axis=0)
        is_majority = node.branches and counts[at].any()
        verdict = tree.schema.classes[counts[at].argmax()] if is_majority else node.verdict
        nodes[at] = replace(node, verdict=verdict, counts=tuple(counts[at].tolist()))
    return replace(tree, nodes=tuple(nodes))


def _leaf_counts(tree: Tree, dataset: Dataset) -> NDArray[np.intp]:
    shape = len(tree.outcomes), len(tree.schema.classes)
    cells = tree.decide(dataset.rows) * shape[1] + dataset.labels.ranks
    cells = cells if dataset.weights is None else cells[dataset.weights > 0]
    return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)


def _captures(dataset: Dataset) -> set[str]:
    if dataset.origins is None:
        return set()
    capture = dataset.origins.capture
    return set(capture.levels[capture.level_counts() > 0])


def _outcomes(model: Model, dataset: Dataset) -> Counter[tuple[str, str, str]]:
    """Rows by capture, label and verdict."""
    assert dataset.origins is not None
    capture, labels = dataset.origins.capture, dataset.labels
    shape = len(capture.levels), len(labels.levels), len(model.outcomes)
    cells = np.ravel_multi_index((capture.ranks, labels.ranks, model.decide(dataset.rows)), shape)
    found = Counter[tuple[str, str, str]]()
    for cell, count in zip(*np.unique(cells, return_counts=True), strict=True):
        name, label, outcome = np.unravel_index(cell, shape)
        found[capture.levels[name], labels.levels[label], model.outcomes[outcome][0]] += int(count)
    return found


def _confusions(counts: Sequence[Counter[tuple[str, str, str]]]) -> Confusions:
    confusions: dict[str, dict[str, dict[str, int]]] = defaultdict(dict)
    for (capture, label, verdict), rows in sorted(sum(counts, Counter()).items()):
        confusions[capture].setdefault(label, {})[verdict] = rows
    return dict(confusions)
