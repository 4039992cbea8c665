"""Score a newly trained policy, and gather all that its summary and its report say."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from rulegen.findings.production import in_production
from rulegen.findings.review import BudgetCost, Provenance, Review
from rulegen.findings.scores import Scores
from rulegen.model import Notice, RuleSet, Tally
from rulegen.model.parts import Parts
from rulegen.pipeline import notices
from rulegen.pipeline.training.measures import Measures, Measuring
from rulegen.progress import step
from rulegen.scoring.baseline import compare_with_baseline

if TYPE_CHECKING:
    from rulegen.findings.inspection import ColumnDescription
    from rulegen.learn import Learned, Split


@dataclass(frozen=True, kw_only=True)
class TrainingRun:
    rules: RuleSet
    """With its standing set, and no tallies yet."""
    learned: Learned
    parts: Parts[Split]
    provenance: Provenance
    columns: Sequence[ColumnDescription] = ()
    notices: Sequence[Notice] = ()
    background: Tally | None = None
    baseline: RuleSet | None = None
    base_rate: float | None = None

    @property
    def suspects(self) -> dict[str, str]:
        return {column.name: column.shortcut for column in self.columns if column.shortcut}


def review(run: TrainingRun) -> Review:
    step("Scoring the rules")
    budget, tree = run.learned.budget, run.learned.tree
    free = budget.unconstrained if budget else None
    measures = run.parts.total(Measuring(run.rules, tree, free, run.baseline, list(run.suspects)))
    scored = {name: Scores(run.rules, counts) for name, counts in measures.tallies.items()}
    training, held_out = scored["training"], scored.get("held-out")
    scores, agreed, paired = held_out or training, measures.agreement, measures.pairings
    quoted_agreement = agreed.value if held_out and run.rules.standing == "approximate" else None
    reviewed = Review(
        rules=replace(
            run.rules,
            training=training.tally,
            held_out=held_out.tally if held_out else None,
            agreement=quoted_agreement,
        ),
        tree=tree,
        training=training,
        held_out=held_out,
        novel=scored.get("novel"),
        agreement=agreed,
        notices=(),
        left_out={c.name: c.reason for c in run.columns if c.role == "left out" and c.reason},
        examples=measures.examples,
        pruning=tuple(run.learned.path),
        importances=run.learned.importances,
        provenance=run.provenance,
        production=in_production(scores, run.base_rate),
        budget=_budget_cost(run, scores, measures),
        background=Scores(run.rules, run.background) if run.background else None,
        baseline=compare_with_baseline(run.rules, run.baseline, paired)
        if run.baseline is not None and paired
        else None,
    )
    return replace(reviewed, notices=_notices(run, reviewed, measures))


def _budget_cost(run: TrainingRun, scores: Scores, measures: Measures) -> BudgetCost | None:
    if (budget := run.learned.budget) is None:
        return None
    free = Scores(RuleSet(budget.unconstrained.schema, (), "paths"), measures.tallies["no-budget"])
    return BudgetCost(
        budget.max_fpr,
        budget.bound,
        budget.benign_rows,
        recall=scores.recall,
        free_recall=free.recall,
        free_false_positive_rate=free.false_positive_rate,
    )


def _notices(run: TrainingRun, found: Review, measures: Measures) -> tuple[Notice, ...]:
    """Reasons to doubt the figures come first, and notes on how the table was read last."""
    raised = (
        *notices.nothing_held_out(found.held_out),
        *notices.worse_than_baseline(found.baseline),
        *notices.over_budget(found.scores, found.budget.max_fpr if found.budget else None),
        *notices.noisy_rules(found.background),
        *notices.shortcuts(found.scores, measures.blanked, run.suspects),
        *notices.few_hosts(measures.attackers),
        *notices.alert_on_empty_record(run.rules),
        *notices.duplicates(found.held_out, found.novel),
        *notices.unfound_classes(found.scores),
        *notices.unseen_classes(found.scores),
        *run.learned.notices,
        *run.notices,
    )
    return tuple(dict.fromkeys(raised))
