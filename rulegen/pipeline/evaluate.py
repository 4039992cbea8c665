"""Run a policy on new data, in bounded memory, and say what has changed since it was trained."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from rulegen import store
from rulegen.cluster import connected
from rulegen.errors import InputError
from rulegen.findings.captures import Evidence
from rulegen.findings.evaluation import Check, Drift, Earlier, Evaluation
from rulegen.findings.inputs import InputFile
from rulegen.findings.production import in_production
from rulegen.findings.review import Provenance
from rulegen.findings.scores import Rate, Scores
from rulegen.model import Notice, RuleSet
from rulegen.model.formats import REPORT
from rulegen.pipeline.assessment import notices
from rulegen.pipeline.assessment.conclusion import Commands, conclude
from rulegen.pipeline.assessment.observing import Observed
from rulegen.pipeline.command import (
    FilePath,
    FilePaths,
    Texts,
    check_base_rate,
    chosen,
    command_line,
    picked,
)
from rulegen.pipeline.labelling import labelled
from rulegen.pipeline.policy import ModelSource, as_rules
from rulegen.progress import step
from rulegen.render.report import render_report
from rulegen.scoring.drift import find_drift
from rulegen.table import Data, ReadOptions
from rulegen.table.batches import Labels
from rulegen.version import __version__


@dataclass(frozen=True)
class EvaluateOptions:
    label: str | None = None
    labels: Texts = ()
    overrides: Texts = ()
    max_fpr: float | None = None
    min_recall: float | None = None
    fail_on_drift: bool = False
    reference: Data = None
    """Earlier rows to compare with, in place of the counts that the policy holds."""
    base_rate: float | None = None
    spark: str | None = None

    @property
    def limits(self) -> dict[str, float]:
        given = {"--max-fpr": self.max_fpr, "--min-recall": self.min_recall}
        return {option: limit for option, limit in given.items() if limit is not None}

    def check(self, rules: RuleSet) -> None:
        check_base_rate(self.base_rate)
        for option, limit in self.limits.items():
            if not 0 <= limit <= 1:
                raise InputError(f"{option} is a share from 0 to 1, not {limit:g}: 5% is 0.05.")
            if rules.schema.benign is None:
                raise InputError(
                    f"{option} needs to know the benign class. Train with --benign, or name it in "
                    "rules.yaml with `benign:`."
                )
        if self.fail_on_drift and self.reference is None and not _recorded(rules):
            raise InputError(f"--fail-on-drift has nothing to compare with. {notices.NO_COUNTS}")


def evaluate(
    model: ModelSource,
    data: Data,
    *,
    output: FilePath | None = None,
    max_fpr: float | None = None,
    min_recall: float | None = None,
    fail_on_drift: bool = False,
    overrides: FilePaths = (),
    label: str | None = None,
    labels: FilePaths = (),
    reference: Data = None,
    base_rate: float | None = None,
    encoding: str = "utf-8",
    names: Texts = (),
    where: Texts = (),
    decimal_comma: bool = False,
    spark: str | None = None,
) -> Evaluation:
    """Score a policy on new rows, with or without labels, and compare with its earlier figures.

    `output` is where to write the report. A limit that is not met raises nothing: see the
    result's `passed`.
    """
    asked, read = picked(EvaluateOptions, locals()), picked(ReadOptions, locals())
    report = None if output is None else _report_path(Path(output))
    stored = as_rules(model, where=read.where)
    rules = as_rules(stored, asked.overrides)
    asked.check(stored)
    settings = chosen(asked, read)
    commands = Commands(model, data, settings)
    named = replace(rules, schema=replace(rules.schema, label=asked.label or rules.schema.label))
    rows, reading = labelled(data, read, asked.labels)
    earlier_rows, earlier_reading = labelled(asked.reference, read, asked.labels)
    before, earlier_inputs = _recorded(stored), tuple[InputFile, ...]()
    with connected(asked.spark, rows, earlier_rows) as cluster:
        if asked.reference is not None:
            step("Running the rules on the reference rows")
            blank = Observed(rules, alerts=False)
            earlier = _with_rows(blank.read(cluster, earlier_rows, earlier_reading, "optional"))
            counts, earlier_inputs = earlier.verdicts.every_row, earlier.inputs
            before = Earlier("reference", earlier.verdicts.scores, counts, known=counts)
        step("Running the rules")
        blank = Observed(named, before.known if before else None, examples=report is not None)
        needs: Labels = "required" if asked.label or asked.limits else "optional"
        now = _with_rows(blank.read(cluster, rows, reading, needs))
    files = [*asked.overrides, *asked.labels]
    provenance = Provenance(
        (*now.inputs, *earlier_inputs, *(InputFile(f, store.file_hash(Path(f)), 0) for f in files)),
        settings,
        seed=None,
        version=__version__,
        command=command_line("evaluate", (model, data), settings),
        unlabelled=now.verdicts.every_row.rows - now.verdicts.scores.rows,
    )
    found = _findings(
        now, before, asked, provenance, commands, reading.labelling.notices(now.taken)
    )
    if report is not None:
        step("Writing the report")
        store.write_file(report, render_report(found))
    return found


def _findings(
    now: Observed,
    before: Earlier | None,
    asked: EvaluateOptions,
    provenance: Provenance,
    commands: Commands,
    of_labels: Iterable[Notice],
) -> Evaluation:
    verdicts, alerts = now.verdicts, now.alerts
    scores = verdicts.scores
    drift = find_drift(before, scores, verdicts.every_row, verdicts.unseen) if before else Drift()
    raised = (
        *notices.attacks_let_through(scores),
        *notices.drifted(drift, scores),
        *notices.silent_captures(alerts),
        *notices.wrong_rules(scores),
        *notices.unseen_classes(scores),
        *notices.excluded_attacks(now.excluded["attacks"]),
        *notices.partly_labelled(provenance.unlabelled),
        *notices.alert_on_empty_record(scores.policy),
        *notices.nothing_to_compare(before),
        *notices.alerts_not_counted(scores.policy, alerts, "new"),
        *of_labels,
    )
    checks = tuple(_checks(asked, scores, drift))
    evidence = Evidence("new", scores.false_positive_rate)
    return Evaluation(
        conclusion=conclude(scores, before, drift, alerts, checks, commands),
        scores=scores,
        before=before,
        drift=drift,
        misses=tuple(verdicts.misses.commonest(scores)),
        checks=checks,
        notices=raised,
        examples=verdicts.examples,
        alerts=alerts,
        excluded=now.excluded["rows"],
        production=in_production([scores.recall.value], [evidence], asked.base_rate),
        provenance=provenance,
    )


def _checks(asked: EvaluateOptions, scores: Scores, drift: Drift) -> Iterator[Check]:
    """A limit that cannot be measured is refused: in CI, passing it would hide a broken input."""
    if asked.max_fpr is not None:
        if not scores.false_positive_rate:
            raise InputError(f"--max-fpr cannot be checked: no row is labelled {scores.quiet!r}.")
        yield Check("max-fpr", asked.max_fpr, scores.false_positive_rate)
    if asked.min_recall is not None:
        if not scores.recall:
            raise InputError("--min-recall cannot be checked: no row is labelled as an attack.")
        yield Check("min-recall", asked.min_recall, scores.recall)
    if asked.fail_on_drift:
        declines = len(drift.declines)
        changed = Rate(len(drift.by_rule) + declines, len(scores.rules) + declines)
        yield Check("fail-on-drift", 0, changed)


def _report_path(output: Path) -> Path:
    path = output if output.suffix.lower() in (".html", ".htm") else output / REPORT
    if path.name in store.recorded_hashes(path.parent):
        raise InputError(
            "This is the report that training wrote, and it would be lost. "
            f"Give another name, such as -o {path.with_name('evaluation.html')}.",
            path=path,
        )
    return path


def _recorded(rules: RuleSet) -> Earlier | None:
    """An edited policy keeps only some rules' counts, which say nothing of the whole."""
    recorded = rules.held_out or rules.training
    if recorded is None or not recorded.confusion:
        return None
    on: Literal["held-out", "training"] = "held-out" if rules.held_out else "training"
    return Earlier(on, Scores(rules, recorded), recorded, known=rules.training or recorded)


def _with_rows(seen: Observed) -> Observed:
    if not seen.verdicts.every_row.rows:
        raise InputError("The table has no rows.", path=", ".join(f.name for f in seen.inputs))
    return seen
