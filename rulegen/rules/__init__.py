"""A tree as IF-AND-THEN rules that give its verdict on every possible record."""

from dataclasses import replace

from rulegen.model import Form, Rule, RuleSet, Tree, with_ids
from rulegen.rules.arrange import most_rows_first
from rulegen.rules.goal import Draft, Goal
from rulegen.rules.leaves import Leaf, merged_leaves
from rulegen.rules.peeling import peeling_order
from rulegen.rules.simplify import ORDERED, QUICK, STANDALONE, run, simplify

__all__ = ["estimate_size", "extract"]


def extract(tree: Tree, form: Form, standalone: RuleSet | None = None) -> RuleSet:
    """The tree's rules in this form. They have ids, and are yet to be proved.

    `standalone` are its rules in that form, if they have been made already.
    """
    if standalone is not None and form == "standalone":
        return standalone
    leaves = merged_leaves(tree)
    if form == "paths":
        rules = _paths(leaves)
    else:
        goal = Goal.of(tree.schema, leaves, standalone.rules if standalone else ())
        if standalone is None:
            drafts = simplify(STANDALONE, goal, goal.alert_paths)
        else:
            drafts = [Draft(goal.space.box(r.conditions), r.verdict) for r in standalone.rules]
        if form == "ordered":
            drafts = _ordered(replace(goal, ordered=True), peeling_order(tree, leaves), drafts)
        else:
            drafts = most_rows_first(goal, drafts, [leaf.rows for leaf in leaves])
        rules = list(map(goal.rule, drafts))
    return RuleSet(tree.schema, with_ids(rules), form)


def estimate_size(tree: Tree) -> int:
    """Close to the size of the standalone rules, from only the passes that save the most."""
    goal = Goal.of(tree.schema, merged_leaves(tree))
    return goal.size(run(QUICK, goal, goal.alert_paths))


def _paths(leaves: list[Leaf]) -> list[Rule]:
    largest_first = sorted(leaves, key=lambda leaf: -leaf.rows)
    return [Rule(leaf.conditions, leaf.verdict) for leaf in largest_first]


def _ordered(goal: Goal, order: list[int], standalone: list[Draft]) -> list[Draft]:
    """Never more conditions than the standalone rules, nor longer to read."""
    for start in ([goal.paths[leaf] for leaf in order], standalone):
        found = simplify(ORDERED, goal, start)
        if any(map(goal.alerts_on_unlisted, found)) and not any(
            map(goal.alerts_on_unlisted, standalone)
        ):
            found = run(ORDERED.last, goal, _without_not_in(goal, found, standalone))
        if goal.size(found) <= goal.size(standalone) and goal.length(found) < goal.length(
            standalone
        ):
            return found
    return standalone


def _without_not_in(goal: Goal, drafts: list[Draft], standalone: list[Draft]) -> list[Draft]:
    """Standalone rules are true anywhere in a list, so they can stand in for an alert rule."""
    replaced: list[Draft] = []
    for draft in drafts:
        alike = (own for own in standalone if own.verdict == draft.verdict)
        meeting = (own for own in alike if goal.space.meets(own.box, draft.box))
        replaced += meeting if goal.alerts_on_unlisted(draft) else [draft]
    return replaced
