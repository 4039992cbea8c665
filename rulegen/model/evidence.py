"""Which of a policy's counts still hold once it has changed."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TypeVar

from rulegen.model.ruleset import RuleSet, digest
from rulegen.model.tally import Tally

Counts = TypeVar("Counts")

_DIGITS = 12


def bases(policy: RuleSet) -> dict[str, str]:
    """By rule id, a hash of all that settles which rows the rule covers.

    That is the rule, the earlier ones that can take a row from it, and how their cells are read.
    """
    hashes = [digest([rule.meaning, policy.reading(rule.conditions)]) for rule in policy.rules]
    found = {}
    for position, rule in enumerate(policy.rules):
        met = policy.overlapping(position)
        while met and policy.rules[met[-1]].verdict == rule.verdict:
            met.pop()
        found[rule.id] = digest("".join(hashes[at] for at in (*met, position)))[:_DIGITS]
    return found


def carried_over(old: RuleSet, new: RuleSet) -> RuleSet:
    """`new`, with those of the counts in `old` whose rows cannot have changed."""
    if not (old.tallies or old.worst_captures):
        return new
    return with_counts(new, old, bases(old), whole=old.fingerprint == new.fingerprint)


def with_counts(policy: RuleSet, counted: RuleSet, was: Mapping[str, str], whole: bool) -> RuleSet:
    """`was` has the bases in `counted`. Figures on all the rules together last only if `whole`."""
    old_id = {basis: rule_id for rule_id, basis in reversed(list(was.items()))}
    origins = {
        rule_id: old_id[basis] for rule_id, basis in bases(policy).items() if basis in old_id
    }

    def kept(by_id: Mapping[str, Counts]) -> dict[str, Counts]:
        return {now: by_id[old] for now, old in origins.items() if old in by_id}

    def tally(old: Tally | None) -> Tally | None:
        if old is None or whole:
            return old and replace(old, rules=kept(old.rules))
        return Tally(old.rows, rules) if (rules := kept(old.rules)) else None

    return replace(
        policy,
        training=tally(counted.training),
        held_out=tally(counted.held_out),
        background=tally(counted.background),
        worst_captures=kept(counted.worst_captures),
    )
