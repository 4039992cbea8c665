"""The steps of an update, around learning a fresh policy from the same rows."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rulegen import store
from rulegen.alerting.thresholds import HOUR
from rulegen.findings.update import Update
from rulegen.learn import Learned
from rulegen.model import Alerts, Dataset, Notice, Rule, RuleSet, Schema, with_ids
from rulegen.model.condition import Mask
from rulegen.numerics.threads import OnePart
from rulegen.phrases import counted, listed
from rulegen.pipeline.training.loading import Loaded
from rulegen.pipeline.training.proving import proved_rules
from rulegen.pipeline.training.settings import Settings
from rulegen.pipeline.training.thresholds import with_thresholds
from rulegen.pipeline.training.update import news
from rulegen.pipeline.training.update.carrying import carried_over, with_alert_options
from rulegen.pipeline.training.update.changes import changes
from rulegen.pipeline.training.update.old import Old
from rulegen.pipeline.training.update.rows import (
    in_terms_of,
    relabelled,
    renamed_classes,
    with_benign,
    with_split,
)
from rulegen.pipeline.training.update.tree import is_usable, with_tree
from rulegen.pipeline.training.update.weighing import cases_of, verdict_numbers
from rulegen.progress import step
from rulegen.table.labelling.given import Labelling
from rulegen.update import Cases, narrowed, with_additions

_PICKING = ("where", "label", "benign")
"""The options with which the same files give other rows, or other labels."""


class Updated(NamedTuple):
    rules: RuleSet
    learned: Learned
    findings: Update


class Updating:
    """`loaded` are the rows to learn the fresh policy from, and to score the updated one on."""

    def __init__(self, old: Old, loaded: Loaded, labelling: Labelling, settings: Settings) -> None:
        self._captures = labelling.captures
        self._old, self._settings, policy = old, settings, old.policy
        self._notices = list(old.notices(settings.chosen()))
        schema, given = loaded.table.schema, settings.columns
        chosen = {own.name for name in (*given.keep, *given.only) if (own := schema.find(name))}
        loaded = in_terms_of(policy, loaded, chosen, labelling.given)
        if not settings.reading.where:
            notices = tuple(own for own in loaded.table.notices if own.kind != "where-kept")
            loaded = replace(loaded, table=replace(loaded.table, where=(), notices=notices))
        self._renamed = renamed = renamed_classes(policy, OnePart.content(loaded.parts).training)
        for label, verdict in renamed.items():
            message = (
                f"Rows labelled {label!r} count as {verdict!r}, as the edited rules name them."
            )
            self._notices.append(Notice("update-renamed", message))
        loaded = with_benign(relabelled(loaded, lambda x: renamed.get(x, x)), policy.schema)

        split = training, held_out = OnePart.content(loaded.parts)
        is_whole = held_out is None or settings.run.test is not None
        rows = training if is_whole or not held_out else news.stacked(training, held_out)
        self._seen = self._captures_seen(loaded, rows)
        self._corrections = news.corrections(policy, rows) - self._seen
        if news.is_as_counted(policy, rows.take(~news.in_captures(rows, self._corrections))):
            self._seen = {own.name for own in self._captures} - self._corrections
        self.loaded = with_split(
            loaded, split if is_whole else news.learning_from(split, self._corrections)
        )

    def _captures_seen(self, loaded: Loaded, rows: Dataset) -> set[str]:
        labels = {store.file_hash(Path(path)) for path in self._settings.columns.labels}
        now, earlier = self._settings.chosen(), self._old.record.options
        is_read_alike = all(now[name] == earlier.get(name) for name in _PICKING if name in now)
        is_same = news.is_as_counted(self._old.policy, rows)
        return {
            capture.name
            for capture in self._captures
            if is_same or (is_read_alike and self._old.has_seen(capture, loaded.inputs, labels))
        }

    def updated(
        self, learned: Learned, fresh: RuleSet, overrides: store.Overrides | None
    ) -> Updated:
        step("Updating the rules")
        old, table, settings = self._old, self.loaded.table, self._settings
        split = OnePart.content(self.loaded.parts)
        before = carried_over(old.policy, table, learned.tree.schema, overrides, self._notices)
        before = with_alert_options(before, table, settings.columns)
        start = old.tree if is_usable(old.tree, before.schema, split.training) else None
        cases = cases_of(
            before,
            split.training,
            learned,
            settings.learning,
            seen=self._seen,
            corrections=self._corrections,
            decided=self._decided_by_hand(before, split.training, start is not None),
        )
        is_standalone = fresh.form == "standalone"
        candidates = fresh if is_standalone else proved_rules(learned.tree, "standalone")
        policy, split_from = _named(before, self._changed(before, candidates, cases))
        policy = self._with_thresholds(policy, before, split_from)
        policy, tree = with_tree(policy, start, learned.tree, split.training)
        fresh = replace(before, rules=(*before.overrides, *fresh.rules))
        found = changes(before, policy, fresh, split, split_from, self._corrections)
        found = replace(found, fingerprint=old.policy.fingerprint)
        notices = (*self._notices, *self._doubts(policy, found))
        # The rest of what learning found is about the fresh tree, and not this one.
        learned = Learned(tree, (), {}, notices, None, learned.array_tree)
        return Updated(policy, learned, found)

    def _decided_by_hand(self, policy: RuleSet, rows: Dataset, has_tree: bool) -> Mask:
        """The rows whose verdict comes from an edit, or is a name that no label has."""
        old, schema, rules = self._old, policy.schema, policy.learned()
        now, default = verdict_numbers(rules, rows, schema), schema.classes.index(schema.default)
        labels = {
            *rows.labels.levels,
            *(old.policy.training.confusion if old.policy.training else ()),
        }
        is_attack = (rows.labels.levels != schema.default)[rows.labels.ranks]
        decided: Mask = np.array([name not in labels for name in schema.classes])[now] & is_attack
        if old.policy.standing in ("proved", "approximate"):
            return decided
        if old.tree is None or not has_tree:
            if old.policy.standing == "edited":
                message = (
                    "The old policy was edited, and no tree.json beside it shows how. Check that "
                    "the rules which were added or narrowed undo no edit."
                )
                self._notices.append(Notice("update-edits", message))
            decided |= (now == default) & (rules.decide(rows.rows) < len(rules.rules))
            return decided
        tree = replace(old.tree, schema=replace(old.tree.schema, where=()))
        as_edited = verdict_numbers(old.policy.learned(), rows, schema)
        edited = as_edited != verdict_numbers(tree, rows, schema, self._renamed)
        if against := int((edited & news.is_wrong(old.policy.learned(), rows)).sum()):
            message = (
                f"The edits to the old policy stand, though they give {counted(against, 'row')} "
                "another verdict than the label. Rows that a later update has not seen may undo "
                "them; an override lasts."
            )
            self._notices.append(Notice("update-edits", message))
        decided |= edited & news.is_wrong(rules, rows)
        return decided

    def _changed(self, policy: RuleSet, fresh: RuleSet, cases: Cases) -> list[Rule]:
        most, rate = self._settings.run.max_conditions, self._settings.learning.max_fpr
        cases = replace(cases, most_conditions=math.inf if most is None else most)
        cases = replace(cases, most_false_positives=rate or math.inf)
        counts = self._old.policy.training.rules if self._old.policy.training else {}
        known = {key: own.correct for key, own in counts.items()}
        rules = narrowed(list(policy.learned().rules), cases, known)
        candidates = [
            _with_stand_ins(policy.schema, r) for r in fresh.rules if r.verdict != policy.default
        ]
        return with_additions(rules, candidates, cases, policy.form == "standalone")

    def _with_thresholds(self, policy: RuleSet, old: RuleSet, parts: Mapping[str, str]) -> RuleSet:
        """A policy that has no `alerts` gains them only on request."""
        given, table = self._settings.columns, self.loaded.table
        if policy.alerts is None and not (given.time or given.by):
            return policy
        known = {rule.id for rule in old.rules} | parts.keys() if self._old.policy.alerts else ()
        new = [r.id for r in policy.learned().alerting if r.id not in known and r.alert is None]
        if not new:
            return policy
        usual = table.time and table.source and Alerts(table.time.name, (table.source.name,), HOUR)
        alerts = None if policy.alerts == usual else policy.alerts
        learned = with_thresholds(policy.learned(), self.loaded, alerts)
        if learned.alerts is None and policy.alerts is not None:
            message = f"No threshold was learned for {listed(new)}: name --time and --by."
            self._notices.append(Notice("update-thresholds", message))
        found = {rule.id: rule.alert for rule in learned.rules if rule.id in new}
        rules = (replace(rule, alert=found.get(rule.id, rule.alert)) for rule in policy.rules)
        return replace(policy, rules=tuple(rules), alerts=policy.alerts or learned.alerts)

    def _doubts(self, policy: RuleSet, found: Update) -> Iterator[Notice]:
        for own in found.corrections:
            if own.still_wrong:
                yield Notice(
                    "update-uncorrected",
                    f"{own.still_wrong:,} of the {counted(own.wrong, 'wrong verdict')} in "
                    f"{own.capture} remain: an override gives them, or the columns do not part "
                    "those rows from many of another class. An override can go by the address.",
                )
        if policy.standing == "approximate" != self._old.policy.standing:
            message = "The rules are not proved: they overlap so much that their tree is too large."
            yield Notice("update-unproved", message)
        if self._settings.learning.max_fpr is not None:
            message = "--max-fpr limited the rules that were added, but an update gives no bound."
            yield Notice("update-budget", message)


def _with_stand_ins(schema: Schema, rule: Rule) -> Rule:
    """A fresh rule treats a missing value as the old rules do."""
    conditions = (
        own if stand_in is None or own.no_values else replace(own, missing=own.holds(stand_in))
        for own in rule.conditions
        for stand_in in [schema.by_name[own.feature].stand_in]
    )
    return replace(rule, conditions=tuple(conditions))


def _named(old: RuleSet, changed: list[Rule]) -> tuple[RuleSet, dict[str, str]]:
    """A rule's first part keeps its id. With the policy comes the origin of each other part."""
    origins = ["", *(rule.id for rule in changed)]
    is_part = [bool(own) and own in origins[: at + 1] for at, own in enumerate(origins[1:])]
    rules = [replace(r, id="") if part else r for r, part in zip(changed, is_part, strict=True)]
    # An id that an old rule had never goes to another.
    rules = list(with_ids([*old.rules, *rules])[len(old.rules) :])
    split_from = {rule.id: origins[at + 1] for at, rule in enumerate(rules) if is_part[at]}
    is_changed = tuple(rules) != old.learned().rules
    form = "ordered" if old.form == "paths" and is_changed else old.form
    return replace(old, rules=(*old.overrides, *rules), form=form), split_from
