"""The tree of an updated policy, and the proof that the two are equal."""

from dataclasses import replace

import numpy as np

from rulegen.learn.data.levels import on_levels
from rulegen.model import Categories, Dataset, Node, Range, Rule, RuleSet, Schema, Tree
from rulegen.numerics.threads import OnePart
from rulegen.pipeline.training.learning import counted
from rulegen.pipeline.training.proving import proved
from rulegen.rules.to_tree import tree_of

_MOST_LEAVES = 10_000


def fits_a_tree(rule: Rule, schema: Schema) -> bool:
    return all(
        isinstance(own, Range | Categories) and schema.by_name[own.feature].type != "time"
        for own in rule.conditions
    )


def is_usable(tree: Tree | None, schema: Schema, rows: Dataset) -> bool:
    return tree is not None and all(
        own.name in rows.rows.columns
        and getattr(schema.by_name.get(own.name), "type", 0) == own.type
        for own in tree.used_features
    )


def with_tree(
    policy: RuleSet, old: Tree | None, fresh: Tree, rows: Dataset
) -> tuple[RuleSet, Tree]:
    """The policy gains its standing. If no small tree equals it, it approximates a learned one."""
    schema, learned = policy.schema, policy.learned()
    fitting = [_unwritten(rule) for rule in learned.rules if fits_a_tree(rule, schema)]
    equal = _equal_tree(replace(learned, rules=tuple(fitting)), old)
    near = old if old and old.schema.classes == schema.classes else fresh
    labels = on_levels(rows.labels, np.array(schema.classes, dtype=object))
    tree = counted(equal or replace(near, schema=schema), OnePart(replace(rows, labels=labels)))
    if len(fitting) < len(learned.rules):
        return replace(policy, standing="edited"), tree
    standing = proved(learned, tree).standing if equal else "approximate"
    return replace(policy, standing=standing), tree


def _equal_tree(rules: RuleSet, old: Tree | None) -> Tree | None:
    """The old tree's shape is kept where that is possible."""
    leaf = Node(rules.default, ())
    starts: list[tuple[tuple[Node, ...], int]] = [((leaf,), _MOST_LEAVES)]
    if old is not None:
        nodes = tuple(replace(leaf, branches=node.branches) for node in old.nodes)
        starts.insert(0, (nodes, _MOST_LEAVES // 10))
    for nodes, most_splits in starts:
        tree, is_exact = tree_of(rules, Tree(rules.schema, nodes), most_splits)
        if is_exact and len(tree.nodes) <= 2 * _MOST_LEAVES:
            return tree
    return None


def _unwritten(rule: Rule) -> Rule:
    """`ge: 5` as the plain bound that it stands for."""
    conditions = (replace(c, written=()) if isinstance(c, Range) else c for c in rule.conditions)
    return replace(rule, conditions=tuple(conditions))
