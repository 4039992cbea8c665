"""Why attacks were missed: the conditions that they fail, in the rules that came nearest."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from rulegen.findings.evaluation import Miss
from rulegen.findings.scores import Rate, Scores
from rulegen.model import Condition, Ranked, Record, Rows, Rule, RuleSet
from rulegen.scoring.counting import in_class
from rulegen.scoring.examples import cells
from rulegen.scoring.nearest import nearest_rules

_MOST_CLASSES = 5
_CONDITIONS_OF_A_LONE_CLASS = 3


@dataclass
class MissCounts:
    """By a class and a condition. These add up across batches."""

    rows: Counter[tuple[str, Condition]] = field(default_factory=Counter)
    examples: dict[tuple[str, Condition], tuple[Rule, Record]] = field(default_factory=dict)

    def __iadd__(self, other: MissCounts) -> MissCounts:
        self.rows += other.rows
        self.examples = other.examples | self.examples
        return self

    def see(self, ruleset: RuleSet, rows: Rows, labels: Ranked) -> None:
        """A row is set against its class's rules or, if there are none, against all of them."""
        if (benign := ruleset.schema.benign) is None:
            return
        passes = np.array([verdict == benign for verdict, _ in ruleset.outcomes])
        missed = passes[ruleset.decide(rows)] & ~in_class(labels, benign, rows.size)
        # An override is never shown with a row, since it may test addresses.
        flagging = [rule for rule in ruleset.rules if rule.verdict != benign and not rule.override]
        for rank in np.unique(labels.ranks[missed]) if flagging else ():
            label = labels.levels[rank]
            own = [rule for rule in flagging if rule.verdict == label]
            self._see_class(label, own or flagging, rows.take(missed & (labels.ranks == rank)))

    def _see_class(self, label: str, rules: list[Rule], rows: Rows) -> None:
        nearest = nearest_rules(rules, rows)
        for position in np.unique(nearest):
            rule, among = rules[position], np.flatnonzero(nearest == position)
            for condition in rule.conditions:
                if len(failing := among[~rows.where(condition, among)]):
                    self.rows[label, condition] += len(failing)
                    example = rule, cells(rule, rows, failing[0])
                    self.examples.setdefault((label, condition), example)

    def commonest(self, scores: Scores) -> Iterator[Miss]:
        """The condition that most rows fail, for each of the classes with the most misses."""
        missed = scores.missed
        most = _CONDITIONS_OF_A_LONE_CLASS if len(missed) == 1 else 1
        for label, total in missed.most_common(_MOST_CLASSES):
            own = [(key[1], rows) for key, rows in self.rows.items() if key[0] == label]
            own.sort(key=lambda pair: (-pair[1], pair[0].feature))
            for condition, rows in own[:most]:
                rule, record = self.examples[label, condition]
                yield Miss(label, Rate(rows, total), rule, condition, record)
