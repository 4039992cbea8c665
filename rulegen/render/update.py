"""What `train --update` did, in words."""

from collections.abc import Iterator
from typing import NamedTuple

from rulegen.findings.update import Effect, Update
from rulegen.model import Rule, RuleSet
from rulegen.phrases import counted
from rulegen.render.sentences import rate
from rulegen.render.wording import Wording, printable

_RULES_SHOWN = 10


class Entry(NamedTuple):
    what: str
    rule: Rule
    details: list[str]
    effect: Effect | None
    """None for a part of a narrowed rule, whose rows that rule counts."""


def outcome(update: Update) -> Iterator[str]:
    if update.changed:
        kinds = ("kept", "narrowed", "added", "removed")
        counts = ", ".join(f"{len(getattr(update, kind)):,} {kind}" for kind in kinds)
        total, held_out = update.total, update.held_out
        among = held_out and f" (of the held-out rows, {held_out.fixed:,} and {held_out.broke:,})"
        yield (
            f"Updated the rules: {counts}. That fixed {counted(total.fixed, 'row')} and broke "
            f"{total.broke:,}{among or ''}."
        )
    else:
        yield "No rule changed: nothing in the rows calls for it."
    for own in update.corrections:
        yield (
            f"Put right {own.wrong - own.still_wrong:,} of {counted(own.wrong, 'wrong verdict')} "
            f"in {printable(own.capture)}."
        )
    if (fresh := update.fresh) and fresh.outcome == "better":
        yield (
            f"Starting afresh would be measurably better: right on {rate(fresh.new)} of the "
            f"held-out rows, against {rate(fresh.old)}. For that, train without --update."
        )


def entries(update: Update, policy: RuleSet) -> Iterator[Entry]:
    wording = Wording(policy.schema)
    for change in update.narrowed:
        details = [
            f"now {wording.condition(edit.new)}"
            + (f"; was {wording.condition(edit.old)}" if edit.old else "")
            for edit in change.edits
            if edit.new
        ]
        yield Entry("narrowed", change.new, details, update.effects[change.new.id])
    for what, rules in (("removed", update.removed), ("added", update.added)):
        for rule in rules:
            origin = update.split_from.get(rule.id)
            kind = f"split from {printable(origin)}" if origin else what
            yield Entry(
                kind, rule, [wording.rule(rule)], None if origin else update.effects[rule.id]
            )


def update_lines(update: Update, policy: RuleSet) -> Iterator[str]:
    yield from outcome(update)
    found = list(entries(update, policy))
    for what, rule, details, effect in found[:_RULES_SHOWN]:
        rows = f": fixed {effect.fixed:,}, broke {effect.broke:,}" if effect else ""
        yield f"  {printable(rule.id)} {what}{rows}"
        yield from (f"      {line}" for line in details)
    if rest := found[_RULES_SHOWN:]:
        yield f"  ... and {len(rest):,} more; the report lists them all."
