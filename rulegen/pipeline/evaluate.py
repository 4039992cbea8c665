"""Run a policy on new data, in bounded memory, and say what has changed since it was trained."""

from collections import Counter
from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from operator import iadd
from pathlib import Path
from typing import Literal

from rulegen import store
from rulegen.cluster import Cluster, connected
from rulegen.errors import InputError
from rulegen.findings.captures import Evidence
from rulegen.findings.evaluation import Check, Drift, Earlier, Evaluation
from rulegen.findings.inputs import InputFile
from rulegen.findings.production import in_production
from rulegen.findings.review import Provenance
from rulegen.findings.scores import Rate, Scores
from rulegen.model import RuleSet
from rulegen.model.formats import REPORT
from rulegen.pipeline import notices
from rulegen.pipeline.command import FilePath, FilePaths, Texts, chosen, command_line, picked
from rulegen.pipeline.conclusion import Commands, conclude
from rulegen.pipeline.policy import ModelSource, as_rules
from rulegen.pipeline.spark.reading import measured
from rulegen.progress import step
from rulegen.render.report import render_report
from rulegen.scoring.drift import find_drift
from rulegen.scoring.observation import Observation
from rulegen.table import Data, ReadOptions, limits, read_batches
from rulegen.table.batches import Labels
from rulegen.version import __version__

_Observed = tuple[Observation, tuple[InputFile, ...]]


@dataclass(frozen=True)
class EvaluateOptions:
    label: str | None = None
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


def check_base_rate(base_rate: float | None) -> None:
    if base_rate is not None and not 0 < base_rate < 1:
        raise InputError(
            "--base-rate is the share of flows that are attacks, above 0 and below 1, not "
            f"{base_rate:g}. For one flow in a thousand, give 0.001."
        )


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
    labelled = replace(rules, schema=replace(rules.schema, label=asked.label or rules.schema.label))
    labels: Labels = "required" if asked.label or asked.limits else "optional"
    with connected(asked.spark, data, asked.reference) as cluster:
        observe = partial(_observe, cluster, read)
        before, earlier_inputs = _recorded(stored), tuple[InputFile, ...]()
        if asked.reference is not None:
            before, earlier_inputs = _on_reference(rules, asked.reference, observe)
        step("Running the rules")
        blank = Observation(rules, before.known if before else None, report is not None)
        now, inputs = observe(blank, data, labelled, labels)
    settings = chosen(asked, read)
    provenance = Provenance(
        inputs + earlier_inputs,
        settings,
        seed=None,
        version=__version__,
        command=command_line("evaluate", (model, data), settings),
        unlabelled=now.every_row.rows - now.scores.rows,
    )
    found = _findings(now, before, asked, provenance, Commands(model, data, settings))
    if report is not None:
        step("Writing the report")
        store.write_file(report, render_report(found))
    return found


def _findings(
    now: Observation,
    before: Earlier | None,
    asked: EvaluateOptions,
    provenance: Provenance,
    commands: Commands,
) -> Evaluation:
    scores = now.scores
    drift = find_drift(before, scores, now.every_row, now.unseen) if before else Drift()
    raised = (
        *notices.attacks_let_through(scores),
        *notices.drifted(drift, scores),
        *notices.wrong_rules(scores),
        *notices.unseen_classes(scores),
        *notices.partly_labelled(provenance.unlabelled),
        *notices.alert_on_empty_record(scores.policy),
        *notices.nothing_to_compare(before),
    )
    checks = tuple(_checks(asked, scores, drift))
    evidence = Evidence("new", scores.false_positive_rate)
    return Evaluation(
        conclusion=conclude(scores, before, drift, checks, commands),
        scores=scores,
        before=before,
        drift=drift,
        misses=tuple(now.misses.commonest(scores)),
        checks=checks,
        notices=raised,
        examples=now.examples,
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


def _on_reference(
    rules: RuleSet, reference: Data, observe: Callable[..., _Observed]
) -> tuple[Earlier, tuple[InputFile, ...]]:
    step("Running the rules on the reference rows")
    blank = Observation(rules, known=None, with_examples=False)
    seen, inputs = observe(blank, reference, rules, "optional")
    return Earlier("reference", seen.scores, seen.every_row, known=seen.every_row), inputs


def _observe(
    cluster: Cluster | None,
    read: ReadOptions,
    seen: Observation,
    data: Data,
    rules: RuleSet,
    labels: Labels,
) -> _Observed:
    seen, inputs = measured(cluster, data, partial(_see, read, seen, rules, labels), iadd)
    _check_classes(seen, inputs[0].name)
    if not seen.every_row.rows:
        raise InputError("The table has no rows.", path=", ".join(file.name for file in inputs))
    return seen, inputs


def _see(
    read: ReadOptions, blank: Observation, rules: RuleSet, labels: Labels, data: Data
) -> tuple[Observation, Counter[str]]:
    seen, sizes = deepcopy(blank), Counter[str]()
    for batch in read_batches(data, rules.schema, rules.used_features, read, labels):
        seen.see(batch.rows, batch.labels)
        sizes[batch.source] += batch.rows.size
        _check_classes(seen, batch.source)
    return seen, sizes


def _check_classes(seen: Observation, source: str) -> None:
    if len(seen.scores.tally.confusion) > limits.CLASSES:
        problem = f"Its labels pass the limit of {limits.CLASSES:,} classes. Check --label."
        raise InputError(problem, path=source)
