"""Which of a policy's counts still hold once it has changed."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from rulegen.model.condition import Condition, Range
from rulegen.model.ruleset import Rule, RuleSet, digest, with_ids
from rulegen.model.tally import Tally
from rulegen.model.values import MISSING_SPELLINGS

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


def first_format_bases(counted: RuleSet) -> dict[str, str]:
    """Those that can be told for an edited `rulegen/1` file, which stores none.

    A learned rule's id is a hash of it, and so shows whether it is the rule that was counted.
    """
    tallies = counted.tallies.values()
    old_ids = [rule_id for tally in list(tallies)[:1] for rule_id in tally.rules]
    rules = [with_ids([replace(rule, id="")])[0] for rule in counted.rules]
    same = [rule.id == old_id for rule, old_id in zip(rules, old_ids, strict=False)]
    respelt = {*counted.schema.missing_spellings} != {*MISSING_SPELLINGS}
    if respelt or counted.schema.where or (all(same) and len(rules) == len(old_ids)):
        return {}  # the edit is to how rows are read
    found = bases(replace(counted, rules=tuple(rules[: [*same, False].index(False)])))
    for rule in rules:
        counts = [tally.rules.get(rule.id) for tally in tallies]
        if rule.id not in found and all(c and c.matched == c.covered for c in counts):
            found |= bases(replace(counted, rules=(rule,)))  # it lost no row to an earlier rule
    return found


def carried_over(old: RuleSet, new: RuleSet) -> RuleSet:
    """`new`, with those of the counts in `old` that other overrides leave standing."""
    if not (old.tallies or old.worst_captures):
        return new
    pairs = zip(old.rules, new.rules, strict=False)
    same_rules = len(old.rules) == len(new.rules) and all(a.meaning == b.meaning for a, b in pairs)
    if same_rules and old.schema == new.schema:
        return with_all_counts(new, old, [rule.id for rule in old.rules])
    return with_lasting_counts(new, old, bases(old), old.overrides)


def with_all_counts(policy: RuleSet, counted: RuleSet, old_ids: Sequence[str]) -> RuleSet:
    """By position, so that a rule whose id was changed keeps its counts."""
    origins = dict(zip((rule.id for rule in policy.rules), old_ids, strict=True))
    return _with_counts(policy, counted, origins, counted.tallies)


def with_lasting_counts(
    policy: RuleSet,
    counted: RuleSet,
    old_bases: Mapping[str, str],
    old_overrides: Sequence[Rule] = (),
) -> RuleSet:
    """A rule keeps its counts if its rows cannot have changed, or only an allow-list took some.

    Figures on the policy as a whole do not last.
    """
    old_id = {basis: rule_id for rule_id, basis in old_bases.items()}

    def origins(rules: RuleSet) -> dict[str, str]:
        return {now: old_id[basis] for now, basis in bases(rules).items() if basis in old_id}

    exact, allowing_less = origins(policy), _allowing_only(policy, old_overrides)
    earlier = exact if allowing_less.rules == policy.rules else origins(allowing_less)
    ids = {rule.id for rule in policy.alerting}.difference(exact)
    narrowed = {now: old for now, old in earlier.items() if now in ids}
    benign = counted.schema.benign
    tallies = {
        name: replace(old, confusion={}, benign_rows=old.labelled_benign(benign) or None)
        for name, old in counted.tallies.items()
    }
    kept = _with_counts(policy, counted, exact | narrowed, tallies)
    return replace(kept, before_allow_list=kept.before_allow_list.union(narrowed))


def _allowing_only(policy: RuleSet, old_overrides: Sequence[Rule]) -> RuleSet:
    """The policy with each allowing override as narrow as it was, or without it if it is new."""
    rules = []
    for rule in policy.rules:
        if rule.override and rule.verdict == policy.default:
            rules += [replace(old, id="") for old in old_overrides if _widens(rule, old)]
        else:
            rules.append(rule)
    return replace(policy, rules=tuple(rules))


def _widens(new: Rule, old: Rule) -> bool:
    """Whether it is the old rule, but perhaps for longer lists."""

    def includes(now: Condition, was: Condition | None) -> bool:
        if isinstance(now, Range) or not isinstance(was, type(now)) or now.negated or was.negated:
            return now == was
        return now.missing >= was.missing and {*now.values} >= {*was.values}

    before = old.by_feature
    return new.verdict == old.verdict and all(
        includes(condition, before.get(condition.feature)) for condition in new.conditions
    )


def _with_counts(
    policy: RuleSet, counted: RuleSet, origins: Mapping[str, str], tallies: Mapping[str, Tally]
) -> RuleSet:
    """`origins` gives the id that each rule was counted under."""

    def kept(by_id: Mapping[str, Counts]) -> dict[str, Counts]:
        return {now: by_id[old] for now, old in origins.items() if old in by_id}

    tallies = {name: replace(old, rules=kept(old.rules)) for name, old in tallies.items()}
    return replace(
        policy.with_tallies(tallies),
        worst_captures=kept(counted.worst_captures),
        before_allow_list=frozenset(kept(dict.fromkeys(counted.before_allow_list))),
    )
