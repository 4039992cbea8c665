"""All that a review counts on the rows, in a form that adds up across parts of them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from rulegen.findings.review import Examples
from rulegen.findings.scores import Rate, Scores
from rulegen.learn import Split
from rulegen.model import Dataset, Ranked, Rows, RuleSet, Tally, Tree, Value
from rulegen.model.values import name_key
from rulegen.numerics.hashing import are_among, row_hashes
from rulegen.pipeline.alerts import alert_columns
from rulegen.pipeline.assessment.alerts import AlertMeasure
from rulegen.scoring import add, tally
from rulegen.scoring.baseline import Pairings, pairings
from rulegen.scoring.captures import CaptureCounts
from rulegen.scoring.counting import in_class
from rulegen.scoring.examples import better_examples, find_examples, find_matches
from rulegen.scoring.trees import agreement, tree_scores
from rulegen.table import retyped


@dataclass(frozen=True)
class Measures:
    """The scored rows are those held out or, if none are, the training rows."""

    tallies: Mapping[str, Tally]
    """Those that apply, of `training`, `held-out`, `novel` (the held-out rows with no duplicate in
    training), `budget` and `no-budget` (the tree with one and without, on the scored rows)."""
    blanked: Mapping[str, Tally]
    """On the scored rows with that feature missing."""
    agreement: Rate
    examples: Examples
    training_examples: Examples
    captures: CaptureCounts
    attackers: Counter[Value]
    """The attacks in training, by source address."""
    pairings: Pairings
    alerts: AlertMeasure | None

    def __add__(self, other: Measures) -> Measures:
        ours, theirs, alerts = self.agreement, other.agreement, self.alerts
        if alerts and other.alerts:
            alerts += other.alerts
        return Measures(
            _added(self.tallies, other.tallies),
            _added(self.blanked, other.blanked),
            Rate(ours.hits + theirs.hits, ours.total + theirs.total),
            better_examples(self.examples, other.examples),
            better_examples(self.training_examples, other.training_examples),
            self.captures + other.captures,
            self.attackers + other.attackers,
            self.pairings + other.pairings,
            alerts,
        )


@dataclass(frozen=True)
class Measuring:
    rules: RuleSet
    tree: Tree
    unconstrained: Tree | None
    baseline: RuleSet | None
    suspects: Sequence[str]
    """Features that may describe the capture, and not the attack."""
    origins: Mapping[str, str]
    """The name of the column that each of `time`, `source` and `destination` was read from."""

    def __call__(self, split: Split) -> Measures:
        rules, training, held_out = self.rules, split.training, split.held_out
        scored = training if held_out is None else held_out
        tallies = {"training": tally(rules, training.rows, training.labels)}
        if held_out is not None:
            tallies |= _held_out_tallies(rules, held_out, training)
        if self.unconstrained is not None:
            tallies["budget"] = tree_scores(self.tree, scored).tally
            tallies["no-budget"] = tree_scores(self.unconstrained, scored).tally
        used = [feature.name for feature in rules.used_features]
        untested = held_out and not all(c.covered for c in tallies["held-out"].rules.values())
        captures, alerts = CaptureCounts(), AlertMeasure(rules) if rules.alerts else None
        for name, dataset in (("training", training), ("held-out", held_out)):
            if not dataset:
                continue
            captures.see(rules, dataset)
            if alerts:
                self._count_alerts(alerts, dataset, Scores(rules, tallies[name]).alert_rate.hits)
        return Measures(
            tallies,
            {name: _blanked(rules, scored, name) for name in used if name in self.suspects},
            agreement(rules.learned(), self.tree, scored.rows),
            find_examples(rules, scored.rows, scored.labels),
            find_matches(rules, training.rows, training.labels) if untested else Examples(),
            captures,
            _attackers(training),
            self._pairings(held_out),
            alerts,
        )

    def _count_alerts(self, alerts: AlertMeasure, dataset: Dataset, flagged: int) -> None:
        """Only if the rows have the time and every key, which a `--test` file may lack."""
        if (origins := dataset.origins) is None:
            return
        held = {name: getattr(origins, role) for role, name in self.origins.items()}
        columns = {name_key(n): c for n, c in [*dataset.rows.columns.items(), *held.items()] if c}
        needed = alert_columns(self.rules)
        keys = {name: columns[name_key(name)] for name in needed.keys if name_key(name) in columns}
        time = columns.get(name_key(needed.time))
        if time is origins.time and origins.time and len(keys) == len(needed.keys):
            alerts.see(dataset.rows, dataset.labels, origins.capture, origins.time, keys, flagged)

    def _pairings(self, held_out: Dataset | None) -> Pairings:
        if (old := self.baseline) is None or not held_out:
            return Counter()
        as_it_reads = retyped(held_out.rows, old.schema, old.used_features)
        return pairings(self.rules, held_out, old, as_it_reads)


def _added(one: Mapping[str, Tally], other: Mapping[str, Tally]) -> dict[str, Tally]:
    return {name: add(counts, other[name]) for name, counts in one.items()}


def _held_out_tallies(rules: RuleSet, held_out: Dataset, training: Dataset) -> dict[str, Tally]:
    rows, labels = held_out.rows.only(rules.used_features), held_out.labels
    of_all = tally(rules, rows, labels)
    novel = ~are_among(row_hashes(held_out), row_hashes(training))
    of_novel = of_all if novel.all() else tally(rules, rows.take(novel), labels.take(novel))
    return {"held-out": of_all, "novel": of_novel}


def _blanked(rules: RuleSet, scored: Dataset, feature: str) -> Tally:
    column = scored.ranked(feature)
    blank = Ranked(column.levels, np.full_like(column.ranks, len(column.levels)))
    return tally(rules, Rows(len(scored), {**scored.rows.columns, feature: blank}), scored.labels)


def _attackers(training: Dataset) -> Counter[Value]:
    hosts = training.origins.source if training.origins else None
    if hosts is None or (benign := training.schema.benign) is None:
        return Counter()
    attacks = ~in_class(training.labels, benign, len(training)) & ~hosts.is_missing()
    ranks, counts = np.unique(hosts.ranks[attacks], return_counts=True)
    return Counter(dict(zip(hosts.levels[ranks].tolist(), counts.tolist(), strict=True)))
