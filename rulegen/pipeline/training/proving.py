"""Extract a tree's rules and prove them. No other code marks rules as proved."""

from dataclasses import replace

from rulegen.errors import own_fault
from rulegen.model import Form, RuleSet, Tree
from rulegen.progress import step
from rulegen.rules import extract
from rulegen.verify import conflict, counterexample


def proved_rules(tree: Tree, form: Form, standalone: RuleSet | None = None) -> RuleSet:
    """`standalone` are the tree's rules in that form, if they have been made already."""
    step("Simplifying the rules")
    return proved(extract(tree, form, standalone), tree)


def proved(rules: RuleSet, tree: Tree) -> RuleSet:
    step("Proving the rules equal to the tree")
    flaw = counterexample(rules, tree) or (conflict(rules) if rules.form == "standalone" else None)
    if flaw is not None:
        raise own_fault(
            f"The rules do not give the tree's verdict on the record {dict(flaw.record)}, so "
            "nothing was written."
        )
    return replace(rules, standing="proved")
