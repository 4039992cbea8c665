"""A tree as IF-AND-THEN rules that give its verdict on every possible record."""

from rulegen.model import Form, Rule, RuleSet, Tree, conjoin, with_ids

__all__ = ["estimate_size", "extract"]


def extract(tree: Tree, form: Form) -> RuleSet:
    rules = []
    for leaf, path in sorted(tree.paths(), key=lambda found: -sum(tree.nodes[found[0]].counts)):
        conditions, verdict = conjoin(path), tree.nodes[leaf].verdict
        if conditions is not None and (form == "paths" or verdict != tree.schema.default):
            rules.append(Rule(conditions, verdict))
    return RuleSet(tree.schema, with_ids(rules), form)


def estimate_size(tree: Tree) -> int:
    return extract(tree, "standalone").size
