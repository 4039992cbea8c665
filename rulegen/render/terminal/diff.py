"""What `rulegen diff` prints."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rulegen.findings.difference import (
    Change,
    Difference,
    Edit,
    Flips,
    LabelledFlips,
    Region,
    Setting,
)
from rulegen.model import Model, Rule, RuleSet
from rulegen.model.documents import alert_fields
from rulegen.phrases import counted
from rulegen.render.terminal.layout import paragraphs
from rulegen.render.wording import Wording, percent, printable, shown

_RULES_SHOWN = 20
_ROWS_SHOWN = 10


def render_difference(difference: Difference) -> str:
    return paragraphs(
        _flips(difference.flips) if difference.flips else (),
        _labelled(difference.flips.labelled) if difference.flips else (),
        _regions(difference),
        map(_setting, difference.settings),
        _rules(difference),
    )


def _arrow(old: str, new: str) -> str:
    return f"{shown(old)} -> {shown(new)}"


def _flips(flips: Flips) -> Iterator[str]:
    share = f" ({percent(flips.flipped / flips.rows)}):" if flips.flipped else "."
    yield f"Rows that get another verdict: {flips.flipped:,} of {flips.rows:,}{share}"
    width = len(f"{flips.flipped:,}")
    for verdicts, rows in flips.counts.items():
        yield f"  {rows:>{width},}  {_arrow(*verdicts)}"


def _labelled(flips: LabelledFlips | None) -> Iterator[str]:
    if flips is None:
        return
    yield f"By their labels: fixed {flips.fixed:,}, broke {flips.broke:,}."
    if flips.attacks_lost:
        yield f"No longer flagged: {counted(flips.attacks_lost, 'attack row')}."
    for row in flips.broken[:_ROWS_SHOWN]:
        values = ", ".join(f"{shown(name)} = {shown(value)}" for name, value in row.record.items())
        place = f"{printable(row.file)}:{row.line}"
        yield f"  {place}  {_arrow(row.old, row.new)}, labelled {shown(row.label)}"
        if values:
            yield f"    {values}"
    if flips.broken[_ROWS_SHOWN:]:
        yield f"  ... and more; --json lists {len(flips.broken):,}."


def _regions(difference: Difference) -> Iterator[str]:
    regions = difference.regions
    if difference.equal:
        yield "Equal: the two give the same verdict on every possible record."
        if difference.alerts_differ:
            yield "Their alerts differ."
        return
    extent = "only here" if regions.complete else "here, in the largest regions found"
    yield f"Not equal: the verdict changes {extent}."
    wording = Wording(replace(difference.new.schema, features=regions.features), stand_ins=False)
    for region in regions.largest:
        yield from _region(region, wording)


def _region(region: Region, wording: Wording) -> Iterator[str]:
    rows = "" if region.rows is None else f" ({counted(region.rows, 'row')})"
    yield f"  {_arrow(region.old, region.new)}{rows}"
    yield f"    IF {wording.conditions(region.conditions)}"
    values = [(shown(c.feature), shown(region.example[c.feature])) for c in region.conditions]
    if values:
        kind = "a real row" if region.rows else "for example"
        yield f"    {kind}: " + ", ".join(map(" = ".join, values))


def _setting(setting: Setting) -> str:
    def spelt(value: str | tuple[str, ...] | None) -> str:
        texts = (value,) if isinstance(value, str) else value
        spell = printable if setting.name in ("where", "alerts") else shown  # worded already
        return ", ".join(map(spell, texts)) if texts else "not set"

    owner = f" of {shown(setting.feature)}" if setting.feature else ""
    return f"Changed `{setting.name}`{owner}: {spelt(setting.old)} -> {spelt(setting.new)}"


def _rules(difference: Difference) -> Iterator[str]:
    rules = difference.rules
    old, new = (Wording(m.schema, stand_ins=False) for m in (difference.old, difference.new))
    order = ", in another order" if rules.reordered else ""
    yield (
        f"Rules: {len(rules.added):,} added, {len(rules.removed):,} removed, "
        f"{len(rules.changed):,} changed, {len(rules.kept):,} kept{order}."
    )
    yield from _first([_rule("+", rule, new) for rule in rules.added], "added")
    yield from _first([_rule("-", rule, old) for rule in rules.removed], "removed")
    yield from _first(
        [_change(difference, change, old, new) for change in rules.changed], "changed"
    )


def _first(entries: Sequence[str], kind: str) -> Iterator[str]:
    yield from entries[:_RULES_SHOWN]
    if rest := entries[_RULES_SHOWN:]:
        yield f"  ... and {len(rest):,} more {kind}; --json lists them all."


def _rule(sign: str, rule: Rule, wording: Wording) -> str:
    return f"  {sign} {printable(rule.id)}  {wording.rule(rule)}"


def _change(difference: Difference, change: Change, old: Wording, new: Wording) -> str:
    notes = [_edit(edit, old, new) for edit in change.edits]
    if change.old.verdict != change.new.verdict:
        notes.append(f"verdict: {_arrow(change.old.verdict, change.new.verdict)}")
    if change.old.alert != change.new.alert:
        sides = (difference.old, change.old, old), (difference.new, change.new, new)
        notes.append("alert: " + " -> ".join(_threshold(*side) for side in sides))
    if change.old.id != change.new.id:
        notes.append(f"was {printable(change.old.id)}")
    return "\n      ".join([_rule("~", change.new, new), *notes])


def _threshold(model: Model, rule: Rule, wording: Wording) -> str:
    if isinstance(model, RuleSet) and model.alerts:
        return wording.threshold(model.threshold(rule))
    written = alert_fields(rule.alert).items() if rule.alert else ()
    return printable(", ".join(f"{key} {value}" for key, value in written)) or "not set"


def _edit(edit: Edit, old: Wording, new: Wording) -> str:
    sides = ((old, edit.old), (new, edit.new))
    return f"{edit.kind}: " + " -> ".join(wording.condition(c) for wording, c in sides if c)
