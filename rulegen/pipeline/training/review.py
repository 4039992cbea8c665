"""Score a newly trained policy, and gather all that its summary and its report say."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING

from rulegen.errors import InputError
from rulegen.findings.captures import Evidence, LeftOut
from rulegen.findings.production import in_production
from rulegen.findings.review import Baseline, BudgetCost, Provenance, Review
from rulegen.findings.scores import Rate, Scores
from rulegen.model import Notice, RuleSet, Tally
from rulegen.model.tally import WorstCapture
from rulegen.pipeline.assessment import notices
from rulegen.pipeline.assessment.observing import Observed
from rulegen.pipeline.assessment.training_record import TrainingRecord
from rulegen.pipeline.training.measures import Measures, Measuring
from rulegen.progress import step
from rulegen.scoring.baseline import Pairings, compare_with_baseline
from rulegen.scoring.captures import CaptureCounts

if TYPE_CHECKING:
    from rulegen.learn import Learned
    from rulegen.pipeline.training.loading import Loaded
    from rulegen.table import Data
    from rulegen.table.survey.training import TableFacts


@dataclass(frozen=True, kw_only=True)
class TrainingRun:
    rules: RuleSet
    """With its standing set, and no tallies yet."""
    learned: Learned
    loaded: Loaded
    provenance: Provenance
    background: Observed | None = None
    baseline: RuleSet | None = None
    base_rate: float | None = None

    @property
    def suspects(self) -> dict[str, str]:
        return {c.name: c.shortcut for c in self.loaded.table.columns if c.shortcut}


def on_background(rules: RuleSet, loaded: Loaded, data: Data) -> Observed | None:
    if data is None:
        return None
    step("Running the rules on the background traffic")
    seen = Observed(rules).read(loaded.cluster, data, loaded.reading, "ignored")
    if not seen.verdicts.every_row.rows:
        raise InputError("The --background traffic has no rows. Give a file that has some.")
    return seen


def review(run: TrainingRun) -> Review:
    step("Scoring the rules")
    budget, tree = run.learned.budget, run.learned.tree
    free = budget.unconstrained if budget else None
    table = run.loaded.table
    roles = {"time": table.time, "source": table.source, "destination": table.destination}
    origins = {role: feature.name for role, feature in roles.items() if feature}
    measuring = Measuring(run.rules, tree, free, run.baseline, list(run.suspects), origins)
    measures = run.loaded.parts.total(measuring)
    alerts = measures.alerts.figures() if measures.alerts else None
    scored = {name: Scores(run.rules, counts) for name, counts in measures.tallies.items()}
    training, held_out = scored["training"], scored.get("held-out")
    scores, agreed = held_out or training, measures.agreement
    quoted_agreement = agreed.value if held_out and run.rules.standing == "approximate" else None
    background = run.background.verdicts.scores if run.background else None
    left_out = _left_out(run)
    evidence = (
        Evidence("held-out" if held_out else "training", scores.false_positive_rate),
        Evidence("background", background.alert_rate if background else Rate()),
        measures.captures.worst(),
        *(Evidence("left-out", r, at) for at, r in left_out.rates("false_positive_rate").items()),
    )
    recalls = (scores.recall.value, left_out.mean("recall"))
    reviewed = Review(
        rules=replace(
            run.rules,
            training=training.tally,
            held_out=held_out.tally if held_out else None,
            background=background.tally if background else None,
            worst_captures=dict(_worst_captures(run.rules, measures.captures)),
            agreement=quoted_agreement,
        ),
        tree=tree,
        left_out_captures=left_out,
        training=training,
        held_out=held_out,
        novel=scored.get("novel"),
        agreement=agreed,
        notices=(),
        left_out={c.name: c.reason for c in table.columns if c.role == "left out" and c.reason},
        examples=measures.examples,
        training_examples=measures.training_examples,
        pruning=tuple(run.learned.path),
        importances=run.learned.importances,
        provenance=run.provenance,
        production=in_production(recalls, evidence, run.base_rate),
        budget=_budget_cost(run, measures),
        background=background,
        baseline=_baseline(run, measures.pairings),
        alerts=alerts,
        background_alerts=run.background.alerts if run.background else None,
        no_alerts=None if alerts else _why_no_alerts(run.rules, table),
    )
    return replace(reviewed, notices=_notices(run, reviewed, measures))


def _left_out(run: TrainingRun) -> LeftOut:
    no_rules = RuleSet(run.rules.schema, (), "paths")
    scores = {
        name: Scores(no_rules, Tally(sum(sum(row.values()) for row in seen.values()), {}, seen))
        for name, seen in run.learned.left_out.items()
    }
    record = TrainingRecord.of_provenance(asdict(run.provenance))
    scored = {label for seen in run.learned.left_out.values() for label in seen}
    unscored = tuple(name for name in run.rules.schema.classes if name not in scored)
    return LeftOut(scores, len(record.data), "update" in record.options, unscored)


def _why_no_alerts(rules: RuleSet, table: TableFacts) -> str:
    if rules.alerts:
        return "Alerts were not counted: training did not read their columns. `evaluate` does."
    lacks = {
        "a clock time (name one with --time)": not (table.time or table.time_problem),
        "a source address (name a key with --by)": not (table.source or table.by),
        "a benign class (name it with --benign)": rules.schema.benign is None,
    }
    lacking = " and ".join(filter(lacks.get, lacks))
    why = f": the table lacks {lacking}" if lacking else ""
    said = f"The policy has no `alerts`, so every flagged flow stands alone{why}."
    return f"{said} {table.time_problem}".rstrip()


def _worst_captures(rules: RuleSet, counts: CaptureCounts) -> Iterator[tuple[str, WorstCapture]]:
    for rule in rules.alerting:
        if (worst := counts.worst(rule.id)) and worst.capture and worst.rate.hits:
            yield rule.id, WorstCapture(worst.capture, worst.rate.hits, worst.rate.total)


def _baseline(run: TrainingRun, paired: Pairings) -> Baseline | None:
    if run.baseline is None or not paired:
        return None
    now = TrainingRecord.of_provenance(asdict(run.provenance))
    old = TrainingRecord.of(now.options.get("baseline") or now.options.get("update")).files()
    scored = now.files("test" if "test" in now.options else None)
    found = compare_with_baseline(run.rules, run.baseline, paired)
    return replace(found, saw_these_rows=bool(old & scored) if old and scored else None)


def _budget_cost(run: TrainingRun, measures: Measures) -> BudgetCost | None:
    """Of the trees alone, so that what an override lets through is not put down to the budget."""
    if (budget := run.learned.budget) is None:
        return None
    no_rules = RuleSet(run.rules.schema, (), "paths")
    kept, free = (Scores(no_rules, measures.tallies[name]) for name in ("budget", "no-budget"))
    return BudgetCost(
        budget.max_fpr,
        budget.bound,
        budget.benign_rows,
        recall=kept.recall,
        free_recall=free.recall,
        free_false_positive_rate=free.false_positive_rate,
    )


def _notices(run: TrainingRun, found: Review, measures: Measures) -> tuple[Notice, ...]:
    """Reasons to doubt the figures come first, and notes on how the table was read last."""
    raised = (
        *notices.nothing_held_out(found.held_out),
        *notices.worse_than_baseline(found.baseline),
        *notices.over_budget(found.scores, found.budget.max_fpr if found.budget else None),
        *notices.attacks_let_through(found.training, found.held_out),
        *notices.noisy_rules(found.background),
        *notices.silent_captures(found.alerts),
        *notices.unfound_classes(found.scores),
        *notices.wrong_rules(found.scores),
        *notices.shortcuts(found.scores, measures.blanked, run.suspects),
        *notices.port_ranges(found.scores),
        *notices.few_hosts(measures.attackers),
        *notices.alert_on_empty_record(run.rules),
        *notices.duplicates(found.held_out, found.novel),
        *notices.little_evidence(found.held_out),
        *notices.unseen_classes(found.scores),
        *(
            notices.alerts_not_counted(run.rules, found.background_alerts, "background")
            if found.background
            else ()
        ),
        *run.learned.notices,
        *run.loaded.table.notices,
    )
    return tuple(dict.fromkeys(raised))
