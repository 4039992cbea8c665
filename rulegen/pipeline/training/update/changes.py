"""What an update changed, counted on the rows."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from rulegen.findings.difference import Change
from rulegen.findings.update import Corrections, Effect, Update
from rulegen.learn import Split
from rulegen.model import Dataset, Rule, RuleSet
from rulegen.model.condition import Mask
from rulegen.pipeline.training.update.news import in_captures, is_wrong
from rulegen.scoring.baseline import compare_with_baseline, pairings


def changes(
    old: RuleSet,
    new: RuleSet,
    fresh: RuleSet,
    split: Split,
    split_from: Mapping[str, str],
    corrections: Collection[str],
) -> Update:
    """The three have the same overrides, so that only the update's own work is counted."""
    before, after = ({rule.id: rule for rule in own.learned().rules} for own in (old, new))
    changed = [key for key in before | after if _tests(before.get(key)) != _tests(after.get(key))]
    outcomes = [(own, is_wrong(old, own), is_wrong(new, own)) for own in split if own is not None]

    def effect(key: str) -> Effect:
        parts = [own for own in new.rules if key in (own.id, split_from.get(own.id))]
        was = [before[key]] if key in before else parts if key in split_from else []
        found = [
            _effect(wrong, still, _matched(was, rows) != _matched(parts, rows))
            for rows, wrong, still in outcomes
        ]
        return Effect(sum(own.fixed for own in found), sum(own.broke for own in found))

    training, *held_out = (_effect(wrong, still, True) for _, wrong, still in outcomes)
    scored = split.held_out
    paired = scored and pairings(fresh, scored, new, scored.rows)
    return Update(
        fingerprint=old.fingerprint,
        kept=tuple(rule for key, rule in after.items() if key not in changed),
        narrowed=tuple(Change(before[k], after[k]) for k in changed if k in before and k in after),
        removed=tuple(before[key] for key in changed if key not in after),
        added=tuple(after[key] for key in changed if key not in before),
        split_from=split_from,
        effects={key: effect(key) for key in changed},
        training=training,
        held_out=held_out[0] if held_out else None,
        corrections=tuple(_corrections(corrections, *outcomes[0])),
        fresh=compare_with_baseline(fresh, new, paired).test if paired else None,
    )


def _tests(rule: Rule | None) -> object:
    return rule and rule.conditions


def _matched(rules: Sequence[Rule], rows: Dataset) -> Mask:
    policy = RuleSet(replace(rows.schema, where=()), tuple(rules), "ordered")
    return policy.decide(rows.rows) < len(rules)


def _effect(wrong: Mask, still: Mask, among: Mask | bool) -> Effect:
    return Effect(int((wrong & ~still & among).sum()), int((still & ~wrong & among).sum()))


def _corrections(
    captures: Collection[str], rows: Dataset, wrong: Mask, still: Mask
) -> Iterator[Corrections]:
    for name in sorted(captures):
        own = in_captures(rows, [name])
        yield Corrections(name, int((wrong & own).sum()), int((wrong & still & own).sum()))
