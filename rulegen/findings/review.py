"""Everything that is known about a newly trained policy, for its summary and its report."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from rulegen.findings.alerts import AlertFigures
from rulegen.findings.captures import LeftOut
from rulegen.findings.inputs import InputFile
from rulegen.findings.production import Production
from rulegen.findings.pruning import PruningStep
from rulegen.findings.scores import Rate, Scores, Summary
from rulegen.model.notice import Notice
from rulegen.model.ruleset import RuleSet
from rulegen.model.tree import Tree
from rulegen.model.values import Record

if TYPE_CHECKING:
    from rulegen.findings.update import Update

MAX_CARDS = 500
"""A report shows this many rules in full, with example rows, and the rest a line each."""

_SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class Provenance:
    inputs: tuple[InputFile, ...]
    options: Mapping[str, Any]
    """Ready for JSON."""
    seed: int | None
    version: str
    command: str
    """A command line that repeats the run."""
    unlabelled: int = 0
    """Rows that were left out because they have no label."""


@dataclass(frozen=True, slots=True)
class Example:
    """A real row, cut down to the columns that one rule tests."""

    record: Record
    label: str | None
    distance: tuple[float, ...]
    """How far it is from an ideal example. Of two candidates, the nearer is shown."""


@dataclass(frozen=True)
class Examples:
    """By rule id; a rule may lack any."""

    matches: Mapping[str, Example] = field(default_factory=dict)
    false_positives: Mapping[str, Example] = field(default_factory=dict)
    misses: Mapping[str, Example] = field(default_factory=dict)
    """The benign row that comes nearest to matching."""


@dataclass(frozen=True, slots=True)
class PairedTest:
    """Two policies' right answers on the same rows."""

    old: Rate
    new: Rate
    gained: int
    """Rows that only the new policy gets right."""
    lost: int
    p_value: float

    @property
    def outcome(self) -> Literal["better", "worse", "no measurable difference"]:
        if self.p_value >= _SIGNIFICANCE:
            return "no measurable difference"
        return "better" if self.gained > self.lost else "worse"

    def summary(self) -> Summary:
        return {
            "outcome": self.outcome,
            "old_accuracy": self.old.value,
            "new_accuracy": self.new.value,
            "gained": self.gained,
            "lost": self.lost,
            "p_value": self.p_value,
        }


@dataclass(frozen=True)
class Baseline:
    """An earlier policy, scored on the new one's held-out rows."""

    fingerprint: str
    question: Literal["class", "attack"]
    """What `test` asks of a row: its class or, if the policies name no attack alike, only whether
    it is an attack."""
    test: PairedTest
    recall: Rate
    false_positive_rate: Rate
    saw_these_rows: bool | None = None
    """Whether it was trained on a file that the held-out rows are from; None if unknown."""

    def summary(self) -> Summary:
        return self.test.summary() | {
            "question": self.question,
            "fingerprint": self.fingerprint,
            "trained_on_these_rows": self.saw_these_rows,
            "old_recall": self.recall.value,
            "old_false_positive_rate": self.false_positive_rate.value,
        }


@dataclass(frozen=True)
class BudgetCost:
    """A false-positive budget, and how a tree grown without it does on the scored rows."""

    max_fpr: float
    bound: float
    """The one-sided 95% bound that was reached, on training rows that growing did not see."""
    benign_rows: int
    recall: Rate
    free_recall: Rate
    free_false_positive_rate: Rate

    @property
    def recall_cost(self) -> float:
        return self.free_recall.share - self.recall.share

    def summary(self) -> Summary:
        return {
            "max_fpr": self.max_fpr,
            "bound": self.bound,
            "benign_rows": self.benign_rows,
            "recall": self.recall.value,
            "recall_without_budget": self.free_recall.value,
            "false_positive_rate_without_budget": self.free_false_positive_rate.value,
            "recall_cost": self.recall_cost,
        }


@dataclass(frozen=True)
class Review:
    rules: RuleSet
    """With its tallies and, if it is approximate, its agreement."""
    tree: Tree
    left_out_captures: LeftOut
    training: Scores
    held_out: Scores | None
    novel: Scores | None
    """On the held-out rows that have no duplicate in training."""
    agreement: Rate
    """The scored rows on which the learned rules give the tree's verdict."""
    notices: tuple[Notice, ...]
    left_out: Mapping[str, str]
    """The reason for each column that training left out."""
    examples: Examples
    training_examples: Examples
    """For the rules that cover no held-out row."""
    pruning: tuple[PruningStep, ...]
    importances: Mapping[str, float]
    provenance: Provenance
    production: Production | None
    budget: BudgetCost | None
    background: Scores | None
    baseline: Baseline | None
    alerts: AlertFigures | None
    """On all the labelled rows, since a random share of them would not reach the thresholds."""
    background_alerts: AlertFigures | None
    no_alerts: str | None
    """Why there are no such figures."""
    update: Update | None = None

    @property
    def scores(self) -> Scores:
        """The figures to quote: on held-out rows or, with none held out, on training rows."""
        return self.held_out or self.training

    @property
    def alerts_on(self) -> str:
        """The rows of a `--test` file count only if they have a time and the keys."""
        return "labelled" if self.alerts and self.alerts.rows > self.training.rows else "training"

    def summary(self) -> Summary:
        """It holds no clock time, so a repeated run gives the same bytes."""
        return policy_summary(self.rules, self.tree) | {
            "captures_left_out": self.left_out_captures.summary(),
            "rows": {
                "training": self.training.rows,
                "held_out": self.held_out.rows if self.held_out else 0,
                "unlabelled": self.provenance.unlabelled,
            },
            "figures_on": "held_out" if self.held_out else "training",
            "agreement": self.agreement.value,
            "warnings": [asdict(notice) for notice in self.notices],
            "left_out": dict(self.left_out),
            "held_out": self.held_out and self.held_out.summary(),
            "held_out_novel": self.novel and self.novel.headline(),
            "training": self.training.headline() if self.held_out else self.training.summary(),
            "alerts": self.alerts and self.alerts.summary(),
            "background_alerts": self.background_alerts and self.background_alerts.summary(),
            "no_alerts": self.no_alerts,
            "production": self.production and self.production.summary(),
            "budget": self.budget and self.budget.summary(),
            "baseline": self.baseline and self.baseline.summary(),
            "update": self.update and self.update.summary(),
            "worst_captures": {id_: asdict(w) for id_, w in self.rules.worst_captures.items()},
            "background": self.background and _firing(self.background),
            "importances": dict(self.importances),
            "pruning_path": [asdict(step) for step in self.pruning],
            "provenance": asdict(self.provenance),
        }


def policy_summary(rules: RuleSet, tree: Tree) -> Summary:
    """The part of `summary.json` that needs no rows."""
    return {
        "fingerprint": rules.fingerprint,
        "form": rules.form,
        "label": rules.schema.label,
        "default": rules.default,
        "benign": rules.schema.benign,
        "sizes": {
            "rules": len(rules.rules),
            "conditions": rules.size,
            "items": rules.items,
            "leaves": tree.leaf_count,
            "depth": tree.depth,
        },
        "proof": {
            "result": rules.standing,
            "exact": rules.standing == "proved",
            "overrides_outside": len(rules.overrides),
        },
    }


def _firing(background: Scores) -> Summary:
    return {
        "rows": background.rows,
        "alerts": background.alert_rate.hits,
        "alert_rate": background.alert_rate.value,
        "rules": [
            {"id": rule_id, "covered": score.firing.hits, "firing_rate": score.firing.value}
            for rule_id, score in background.rules.items()
        ],
    }
