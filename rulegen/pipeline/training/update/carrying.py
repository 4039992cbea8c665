"""What carries over from the old policy: its schema, and the rules that people wrote."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rulegen import store
from rulegen.model import Alerts, Feature, Notice, Rule, RuleSet, Schema
from rulegen.phrases import listed
from rulegen.pipeline.policy import with_overrides
from rulegen.pipeline.training.update.tree import fits_a_tree
from rulegen.table import ColumnOptions
from rulegen.table.survey.training import TableFacts
from rulegen.verify import conflict


def carried_over(
    old: RuleSet,
    table: TableFacts,
    learned: Schema,
    overrides: store.Overrides | None,
    notices: list[Notice],
) -> RuleSet:
    """The old rules on the new schema, with the overrides that now count. `learned` is afresh."""
    schema = _schema(old, table, learned)
    if old.schema.where and set(schema.where) != set(old.schema.where):
        notices.append(Notice("update-where", "--where replaces the old policy's own."))
    # What was said of a class goes to its new name, unless that has an entry of its own.
    renamed = {label: name for label, name in schema.label_aliases if label not in schema.classes}
    entries = sorted(old.verdict_info.items(), key=lambda entry: entry[0] not in renamed)
    described = {renamed.get(verdict, verdict): info for verdict, info in entries}
    policy = RuleSet(schema, old.rules, old.form, alerts=old.alerts, verdict_info=described)
    if overrides is not None:
        policy = with_overrides(policy, overrides, table.extra[: len(overrides.features)])
        ids = {rule.id for rule in policy.overrides}
        if gone := [rule.id for rule in old.overrides if rule.id not in ids]:
            message = f"--overrides replaces the old policy's own, so these go: {listed(gone)}."
            notices.append(Notice("update-overrides", message))
    if old.standing in ("proved", "approximate"):
        return policy
    policy = _with_written_rules_first(policy, notices)
    is_ordered = policy.form != "ordered" and conflict(policy.learned())
    return replace(policy, form="ordered") if is_ordered else policy


def _schema(policy: RuleSet, table: TableFacts, learned: Schema) -> Schema:
    old, new = policy.schema, table.schema
    features = [*table.extra, *(_with_stand_in(own, old) for own in learned.features)]
    missing_seen = {*(old.missing_seen or ()), *(new.missing_seen or ())}
    schema = replace(
        old.with_features(own for own in features if own.name in old.by_name | learned.by_name),
        label=new.label,
        classes=tuple(sorted({*old.classes, *new.classes})),
        benign=new.benign,
        label_aliases=tuple(sorted(dict([*old.label_aliases, *new.label_aliases]).items())),
        binary=old.binary or new.binary,
        decimal_comma=old.decimal_comma or new.decimal_comma,
        logsource=old.logsource or new.logsource,
        date=max(filter(None, (old.date, new.date)), default=None),
        missing_seen=tuple(text for text in old.missing_spellings if text in missing_seen),
    )
    in_use = {*new.classes, *(rule.verdict for rule in policy.rules)}
    folded = {label for label, _ in schema.label_aliases} - in_use
    schema = replace(schema, classes=tuple(name for name in schema.classes if name not in folded))
    return table.keeping_where(schema) if table.where else schema


def _with_stand_in(feature: Feature, old: Schema) -> Feature:
    """The old one, with which the old rules agree, for as long as no value is missing."""
    known = old.by_name.get(feature.name)
    if known is None or feature.stand_in is None or known.type != feature.type:
        return feature
    return replace(feature, stand_in=known.stand_in)


def _with_written_rules_first(policy: RuleSet, notices: list[Notice]) -> RuleSet:
    """What learning could not have written becomes an override, if that changes no verdict."""
    moved: list[Rule] = []
    stuck: list[str] = []
    for position, rule in enumerate(policy.rules):
        fits = fits_a_tree(rule, policy.schema)
        is_exception = rule.verdict == policy.default and policy.form == "standalone"
        if rule.override or (fits and not is_exception):
            continue
        if all(rival.override or rival in moved for rival in policy.exceptions(position)):
            moved.append(rule)
        elif not fits:
            stuck.append(rule.id)
    notices.extend(_written_notices([rule.id for rule in moved], stuck))
    rest = (rule for rule in policy.learned().rules if rule not in moved)
    first = (*policy.overrides, *(replace(rule, override=True) for rule in moved))
    return replace(policy, rules=(*first, *rest))


def _written_notices(moved: Sequence[str], stuck: Sequence[str]) -> Iterator[Notice]:
    if moved:
        yield Notice(
            "update-written",
            f"Kept as overrides, since training writes no such rules: {listed(moved)}. If you give "
            "--overrides next time, copy them to that file.",
        )
    if stuck:
        yield Notice(
            "update-unproved",
            f"The policy is not proved, since no tree can say {listed(stuck)}, and going first "
            "would change verdicts. If it may go first, move such a rule to --overrides.",
        )


def with_alert_options(policy: RuleSet, table: TableFacts, given: ColumnOptions) -> RuleSet:
    """`--time` and `--by` replace what the old policy has."""
    if (alerts := policy.alerts) is None:
        return policy
    time = table.time.name if given.time and table.time else alerts.time
    by = tuple(own.name for own in table.by) if given.by else alerts.by
    return replace(policy, alerts=Alerts(time, by, alerts.every))
