"""From labelled traffic to a checked policy."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path

from rulegen import store
from rulegen.cluster import connected, is_spark_frame
from rulegen.errors import own_fault
from rulegen.findings.inputs import InputFile
from rulegen.findings.review import Provenance, Review
from rulegen.learn import Learned
from rulegen.model import Feature, Form, RuleSet
from rulegen.model.formats import RULES
from rulegen.pipeline.command import FilePath, FilePaths, Texts, command_line
from rulegen.pipeline.labelling import labelled
from rulegen.pipeline.policy import DecisionTree, ModelSource, Policy, as_rules, with_overrides
from rulegen.pipeline.training.learning import learn_tree
from rulegen.pipeline.training.loading import Loaded, load
from rulegen.pipeline.training.proving import proved_rules
from rulegen.pipeline.training.result import Result
from rulegen.pipeline.training.review import TrainingRun, on_background, review
from rulegen.pipeline.training.settings import Settings
from rulegen.pipeline.training.thresholds import with_thresholds
from rulegen.progress import step
from rulegen.table import Data
from rulegen.version import __version__


def train(
    data: Data,
    *,
    output: FilePath | None = None,
    force: bool = False,
    form: Form | None = None,
    compact: bool = False,
    max_conditions: int | None = None,
    update: ModelSource | None = None,
    overrides: FilePaths = (),
    label: str | None = None,
    labels: FilePaths = (),
    benign: Texts = (),
    binary: bool = False,
    only: Texts = (),
    drop: Texts = (),
    keep: Texts = (),
    categorical: Texts = (),
    weight: str | None = None,
    split_by: str | None = None,
    split_time: str | None = None,
    time: str | None = None,
    by: Texts = (),
    encoding: str = "utf-8",
    names: Texts = (),
    where: Texts = (),
    decimal_comma: bool = False,
    test: Data = None,
    test_size: float = 0.25,
    validation: Data = None,
    baseline: ModelSource | None = None,
    background: Data = None,
    base_rate: float | None = None,
    algorithm: str = "cart",
    criterion: str | None = None,
    prune: str | None = None,
    ccp_alpha: float | None = None,
    max_fpr: float | None = None,
    class_weight: str | Mapping[str, float] | None = None,
    seed: int = 0,
    max_depth: int | None = None,
    max_leaves: int | None = None,
    min_samples_split: int | None = None,
    min_samples_leaf: int | None = None,
    min_weight_fraction_leaf: float | None = None,
    min_gain: float | None = None,
    splitter: str = "best",
    max_features: int | float | str | None = None,
    spark: str | None = None,
) -> Result:
    """Learn a tree, turn it into rules, prove them equal to it, and score them on held-out rows.

    `data` is a file, a folder, several of those, or a pandas, Polars or Spark frame. The
    keywords are the options of `rulegen train`. Nothing is written without `output`.
    """
    settings = Settings.of(locals())
    if output is not None:
        store.check_overwrite(Path(output), force)  # before the work, not after it
    result = _train(data, settings)
    if output is not None:
        result.save(output, force)
    return result


def _train(data: Data, settings: Settings) -> Result:
    run = settings.run
    overrides = store.Overrides(*run.overrides) if run.overrides else None
    baseline = None if run.baseline is None else as_rules(run.baseline)
    old, for_reading = None, settings
    if run.update is not None:
        from rulegen.pipeline.training.update.old import Old
        from rulegen.pipeline.training.update.run import Updating

        old = Old.open(run.update)
        baseline = old.policy if baseline is None else baseline
        labelling = labelled(data, settings.reading, settings.columns.labels)[1].labelling
        for_reading = old.reading_as_it_did(settings, labelling)

    extra = [
        *(overrides.features if overrides else ()),
        *(baseline.used_features if baseline else ()),
        *(old.policy.used_features if old else ()),
    ]
    with _loaded(data, for_reading, extra) as loaded:
        updating, changes = old and Updating(old, loaded, labelling, settings), None
        loaded = updating.loaded if updating else loaded
        table = loaded.table
        learned, standalone = learn_tree(loaded.for_learning, settings.learning)
        rules = _rules(learned, standalone, loaded, settings)
        if updating:
            rules, learned, changes = updating.updated(learned, rules, overrides)
        else:
            rules, learned = _completed(rules, learned, loaded, overrides)
        background = on_background(rules, loaded, run.background)
        inputs = loaded.inputs + (background.inputs if background else ())
        found = review(
            TrainingRun(
                rules=rules,
                learned=learned,
                loaded=loaded,
                provenance=_provenance(data, settings, inputs, table.unlabelled),
                background=background,
                baseline=baseline,
                base_rate=run.base_rate,
            )
        )
    _check_agreement(found)
    found = replace(found, update=changes)
    return Result(Policy.of(found.rules), DecisionTree.of(found.tree), found.summary(), found)


@contextmanager
def _loaded(data: Data, settings: Settings, extra: Sequence[Feature]) -> Iterator[Loaded]:
    run = settings.run
    named = (data, run.test, run.validation, run.background)
    tables = [labelled(own, settings.reading)[0] for own in named if own is not None]
    if run.spark is not None or any(map(is_spark_frame, tables)):
        settings.check_for_spark()  # before the wait for a session
    with connected(run.spark, *tables) as cluster:
        step("Reading the table")
        yield load(cluster, data, settings, extra)


def _rules(
    learned: Learned, standalone: RuleSet | None, loaded: Loaded, settings: Settings
) -> RuleSet:
    run = settings.run
    if not run.approximate:
        return proved_rules(learned.tree, run.form or "standalone", standalone)
    from rulegen.pipeline.training.compacting import compacted

    return compacted(learned, standalone, loaded.for_learning, settings)


def _completed(
    rules: RuleSet, learned: Learned, loaded: Loaded, overrides: store.Overrides | None
) -> tuple[RuleSet, Learned]:
    table = loaded.table
    # Only now, since the policy's `where` may test a column that learning left out.
    rules = replace(rules, schema=table.keeping_where(rules.schema))
    tree = replace(learned.tree, schema=table.keeping_where(learned.tree.schema))
    rules = with_thresholds(rules, loaded, overrides.alerts if overrides else None)
    if overrides is not None:
        rules = with_overrides(rules, overrides, table.extra[: len(overrides.features)])
    return rules, replace(learned, tree=tree)


def _provenance(
    data: Data, settings: Settings, tables: tuple[InputFile, ...], unlabelled: int
) -> Provenance:
    run, chosen = settings.run, settings.chosen()
    named = (*settings.columns.labels, *run.overrides, run.baseline, run.update)
    models = [path for path in named if isinstance(path, str | PathLike)]
    files = [Path(path, RULES) if Path(path).is_dir() else Path(path) for path in models]
    inputs = (*tables, *(InputFile(str(file), store.file_hash(file), rows=0) for file in files))
    command = command_line("train", [data], {**chosen, "output": "repeat"})
    return Provenance(inputs, chosen, settings.learning.seed, __version__, command, unlabelled)


def _check_agreement(found: Review) -> None:
    agreed = found.agreement
    if found.rules.standing == "proved" and agreed.hits != agreed.total:
        raise own_fault(
            f"The rules and the tree disagree on {agreed.total - agreed.hits:,} rows, so nothing "
            "was written."
        )
