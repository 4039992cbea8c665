"""Algorithms, criteria, pruning methods and limits, cross-validated side by side."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from time import perf_counter
from typing import Any

from rulegen import store
from rulegen.errors import InputError, bad_option
from rulegen.findings.comparison import Comparison, Entry
from rulegen.learn import Inputs
from rulegen.learn.crossvalidation import CrossValidation, families
from rulegen.learn.data.folds import Fold, make_folds
from rulegen.learn.job import Job
from rulegen.learn.learner import Learned, run
from rulegen.learn.options import LearnOptions
from rulegen.model import Dataset, Form
from rulegen.numerics.threads import in_processes
from rulegen.pipeline.command import FilePath, FilePaths, Texts, command_line
from rulegen.pipeline.labelling import labelled
from rulegen.pipeline.training.grid import METHODS, Grid, candidates, every_method, read_grid
from rulegen.pipeline.training.learning import model_of, with_pruned_rules
from rulegen.pipeline.training.settings import Settings
from rulegen.progress import log, one_step, step
from rulegen.rules import estimate_size, extract
from rulegen.scoring.trees import tree_scores
from rulegen.table import Data, read_labelled, read_training

_FOLDS, _FEW_FOLDS = 10, 3
_ROWS_FOR_FEW_FOLDS = 1000
"""Three folds also score every row, for a quarter of the work; but a small table cannot spare a
third of its rows."""
_LEAST_CELLS_APART, _MOST_CELLS_APART = 20_000, 20_000_000
"""Simplifying rules holds the GIL, so tables of this size are compared in several processes. With
fewer cells, starting them costs more than it saves; with more, their copies take much memory."""

_Figures = dict[str, Any]
_Measure = Callable[[CrossValidation, Dataset, list[LearnOptions]], list[_Figures]]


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
    inputs = Inputs.of(dataset, _validation(dataset, settings), size_of=estimate_size)
    if folds is None:
        folds = _FOLDS if searched or len(dataset) < _ROWS_FOR_FEW_FOLDS else _FEW_FOLDS
    parts = make_folds(dataset, folds, settings.learning.seed, table.groups, table.times)
    figures = _figures(CrossValidation(tried[0], inputs, parts), dataset, tried, settings.run.form)
    entries = []
    for learning, own in zip(tried, figures, strict=True):
        chosen = replace(settings, learning=learning).chosen()
        command = command_line("train", [data], {**chosen, "output": "out"})
        entries.append(Entry(options=_named(learning, axes), command=command, **own))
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


def _figures(
    validation: CrossValidation, dataset: Dataset, tried: list[LearnOptions], form: Form | None
) -> list[_Figures]:
    groups = families(tried)
    measures: tuple[_Measure, ...] = (_cross_validated, partial(_on_all_rows, form or "standalone"))
    tasks = [
        partial(measure, validation, dataset, [tried[position] for position in family])
        for measure, family in product(measures, groups)
    ]
    cells = len(dataset) * len(dataset.schema.features)
    is_apart = len(groups) > 2 and _LEAST_CELLS_APART <= cells <= _MOST_CELLS_APART
    results = in_processes(tasks) if is_apart else (task() for task in tasks)
    figures: list[_Figures] = [{} for _ in tried]
    for done, family in enumerate(groups * len(measures)):
        with one_step(f"Comparing: {done / len(tasks):.0%} done"):
            for position, found in zip(family, next(results), strict=True):
                figures[position] |= found
    return figures


def _cross_validated(
    validation: CrossValidation, dataset: Dataset, family: list[LearnOptions]
) -> list[_Figures]:
    sizes = validation.sizes
    return [
        {
            "cv_accuracy": float(hits.sum() / sizes.sum()),
            "cv_deviation": float((hits[sizes > 0] / sizes[sizes > 0]).std()),
        }
        for hits in validation.hits(family, partial(_hits_of_rules, dataset))
    ]


def _hits_of_rules(dataset: Dataset, job: Job, fold: Fold) -> int:
    learned, scored = run(job, Inputs.of(dataset.take(fold.training))), dataset.take(fold.scored)
    verdicts = model_of(learned).verdicts(scored.rows)
    return int((verdicts == scored.labels.levels[scored.labels.ranks]).sum())


def _on_all_rows(
    form: Form, validation: CrossValidation, dataset: Dataset, family: list[LearnOptions]
) -> list[_Figures]:
    return [_of_tree(form, dataset, *timed) for timed in validation.learn(family)]


def _of_tree(form: Form, dataset: Dataset, learned: Learned, seconds: float) -> _Figures:
    started = perf_counter()
    learned, standalone = with_pruned_rules(learned)
    tree, seconds = learned.tree, seconds + perf_counter() - started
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
