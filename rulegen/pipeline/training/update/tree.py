"""The tree of an updated policy, and the proof that the two are equal."""

from dataclasses import replace

import numpy as np

from rulegen.learn.data.levels import on_levels
from rulegen.model import Categories, Dataset, Node, Range, Rule, RuleSet, Schema, Tree
from rulegen.numerics.threads import OnePart
from rulegen.pipeline.training.learning import counted
from rulegen.pipeline.training.proving import proved
from rulegen.rules.to_tree import tree_of

_MOST_SPLITS = 20_000
"""Where there is no old tree to start from."""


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


def with_tree(policy: RuleSet, old: Tree | None, rows: Dataset) -> tuple[RuleSet, Tree]:
    """The policy gains its standing."""
    schema, learned = policy.schema, policy.learned()
    fitting = [_unwritten(rule) for rule in learned.rules if fits_a_tree(rule, schema)]
    plain = replace(learned, rules=tuple(fitting))
    is_exact = False
    if old is not None:
        nodes = (replace(node, verdict=schema.default) for node in old.nodes)
        tree, is_exact = tree_of(plain, Tree(schema, tuple(nodes)))
    if not is_exact:
        tree, is_exact = tree_of(plain, Tree(schema, (Node(schema.default, ()),)), _MOST_SPLITS)
    labels = on_levels(rows.labels, np.array(schema.classes, dtype=object))
    tree = counted(tree, OnePart(replace(rows, labels=labels)))
    if len(fitting) < len(learned.rules):
        return replace(policy, standing="edited"), tree
    standing = proved(learned, tree).standing if is_exact else "approximate"
    return replace(policy, standing=standing), tree


def _unwritten(rule: Rule) -> Rule:
    """`ge: 5` as the plain bound that it stands for."""
    conditions = (replace(c, written=()) if isinstance(c, Range) else c for c in rule.conditions)
    return replace(rule, conditions=tuple(conditions))
