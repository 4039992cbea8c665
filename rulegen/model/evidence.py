"""Which of a policy's counts still hold once it has changed."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from typing import TypeVar

import numpy as np

from rulegen.model.ruleset import RuleSet, digest
from rulegen.model.tally import Tally

Counts = TypeVar("Counts")

_DIGITS = 12


def bases(policy: RuleSet) -> dict[str, str]:
    """By rule id, a hash of all that settles which rows the rule covers.

    That is the rule, the earlier ones that can take a row from it, and how their cells are read.
    """
    rules, found = policy.rules, {}
    hashes = np.array([digest([r.meaning, policy.reading(r.conditions)]) for r in rules], "S16")
    verdicts = np.unique([rule.verdict for rule in rules], return_inverse=True)[1]
    for position, rule in enumerate(rules):
        met = policy.overlapping(position)
        # After the last rival, earlier rules can only give a row the verdict that it gets anyway.
        last_rival = met[verdicts[met] != verdicts[position]].max(initial=-1)
        settling = hashes[np.append(met[met <= last_rival], position)]
        found[rule.id] = hashlib.sha256(settling.tobytes()).hexdigest()[:_DIGITS]
    return found


def carried_over(old: RuleSet, new: RuleSet) -> RuleSet:
    """`new`, with those of the counts in `old` whose rows cannot have changed."""
    if not (old.tallies or old.worst_captures):
        return new
    same = len(old.rules) == len(new.rules) and all(
        one.meaning == other.meaning for one, other in zip(old.rules, new.rules, strict=True)
    )
    return with_counts(new, old, bases(old), whole=same and old.schema == new.schema)


def with_counts(policy: RuleSet, counted: RuleSet, was: Mapping[str, str], whole: bool) -> RuleSet:
    """`was` has the bases in `counted`. Figures on all the rules together last only if `whole`."""
    old_id = {basis: rule_id for rule_id, basis in reversed(list(was.items()))}
    origins = {
        rule_id: rule_id if was.get(rule_id) == basis else old_id[basis]
        for rule_id, basis in bases(policy).items()
        if basis in old_id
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
