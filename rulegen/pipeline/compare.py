"""Algorithms, criteria, pruning methods and limits, cross-validated side by side."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any

from rulegen import store
from rulegen.errors import InputError, bad_option
from rulegen.findings.comparison import Comparison, Entry
from rulegen.learn import Inputs
from rulegen.learn.crossvalidation import CrossValidation
from rulegen.learn.data.folds import Fold, make_folds
from rulegen.learn.job import Job
from rulegen.learn.learner import run
from rulegen.learn.options import LearnOptions
from rulegen.model import Dataset, Form
from rulegen.pipeline.command import FilePath, FilePaths, Texts, command_line
from rulegen.pipeline.labelling import labelled
from rulegen.pipeline.training.grid import METHODS, Grid, candidates, every_method, read_grid
from rulegen.pipeline.training.learning import with_pruned_rules
from rulegen.pipeline.training.settings import Settings
from rulegen.progress import log, one_step, step
from rulegen.rules import estimate_size, extract
from rulegen.scoring.trees import tree_scores
from rulegen.table import Data, read_labelled, read_training

_FOLDS, _FEW_FOLDS = 10, 3
_ROWS_FOR_FEW_FOLDS = 1000
"""Three folds also score every row, for a quarter of the work; but a small table cannot spare a
third of its rows."""


def compare(
    data: Data,
    grid: Mapping[str, Any] | Texts = (),
    folds: int | None = None,
    plot: FilePath | None = None,
    *,
    validation: Data = None,
    form: Form | None = None,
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
    encoding: str = "utf-8",
    names: Texts = (),
    where: Texts = (),
    decimal_comma: bool = False,
    algorithm: str | None = None,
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
) -> Comparison:
    """Cross-validate each point of `grid`; with no grid, each algorithm, criterion and pruner.

    A grid is as in `{"max_depth": range(1, 11)}`. The other keywords hold for every point.
    """
    options = dict(locals())
    settings = Settings.of(options)
    _check(folds, plot)
    searched = read_grid(grid)
    axes = searched or every_method(options)
    tried = candidates(settings.learning, axes)

    step("Reading the table")
    table = read_training(
        *labelled(data, settings.reading, settings.columns.labels), settings.columns
    )
    dataset = table.dataset
    if dataset.origins is not None and len(dataset.origins.capture.levels) > 1:
        log.warning(
            "The captures are compared as one table, which says nothing of other networks. "
            "`train` leaves whole captures out, and scores on those."
        )
    validation = CrossValidation(
        tried, Inputs.of(dataset, _validation(dataset, settings), size_of=estimate_size)
    )
    if folds is None:
        folds = _FOLDS if searched or len(dataset) < _ROWS_FOR_FEW_FOLDS else _FEW_FOLDS
    parts = make_folds(dataset, folds, settings.learning.seed, table.groups, table.times)
    hits, sizes = validation.cross_validate(parts, partial(_hits_of_rules, dataset))

    entries: list[Entry] = []
    for learning, own_hits in zip(tried, hits, strict=True):
        with one_step(f"Learning from all the rows: {len(entries)} of {len(tried)} done"):
            own = replace(settings, learning=learning)
            entries.append(
                Entry(
                    options=_named(learning, axes),
                    cv_accuracy=float(own_hits.sum() / sizes.sum()),
                    cv_deviation=float((own_hits[sizes > 0] / sizes[sizes > 0]).std()),
                    command=command_line("train", [data], {**own.chosen(), "output": "out"}),
                    **_on_all_rows(validation, dataset, own),
                )
            )
    found = Comparison(
        rows=len(dataset),
        folds=len(parts),
        grid=axes,
        entries=tuple(entries),
        notices=table.notices,
    )
    if plot is not None:
        _draw(found, Path(plot))
    return found


def _draw(found: Comparison, path: Path) -> None:
    from rulegen.render.curves import render_curves  # the charts take long to import

    with store.replacing(path) as staged:
        staged.write_bytes(render_curves(found, as_png=path.suffix.lower() == ".png"))


def _check(folds: int | None, plot: FilePath | None) -> None:
    if folds is not None and folds < 2:
        raise bad_option("folds", "2 or more", folds)
    if plot is not None and Path(plot).suffix.lower() not in (".svg", ".png"):
        raise InputError("--plot needs a name that ends in .svg or .png.", path=plot)


def _validation(dataset: Dataset, settings: Settings) -> Dataset | None:
    if settings.run.validation is None:
        return None
    schema = dataset.schema
    data, reading = labelled(settings.run.validation, settings.reading, settings.columns.labels)
    return read_labelled(data, schema, schema.features, reading)[0]


def _named(learning: LearnOptions, grid: Grid) -> dict[str, Any]:
    spelt_out = replace(learning, criterion=learning.criterion_name, prune=learning.pruning)
    return {name: getattr(spelt_out, name) for name in (*METHODS, *grid)}


def _hits_of_rules(dataset: Dataset, job: Job, fold: Fold) -> int:
    learned, scored = run(job, Inputs.of(dataset.take(fold.training))), dataset.take(fold.scored)
    assert learned.pruner is not None
    rules = learned.pruner.pruned(extract(learned.tree, "standalone"))
    return int((rules.verdicts(scored.rows) == scored.labels.levels[scored.labels.ranks]).sum())


def _on_all_rows(
    validation: CrossValidation, dataset: Dataset, settings: Settings
) -> dict[str, Any]:
    started = perf_counter()
    learned, standalone = with_pruned_rules(validation.learn(settings.learning))
    tree, seconds = learned.tree, perf_counter() - started
    form = settings.run.form or "standalone"
    rules = standalone if standalone and form == "standalone" else extract(tree, form)
    return {
        "training_accuracy": tree_scores(tree, dataset).accuracy.share,
        "depth": tree.depth,
        "leaves": tree.leaf_count,
        "rules": len(rules.rules),
        "conditions": rules.size,
        "items": rules.items,
        "seconds": round(seconds, 4),
    }
