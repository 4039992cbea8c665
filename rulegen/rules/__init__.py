"""A tree as IF-AND-THEN rules that give its verdict on every possible record."""

from collections.abc import Callable
from dataclasses import replace

from rulegen.model import Form, Rule, RuleSet, Tree, with_ids
from rulegen.rules.arrange import most_rows_first
from rulegen.rules.goal import Goal
from rulegen.rules.leaves import Leaf, merged_leaves
from rulegen.rules.peeling import peeling_order
from rulegen.rules.simplify import ORDERED, QUICK, STANDALONE, run, simplify

__all__ = ["estimate_size", "extract"]


def extract(tree: Tree, form: Form) -> RuleSet:
    """The tree's rules in this form. They have ids, and are yet to be proved."""
    return RuleSet(tree.schema, with_ids(_FORMS[form](tree, merged_leaves(tree))), form)


def estimate_size(tree: Tree) -> int:
    """Close to the size of the standalone rules, from only the passes that save the most."""
    goal = Goal.of(tree.schema, merged_leaves(tree))
    return goal.size(run(QUICK, goal, goal.alert_paths))


def _paths(tree: Tree, leaves: list[Leaf]) -> list[Rule]:
    largest_first = sorted(leaves, key=lambda leaf: -leaf.rows)
    return [Rule(leaf.conditions, leaf.verdict) for leaf in largest_first]


def _standalone(tree: Tree, leaves: list[Leaf]) -> list[Rule]:
    goal = Goal.of(tree.schema, leaves)
    drafts = simplify(STANDALONE, goal, goal.alert_paths)
    return list(map(goal.rule, most_rows_first(goal, drafts, [leaf.rows for leaf in leaves])))


def _ordered(tree: Tree, leaves: list[Leaf]) -> list[Rule]:
    goal = Goal.of(tree.schema, leaves)
    standalone = simplify(STANDALONE, goal, goal.alert_paths)
    goal = replace(goal, ordered=True)
    peeled = simplify(ORDERED, goal, [goal.paths[leaf] for leaf in peeling_order(tree, leaves)])
    if goal.size(peeled) < goal.size(standalone):
        return list(map(goal.rule, peeled))
    return list(map(goal.rule, simplify(ORDERED, goal, standalone)))


_FORMS: dict[Form, Callable[[Tree, list[Leaf]], list[Rule]]] = {
    "paths": _paths,
    "standalone": _standalone,
    "ordered": _ordered,
}
