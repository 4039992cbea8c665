"""Run a policy on new data, in bounded memory, and say what has changed since it was trained."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from rulegen import store
from rulegen.errors import InputError
from rulegen.evaluate.drift import find_drift
from rulegen.evaluate.observation import Observation
from rulegen.model import Notice, RuleSet, Tally
from rulegen.model.evaluation import Check, Drift, Earlier, Evaluation
from rulegen.model.inputs import InputFile
from rulegen.model.review import Provenance
from rulegen.model.scores import Rate, Scores, in_production
from rulegen.pipeline import notices
from rulegen.pipeline.command import command_line, plain
from rulegen.pipeline.policy import ModelSource, as_rules
from rulegen.progress import step
from rulegen.render.report import render_report
from rulegen.store.folder import REPORT
from rulegen.table import Data, ReadOptions, describe_inputs, read_batches
from rulegen.version import __version__


def evaluate(
    model: ModelSource,
    data: Data,
    *,
    label: str | None = None,
    max_fpr: float | None = None,
    min_recall: float | None = None,
    fail_on_drift: bool = False,
    reference: Data | None = None,
    base_rate: float | None = None,
    output: str | PathLike[str] | None = None,
    **reading: Any,
) -> Evaluation:
    """Score a policy on new rows, with or without labels, and compare with its earlier figures.

    A limit that is not met raises nothing: see the result's `passed`. `reference` is earlier data
    to compare with in place of the recorded counts, and `output` is where to write the report.
    """
    rules, report = as_rules(model), None if output is None else _report_path(Path(output))
    _check_options(rules, max_fpr, min_recall, base_rate)
    read = ReadOptions(**reading)
    before, reference_inputs = _earlier(rules, reference, read)
    if fail_on_drift and before is None:
        raise InputError(f"--fail-on-drift has nothing to compare with. {notices.NO_COUNTS}")

    step("Running the rules")
    now = Observation(rules, before.known if before else None, with_examples=report is not None)
    needs_labels = any(option is not None for option in (label, max_fpr, min_recall))
    relabelled = replace(rules, schema=replace(rules.schema, label=label or rules.schema.label))
    inputs = _observe(now, relabelled, data, read, "required" if needs_labels else "optional")
    scores, every_row = now.scores, now.every_row
    options = _chosen(
        read,
        label=label,
        max_fpr=max_fpr,
        min_recall=min_recall,
        fail_on_drift=fail_on_drift,
        reference=reference,
        base_rate=base_rate,
    )
    changes = find_drift(before, scores, every_row, now.unseen) if before else Drift()
    found = Evaluation(
        scores=scores,
        before=before,
        drift=changes,
        checks=tuple(_checks(scores, max_fpr, min_recall, changes if fail_on_drift else None)),
        notices=tuple(_notices(scores, every_row, before, changes)),
        examples=now.examples,
        production=in_production(scores, base_rate),
        provenance=Provenance(
            inputs + reference_inputs,
            options,
            seed=None,
            version=__version__,
            command=command_line("evaluate", (model, data), options),
            unlabelled=every_row.rows - scores.rows,
        ),
    )
    if report is not None:
        step("Writing the report")
        store.write_file(report, render_report(found))
    return found


def check_base_rate(base_rate: float | None) -> None:
    if base_rate is not None and not 0 < base_rate < 1:
        raise InputError(
            f"--base-rate is the share of flows that are attacks, above 0 and below 1, not "
            f"{base_rate:g}. For one flow in a thousand, give 0.001."
        )


def _check_options(
    rules: RuleSet, max_fpr: float | None, min_recall: float | None, base_rate: float | None
) -> None:
    check_base_rate(base_rate)
    for option, limit in (("--max-fpr", max_fpr), ("--min-recall", min_recall)):
        if limit is not None and not 0 <= limit <= 1:
            raise InputError(f"{option} is a share from 0 to 1, not {limit:g}. For 5%, give 0.05.")
        if limit is not None and rules.schema.benign is None:
            raise InputError(
                f"{option} needs to know the benign class. Train with --benign, or name it in "
                "rules.yaml with `benign:`."
            )


def _report_path(output: Path) -> Path:
    path = output if output.suffix.lower() in (".html", ".htm") else output / REPORT
    if path.name in store.recorded_hashes(path.parent):
        raise InputError(
            "this is the report that training wrote, and it would be lost. "
            f"Give another name, such as -o {path.with_name('evaluation.html')}.",
            path=path,
        )
    return path


def _earlier(
    rules: RuleSet, reference: Data | None, read: ReadOptions
) -> tuple[Earlier | None, tuple[InputFile, ...]]:
    if reference is not None:
        step("Running the rules on the reference rows")
        seen = Observation(rules, known=None, with_examples=False)
        inputs = _observe(seen, rules, reference, read, "optional")
        return Earlier("reference", seen.scores, seen.every_row, known=seen.every_row), inputs
    recorded = rules.held_out or rules.training
    if recorded is None:
        return None, ()
    on: Literal["held-out", "training"] = "held-out" if rules.held_out else "training"
    return Earlier(on, Scores(rules, recorded), recorded, known=rules.training or recorded), ()


def _observe(
    observation: Observation,
    rules: RuleSet,
    data: Data,
    read: ReadOptions,
    labels: Literal["required", "optional"],
) -> tuple[InputFile, ...]:
    sizes: Counter[str] = Counter()
    for batch in read_batches(data, rules.schema, rules.used_features, read, labels):
        observation.see(batch.rows, batch.labels)
        sizes[batch.source] += batch.rows.size
    inputs = describe_inputs(data, sizes)
    if not sizes:
        raise InputError("the table has no rows.", path=", ".join(file.name for file in inputs))
    return inputs


def _checks(
    scores: Scores, max_fpr: float | None, min_recall: float | None, changes: Drift | None
) -> Iterator[Check]:
    """A limit that cannot be measured is refused: in CI, passing it would hide a broken input."""
    if max_fpr is not None:
        if not (rate := scores.false_positive_rate):
            raise InputError(f"--max-fpr cannot be checked: no row is labelled {scores.quiet!r}.")
        yield Check("max-fpr", max_fpr, rate)
    if min_recall is not None:
        if not (rate := scores.recall):
            raise InputError("--min-recall cannot be checked: no row is labelled as an attack.")
        yield Check("min-recall", min_recall, rate)
    if changes is not None:
        yield Check("fail-on-drift", 0, Rate(len(changes.by_rule), len(scores.rules)))


def _notices(
    scores: Scores, every_row: Tally, before: Earlier | None, changes: Drift
) -> Iterator[Notice]:
    yield from notices.drifted(changes)
    yield from notices.unseen_classes(scores)
    yield from notices.partly_labelled(scores, every_row)
    yield from notices.alert_on_empty_record(scores.policy)
    if before is None:
        yield Notice("no-earlier-counts", f"Drift cannot be measured. {notices.NO_COUNTS}")


def _chosen(read: ReadOptions, **options: Any) -> dict[str, Any]:
    """The options that are not at their defaults, ready for JSON."""
    usual = plain(vars(ReadOptions()))
    reading = {name: value for name, value in plain(vars(read)).items() if value != usual[name]}
    return {n: v for n, v in plain(options).items() if v is not None and v is not False} | reading
