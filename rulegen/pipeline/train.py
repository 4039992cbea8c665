"""From labelled traffic to a checked policy."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulegen import store
from rulegen.errors import CheckFailedError
from rulegen.findings.inputs import InputFile
from rulegen.findings.review import Provenance, Review
from rulegen.learn import Learned, hold_out, learn
from rulegen.model import Dataset, Feature, Ranked, Rows, RuleSet, with_ids
from rulegen.model.formats import RULES
from rulegen.numerics.hashing import row_hashes
from rulegen.pipeline.command import command_line
from rulegen.pipeline.policy import DecisionTree, Policy, as_rules, warn_of_dead_rules
from rulegen.pipeline.proving import proved_rules
from rulegen.pipeline.result import Result
from rulegen.pipeline.review import TrainingRun, review
from rulegen.pipeline.settings import Settings
from rulegen.progress import step
from rulegen.rules import estimate_size
from rulegen.table import (
    Data,
    TrainingTable,
    describe_inputs,
    read_batches,
    read_labelled,
    read_training,
)
from rulegen.table.retyping import retyped
from rulegen.version import __version__


@dataclass(frozen=True)
class _Split:
    training: Dataset
    hosts: Ranked | None
    held_out: Dataset | None
    validation: Dataset | None
    inputs: tuple[InputFile, ...]


def train(data: Data, **options: Any) -> Result:
    """Learn a tree, turn it into rules, prove them equal to it, and score them on held-out rows.

    `data` is a file, a folder, several of those, or a pandas or Polars frame. The options are
    those of `rulegen train`, with underscores: `train("flows.csv", label="class", max_depth=8)`.
    """
    settings = Settings.of(options)
    run = settings.run
    overrides = None if run.overrides is None else store.Overrides(Path(run.overrides))
    baseline = None if run.baseline is None else as_rules(run.baseline)

    step("Reading the table")
    extra = [
        *(overrides.features if overrides else ()),
        *(baseline.used_features if baseline else ()),
    ]
    table = read_training(data, settings.reading, settings.columns, extra)
    split = _split(table, settings)

    learned = learn(split.training, settings.learning, split.validation, estimate_size)
    rules = _rules(learned, split.training, settings)
    if overrides is not None:
        rules = _with_overrides(rules, overrides, table.extra[: len(overrides.features)])

    found = review(
        TrainingRun(
            rules=rules,
            learned=learned,
            training=split.training,
            held_out=split.held_out,
            novel=_without_twin(split.held_out, split.training) if split.held_out else None,
            hosts=split.hosts,
            columns=table.columns,
            notices=table.notices,
            provenance=_provenance(data, settings, split.inputs, table.unlabelled),
            background=_background(rules, settings),
            baseline=_baseline_verdicts(baseline, split.held_out),
            base_rate=run.base_rate,
        )
    )
    _check_agreement(found)
    return Result(Policy.of(found.rules), DecisionTree.of(found.tree), found.summary(), found)


def _split(table: TrainingTable, settings: Settings) -> _Split:
    run, training, hosts, inputs = settings.run, table.dataset, table.hosts, table.inputs
    schema = training.schema
    held_out = validation = None
    if run.test is not None:
        features = tuple(dict.fromkeys([*schema.features, *table.extra]))
        held_out, files = read_labelled(run.test, schema, features, settings.reading)
        inputs += files
    elif run.test_size:
        held = hold_out(training, run.test_size, settings.learning.seed, table.groups, table.times)
        training, held_out = training.take(~held), training.take(held)
        hosts = hosts and hosts.take(~held)
    if run.validation is not None:
        validation, files = read_labelled(run.validation, schema, schema.features, settings.reading)
        inputs += files
    return _Split(training, hosts, held_out or None, validation, inputs)


def _rules(learned: Learned, training: Dataset, settings: Settings) -> RuleSet:
    run = settings.run
    if not run.approximate:
        return proved_rules(learned.tree, run.form or "standalone")
    from rulegen.compact import compact

    exact = proved_rules(learned.tree, "ordered")
    step("Compacting the rules")
    return compact(exact, training, run.max_conditions, settings.learning.seed)


def _with_overrides(
    rules: RuleSet, overrides: store.Overrides, features: tuple[Feature, ...]
) -> RuleSet:
    left_out = [feature for feature in features if feature.name not in rules.schema.by_name]
    schema = replace(rules.schema, features=(*rules.schema.features, *left_out))
    own = overrides.rules(schema)
    classes = tuple(sorted({*schema.classes, *(rule.verdict for rule in own)}))
    # A learned rule gives way if an override has taken its id.
    joined = with_ids([*own, *(replace(rule, id="") for rule in rules.rules)])
    overridden = replace(rules, schema=replace(schema, classes=classes), rules=joined)
    warn_of_dead_rules(overridden)
    return overridden


def _without_twin(held_out: Dataset, training: Dataset) -> NDArray[np.bool_]:
    return np.isin(row_hashes(held_out), row_hashes(training), invert=True)


def _background(rules: RuleSet, settings: Settings) -> Iterator[Rows] | None:
    if settings.run.background is None:
        return None
    features = rules.used_features
    batches = read_batches(settings.run.background, rules.schema, features, settings.reading)
    return (batch.rows for batch in batches)


def _baseline_verdicts(
    baseline: RuleSet | None, held_out: Dataset | None
) -> tuple[RuleSet, NDArray[np.object_]] | None:
    if baseline is None or held_out is None:
        return None
    rows = retyped(held_out.rows, baseline.schema, baseline.used_features)
    return baseline, baseline.verdicts(rows)


def _provenance(
    data: Data, settings: Settings, tables: tuple[InputFile, ...], unlabelled: int
) -> Provenance:
    run, chosen = settings.run, settings.chosen()
    models = [path for path in (run.overrides, run.baseline) if isinstance(path, str | PathLike)]
    files = [Path(path, RULES) if Path(path).is_dir() else Path(path) for path in models]
    inputs = (
        *tables,
        *(() if run.background is None else describe_inputs(run.background, {})),
        *(InputFile(str(file), store.file_hash(file), rows=0) for file in files),
    )
    command = command_line("train", [data], {**chosen, "output": "repeat"})
    return Provenance(inputs, chosen, settings.learning.seed, __version__, command, unlabelled)


def _check_agreement(found: Review) -> None:
    agreed = found.agreement
    if found.rules.standing == "proved" and agreed.hits != agreed.total:
        raise CheckFailedError(
            f"The rules and the tree disagree on {agreed.total - agreed.hits:,} rows, so nothing "
            "was written. This is a fault in rulegen; please report it."
        )
