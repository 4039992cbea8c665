"""Score a newly trained policy, and gather all that its summary and its report say."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from rulegen.errors import InputError
from rulegen.evaluate import tally, total
from rulegen.evaluate.baseline import compare_with_baseline
from rulegen.evaluate.examples import find_examples
from rulegen.evaluate.trees import agreement, tree_scores
from rulegen.findings.review import Baseline, BudgetCost, Provenance, Review
from rulegen.findings.scores import Scores, in_production
from rulegen.model import Dataset, Notice, Ranked, Rows, RuleSet
from rulegen.model.condition import Mask
from rulegen.pipeline import notices
from rulegen.progress import step

if TYPE_CHECKING:
    from rulegen.findings.inspection import ColumnDescription
    from rulegen.learn import Learned


@dataclass(frozen=True, kw_only=True)
class TrainingRun:
    rules: RuleSet
    """With its standing set, and no tallies yet."""
    learned: Learned
    training: Dataset
    provenance: Provenance
    held_out: Dataset | None = None
    novel: Mask | None = None
    """The held-out rows that have no duplicate in training."""
    hosts: Ranked | None = None
    """The source address of each training row."""
    columns: Sequence[ColumnDescription] = ()
    notices: Sequence[Notice] = ()
    background: Iterable[Rows] | None = None
    baseline: tuple[RuleSet, NDArray[np.object_]] | None = None
    """An earlier policy, and its verdicts on the held-out rows."""
    base_rate: float | None = None

    @property
    def scored(self) -> Dataset:
        return self.held_out or self.training


def review(run: TrainingRun) -> Review:
    step("Scoring the rules")
    training = _score(run.rules, run.training)
    held_out = _score(run.rules, run.held_out) if run.held_out else None
    scores = held_out or training
    agreed = agreement(run.rules.learned(), run.learned.tree, run.scored.rows)
    quoted_agreement = agreed.value if held_out and run.rules.standing == "approximate" else None
    reviewed = Review(
        rules=replace(
            run.rules,
            training=training.tally,
            held_out=held_out.tally if held_out else None,
            agreement=quoted_agreement,
        ),
        tree=run.learned.tree,
        training=training,
        held_out=held_out,
        novel=_score_novel(run, held_out),
        agreement=agreed,
        notices=(),
        left_out={c.name: c.reason for c in run.columns if c.role == "left out" and c.reason},
        examples=find_examples(run.rules, run.scored.rows, run.scored.labels),
        pruning=tuple(run.learned.path),
        importances=run.learned.importances,
        provenance=run.provenance,
        production=in_production(scores, run.base_rate),
        budget=_budget_cost(run, scores),
        background=_score_background(run),
        baseline=_score_baseline(run),
    )
    return replace(reviewed, notices=_notices(run, reviewed))


def _score(rules: RuleSet, dataset: Dataset) -> Scores:
    return Scores(rules, tally(rules, dataset.rows, dataset.labels))


def _score_novel(run: TrainingRun, held_out: Scores | None) -> Scores | None:
    if not run.held_out or run.novel is None:
        return None
    if run.novel.all():
        return held_out
    rows, labels = run.held_out.rows.only(run.rules.used_features), run.held_out.labels
    return Scores(run.rules, tally(run.rules, rows.take(run.novel), labels.take(run.novel)))


def _score_background(run: TrainingRun) -> Scores | None:
    if run.background is None:
        return None
    step("Running the rules on the background traffic")
    counts = total(run.rules, (tally(run.rules, rows) for rows in run.background))
    if not counts.rows:
        raise InputError("the --background traffic has no rows. Give a file that has some.")
    return Scores(run.rules, counts)


def _score_baseline(run: TrainingRun) -> Baseline | None:
    if run.baseline is None or run.held_out is None:
        return None
    return compare_with_baseline(run.rules, *run.baseline, run.held_out)


def _budget_cost(run: TrainingRun, scores: Scores) -> BudgetCost | None:
    if (budget := run.learned.budget) is None:
        return None
    free = tree_scores(budget.unconstrained, run.scored)
    return BudgetCost(
        budget.max_fpr,
        budget.bound,
        budget.benign_rows,
        recall=scores.recall,
        free_recall=free.recall,
        free_false_positive_rate=free.false_positive_rate,
    )


def _notices(run: TrainingRun, found: Review) -> tuple[Notice, ...]:
    """What bears on trusting the figures comes before what is only for the record."""
    suspects = {column.name: column.shortcut for column in run.columns if column.shortcut}
    raised = (
        *notices.nothing_held_out(found.held_out),
        *notices.worse_than_baseline(found.baseline),
        *notices.over_budget(found.scores, found.budget.max_fpr if found.budget else None),
        *notices.noisy_rules(found.background),
        *notices.shortcuts(found.scores, run.scored, suspects),
        *notices.few_hosts(run.training, run.hosts),
        *notices.alert_on_empty_record(run.rules),
        *notices.duplicates(found.held_out, found.novel),
        *notices.unfound_classes(found.scores),
        *notices.unseen_classes(found.scores),
        *run.learned.notices,
        *run.notices,
    )
    return tuple(dict.fromkeys(raised))
