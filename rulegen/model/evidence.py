"""Which of a policy's counts still hold once it has changed."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from rulegen.model.ruleset import RuleSet, digest
from rulegen.model.tally import RuleCounts, Tally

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
    pairs = zip(old.rules, new.rules, strict=False)
    same_rules = len(old.rules) == len(new.rules) and all(a.meaning == b.meaning for a, b in pairs)
    if same_rules and old.schema == new.schema:
        return with_all_counts(new, old, [rule.id for rule in old.rules])
    return with_lasting_counts(new, old, bases(old))


def with_all_counts(policy: RuleSet, counted: RuleSet, old_ids: Sequence[str]) -> RuleSet:
    """By position, so that a rule whose id was changed keeps its counts."""
    origins = dict(zip((rule.id for rule in policy.rules), old_ids, strict=True))
    return _with_counts(policy, counted, origins, lambda old, rules: replace(old, rules=rules))


def with_lasting_counts(policy: RuleSet, counted: RuleSet, old_bases: Mapping[str, str]) -> RuleSet:
    """Figures on the policy as a whole do not last."""
    old_id = {basis: rule_id for rule_id, basis in old_bases.items()}
    origins = {now: old_id[basis] for now, basis in bases(policy).items() if basis in old_id}
    return _with_counts(
        policy, counted, origins, lambda old, rules: Tally(old.rows, rules) if rules else None
    )


def _with_counts(
    policy: RuleSet,
    counted: RuleSet,
    origins: Mapping[str, str],
    remade: Callable[[Tally, dict[str, RuleCounts]], Tally | None],
) -> RuleSet:
    def kept(by_id: Mapping[str, Counts]) -> dict[str, Counts]:
        return {now: by_id[old] for now, old in origins.items() if old in by_id}

    tallies = {name: remade(old, kept(old.rules)) for name, old in counted.tallies.items()}
    return replace(
        policy,
        training=tallies.get("training"),
        held_out=tallies.get("held_out"),
        background=tallies.get("background"),
        worst_captures=kept(counted.worst_captures),
    )
